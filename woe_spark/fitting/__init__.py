"""From options and rows to counts, and from counts to the parts of a model."""
