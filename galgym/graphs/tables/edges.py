"""The edge table: its two ends and its weights."""

import numpy as np

from galgym.errors import InputError
from galgym.graphs.tables.attributes import QUOTED_KEY, attribute_column, attributes_in
from galgym.graphs.tables.header import SOURCE, TARGET, WEIGHT, plain_name
from galgym.graphs.tables.numerals import is_text, read_numbers
from galgym.graphs.tables.table import Reader, Table


def edge_columns(table: Table, reader: Reader) -> tuple[list[int], np.ndarray | None]:
    """The two columns of ends, and the weights if there are any."""
    options = reader.options
    if table.width < 2:
        where = table.place(0) if len(table.cells) else table.origin
        raise InputError(f"{where}: an edge table needs two columns of node ids (see --separator)")
    source = reader.column(table, "source-column", options.source_column, SOURCE)
    target = reader.column(table, "target-column", options.target_column, TARGET)
    weight = reader.column(table, "weight-column", options.weight_column, WEIGHT)
    spare = [column for column in range(table.width) if column not in (source, target, weight)]
    wanted = [source, target].count(None)
    if table.names and len(spare) > wanted:  # row numbers and edge ids are not ends
        spare = [column for column in spare if column not in (table.named(""), table.named("id", "index"))]
    if len(spare) < wanted or (source == target and not wanted):
        raise InputError(f"{table.origin}: name the two ends with --source-column and --target-column")
    ends = [spare.pop(0) if end is None else end for end in (source, target)]

    roles = f"edges from column {table.name_of(ends[0])} to {table.name_of(ends[1])}"
    decimal = options.decimal
    dicts = attribute_column(table, spare if weight is None else [weight, *spare])
    if dicts is not None and table.separator == " " and table.names is None and table.width > 3 and wanted:
        raise InputError(
            f"{table.place(0)}: more than two words stand before the attributes; if ids hold spaces, save "
            "the edges with another delimiter, and otherwise give --source-column and --target-column"
        )
    if options.weight_column == "none":
        weight = None
    elif weight is None and table.names is None:
        weight = _unnamed_weights(table, spare)
    if (
        dicts is not None
        and weight in (None, dicts)
        and _may_hold_weights(table, dicts, options.weight_column)
    ):
        # The keys stand in for the spare columns.
        table, decimal = attributes_in(table, dicts), "."
        given = options.weight_column if weight is None else None
        weight, spare = reader.column(table, "weight-column", given, WEIGHT), list(range(table.width))
    if weight is not None:
        roles += f", weighted by {table.name_of(weight)}"
    if unused := [column for column in spare if column != weight]:
        roles += f"; left out: {table.listed(unused)}" + (" (see --weight-column)" if weight is None else "")
    reader.notes.append(f"{table.origin}: {roles}")
    return ends, None if weight is None else _weights(table, weight, decimal)


def _may_hold_weights(table: Table, dicts: int, given: str | None) -> bool:
    """Dicts that name no weight are left unread, so that nothing in them can stop the file from loading."""
    if given is not None:
        return given != "none"
    keys = set(QUOTED_KEY.findall("\n".join(set(table.texts(dicts)))))
    return any(plain_name(key) in WEIGHT for key in keys)


def _unnamed_weights(table: Table, spare: list[int]) -> int | None:
    numeric = [column for column in spare if any(cell and not is_text(cell) for cell in table.texts(column))]
    if len(numeric) > 1:
        raise InputError(
            f"{table.place(0)}: any of columns {table.listed(numeric)} may hold the weights; "
            "say which with --weight-column, or --weight-column none"
        )
    return numeric[0] if numeric else None


def _weights(table: Table, column: int, decimal: str | None) -> np.ndarray:
    remedy = "correct it, or leave weights out with --weight-column none"
    weights = read_numbers(table, [column], decimal, remedy)[:, 0]
    if (wrong := np.flatnonzero(~(weights >= 0))).size:
        fault = "is missing" if np.isnan(weights[wrong[0]]) else f"{weights[wrong[0]]:g} is negative"
        raise InputError(f"{table.place(wrong[0])}: the weight {fault}; {remedy}")
    return weights
