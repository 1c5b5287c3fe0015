"""The GCN's first layer, ÂXW, where nearly all its work is: on every node, or on a few rows for training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.dense import Piece, joined, pieces, product
from galgym.classifiers.features import Features
from galgym.classifiers.fields import Field, WholeGraph
from galgym.classifiers.sparse import SparseMatrix

BLOCK_NODES = 8192  # so that a large graph's hidden layer is used while it is still in a CPU's cache


class DenseLayer:
    """(ÂX)W. Without dropout on the input, ÂX is fixed for as long as the graph is."""

    def __init__(self, features: Features, adjacency: Adjacency):
        self.adjacency = adjacency
        num_episodes, num_nodes = len(adjacency.graphs), adjacency.num_nodes
        stacked = adjacency.normalized_blocks
        self._rows = replace(stacked, columns=stacked.columns % num_nodes) @ features.tensor  # [N or B·N, D]
        self._smoothed = self._rows.view(-1, num_nodes, features.num_features).expand(num_episodes, -1, -1)
        step = BLOCK_NODES if self._rows.is_cpu else num_nodes
        self._blocks = [
            (piece, block)
            for piece in pieces(self._smoothed)
            for block in self._smoothed[piece].split(step, -2)
        ]

    def everywhere(self, weight: Tensor) -> Iterator[tuple[Piece, Tensor]]:
        """The output for `weight` [B, D, H], block after block of nodes, each with its piece of the batch."""
        return ((piece, product(block, weight[piece])) for piece, block in self._blocks)

    def on(self, field: Field) -> "DenseRows":
        """The layer on a field alone."""
        if isinstance(field, WholeGraph):
            return DenseRows([self._smoothed])
        rows = (field.nodes % len(self._rows)).split(field.sizes)
        return DenseRows([self._rows.index_select(0, each) for each in rows])


class DenseRows:
    """Some rows of a `DenseLayer`: one tensor [..., rows, D] for each piece of the batch."""

    def __init__(self, inputs: Sequence[Tensor]):
        self._inputs = inputs
        self._transposed = [each.mT.contiguous() if each.is_cpu else each.mT for each in inputs]
        self._sizes = [each.shape[:-1].numel() for each in inputs]

    def forward(self, weight: Tensor) -> Tensor:
        """[R, H]."""
        parts = [
            product(rows, weight[piece]) for rows, piece in zip(self._inputs, pieces(weight), strict=True)
        ]
        return joined(parts).flatten(0, -2)

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient, B·D·H values, from the output's."""
        pairs = zip(self._transposed, gradient.split_with_sizes(self._sizes), strict=True)
        return joined(
            [product(left, right.view(*left.shape[:-2], left.shape[-1], -1)) for left, right in pairs]
        )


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

    def everywhere(self, weight: Tensor) -> Iterator[tuple[Piece, Tensor]]:
        """The output for `weight` [B, D, H], with each piece of the batch."""
        output = (self.adjacency.normalized @ self.project(weight)).view(len(weight), -1, weight.shape[2])
        return ((piece, output[piece]) for piece in pieces(output))

    def on(self, field: Field) -> "SparseRows":
        """The layer on a field alone."""
        normalized = self.adjacency.normalized
        return SparseRows(self, normalized if isinstance(field, WholeGraph) else normalized.rows(field.nodes))


class SparseRows:
    """Some rows of a `SparseLayer`."""

    def __init__(self, layer: SparseLayer, rows: SparseMatrix):
        self._layer = layer
        self._rows = rows  # of Â, [R, B·N]

    def forward(self, weight: Tensor) -> Tensor:
        """[R, H]."""
        return self._rows @ self._layer.project(weight)

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient, B·D·H values, from the output's."""
        return self._layer.project_back(self._rows.T @ gradient)
