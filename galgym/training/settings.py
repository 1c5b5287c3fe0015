"""What a training run can be told. The command line imports this, so it imports nothing heavy."""

import re
from dataclasses import dataclass, fields
from typing import Any

from galgym.errors import InputError, check_choice, check_count, check_number

# Each algorithm's own baseline and learning rate. PPO's is low since it takes several steps a rollout.
ALGORITHMS = {
    "reinforce": ("moving-average", 0.025),
    "a2c": ("critic", 0.025),
    "ppo": ("critic", 0.008),
    "es": ("none", 0.08),
}
STEP_HALVED_AFTER = 100  # updates
BASELINES = ("moving-average", "critic", "leave-one-out", "none")


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """The algorithm and its hyper-parameters.

    Attributes:
        algo: reinforce, a2c, ppo, or es: an evolution strategy on the network's linear term alone.
        episodes: Episodes to train for, rounded up to whole updates.
        minutes: Stop sooner than that once this much time has been spent.
        seed: Fixes the whole run.
        baseline: What is taken from the return: moving-average (the default for reinforce), critic (for a2c
            and ppo), leave-one-out or none.
        network: gcn, sage, gat, mlp, or your own as file.py:name.
        hidden: The width of a built-in network.
        layers: Its hidden layers.
        warm_start: Begin from an earlier policy, or from a heuristic given as COLUMN=WEIGHT items.
        num_envs: Episodes on each graph in one update.
        shortlist: Training narrows its sampling to this many of the best candidates; 0 keeps them all.
        learning_rate: The first step size. Unless given: 0.025, but 0.008 for ppo and 0.08 for es.
        gamma: The discount.
        gae_lambda: GAE's λ, under the critic.
        ent_coef: The weight of the entropy bonus.
        n_epochs: PPO's passes over a rollout.
        batch_size: PPO's steps in a minibatch.
        clip_range: PPO's bound on the probability ratio.
        problem_pool: With purify_every once: the purified problems that are kept for each graph and reused.
        eval_every: Episodes between validations.
        eval_episodes: Greedy episodes on each graph in a validation; half as many on a transfer graph.
    """

    algo: str = "reinforce"
    episodes: int = 2000
    minutes: float | None = None
    seed: int = 0
    baseline: str | None = None
    network: str = "gcn"
    hidden: int = 16
    layers: int = 1
    warm_start: tuple[str, ...] = ()
    num_envs: int = 5
    shortlist: int = 32
    learning_rate: float | None = None
    gamma: float = 1.0
    gae_lambda: float = 1.0
    ent_coef: float = 0.0
    n_epochs: int = 2
    batch_size: int = 256
    clip_range: float = 0.2
    problem_pool: int = 16
    eval_every: int = 400
    eval_episodes: int = 10

    def __post_init__(self) -> None:
        check_choice("algo", self.algo, ALGORITHMS)
        check_choice("baseline", self.return_baseline, BASELINES)
        counts = (
            "episodes",
            "hidden",
            "layers",
            "num_envs",
            "n_epochs",
            "problem_pool",
            "eval_every",
            "eval_episodes",
        )
        for name in counts:
            check_count(name, getattr(self, name))
        check_count("seed", self.seed, least=0)
        check_count("shortlist", self.shortlist, least=0)
        check_count("batch_size", self.batch_size, least=2)
        check_number("learning_rate", self.step_size)
        for name in ("ent_coef", "clip_range"):
            check_number(name, getattr(self, name))
        for name in ("gamma", "gae_lambda"):
            check_number(name, getattr(self, name), most=1)
        if self.minutes is not None:
            check_number("minutes", self.minutes)
        if self.return_baseline == "leave-one-out" and self.num_envs < 2:
            raise InputError("the leave-one-out baseline needs num_envs of at least 2")
        if self.algo == "es" and (self.baseline not in (None, "none") or self.gamma != 1):
            raise InputError("the algo es compares whole returns in pairs: it takes no baseline and no gamma")
        items = self.warm_start or ()
        items = items if isinstance(items, list | tuple) else (items,)
        object.__setattr__(self, "warm_start", tuple(map(str, items)))
        if len(self.warm_start) > 1 and len(self.heuristic) < len(self.warm_start):
            raise InputError(
                f"warm_start takes one policy, or one COLUMN=WEIGHT for each column, not {items}"
            )

    @property
    def episodes_a_graph(self) -> int:
        """`num_envs`, rounded up to whole pairs for es."""
        return self.num_envs + self.num_envs % 2 if self.algo == "es" else self.num_envs

    @property
    def heuristic(self) -> dict[str, float]:
        """The weight that `warm_start` gives each column it names."""
        matches = (re.fullmatch(r"(\w+)=([-+]?\d*\.?\d+)", item) for item in self.warm_start)
        return {match[1]: float(match[2]) for match in matches if match}

    @property
    def return_baseline(self) -> str:
        """`baseline`, or else the algorithm's own."""
        return self.baseline or ALGORITHMS[self.algo][0]

    @property
    def step_size(self) -> float:
        """`learning_rate`, or else the algorithm's own."""
        return ALGORITHMS[self.algo][1] if self.learning_rate is None else self.learning_rate

    def step_size_at(self, update: int) -> float:
        """An update's step size. It falls, or the noise of the returns would never let a policy settle."""
        return self.step_size / (1 + update / STEP_HALVED_AFTER)


def split_settings(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are `TrainSettings`, and the rest."""
    names = {field.name for field in fields(TrainSettings)}
    own = {name: value for name, value in options.items() if name in names}
    return own, {name: value for name, value in options.items() if name not in names}
