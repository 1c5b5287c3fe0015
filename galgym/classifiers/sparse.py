"""Sparse matrices on any device, with the few operations that graph networks need."""

import warnings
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

        def concatenated(arrays: Sequence[Any], dtype: type) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays, dtype=dtype)).to(device, non_blocking=True)

        return cls(
            concatenated([[0], *(block.indptr[1:] + starts[k] for k, block in enumerate(blocks))], np.int64),
            concatenated([block.indices + np.int64(k * width) for k, block in enumerate(blocks)], np.int64),
            concatenated([block.data for block in blocks], np.float32),
            len(blocks) * width,
            symmetric,
        )

    @property
    def row_of_entries(self) -> Tensor:
        """int64 [entries]."""
        return torch.repeat_interleave(self.pointers.diff(), output_size=len(self.columns))

    @property
    def T(self) -> "SparseMatrix":
        """The transpose; on the CPU only, unless the matrix is symmetric."""
        return self if self.symmetric else self._transposed

    @cached_property
    def _transposed(self) -> "SparseMatrix":
        pointers, columns, values = self._arrays()
        # One sort of plain integers, which is far quicker than a stable argsort.
        order = np.sort(columns << 32 | np.arange(len(columns))) & 0xFFFFFFFF
        rows = np.arange(len(pointers) - 1).repeat(pointers[1:] - pointers[:-1])
        lengths = np.bincount(columns, minlength=self.num_columns)
        return _from_arrays(_pointers(lengths), rows[order], values[order], len(pointers) - 1)

    def with_values(self, values: Tensor) -> "SparseMatrix":
        """The same entries, with other values."""
        return SparseMatrix(self.pointers, self.columns, values, self.num_columns)

    def row_sums(self) -> Tensor:
        """[rows]."""
        return (self @ self.values.new_ones(self.num_columns, 1))[:, 0]

    def entry_products(self, left: Tensor, right: Tensor) -> Tensor:
        """[entries]: left[i] · right[j] for each entry (i, j). No gradient flows through it."""
        shape = (len(self.pointers) - 1, self.num_columns)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch calls CSR tensors beta
            pattern = torch.sparse_csr_tensor(
                self.pointers, self.columns, self.values, shape, check_invariants=False
            )
        return torch.sparse.sampled_addmm(
            pattern, left.detach().contiguous(), right.detach().T, beta=0
        ).values()

    def rows(self, index: Tensor) -> "SparseMatrix":
        """The matrix of the given rows, in that order. On the CPU only, since its size depends on them."""
        pointers, columns, values = self._arrays()
        starts = pointers[index.numpy()]
        lengths = pointers[1:][index.numpy()] - starts
        pointers = _pointers(lengths)
        entries = (starts - pointers[:-1]).repeat(lengths) + np.arange(pointers[-1])
        return _from_arrays(pointers, columns[entries], values[entries], self.num_columns)

    def rows_of_square(self, index: Tensor) -> Tensor:
        """[columns]: the sum of the given rows of this symmetric matrix squared."""
        if not index.is_cpu:
            return (self @ (self @ self.values.new_zeros(self.num_columns, 1).index_fill_(0, index, 1)))[:, 0]
        near = self.rows(index)
        pointers, columns, values = self.rows(near.columns)._arrays()
        paths = values * near.values.numpy().repeat(pointers[1:] - pointers[:-1])
        sums = np.zeros(self.num_columns, np.float32)
        np.add.at(sums, columns, paths)
        return torch.from_numpy(sums)

    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As NumPy, whose calls cost a third of torch's on small arrays."""
        return self.pointers.numpy(), self.columns.numpy(), self.values.numpy()

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(self, dense)
        # A weighted sum of rows is what embedding_bag computes, three times faster than torch.sparse.mm.
        # Its fast path needs a last stride of 1, which contiguous() does not give a lone column.
        table = dense.detach().contiguous().view(-1).view(dense.shape)
        return torch.embedding_bag(table, self.columns, self.pointers, False, 0, False, self.values, True)[0]


class _Product(torch.autograd.Function):
    """embedding_bag's own gradient sorts the entries on every call; the transpose is at hand."""

    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return matrix @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.T @ gradient


def _pointers(lengths: np.ndarray) -> np.ndarray:
    pointers = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=pointers[1:])
    return pointers


def _from_arrays(pointers: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int) -> SparseMatrix:
    return SparseMatrix(
        torch.from_numpy(pointers), torch.from_numpy(columns), torch.from_numpy(values), width
    )
