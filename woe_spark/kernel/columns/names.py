"""Find a model's columns in new rows, whose header may differ from training's in case."""

from collections.abc import Collection


def find_columns(wanted: Collection[str], present: Collection[str]) -> dict[str, str]:
    """The column for each name: its own, or else the only one that it can mean, if there is one."""
    absent, spare = _by_case(set(wanted) - set(present)), _by_case(set(present) - set(wanted))
    alike = {
        names[0]: spare[folded][0]
        for folded, names in absent.items()
        if len(names) == len(spare.get(folded, ())) == 1
    }
    return {name: alike.get(name, name) for name in wanted}


def _by_case(names: Collection[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.casefold(), []).append(name)
    return groups
