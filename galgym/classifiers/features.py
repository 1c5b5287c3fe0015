"""Node features after a protocol's preprocessing, on the host and on the device."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, issparse
from torch import Tensor

from galgym.classifiers.adjacency import frozen, inverse_or_zero
from galgym.classifiers.dense import product
from galgym.classifiers.sparse import SparseMatrix
from galgym.memory import check_memory


class Features:
    """The matrix X, [N, D], held as `stored − mean` so that centring leaves sparse features sparse.

    Args:
        matrix: Dense or sparse float32 features.
        device: Where the classifier runs.
        row_sum: Scale each row to sum 1, provided no feature is negative.
        centre: Then subtract each column's mean.
    """

    def __init__(
        self,
        matrix: np.ndarray | csr_array,
        device: torch.device,
        *,
        row_sum: bool = False,
        centre: bool = False,
    ):
        self.device = device
        self.num_nodes: int = matrix.shape[0]
        self.num_features: int = matrix.shape[1]
        self.is_sparse = issparse(matrix)
        stored: Any = matrix.copy()  # SciPy sorts entries in place, which a read-only source refuses
        if row_sum and stored.min() >= 0:
            stored = diags_array(inverse_or_zero(stored.sum(axis=1))) @ stored
        self.mean: np.ndarray | None = stored.mean(axis=0).astype(np.float32) if centre else None
        if self.is_sparse:
            stored = frozen(csr_array(stored, dtype=np.float32))
        else:
            stored = np.ascontiguousarray(stored if self.mean is None else stored - self.mean, np.float32)
            self.mean = None
        self.stored = stored
        self._derived: dict[Any, Any] = {}

    @cached_property
    def dense(self) -> np.ndarray:
        """X as a read-only array."""
        dense = self._densified()
        dense.flags.writeable = False
        return dense

    @property
    def matrix(self) -> np.ndarray | csr_array:
        """X, sparse if it is."""
        return self.stored if self.is_sparse and self.mean is None else self.dense

    @cached_property
    def tensor(self) -> Tensor:
        """X as a dense tensor on the device."""
        return torch.from_numpy(self._densified()).to(self.device)

    def derived(self, derive: Callable[..., Any], *arguments: Any) -> Any:
        """`derive(X, *arguments)`, computed once."""
        key = (derive, *arguments)
        if key not in self._derived:
            self._derived[key] = derive(self.matrix, *arguments)
        return self._derived[key]

    def cosines_to(self, nodes: Tensor) -> Tensor:
        """[B, N]: the cosine between each of `nodes` [B] and every node, 0 for a row of zeros."""
        if self.is_sparse:
            rows = self._dense_rows(nodes)
            if self.mean is not None:
                rows -= self.mean_tensor
            products = (self._sparse @ rows.T).T
            if self.mean is not None:
                products = products - (rows @ self.mean_tensor)[:, None]
        else:
            products = product(self.tensor.index_select(0, nodes), self._transposed)
        scale = self._inverse_norm_tensor
        return products * scale * scale.index_select(0, nodes)[:, None]

    def neighbour_cosine_sums(self, adjacency: csr_array) -> np.ndarray:
        """[N]: Σ_j A_ij cos(x_i, x_j)."""
        scaled = adjacency @ diags_array(self._inverse_norm)
        if not self.is_sparse:
            summed = SparseMatrix.from_scipy(scaled, device=self.device) @ self.tensor
            return summed.mul_(self.tensor).sum(1).cpu().numpy() * self._inverse_norm
        sums = (scaled @ self.stored).multiply(self.stored).sum(axis=1)
        if self.mean is not None:  # (x − μ)·(y − μ) = x·y − μ·y + μ·μ − μ·x
            along = self.stored @ self.mean
            sums = sums - scaled @ along + (self.mean @ self.mean - along) * scaled.sum(axis=1)
        return sums * self._inverse_norm

    @cached_property
    def mean_tensor(self) -> Tensor:
        """[D]: `mean` on the device."""
        return torch.as_tensor(self.mean, device=self.device)

    def _dense_rows(self, nodes: Tensor) -> Tensor:
        """[B, D] of sparse `stored`, read through a window of fixed size: no shape depends on `nodes`."""
        matrix = self._sparse
        entries = matrix.pointers[nodes, None] + self._window
        inside = entries < matrix.pointers[nodes + 1, None]
        entries *= inside
        rows = matrix.values.new_zeros(len(nodes), self.num_features)
        return rows.scatter_add_(1, matrix.columns[entries], matrix.values[entries] * inside)

    @cached_property
    def _window(self) -> Tensor:
        return torch.arange(np.diff(self.stored.indptr).max(), device=self.device)

    def _densified(self) -> np.ndarray:
        if self.is_sparse:
            check_memory(
                4.0 * self.num_nodes * self.num_features,
                f"{self.num_nodes} × {self.num_features} sparse features as a dense matrix",
                "use fewer features, or the built-in classifier and view.feature_matrix",
            )
        dense = self.stored.toarray() if self.is_sparse else self.stored.view()
        return dense if self.mean is None else np.subtract(dense, self.mean, out=dense)

    @cached_property
    def _sparse(self) -> SparseMatrix:
        return SparseMatrix.from_scipy(self.stored, device=self.device)

    @cached_property
    def _transposed(self) -> Tensor:
        return self.tensor.T.contiguous()

    @cached_property
    def _inverse_norm(self) -> np.ndarray:
        squares = (self.stored * self.stored).sum(axis=1)
        if self.mean is not None:
            squares = squares - 2 * (self.stored @ self.mean) + self.mean @ self.mean
        return inverse_or_zero(np.sqrt(np.maximum(squares, 0)))

    @cached_property
    def _inverse_norm_tensor(self) -> Tensor:
        return torch.from_numpy(self._inverse_norm).to(self.device)
