"""Cells to numbers, with either decimal mark."""

import re
from collections.abc import Sequence

import numpy as np

from galgym.errors import InputError
from galgym.graphs.tables.table import Table, as_text

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"})
TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def _spelling(mark: str) -> str:
    """The pattern of a number with this decimal mark, its thousands grouped or not."""
    grouping = ("," if mark == "." else ".") + " '’\u00a0\u202f"
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+|\d+)"
    return rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


NUMBER = {mark: re.compile(_spelling(mark)) for mark in ".,"}
ONLY_WITH = {
    mark: re.compile(rf"^(?!{_spelling(other)}$){_spelling(mark)}$", re.MULTILINE)
    for mark, other in (".,", ",.")
}
EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def read_numbers(table: Table, columns: Sequence[int], decimal: str | None, remedy: str) -> np.ndarray:
    """float64 [rows, columns], NaN where a cell is empty. `remedy` ends the message about text."""
    expects_point = decimal == "." or (decimal is None and table.separator != ";")
    if expects_point and (numbers := _plain_numbers(table.cells.take(columns, axis=1))) is not None:
        return numbers
    mark = decimal or _decimal_mark(table, columns)
    numbers = np.empty((len(table.cells), len(columns)), order="F")
    for at, column in enumerate(columns):
        numbers[:, at] = _read_column(table, column, mark, remedy)
    return numbers


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number, a truth value nor missing."""
    return _number(cell, ".") is None and _number(cell, ",") is None


def _plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """The cells as Python reads numbers, which is fast and mostly enough; None if it is not."""
    try:
        numbers = np.where(cells == "", np.nan, cells).astype(np.float64)
    except (TypeError, ValueError):
        return None
    return None if np.isinf(numbers).any() else numbers


def _read_column(table: Table, column: int, mark: str, remedy: str) -> np.ndarray:
    if mark == "." and (numbers := _plain_numbers(table.cells[:, column])) is not None:
        return numbers
    values = []
    for row, cell in enumerate(table.cells[:, column]):
        value = _number(cell, mark) if isinstance(cell, str) else _number(as_text(cell), ".")
        if value is None or abs(value) == np.inf:
            name = table.name_of(column)
            other_mark = isinstance(cell, str) and value is None and not is_text(cell)
            fix = f"the decimal mark is taken to be {mark!r} (--decimal)" if other_mark else remedy
            raise InputError(f"{table.place(row)}: {cell!r} in column {name} is not a finite number; {fix}")
        values.append(value)
    return np.array(values)


def _number(cell: str, mark: str) -> float | None:
    if NUMBER[mark].fullmatch(cell):
        return float(re.sub(rf"[^-+\deE{mark}]", "", cell.replace("−", "-")).replace(",", "."))
    return np.nan if cell.casefold() in MISSING else TRUTH.get(cell.casefold())


def _decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """The mark that the table's numbers prove, since "1,234" alone proves none."""
    cells = table.cells[:, columns]
    text = "\n".join({cell for cell in cells.flat if isinstance(cell, str)})
    if "," not in text and table.separator != ";":
        return "."
    for mark, proof in ONLY_WITH.items():
        if proof.search(text):
            return mark
    for (row, _), cell in np.ndenumerate(cells):
        if isinstance(cell, str) and EITHER.fullmatch(cell):
            raise InputError(
                f"{table.place(row)}: {cell!r} may have decimals or thousands; "
                "give the decimal mark with --decimal . or --decimal ,"
            )
    return "."
