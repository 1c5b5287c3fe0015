"""The noise, purifier, reward and classifier that a user writes, and when the env calls them."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import GCN, GCNConv, GraphSAGE

import galgym
from galgym import InputError


def first_view(**options):
    env = galgym.make(**options)
    env.reset(seed=0)
    return env.view


def pairs_of(edge_index):
    return {tuple(sorted(pair)) for pair in np.asarray(edge_index).T.tolist()}


def test_own_noise_gives_the_whole_graph(small_graph):
    def rewire(graph, rng):
        return torch.tensor(np.hstack([graph.edges[::-1, 10:], [[0, 7, 7], [199, 7, 8]]]))

    view = first_view(graph=small_graph, noise=rewire)
    assert pairs_of(view.edge_index) == pairs_of(small_graph.edges[:, 10:]) | {(0, 199), (7, 8)}
    assert (view.adjacency != view.adjacency.T).nnz == 0 and (view.edge_weight == 1).all()


def test_a_purifiers_weights_multiply_the_graphs_own_and_may_drop_or_add_edges(awkward_graph):
    (a, b), (c, d) = awkward_graph.edges.T[:2]

    def purifier(view):
        return [[a, b, d, 0], [b, a, c, 1]], [0.2, 0.4, 2, 0.7]

    expected = np.zeros((120, 120))
    expected[[a, c, 0], [b, d, 1]] = 0.3 * awkward_graph.weights[0], 2 * awkward_graph.weights[1], 0.7
    view = first_view(graph=awkward_graph, purifier=purifier)
    np.testing.assert_allclose(view.adjacency.toarray(), expected + expected.T, rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "labels_seen"),
    [
        ({"budget": 25}, [0, 10, 20, 25]),
        ({"budget": 6, "purify_every": 3}, [0, 3, 6]),
        ({"budget": 4, "purify_every": 3, "protocol": "galclean"}, [6, 9, 10]),
        ({"budget": 12, "purify_every": "once"}, [0]),
    ],
)
def test_purifiers_run_at_reset_on_schedule_and_last_without_compounding(
    small_graph, play, options, labels_seen
):
    def halve(view):
        assert (view.edge_weight == 1).all()
        view.memory.setdefault("rounds", []).append((view.labels >= 0).sum())
        view.memory["embeddings"] = np.ones((view.num_nodes, 2))
        return view.edge_index, np.full(len(view.edge_weight), 0.5)

    env = galgym.make(graph=small_graph, purifier=halve, state=[], **options)
    for seed in (0, 1):
        play(env, seed)
        assert env.view.memory["rounds"] == labels_seen
        assert (env.view.edge_weight == 0.5).all() and env.view.embeddings.shape == (200, 2)


@pytest.mark.parametrize("protocol", ["gpa", "galclean"])
def test_a_purifier_that_removes_exactly_the_noise_gives_the_clean_episode(small_graph, play, protocol):
    def oracle(view):
        return small_graph.edges, np.ones(small_graph.num_edges)

    options = {"graph": small_graph, "protocol": protocol, "budget": 5}
    purified = play(galgym.make(noise="random:1", purifier=oracle, **options))
    assert purified[-1][4].pop("edge_auc") == 1
    np.testing.assert_equal(purified, play(galgym.make(**options)))


def test_the_last_round_reaches_the_score(small_graph, play):
    def late_oracle(view):
        edges = view.edge_index if view.budget_left else small_graph.edge_index
        return edges, np.ones(edges.shape[1])

    options = {"graph": small_graph, "protocol": "galclean", "budget": 3}
    purified = play(galgym.make(noise="random:2", purifier=late_oracle, **options))[-1][4]
    assert purified["test_macro_f1"] == play(galgym.make(**options))[-1][4]["test_macro_f1"]


def test_edge_auc_is_scikit_learns(small_graph, purifier, play):
    options = {"graph": small_graph, "noise": "random:0.5", "budget": 3}
    env, observed = galgym.make(purifier=purifier, **options), first_view(**options).edge_index
    info = play(env)[-1][4]
    real = pairs_of(small_graph.edges)
    is_real = [tuple(sorted(pair)) in real for pair in observed.T.tolist()]
    assert info["edge_auc"] == pytest.approx(roc_auc_score(is_real, env.view.adjacency[tuple(observed)]))


def test_own_reward_is_given_the_scores_before_and_after(small_graph, play):
    calls = []

    def costly(view, previous_f1, f1, done):
        calls.append((view.budget_left, previous_f1, f1, done))
        return np.float32(f1 - 0.25)

    a, b, c = (step[1] for step in play(galgym.make(graph=small_graph, reward="dense", budget=3))[1:])
    rewards = [step[1] for step in play(galgym.make(graph=small_graph, reward=costly, budget=3))[1:]]
    assert calls == [(2, 0, a, False), (1, a, b, False), (0, b, c, True)]
    assert rewards == pytest.approx([a - 0.25, b - 0.25, c - 0.25], abs=1e-6)


class OneLayer(torch.nn.Module):
    def __init__(self, num_features, num_classes):
        super().__init__()
        self.layer = GCNConv(num_features, num_classes)

    def forward(self, x, edge_index, edge_weight):
        return self.layer(x, edge_index, edge_weight)


@pytest.mark.parametrize(
    "classifier",
    [OneLayer, lambda d, c: GCN(d, 16, 2, c, dropout=0.3), lambda d, c: GraphSAGE(-1, 16, 2, c)],
    ids=["module", "stock-with-dropout", "lazy"],
)
def test_own_classifier_learns_and_follows_the_seed_alone(small_graph, play, classifier):
    options = {"graph": small_graph, "classifier": classifier, "budget": 12}
    before = torch.get_rng_state()
    steps = play(galgym.make(**options), seed=1)
    assert torch.equal(torch.get_rng_state(), before)
    assert steps[-1][4]["test_micro_f1"] > 0.55

    envs = galgym.make_vec(num_envs=2, **options)
    envs.reset(seed=0)
    for expected, *_ in steps[1:4]:
        np.testing.assert_allclose(envs.step(envs.action_masks().argmax(1))[0][1], expected, atol=1e-5)


def test_own_classifier_is_given_the_purified_graph(awkward_graph, purifier):
    modules = []

    def kept(*sizes):
        modules.append(OneLayer(*sizes))
        return modules[-1]

    view = first_view(graph=awkward_graph, purifier=purifier, classifier=kept, protocol="galclean")
    inputs = map(torch.tensor, (view.features, view.edge_index, view.edge_weight))
    np.testing.assert_allclose(view.probabilities, modules[-1](*inputs).softmax(1).detach(), atol=1e-5)


def test_every_part_may_come_from_a_file(small_graph, play, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import galgym\n"
        "from torch_geometric.nn import GCN\n"
        "noise = lambda graph, rng: graph.edges[:, :50]\n"
        "class Halve:\n"
        "    def __call__(self, view): return view.edge_index, view.edge_weight / 2\n"
        "def taken(view): return view.picked\n"
        "reward = lambda view, previous_f1, f1, done: -1\n"
        "protocol = galgym.Protocol(budget=2, final_epochs=1)\n"
        "classifier = lambda d, c: GCN(d, 4, 2, c)\n"
    )
    names = {name: name for name in ("noise", "reward", "protocol", "classifier")}
    names |= {"purifier": "Halve", "state": "taken"}
    env = galgym.make(graph=small_graph, **{key: f"{tmp_path}/mine.py:{name}" for key, name in names.items()})
    assert [(state.sum(), reward) for state, reward, *_ in play(env)[1:]] == [(1, -1), (2, -1)]
    assert env.view.edge_weight.tolist() == [0.5] * 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": lambda graph, rng: graph.edges.T}, r"the noise .* shape \[2, edges\]"),
        ({"noise": lambda graph, rng: None}, "the noise must return"),
        ({"noise": lambda graph, rng: [[0], [200]]}, "the noise .* outside 0 to 199"),
        ({"purifier": lambda view: view.edge_weight}, r"must return \(edge_index, weight\)"),
        ({"purifier": lambda view: (view.edge_index, [1.0])}, "the purifier .* weights of shape"),
        ({"purifier": lambda view: (view.edge_index, -view.edge_weight)}, "negative or not finite"),
        ({"purifier": lambda view: (view.edge_index, view.edge_weight * np.nan)}, "negative or not finite"),
        ({"reward": lambda *_: np.nan}, "reward must be a finite number"),
        ({"reward": lambda *_: None}, "reward must be a finite number"),
        ({"classifier": lambda d, c: "gcn"}, "must return a torch module"),
        ({"classifier": lambda d, c: GCN(d, 8, 2)}, r"logits of shape \(200, 3\)"),
        (
            {
                "classifier": lambda d, c: GraphSAGE(d, 8, 2, c),
                "purifier": lambda v: (v.edge_index, v.edge_weight / 2),
            },
            "GraphSAGE would ignore",
        ),
    ],
)
def test_a_part_that_misbehaves_is_named(small_graph, play, options, message):
    with pytest.raises(InputError, match=message):
        play(galgym.make(graph=small_graph, budget=2, **options))
