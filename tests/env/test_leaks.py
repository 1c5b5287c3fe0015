import gc
from dataclasses import replace
from types import FunctionType, ModuleType

import numpy as np
import pytest
import torch

import galgym
from galgym.env.episode import Episode
from galgym.env.options import EnvOptions
from galgym.env.protocols import PROTOCOLS
from galgym.env.seeds import Seed
from galgym.graphs import Graph

ARRAYS = (
    "features",
    "edge_index",
    "edge_weight",
    "labels",
    "candidates",
    "probabilities",
    "picked",
    "pagerank",
)


def record(graph, options, problem):
    """On a fixed problem: what an agent sees and picks, the rewards, the scores, the revealed nodes."""
    episode = Episode(graph, options)
    episode.reset([problem.start.seed], {problem.start.seed: problem})
    view, seen, outcomes = episode.learner.views()[0], [], []
    while True:
        state = episode.state()[0].numpy()
        seen.append([state, *(getattr(view, name).copy() for name in ARRAYS)])
        if episode.done:
            return seen, [each.rewards.item() for each in outcomes], outcomes[-1].scores, view.labels >= 0
        outcomes.append(episode.step(torch.tensor([np.where(view.candidates, state.sum(1), -1).argmax()])))


def relabelled(graph, changed):
    return replace(graph, labels=np.where(changed, (graph.labels + 1) % graph.num_classes, graph.labels))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_labels_that_were_never_revealed_change_no_observation_weight_or_pick(
    small_graph, purifier, protocol
):
    options = EnvOptions.of(
        noise="random:0.5",
        purifier=purifier,
        purify_every=3,
        state=["extended", "gpa"],
        reward="dense",
        protocol=replace(PROTOCOLS[protocol], final_epochs=30),
        budget=7,
    )
    problem = Episode(small_graph, options).problems.draw(Seed(0))
    seen, rewards, scores, revealed = record(small_graph, options, problem)

    other_seen, other_rewards, *_ = record(relabelled(small_graph, ~revealed), options, problem)
    np.testing.assert_equal(other_seen, seen)
    assert other_rewards != rewards

    unrewarded = ~revealed & ~np.isin(np.arange(200), problem.validation)
    _, other_rewards, other_scores, _ = record(relabelled(small_graph, unrewarded), options, problem)
    assert other_rewards == rewards
    assert other_scores["test_micro_f1"] != scores["test_micro_f1"]


def test_no_reference_leads_from_a_view_to_the_labels_or_the_clean_graph(small_graph, play):
    env = galgym.make(graph=small_graph, noise="random:1", state="extended", score_on="clean", budget=3)
    play(env)
    reached, waiting = {}, [env.view]
    while waiting:
        item = waiting.pop()
        if id(item) not in reached and not isinstance(item, type | ModuleType | FunctionType):
            reached[id(item)] = item
            waiting += gc.get_referents(item)
    assert id(env.view.adjacency) in reached  # the walk goes deep enough to mean something
    assert id(env.episode.problems.clean) not in reached
    assert not any(isinstance(item, Graph | Episode) for item in reached.values())
    arrays = [item for item in reached.values() if isinstance(item, np.ndarray | torch.Tensor)]
    assert not any(np.array_equal(array, small_graph.labels) for array in arrays if array.shape == (200,))


def test_the_view_is_read_only(awkward_graph):
    env = galgym.make(graph=awkward_graph)
    env.reset(seed=0)
    view = env.view
    for array in (
        *(getattr(view, name) for name in ARRAYS),
        view.adjacency.data,
        view.normalized_adjacency.data,
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_added_edges_cannot_be_told_by_their_weights(awkward_graph):
    env = galgym.make(graph=awkward_graph, noise="random:1")
    env.reset(seed=0)
    noisy = env.view.adjacency.toarray()
    np.testing.assert_array_equal(noisy[tuple(awkward_graph.edges)], awkward_graph.weights)
    noisy[tuple(awkward_graph.edge_index)] = 0
    added = noisy[noisy > 0]
    assert len(added) == 2 * awkward_graph.num_edges and np.isin(added, awkward_graph.weights).all()
    assert added.std() == pytest.approx(awkward_graph.weights.std(), rel=0.2)


def test_noise_on_a_graph_with_structural_features_is_refused(small_graph):
    data = small_graph.to_pyg()
    data.num_nodes, data.x = small_graph.num_nodes, None
    with pytest.raises(galgym.InputError, match="give the clean graph away"):
        galgym.make(graph=data, noise="random:0.5")
