"""GALClean's expectation-maximisation, as it goes on from round to round of one episode."""

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from galgym.classifiers.sparse import SparseMatrix
from galgym.purifiers.galclean.edge_predictor import EdgePredictor, pseudo_labelled_edges
from galgym.purifiers.galclean.representation import WIDTH, Representation, model_inputs
from galgym.view import View

PRIOR_POWER = 2


class Rounds:
    """The two models, and what they last concluded.

    Attributes:
        weights: [2E], the chance that each observed edge is clean.
        embeddings: [N, 16].
        probabilities: [N, C], one-hot where the label is known.
    """

    def __init__(self, view: View, *, alpha: float, kappa: float, tau: float):
        self.alpha, self.kappa, self.tau = alpha, kappa, tau
        inputs = view.from_features(model_inputs)
        self.graph = _positive_pairs(view, inputs)
        self.edges = torch.tensor(view.edge_index)
        self.representation = Representation(inputs, view.num_classes, view.rng)
        self.predictor = EdgePredictor(WIDTH, view.rng)
        self.weights = torch.ones_like(self.graph.values)
        self.embeddings, self.probabilities = self.representation.predict()

    def run(self, view: View, epochs: int, *, self_training: bool = False) -> None:
        """One round: fit the representation to the weighted graph (M), then weigh the graph anew (E)."""
        labels = torch.tensor(view.labels)
        self.representation.fit(
            self.graph.with_values(self.graph.values * self.weights),
            labels,
            self._confident_classes() if self_training else None,
            alpha=self.alpha,
            tau=self.tau,
            epochs=epochs,
            rng=view.rng,
        )
        self.embeddings, self.probabilities = self.representation.predict()
        self.probabilities[labels >= 0] = torch.eye(view.num_classes)[labels[labels >= 0]]
        confidence, classes = self.probabilities.max(1)
        edges, clean = pseudo_labelled_edges(self.edges, classes, confidence >= self.kappa)
        if clean.any():  # shown noisy edges alone, the predictor would erase the graph
            self.predictor.fit(self.embeddings, edges, clean, epochs, view.rng)
            self.weights = self.predictor.predict(self.embeddings, self.graph)

    def _confident_classes(self) -> Tensor:
        confidence, classes = self.probabilities.max(1)
        return classes.where(confidence >= self.kappa, -1)


def _positive_pairs(view: View, inputs: Tensor) -> SparseMatrix:
    """The observed graph, with more weight on edges whose ends look alike, before any is pseudo-labelled."""
    graph = SparseMatrix.from_scipy(view.adjacency, symmetric=True)
    likeness = rankdata(graph.entry_products(inputs, inputs).numpy()) / len(graph.values)
    prior = torch.from_numpy(likeness.astype(np.float32)) ** PRIOR_POWER
    return graph.with_values(prior * graph.values / graph.values.mean())
