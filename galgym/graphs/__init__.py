"""Graphs: the `Graph` type, the named graphs, generators and file readers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from galgym.graphs.generators import block_model
    from galgym.graphs.graph import Graph
    from galgym.graphs.load import GraphSource, load_graph
    from galgym.graphs.named import NAMES

__all__ = ["NAMES", "Graph", "GraphSource", "block_model", "load_graph"]

# Loaded on first use, so that the command line can show `ReadOptions` without importing NumPy.
_MODULES = {
    "NAMES": "named",
    "Graph": "graph",
    "GraphSource": "load",
    "block_model": "generators",
    "load_graph": "load",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
