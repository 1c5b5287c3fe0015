"""Node vectors: smoothing them over a graph, reducing them, and comparing them in pairs."""

import numpy as np
import torch
from scipy.sparse import csr_array

from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.sparse import SparseMatrix
from galgym.purifiers.neighbours import unit_rows

RESTART = 0.1
BLOCK = 2048


def symmetric_matrix(pairs: np.ndarray, weights: np.ndarray, num_nodes: int) -> csr_array:
    """float32 [N, N], holding each of the pairs [2, n] in both directions. Repeated pairs add up."""
    one_way = csr_array((weights.astype(np.float32), tuple(pairs)), shape=(num_nodes, num_nodes))
    return one_way + one_way.T


def smoothed(points: np.ndarray, adjacency: csr_array, steps: int, restart: float = RESTART) -> np.ndarray:
    """`points` [N, d] after some steps of personalised PageRank over Â."""
    walk = SparseMatrix.from_scipy(WeightedEdges(adjacency).normalized * (1 - restart))
    start = spread = torch.from_numpy(points)
    for _ in range(steps):
        spread = (walk @ spread).add_(start, alpha=restart)
    return spread.numpy()


def principal_directions(points: np.ndarray, dimensions: int) -> np.ndarray:
    """[N, at most `dimensions`]: the leading principal components, in rows of unit length."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors
    return unit_rows(centred @ np.ascontiguousarray(axes[:, ::-1][:, :dimensions]))


def pair_products(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """[n]: the dot product of the two rows of `points` that each of the pairs [2, n] names."""
    blocks = np.array_split(pairs, pairs.shape[1] // BLOCK + 1, axis=1)
    return np.concatenate([np.einsum("ij,ij->i", *points.take(block, axis=0)) for block in blocks])
