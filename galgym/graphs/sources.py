"""Choosing the reader for a user's files or objects."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from galgym.errors import InputError
from galgym.graphs.benchmarks import read_gpa, read_planetoid
from galgym.graphs.graph import Graph
from galgym.graphs.named import NAMES
from galgym.graphs.npz import read_npz
from galgym.graphs.options import ReadOptions
from galgym.graphs.paths import WHOLE_GRAPH, files_of
from galgym.graphs.pyg import from_pyg
from galgym.graphs.tables.assemble import read_tables
from galgym.graphs.tables.labels import with_labels
from galgym.graphs.tables.rows import format_of
from galgym.graphs.tables.table import Reader


def read_source(source: Any, edges: Any, features: Any, labels: Any, options: ReadOptions) -> Graph:
    """`load_graph` for all but names."""
    reader = Reader(options)
    if edges is not None:
        graph = _from_tables(edges, features, reader)
    elif isinstance(source, str | os.PathLike):
        graph = _from_path(Path(source).expanduser(), features, reader)
    elif features is not None:
        raise InputError("features go with an edge table; a whole graph brings its own")
    else:
        graph = _from_object(source, reader)
    if labels is not None:
        graph = with_labels(graph, labels, reader)
    reader.check_flags()
    return replace(graph, notes=(*reader.notes, *graph.notes))


def _from_tables(edges: Any, features: Any, reader: Reader) -> Graph:

    if not isinstance(edges, str | os.PathLike):
        return read_tables(edges, features, "graph", reader)

    if format_of(path := Path(edges).expanduser()) in WHOLE_GRAPH:
        return _from_path(path, features, reader)
    return read_tables(path, features, _name_of(path), reader)


def _from_path(path: Path, features: Any, reader: Reader) -> Graph:

    if not path.exists():
        raise InputError(
            f"unknown graph {str(path)!r}: no such file or folder; the names are {', '.join(NAMES)}"
        )
    files, name = files_of(path), _name_of(path)
    if "edges" in files:
        features = files.get("features", [None])[0] if features is None else features
        graph = read_tables(files["edges"][0], features, name, reader)
        return with_labels(graph, files["labels"], reader) if "labels" in files else graph
    (file,) = files["graph"]
    if features is not None:
        raise InputError(f"features go with an edge table; {file} is a whole graph")
    if format_of(file) in (".gml", ".graphml"):
        from galgym.graphs.networks import read_network

        return read_network(file, name, reader)
    if format_of(file) == ".npz":
        return read_npz(file, name)
    return (read_planetoid if format_of(file) == ".allx" else read_gpa)(file.with_suffix(""), name)


def _from_object(source: Any, reader: Reader) -> Graph:
    # By package name, so that neither library is imported for the other's graphs.
    packages = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if isinstance(source, Graph):
        return source
    if "torch_geometric" in packages:
        return from_pyg(source, "graph")
    if "networkx" in packages:
        from galgym.graphs.networks import from_networkx

        return from_networkx(source, str(source.name or "graph"), reader)
    if "pandas" in packages:
        return _from_tables(source, None, reader)
    raise InputError(
        f"a graph must be a name, a path, a PyG Data or a networkx graph, not {type(source).__name__}"
    )


def _name_of(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
