"""k-means, and the nodes that stand for its centres."""

import warnings

import numpy as np
from scipy.sparse import csr_array


def kmeans(
    points: np.ndarray,
    start: int | np.ndarray,
    rng: np.random.Generator,
    *,
    iterations: int = 30,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Cluster the rows of `points`.

    Args:
        points: [n, d].
        start: The number of clusters k, for a k-means++ start, or the first centres [k, d]. k is at most n.
        rng: Seeds k-means++.
        iterations: The most steps of Lloyd's algorithm.
        weights: [n], how much each point counts; by default all alike.

    Returns:
        The centres [k, d] and each point's cluster [n].
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    count, init = (len(start), start) if isinstance(start, np.ndarray) else (start, "k-means++")
    model = KMeans(count, init=init, n_init=1, max_iter=iterations, random_state=rng.integers(2**32))
    # Equal points can leave fewer distinct centres than were asked for, which no caller minds.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(points, sample_weight=weights)
    return model.cluster_centers_, model.labels_


def nearest(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the nearest centre and the distance to it."""
    from sklearn.metrics import pairwise_distances_argmin_min

    return pairwise_distances_argmin_min(points, centres)


def group_means(points: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count, d]: the mean of each group's points, and zeros for a group that has none."""
    shares = (1 / np.bincount(groups)[groups]).astype(points.dtype)
    return csr_array((shares, (groups, np.arange(len(groups)))), shape=(count, len(groups))) @ points


def representatives(
    points: np.ndarray, centres: np.ndarray, allowed: np.ndarray, bonus: np.ndarray | None = None
) -> list[int]:
    """For each centre in turn, the nearest allowed node not yet taken; `bonus` [N] counts as nearness."""
    nodes = np.flatnonzero(allowed)
    theirs = points[nodes]
    penalty = np.zeros(len(nodes)) if bonus is None else -bonus[nodes]
    taken = []
    for centre in centres:
        best = np.argmin(np.linalg.norm(theirs - centre, axis=1) + penalty)
        penalty[best] = np.inf
        taken.append(int(nodes[best]))
    return taken
