"""Rewards, from the validation micro-F1 after the previous label and after this one."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from galgym.env.learner import ActiveLearner
from galgym.env.seeds import Stream
from galgym.errors import InputError, check_choice, check_function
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
            spec = from_file(spec)
            check_function("reward", spec)
        elif not callable(spec):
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
        return f1.new_tensor([_checked(self.rule(*step, learner.budget_left == 0)) for step in steps])


def _checked(reward: Any) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(reward):
            return float(reward)
    raise InputError(f"the reward must be a finite number, not {reward!r}")
