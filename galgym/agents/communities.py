"""Splitting a graph into a few well-connected parts."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from galgym.clustering import group_means, nearest

SWEEPS = 12
MOST_COMMUNITIES = 256


def modular_communities(adjacency: csr_array, rng: np.random.Generator) -> np.ndarray:
    """int [N]: communities of high modularity, by Louvain's method with many nodes moving at once."""
    communities = np.arange(adjacency.shape[0])
    while adjacency.sum() > 0:
        names, groups = np.unique(_moved_nodes(adjacency, rng), return_inverse=True)
        if len(names) == len(groups):
            break
        members = _membership(groups, len(names))
        adjacency, communities = csr_array(members.T @ adjacency @ members), groups[communities]
    return communities


def merged_parts(communities: np.ndarray, features: np.ndarray, count: int) -> np.ndarray:
    """int [N]: the communities joined by likeness of features into at most `count` parts, largest first."""
    parts = _by_size(communities)
    kept = min(parts.max() + 1, max(count, MOST_COMMUNITIES))
    means = group_means(features, parts, parts.max() + 1)
    # The smallest go straight to their nearest, or a graph of isolated nodes would need N × N costs.
    home, _ = nearest(means, means[:kept])
    home[:kept] = np.arange(kept)
    parts = home[parts]

    means, sizes = group_means(features, parts, kept), np.bincount(parts).astype(float)
    distance = cdist(means, means)
    np.fill_diagonal(distance, np.inf)
    for _ in range(kept - count):
        cost = distance / np.add.outer(1 / sizes, 1 / sizes)
        stays, goes = np.unravel_index(cost.argmin(), cost.shape)
        means[stays] = np.average(means[[stays, goes]], axis=0, weights=sizes[[stays, goes]])
        sizes[stays] += sizes[goes]
        parts[parts == goes] = stays
        distance[goes] = distance[:, goes] = np.inf
        others = np.isfinite(distance[stays])
        distance[stays, others] = distance[others, stays] = cdist(means[[stays]], means[others])[0]
    return _by_size(parts)


def _moved_nodes(adjacency: csr_array, rng: np.random.Generator) -> np.ndarray:
    """Each node's group, after sweeps in which it may join the neighbours that raise modularity most."""
    size = adjacency.shape[0]
    degree, groups = adjacency.sum(axis=1, dtype=float), np.arange(size)
    # A self-loop moves with its node, so its weight is no reason to stay. It only puts staying on offer.
    links = adjacency + csr_array((1e-9 - adjacency.diagonal().astype(float), (groups, groups)))
    for _ in range(SWEEPS):
        movers = rng.permutation(size)[: -(-size // 2)]  # if all moved, neighbours would swap for ever
        offers = links[movers] @ _membership(groups, size)
        row = np.repeat(np.arange(len(movers)), np.diff(offers.indptr))
        mover = movers[row]
        volume = np.bincount(groups, degree)[offers.indices] - degree[mover] * (
            offers.indices == groups[mover]
        )
        gain = offers.data - degree[mover] * volume / degree.sum()
        best = gain == np.maximum.reduceat(gain, offers.indptr[:-1])[row]
        groups[mover[best]] = offers.indices[best]
    return groups


def _membership(groups: np.ndarray, count: int) -> csr_array:
    return csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), shape=(len(groups), count))


def _by_size(groups: np.ndarray) -> np.ndarray:
    """The same groups, numbered from the largest down."""
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]
