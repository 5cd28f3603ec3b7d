"""From one variable's counts to its bins, on NumPy alone. Start at `pipeline`."""
