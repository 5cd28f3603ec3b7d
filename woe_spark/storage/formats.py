"""Format stamps on saved models and counts."""

from typing import Any

from woe_spark.errors import InputError


def check_version(stamp: Any, what: str, newest: int, name: str) -> None:
    if not isinstance(stamp, dict) or stamp.get("format") != what:
        raise InputError(f"{name} is damaged, or is not a woe_spark {what} file")
    if stamp["format_version"] > newest:
        raise InputError(
            f"{name} has format version {stamp['format_version']}, which is newer than this "
            f"woe_spark reads ({newest}); upgrade woe_spark"
        )
