"""New rows on frozen bins: counting them (`counted`), and what users get (`evaluation`)."""

from woe_spark.evaluation.evaluation import Evaluation, passed_limit

__all__ = ["Evaluation", "passed_limit"]
