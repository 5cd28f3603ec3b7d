"""Tasks that parse CSV files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.aggregates.scan import Scan, States, add_states, columns_of
from woe_spark.kernel.readers.batches import batch_rows, gather, reuse_memory
from woe_spark.kernel.readers.csv_text import CsvFile, CsvFormat
from woe_spark.kernel.readers.csv_types import CsvProfile, Header, Profile, convert
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import in_chunks, partition_values, read_chunks, shown
from woe_spark.kernel.tasks.running import Batches, Watch, task_numbers, unwatched

# Is given each block's columns, as plain numbers where they are that, and else as text.
Keep = Callable[[Mapping[str, pa.Array]], None]


@dataclass(frozen=True)
class CsvWork:
    """Tasks get the numbers of files to open, or else the lines that Spark has read for them.

    With `parts`, that many tasks go through each file, and each parses its share of the blocks.
    """

    files: Sequence[str]
    form: CsvFormat
    partitions: Sequence[str]
    parts: int = 1
    watch: Watch = unwatched

    @property
    def n_tasks(self) -> int:
        return len(self.files) * self.parts

    def profile(
        self, expected: Expected, batches: Batches, keep: Keep = lambda columns: None
    ) -> States:
        reuse_memory()
        total: States = {}
        for file in self._open(batches):
            if not file.layout:
                continue
            unnamed = tuple(name for name in file.layout.names if name not in file.layout.header)
            header = Header(file.name, tuple(file.names), unnamed, file.layout.sep == ";")
            profiles = dict.fromkeys(sorted(file.names), Profile({}))
            # The driver is about to refuse an absent column, so spare it the wait.
            found = expected.among(file.names)
            for texts in self._tables(file) if profiles.keys() >= set(found.required) else ():
                columns = dict(texts)
                for name, seen in profiles.items():
                    if (numbers := seen.plain_numbers(texts[name])) is not None:
                        columns[name] = numbers
                    is_passed_on = found.passes_on and name not in found.kinds
                    profiles[name] = seen.with_cells(texts[name], numbers is not None, is_passed_on)
                keep(columns)
            add_states(total, {0: CsvProfile(header, tuple(profiles.values()))})
        return total

    def typed(
        self, readings: Sequence[tuple[str, str]], names: list[str], batches: Batches
    ) -> Batches:
        """Each of `readings` is a column and how to read it. The results get these `names`."""
        for file in self._open(batches):
            for texts in self._tables(file):
                columns = [convert(texts[name], way) for name, way in readings]
                yield pa.record_batch(columns, names)

    def tables(
        self, readings: Mapping[str, str], thrift: int, names: Sequence[str], batches: Batches
    ) -> Iterator[pa.Table]:
        typed = self.typed([(name, readings[name]) for name in names], list(names), batches)
        return gather(typed, batch_rows(len(names), thrift))

    def count(self, scan: Scan, readings: Mapping[str, str], batches: Batches) -> States:
        return scan.run(map(columns_of, self.tables(readings, 1, scan.columns, batches)))

    def _tables(self, file: CsvFile) -> Iterator[dict[str, pa.Array]]:
        for texts in file.tables():
            self.watch(len(next(iter(texts.values()))))
            yield texts

    def _open(self, batches: Batches) -> Iterator[CsvFile]:
        first = next(batches, None)
        if first is None:
            return
        batches = chain([first], batches)
        if first.num_columns == 1:
            for index, part in (divmod(number, self.parts) for number in task_numbers(batches)):
                yield self._file(self.files[index], read_chunks(self.files[index]), part)
        else:
            for uri, pieces in groupby(_lines(batches), key=lambda piece: piece[0]):
                yield self._file(
                    uri, _rejoined((lines for _, lines in pieces), self.form.encoding), 0
                )

    def _file(self, uri: str, chunks: Iterable[bytes], part: int) -> CsvFile:
        values = partition_values(uri)
        constants = {name: values.get(name, "") for name in self.partitions}
        return CsvFile(shown(uri), chunks, self.form, constants, part, self.parts)


def _lines(batches: Batches) -> Iterator[tuple[str, bytes]]:
    """Runs of lines, each with its file."""
    for batch in batches:
        runs = pc.run_end_encode(batch.column(0))
        ends = runs.run_ends.to_pylist()
        for uri, start, end in zip(runs.values.to_pylist(), [0, *ends], ends):
            yield uri, b"\n".join([*batch.column(1)[start:end].to_pylist(), b""])


def _rejoined(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Each line has been given a line feed. In UTF-16, the last one may be half a letter too many."""
    chunks = in_chunks(pieces)
    last = next(chunks)
    size = len(last)
    for chunk in chunks:
        yield last
        last, size = chunk, size + len(chunk)
    unit = len("aa".encode(encoding)) - len("a".encode(encoding))
    yield last[: len(last) - size % unit]
