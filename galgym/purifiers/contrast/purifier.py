"""The purifier's rounds: one survey of the graph without labels, then a classifier that the labels refine."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from galgym.errors import check_flag
from galgym.purifiers.contrast.classifier import best_space, classify
from galgym.purifiers.contrast.clues import are_edges
from galgym.purifiers.contrast.geometry import pair_products, symmetric_matrix
from galgym.purifiers.contrast.spaces import feature_space, neighbour_graph, rival_spaces, usual_space
from galgym.purifiers.contrast.trust import judge_edges
from galgym.purifiers.neighbours import nearest_neighbours
from galgym.view import View

TRUST_POWER = 4  # a wrong edge kept costs more than a right edge lost
CLASS_POWER = 3  # the classifier is cautious, so its probabilities are sharpened
SELF_TRAINING_NODES = 2000
ADDED_WEIGHT = 10.0  # of a node's added edges together, on average, were all within its class
LEAST_CHANCE = 0.3  # of sharing a class, for an edge to be added


class Survey(NamedTuple):
    """What is learnt of one episode's graph without labels.

    Attributes:
        edges: int64 [2, E], the observed edges.
        weights: [E], from 0 to 1.
        noise_share: The estimated share of the edges that are noise.
        feature_agreement: From 0 to 1, how far features tell real edges from random pairs.
        embeddings: The usual space.
    """

    edges: np.ndarray
    weights: np.ndarray
    noise_share: float
    feature_agreement: float
    embeddings: np.ndarray


@dataclass(frozen=True)
class Contrast:
    """Weighs each edge by how unlike a random pair it is, and at the end by whether its ends share a class.

    Each round leaves `noise_share`, `probabilities` and `embeddings` in `view.memory`.

    Attributes:
        add_edges: Whether the last round also joins similar nodes that probably share a class.
    """

    add_edges: bool = True

    def __post_init__(self) -> None:
        check_flag("add_edges", self.add_edges)

    def __call__(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        memory, labels, num_classes = view.memory, view.labels, view.num_classes
        if "contrast" not in memory:
            memory["contrast"] = _survey(view)
        survey: Survey = memory["contrast"]
        memory.update(noise_share=survey.noise_share, embeddings=survey.embeddings)
        if len(np.unique(labels[labels >= 0])) < 2:
            memory["probabilities"] = np.full((view.num_nodes, num_classes), 1 / num_classes, np.float32)
        elif view.budget_left > 0:
            memory["probabilities"] = classify(survey.embeddings, labels, num_classes, sample=None)
        else:
            return self._last_round(view, survey)
        return survey.edges, survey.weights

    def _last_round(self, view: View, survey: Survey) -> tuple[np.ndarray, np.ndarray]:
        points, neighbours = view.from_features(feature_space)
        labels = view.labels
        spaces = {"usual": survey.embeddings} | rival_spaces(points, view.adjacency, survey.feature_agreement)
        chosen = best_space(spaces, labels, view.num_classes)
        sample = view.rng.permutation(view.num_nodes)[:SELF_TRAINING_NODES]
        view.memory["probabilities"] = classify(spaces[chosen], labels, view.num_classes, sample)
        if chosen == "degree":  # rewiring would erase the very thing that tells the classes apart
            return survey.edges, survey.weights

        classes = view.memory["probabilities"] ** CLASS_POWER
        classes /= classes.sum(axis=1, keepdims=True)
        weights = survey.weights * pair_products(classes, survey.edges)
        if not self.add_edges:
            return survey.edges, weights
        if chosen != "usual":
            neighbours = nearest_neighbours(spaces[chosen], neighbours.shape[1])
        added, added_weights = _added_edges(view, neighbours, classes)
        return np.hstack([survey.edges, added]), np.concatenate([weights, added_weights])


def _survey(view: View) -> Survey:
    points, neighbours = view.from_features(feature_space)
    edges, chances, feature_agreement = judge_edges(view.adjacency, points, view.rng)
    weights = (chances / chances.max(initial=0)) ** TRUST_POWER
    trusted = symmetric_matrix(edges, weights, view.num_nodes) * view.adjacency
    trusted *= float(2 * chances.sum() / (trusted.sum() or 1))  # a mean weight of 1 a real edge
    noise_share = float(1 - chances.mean()) if len(chances) else 0.0
    embeddings = usual_space(points, neighbours, trusted, feature_agreement)
    return Survey(edges, weights, noise_share, feature_agreement, embeddings)


def _added_edges(view: View, neighbours: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """New edges [2, n] to neighbours of the same class, and weights on the graph's own scale."""
    graph = neighbour_graph(neighbours).tocoo()
    pairs = np.array(graph.coords, dtype=np.int64)
    chances = pair_products(classes, pairs)
    new = (pairs[0] < pairs[1]) & (chances > LEAST_CHANCE) & ~are_edges(view.adjacency, *pairs)
    scale = ADDED_WEIGHT * (view.edge_weight.mean() if view.edge_weight.size else 1)
    return pairs[:, new], scale * (graph.data * chances)[new]
