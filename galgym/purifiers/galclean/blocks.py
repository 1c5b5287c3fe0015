"""Differentiable work on the nodes of a large graph, a block at a time."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

WHOLE_UP_TO = 32_768
BLOCK = 8192


def blockwise(function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    """`function(*tensors)`, for a function that treats each row by itself.

    A large graph's temporaries would each be paged in anew, which takes longer than the work. Blocks stay in
    the cache, even though the backward pass computes each again.
    """
    if len(tensors[0]) <= WHOLE_UP_TO:
        return function(*tensors)
    blocks = zip(*(tensor.split(BLOCK) for tensor in tensors), strict=True)
    return torch.cat([checkpoint(function, *block, use_reentrant=False) for block in blocks])
