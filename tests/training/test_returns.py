import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer

from galgym.training import returns
from galgym.training.actor_critic import sample

REWARDS, VALUES = torch.rand(2, 6, 4, generator=torch.Generator().manual_seed(0))


def test_discounted_returns_are_their_sum():
    expected = [sum(0.9**k * reward for k, reward in enumerate(REWARDS[step:])) for step in range(6)]
    torch.testing.assert_close(returns.discounted(REWARDS, 0.9), torch.stack(expected))


def test_leave_one_out_takes_the_mean_of_the_others():
    expected = [REWARDS[:, k] - REWARDS[:, torch.arange(4) != k].mean(1) for k in range(4)]
    torch.testing.assert_close(returns.leave_one_out(REWARDS), torch.stack(expected, 1))


@pytest.mark.parametrize(("gamma", "gae_lambda"), [(1, 1), (0.9, 0.7), (1, 0)])
def test_generalized_advantages_are_stable_baselines3s(gamma, gae_lambda):
    buffer = RolloutBuffer(6, spaces.Discrete(2), spaces.Discrete(2), "cpu", gae_lambda, gamma, n_envs=4)
    buffer.rewards, buffer.values = REWARDS.numpy(), VALUES.numpy()
    buffer.compute_returns_and_advantage(torch.ones(4), dones=np.ones(4, bool))
    ours = returns.generalized_advantages(REWARDS, VALUES, gamma, gae_lambda)
    np.testing.assert_allclose(ours, buffer.advantages, atol=1e-5)


def test_sampling_follows_the_probabilities_and_never_takes_a_masked_node():
    probabilities = torch.tensor([0, 0.2, 0, 0.5, 0.3, 0])
    uniform = torch.linspace(0, 1 - 1e-12, 1000, dtype=torch.float64)[:, None]
    shares = sample(probabilities.log().expand(1000, -1), uniform).bincount(minlength=6) / 1000
    torch.testing.assert_close(shares, probabilities, atol=2e-3, rtol=0)
    assert not shares[probabilities == 0].any()
