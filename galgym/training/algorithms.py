"""REINFORCE, A2C and PPO. A2C and PPO keep Stable-Baselines3's `train()`; all share one way to collect."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import stable_baselines3
import torch
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import FloatSchedule
from torch import Tensor

from galgym.training import returns
from galgym.training.actor_critic import ActorCritic, Step
from galgym.training.buffer import EpisodeBuffer, Samples
from galgym.training.evolution import Evolution
from galgym.training.rollouts import Arena, Rollout
from galgym.training.settings import TrainSettings
from galgym.training.threads import in_new_thread, is_threaded, side_by_side

MAX_GRAD_NORM = 0.5
VALUE_WEIGHT = 0.5
SHORTLIST_HALVED_AFTER = 8  # updates
# Each algorithm's own name for a figure, and the one that is logged for all three.
TAGS = {
    "train/policy_loss": "loss/policy",
    "train/policy_gradient_loss": "loss/policy",
    "train/value_loss": "loss/value",
    "train/approx_kl": "ppo/approx_kl",
    "train/clip_fraction": "ppo/clip_fraction",
}


class WholeEpisodes:
    """Replaces rollout collection and the buffer: whole episodes in lockstep, one graph a batch.

    The stock ones cut episodes, pad graphs to one size and copy every observation through NumPy.

    Attributes:
        average_returns: For each arena, the moving average [T] of the return from each step.
    """

    policy: Any
    rollout_buffer: Any
    action_space: Any
    lr_schedule: Any
    train: Callable[[], None]
    steps_once = True  # the update then sees the weights that acted, and reuses the rollout's forward pass

    def __init__(self, policy: ActorCritic, arenas: Sequence[Arena], settings: TrainSettings, **own: Any):
        super().__init__(  # type: ignore[call-arg]
            type(policy),
            None,
            learning_rate=settings.step_size,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.ent_coef,
            vf_coef=VALUE_WEIGHT,
            max_grad_norm=MAX_GRAD_NORM,
            device=arenas[0].episode.options.device,
            _init_setup_model=False,
            **own,
        )
        self.policy = policy
        self.arenas = arenas
        self.settings = settings
        self.rollout_buffer = EpisodeBuffer()
        self.action_space = spaces.Discrete(max(arena.episode.graph.num_nodes for arena in arenas))
        self.normalize_advantage = settings.return_baseline != "none"
        self.average_returns: dict[int, Tensor] = {}

    def collect(self, update: int) -> dict[str, float]:
        """Fill the buffer with an update's episodes, which its number and the seed fix. Returns figures."""
        size = self.settings.num_envs
        rng = np.random.default_rng([self.settings.seed, update])
        self.lr_schedule = FloatSchedule(self.settings.step_size_at(update))
        self.rollout_buffer.reset(rng)
        self.policy.set_training_mode(False)
        draws = {arena: rng.random((arena.episode.learner.budget, size, 1)) for arena in self.arenas}

        def explore(arena: Arena) -> Rollout:
            first = (update * len(self.arenas) + self.arenas.index(arena)) * size
            is_shared = self.settings.return_baseline == "leave-one-out"
            numbers = [update] * size if is_shared else range(first, first + size)
            shortlist = self._shortlist(arena, update)
            return arena.explore(network, numbers, shortlist, draws[arena], with_gradient=self.steps_once)

        network, figures = self.policy.network, {}
        rollouts = side_by_side(explore, self.arenas, network)
        for index, (arena, rollout) in enumerate(zip(self.arenas, rollouts, strict=True)):
            self.rollout_buffer.add(self._samples(index, rollout))
            figures[f"return/{arena.name}"] = rollout.rewards.sum(0).mean().item()
        return figures | {"train/return": float(np.mean(list(figures.values())))}

    def improve(self) -> dict[str, float]:
        """Run `train()` on the buffer. Returns its figures."""
        self._logger = logger = Logger(None, [])
        if self.steps_once and is_threaded(self.arenas, self.policy.network):
            in_new_thread(self.train)
        else:
            self.train()
        logged = logger.name_to_value
        figures = {tag: float(logged[own]) for own, tag in TAGS.items() if own in logged}
        return figures | {"train/entropy": -float(logged["train/entropy_loss"])}

    def _shortlist(self, arena: Arena, update: int) -> int:
        """How many of the best candidates a pick is sampled from: all at first, then ever fewer.

        Evaluation takes the best one. Sampled from thousands, it is almost never tried, and a policy can
        do well in training while its greedy picks all fall on the hubs of one community.
        """
        num_nodes = arena.episode.graph.num_nodes
        narrowed = round(num_nodes * 0.5 ** (update / SHORTLIST_HALVED_AFTER))
        return max(0 if self.settings.warm_start else narrowed, self.settings.shortlist or num_nodes)

    @torch.no_grad()
    def _samples(self, index: int, rollout: Rollout) -> Samples:
        settings = self.settings
        targets = returns.discounted(rollout.rewards, settings.gamma)
        average = self.average_returns.get(index, targets.mean(1))
        self.average_returns[index] = returns.moved(average, targets)
        steps = [
            Step(*parts) for parts in zip(rollout.observations, average, rollout.distributions, strict=True)
        ]
        values = self.policy.values(steps).view_as(targets)
        match settings.return_baseline:
            case "critic":
                advantages = returns.generalized_advantages(
                    rollout.rewards, values, settings.gamma, settings.gae_lambda
                )
                targets = advantages + values
            case "moving-average":
                advantages = targets - average[:, None]
            case "leave-one-out":
                advantages = returns.leave_one_out(targets)
            case _:
                advantages = targets
        return Samples(steps, rollout.actions, values, rollout.log_probabilities, advantages, targets)


class REINFORCE(WholeEpisodes, OnPolicyAlgorithm):
    """One step up the Monte Carlo policy gradient (Williams 1992) for each rollout."""

    def __init__(self, policy: ActorCritic, arenas: Sequence[Arena], settings: TrainSettings):
        super().__init__(policy, arenas, settings, n_steps=1, use_sde=False, sde_sample_freq=-1)

    def train(self) -> None:
        """Update the policy from the buffer."""
        self._update_learning_rate(self.policy.optimizer)
        (samples,) = self.rollout_buffer.get()
        values, log_probabilities, entropies = self.policy.evaluate_actions(
            samples.observations, samples.actions
        )
        advantages = samples.advantages
        if self.normalize_advantage:
            # Only scaled: centring would put the batch's mean in the baseline's place.
            advantages = advantages / (advantages.square().mean().sqrt() + 1e-8)
        policy_loss = -(advantages * log_probabilities).mean()
        value_loss = (samples.returns - values).square().mean()
        entropy_loss = -entropies.mean()

        self.policy.optimizer.zero_grad()
        (policy_loss + self.vf_coef * value_loss + self.ent_coef * entropy_loss).backward()
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
        self.policy.optimizer.step()

        self.logger.record("train/policy_loss", policy_loss.item())
        self.logger.record("train/value_loss", value_loss.item())
        self.logger.record("train/entropy_loss", entropy_loss.item())


class A2C(WholeEpisodes, stable_baselines3.A2C):
    """Stable-Baselines3's A2C on whole episodes."""


class PPO(WholeEpisodes, stable_baselines3.PPO):
    """Stable-Baselines3's PPO on whole episodes."""

    steps_once = False

    def __init__(self, policy: ActorCritic, arenas: Sequence[Arena], settings: TrainSettings):
        super().__init__(policy, arenas, settings, n_epochs=settings.n_epochs, batch_size=settings.batch_size)
        self.clip_range = FloatSchedule(settings.clip_range)


Algorithm = WholeEpisodes | Evolution
ALGORITHMS: dict[str, type[Algorithm]] = {"reinforce": REINFORCE, "a2c": A2C, "ppo": PPO, "es": Evolution}
