"""Format stamps on saved models and counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from woe_spark.kernel.errors import InputError

VERSION = 2


def stamp(what: str) -> dict[str, Any]:
    return {"format": what, "format_version": VERSION}


def version_of(found: Any, what: str, name: str) -> int:
    if not isinstance(found, dict) or found.get("format") != what:
        raise InputError(f"{name} is damaged, or is not a woe_spark {what} file")
    if found["format_version"] > VERSION:
        raise InputError(
            f"{name} has format version {found['format_version']}, which is newer than this "
            f"woe_spark reads ({VERSION}); upgrade woe_spark"
        )
    return found["format_version"]


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Whatever goes wrong in decoding a file, the file is at fault."""
    try:
        yield
    except InputError:
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RecursionError,
    ) as error:
        raise InputError(f"{name} is damaged: {error}") from None
