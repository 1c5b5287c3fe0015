"""What tells a real edge from a random pair of nodes.

No clue about a pair may use the edge between its ends: only then does a random edge look like a random pair.
"""

import numpy as np
from scipy.sparse import csr_array

from galgym.purifiers.contrast.geometry import (
    pair_products,
    principal_directions,
    smoothed,
    symmetric_matrix,
)
from galgym.purifiers.neighbours import unit_rows

COARSE_DIMENSIONS = 16
FOLDS = 4
STEPS = 4
LOOKUPS_AT_ONCE = 1_000_000


def cosines(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """[2, n]: the cosine of each pair's centred points, and the same in their leading components."""
    fine = unit_rows(points - points.mean(axis=0))
    coarse = principal_directions(fine, COARSE_DIMENSIONS)
    return np.stack([pair_products(fine, pairs), pair_products(coarse, pairs)])


def neighbourhood_cosines(points: np.ndarray, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[2, n]: `cosines` after smoothing over the graph, less the fold of edges that the pair belongs to.

    Args:
        points: [N, d].
        pairs: [2, n], the graph's E edges in random order and then other pairs.
        weights: [E].
    """
    edges = pairs[:, : len(weights)]
    found = np.empty((2, pairs.shape[1]), np.float32)
    for fold in range(FOLDS):
        kept = np.arange(len(weights)) % FOLDS != fold
        rest = symmetric_matrix(edges[:, kept], weights[kept], len(points))
        found[:, fold::FOLDS] = cosines(smoothed(points, rest, STEPS), pairs[:, fold::FOLDS])
    return found


def shared_neighbours(adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
    """[n]: the sum of 1 / (degree + 1) over the neighbours that each pair's ends share, ignoring weights."""
    degrees = np.diff(adjacency.indptr)
    # Walking the shorter list of neighbours keeps a hub from costing the square of its degree.
    small, large = np.where(degrees[pairs[0]] <= degrees[pairs[1]], pairs, pairs[::-1])
    order = np.argsort(large)  # so that successive look-ups fall close together in memory
    sums = np.zeros(len(order))
    for block in np.array_split(order, degrees[small].sum() // LOOKUPS_AT_ONCE + 1):
        place, neighbour = adjacency[small[block]].tocoo().coords
        shared = are_edges(adjacency, large[block][place], neighbour)
        sums[block] = np.bincount(place[shared], 1 / (degrees[neighbour[shared]] + 1), len(block))
    return sums


def are_edges(adjacency: csr_array, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """bool [n]: whether each source is joined to its target. The matrix must have sorted indices."""
    if not len(sources):
        return np.zeros(0, bool)
    first, size = sources.min(), np.int64(adjacency.shape[0])
    rows, columns = adjacency[first : sources.max() + 1].tocoo().coords
    known = np.append(rows * size + columns, size * size)
    wanted = (sources - first) * size + targets
    return known[np.searchsorted(known, wanted)] == wanted
