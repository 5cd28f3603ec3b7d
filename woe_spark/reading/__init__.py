"""Decode Parquet and CSV files with pyarrow. It runs on executors."""
