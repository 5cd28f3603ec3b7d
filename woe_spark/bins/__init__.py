"""Frozen bins: what they are, how values are assigned to them, and their arithmetic."""
