"""An evolution strategy (Salimans et al. 2017) on the policy's linear term.

It scores greedy picks, which are what evaluation uses, and a few weights take far fewer episodes this way
than by a policy gradient, which must share one return among all of an episode's picks.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from galgym.agents.networks import PACE, GraphNetwork
from galgym.env.seeds import Space
from galgym.errors import InputError
from galgym.training.actor_critic import ActorCritic
from galgym.training.rollouts import Arena
from galgym.training.settings import TrainSettings

SPREAD = 0.12  # of each weight's trial change, over the length of the weights


class Evolution:
    """Tries each change of the weights and its opposite on one problem, and moves towards the better."""

    def __init__(self, policy: ActorCritic, arenas: Sequence[Arena], settings: TrainSettings):
        if not isinstance(policy.network, GraphNetwork):
            raise InputError("the algo es needs a built-in network, whose linear term it trains")
        self.policy = policy
        self.arenas = arenas
        self.settings = settings
        self.average_returns: dict[int, Tensor] = {}  # the opposite change is the baseline
        self._network = policy.network
        columns, started = arenas[0].episode.options.state.names, settings.heuristic
        self._searched = np.array([not started or name in started for name in columns])

    def collect(self, update: int) -> dict[str, float]:
        """Play the trials of an update, which its number and the seed fix. Returns figures."""
        pairs, weights = self.settings.episodes_a_graph // 2, self._network.direct.detach()
        rng = np.random.default_rng([self.settings.seed, update])
        self._length = float(weights.norm()) or 1.0
        self._update = update
        directions, gains, figures = [], [], {}
        for index, arena in enumerate(self.arenas):
            direction = weights.new_tensor(rng.normal(size=(pairs, len(weights))) * self._searched)
            first = (update * len(self.arenas) + index) * pairs
            changes = PACE * SPREAD * self._length * torch.cat([direction, -direction])
            returns, _ = arena.greedy(
                self._network, Space.TRAINING, [*range(first, first + pairs)] * 2, changes
            )
            directions.append(direction)
            gains.append((returns[:pairs] - returns[pairs:]).float())
            figures[f"return/{arena.name}"] = returns.mean().item()
        self._directions, self._gains = torch.cat(directions), torch.cat(gains)
        return figures | {"train/return": float(np.mean(list(figures.values())))}

    @torch.no_grad()
    def improve(self) -> dict[str, float]:
        """Move the weights along the trials, each by what it gained."""
        gains = self._gains / (self._gains.square().mean().sqrt() + 1e-8)
        step = self.settings.step_size_at(self._update) * self._length
        self._network.direct.add_(gains @ self._directions, alpha=step / len(gains))
        return {}
