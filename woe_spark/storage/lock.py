"""One writer at a time for an output, on any file system that lists what was just written.

A writer leaves a claim beside the output, then looks for others. Of two that overlap, at least one
sees the other and steps back.
"""

import hashlib
import os
import random
import re
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from woe_spark.kernel.errors import InputError
from woe_spark.storage.location import Location

_RENEW_SECONDS, _LAPSE_SECONDS, _WAIT_SECONDS = 10, 60, 75
_held: set[str] = set()


@contextmanager
def locked(folder: Location, wait_seconds: float | None = None) -> Iterator[None]:
    prefix = f".{folder.name}.lock-"
    claim = folder.parent / f"{prefix}{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"
    released = threading.Event()
    renewing = threading.Thread(target=_renew, args=(claim, released), daemon=True)
    _held.add(claim.name)
    try:
        _wait_for_turn(folder, claim, prefix, wait_seconds or _WAIT_SECONDS)
        renewing.start()
        yield
    finally:
        released.set()
        if renewing.is_alive():
            renewing.join()
        with suppress(OSError):  # It then lapses.
            claim.delete()
        _held.discard(claim.name)


def _wait_for_turn(folder: Location, claim: Location, prefix: str, seconds: float) -> None:
    pattern = re.compile(re.escape(prefix) + r"([0-9a-f]{12})-(\d+)-[0-9a-f]{12}")
    start = time.monotonic()
    while True:
        try:
            claim.write(b"")
        except OSError as error:
            raise InputError(f"cannot write to {folder.parent}: {error}") from None
        found = filter(None, map(pattern.fullmatch, folder.parent.names() or []))
        if not any(_is_live(rival, claim) for rival in found if rival[0] != claim.name):
            return
        claim.delete()
        if (waited := time.monotonic() - start) > seconds:
            raise InputError(f"another run is writing {folder}; this one changed nothing")
        time.sleep(random.uniform(0, min(0.02 + waited, 2)))


def _is_live(found: re.Match[str], own: Location) -> bool:
    """A dead writer's claim is removed. Age is by the file system's clock, which both share."""
    name, machine, process = found[0], found[1], int(found[2])
    rival = own.parent / name
    renewed = rival.modified()
    if renewed is None:
        return False
    has_ended = machine == _machine() and not _is_running(process, name)
    if not has_ended and (own.modified() or renewed) - renewed < _LAPSE_SECONDS:
        return True
    with suppress(OSError):
        rival.delete()
    return False


def _is_running(process: int, claim: str) -> bool:
    if process == os.getpid():
        return claim in _held
    if os.name == "posix":
        try:
            os.kill(process, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True


def _renew(claim: Location, released: threading.Event) -> None:
    while not released.wait(_RENEW_SECONDS):
        with suppress(OSError):
            claim.write(b"")


@cache
def _machine() -> str:
    """The same only where process numbers mean the same: containers can share a host name."""
    marks = [socket.gethostname()]
    with suppress(OSError):
        marks.append(Path("/proc/sys/kernel/random/boot_id").read_text())
        marks.append(str(Path("/proc/self/ns/pid").readlink()))
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:12]
