"""`load_graph`: any source to a `Graph`."""

from typing import Any

from galgym.errors import check_choice
from galgym.graphs.graph import Graph
from galgym.graphs.named import NAMES, load_named

GraphSource = Any
"""A name, a path, a `Graph`, a PyG `Data` or a networkx graph."""


def load_graph(source: GraphSource) -> Graph:
    """Read a graph."""
    if isinstance(source, Graph):
        return source
    check_choice("graph", source, NAMES)
    return load_named(source)
