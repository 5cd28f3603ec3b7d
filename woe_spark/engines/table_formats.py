"""Delta, Hudi and Iceberg tables. Read as loose Parquet, they would show rows that were deleted."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import path_of

# The folder that marks each format, and how a file in it must end.
_LOGS = {
    "Delta": ("_delta_log", ""),
    "Hudi": (".hoodie", ""),
    "Iceberg": ("metadata", ".metadata.json"),
}


class FoundTable(NamedTuple):
    format: str
    root: str

    def refusal(self, path: str, cause: str) -> InputError:
        advice = "read it with --table, or pass its DataFrame"
        if self.format == "Delta":
            advice = f"give its root folder to a Spark that has Delta Lake ({cause})"
        place = urlsplit(self.root).path
        return InputError(f"{path} belongs to the {self.format} table at {place}; {advice}")


def folders_above(uri: str) -> list[str]:
    folders = [unquote(uri)]
    for _ in range(path_of(uri).count("/")):
        folders.append(folders[-1].rpartition("/")[0])
    return folders[1:]


def find_table(
    roots: Iterable[str], names_in: Callable[[str], list[str] | None]
) -> FoundTable | None:
    """The first of `roots` that is a table's. `names_in` lists a folder, if there is one."""
    for root in roots:
        for table_format, (log, ending) in _LOGS.items():
            names = names_in(f"{root.rstrip('/')}/{log}")
            if names is not None and (not ending or any(name.endswith(ending) for name in names)):
                return FoundTable(table_format, root)
    return None
