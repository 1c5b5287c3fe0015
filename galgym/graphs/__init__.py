"""Graphs: the `Graph` type, the named graphs, generators and file readers."""

from galgym.graphs.generators import block_model
from galgym.graphs.graph import Graph
from galgym.graphs.load import GraphSource, load_graph
from galgym.graphs.named import NAMES

__all__ = ["NAMES", "Graph", "GraphSource", "block_model", "load_graph"]
