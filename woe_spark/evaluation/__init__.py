"""New rows on frozen bins: counting them, the monitoring rule, and what users get."""

from woe_spark.evaluation.evaluation import Evaluation

__all__ = ["Evaluation"]
