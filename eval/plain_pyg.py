"""The default episode as it is usually written with PyG. Speeds are given as multiples of this loop's."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import degree


class GCN(nn.Module):
    def __init__(self, num_features: int, num_classes: int):
        super().__init__()
        self.inner = GCNConv(num_features, 64, cached=True, bias=False)
        self.outer = GCNConv(64, num_classes, cached=True, bias=False)

    def forward(self, data: Data) -> Tensor:
        hidden = functional.dropout(self.inner(data.x, data.edge_index).relu(), 0.2, self.training)
        return self.outer(hidden, data.edge_index)


class PlainEpisode:
    """One classifier on one graph, and the running columns of its state."""

    def __init__(self, data: Data):
        self.data = data
        self.num_classes = int(data.y.max()) + 1
        self.model = GCN(data.num_features, self.num_classes).to(data.x.device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.03, weight_decay=5e-4)
        self.directions = functional.normalize(data.x)
        self.degree = degree(data.edge_index[0], data.num_nodes)
        self.labeled, self.cosine, self.shared = (torch.zeros_like(self.degree) for _ in range(3))

    def epoch(self, nodes: Tensor) -> None:
        loss = functional.cross_entropy(self.model.train()(self.data)[nodes], self.data.y[nodes])
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    @torch.no_grad()
    def state_after(self, node: Tensor) -> Tensor:
        sources, targets = self.data.edge_index
        is_neighbour = torch.zeros_like(self.degree).index_fill_(0, targets[sources == node], 1)
        self.shared = self.shared.maximum(
            torch.zeros_like(self.degree).index_add_(0, targets, is_neighbour[sources])
        )
        self.cosine = self.cosine.maximum(self.directions @ self.directions[node])
        self.labeled[node] = 1
        probabilities = self.model.eval()(self.data).softmax(1)
        entropy = torch.special.entr(probabilities).sum(1) / math.log(self.num_classes)
        ranked = probabilities.sort(1, descending=True).values
        dissimilarities = (1 / (1 + self.cosine), 1 / (1 + self.shared))
        return torch.column_stack([self.degree, entropy, ranked, self.labeled, *dissimilarities]).cpu()


def play(data: Data, budget: int, final_epochs: int = 35) -> float:
    """Random picks, an epoch and a state after each, then the final epochs. Returns the accuracy."""
    episode = PlainEpisode(data)
    picks = torch.randperm(data.num_nodes, device=data.x.device)[:budget]
    for count in range(1, budget + 1):
        episode.epoch(picks[:count])
        episode.state_after(picks[count - 1])
    for _ in range(final_epochs):
        episode.epoch(picks)
    with torch.no_grad():
        return (episode.model.eval()(data).argmax(1) == data.y).float().mean().item()
