"""Returns, and what each baseline takes from them. Tensors are [T, B]: steps by episodes."""

import torch
from torch import Tensor

MOVING_AVERAGE_RATE = 0.2  # the weight of the newest update


def discounted(rewards: Tensor, discount: float) -> Tensor:
    """Each step's discounted sum of the rewards from it on."""
    sums = rewards.clone()
    for step in reversed(range(len(rewards) - 1)):
        sums[step] += discount * sums[step + 1]
    return sums


def moved(average: Tensor, returns: Tensor) -> Tensor:
    """[T]: the moving average after these returns."""
    return average.lerp(returns.mean(1), MOVING_AVERAGE_RATE)


def leave_one_out(returns: Tensor) -> Tensor:
    """Each return less the mean of the other episodes'."""
    return returns - (returns.sum(1, keepdim=True) - returns) / (returns.shape[1] - 1)


def generalized_advantages(rewards: Tensor, values: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """GAE (Schulman et al. 2016) for episodes that end on the last step."""
    following = torch.cat([values[1:], torch.zeros_like(values[:1])])
    return discounted(rewards + gamma * following - values, gamma * gae_lambda)
