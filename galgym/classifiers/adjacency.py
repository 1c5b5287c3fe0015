"""Immutable weighted graphs: one on the host, and a batch of them on the device."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import coo_array, csr_array, eye_array
from torch import Tensor

from galgym.classifiers.sparse import SparseMatrix
from galgym.errors import InputError

DAMPING = 0.85
PAGERANK_TOLERANCE = 1e-5


def frozen(matrix: csr_array) -> csr_array:
    """Make a sparse matrix read-only, in place."""
    matrix.sum_duplicates()
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


class WeightedEdges:
    """One undirected graph. `matrix` is float32 [N, N], symmetric, with an empty diagonal."""

    def __init__(self, matrix: csr_array):
        self.matrix = frozen(matrix)
        self._derived: dict[Any, np.ndarray] = {}

    @classmethod
    def from_pairs(cls, num_nodes: int, edge_index: Any, weight: Any, source: str) -> "WeightedEdges":
        """Read what a plug-in (`source`) returned. An edge given several times gets its mean weight."""
        pairs = _checked_pairs(num_nodes, edge_index, source)
        weight = np.ones(pairs.shape[1]) if weight is None else as_array(weight).astype(np.float64)
        if weight.shape != pairs.shape[1:]:
            raise InputError(f"{source} returned {pairs.shape[1]} edges but weights of shape {weight.shape}")
        if not (np.isfinite(weight) & (weight >= 0)).all():
            raise InputError(f"{source} returned a weight that is negative or not finite")
        kept = pairs[0] != pairs[1]
        # The imaginary part counts the repeats, so that one conversion gives both sums.
        summed = coo_array((weight[kept] + 1j, tuple(pairs[:, kept])), shape=(num_nodes, num_nodes)).tocsr()
        summed = summed + summed.T
        return cls(_with_values(summed, summed.data.real / summed.data.imag))

    def with_weights(self, weights: np.ndarray) -> "WeightedEdges":
        """The same edges with other symmetric weights [2E], less those of weight 0."""
        matrix = _with_values(self.matrix, weights).copy()
        matrix.eliminate_zeros()
        return WeightedEdges(matrix)

    def equals(self, other: "WeightedEdges") -> bool:
        """Whether both have the same edges and weights."""
        parts = ("data", "indices", "indptr")
        return all(np.array_equal(getattr(self.matrix, part), getattr(other.matrix, part)) for part in parts)

    def positions_of(self, edge_index: np.ndarray) -> np.ndarray:
        """Where each pair of [2, pairs] stands in `edge_index`, −1 where there is no edge."""
        if not edge_index.size:
            return np.zeros(0, np.int64)
        counted = (np.arange(1, self.matrix.nnz + 1), self.matrix.indices, self.matrix.indptr)
        return csr_array(counted, shape=self.matrix.shape)[tuple(edge_index)] - 1

    def weights_of(self, edge_index: np.ndarray, absent: float = 0) -> np.ndarray:
        """The weight of each pair of [2, pairs], `absent` where there is no edge."""
        return np.append(self.matrix.data, np.float32(absent))[self.positions_of(edge_index)]

    def derived(self, derive: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """`derive(self, *arguments)`, computed once."""
        key = (derive, *arguments)
        if key not in self._derived:
            self._derived[key] = derive(self, *arguments)
        return self._derived[key]

    @cached_property
    def edge_index(self) -> np.ndarray:
        """int64 [2, 2E], in the order of `matrix.data`."""
        return np.array(self.matrix.tocoo().coords, dtype=np.int64)

    @cached_property
    def degree(self) -> np.ndarray:
        """float32 [N]: the summed weight of each node's edges."""
        return self.matrix @ np.ones(self.matrix.shape[0], np.float32)

    def looped(self) -> csr_array:
        """A + I, newly made."""
        return self.matrix + eye_array(self.matrix.shape[0], dtype=np.float32, format="csr")

    @cached_property
    def normalized(self) -> csr_array:
        """Â: self-loops of weight 1, then symmetric normalisation."""
        looped, scale = self.looped(), (self.degree + 1) ** -0.5
        looped.data *= np.repeat(scale, np.diff(looped.indptr)) * scale[looped.indices]
        return frozen(looped)

    @cached_property
    def pagerank(self) -> np.ndarray:
        """float32 [N], over its maximum."""
        # What isolated nodes would hand out evenly only rescales the answer, so it is left out.
        # Chebyshev acceleration applies since the walk's eigenvalues are real: 20 products, not 70.
        share = DAMPING / np.where(self.degree > 0, self.degree, 1)
        rank = previous = np.ones_like(self.degree)
        momentum = 2.0
        for step in range(100):
            momentum = 1 / (1 - DAMPING**2 * momentum / 4) if step else 2.0
            update = self.matrix @ (share * rank) + (1 - DAMPING)
            if np.abs(update - rank).max() < PAGERANK_TOLERANCE * (1 - DAMPING) * update.max():
                break
            rank, previous = (previous + momentum * (update - previous) if step else update), rank
        return (update / update.max()).astype(np.float32)


class Entries(NamedTuple):
    """A symmetric matrix, and for each of its entries (i, j) the row i and the place of the entry (j, i)."""

    matrix: SparseMatrix
    rows: Tensor
    mirror: Tensor


class Adjacency:
    """The graphs of B episodes as one graph of B·N nodes; episode b holds nodes b·N to (b + 1)·N − 1."""

    def __init__(self, graphs: Sequence[WeightedEdges], device: torch.device):
        self.graphs = tuple(graphs)
        self.device = device
        self.num_nodes: int = graphs[0].matrix.shape[0]
        self.offsets = torch.arange(len(graphs), device=device) * self.num_nodes  # [B]
        self._stacked: dict[Any, Tensor] = {}

    @cached_property
    def matrix(self) -> SparseMatrix:
        """A, [B·N, B·N]."""
        return SparseMatrix.from_scipy(*(g.matrix for g in self.graphs), device=self.device, symmetric=True)

    @cached_property
    def normalized(self) -> SparseMatrix:
        """Â, [B·N, B·N]."""
        blocks = (graph.normalized for graph in self.graphs)
        return SparseMatrix.from_scipy(*blocks, device=self.device, symmetric=True)

    @cached_property
    def normalized_blocks(self) -> SparseMatrix:
        """`normalized`, or just its one block [N, N] if all the episodes share a graph."""
        if len(self.graphs) == 1 or len(set(self.graphs)) > 1:
            return self.normalized
        return SparseMatrix.from_scipy(self.graphs[0].normalized, device=self.device, symmetric=True)

    @cached_property
    def looped_entries(self) -> Entries:
        """Those of A + I."""
        matrix = SparseMatrix.from_scipy(*(graph.looped() for graph in self.graphs), device=self.device)
        return Entries(matrix, matrix.row_of_entries, matrix.columns.argsort(stable=True))

    def propagate(self, values: Tensor) -> Tensor:
        """Â · `values`, both [B, N, K]."""
        blocks = self.normalized_blocks
        if blocks.num_columns > self.num_nodes:
            return (blocks @ values.flatten(0, 1)).view(values.shape)
        # Looking up an entry of Â costs more than a short row's sums, so the episodes go side by side.
        side_by_side = values.transpose(0, 1).contiguous()
        return (blocks @ side_by_side.flatten(1)).view(side_by_side.shape).transpose(0, 1)

    @cached_property
    def edge_index(self) -> Tensor:
        """int64 [2, edges], as PyG batches graphs."""
        return torch.stack([self.matrix.row_of_entries, self.matrix.columns])

    def stacked(self, derive: Callable[..., np.ndarray], *arguments: Any) -> Tensor:
        """[B, N]: `derive(graph, *arguments)` for each graph, computed once."""
        key = (derive, *arguments)
        if key not in self._stacked:
            rows = np.stack([graph.derived(derive, *arguments) for graph in self.graphs], dtype=np.float32)
            self._stacked[key] = torch.from_numpy(rows).to(self.device)
        return self._stacked[key]

    def neighbour_mean(self, values: Tensor) -> Tensor:
        """[B, N, K]: the weighted mean of `values` over each node's neighbours, 0 if it has none."""
        sums = (self.matrix @ values.flatten(0, 1)).view(values.shape)
        return sums * self.stacked(_inverse_degree)[..., None]


def as_array(values: Any) -> np.ndarray:
    """What a plug-in returned, be it a tensor, an array or a list."""
    return values.detach().cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)


def inverse_or_zero(values: np.ndarray) -> np.ndarray:
    """float32: 1 / `values`, and 0 where they are not positive."""
    return (1 / np.where(values > 1e-30, values, np.inf)).astype(np.float32)


def _inverse_degree(graph: WeightedEdges) -> np.ndarray:
    return inverse_or_zero(graph.degree)


def _with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def _checked_pairs(num_nodes: int, edge_index: Any, source: str) -> np.ndarray:
    pairs = as_array(edge_index)
    if pairs.ndim != 2 or len(pairs) != 2 or (pairs.size and pairs.dtype.kind not in "iu"):
        raise InputError(
            f"{source} must return an integer edge_index of shape [2, edges], not {pairs.dtype} {pairs.shape}"
        )
    if pairs.size and not 0 <= pairs.min() <= pairs.max() < num_nodes:
        raise InputError(f"{source} returned an edge to a node outside 0 to {num_nodes - 1}")
    return pairs.astype(np.int32)
