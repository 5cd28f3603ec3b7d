"""Frozen bins, and putting values in them."""
