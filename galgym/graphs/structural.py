"""Features for graphs that come without any."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, diags_array, eye_array

from galgym.errors import InputError
from galgym.graphs.graph import Graph
from galgym.memory import check_memory

DIMENSIONS = 32


def build_graph(
    num_nodes: int, edge_index: ArrayLike, features: Any, labels: ArrayLike | None, **details: Any
) -> Graph:
    """`Graph.from_arrays`, with structural features if `features` is None."""
    if num_nodes == 0:
        raise InputError("the graph has no nodes")
    if features is not None:
        graph = Graph.from_arrays(edge_index, features, labels, **details)
        if graph.num_nodes != num_nodes:
            raise InputError(f"there are {graph.num_nodes} rows of features for {num_nodes} nodes")
        return graph
    check_memory(
        1800.0 * num_nodes + 100.0 * np.size(edge_index),
        f"structural features for {num_nodes} nodes",
        "number the nodes from 0 without gaps, give features, or use a part of the graph",
    )
    graph = Graph.from_arrays(edge_index, np.ones((num_nodes, 1)), labels, **details)
    matrix = structural_features(graph)
    note = f"no features were given, so {matrix.shape[1]} structural ones were derived from the edges"
    return replace(graph, feature_matrix=matrix, featureless=True, notes=(*graph.notes, note))


def structural_features(graph: Graph) -> np.ndarray:
    """float32 [N, at most 32]: a spectral embedding with unit rows, in which communities lie apart."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    size = graph.num_nodes
    adjacency = csr_array((graph.edge_weight.astype(np.float64), graph.edge_index), shape=(size, size))
    degrees = adjacency.sum(axis=1)
    # Adding the mean degree keeps small components and dangling chains from taking the leading vectors.
    scale = diags_array((degrees + (degrees.mean() or 1)) ** -0.5)
    # The identity makes every eigenvalue positive, so that singular vectors are the smooth eigenvectors.
    shifted = scale @ adjacency @ scale + eye_array(size)
    vectors, values, _ = randomized_svd(shifted, min(DIMENSIONS, size), n_iter=20, random_state=0)
    embedding = vectors * np.maximum(values - 1, 0) ** 2
    embedding[degrees == 0] = 0
    return np.ascontiguousarray(normalize(embedding), np.float32) + 0  # adding 0 turns −0.0 into 0.0
