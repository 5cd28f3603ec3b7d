"""The `woe-spark` command, and the jobs behind it."""

from woe_spark.cli.main import main

__all__ = ["main"]
