"""Playing a network on a batch of episodes: sampled for training, greedy for validation."""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from galgym.agents.networks import MASKED, Network, Observation
from galgym.env.episode import Episode
from galgym.env.problems import Problem
from galgym.env.seeds import Seed, Space
from galgym.training.actor_critic import sample


class Rollout(NamedTuple):
    """T steps of B episodes."""

    observations: list[Observation]
    distributions: list[Tensor | None]  # log-probabilities [B, N], if their gradient was asked for
    actions: Tensor  # [T, B]
    log_probabilities: Tensor  # [T, B]
    rewards: Tensor  # [T, B]


class Arena:
    """One graph to play on, and the problems that it poses. Another thread stops it by `is_cancelled`."""

    def __init__(self, episode: Episode, seed: int, problem_pool: int):
        self.episode = episode
        self.name = episode.graph.name
        self.is_cancelled = False
        self._seed = seed
        # Problems are reused only where a purifier's work would be saved by it.
        is_reusable = episode.options.purifier is not None and episode.options.purify_every == "once"
        self._pool = problem_pool if is_reusable else 0
        self._kept: dict[Seed, Problem] = {}

    @torch.no_grad()
    def explore(
        self,
        network: Network,
        numbers: Sequence[int],
        shortlist: int,
        draws: np.ndarray,
        *,
        with_gradient: bool = False,
    ) -> Rollout:
        """Sample picks among the `shortlist` best candidates, on the training problems of these numbers.

        `draws` [T, B, 1], uniform from 0 to 1, decide the samples.
        """
        self._begin(Space.TRAINING, numbers)
        observations, distributions, steps = [], [], []
        for uniform in torch.from_numpy(draws).to(self.episode.options.device):
            observation = self._observe(network)
            with torch.set_grad_enabled(with_gradient):
                scores = network(observation)
                observation = _shortlisted(observation, scores.detach(), shortlist)
                log_probabilities = scores.where(observation.candidates, MASKED).log_softmax(1)
            observations.append(observation)
            distributions.append(log_probabilities if with_gradient else None)
            nodes = sample(log_probabilities, uniform)
            rewards = self.episode.step(nodes).rewards.float()
            steps.append((nodes, log_probabilities.gather(1, nodes[:, None])[:, 0], rewards))
        return Rollout(observations, distributions, *map(torch.stack, zip(*steps, strict=True)))

    @torch.no_grad()
    def greedy(
        self, network: Network, space: Space, numbers: Sequence[int], changes: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The returns and validation micro-F1, each [B], of the best picks on the problems of these numbers.

        `changes` [B, F] adds a linear term of its own to each episode's scores.
        """
        self._begin(space, numbers)
        rewards = []
        while not self.episode.done:
            observation = self._observe(network)
            scores = network(observation)
            if changes is not None:
                scores += (changes[:, None] @ observation.inputs.mT)[:, 0]
            outcome = self.episode.step(scores.argmax(1))
            rewards.append(outcome.rewards)
        return torch.stack(rewards).sum(0), outcome.scores["val_micro_f1"]

    def greedy_f1(self, network: Network, count: int, batch_size: int) -> float:
        """The mean validation micro-F1 of the best picks, on the first `count` checkpoint problems."""
        batches = (range(first, min(first + batch_size, count)) for first in range(0, count, batch_size))
        return (
            torch.cat([self.greedy(network, Space.CHECKPOINT, batch)[1] for batch in batches]).mean().item()
        )

    def _observe(self, network: Network) -> Observation:
        if self.is_cancelled:
            raise CancelledError
        learner = self.episode.learner
        return network.observe(
            self.episode.options.state.by_column(learner), learner.adjacency, learner.candidates
        )

    def _begin(self, space: Space, numbers: Sequence[int]) -> None:
        is_pooled = self._pool and space == Space.TRAINING
        seeds = [Seed(self._seed, space, number % self._pool if is_pooled else number) for number in numbers]
        self.episode.reset(seeds, self._kept if self._pool else None)


def _shortlisted(observation: Observation, scores: Tensor, count: int) -> Observation:
    """With only the `count` best candidates left."""
    if count >= scores.shape[1]:
        return observation
    least = scores.topk(count, sorted=False).values.amin(1, keepdim=True)
    return observation._replace(candidates=observation.candidates & (scores >= least))
