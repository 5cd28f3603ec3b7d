"""The fitted model: what users call (`model`), what it knows (`fitted`), and how it is saved."""

from woe_spark.model.model import Model

__all__ = ["Model"]
