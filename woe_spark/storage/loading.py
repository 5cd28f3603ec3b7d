"""Read the files of an output together, though another run may be replacing it."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from woe_spark.kernel.errors import InputError
from woe_spark.storage.location import Location
from woe_spark.storage.record import read_record
from woe_spark.storage.swap import places_of

_ATTEMPTS = 5


class Saved(NamedTuple):
    """`others` are those of the files asked for that the record lists and the folder still has."""

    folder: str
    file: str
    content: bytes
    record: dict[str, Any]
    others: dict[str, bytes]


def read_saved(path: Location, name: str, others: Collection[str] = ()) -> Saved:
    """`path` is a folder that holds `name`, or else that file under any name."""
    is_file = path.exists() and path.names() is None
    folder, name = (path.parent, path.name) if is_file else (path, name)
    for attempt in range(_ATTEMPTS):
        time.sleep(0.02 * attempt)
        with suppress(FileNotFoundError):  # moved, after it was seen
            places = [folder] if is_file else places_of(folder)
            record = _record_in(places)
            wanted = [name, *(other for other in others if other in record.get("files", []))]
            files = {file: _read(places, file) for file in wanted}
            found = {file: content for file, content in files.items() if content is not None}
            is_settled = record == _record_in(places) and (is_file or places == places_of(folder))
            if name in found and is_settled:
                return Saved(str(folder), str(folder / name), found.pop(name), record, found)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not (folder / name).exists():
        raise InputError(f"there is no {name} in {path}")
    raise InputError(f"{path} keeps changing while it is read; wait for the run that writes it")


def _record_in(places: list[Location]) -> dict[str, Any]:
    return next(filter(None, map(read_record, places)), {})


def _read(places: list[Location], name: str) -> bytes | None:
    return next(((place / name).read() for place in places if (place / name).exists()), None)
