"""From one variable's counts to its bins. Pure NumPy, on the driver."""
