"""The GCN's first layer, ÂXW, where nearly all its work is: on every node, or on a few rows for training."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.dense import pieces, product
from galgym.classifiers.features import Features
from galgym.classifiers.sparse import SparseMatrix


class DenseLayer:
    """(ÂX)W. Without dropout on the input, ÂX is fixed for as long as the graph is."""

    def __init__(self, features: Features, adjacency: Adjacency):
        self.adjacency = adjacency
        num_episodes, num_nodes = len(adjacency.graphs), adjacency.num_nodes
        stacked = adjacency.normalized_blocks
        self._rows = replace(stacked, columns=stacked.columns % num_nodes) @ features.tensor  # [N or B·N, D]
        self._smoothed = self._rows.view(-1, num_nodes, features.num_features).expand(num_episodes, -1, -1)

    def everywhere(self, weight: Tensor) -> Iterable[Tensor]:
        """[B, N, H] for `weight` [B, D, H], in `pieces`."""
        return map(product, pieces(self._smoothed), pieces(weight))

    def at(self, nodes: Tensor) -> "DenseRows":
        """The layer on the batch's `nodes` [B, R] alone."""
        return DenseRows(self._rows.index_select(0, nodes.view(-1) % len(self._rows)).view(*nodes.shape, -1))


class DenseRows:
    """Some rows of a `DenseLayer`."""

    def __init__(self, inputs: Tensor):
        self._inputs = inputs  # [B, R, D]

    def forward(self, weight: Tensor) -> Tensor:
        """[B, R, H]."""
        return product(self._inputs, weight)

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient [B, D, H] from the output's."""
        # This way round, only small parts are copied.
        return product(gradient.mT, self._inputs).mT.contiguous()


class SparseLayer:
    """Â(XW), since ÂX would be far denser than X."""

    def __init__(self, features: Features, adjacency: Adjacency):
        self.adjacency = adjacency
        self._features = features
        self._blocks = [features.stored] * len(adjacency.graphs)
        self._inputs = SparseMatrix.from_scipy(*self._blocks, device=features.device)  # [B·N, B·D]

    @cached_property
    def _transposed(self) -> SparseMatrix:
        blocks = [self._blocks[0].T.tocsr()] * len(self._blocks)
        return SparseMatrix.from_scipy(*blocks, device=self._features.device)

    def project(self, weight: Tensor) -> Tensor:
        """XW, [B·N, H]."""
        projected = self._inputs @ weight.flatten(0, 1)
        if self._features.mean is not None:
            shift = self._features.mean_tensor.expand(len(weight), 1, -1) @ weight
            projected.view(len(weight), -1, weight.shape[2]).sub_(shift)
        return projected

    def project_back(self, gradient: Tensor) -> Tensor:
        """XᵀG, [B, D, H]."""
        shape = (len(self._blocks), -1, gradient.shape[1])
        result = (self._transposed @ gradient).view(shape)
        if self._features.mean is not None:
            total = gradient.view(shape).sum(1, keepdim=True)
            result.addcmul_(self._features.mean_tensor[:, None], total, value=-1)
        return result

    def everywhere(self, weight: Tensor) -> Iterable[Tensor]:
        """[B, N, H] for `weight` [B, D, H], in `pieces`."""
        output = self.adjacency.normalized @ self.project(weight)
        return pieces(output.view(len(weight), -1, weight.shape[2]))

    def at(self, nodes: Tensor) -> "SparseRows":
        """The layer on the batch's `nodes` [B, R] alone."""
        return SparseRows(self, self.adjacency.normalized.rows(nodes.view(-1)))


class SparseRows:
    """Some rows of a `SparseLayer`."""

    def __init__(self, layer: SparseLayer, rows: SparseMatrix):
        self._layer = layer
        self._rows = rows  # [B·R, B·N]

    def forward(self, weight: Tensor) -> Tensor:
        """[B, R, H]."""
        return (self._rows @ self._layer.project(weight)).view(len(weight), -1, weight.shape[2])

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient [B, D, H] from the output's."""
        return self._layer.project_back(self._rows.T @ gradient.flatten(0, 1))
