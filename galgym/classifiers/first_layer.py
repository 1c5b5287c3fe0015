"""The GCN's first layer, ÂXW, where nearly all its work is: on every node, or on a field for training."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.dense import Piece, joined, pieces, product
from galgym.classifiers.features import Features
from galgym.classifiers.fields import Field, Neighbourhood, WholeGraph
from galgym.classifiers.sparse import SparseMatrix

BLOCK_NODES = 8192  # so that a large graph's hidden layer is used while it is still in a CPU's cache
EPOCHS_WORTH_KEEPING = 3
MOST_KEPT = 2**24  # numbers
CUTTING_COST = 3  # of cutting rows out of sparse features, in epochs on those rows


class DenseLayer:
    """(ÂX)W. Without dropout on the input, ÂX is fixed for as long as the graph is."""

    def __init__(self, features: Features, adjacency: Adjacency):
        self.adjacency = adjacency
        num_episodes, num_nodes = len(adjacency.graphs), adjacency.num_nodes
        stacked = adjacency.normalized_blocks
        on_nodes = SparseMatrix(stacked.pointers, stacked.columns % num_nodes, stacked.values, num_nodes)
        self._rows = on_nodes @ features.tensor  # [N or B·N, D]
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

    def on(self, field: Field, epochs: int) -> "DenseRows":
        """The layer on a field alone, arranged for so many epochs."""
        if isinstance(field, WholeGraph):
            return DenseRows(lambda: [self._smoothed], [len(field.ids)])
        parts = (field.ids % len(self._rows)).split_with_sizes(field.sizes)

        def gathered() -> Iterator[Tensor]:
            return (self._rows.index_select(0, ids) for ids in parts)

        if epochs < EPOCHS_WORTH_KEEPING or len(field.ids) * self._rows.shape[1] > MOST_KEPT:
            return DenseRows(gathered, field.sizes)
        return KeptRows([*gathered()], field.sizes)


class DenseRows:
    """Some rows of a `DenseLayer`. `inputs()` gives [..., rows, D] for each piece of the batch."""

    def __init__(self, inputs: Callable[[], Iterable[Tensor]], sizes: list[int]):
        self._inputs, self._sizes = inputs, sizes

    def forward(self, weight: Tensor) -> Tensor:
        """[R, H]."""
        pairs = zip(self._inputs(), pieces(weight), strict=True)
        return joined([product(rows, weight[piece]) for rows, piece in pairs]).flatten(0, -2)

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient, B·D·H values, from the output's."""
        pairs = zip(gradient.split_with_sizes(self._sizes), self._inputs(), strict=True)
        # This way round, only the small operands are copied.
        return torch.cat([product(part.view(*rows.shape[:-1], -1).mT, rows).mT for part, rows in pairs])


class KeptRows(DenseRows):
    """`DenseRows` for many epochs: kept, and transposed too, which makes the gradient a third quicker."""

    def __init__(self, inputs: list[Tensor], sizes: list[int]):
        super().__init__(lambda: inputs, sizes)
        self._transposed = [rows.mT.contiguous() for rows in inputs]

    def backward(self, gradient: Tensor) -> Tensor:
        return joined([*map(product, self._transposed, gradient.split_with_sizes(self._sizes))])


class SparseLayer:
    """Â(XW), since ÂX would be far denser than X. Centring by a mean μ takes (Â1)(μW) from that."""

    def __init__(self, features: Features, adjacency: Adjacency):
        self.adjacency = adjacency
        self._features = features
        self._blocks = [features.stored] * len(adjacency.graphs)
        self._inputs = SparseMatrix.from_scipy(*self._blocks, device=features.device)  # [B·N, B·D]

    def everywhere(self, weight: Tensor) -> Iterator[tuple[Piece, Tensor]]:
        """The output for `weight` [B, D, H], with each piece of the batch."""
        output = self.adjacency.normalized @ (self._inputs @ weight.flatten(0, 1))
        output = output.view(len(weight), -1, weight.shape[2])
        if self._features.mean is not None:
            output.addcmul_(self._row_sums.view(len(weight), -1, 1), self._mean @ weight, value=-1)
        return ((piece, output[piece]) for piece in pieces(output))

    def on(self, field: Field, epochs: int) -> "SparseRows | CentredRows":
        """The layer on a field alone, arranged for so many epochs."""
        rows = self._uncentred(field, epochs)
        if self._features.mean is None:
            return rows
        return CentredRows(rows, self._mean, self._row_sums.index_select(0, field.ids), field.episodes)

    def _uncentred(self, field: Field, epochs: int) -> "SparseRows":
        normalized = self.adjacency.normalized
        if isinstance(field, WholeGraph):
            return SparseRows(normalized, self._inputs, self._transposed)
        rows = normalized.rows(field.ids)
        reached = len(rows.columns) / rows.num_columns  # at least the share of X's rows that are read
        if reached * (CUTTING_COST + epochs) >= epochs:
            return SparseRows(rows, self._inputs, self._transposed)
        further = Neighbourhood(self.adjacency, rows)
        inputs = self._inputs.rows(further.ids)
        return SparseRows(further.rows, inputs, inputs.T)

    @cached_property
    def _transposed(self) -> SparseMatrix:
        blocks = [self._blocks[0].T.tocsr()] * len(self._blocks)
        return SparseMatrix.from_scipy(*blocks, device=self._features.device)

    @cached_property
    def _mean(self) -> Tensor:
        """μ, [B, 1, D]."""
        return self._features.mean_tensor.expand(len(self._blocks), 1, -1)

    @cached_property
    def _row_sums(self) -> Tensor:
        """Â1, [B·N, 1]."""
        return self.adjacency.normalized.row_sums()[:, None]


class SparseRows:
    """Some rows of a `SparseLayer`: `rows` [R, M] of Â, over `inputs` [M, B·D] of X."""

    def __init__(self, rows: SparseMatrix, inputs: SparseMatrix, transposed_inputs: SparseMatrix):
        self._rows, self._inputs, self._transposed_inputs = rows, inputs, transposed_inputs

    def forward(self, weight: Tensor) -> Tensor:
        """[R, H]."""
        return self._rows @ (self._inputs @ weight.flatten(0, 1))

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient, B·D·H values, from the output's."""
        return self._transposed_inputs @ (self._rows.T @ gradient)


class CentredRows:
    """`SparseRows` less the term of the `mean` [B, 1, D], given Â's `row_sums` [R, 1] and `episodes` [R]."""

    def __init__(self, rows: SparseRows, mean: Tensor, row_sums: Tensor, episodes: Tensor):
        self._rows, self._mean, self._row_sums, self._episodes = rows, mean, row_sums, episodes

    def forward(self, weight: Tensor) -> Tensor:
        """[R, H]."""
        shifts = (self._mean @ weight)[:, 0].index_select(0, self._episodes)
        return self._rows.forward(weight).addcmul_(self._row_sums, shifts, value=-1)

    def backward(self, gradient: Tensor) -> Tensor:
        """The weight's gradient, B·D·H values, from the output's."""
        totals = gradient.new_zeros(len(self._mean), gradient.shape[1])
        totals.index_add_(0, self._episodes, self._row_sums * gradient)
        result = self._rows.backward(gradient).view(len(totals), -1, gradient.shape[1])
        return result.addcmul_(self._mean.mT, totals[:, None], value=-1)
