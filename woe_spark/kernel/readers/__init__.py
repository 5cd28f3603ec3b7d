"""Decode Parquet and CSV files with pyarrow."""
