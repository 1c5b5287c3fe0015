"""Your own policy network, trained by galgym's algorithms.

galgym train --graphs synthetic1 synthetic2 --network agents/custom_network.py:TwoHops
"""

import torch
from torch import Tensor, nn
from torch_geometric.nn import TAGConv

import galgym


class TwoHops(nn.Module):
    """From the state [N, F] to node embeddings; galgym adds the score, the mask and the critic.

    A batch arrives as one graph of many components, so keep to layers that follow edges.
    """

    def __init__(self, num_columns: int, hidden: int = 16):
        super().__init__()
        self.convolution = TAGConv(num_columns, hidden, K=2)

    def forward(self, state: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
        return torch.cat([state, self.convolution(state, edge_index, edge_weight).tanh()], dim=1)


if __name__ == "__main__":
    trained = galgym.train(["synthetic1", "synthetic2"], network=TwoHops, episodes=600, progress=True)

    # A policy file holds weights and no code, so loading it takes the network again.
    loaded = galgym.load_policy(trained.name, network=TwoHops)
    episodes = galgym.evaluate(["random", loaded], graphs=["synthetic3"], seeds=10)
    print(galgym.summarize(episodes).to_string())
