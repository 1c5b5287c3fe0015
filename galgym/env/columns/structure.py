"""Columns that depend on the graph alone, computed once for each weighting of it."""

import numpy as np
from torch import Tensor

from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.features import Features
from galgym.env.columns.scaling import percentile
from galgym.env.learner import ActiveLearner

FULL_DEGREE = 20


def degree(learner: ActiveLearner) -> Tensor:
    """min(weighted degree / 20, 1)."""
    return learner.adjacency.stacked(_degree)


def log_degree(learner: ActiveLearner) -> Tensor:
    """ln(1 + weighted degree), over its maximum."""
    return learner.adjacency.stacked(_log_degree)


def pagerank(learner: ActiveLearner) -> Tensor:
    """PageRank with damping 0.85, over its maximum."""
    return learner.adjacency.stacked(_pagerank)


def cleanliness(learner: ActiveLearner) -> Tensor:
    """GALClean's weighted sum of feature cosines to neighbours, as a percentile."""
    return learner.adjacency.stacked(_cleanliness, learner.features)


def _degree(graph: WeightedEdges) -> np.ndarray:
    return np.minimum(graph.degree / FULL_DEGREE, 1)


def _log_degree(graph: WeightedEdges) -> np.ndarray:
    return np.log1p(graph.degree) / max(np.log1p(graph.degree.max()), 1e-12)


def _pagerank(graph: WeightedEdges) -> np.ndarray:
    return graph.pagerank


def _cleanliness(graph: WeightedEdges, features: Features) -> np.ndarray:
    # Rounded, so that nodes with equal sums tie whatever the order of addition.
    return percentile(features.neighbour_cosine_sums(graph.matrix).round(5))
