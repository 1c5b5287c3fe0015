"""The embeddings in which nodes are classified: float32 [N, at most 24], in rows of unit length."""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from galgym.graphs import Graph
from galgym.graphs.structural import structural_features
from galgym.purifiers.contrast.geometry import principal_directions, smoothed, symmetric_matrix
from galgym.purifiers.neighbours import nearest_neighbours, unit_rows
from galgym.purifiers.reduction import reduced_features, tfidf

FEATURE_DIMENSIONS = 128
SPACE_DIMENSIONS = 24
NEIGHBOURS = 20
SMOOTHING_NEIGHBOURS = 10
SMOOTHING_WEIGHT = 1.0  # of a node's feature neighbours together, where features agree fully with edges
STEPS = 8
WEAK_AGREEMENT = 0.1  # below this, the costly spectral space is worth trying


def feature_space(feature_matrix: np.ndarray | csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The reduced features [N, at most 128] in unit rows, and each node's nearest neighbours among them."""
    if isinstance(feature_matrix, np.ndarray) and feature_matrix.shape[1] <= FEATURE_DIMENSIONS:
        # No column is dropped, so a rotation does what the SVD would, and far sooner on a tall matrix.
        points = principal_directions(np.asarray(tfidf(feature_matrix), np.float32), FEATURE_DIMENSIONS)
    else:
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
    """Features smoothed over the trusted edges and, as far as they agree with those, their neighbours."""
    similar = neighbour_graph(neighbours[:, :SMOOTHING_NEIGHBOURS]) * (SMOOTHING_WEIGHT * agreement**2)
    return _reduced(smoothed(points, trusted + similar, STEPS))


def rival_spaces(points: np.ndarray, observed: csr_array, agreement: float) -> dict[str, np.ndarray]:
    """Spaces for the graphs on which the usual one fails."""
    angles = np.pi * rankdata(observed.sum(axis=1)) / len(points)
    spaces = {
        "features": _reduced(points),  # where edges say nothing of classes
        "two hops": _reduced(smoothed(points, observed, 2, restart=0)),  # what a GCN makes of the raw graph
        "degree": unit_rows(np.cos(np.outer(angles, [1, 2, 3]), dtype=np.float32)),  # where classes are roles
    }
    if agreement < WEAK_AGREEMENT:
        edges = observed.tocoo()
        bare = Graph.from_arrays(edges.coords, np.ones((len(points), 1)), None, weights=edges.data)
        spaces["communities"] = _reduced(structural_features(bare))
    return spaces


def _reduced(points: np.ndarray) -> np.ndarray:
    return principal_directions(unit_rows(points), SPACE_DIMENSIONS)
