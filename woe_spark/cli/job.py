"""What the jobs share: their engine, output folder and run record."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from urllib.parse import unquote

from woe_spark import api
from woe_spark.cli import display
from woe_spark.cli.runtime import Runtime
from woe_spark.config.options import ReadOptions
from woe_spark.engines.choosing import Table
from woe_spark.engines.interface import Engine, Source
from woe_spark.model import Model
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

BREACHED = 3


class Job:
    """What the jobs that write a folder share. `folders` are the models or counts that it reads."""

    def __init__(
        self,
        arguments: Namespace,
        runtime: Runtime,
        options: ReadOptions | None,
        folders: Sequence[str],
    ) -> None:
        """`options` is None for a job that reads no rows."""
        inputs = [*folders] if arguments.input is None else [*folders, arguments.input]
        paths = inputs if arguments.output is None else [arguments.output, *inputs]
        is_table = arguments.table is not None
        self.engine: Engine = (
            runtime.engine_for_rows(options, paths, is_table)
            if options
            else runtime.engine_for_files(paths)
        )
        self.data = Table(arguments.table) if is_table else arguments.input
        if arguments.output is not None:
            folder, *others = map(self.engine.locate, paths)
            self.output = Output(folder, arguments.command, arguments.overwrite, others)
        self.record = new_record(arguments.command)
        self.record |= {"run_id": arguments.run_id, "where": options and options.where}

    def load(self, folder: str) -> Model | Scorecard:
        loaded = api.load_from(self.engine.locate(folder))
        self.record |= {"model": folder, "model_hash": bins_of(loaded).hash}
        self.record |= {"card_hash": loaded.hash} if isinstance(loaded, Scorecard) else {}
        return loaded

    def reads(self, source: Source) -> None:
        """A table or a pattern does not show where its files are until it is opened."""
        folders = {unquote(uri).rpartition("/")[0]: unquote(uri) for uri in source.files()}
        self.output.keep_apart_from(map(self.engine.locate, folders.values()))
        self.record["source"] = source.name

    def verdict(self) -> int:
        if breaches := self.record["limits_passed"]:
            print(display.breaches(breaches), file=sys.stderr)
        return BREACHED if breaches else 0


def bins_of(loaded: Model | Scorecard) -> Model:
    return loaded.model if isinstance(loaded, Scorecard) else loaded
