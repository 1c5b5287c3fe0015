"""Dense products over a batch of episodes, arranged as each device likes them."""

from collections.abc import Sequence

import torch
from torch import Tensor

LEAST_WORK_FOR_ONEDNN = 1_300_000  # multiplications; below this its set-up costs more than it saves
HAS_ONEDNN = torch.backends.mkldnn.is_available()

Piece = int | slice


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without autograd."""
    if HAS_ONEDNN and left.is_cpu and left.numel() * right.shape[1] >= LEAST_WORK_FOR_ONEDNN:
        # oneDNN uses AVX-512 on every processor that has it; MKL, behind torch.mm, runs at half that on AMD.
        return torch.ops.mkldnn._linear_pointwise.default(left, right.T, None, "none", [], "")
    return left @ right


def pieces(batch: Tensor) -> Sequence[Piece]:
    """Indices that cover a batch: a CPU does best one episode at a time, in its cache; a GPU with all."""
    return range(len(batch)) if batch.is_cpu else [slice(None)]


def joined(parts: Sequence[Tensor]) -> Tensor:
    """`torch.cat`, without its copy of a lone part."""
    return parts[0] if len(parts) == 1 else torch.cat(tuple(parts))
