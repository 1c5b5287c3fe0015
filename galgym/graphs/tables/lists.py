"""Features given as one list a node: the indices of its non-zero features, or its whole vector."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.sizes import check_file
from galgym.graphs.tables.numerals import is_text
from galgym.graphs.tables.rows import read_text
from galgym.graphs.tables.table import Table

LIST = re.compile(r"\[?[-+\d.eE, ]*\]?")
MOST_FEATURES = 10_000_000


def read_json(path: Path, encoding: str) -> Table:
    """`{"id": [...], ...}` as a table of ids and lists."""
    with reading(path):
        check_file(path, 14)
        lists = json.loads(read_text(path, encoding), object_pairs_hook=_without_repeats)
        if not isinstance(lists, dict) or not all(isinstance(value, list) for value in lists.values()):
            raise InputError('features in JSON must map each node id to a list, as in {"a": [3, 17]}')
    columns = [np.fromiter(part, object) for part in (lists, lists.values())]
    return Table(str(path), np.stack(columns, axis=1), ["node", "features"])


def lists_in(table: Table, column: int) -> list[Any] | None:
    """The column's lists, or None if it holds single values."""
    cells = table.cells[:, column].tolist()
    if all(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        return cells
    all_fit = all(isinstance(cell, str) and LIST.fullmatch(cell) for cell in cells)
    if all_fit and any(is_text(cell) and re.search(r"[,\[]|\d +[-\d]", cell) for cell in cells):
        return [re.findall(r"[^][, ]+", cell) for cell in cells]
    return None


def list_features(table: Table, lists: list[Any]) -> tuple[np.ndarray | csr_array, str]:
    """The matrix, and how it was read. Lists of one length are vectors, unless they look like indices."""
    rows = []
    for row, values in enumerate(lists):
        try:
            rows.append(np.array(values, np.float64).reshape(len(values)))
        except (TypeError, ValueError):
            raise InputError(f"{table.place(row)}: the features are not a list of numbers") from None
    indices = [((row >= 0) & (row < MOST_FEATURES) & (row == row.round())).all() for row in rows]
    one_length = len({len(row) for row in rows}) == 1
    if one_length and (not all(indices) or np.mean([len(set(row)) < len(row) for row in rows]) > 0.5):
        return np.stack(rows), "vectors"
    if not all(indices):
        raise InputError(
            f"{table.place(indices.index(False))}: lists of unequal length must hold feature indices, "
            f"whole numbers from 0 to {MOST_FEATURES - 1}"
        )
    columns = np.concatenate(rows).astype(np.int64)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    shape = (len(rows), columns.max(initial=0) + 1)
    return csr_array((np.ones(len(columns)), (owners, columns)), shape=shape) > 0, "lists of feature indices"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        raise InputError(f"node {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is listed twice")
    return content
