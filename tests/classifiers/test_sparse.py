import numpy as np
import pytest
import torch
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from galgym.classifiers.sparse import SparseMatrix


@pytest.mark.parametrize("density", [0, 0.3])
@pytest.mark.parametrize("num_blocks", [1, 3])
def test_products_and_their_gradients_equal_dense_ones(density, num_blocks):
    rng = np.random.default_rng(0)
    blocks = (rng.normal(size=(num_blocks, 7, 5)) * (rng.random((num_blocks, 7, 5)) < density)).astype("f")
    blocks[:, [0, -1]] = 0
    sparse, dense = SparseMatrix.from_scipy(*map(csr_array, blocks)), torch.tensor(block_diag(*blocks))
    right = torch.tensor(rng.normal(size=(5 * num_blocks, 4)).astype("f"), requires_grad=True)
    index = torch.tensor([3, 0, 3, 7 * num_blocks - 2])

    for ours, theirs in ((sparse, dense), (sparse.rows(index), dense[index])):
        products = ours @ right, theirs @ right
        torch.testing.assert_close(*products)
        torch.testing.assert_close(*(torch.autograd.grad(each.sin().sum(), right) for each in products))
