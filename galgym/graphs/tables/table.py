"""A table with named columns, and the reader that makes one from a file or a DataFrame."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galgym.errors import InputError
from galgym.graphs.options import ReadOptions
from galgym.graphs.sizes import check_reading
from galgym.graphs.tables.header import ID, find_start, plain_name
from galgym.graphs.tables.rows import ATTRIBUTES, Rows, read_rows, usual_width


def as_text(value: Any) -> str:
    """The spelling by which ids and labels are matched, so that 7, 7.0 and "7" in a DataFrame agree."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip())
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def loosely(text: str) -> str:
    """What typed words have in common when they differ by case or a full stop. Codes such as "Aa" stay."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".") if len(text) > 2 else text


@dataclass
class Table:
    """Cells by row and column.

    Attributes:
        origin: The file, or what the DataFrame holds.
        cells: object [rows, columns]. From a file: text, and None past the end of a short row.
        names: The header, or None.
        lines: Each row's line in the file, or else its position, from 1.
        separator: What the file was split at; None if the cells did not come from text.
    """

    origin: str
    cells: np.ndarray
    names: list[str] | None
    lines: Sequence[int] = ()
    separator: str | None = None

    def __post_init__(self) -> None:
        self.lines = self.lines or range(1, len(self.cells) + 1)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.cells.shape[1]

    def texts(self, column: int) -> list[str]:
        """One column as text."""
        return [as_text(cell) for cell in self.cells[:, column]]

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.origin}, {'line' if self.separator else 'row'} {self.lines[row]}"

    def name_of(self, column: int) -> str:
        """What a flag would call this column."""
        return (self.names and self.names[column]) or str(column + 1)

    def listed(self, columns: Sequence[int]) -> str:
        """The first few of these columns, for a message."""
        more = f" and {len(columns) - 6} more" if len(columns) > 6 else ""
        return ", ".join(self.name_of(column) for column in columns[:6]) + more

    def named(self, *names: str) -> int | None:
        """The column with the first of these names that the header has."""
        for spell in (str, plain_name):
            header = [spell(name) for name in self.names or []]
            if found := [header.index(spell(name)) for name in names if spell(name) in header]:
                return found[0]
        return None


@dataclass
class Reader:
    """Reads the tables of one graph, and keeps the notes for its summary."""

    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    _found: set[tuple[str, str]] = field(default_factory=set)
    _sought: dict[tuple[str, str], str] = field(default_factory=dict)

    def table(self, source: Any, what: str, known: Collection[str], *, id_cells: int = 1) -> Table:
        """Read a path, `Rows` or a DataFrame whose rows start with `id_cells` ids, many of them `known`."""
        if isinstance(source, pd.DataFrame):
            return _from_frame(source, what, id_cells)
        if isinstance(source, str | os.PathLike):
            source = read_rows(Path(source).expanduser(), self.options)
        if not isinstance(source, Rows):
            raise InputError(f"{what} must be a file or a DataFrame, not {type(source).__name__}")
        _drop_margins(source)
        recurring: Collection[str] = ()
        if id_cells == 2:
            ends = Counter(end for pair in {frozenset(row[:2]) for row in source.cells} for end in pair)
            recurring = {end for end, count in ends.items() if count > 1 and end}

        def are_ids(row: list[str]) -> list[bool]:
            is_edge = id_cells == 2 and any(map(ATTRIBUTES.fullmatch, row[2:]))
            return [is_edge or cell in known or cell in recurring for cell in row[:id_cells]]

        start, has_header = find_start(source, are_ids, bool(known), self.options)
        if start:
            self.notes.append(f"{source.path}: title rows skipped: {start}")
        last = source.cells[-1][0] if len(source.cells) > start + 1 else ""
        if known and last not in known and plain_name(last) in ("total", "totals", "grandtotal"):
            self.notes.append(f"{source.path}: the row of totals in line {source.lines[-1]} is skipped")
            source.cells.pop()
        return _from_rows(source, start, has_header)

    def column(self, table: Table, flag: str, given: str | None, usual: Sequence[str] = ()) -> int | None:
        """The column that a flag gives; if this table has none such, the one with a usual name."""
        if given is not None and given != "none":
            column = table.named(given)
            if column is None and given.isdecimal() and 1 <= int(given) <= table.width:
                column = int(given) - 1
            request = (flag, given)
            if column is not None:
                self._found.add(request)
                return column
            self._sought.setdefault(request, f"{table.origin} has {table.listed(range(table.width))}")
        return table.named(*usual)

    def check_flags(self, *flags: str) -> None:
        """Refuse any of these flags, by default any flag, whose column was in none of the tables."""
        for (flag, given), columns in self._sought.items():
            if (flag, given) not in self._found and (flag in flags or not flags):
                raise InputError(f"--{flag} {given}: there is no such column; {columns}")


def _from_frame(frame: pd.DataFrame, what: str, id_cells: int) -> Table:
    table = Table(f"the {what} DataFrame", frame.to_numpy(object), [str(name).strip() for name in frame])
    # A filtered or shuffled frame has an unnamed index of numbers, which are not ids.
    has_ids = frame.index.name is not None or not pd.api.types.is_numeric_dtype(frame.index)
    if id_cells == 1 and has_ids and len(frame) and table.named(*ID) is None:
        index = np.fromiter(frame.index, object)[:, None]
        names = [str(frame.index.name or "node"), *(table.names or [])]
        return Table(table.origin, np.hstack([index, table.cells]), names)
    return table


def _drop_margins(rows: Rows) -> None:
    """Remove the empty columns that a spreadsheet saves to the left and right of a table."""
    while rows.cells and not any(row[0] for row in rows.cells):
        rows.cells = [row[1:] for row in rows.cells]
    width = max(map(len, rows.cells), default=0)
    while width > 2 and not any(len(row) >= width and row[width - 1] for row in rows.cells):
        width -= 1
    for row in rows.cells:
        del row[width:]


def _from_rows(rows: Rows, start: int, has_header: bool) -> Table:
    header = rows.cells[start] if has_header else None
    # Files that were joined repeat their header.
    body = [index for index in range(start, len(rows.cells)) if rows.cells[index] != header]
    width = len(header) if header else usual_width(rows.cells[index] for index in body)[0]
    check_reading(rows.path, 16 * len(body) * width)  # short rows are filled up
    cells = np.full((len(body), width), None, object)
    for at, index in enumerate(body):
        row = rows.cells[index]
        if any(row[width:]):
            raise InputError(
                f"{rows.path}, line {rows.lines[index]}: {len(row)} cells where the table has {width}; "
                f"quote cells that hold {rows.separator!r}, or set --separator"
            )
        cells[at, : len(row)] = row[:width]
    return Table(str(rows.path), cells, header, [rows.lines[index] for index in body], rows.separator)
