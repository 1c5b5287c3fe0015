"""Batched dense products, arranged as each device likes them."""

import torch
from torch import Tensor

LEAST_WORK_FOR_ONEDNN = 1_300_000  # multiplications; below this its set-up costs more than it saves


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for [B, M, K] and [B, K, J], without autograd."""
    work = left.shape[1] * left.shape[2] * right.shape[2]
    if not (left.is_cpu and work >= LEAST_WORK_FOR_ONEDNN and torch.backends.mkldnn.is_available()):
        return torch.bmm(left, right)
    # oneDNN uses AVX-512 on every processor that has it; MKL, behind torch.bmm, runs at half that on AMD.
    linear = torch.ops.mkldnn._linear_pointwise.default
    parts = [linear(rows, weight, None, "none", [], "") for rows, weight in zip(left, right.mT, strict=True)]
    return parts[0][None] if len(parts) == 1 else torch.stack(parts)


def pieces(batch: Tensor) -> tuple[Tensor, ...]:
    """A CPU does best one episode at a time, in its cache; a GPU with all at once."""
    return batch.split(1) if batch.is_cpu else (batch,)
