"""The counting kernel: batches of rows in, small addable counts out. It runs on executors."""
