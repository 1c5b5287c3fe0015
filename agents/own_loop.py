"""A training loop of your own on the vector env: REINFORCE for a linear score of the state's columns.

python agents/own_loop.py
"""

import numpy as np
import torch
from torch import Tensor, nn

import galgym


class LinearPolicy(nn.Module):
    """Scores each node by its own row of the state, so it fits any graph."""

    def __init__(self, num_columns: int):
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(num_columns))

    def forward(self, state: np.ndarray, candidates: np.ndarray) -> Tensor:
        return torch.where(torch.tensor(candidates), torch.from_numpy(state) @ self.weights, -torch.inf)

    def act(self, state: np.ndarray, view: galgym.View) -> int:
        return int(self(state, view.candidates).argmax())


def train(graph: str, episodes: int, num_envs: int = 10) -> LinearPolicy:
    envs = galgym.make_vec("NoisyGraphAL-v0", num_envs=num_envs, graph=graph)
    policy = LinearPolicy(len(envs.state_columns))
    optimizer = torch.optim.Adam(policy.parameters(), lr=0.2)

    state, _ = envs.reset(seed=1000)  # clear of the seeds that `evaluate` plays, which count from 0
    for _ in range(episodes // num_envs):
        log_probabilities, returns = torch.zeros(num_envs), torch.zeros(num_envs)
        for _ in range(envs.budget):  # the episodes end together, and reset themselves
            choice = torch.distributions.Categorical(logits=policy(state, envs.action_masks()))
            nodes = choice.sample()
            state, rewards, *_ = envs.step(nodes)
            log_probabilities += choice.log_prob(nodes)
            returns += torch.from_numpy(rewards)

        optimizer.zero_grad()
        (-(returns - returns.mean()) * log_probabilities).mean().backward()
        optimizer.step()
    return policy


if __name__ == "__main__":
    torch.manual_seed(0)
    policy = train("synthetic1", episodes=600)
    episodes = galgym.evaluate(["random", policy], graphs=["synthetic3"], seeds=10)
    print(galgym.summarize(episodes).to_string())
