"""The rollout buffer: whole episodes on the device, without padding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from galgym.training.actor_critic import Step


class Samples(NamedTuple):
    """Stored steps, under the field names of Stable-Baselines3's `RolloutBufferSamples`."""

    observations: list[Step]
    actions: Tensor
    old_values: Tensor
    old_log_prob: Tensor
    advantages: Tensor
    returns: Tensor


class EpisodeBuffer:
    """The steps of every training graph. A minibatch is made of whole steps, each of B episodes."""

    def __init__(self) -> None:
        self.reset(np.random.default_rng(0))

    def reset(self, rng: np.random.Generator) -> None:
        """Empty the buffer; `rng` will shuffle its minibatches."""
        self._rng = rng
        self._parts: list[Samples] = []

    def add(self, samples: Samples) -> None:
        """Store T steps of B episodes on one graph, the tensors being [T, B]."""
        self._parts.append(samples)

    def get(self, batch_size: int | None = None) -> Iterator[Samples]:
        """Everything at once, or in shuffled minibatches of about `batch_size` picks."""
        steps = [step for part in self._parts for step in part.observations]
        tensors = [self._joined(field) for field in Samples._fields[1:]]
        count = 1 if batch_size is None else min(max(round(tensors[0].numel() / batch_size), 1), len(steps))
        for chosen in np.array_split(self._rng.permutation(len(steps)), count):
            yield Samples([steps[k] for k in chosen], *(tensor[chosen].flatten() for tensor in tensors))

    @property
    def values(self) -> np.ndarray:
        """For the explained variance that is logged."""
        return self._joined("old_values").cpu().numpy()

    @property
    def returns(self) -> np.ndarray:
        """For the explained variance that is logged."""
        return self._joined("returns").cpu().numpy()

    def _joined(self, field: str) -> Tensor:
        return torch.cat([getattr(part, field) for part in self._parts])
