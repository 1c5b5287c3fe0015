"""Node ids: their order, and finding them."""

from collections.abc import Hashable, Iterable

import numpy as np

from galgym.errors import InputError
from galgym.graphs.tables.table import Table, as_text


def natural_order(text: str) -> tuple[bool, int, str]:
    """A sort key: whole numbers by value, then text. It makes a graph independent of its files' row order."""
    whole = text.isdecimal() and len(text) < 100
    return not whole, int(text) if whole else 0, text


def positions_of(node_ids: Iterable[Hashable]) -> dict[str, int]:
    """Each node's number, by the spelling of its id."""
    positions: dict[str, int] = {}
    for position, node in enumerate(node_ids):
        if positions.setdefault(as_text(node), position) != position:
            raise InputError(f"two nodes have ids that are both spelled {as_text(node)!r}")
    return positions


def ids_in(table: Table, column: int) -> list[str]:
    """A column of ids, none of them empty."""
    ids = table.texts(column)
    if "" in ids:
        raise InputError(
            f"{table.place(ids.index(''))}: the node id in column {table.name_of(column)} is empty"
        )
    return ids


def locate(table: Table, column: int, positions: dict[str, int], complaint: str) -> np.ndarray:
    """The number of each node in a column. `complaint` says what it means that one is unknown."""
    ids = ids_in(table, column)
    nodes = np.array([positions.get(node, -1) for node in ids], np.int64)
    if (unknown := np.flatnonzero(nodes < 0)).size:
        others = len({ids[row] for row in unknown}) - 1
        more = f" (likewise {others} more in column {table.name_of(column)})" if others else ""
        raise InputError(f"{table.place(unknown[0])}: node {ids[unknown[0]]!r} {complaint}{more}")
    return nodes
