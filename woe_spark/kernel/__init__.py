"""The only package that is shipped to executors. It needs only NumPy and pyarrow."""
