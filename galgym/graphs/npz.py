"""The `.npz` layout of gnn-benchmark (Shchur et al. 2018)."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from galgym.errors import InputError
from galgym.files import written_whole
from galgym.graphs.failures import reading
from galgym.graphs.graph import Graph
from galgym.graphs.sizes import check_reading
from galgym.graphs.structural import build_graph

CSR_PARTS = ("data", "indices", "indptr", "shape")


def read_npz(path: Path, name: str, *, as_benchmark: bool = False) -> Graph:
    """Read an archive's plain arrays. Its pickled members are never opened.

    Args:
        path: The archive.
        name: What results call the graph.
        as_benchmark: Read as PyG does: features become 0 or 1, and weights and names are left out.
    """
    with reading(path):
        arrays, pickled = _plain_arrays(path)
        if needed := [
            key for key in pickled if key.startswith(("adj_", "attr_matrix", "attr_data", "labels"))
        ]:
            raise InputError(
                f"{needed[0]} is pickled, and loading it could run code; save it as plain arrays"
            )
        adjacency = _matrix(arrays, "adj").tocoo()
        adjacency.eliminate_zeros()
        pairs, labels = np.stack(adjacency.coords), arrays.get("labels")
        features = _matrix(arrays, "attr") if "attr_data" in arrays else arrays.get("attr_matrix")
        if as_benchmark:
            return Graph.from_arrays(pairs, _matrix(arrays, "attr") > 0, labels, name=name)
        return build_graph(
            adjacency.shape[0],
            pairs,
            features,
            labels,
            weights=None if (adjacency.data == 1).all() else adjacency.data,
            name=name,
            node_ids=arrays.get("node_names"),
            class_names=arrays["class_names"].tolist() if "class_names" in arrays else None,
            notes=[f"pickled members left unopened: {', '.join(pickled)}"] if pickled else [],
        )


def write_npz(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Save a graph in the same layout, with its node ids and class names as text."""
    shape = (graph.num_nodes, graph.num_nodes)
    matrices = {"adj": csr_array((graph.edge_weight, graph.edge_index), shape=shape)}
    if not graph.featureless:
        matrices["attr"] = csr_array(graph.feature_matrix)
    arrays = {f"{key}_{part}": getattr(matrices[key], part) for key in matrices for part in CSR_PARTS}
    for key, names in (("node_names", graph.node_ids), ("class_names", graph.class_names)):
        arrays[key] = np.array([str(name) for name in names], dtype=str)
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, labels=graph.labels, **arrays)


def _plain_arrays(path: Path) -> tuple[dict[str, np.ndarray], list[str]]:
    """The members that hold numbers or text, and the names of the others."""
    arrays = {}
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip is not None
        check_reading(path, 2 * sum(member.file_size for member in archive.zip.infolist()))
        for key in archive:
            with suppress(ValueError):  # how NumPy refuses a pickled member
                arrays[key] = archive[key]
        return arrays, [key for key in archive if key not in arrays]


def _matrix(arrays: dict[str, np.ndarray], prefix: str) -> csr_array:
    keys = [f"{prefix}_{part}" for part in CSR_PARTS]
    if absent := [key for key in keys if key not in arrays]:
        raise InputError(f"it lacks {', '.join(absent)}, which the gnn-benchmark layout needs")
    *parts, shape = (arrays[key] for key in keys)
    matrix = csr_array(tuple(parts), shape=tuple(shape))
    matrix.check_format()  # SciPy's compiled code trusts the indices
    return matrix
