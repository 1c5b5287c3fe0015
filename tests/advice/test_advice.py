import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import galgym
from galgym import Graph, InputError
from galgym.agents.registry import AGENTS
from galgym.graphs import block_model
from galgym.noise import NOISES


def some_labels(graph, count):
    return dict(enumerate(graph.labels[:count].tolist()))


@pytest.fixture(scope="module")
def islands():
    """Six groups of 20 that share no edge, with features that tell them apart."""
    rng, groups = np.random.default_rng(0), np.arange(120) // 20
    pairs = rng.integers(20, size=(2, 600)) + 20 * rng.integers(6, size=600)
    return Graph.from_arrays(pairs, np.eye(6)[groups] + 0.1 * rng.normal(size=(120, 6)), groups)


@pytest.mark.parametrize("purifier", [None, "none"])
def test_a_batch_spreads_over_the_groups_that_have_no_label(islands, purifier):
    first = galgym.suggest(islands, labels={}, count=3, purifier=purifier)["node"]
    answers = {node: node // 20 for node in first}
    second = galgym.suggest(islands, labels=answers, count=3, purifier=purifier)["node"]
    assert sorted(node // 20 for node in [*first, *second]) == list(range(6))


@pytest.mark.parametrize("purifier", ["contrast", "none"])
def test_spread_is_evaluated_by_name_and_finds_every_group(islands, purifier):
    revealed = []

    def reward(view, previous_f1, f1, done):
        revealed[:] = view.labels[view.labels >= 0]
        return 0

    galgym.evaluate("spread", islands, 1, budget=6, purifier=purifier, reward=reward)
    assert sorted(revealed) == list(range(6))


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_picks_new_distinct_nodes(agent, small_graph):
    purifier = None if agent in ("spread", "galclean", "galclean+", "pretrained") else "none"
    for known in (1, 12):
        table = galgym.suggest(
            small_graph,
            some_labels(small_graph, known),
            11,
            agent=agent,
            purifier=purifier,
            exclude=range(99, 200),
        )
        assert table["node"].nunique() == 11
        assert table["node"].between(known, 98).all()
        assert table["label"].isna().all()


def test_labels_that_were_not_given_change_nothing(small_graph):
    labels = some_labels(small_graph, 12)
    shuffled = Graph.from_arrays(small_graph.edges, small_graph.features, small_graph.labels[::-1])
    for call in (galgym.suggest, galgym.predict):
        pd.testing.assert_frame_equal(call(small_graph, labels), call(shuffled, labels))


def test_tables_may_be_given_as_load_graph_takes_them(islands):
    tables = {"edges": pd.DataFrame(islands.edges.T), "features": islands.features}
    graph = galgym.load_graph(**tables)
    assert galgym.suggest(**tables, count=3).equals(galgym.suggest(graph, count=3))
    assert galgym.clean(**tables).edges.equals(galgym.clean(graph).edges)


def test_a_class_may_first_appear_in_any_round(islands):
    answers = {0: "b"}
    assert galgym.predict(islands, answers)["label"].notna().sum() == 1
    for node, name in ((20, "c"), (40, "a")):
        answers[node] = name
        table = galgym.predict(islands, answers)
        assert (table["label"][node : node + 20] == name).all()
        assert table["confidence"].between(1 / len(answers), 1).all()


@pytest.mark.parametrize("edges", [[], [[0], [1]], [[0, 1], [1, 2]]])
def test_tiny_graphs_give_what_is_left(edges):
    graph = Graph.from_arrays(edges, np.ones((3, 1)), [0, -1, -1], node_ids=["a", "b", "c"])
    assert sorted(galgym.suggest(graph)["node"]) == ["b", "c"]
    assert len(galgym.clean(graph, {"b": 1}).edges) == graph.num_edges


class Stubborn:
    def act(self, state, view):
        return 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": None}, "labelled already"),
        ({"count": 0}, "count"),
        ({"seed": -1}, "seed"),
        ({"exclude": ["nobody"]}, "'nobody' is not in the graph"),
        ({"exclude": range(200)}, "is excluded"),
        ({"agent": "best"}, "unknown agent 'best'.*spread"),
        ({"agent": "galclean", "purifier": "jaccard"}, "its own purifier"),
        ({"agent": "lscale:validation=true"}, "validation set"),
        ({"agent": Stubborn(), "purifier": "none"}, "picked node 0"),
        ({"agent": "runs/absent"}, "no policy at"),
        ({"agent": "agents/heuristic.py"}, "heuristic.py:MyAgent"),
    ],
)
def test_mistakes_are_named(options, message, small_graph):
    with pytest.raises(InputError, match=message):
        galgym.suggest(small_graph, **{"labels": {0: 1}} | options)


def test_clean_ranks_added_edges_first():
    graph = block_model(600, 4, seed=0, across_classes=0, signal=3)
    pairs = np.sort(NOISES["random"](0.5)(graph, np.random.default_rng(0)), axis=0)
    cleaned = galgym.clean(Graph.from_arrays(pairs, graph.features, graph.labels), some_labels(graph, 30))
    source, target, weight = (cleaned.edges[column] for column in ("source", "target", "weight"))
    assert weight.is_monotonic_increasing
    assert roc_auc_score(graph.labels[source] == graph.labels[target], weight) > 0.95
    assert cleaned.noise_share == pytest.approx(1 / 3, abs=0.12)
    assert cleaned.data.is_undirected()
    assert (cleaned.data.y >= 0).sum() == 30


def test_clean_keeps_the_users_edges_as_given_and_multiplies_their_weights():
    def purifier(view):  # trusts a–b by half and b–c fully, drops c–d, and adds a–d
        return np.array([[0, 1, 0], [1, 2, 3]]), np.array([0.5, 1, 0.25])

    edges = pd.DataFrame({"source": ["b", "b", "d"], "target": ["a", "c", "c"], "weight": [8, 2, 5]})
    cleaned = galgym.clean(edges, purifier=purifier)
    assert cleaned.edges.to_numpy().tolist() == [["d", "c", 0], ["b", "a", 4], ["b", "c", 2]]
    assert cleaned.noise_share == pytest.approx(0.5)
    assert cleaned.data.edge_index.tolist() == [[0, 0, 1, 1, 2, 3], [1, 3, 0, 2, 1, 0]]
    assert cleaned.data.edge_weight.tolist() == [4, 0.25, 4, 2, 2, 0.25]


def test_clean_is_not_fooled_by_structural_features():
    network = nx.planted_partition_graph(10, 20, 0.5, 0.02, seed=0)
    cleaned = galgym.clean(nx.Graph(network.edges))
    is_real = cleaned.edges["source"] // 20 == cleaned.edges["target"] // 20
    assert roc_auc_score(is_real, cleaned.edges["weight"]) > 0.95
    assert cleaned.noise_share == pytest.approx(1 - is_real.mean(), abs=0.1)
    assert cleaned.data.num_edges <= 2 * network.number_of_edges()
