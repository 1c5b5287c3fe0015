"""Node features in few dimensions, smoothed over the graph."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from galgym.view import View

Reduction = Callable[[np.ndarray | csr_array, int], np.ndarray]


def leading_components(features: np.ndarray | csr_array, dimensions: int) -> np.ndarray:
    """float32 [N, at most `dimensions`]: the features along their leading singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(features, min(dimensions, *features.shape), n_iter=2, random_state=0)
    return np.ascontiguousarray(left * singular, dtype=np.float32)


def random_components(features: np.ndarray | csr_array, dimensions: int) -> np.ndarray:
    """float32 [N, at most `dimensions`]: a random projection, which shrinks all distances about alike."""
    directions, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(features.shape[1], dimensions)))
    return features @ directions.astype(np.float32)


def smoothed_features(view: View, dimensions: int, reduce: Reduction = leading_components) -> np.ndarray:
    """Z = Â²X, with X reduced once for all the episodes on a graph."""
    adjacency = view.normalized_adjacency
    return adjacency @ (adjacency @ view.from_features(reduce, dimensions))
