"""`load_graph`: any source to a `Graph`."""

from dataclasses import fields, replace
from typing import Any, TypeAlias

from galgym.errors import InputError, check_choice
from galgym.graphs.graph import Graph
from galgym.graphs.named import NAMES, load_named
from galgym.graphs.options import ReadOptions

GraphSource: TypeAlias = Any
"""A name, a path, a `Graph`, a PyG `Data` or a networkx graph."""


def load_graph(
    source: GraphSource = None,
    *,
    edges: Any = None,
    features: Any = None,
    labels: Any = None,
    name: str | None = None,
    **options: Any,
) -> Graph:
    """Read a graph from one source, or from tables. `Graph.notes` says what was done on the way.

    Args:
        source: A name such as "cora", a file, a folder, a PyG `Data`, a networkx graph or a `Graph`.
        edges: Instead of `source`, a table of edges: a file or a DataFrame.
        features: With `edges`: a table of nodes, a JSON file of index lists, a `.npy` file or an array.
        labels: One table or several, a mapping from node id to label, or one label for each node. They add
            to the labels of a partly labelled graph, and replace those of a fully labelled one.
        name: What results call the graph.
        **options: The fields of `ReadOptions`, which settle ambiguous tables.
    """
    if (source is None) == (edges is None):
        raise InputError("give either a graph (a name, a path or an object) or edges, with any features")
    is_named = isinstance(source, str) and source in NAMES
    if (is_named or isinstance(source, Graph)) and features is None and labels is None and not options:
        graph = load_named(source) if is_named else source
        return replace(graph, name=name) if name else graph

    # Late, since pandas would slow every start on a named graph.
    from galgym.graphs.sources import read_source

    for option in options:
        check_choice("option", option, [field.name for field in fields(ReadOptions)])
    graph = read_source(
        load_named(source) if is_named else source, edges, features, labels, ReadOptions(**options)
    )
    return replace(graph, name=name or graph.name)
