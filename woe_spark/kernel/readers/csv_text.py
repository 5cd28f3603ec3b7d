"""Turn a CSV file's bytes into tables of trimmed text, or say where it is broken."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from woe_spark.kernel.columns.numerals import raw_bytes
from woe_spark.kernel.columns.values import PADDING
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_CSV_ROW_BYTES
from woe_spark.kernel.readers.csv_layout import Layout, find_layout

_HEAD_BYTES = 2 << 20
_CACHED_BYTES = 1 << 20
_BYTES_PER_COLUMN = 16 << 10
_ESCAPED_QUOTE = b'\\"'
_SET_ESCAPE = "if a backslash escapes quotes, as in files that Spark wrote, set escape to '\\'"


@dataclass(frozen=True)
class CsvFormat:
    encoding: str
    sep: str | None
    expected: Collection[str]
    header: bool = True
    escape: str = '"'


class CsvFile:
    """`constants` are columns to add: the values of the partition folders above the file.

    Of every `parts` blocks, only the one at `part` is parsed.
    """

    def __init__(
        self,
        name: str,
        chunks: Iterable[bytes],
        form: CsvFormat,
        constants: Mapping[str, str],
        part: int = 0,
        parts: int = 1,
    ) -> None:
        self.name, self._form, self._constants = name, form, constants
        self._part, self._parts, self._line = part, parts, 1
        self._texts = self._decode(chunks)
        first = next(self._texts, b"")
        head = first[:_HEAD_BYTES].decode(errors="ignore")  # it may end in mid-letter
        try:
            self.layout = find_layout(head, form.sep, form.expected, form.header)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        start = len(head[: self.layout.body_start].encode()) if self.layout else len(first)
        self._line += _count_lines(first[:start])
        self._texts = chain([first[start:]], self._texts)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.layout.names, *self._constants])) if self.layout else []

    def tables(self) -> Iterator[dict[str, pa.Array]]:
        """Columns of text, with null for an empty cell. Empty rows and repeated headers are gone."""
        if not self.layout:
            return
        for index, block in enumerate(self._blocks(self.layout.sep)):
            if index % self._parts == self._part and block and not block.isspace():
                columns = self._parse(
                    self._with_doubled_quotes(block, self.layout.sep), self.layout
                )
                size = len(columns[self.layout.names[0]])
                for name, value in self._constants.items():
                    columns[name] = pa.repeat(pa.scalar(value or None, pa.string()), size)
                yield columns
            self._line += _count_lines(block)

    def _decode(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The text as UTF-8."""
        encoding = self._form.encoding
        decoder = codecs.getincrementaldecoder(encoding)()
        is_utf8, is_first = codecs.lookup(encoding).name == "utf-8", True
        try:
            for chunk in chunks:
                is_plain = is_utf8 and chunk.isascii() and not decoder.getstate()[0]
                if text := chunk if is_plain else decoder.decode(chunk).encode():
                    yield text.removeprefix(codecs.BOM_UTF8) if is_first else text
                    is_first = False
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            problem = f"the bytes are not {encoding}; set encoding, such as cp1252 or utf-16"
            raise self._error(before, problem) from None

    def _blocks(self, sep: str) -> Iterator[bytes]:
        """Runs of whole rows."""
        closed, pending = _closed_quotes(sep, self._form.escape), b""
        for text in self._texts:
            if b'"' not in text and b'"' not in pending and (end := text.rfind(b"\n") + 1):
                yield b"".join([pending, memoryview(text)[:end]])  # one copy, where below are two
                pending = text[end:]
            else:
                pending += text
                end = _last_row_end(closed, pending)
                yield pending[:end]
                pending = pending[end:]
            if len(pending) > MAX_CSV_ROW_BYTES:
                raise self._error(
                    b"",
                    f"a row is over {MAX_CSV_ROW_BYTES >> 20} MB, or a quote is never closed",
                    pending,
                )
        if (place := _open_quote(closed, pending, len(pending))) >= 0:
            raise self._error(pending[:place], "a quote is never closed", pending)
        yield pending

    def _with_doubled_quotes(self, block: bytes, sep: str) -> bytes:
        """The parser's own escape would also drop the backslashes of cells that are not quoted."""
        edge = re.escape(sep) + r"\r\n"
        quoted = rf'(?<![^{edge}])"{_cell_body(self._form.escape)}"'
        if self._form.escape != '"' and b"\\" in block:
            return re.sub(quoted.encode(), lambda cell: _unescaped(cell[0]), block)
        if b"\\" in block and _ESCAPED_QUOTE in block:  # the first search is far quicker
            for cell in re.finditer(rf"{quoted} *([^{edge}])?".encode(), block):
                if cell[1] and _ESCAPED_QUOTE in cell[0]:
                    raise self._error(
                        block[: cell.start()], "text follows a closing quote", cell[0]
                    )
        return block

    def _parse(self, block: bytes, layout: Layout) -> dict[str, pa.Array]:
        ragged = []

        def on_ragged(row: csv.InvalidRow) -> str:
            if not row.text.strip(PADDING + layout.sep):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            table = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(
                    column_names=layout.names, use_threads=False, block_size=_step(block, layout)
                ),
                csv.ParseOptions(
                    delimiter=layout.sep, newlines_in_values=True, invalid_row_handler=on_ragged
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(layout.names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid as error:
            if not ragged:
                raise self._error(b"", str(error)) from None
            row = ragged[0]
            found = re.search(rb"(?<![^\r\n])%s(?![^\r\n])" % re.escape(row.text.encode()), block)
            problem = f"{row.actual_columns} cells where the header has {row.expected_columns}"
            before = block[: found.start() if found else 0]
            raise self._error(before, problem, row.text.encode()) from None
        columns = [_trimmed(column.combine_chunks()) for column in table.columns]
        for pattern in ([""] * len(columns), layout.header):
            columns = _without_rows(columns, pattern)
        return dict(zip(layout.names, columns))

    def _error(self, before: bytes, problem: str, text: bytes = b"") -> InputError:
        """The `text` at fault is never shown: logs are read more widely than the rows are."""
        if _ESCAPED_QUOTE in text and self._form.escape == '"':
            problem += f"; {_SET_ESCAPE}"
        return InputError(f"{self.name}, line {self._line + _count_lines(before):,}: {problem}")


def _step(block: bytes, layout: Layout) -> int:
    """How much the parser takes at a time. It is quickest within the processor's cache."""
    step = max(_CACHED_BYTES, _BYTES_PER_COLUMN * len(layout.names))
    # It fails on a row that is longer than a step, and may lose half of a quoted CRLF between two.
    if b'"' in block:
        return len(block) + 1 if b"\r" in block else max(step, MAX_CSV_ROW_BYTES)
    ends = (block.find(b"\n", start, start + step) for start in range(0, len(block) - step, step))
    return step if all(end >= 0 for end in ends) else len(block) + 1


def _unescaped(cell: bytes) -> bytes:
    return re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else b"\\", cell)


def _cell_body(escape: str, barred: str = "") -> str:
    """A pattern for what stands between a cell's quotes, without the `barred` characters."""
    if escape == '"':
        return rf'(?:[^"{barred}]++|"")*+'
    return rf'(?:[^"\\{barred}]++|""|\\[\s\S])*+'


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")


def _closed_quotes(sep: str, escape: str) -> re.Pattern[bytes]:
    """Matches up to the last quote that is not left open. Only a cell's first character opens one."""
    edge = re.escape(sep) + r"\r\n"
    one_line = '"' + _cell_body(escape, barred=r"\n") + '"'
    many_lines = rf'"{_cell_body(escape)}"(?= *(?![^{edge}]))'
    quote = rf'(?<=[^{edge}])"|{one_line}|{many_lines}'
    return re.compile(rf'(?:[^"]*+(?:{quote}))*+'.encode())


def _last_row_end(closed: re.Pattern[bytes], data: bytes) -> int:
    stop = len(data)
    while stop >= 0:
        end = (data.rfind(b"\n", 0, stop) + 1) or (data.rfind(b"\r", 0, stop) + 1)
        stop = _open_quote(closed, data, end)
    return end


def _open_quote(closed: re.Pattern[bytes], data: bytes, end: int) -> int:
    """Where a quote that is still open at `end` starts, or -1."""
    if data.find(b'"', 0, end) < 0:
        return -1
    found = closed.match(data, 0, end)
    return data.find(b'"', found.end() if found else 0, end)


def _trimmed(texts: pa.Array) -> pa.Array:
    data = raw_bytes(texts)
    if not any(space.encode()[-1] in data for space in PADDING):
        return texts
    if b' "' in data:
        # The parser does not see a quote that comes after padding.
        texts = pc.replace_substring_regex(texts, r'^ +"([^"]*)" *$', r"\1")
    texts = pc.utf8_trim(texts, PADDING)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _without_rows(columns: list[pa.Array], cells: list[str]) -> list[pa.Array]:
    """Drop the rows that are `cells` in every column."""
    if len(columns) == 1 and cells[0]:
        return columns
    same = True
    for column, cell in zip(columns, cells):
        same = pc.and_(same, pc.equal(column, cell).fill_null(False) if cell else column.is_null())
        if not pc.any(same).as_py():
            return columns
    return [column.filter(pc.invert(same)) for column in columns]
