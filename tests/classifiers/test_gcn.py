"""The fast GCN against PyG's layers under autograd and torch's Adam."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch_geometric.nn import GCNConv

from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.features import Features
from galgym.classifiers.gcn import FastGCN

N, D, C = 60, 40, 4
CPU = torch.device("cpu")
SETTINGS = {
    "gpa": ClassifierSettings(hidden=8),
    "standard": ClassifierSettings(
        hidden=8, dropout=0.5, learning_rate=0.01, standard=True, warm_up_labels=0
    ),
}


def features_of(kind, device=CPU):
    """The features, and the dense matrix that they should stand for. Node 1 has none."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N, D)) if kind == "dense" else rng.random((N, D)) * (rng.random((N, D)) < 0.08)
    x[1] = 0
    x = x.astype(np.float32)
    centred = kind == "centred"
    features = Features(x if kind == "dense" else csr_array(x), device, row_sum=centred, centre=centred)
    if centred:
        x = x / np.maximum(x.sum(1, keepdims=True), 1e-12)
        x = x - x.mean(0)
    return features, torch.tensor(x)


def weighted_graph(seed):
    """Dense weights. Node 0 is isolated and node 2 is a hub."""
    rng = np.random.default_rng(seed)
    present = rng.random((N, N)) < 0.06
    present[2] = rng.random(N) < 0.7
    upper = np.triu(present * rng.uniform(0.1, 2, (N, N)), 1)
    upper[0] = 0
    return torch.tensor(upper + upper.T, dtype=torch.float32)


def batch_of(graphs, device=CPU):
    edges = {id(a): WeightedEdges.from_pairs(N, a.nonzero().T, a[a > 0], "test") for a in graphs}
    return Adjacency([edges[id(a)] for a in graphs], device)


def started(features, settings, seeds):
    gcn = FastGCN(features, C, settings)
    gcn.reset([np.random.default_rng(seed) for seed in seeds])
    return gcn


def lessons(count, length=13):
    rng = np.random.default_rng(1)
    nodes = np.stack([[0, 1, 2, *rng.permutation(np.arange(3, N))[: length - 3]] for _ in range(count)])
    return torch.tensor(rng.permuted(nodes, axis=1)), torch.tensor(rng.integers(C, size=nodes.shape))


class Reference:
    """One episode in plain PyG, from the same start and under the same dropout masks."""

    def __init__(self, features, x, settings, seed):
        twin = started(features, settings, [seed])
        self.x, self.settings, self.dropout = x, settings, twin.dropout
        self.layers = [
            GCNConv(*shape, bias=settings.standard) for shape in ((D, settings.hidden), (settings.hidden, C))
        ]
        for layer, weight in zip(self.layers, twin.parameters, strict=False):
            layer.lin.weight.data = weight[0].T.clone()
        self.optimizer = torch.optim.Adam(
            torch.nn.ModuleList(self.layers).parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
        )

    @property
    def parameters(self):
        biases = [layer.bias[None] for layer in self.layers if self.settings.standard]
        return [layer.lin.weight.T for layer in self.layers] + biases

    def logits(self, a, mask=1):
        edges = a.nonzero().T, a[a > 0]
        return self.layers[1](self.layers[0](self.x, *edges).relu() * mask, *edges)

    def fit(self, a, nodes, classes, epochs):
        nodes, classes = nodes[classes >= 0], classes[classes >= 0]
        warm_up = self.settings.warm_up_labels
        scale = min(len(nodes), warm_up) / warm_up if warm_up else 1
        for _ in range(epochs):
            logits = self.logits(a, self.dropout.next_mask(torch.zeros(N, dtype=int), torch.arange(N)))
            self.optimizer.zero_grad()
            (scale * torch.nn.functional.cross_entropy(logits[nodes], classes)).backward()
            self.optimizer.step()


@pytest.mark.parametrize("kind", ["dense", "sparse", "centred"])
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("graph_seeds", [[0], [0, 0, 0], [0, 1, 0]], ids=["single", "shared", "differing"])
@pytest.mark.parametrize("cutting_cost", [-0.999, 1000], ids=["cut", "uncut"])
def test_outputs_and_updates_equal_autograd(kind, settings, graph_seeds, cutting_cost, monkeypatch):
    monkeypatch.setattr("galgym.classifiers.first_layer.CUTTING_COST", cutting_cost)
    features, x = features_of(kind)
    seeds = range(len(graph_seeds))
    gcn, references = started(features, settings, seeds), [Reference(features, x, settings, s) for s in seeds]
    nodes, classes = lessons(len(seeds))
    classes[-1, 3] = -1  # an answer that never came

    for shift, counts in ((0, range(1, 8)), (5, range(8, 14))):  # a purifier changes the graphs halfway
        distinct = {seed: weighted_graph(seed + shift) for seed in graph_seeds}
        graphs = [distinct[seed] for seed in graph_seeds]
        adjacency = batch_of(graphs)
        for count in counts:
            epochs = 4 if count == 13 else 1
            gcn.fit(adjacency, nodes[:, :count], classes[:, :count], epochs)
            for k, reference in enumerate(references):
                reference.fit(graphs[k], nodes[k, :count], classes[k, :count], epochs)
            if count % 3:  # training must not depend on whether a prediction came before it
                expected = [each.logits(a) for each, a in zip(references, graphs, strict=True)]
                torch.testing.assert_close(gcn.logits(adjacency), torch.stack(expected), atol=5e-4, rtol=1e-3)

    for k, reference in enumerate(references):
        for ours, theirs in zip(gcn.parameters, reference.parameters, strict=True):
            torch.testing.assert_close(ours[k], theirs, atol=5e-4, rtol=1e-3)


def test_a_graph_predicted_in_blocks_equals_one_predicted_whole(monkeypatch):
    def logits():
        gcn = started(features_of("dense")[0], SETTINGS["standard"], [0, 1])
        adjacency = batch_of([weighted_graph(0), weighted_graph(1)])
        gcn.fit(adjacency, *lessons(2), 3)
        return gcn.logits(adjacency)

    whole = logits()
    monkeypatch.setattr("galgym.classifiers.first_layer.BLOCK_NODES", 7)
    torch.testing.assert_close(logits(), whole)


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_reset_forgets_the_episodes_before(kind):
    features, settings = features_of(kind)[0], SETTINGS["standard"]
    used = started(features, settings, [7, 8])
    used.fit(batch_of([weighted_graph(1)] * 2), *lessons(2, length=9), 3)
    used.logits(batch_of([weighted_graph(1)] * 2))
    used.fit(batch_of([weighted_graph(1)] * 2), *lessons(2, length=9), 3)  # put off, and never due
    used.reset([np.random.default_rng(0)])
    fresh, adjacency = started(features, settings, [0]), batch_of([weighted_graph(0)])
    for gcn in (used, fresh):
        gcn.fit(adjacency, *lessons(1), 3)
    assert torch.equal(used.logits(adjacency), fresh.logits(adjacency))


@pytest.mark.parametrize(
    ("name", "bounds"),
    [("gpa", [8**-0.5, C**-0.5]), ("standard", [(6 / (D + 8)) ** 0.5, (6 / (8 + C)) ** 0.5, 0, 0])],
)
def test_weights_start_uniform_within_the_stated_bounds(name, bounds):
    gcn = started(features_of("dense")[0], SETTINGS[name], range(40))
    for weight, bound in zip(gcn.parameters, bounds, strict=True):
        assert (weight.min(), weight.max()) == pytest.approx((-bound, bound), rel=0.02)
        assert weight.std() == pytest.approx(bound / 3**0.5, rel=0.05)


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_dropout_is_independent_across_nodes_units_epochs_and_episodes(rate):
    settings = ClassifierSettings(hidden=32, dropout=rate)
    dropout = started(features_of("dense")[0], settings, [0, 1]).dropout
    rows = torch.cartesian_prod(torch.arange(2), torch.arange(N)).T
    masks = torch.stack([dropout.next_mask(*rows).view(2, N, -1) for _ in range(300)])
    assert masks.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    dropped = (masks == 0).float()
    assert dropped.mean() == pytest.approx(rate, abs=0.005)
    for axis in range(4):
        assert (dropped * dropped.roll(1, axis)).mean() == pytest.approx(rate**2, abs=0.005)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("kind", ["dense", "sparse", "centred"])
@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_cuda_equals_the_cpu(kind, settings):
    logits = []
    for device in (CPU, torch.device("cuda", 0)):
        gcn = started(features_of(kind, device)[0], replace(settings, dropout=0), [0, 1])
        adjacency = batch_of([weighted_graph(0), weighted_graph(1)], device)
        gcn.fit(adjacency, *(each.to(device) for each in lessons(2)), 10)
        logits.append(gcn.logits(adjacency).cpu())
    torch.testing.assert_close(*logits, atol=2e-3, rtol=2e-3)
