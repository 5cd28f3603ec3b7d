"""A pandas-on-Spark DataFrame as a source. A transform keeps its index."""

from dataclasses import replace
from typing import Any

from woe_spark.config.options import ReadOptions
from woe_spark.engines.interface import Transform
from woe_spark.engines.spark.frame import FrameSource, filtered


class PandasApiSource(FrameSource):
    def __init__(self, frame: Any, options: ReadOptions) -> None:
        self._index_names = frame.index.names
        self._index = [f"_woe_spark_index_{level}" for level in range(len(self._index_names))]
        rows = filtered(frame.to_spark(self._index), options.where)
        super().__init__(rows, options.reader, "pandas-on-Spark DataFrame")
        self.names = [name for name in self.names if name not in self._index]

    def transform(self, transform: Transform) -> Any:
        with_index = replace(transform, kept=[*self._index, *transform.kept])
        transformed = super().transform(with_index).pandas_api(self._index)
        transformed.index.names = self._index_names
        return transformed
