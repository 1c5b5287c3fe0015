"""An edge table and a node table, joined into a graph."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.graph import Graph
from galgym.graphs.sizes import check_file
from galgym.graphs.structural import build_graph
from galgym.graphs.tables.edges import edge_columns
from galgym.graphs.tables.features import Nodes, read_nodes
from galgym.graphs.tables.ids import ids_in, locate, natural_order, positions_of
from galgym.graphs.tables.labels import add_labels
from galgym.graphs.tables.lists import read_json
from galgym.graphs.tables.rows import Rows, format_of, read_rows
from galgym.graphs.tables.table import Reader, Table, loosely


def read_tables(edges: Any, features: Any, name: str, reader: Reader) -> Graph:
    """The graph of an edge table and, unless it is None, a source of features."""
    if isinstance(edges, str | os.PathLike):
        edges = read_rows(Path(edges).expanduser(), reader.options)
    # Each table's ids help to tell the other's header from its data.
    mentioned = {cell for row in edges.cells[1:] for cell in row[:2]} if isinstance(edges, Rows) else set()
    nodes = None if features is None else _read_features(features, mentioned - {""}, reader)
    table = reader.table(edges, "edges", positions_of(nodes.ids) if nodes else (), id_cells=2)
    ends, weights = edge_columns(table, reader)
    reader.check_flags("source-column", "target-column", "weight-column")
    nodes = nodes or _ends_as_nodes(table, ends, reader)
    positions = positions_of(nodes.ids)
    origin = features if isinstance(features, str | os.PathLike) else "the features"
    complaint = f"has an edge but no row in {origin}"
    if positions.keys().isdisjoint(table.texts(ends[0])):
        complaint += "; name its ids with --id-column, or give --id-column none if its rows are nodes 0, 1, 2"
    pairs = [locate(table, end, positions, complaint) for end in ends]
    graph = build_graph(
        len(nodes.ids), pairs, nodes.features, None, weights=weights, name=name, node_ids=nodes.ids
    )
    return add_labels(graph, [nodes.labels], reader) if nodes.labels else graph


def _read_features(source: Any, known: Collection[str], reader: Reader) -> Nodes:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if format_of(path) == ".json":
            return read_nodes(read_json(path, reader.options.encoding), reader)
        if format_of(path) == ".npy":
            with reading(path), path.open("rb") as file:
                check_file(path, 1)
                source = np.lib.format.read_array(file, allow_pickle=False)
    if isinstance(source, np.ndarray) or issparse(source):
        if source.ndim != 2:
            raise InputError(f"features must have shape [nodes, features], not {list(source.shape)}")
        reader.notes.append(f"the rows of the feature matrix are nodes 0 to {source.shape[0] - 1}")
        return Nodes(list(range(source.shape[0])), source)
    if isinstance(source, pd.DataFrame | str | os.PathLike):
        return read_nodes(reader.table(source, "features", known), reader)
    raise InputError(f"features must be a file, a DataFrame or an array, not {type(source).__name__}")


def _ends_as_nodes(table: Table, ends: list[int], reader: Reader) -> Nodes:
    if not len(table.cells):
        raise InputError(f"{table.origin} has no edges")
    ids = {
        text: cell for end in ends for text, cell in zip(ids_in(table, end), table.cells[:, end], strict=True)
    }
    spellings: dict[str, str] = {}
    if twins := [text for text in ids if spellings.setdefault(loosely(text), text) != text]:
        reader.notes.append(
            f"ids that nearly match another, yet are taken as nodes of their own: {len(twins)}, "
            f"such as {twins[0]!r} and {spellings[loosely(twins[0])]!r}"
        )
    return Nodes([ids[text] for text in sorted(ids, key=natural_order)])
