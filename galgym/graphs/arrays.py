"""Checks that turn raw arrays into the parts of a `Graph`. Each returns copies."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from galgym.errors import InputError
from galgym.graphs.sizes import check_shape
from galgym.memory import check_memory

SPARSE_BELOW = 0.1


def checked_features(
    features: Any, node_ids: Sequence[Hashable] | np.ndarray | None
) -> tuple[np.ndarray | csr_array, np.ndarray]:
    """The float32 feature matrix, sparse or dense by its density, and one distinct id for each row."""
    matrix: Any = features if issparse(features) else _numbers(features, "features")
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(
            f"features must have shape [nodes, features], both above 0, not {list(matrix.shape)}"
        )
    stored_bytes = 20 * matrix.nnz if issparse(matrix) else 5 * matrix.size
    check_shape(matrix.shape[0], matrix.shape[1], stored_bytes)
    ids = _checked_ids(node_ids, matrix.shape[0])
    with np.errstate(over="ignore"):  # too large for float32 becomes infinite, and is refused below
        matrix = matrix.astype(np.float32)
    nonzero = matrix.count_nonzero() if issparse(matrix) else np.count_nonzero(matrix)
    if nonzero < SPARSE_BELOW * matrix.shape[0] * matrix.shape[1]:
        matrix = csr_array(matrix)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        # One index type, whatever the reader's, so that equal graphs have equal fingerprints.
        matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    else:
        matrix = np.ascontiguousarray(matrix.toarray() if issparse(matrix) else matrix)
    if not np.isfinite(matrix.data if issparse(matrix) else matrix).all():
        entries = csr_array(matrix).tocoo()
        first = np.flatnonzero(~np.isfinite(entries.data))[0]
        raise InputError(
            f"features must be finite, not NaN or infinite: feature {entries.col[first]} of node "
            f"{ids.item(entries.row[first])!r} is {entries.data[first]}"
        )
    return matrix, ids


def checked_edges(
    edge_index: ArrayLike, weights: ArrayLike | None, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """int64 [2, any] pairs of existing nodes, and their finite, non-negative weights."""
    pairs = _whole_numbers(edge_index, "edge_index")
    if pairs.size == 0:
        pairs = pairs.reshape(2, 0)
    if pairs.ndim != 2 or len(pairs) != 2:
        raise InputError(f"edge_index must have shape [2, edges], not {list(pairs.shape)}")
    outside = pairs[(pairs < 0) | (pairs >= len(ids))]
    if outside.size:
        raise InputError(
            f"an edge names node {outside[0]}, but the features are of nodes 0 to {len(ids) - 1}"
        )
    if weights is None:
        return pairs, None
    values = _numbers(weights, "edge weights").astype(np.float64)
    if values.shape != (pairs.shape[1],):
        raise InputError(f"{pairs.shape[1]} edges need as many weights, not shape {list(values.shape)}")
    wrong = np.flatnonzero(~((values >= 0) & (values <= np.finfo(np.float32).max)))
    if wrong.size:
        source, target = ids[pairs[:, wrong[0]]].tolist()
        raise InputError(
            f"edge weights must be finite and non-negative: {source!r} to {target!r} has {values[wrong[0]]}"
        )
    return pairs, values


def merged_edges(
    pairs: np.ndarray, weights: np.ndarray | None, num_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, list[str]]:
    """Sorted edges, whether each was only given backwards, their mean weights, and notes on the merging."""
    check_memory(80 * pairs.shape[1], f"merging {pairs.shape[1]} edges", "use a part of the graph")
    proper = pairs[0] != pairs[1]
    source, target = pairs[:, proper]
    # The lowest bit is the direction, so that one sort counts both repeats and reverses.
    keys = 2 * (np.minimum(source, target) * num_nodes + np.maximum(source, target)) + (source > target)
    ordered = np.sort(keys)
    directed = ordered[np.diff(ordered, prepend=-1) > 0]
    undirected, backwards = np.divmod(directed[np.diff(directed >> 1, prepend=-1) > 0], 2)
    if weights is not None:
        edge = np.searchsorted(undirected, keys >> 1)
        weights = (np.bincount(edge, weights[proper]) / np.bincount(edge)).astype(np.float32)
    counts = {
        "repeated edges merged": len(keys) - len(directed),
        "edges given in both directions merged": len(directed) - len(undirected),
        "self-loops dropped": len(proper) - len(keys),
    }
    notes = [f"{what}: {count}" for what, count in counts.items() if count]
    return np.stack(np.divmod(undirected, num_nodes)), backwards.astype(bool), weights, notes


def checked_labels(
    labels: ArrayLike | None, class_names: Sequence[Hashable] | None, num_nodes: int
) -> tuple[np.ndarray, tuple[Hashable, ...]]:
    """int64 [N] classes without gaps, −1 where unknown, and the name of each class."""
    raw = np.full(num_nodes, -1) if labels is None else _whole_numbers(labels, "labels")
    if raw.shape not in ((num_nodes,), (num_nodes, 1)):
        raise InputError(f"{num_nodes} nodes need one label each, not shape {list(raw.shape)}")
    raw = raw.ravel()
    present = np.unique(raw[raw >= 0])
    classes = np.where(raw >= 0, np.searchsorted(present, raw), -1)
    if class_names is None:
        return classes, tuple(present.tolist())
    if raw.max() >= len(class_names):
        raise InputError(f"class {raw.max()} has no name: class_names has {len(class_names)}")
    return classes, tuple(class_names[index] for index in present)


def _checked_ids(node_ids: Sequence[Hashable] | np.ndarray | None, num_nodes: int) -> np.ndarray:
    if node_ids is None:
        return np.arange(num_nodes)
    ids = np.fromiter(node_ids.tolist() if isinstance(node_ids, np.ndarray) else node_ids, dtype=object)
    if len(ids) != num_nodes:
        raise InputError(f"there are {len(ids)} node ids for {num_nodes} rows of features")
    if len(set(ids)) < num_nodes:
        raise InputError(f"node id {Counter(ids).most_common(1)[0][0]!r} is given more than once")
    return ids


def _numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from None


def _whole_numbers(values: ArrayLike, what: str) -> np.ndarray:
    array = _numbers(values, what)
    if array.dtype.kind == "f" and (broken := array[~np.isfinite(array) | (array != array.round())]).size:
        raise InputError(f"{what} must be whole numbers, not {broken[0]}")
    return array.astype(np.int64)
