"""The purifier's rounds: one survey of the graph without labels, then a classifier that the labels refine."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from galgym.errors import check_flag
from galgym.purifiers.contrast.classifier import classify
from galgym.purifiers.contrast.clues import are_edges
from galgym.purifiers.contrast.geometry import pair_products, principal_directions, smoothed, symmetric_matrix
from galgym.purifiers.contrast.trust import judge_edges
from galgym.purifiers.neighbours import nearest_neighbours, unit_rows
from galgym.purifiers.reduction import reduced_features
from galgym.view import View

FEATURE_DIMENSIONS = 128
SPACE_DIMENSIONS = 32
SMOOTHING_STEPS = 8
SMOOTHING_NEIGHBOURS, SMOOTHING_WEIGHT = 10, 1.5  # feature neighbours a node, and their most weight in all
ADDED_NEIGHBOURS, ADDED_WEIGHT = 30, 10.0  # the same, for the edges that the last round adds
TRUST_POWER = 4  # a wrong edge kept costs more than a right edge lost
CLASS_POWER = 3  # the classifier is cautious, so its probabilities are sharpened
SELF_TRAINING_NODES = 3000


class Survey(NamedTuple):
    """What is learnt of one episode's graph without labels.

    Attributes:
        edges: int64 [2, E], the observed edges.
        weights: [E], from 0 to 1.
        noise_share: The estimated share of the edges that are noise.
        spaces: Each float32 [N, at most 32]: the embeddings that the classifier may choose from.
        sample: The nodes that it self-trains on.
    """

    edges: np.ndarray
    weights: np.ndarray
    noise_share: float
    spaces: list[np.ndarray]
    sample: np.ndarray


@dataclass(frozen=True)
class Contrast:
    """Weighs each edge by how unlike a random pair it is, and at the end by whether its ends share a class.

    Every round leaves `noise_share`, `probabilities` [N, C] and `embeddings` [N, at most 32] in `view.memory`.

    Attributes:
        add_edges: Whether the last round also joins similar nodes that probably share a class.
    """

    add_edges: bool = True

    def __post_init__(self) -> None:
        check_flag("add_edges", self.add_edges)

    def __call__(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        memory = view.memory
        if "contrast" not in memory:
            memory["contrast"] = _survey(view)
        survey: Survey = memory["contrast"]
        embeddings, probabilities = classify(survey.spaces, view.labels, view.num_classes, survey.sample)
        memory.update(noise_share=survey.noise_share, embeddings=embeddings, probabilities=probabilities)
        if view.budget_left > 0 or len(np.unique(view.labels[view.labels >= 0])) < 2:
            return survey.edges, survey.weights

        classes = probabilities**CLASS_POWER
        classes /= classes.sum(axis=1, keepdims=True)
        weights = survey.weights * pair_products(classes, survey.edges)
        if not self.add_edges:
            return survey.edges, weights
        added, added_weights = _added_edges(view, classes)
        return np.hstack([survey.edges, added]), np.concatenate([weights, added_weights])


def _feature_space(feature_matrix: np.ndarray | csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The reduced features in rows of unit length, and each node's nearest neighbours among them."""
    points = unit_rows(reduced_features(feature_matrix, FEATURE_DIMENSIONS))
    return points, nearest_neighbours(points, ADDED_NEIGHBOURS)


def _neighbour_graph(neighbours: np.ndarray) -> csr_array:
    """Each node joined to its `neighbours` [N, k], at a mean weighted degree of 1."""
    size, count = neighbours.shape
    pairs = np.stack([np.arange(size).repeat(count), neighbours.ravel()])
    return symmetric_matrix(pairs, np.ones(neighbours.size) / (2 * count), size)


def _survey(view: View) -> Survey:
    points, neighbours = view.from_features(_feature_space)
    edges, chances, feature_agreement = judge_edges(view.adjacency, points, view.rng)
    weights = (chances / chances.max(initial=0)) ** TRUST_POWER
    trusted = symmetric_matrix(edges, weights, view.num_nodes) * view.adjacency
    trusted *= float(2 * chances.sum() / (trusted.sum() or 1))  # as heavy as the real edges are many
    similar = _neighbour_graph(neighbours[:, :SMOOTHING_NEIGHBOURS]) * SMOOTHING_WEIGHT * feature_agreement**2
    # Where neighbours differ in class, the labels will prefer the features as they are.
    spaces = [smoothed(points, trusted + similar, SMOOTHING_STEPS), points]
    return Survey(
        edges,
        weights,
        noise_share=float(1 - chances.mean()) if len(chances) else 0.0,
        spaces=[principal_directions(unit_rows(space), SPACE_DIMENSIONS) for space in spaces],
        sample=view.rng.permutation(view.num_nodes)[:SELF_TRAINING_NODES],
    )


def _added_edges(view: View, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges to feature neighbours, [2, n], weighted by the chance of one class, on the scale of the graph's own."""
    graph = _neighbour_graph(view.from_features(_feature_space)[1]).tocoo()
    pairs = np.array(graph.coords, dtype=np.int64)
    new = (pairs[0] < pairs[1]) & ~are_edges(view.adjacency, *pairs)
    scale = ADDED_WEIGHT * (view.edge_weight.mean() if view.edge_weight.size else 1)
    return pairs[:, new], scale * graph.data[new] * pair_products(classes, pairs[:, new])
