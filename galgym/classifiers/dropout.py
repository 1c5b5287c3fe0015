"""Dropout that depends only on the seed, the epoch and the node."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

NUM_MASKS = 4099  # a prime, so that (a·node + c) mod NUM_MASKS is a universal hash
EPOCHS_PER_DRAW = 128


@cache
def _masks(rate: float, width: int, device: torch.device) -> Tensor:
    kept = np.arange(NUM_MASKS) >= round(rate * NUM_MASKS)
    table = np.random.default_rng(0).permuted(np.tile(kept[:, None], width), axis=0) / (1 - rate)
    return torch.tensor(table, dtype=torch.float32, device=device)


class NodeDropout:
    """Each epoch hashes every node to one of a fixed table of masks.

    A node's mask is then the same whatever the agent picked, the batch size or the device, and looking it
    up is many times faster than drawing it.
    """

    def __init__(self, rate: float, width: int, device: torch.device):
        self._masks = _masks(rate, width, device)
        self.scale = 1 / (1 - rate)

    def reset(self, rngs: Sequence[np.random.Generator]) -> None:
        """Follow one generator for each episode."""
        self._rngs = rngs
        self._epoch = 0

    def next_mask(self, episodes: Tensor, nodes: Tensor) -> Tensor:
        """[R, H] for `nodes` [R] of `episodes` [R] in the next epoch: 0 where dropped, else `scale`."""
        if self._epoch % EPOCHS_PER_DRAW == 0:
            draws = [rng.integers(1, NUM_MASKS, (EPOCHS_PER_DRAW, 2)) for rng in self._rngs]
            self._hashes = torch.from_numpy(np.stack(draws, axis=1)).to(nodes.device, non_blocking=True)
        factor, shift = self._hashes[self._epoch % EPOCHS_PER_DRAW].index_select(0, episodes).unbind(1)
        self._epoch += 1
        return self._masks.index_select(0, torch.addcmul(shift, factor, nodes).remainder_(NUM_MASKS))
