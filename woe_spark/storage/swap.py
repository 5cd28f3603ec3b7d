"""Put a new folder in the place of an old one, and recover from a swap that stopped anywhere.

An object store moves one file at a time, so a folder can be split in two. The order of the moves
tells what is where: the old record leaves first, and the new one, under a pending name, arrives
first. It gets its real name last. No copy is deleted until the other is whole.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from woe_spark.kernel.errors import InputError
from woe_spark.storage.location import Location
from woe_spark.storage.record import RECORD_NAMES, is_litter, read_record

PENDING = "_woe_spark_pending.json"
_MOVES_AT_ONCE = 16


def swap(staging: Location, folder: Location, record_name: str) -> None:
    """`staging` holds its record as PENDING. The old folder is left for `recover` to delete."""
    if folder.exists():
        _move(folder, _aside(folder), first=RECORD_NAMES)
    _move(staging, folder, first=[PENDING])
    if not _is_whole(folder, [PENDING]):
        raise OSError(f"some files did not arrive in {folder}")
    (folder / PENDING).rename(folder / record_name)


def recover(folder: Location) -> None:
    """Undo a swap that stopped half way, or tidy up after one that finished."""
    aside = _aside(folder)
    if PENDING in (folder.names() or []):
        if read_record(folder):
            (folder / PENDING).delete()
        else:
            _discard(folder, last=[PENDING])
    if not aside.exists():
        return
    current, earlier = read_record(folder), read_record(aside)
    if _is_whole(folder) or not (current or earlier):
        _discard(aside, first=RECORD_NAMES)
        return
    if not current and _is_whole(aside) and _holds_only_staged_files(folder):
        _discard(folder)
    ours = {*(current or earlier or {}).get("files", []), *RECORD_NAMES}
    if (current and earlier and current != earlier) or not _files(folder) <= ours:
        raise InputError(f"a run died while replacing {folder}; the earlier output is in {aside}")
    _move(aside, folder, last=RECORD_NAMES)


def places_of(folder: Location) -> list[Location]:
    """Where the files of the last whole output are, even if a run died while replacing it."""
    aside = _aside(folder)
    if not aside.exists() or _is_whole(folder):
        return [folder]
    return [aside] if PENDING in (folder.names() or []) else [aside, folder]


def staging_prefix(folder: Location) -> str:
    return f".{folder.name}.staging-"


def staging_folders(folder: Location) -> list[Location]:
    prefix = staging_prefix(folder)
    names = (name for name in folder.parent.names() or [] if name.startswith(prefix))
    return [folder.parent / name for name in names if len(name) == len(prefix) + 32]


def discard_staging(staging: Location) -> None:
    """The marker goes first. A run that is still writing there learns from it that it lost."""
    _discard(staging, first=[PENDING])


def _aside(folder: Location) -> Location:
    return folder.parent / f".{folder.name}.previous"


def _files(folder: Location) -> set[str]:
    return {name for name in folder.names() or [] if not is_litter(name)}


def _is_whole(folder: Location, record_names: Collection[str] = RECORD_NAMES) -> bool:
    record = read_record(folder, record_names)
    return record is not None and set(record.get("files", [])) <= _files(folder)


def _holds_only_staged_files(folder: Location) -> bool:
    """A store that renames a folder by itself may move other files before the pending record."""
    records = (read_record(staging, [PENDING]) or {} for staging in staging_folders(folder))
    return any(_files(folder) <= set(record.get("files", [])) for record in records)


def _in_turns(folder: Location, first: Collection[str], last: Collection[str]) -> list[set[str]]:
    names = _files(folder)
    return [names.intersection(first), names.difference(first, last), names.intersection(last)]


def _move(
    source: Location, target: Location, first: Collection[str] = (), last: Collection[str] = ()
) -> None:
    if source.renames_folders and not target.exists():
        source.rename(target)
        return
    if not target.exists():
        target.make_folder()
        target.take_access_from(source)
    with ThreadPoolExecutor(_MOVES_AT_ONCE) as pool:
        for names in _in_turns(source, first, last):
            list(pool.map(lambda name: (source / name).rename(target / name), names))
    source.delete()


def _discard(folder: Location, first: Collection[str] = (), last: Collection[str] = ()) -> None:
    early, others, late = _in_turns(folder, first, last)
    for name in [*early, *(others if late else ())]:
        (folder / name).delete()
    folder.delete()
