"""The self-supervised GCN that CLGA attacks, and its loss's gradient with respect to the adjacency."""

import math

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array
from torch.nn.functional import cross_entropy, elu, normalize, prelu

from galgym.classifiers.sparse import SparseMatrix

HIDDEN, OUTPUT = 64, 32
TEMPERATURE = 0.4
EDGE_DROP_RATES = (0.2, 0.3)
FEATURE_DROP_RATE = 0.1
CONTRASTED = 512


def drop_chances(importance: np.ndarray, rate: float) -> np.ndarray:
    """Chances that average about `rate` and fall with the logarithm of an item's importance."""
    logs = np.log(np.maximum(importance, 1))
    shortfall = logs.max() - logs
    return (
        np.minimum(rate * shortfall / shortfall.mean(), 0.7) if shortfall.any() else np.full(len(logs), rate)
    )


def contrastive_loss(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Summed over n nodes: how badly each of their two projections [n, d] finds the other among all 2n."""
    both = normalize(torch.cat([first, second]))
    similarity = (both / TEMPERATURE @ both.T).fill_diagonal_(-torch.inf)
    return cross_entropy(similarity, torch.arange(len(both)).roll(len(first)), reduction="sum") / 2


class Pass:
    """One pass over a random view of the graph, keeping what the adjacency's gradient is made of."""

    def __init__(self, adjacency: csr_array):
        looped = csr_array(adjacency + eye_array(adjacency.shape[0], dtype=np.float32))
        self._matrix = SparseMatrix.from_scipy(looped)
        self._degree = torch.tensor(looped.sum(axis=1)[:, None], requires_grad=True)
        self._layers: list[tuple[torch.Tensor, torch.Tensor]] = []

    def propagate(self, rows: torch.Tensor) -> torch.Tensor:
        """Â `rows`, with the normalisation inside the gradient."""
        scale = self._degree.rsqrt()
        sent = scale * rows
        received = self._matrix @ sent
        received.retain_grad()
        self._layers.append((received, sent))
        return scale * received

    def gradient_factors(self) -> tuple[torch.Tensor, torch.Tensor]:
        """After `backward`: U and V, each [N, rank], such that ∂loss/∂A = U Vᵀ."""
        pairs = [(received.grad, sent) for received, sent in self._layers]
        left, right = zip(*pairs, (self._degree.grad, torch.ones_like(self._degree)), strict=True)
        return torch.cat(left, dim=1), torch.cat(right, dim=1).detach()


class ContrastiveModel:
    """A two-layer GCN with a projection head, trained to match each node across two random views."""

    def __init__(self, features: np.ndarray | csr_array, rng: np.random.Generator):
        lengths = abs(features).sum(axis=1)
        scaled = diags_array(1 / np.where(lengths > 0, lengths, 1).astype(np.float32)) @ features
        self._features = (
            torch.tensor(scaled) if isinstance(scaled, np.ndarray) else SparseMatrix.from_scipy(scaled)
        )
        self._present = features != 0
        self._rng = rng
        shapes = (features.shape[1], HIDDEN), (HIDDEN, OUTPUT), (OUTPUT, OUTPUT), (OUTPUT, OUTPUT)
        glorot = [rng.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape)) for shape in shapes]
        self._weights = [torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in glorot]
        self._biases = [torch.zeros(outputs, requires_grad=True) for _, outputs in shapes]
        self._slope = torch.tensor([0.25], requires_grad=True)
        parameters = [*self._weights, *self._biases, self._slope]
        self._optimizer = torch.optim.Adam(parameters, lr=0.01, weight_decay=1e-5, fused=True)

    def train(self, adjacency: csr_array, epochs: int) -> None:
        """Carry on from the current weights. Each epoch contrasts a fresh sample of nodes."""
        for _ in range(epochs):
            nodes = self._rng.permutation(adjacency.shape[0])[:CONTRASTED]
            self._optimizer.zero_grad()
            first, second = (self.project(*view) for view in self.draw_views(adjacency))
            (contrastive_loss(first[nodes], second[nodes]) / len(nodes)).backward()
            self._optimizer.step()

    def gradient_factors(self, adjacency: csr_array) -> tuple[torch.Tensor, torch.Tensor]:
        """U and V, each [N, rank]: U Vᵀ is the loss's gradient by the adjacency, summed over two views.

        Every node takes part, contrasted within a random group.
        """
        views = self.draw_views(adjacency)
        first, second = (self.project(*view) for view in views)
        groups = torch.from_numpy(self._rng.permutation(len(first))).tensor_split(
            -(-len(first) // CONTRASTED)
        )
        torch.stack([contrastive_loss(first[group], second[group]) for group in groups]).sum().backward()
        left, right = zip(*(each.gradient_factors() for each, _ in views), strict=True)
        return torch.cat(left, dim=1), torch.cat(right, dim=1)

    def draw_views(self, adjacency: csr_array) -> list[tuple[Pass, torch.Tensor]]:
        """Two passes over thinned edges, each with the feature columns [D, 1] that it keeps."""
        degree = np.diff(adjacency.indptr)
        column_chances = drop_chances(degree @ self._present, FEATURE_DROP_RATE)
        views = []
        for rate in EDGE_DROP_RATES:
            thinned = adjacency.copy()
            thinned.data *= self._rng.random(adjacency.nnz) >= drop_chances(np.repeat(degree, degree), rate)
            columns = self._rng.random(len(column_chances)) >= column_chances
            views.append((Pass(thinned), torch.from_numpy(columns)[:, None]))
        return views

    def project(self, graph: Pass, columns: torch.Tensor) -> torch.Tensor:
        """[N, OUTPUT]: every node's projection in one view."""
        weights, biases = self._weights, self._biases
        hidden = prelu(graph.propagate(self._features @ (columns * weights[0])) + biases[0], self._slope)
        encoded = prelu(graph.propagate(hidden @ weights[1]) + biases[1], self._slope)
        return elu(encoded @ weights[2] + biases[2]) @ weights[3] + biases[3]
