"""Sparse matrices on any device, with the few operations that graph networks need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A CSR matrix. `matrix @ dense` is differentiable in `dense`."""

    pointers: Tensor  # int64 [rows + 1]
    columns: Tensor  # int64 [entries]
    values: Tensor  # float32 [entries]
    num_columns: int
    symmetric: bool = False

    @classmethod
    def from_scipy(
        cls, *blocks: csr_array, device: torch.device | str = "cpu", symmetric: bool = False
    ) -> "SparseMatrix":
        """One matrix, or several of one shape along the diagonal."""
        width = blocks[0].shape[1]
        starts = np.cumsum([0] + [block.nnz for block in blocks], dtype=np.int64)

        def joined(arrays: Sequence[Any], dtype: type) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays, dtype=dtype)).to(device)

        return cls(
            joined([[0], *(block.indptr[1:] + starts[k] for k, block in enumerate(blocks))], np.int64),
            joined([block.indices + np.int64(k * width) for k, block in enumerate(blocks)], np.int64),
            joined([block.data for block in blocks], np.float32),
            len(blocks) * width,
            symmetric,
        )

    @property
    def row_of_entries(self) -> Tensor:
        """int64 [entries]."""
        return torch.repeat_interleave(self.pointers.diff(), output_size=len(self.columns))

    @property
    def T(self) -> "SparseMatrix":
        """The transpose."""
        return self if self.symmetric else self._transposed

    @cached_property
    def _transposed(self) -> "SparseMatrix":
        order = self.columns.argsort(stable=True)
        pointers = _pointers(torch.bincount(self.columns, minlength=self.num_columns))
        rows = self.row_of_entries.index_select(0, order)
        return SparseMatrix(pointers, rows, self.values.index_select(0, order), len(self.pointers) - 1)

    def rows(self, index: Tensor) -> "SparseMatrix":
        """The matrix of the given rows, in that order."""
        starts = self.pointers.index_select(0, index)
        lengths = self.pointers.index_select(0, index + 1) - starts
        pointers = _pointers(lengths)
        entries = torch.repeat_interleave(starts - pointers[:-1], lengths)
        entries += torch.arange(len(entries), device=entries.device)
        columns, values = self.columns.index_select(0, entries), self.values.index_select(0, entries)
        return SparseMatrix(pointers, columns, values, self.num_columns)

    def rows_of_square(self, index: Tensor) -> Tensor:
        """[columns]: the sum of the given rows of this matrix squared, touching only their two hops."""
        near = self.rows(index)
        far = self.rows(near.columns)
        values = far.values * near.values.index_select(0, far.row_of_entries)
        return values.new_zeros(self.num_columns).index_add_(0, far.columns, values)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(self, dense)
        # A weighted sum of rows is what embedding_bag computes, three times faster than torch.sparse.mm.
        return torch.embedding_bag(
            dense.detach().contiguous(), self.columns, self.pointers, False, 0, False, self.values, True
        )[0]


class _Product(torch.autograd.Function):
    """embedding_bag's own gradient sorts the entries on every call; the transpose is at hand."""

    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.T @ gradient


def _pointers(lengths: Tensor) -> Tensor:
    return torch.constant_pad_nd(lengths.cumsum(0), (1, 0))
