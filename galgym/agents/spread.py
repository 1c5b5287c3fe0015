"""The agent that `suggest` uses unless told otherwise."""

from dataclasses import dataclass

import numpy as np

from galgym.agents.heuristic import Planner
from galgym.agents.prediction import class_probabilities
from galgym.agents.smoothing import smoothed_features
from galgym.clustering import nearest
from galgym.purifiers.neighbours import unit_rows
from galgym.view import View

BATCH = 10
SAMPLE = 2000  # candidates, and nodes to represent, drawn anew for each batch
DIMENSIONS = 32
BANDWIDTH = 0.5  # of the Gaussian similarity between embeddings of unit length
DEGREE_POWER = 1.5


@dataclass
class Spread(Planner):
    """Picks well-connected nodes that stand for many doubtful nodes which no earlier pick stands for.

    This is greedy facility location. It needs no memory between rounds, only the nodes picked so far.
    """

    def plan(self, view: View, most: int) -> list[int]:
        embeddings = smoothed_features(view, DIMENSIONS) if view.embeddings is None else view.embeddings
        points = unit_rows(embeddings)
        targets = view.rng.permutation(view.num_nodes)[:SAMPLE]
        nodes = view.rng.permutation(np.flatnonzero(view.candidates))[:SAMPLE]
        second, first = np.sort(class_probabilities(view)[targets], axis=1).T[-2:]
        doubt = 1.02 - (first - second)  # a little is left even where the classifier is sure
        # A label reaches further from a well-connected node, and is less often a freak.
        reach = (1 + np.log1p(np.diff(view.adjacency.indptr)[nodes])) ** DEGREE_POWER

        similarity = _similarity(points[nodes], points[targets])
        covered = np.zeros(len(targets), np.float32)
        if view.picked.any():
            covered = np.exp(-(nearest(points[targets], points[view.picked])[1] ** 2) / BANDWIDTH)
        picks: list[int] = []
        for _ in range(min(most, BATCH)):
            gains = np.maximum(similarity - covered, 0) @ doubt * reach
            gains[picks] = -1
            picks.append(int(gains.argmax()))
            covered = np.maximum(covered, similarity[picks[-1]])
        return nodes[picks].tolist()


def _similarity(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(rows, columns, gamma=1 / BANDWIDTH)
