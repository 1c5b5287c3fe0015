"""Rewards, from the validation micro-F1 after the previous label and after this one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from galgym.env.learner import ActiveLearner
from galgym.env.seeds import Stream
from galgym.errors import InputError, check_choice
from galgym.parts import from_file, names_a_file
from galgym.view import View

UserReward = Callable[[View, float, float, bool], float]
REWARDS = ("sparse", "dense", "gain")


@dataclass(frozen=True)
class Reward:
    """One of `REWARDS`, or the user's `f(view, previous_f1, f1, done)`."""

    rule: str | UserReward

    @classmethod
    def of(cls, spec: Any) -> "Reward":
        """The reward that a `reward=` option names."""
        if names_a_file(spec):
            return cls(from_file(spec))
        if not callable(spec):
            check_choice("reward", spec, REWARDS)
        return cls(spec)

    @property
    def reads_every_step(self) -> bool:
        """Whether it needs a score before the last step. If not, the score given there is 0."""
        return self.rule != "sparse"

    def __call__(self, learner: ActiveLearner, previous_f1: Tensor, f1: Tensor) -> Tensor:
        """float64 [B]."""
        if isinstance(self.rule, str):
            return f1 - previous_f1 if self.rule == "gain" else f1.clone()
        steps = zip(learner.views(Stream.REWARD), previous_f1.tolist(), f1.tolist(), strict=True)
        rewards = f1.new_tensor([float(self.rule(*step, learner.budget_left == 0)) for step in steps])
        if not torch.isfinite(rewards).all():
            raise InputError(f"the reward must be a finite number, not {rewards.tolist()}")
        return rewards
