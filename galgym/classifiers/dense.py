"""Dense products over a batch of episodes, arranged as each device likes them."""

from collections.abc import Sequence

import torch
from torch import Tensor

HAS_ONEDNN = torch.backends.mkldnn.is_available()
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
# The multiplications at which oneDNN earns its set-up: where MKL, behind torch.mm, is slow, and elsewhere.
LEAST_WORK_IF_MKL_IS_SLOW, LEAST_WORK = 1_300_000, 20_000_000
NARROW = 32  # rows or columns of a result

Piece = int | slice


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without autograd."""
    if HAS_ONEDNN and left.is_cpu and _suits_onednn(len(left), left.shape[1], right.shape[1]):
        return torch.ops.mkldnn._linear_pointwise.default(left, right.T, None, "none", [], "")
    return left @ right


def pieces(batch: Tensor) -> Sequence[Piece]:
    """Indices that cover a batch: a CPU does best one episode at a time, in its cache; a GPU with all."""
    return range(len(batch)) if batch.is_cpu else [slice(None)]


def joined(parts: Sequence[Tensor]) -> Tensor:
    """`torch.cat`, without its copy of a lone part."""
    return parts[0] if len(parts) == 1 else torch.cat(tuple(parts))


def _suits_onednn(rows: int, inner: int, columns: int) -> bool:
    # MKL runs at half its speed on a narrow result, and leaves AVX-512 unused on AMD.
    mkl_is_slow = HAS_AVX512 or min(rows, columns) < NARROW
    return rows * inner * columns >= (LEAST_WORK_IF_MKL_IS_SLOW if mkl_is_slow else LEAST_WORK)
