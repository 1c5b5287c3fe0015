"""Suite files: grids of settings in TOML, which flags override."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from galgym.errors import InputError

Settings = dict[str, Any]


def grids_of(suite: Settings, flags: Mapping[str, Any]) -> list[Settings]:
    """A suite's `[[grids]]`, each over its top-level keys and under the flags; or its top level alone."""
    top = dict(suite)
    tables = top.pop("grids", None) or [{}]
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise InputError("a suite's grids must be tables, each headed [[grids]]")
    return [top | _underscored(table) | dict(flags) for table in tables]


def take_common(grids: list[Settings], keys: Collection[str]) -> Settings:
    """Remove the keys that belong to the whole suite from its grids, and return them."""
    taken = [{key: grid.pop(key) for key in keys if key in grid} for grid in grids]
    if any(each != taken[0] for each in taken):
        raise InputError(f"{', '.join(keys)} hold for a whole suite, so they go above the first [[grids]]")
    return taken[0]


def combinations(grid: Settings, axes: Collection[str]) -> Iterator[Settings]:
    """The grid with one value on each axis, in every way. The first axis changes slowest."""
    present = [axis for axis in axes if axis in grid]
    for chosen in itertools.product(*(values_of(axis, grid[axis]) for axis in present)):
        yield grid | dict(zip(present, chosen, strict=True))


def values_of(axis: str, given: Any) -> list[Any]:
    """One value or several, as a list in which `a:x={1,2}` has become `a:x=1` and `a:x=2`."""
    values = list(given) if isinstance(given, list | tuple) else [given]
    if not values:
        raise InputError(f"{axis} is empty; give at least one")
    return [each for value in values for each in (_expanded(value) if isinstance(value, str) else [value])]


def seeds_of(given: Any) -> Any:
    """A count stays a count, and `"10-12"` becomes the seeds from 10 to 12."""
    if isinstance(given, str) and (span := re.fullmatch(r"(\d+)-(\d+)", given)):
        return list(range(int(span[1]), int(span[2]) + 1))
    return given


def _expanded(text: str) -> list[str]:
    group = re.search(r"\{([^{}]*,[^{}]*)\}", text)
    if group is None:
        return [text]
    before, after = text[: group.start()], text[group.end() :]
    return [before + choice.strip() + rest for choice in group[1].split(",") for rest in _expanded(after)]


def _underscored(table: Settings) -> Settings:
    return {key.replace("-", "_"): value for key, value in table.items()}
