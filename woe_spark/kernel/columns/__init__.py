"""What the values of a column mean, the same for every source."""
