"""Edge attributes as networkx's `write_edgelist` saves them: `a b {'weight': 3}`."""

import ast
import re
from dataclasses import replace

import numpy as np

from galgym.errors import InputError
from galgym.graphs.tables.rows import ATTRIBUTES, SAMPLE_LINES
from galgym.graphs.tables.table import Table

QUOTED_KEY = re.compile(r"""['"]([^'"]*)['"]:""")
NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)")


def attribute_column(table: Table, columns: list[int]) -> int | None:
    """The first of these columns whose filled cells are mostly dicts."""
    for column in columns:
        filled = [cell for cell in table.texts(column) if cell][:SAMPLE_LINES]
        if 2 * sum(1 for cell in filled if ATTRIBUTES.fullmatch(cell)) > len(filled):
            return column
    return None


def attributes_in(table: Table, column: int) -> Table:
    """Dicts as a table of text with a column for each key. An absent value is 1, as in networkx."""
    cells, parsed = table.texts(column), {"": dict[str, str]()}
    for row, cell in enumerate(cells):
        try:
            if cell not in parsed:
                parsed[cell] = _parsed(cell)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"{table.place(row)}: cannot read the attributes {cell[:60]!r}; save the edges with "
                "networkx's write_weighted_edgelist, or leave weights out with --weight-column none"
            ) from None
    names = list(dict.fromkeys(name for each in parsed.values() for name in each))
    values = np.array([[parsed[cell].get(name, "1") for name in names] for cell in cells], object)
    return replace(table, cells=values, names=names)


def _parsed(cell: str) -> dict[str, str]:
    """Keys and values as they are spelled. Nothing is evaluated."""
    tree = ast.parse(cell, mode="eval").body
    if not isinstance(tree, ast.Dict) or None in tree.keys:
        raise ValueError(cell)
    return {
        _spelling(key): _spelling(value) for key, value in zip(tree.keys, tree.values, strict=True) if key
    }


def _spelling(node: ast.expr) -> str:
    return str(node.value) if isinstance(node, ast.Constant) else NUMPY_SCALAR.sub(r"\1", ast.unparse(node))
