"""The embeddings in which nodes are classified: float32 [N, at most 32], in rows of unit length."""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from galgym.purifiers.contrast.geometry import principal_directions, smoothed, symmetric_matrix
from galgym.purifiers.neighbours import nearest_neighbours, unit_rows
from galgym.purifiers.reduction import reduced_features

FEATURE_DIMENSIONS = 128
SPACE_DIMENSIONS = 32
NEIGHBOURS = 20
SMOOTHING_NEIGHBOURS = 10
SMOOTHING_WEIGHT = 1.5  # of a node's feature neighbours together, where features agree fully with edges
USUAL_STEPS, DEEP_STEPS = 8, 24


def feature_space(feature_matrix: np.ndarray | csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The reduced features [N, at most 128] in unit rows, and each node's nearest neighbours among them."""
    points = unit_rows(reduced_features(feature_matrix, FEATURE_DIMENSIONS))
    return points, nearest_neighbours(points, NEIGHBOURS)


def neighbour_graph(neighbours: np.ndarray) -> csr_array:
    """Each node joined to its `neighbours` [N, k], at a mean weighted degree of 1."""
    size, count = neighbours.shape
    pairs = np.stack([np.arange(size).repeat(count), neighbours.ravel()])
    return symmetric_matrix(pairs, np.ones(neighbours.size) / (2 * count), size)


def usual_space(
    points: np.ndarray, neighbours: np.ndarray, trusted: csr_array, agreement: float
) -> np.ndarray:
    """Features smoothed over the trusted edges and, as far as they agree with those, over their neighbours."""
    similar = neighbour_graph(neighbours[:, :SMOOTHING_NEIGHBOURS]) * (SMOOTHING_WEIGHT * agreement**2)
    return _reduced(smoothed(points, trusted + similar, USUAL_STEPS))


def rival_spaces(points: np.ndarray, observed: csr_array, trusted: csr_array) -> dict[str, np.ndarray]:
    """Spaces for the graphs on which the usual one fails."""
    degree_angles = np.pi * rankdata(observed.sum(axis=1)) / len(points)
    return {
        "features": _reduced(points),  # edges say nothing of classes
        "communities": _reduced(smoothed(points, trusted, DEEP_STEPS, restart=0)),  # features say nothing
        "two hops": _reduced(smoothed(points, observed, 2, restart=0)),  # what a GCN makes of the raw graph
        "degree": unit_rows(np.cos(np.outer(degree_angles, [1, 2, 3]), dtype=np.float32)),  # roles
    }


def _reduced(points: np.ndarray) -> np.ndarray:
    return principal_directions(unit_rows(points), SPACE_DIMENSIONS)
