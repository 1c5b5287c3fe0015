"""The node table: ids, features and perhaps labels."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from galgym.errors import InputError
from galgym.graphs.tables.header import ANSWER, ID, LABEL
from galgym.graphs.tables.ids import ids_in, natural_order
from galgym.graphs.tables.lists import list_features, lists_in
from galgym.graphs.tables.numerals import is_text, read_numbers
from galgym.graphs.tables.rows import format_of
from galgym.graphs.tables.table import Reader, Table, loosely


@dataclass
class Nodes:
    """Node ids in order, with their features and their (id, label) table where there are any."""

    ids: list
    features: np.ndarray | csr_array | None = None
    labels: Table | None = None


def read_nodes(table: Table, reader: Reader) -> Nodes:
    """Split a node table by the role of each column."""
    options = reader.options
    if not len(table.cells):
        raise InputError(f"{table.origin} has no rows")
    if options.id_column == "none":
        numbered = np.column_stack([table.cells, np.arange(len(table.cells))])
        table = replace(table, cells=numbered, names=table.names and [*table.names, "row number"])
        id_column = table.width - 1
    else:
        id_column = reader.column(table, "id-column", options.id_column, ID[:-1]) or 0
    table = _one_row_a_node(table, id_column, reader)

    categorical = flagged_columns(table, reader, "categorical")
    label = reader.column(table, "label-column", options.label_column, LABEL)
    if label is None and table.names is None and id_column != table.width - 1 and _ends_in_labels(table):
        label = table.width - 1
        table = replace(table, names=[*map(str, range(1, table.width)), "label"])
    ignored = flagged_columns(table, reader, "ignore")
    reader.check_flags("categorical", "ignore")
    if table.named("") == 0 and id_column != 0:  # the row numbers that pandas and R write
        ignored.append(0)
    if label in (*categorical, *ignored, id_column):
        label = None

    roles = f"ids from column {table.name_of(id_column)}"
    roles += "" if label is None else f", labels from {table.name_of(label)}"
    roles += f"; left out: {table.listed(ignored)}" if ignored else ""
    reader.notes.append(f"{table.origin}: {roles}")
    columns = [column for column in range(table.width) if column not in (id_column, label, *ignored)]
    if (suspect := table.named(*ANSWER)) in columns and suspect not in categorical:
        reader.notes.append(
            f"{table.origin}: column {table.name_of(suspect)} is taken as a feature; "
            "if it holds the classes, pass it to --label-column or --ignore"
        )
    labels = None if label is None else replace(table, cells=table.cells[:, [id_column, label]], names=None)
    return Nodes(table.cells[:, id_column].tolist(), encode(table, columns, categorical, reader), labels)


def flagged_columns(table: Table, reader: Reader, flag: str) -> list[int]:
    """The columns that `--categorical` or `--ignore` gives, as separate words or joined by commas."""
    names = [
        name
        for given in getattr(reader.options, flag)
        for name in ([given] if table.named(given) is not None else given.split(","))
    ]
    return [column for name in names if (column := reader.column(table, flag, name)) is not None]


def encode(
    table: Table, columns: list[int], categorical: list[int], reader: Reader
) -> np.ndarray | csr_array | None:
    """The feature matrix of these columns: numbers first, then one indicator for each category."""
    numeric = [column for column in columns if column not in categorical]
    blocks = []
    if len(numeric) == 1 and (lists := lists_in(table, numeric[0])):
        matrix, reading = list_features(table, lists)
        reader.notes.append(f"{table.origin}: column {table.name_of(numeric[0])} read as {reading}")
        blocks.append(matrix)
    elif numeric:
        blocks.append(_numeric_features(table, numeric, reader))
    for column in (column for column in columns if column in categorical):
        cells = [loosely(cell) or None for cell in table.texts(column)]
        codes, categories = pd.factorize(np.array(cells), sort=True)
        rows = np.flatnonzero(codes >= 0)
        blocks.append(
            csr_array((np.ones(len(rows)), (rows, codes[rows])), shape=(len(codes), len(categories)))
        )
        reader.notes.append(
            f"{table.origin}: categories in column {table.name_of(column)}: {len(categories)}"
        )
    if len(blocks) > 1:
        return hstack([csr_array(block) for block in blocks], format="csr")
    return blocks[0] if blocks else None


def _one_row_a_node(table: Table, id_column: int, reader: Reader) -> Table:
    """The table in the order of its ids, without exact repeats."""
    first: dict[str, int] = {}
    for row, node in enumerate(ids_in(table, id_column)):
        earlier = first.setdefault(node, row)
        if earlier != row and str(table.cells[row].tolist()) != str(table.cells[earlier].tolist()):
            raise InputError(
                f"{table.place(row)}: node {node!r} already has a different row ({table.place(earlier)}); if "
                f"column {table.name_of(id_column)} is not the ids, give --id-column, or --id-column none"
            )
    if repeats := len(table.cells) - len(first):
        reader.notes.append(f"{table.origin}: repeated rows merged: {repeats}")
    order = [first[node] for node in sorted(first, key=natural_order)]
    return replace(table, cells=table.cells[order], lines=[table.lines[row] for row in order])


def _ends_in_labels(table: Table) -> bool:
    """Whether a table without a header is laid out as LINQS does: id, features, class."""
    last = table.width - 1
    filled = [cell for cell in table.texts(last) if cell]
    is_words = bool(filled) and all(map(is_text, filled)) and lists_in(table, last) is None
    return is_words or format_of(Path(table.origin)) == ".content"


def _numeric_features(table: Table, columns: list[int], reader: Reader) -> np.ndarray:
    if table.separator and None in (last := table.cells[:, columns[-1]].tolist()):
        raise InputError(
            f"{table.place(last.index(None))}: the row is shorter than the table's {table.width} cells"
        )
    remedy = "correct it, or pass the column to --categorical, --ignore or --label-column"
    numbers = read_numbers(table, columns, reader.options.decimal, remedy)
    empty = np.isnan(numbers)
    numbers[empty] = 0
    filled = np.maximum((~empty).sum(axis=0), 1)
    nonzero = np.count_nonzero(numbers, axis=0)
    low, high = numbers.min(axis=0), numbers.max(axis=0)
    # Indicators and counts keep their zeros, which mean "absent". Neither test depends on the column's unit.
    keeps_zeros = (low >= 0) & ((2 * nonzero < filled) | ((numbers == 0) | (numbers == high)).all(axis=0))
    means = np.where(keeps_zeros, 0, numbers.sum(axis=0) / filled)
    counts = {"empty cells imputed": int(empty.sum())}
    if reader.options.raw_features:
        numbers += empty * means
    else:
        typical = numbers.sum(axis=0) / np.maximum(nonzero, 1)
        numbers -= ~empty * means
        spread = np.sqrt(np.einsum("ij,ij->j", numbers, numbers) / filled)
        spread[spread <= 1e-12 * np.abs(means)] = 0  # constant but for rounding
        scale = np.where(keeps_zeros, typical, spread)
        numbers /= np.where(scale > 0, scale, np.inf)
        counts["columns standardised"] = int((~keeps_zeros).sum())
        counts["mostly-zero columns rescaled"] = int((keeps_zeros & (high != 0) & (typical != 1)).sum())
    reader.notes.extend(f"{table.origin}: {what}: {count}" for what, count in counts.items() if count)
    return numbers
