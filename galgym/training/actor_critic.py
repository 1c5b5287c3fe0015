"""The policy as Stable-Baselines3's `train()` calls it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from galgym.agents.networks import Network, Observation
from galgym.training.settings import TrainSettings

CRITIC_SCALE = 0.01  # the spread of returns, which are F1 scores, around their moving average


@dataclass(frozen=True)
class Step:
    """One stored step of B episodes.

    Attributes:
        observation: What the network saw.
        average_return: The moving average of the return from this step on this graph.
        acted: The log-probabilities [B, N] that the picks were drawn from, if autograd has kept their graph.
    """

    observation: Observation
    average_return: Tensor
    acted: Tensor | None = None


def new_critic(num_columns: int) -> nn.Module:
    """A value from the columns' means over the nodes, which mean the same on any graph."""
    critic = nn.Sequential(nn.Linear(num_columns, 32), nn.Tanh(), nn.Linear(32, 1))
    for weight in critic[-1].parameters():
        nn.init.zeros_(weight)
    return critic


def sample(log_probabilities: Tensor, uniform: Tensor) -> Tensor:
    """One node from each of B distributions, by inverting its cumulative sum at `uniform` [B, 1]."""
    # Here and below softmax stands for exp, which is ten times slower on the masked nodes' huge negatives.
    cumulative = log_probabilities.softmax(1).cumsum(1, dtype=torch.float64)
    return torch.searchsorted(cumulative, uniform * cumulative[:, -1:], right=True)[:, 0]


class ActorCritic(nn.Module):
    """A scoring network, and a critic that learns how a state departs from the average return."""

    def __init__(self, network: Network, critic: nn.Module | None, settings: TrainSettings):
        super().__init__()
        self.network = network
        self.critic = critic
        # A short memory, since gradients shrink as the shortlist narrows.
        self.optimizer = torch.optim.Adam(self.parameters(), settings.step_size, betas=(0.8, 0.95))
        self._rewards_entropy = settings.ent_coef > 0

    def set_training_mode(self, mode: bool) -> None:
        """Stay in evaluation mode: under dropout, an update would not see the policy that acted."""
        self.eval()

    def values(self, steps: Sequence[Step]) -> Tensor:
        """[steps · B]."""
        summaries = torch.cat([step.observation.summary for step in steps])
        averages = torch.cat([step.average_return.expand(len(step.observation.summary)) for step in steps])
        return averages if self.critic is None else averages + CRITIC_SCALE * self.critic(summaries)[:, 0]

    def evaluate_actions(self, steps: Sequence[Step], actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The values, log-probabilities and entropies of stored steps, each [steps · B]."""
        chosen, entropies = [], []
        for step, nodes in zip(steps, actions.view(len(steps), -1, 1), strict=True):
            log_probabilities = step.acted
            if log_probabilities is None:
                log_probabilities = self.network(step.observation).log_softmax(1)
            chosen.append(log_probabilities.gather(1, nodes)[:, 0])
            with torch.set_grad_enabled(self._rewards_entropy and torch.is_grad_enabled()):
                entropies.append(-(log_probabilities.softmax(1) * log_probabilities).sum(1))
        return self.values(steps), torch.cat(chosen), torch.cat(entropies)
