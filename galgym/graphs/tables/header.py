"""Where a table starts, and whether its first row names the columns."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from galgym.errors import InputError
from galgym.graphs.options import ReadOptions
from galgym.graphs.tables.rows import Rows, usual_width

# Usual column names in order of preference, as `plain_name` spells them.
SOURCE = ("source", "src", "from", "sourceid", "fromid", "fromnodeid", "sourcenode", "node1", "id1", "u")
TARGET = ("target", "dst", "to", "targetid", "toid", "tonodeid", "targetnode", "node2", "id2", "v", "dest")
WEIGHT = ("weight", "weights", "edgeweight", "strength", "w")
ID = ("node", "nodeid", "id", "nodes", "vertex", "name")
LABEL = ("label", "labels", "class", "classlabel")
ANSWER = (*LABEL, "y", "target", "category")  # in a table of features, these could be features
USUAL = {*SOURCE, *TARGET, *WEIGHT, *ID, *ANSWER}
# Words that mark a column name, alone or beside others as in "paper_id".
NAME_WORDS = {"id", "node", "user", "paper", "source", "target", "label", "class", "topic", "group", "type"}

HEAD_ROWS = 12
TWIN_NAMES = re.compile(r"(\D{3,})[1a],\1[2b]", re.IGNORECASE)  # such as person1,person2
NUMBER = re.compile(r"[-+−]?[\d.,]*\d\.?([eE][-+]?\d+)?")


def plain_name(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name


def find_start(
    rows: Rows, ids_in: Callable[[list[str]], list[bool]], complete: bool, options: ReadOptions
) -> tuple[int, bool]:
    """The number of title rows, and whether the row after them is a header.

    Args:
        rows: The file.
        ids_in: For each cell of a row that would hold an id, whether it is a node known from elsewhere.
        complete: Whether every node is known from another table.
        options: May settle the question, or name columns.
    """
    flagged = (options.source_column, options.target_column, options.weight_column, options.id_column)
    given = [name for name in (*flagged, options.label_column, *options.categorical, *options.ignore) if name]
    names = USUAL | {plain_name(name) for name in given if not name.isdigit() and name != "none"}

    def is_header(index: int) -> bool | None:
        if index >= len(rows.cells):
            return False
        first = rows.cells[index]
        below = [row for row in rows.cells[index + 1 : index + 500] if row != first]
        verdict = _is_header(first, below, ids_in(first), names)
        # Two strangers above edges whose every end is a known node are column names.
        if verdict is None and len(ids_in(first)) == 2 and below and all(all(ids_in(row)) for row in below):
            return complete or None
        return verdict

    start = _count_titles(rows, ids_in, names)
    # In a table of two columns, a title with a comma looks like any other row.
    if is_header(start) is not False and len(rows.cells[start]) == 2 and is_header(start + 1):
        start += not _all_named(rows.cells[start : start + 1], names)
    if start == len(rows.cells):
        return start, False
    for files, verdict in ((options.with_header, True), (options.without_header, False)):
        if any(file == rows.path.name or Path(file).resolve() == rows.path.resolve() for file in files):
            return start, verdict
    if (has_header := is_header(start)) is None:
        raise InputError(
            f"{rows.path}, line {rows.lines[start]}: {', '.join(rows.cells[start][:4])!r} may be column "
            f"names or a node found nowhere else; say which with --with-header {rows.path} "
            f"or --without-header {rows.path}"
        )
    return start, has_header


def _count_titles(rows: Rows, ids_in: Callable[[list[str]], list[bool]], names: Collection[str]) -> int:
    width, _ = usual_width(rows.cells[:200])
    titles = 0
    for index, row in enumerate(rows.cells[:HEAD_ROWS]):
        filled = [cell for cell in row if cell]
        named = [plain_name(cell) in names for cell in filled]
        if all(ids_in(row)) or (len(filled) > 1 and NUMBER.fullmatch(filled[0])):
            break
        if (all(named) and len(filled) >= min(width, 2)) or (any(named) and len(filled) >= width):
            # A title such as "Edge list, source unknown" may still stand above the real header.
            if all(named) or not _all_named(rows.cells[index + 1 : index + 2], names):
                return index
        elif index == titles and width > 1 and (len(filled) == 1 or len(row) != width):
            is_index_header = len(row) == width == 2 and not row[0]  # ",0", as pandas writes a Series
            titles += not is_index_header and not any(ids_in(row))
    return titles


def _all_named(rows: list[list[str]], names: Collection[str]) -> bool:
    return any(len(row) > 1 and all(plain_name(cell) in names for cell in row) for row in rows)


def _is_header(
    first: list[str], below: list[list[str]], known: list[bool], names: Collection[str]
) -> bool | None:
    """Weigh the evidence, strongest first. None if there is none."""
    columns = [
        (cell, [row[at] for row in below if at < len(row) and row[at]]) for at, cell in enumerate(first)
    ]
    texts = [(cell, column) for cell, column in columns if cell and not NUMBER.fullmatch(cell)]
    numbers = [cell for cell in first if NUMBER.fullmatch(cell)]
    if all(known):
        return False
    if all(plain_name(cell) in names for cell in first if cell) and not any(_fits(*pair) for pair in texts):
        return True
    if any(known) or any(_fits(*pair) for pair in texts):
        return False
    if not first[0] and len(first) > 1 and all(row[0] for row in below):  # pandas and R leave this cell empty
        return True
    if any(plain_name(cell) in names or _has_name_word(cell, column) for cell, column in texts):
        return True
    if len(known) == 2 and TWIN_NAMES.fullmatch(",".join(first[:2])):
        return True
    if not NUMBER.fullmatch(first[0]) and any(_stands_out(*pair) for pair in texts):
        return True
    # A word followed by distinct whole numbers could be "country,2019,2020".
    could_be_years = first[0] not in numbers and len(set(filter(str.isdigit, first))) == len(first) - 1 > 1
    return False if numbers and not could_be_years else None


def _fits(cell: str, column: list[str]) -> bool:
    """Whether the text recurs in its column, give or take its digits."""
    shape = re.sub(r"\d+", "0", cell)
    return any(re.sub(r"\d+", "0", other) == shape for other in column)


def _has_name_word(cell: str, column: list[str]) -> bool:
    """Whether the text has one of `NAME_WORDS` that the ids below it, such as "user_bo", do not share."""
    own, below = (set(re.split(r"[\W_]", text.lower())) for text in (cell, " ".join(column)))
    return bool(NAME_WORDS & own - below)


def _stands_out(cell: str, column: list[str]) -> bool:
    """Whether the text heads a column of numbers, or lacks the digits that all below it have."""
    if not column:
        return False
    if all(map(NUMBER.fullmatch, column)):
        return True
    return not re.search(r"\d", cell) and all(re.search(r"\d", other) for other in column)
