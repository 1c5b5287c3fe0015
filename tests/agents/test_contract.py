"""What every built-in agent must do, whatever its method."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import random_array

from galgym.agents.registry import AGENTS
from galgym.env.episode import Episode
from galgym.env.seeds import Seed
from galgym.evaluation.entrants import Entrant
from galgym.graphs import Graph

pytestmark = pytest.mark.parametrize("name", AGENTS)


def picks(entrant, graph, seed=0, answered=True):
    """Play one episode, checking that each pick is a candidate and that the whole budget is spent."""
    episode = Episode(graph, entrant.options)
    episode.reset([Seed(seed)])
    view, nodes = episode.learner.views()[0], []
    if hasattr(entrant.agent, "reset"):
        entrant.agent.reset(view)
    while view.budget_left:
        node = entrant.agent.act(episode.state()[0].numpy(), view)
        assert type(node) is int
        assert node >= 0 and view.candidates[node]
        episode.learner.label(torch.tensor([node]), torch.tensor([graph.labels[node] if answered else -1]))
        nodes.append(node)
    assert len(set(nodes)) == view.budget
    return nodes


def awkward_graph(kind):
    rng = np.random.default_rng(0)
    size = 10 if kind == "tiny" else 30
    edges, weights = rng.integers(size - 3, size=(2, 2 * size)), None  # the last three are isolated
    features = rng.normal(size=(size, 1 if kind == "tiny" else 5))
    if kind == "no edges":
        edges = edges[:, :0]
    elif kind == "complete, featureless":
        edges, features = np.array(np.triu_indices(size, 1)), np.zeros((size, 4))
    elif kind == "weighted, sparse":
        weights, features = rng.choice([0, 0.1, 7], 2 * size), random_array((size, 40), density=0.03, rng=0)
    return Graph.from_arrays(edges, features, np.arange(size) % 3, weights=weights)


def test_a_seed_repeats_its_picks_whatever_came_before(name, small_graph):
    entrant = Entrant.of(name, protocol="galclean", noise="random:0.5", budget=12)
    first = picks(entrant, small_graph)
    assert picks(entrant, small_graph, seed=1) != first
    torch.rand(1)
    with torch.no_grad():
        assert picks(entrant, small_graph) == first


def test_unrevealed_labels_change_nothing(name, small_graph):
    entrant = Entrant.of(name, budget=12)
    nodes = picks(entrant, small_graph)
    labels = (small_graph.labels + np.arange(small_graph.num_nodes)) % small_graph.num_classes
    labels[nodes] = small_graph.labels[nodes]
    assert picks(entrant, replace(small_graph, labels=labels)) == nodes
    assert not getattr(entrant.agent, "uses_validation", False)


def test_picks_need_no_answer(name, small_graph):
    picks(Entrant.of(name, budget=12), small_graph, answered=False)


@pytest.mark.parametrize(
    ("kind", "budget"),
    [("tiny", 4), ("no edges", 1), ("complete, featureless", 12), ("weighted, sparse", 12)],
)
def test_awkward_graphs_down_to_the_last_candidate(name, kind, budget):
    picks(Entrant.of(name, budget=budget), awkward_graph(kind))
