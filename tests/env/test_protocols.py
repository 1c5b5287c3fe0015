"""Splits, budgets, preprocessing, rewards and the final score."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score
from torch_geometric.nn import GCNConv

import galgym
from galgym import ClassifierSettings, Protocol
from galgym.classifiers.gcn import FastGCN
from galgym.env import scores
from galgym.env.protocols import PROTOCOLS
from galgym.graphs import Graph, block_model


@pytest.fixture
def fits(monkeypatch):
    """Records the fast GCN's every lesson as (hidden width, labels, epochs)."""
    calls, fit = [], FastGCN.fit

    def recorded(self, adjacency, nodes, classes, epochs):
        calls.append((self.parameters[0].shape[-1], nodes.shape[1], epochs))
        fit(self, adjacency, nodes, classes, epochs)

    monkeypatch.setattr(FastGCN, "fit", recorded)
    return calls


@pytest.mark.parametrize(
    ("protocol", "num_nodes", "initial", "validation", "test", "budget"),
    [
        ("gpa", 3000, 0, 500, 1000, 20),
        ("gpa", 500, 0, 100, 200, 20),
        ("galclean", 3000, 2, 50, 1000, 32),
        ("galclean", 500, 2, 10, 200, 32),
        (Protocol(initial_per_class=1, validation=100, test=50, budget="3C"), 500, 1, 20, 10, 12),
    ],
)
def test_the_split_partitions_the_nodes(protocol, num_nodes, initial, validation, test, budget):
    graph = block_model(num_nodes, 4, 0, num_features=4)
    env = galgym.make(graph=graph, protocol=protocol, state=[])
    env.reset(seed=0)
    problem, given = env.episode.current[0], np.flatnonzero(env.view.labels >= 0)
    assert (len(problem.validation), len(problem.test), env.budget) == (validation, test, budget)
    assert np.bincount(graph.labels[given], minlength=4).tolist() == [initial] * 4
    np.testing.assert_array_equal(env.view.labels[given], graph.labels[given])
    parts = [given, problem.validation, problem.test, np.flatnonzero(env.view.candidates)]
    np.testing.assert_array_equal(np.sort(np.concatenate(parts)), np.arange(num_nodes))


def test_nodes_of_unknown_class_are_in_no_split(small_graph):
    graph = replace(small_graph, labels=np.where(np.arange(200) < 100, -1, small_graph.labels))
    env = galgym.make(graph=graph)
    env.reset(seed=0)
    problem = env.episode.current[0]
    used = np.concatenate([problem.validation, problem.test, np.flatnonzero(env.view.candidates)])
    np.testing.assert_array_equal(np.sort(used), np.arange(100, 200))


@pytest.mark.parametrize(
    ("options", "budget"),
    [
        ({}, 50),
        ({"protocol": "galclean"}, 24),
        ({"budget": 7}, 7),
        ({"budget": "2C"}, 6),
        ({"budget": 80}, 80),
    ],
)
def test_the_budget_option_outranks_the_protocol_and_that_the_graph(small_graph, options, budget, play):
    env = galgym.make(graph=replace(small_graph, gpa_budget=50), state=[], **options)
    steps = play(env)[1:]
    assert len(steps) == budget and not any(info["invalid_action"] for *_, info in steps)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_features_are_preprocessed_as_stated(awkward_graph, protocol):
    x = awkward_graph.features
    centred = protocol == "gpa" and awkward_graph.gpa_centred
    if (centred or protocol == "galclean") and x.min() >= 0:
        x = x / np.maximum(x.sum(1, keepdims=True), 1e-12)
    env = galgym.make(graph=awkward_graph, protocol=protocol, budget=3)
    env.reset(seed=0)
    np.testing.assert_allclose(env.view.features, x - centred * x.mean(0), atol=1e-6)


def test_the_views_normalized_adjacency_is_pygs(awkward_graph):
    env = galgym.make(graph=awkward_graph)
    env.reset(seed=0)
    data, layer = awkward_graph.to_pyg(), GCNConv(120, 120, bias=False).requires_grad_(False)
    layer.lin.weight.copy_(torch.eye(120))
    expected = layer(torch.eye(120), data.edge_index, data.edge_weight)
    np.testing.assert_allclose(env.view.normalized_adjacency.toarray(), expected, atol=1e-6)


def test_the_classifiers_are_the_papers():
    gpa = ClassifierSettings(64, 0.2, 0.03, 5e-4, standard=False, warm_up_labels=10)
    assert PROTOCOLS["gpa"].classifier == PROTOCOLS["galclean"].classifier == gpa
    assert PROTOCOLS["galclean"].scorer == ClassifierSettings(
        16, 0.5, 0.01, 5e-4, standard=True, warm_up_labels=0
    )


def test_gpa_trains_an_epoch_a_label_and_35_more(small_graph, play, fits):
    play(galgym.make(graph=small_graph, budget=3))
    assert fits == [(64, 1, 1), (64, 2, 1), (64, 3, 1), (64, 3, 35)]


@pytest.mark.parametrize(("stated", "hidden"), [(None, 16), (128, 128)])
def test_galclean_scores_a_fresh_gcn_after_400_epochs(small_graph, play, fits, stated, hidden):
    play(galgym.make(graph=replace(small_graph, scorer_hidden=stated), protocol="galclean", budget=2))
    assert fits == [(64, 6, 6), (64, 7, 1), (64, 8, 1), (hidden, 8, 400)]


def test_galcleans_score_depends_on_the_picks_and_not_on_their_order(small_graph, play):
    def backwards(state, view):
        return np.flatnonzero(view.candidates)[view.budget_left - 1]

    env = galgym.make(graph=small_graph, protocol="galclean", budget=5)
    np.testing.assert_equal(play(env)[-1][4], play(env, choose=backwards)[-1][4])


def test_rewards_and_scores_are_scikit_learns(small_graph, play):
    def f1(nodes, average="micro"):
        return f1_score(small_graph.labels[nodes], env.view.probabilities.argmax(1)[nodes], average=average)

    env = galgym.make(graph=small_graph, reward="dense", budget=6)
    env.reset(seed=0)
    problem, dense = env.episode.current[0], []
    for _ in range(6):
        _, reward, _, _, info = env.step(env.action_masks().argmax())
        dense.append(f1(problem.validation))
        assert reward == pytest.approx(dense[-1])
    assert len(set(dense)) > 2
    assert info["val_micro_f1"] == pytest.approx(dense[-1])
    assert info["test_micro_f1"] == pytest.approx(f1(problem.test))
    assert info["test_macro_f1"] == pytest.approx(f1(problem.test, "macro"))

    for reward, expected in (("sparse", [0] * 5 + dense[-1:]), ("gain", np.diff(dense, prepend=0))):
        steps = play(galgym.make(graph=small_graph, reward=reward, budget=6))[1:]
        assert [step[1] for step in steps] == pytest.approx(expected)
        assert steps[-1][4]["test_micro_f1"] == info["test_micro_f1"]


def test_macro_f1_is_scikit_learns_when_classes_are_missing():
    predicted, true = np.random.default_rng(0).integers(6, size=(2, 30, 5))
    expected = [f1_score(t, p, average="macro") for t, p in zip(true, predicted, strict=True)]
    np.testing.assert_allclose(scores.macro_f1(torch.tensor(predicted), torch.tensor(true), 6), expected)


@pytest.mark.parametrize(
    "protocol",
    ["gpa", replace(PROTOCOLS["galclean"], final_epochs=60), Protocol(initial_per_class=2)],
    ids=["gpa", "galclean", "initial-labels-without-scorer"],
)
def test_score_on_clean_scores_the_picks_as_if_there_were_no_noise(small_graph, play, protocol):
    def ends(**options):
        steps = play(galgym.make(graph=small_graph, protocol=protocol, budget=8, **options))
        return steps[-2][0], [
            steps[-1][4][name] for name in ("val_micro_f1", "test_micro_f1", "test_macro_f1")
        ]

    clean, noisy, scored_clean = ends(), ends(noise="random:2"), ends(noise="random:2", score_on="clean")
    np.testing.assert_array_equal(scored_clean[0], noisy[0])
    assert scored_clean[1] == clean[1] != noisy[1]


def test_gaps_in_class_ids_change_nothing(small_graph, play):
    gaps = Graph.from_arrays(
        small_graph.edges, small_graph.features, np.array([2, 5, 40])[small_graph.labels]
    )
    np.testing.assert_equal(play(galgym.make(graph=gaps)), play(galgym.make(graph=small_graph)))
