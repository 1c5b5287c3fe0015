import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn.functional import normalize

import galgym
from galgym.classifiers.sparse import SparseMatrix
from galgym.graphs import Graph
from galgym.purifiers.galclean import GALClean, GALCleanPlus, blocks
from galgym.purifiers.galclean.contrastive import contrastive_loss
from galgym.purifiers.galclean.edge_predictor import EdgePredictor, pseudo_labelled_edges

NOISY = {"protocol": "galclean", "noise": "random:1.0"}


def started(graph, purifier, **options):
    env = galgym.make(galgym.ENV_ID, graph=graph, purifier=purifier, state=[], **options)
    env.reset(seed=0)
    return env


def label_next(env):
    return env.step(int(np.flatnonzero(env.view.candidates)[0]))[-1]


@pytest.mark.parametrize("tau", [0.05, 0.5, 2.0])
@pytest.mark.parametrize("whole_up_to", [30, 29])
def test_the_loss_and_its_gradient_match_the_dense_formula(tau, whole_up_to, monkeypatch):
    monkeypatch.setattr(blocks, "WHOLE_UP_TO", whole_up_to)
    monkeypatch.setattr(blocks, "BLOCK", 8)
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((30, 30)) * (rng.random((30, 30)) < 0.3), 1).astype(np.float32)
    upper[0] = 0  # an isolated node
    weights = upper + upper.T
    rows = torch.tensor(rng.normal(size=(30, 4)), dtype=torch.float32, requires_grad=True)
    negatives = torch.tensor([3, 3, 7, 20, 29])
    graph = SparseMatrix.from_scipy(csr_array(weights), symmetric=True)
    loss = contrastive_loss(normalize(rows), graph, negatives, tau)

    affinity = (torch.cosine_similarity(rows[1:, None], rows[None], dim=2) / tau).exp()
    dense = torch.from_numpy(weights[1:])
    ratio = (dense * affinity).sum(1) / affinity[:, negatives].sum(1)
    expected = -(dense.sum(1) / (dense.sum(1) + 1) * ratio.log()).sum() / 30
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, rows)[0] for each in (loss, expected)))


def test_blocks_of_nodes_give_the_whole_graphs_weights(small_graph, monkeypatch):
    def weights():
        env = galgym.make(graph=small_graph, protocol="galclean", purifier="galclean:epochs=2,kappa=0")
        env.reset(seed=0)
        return env.view.edge_weight

    whole = weights()
    monkeypatch.setattr(blocks, "WHOLE_UP_TO", 0)
    monkeypatch.setattr(blocks, "BLOCK", 64)
    assert whole.std() > 0.01
    np.testing.assert_allclose(weights(), whole, atol=1e-3)


def test_only_clean_edges_need_confidence():
    classes, confident = torch.tensor([0, 0, 0, 1, 1]), torch.tensor([True, True, False, False, True])
    edges, clean = pseudo_labelled_edges(torch.tensor([[0, 0, 2, 1, 3], [1, 2, 3, 4, 4]]), classes, confident)
    assert edges.T.tolist() == [[0, 1], [2, 3], [1, 4]]
    assert clean.tolist() == [True, False, False]


def test_the_predictor_cuts_unseen_edges_between_many_classes():
    rng = np.random.default_rng(0)
    classes = torch.arange(60) % 10
    embeddings = torch.eye(16)[classes]
    graph = SparseMatrix.from_scipy(csr_array(1 - np.eye(60)), symmetric=True)
    edges = torch.stack([graph.row_of_entries, graph.columns])
    clean, seen = classes[edges[0]] == classes[edges[1]], (edges < 30).all(0)
    predictor = EdgePredictor(16, rng)
    predictor.fit(embeddings, edges[:, seen], clean[seen], 100, rng)
    weights = predictor.predict(embeddings, graph)
    assert weights[clean].min() > 0.9
    assert weights[~clean].max() < 0.05


def test_weights_wait_for_two_classes(small_graph):
    env = started(small_graph, "galclean", purify_every=1)
    for label, untouched in [(0, True), (0, True), (1, False)]:
        env.step(int(np.flatnonzero(env.view.candidates & (small_graph.labels == label))[0]))
        assert (env.view.edge_weight == 1).all() == untouched
        assert len(env.view.embeddings) == small_graph.num_nodes


def test_no_trusted_edge_leaves_the_graph_whole():
    labels = np.arange(40) % 2
    path = np.array([np.arange(39), np.arange(1, 40)])  # no edge joins two nodes of one class
    graph = Graph.from_arrays(path, np.eye(2)[labels], labels)
    assert started(graph, "galclean", protocol="galclean", budget=1).view.edge_weight.tolist() == [1] * 78


def test_added_edges_lose_weight_and_known_labels_stand(small_graph):
    env = started(small_graph, "galclean+", **NOISY)
    while env.view.budget_left:
        label_next(env)
    view = env.view
    source, target = small_graph.labels[view.edge_index]
    assert view.edge_weight[source == target].mean() > 2 * view.edge_weight[source != target].mean()
    known = view.labels >= 0
    np.testing.assert_array_equal(view.memory["probabilities"][known], np.eye(3)[view.labels[known]])


def test_plus_differs_only_once_the_budget_is_spent(small_graph):
    envs = [
        started(small_graph, name, budget=2, purify_every=1, **NOISY) for name in ("galclean", "galclean+")
    ]
    for same in (True, False):
        for env in envs:
            label_next(env)
        assert np.array_equal(*(env.view.edge_weight for env in envs)) == same


@pytest.mark.parametrize("option", ["alpha=0", "kappa=0.95", "tau=0.05", "epochs=3"])
def test_each_option_changes_the_weights(small_graph, option):
    default, changed = (
        started(small_graph, name, **NOISY).view for name in ("galclean", f"galclean:{option}")
    )
    assert not np.array_equal(default.edge_weight, changed.edge_weight)


def test_global_generators_are_left_alone(small_graph):
    before = torch.get_rng_state()
    started(small_graph, "galclean", **NOISY)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("kind", ["no edges", "weighted", "no features", "one feature"])
def test_awkward_graphs_give_finite_results(kind):
    rng = np.random.default_rng(0)
    edges = rng.integers(27, size=(2, 0 if kind == "no edges" else 60))
    features = rng.normal(size=(30, 1 if kind == "one feature" else 5)) * (kind != "no features")
    weights = rng.choice([0, 1e-3, 1e4], 60) if kind == "weighted" else None
    graph = Graph.from_arrays(edges, features, np.arange(30) % 3, weights=weights)
    env = started(graph, GALCleanPlus(epochs=5), protocol="galclean", budget=1)
    label_next(env)
    assert np.isfinite(env.view.embeddings).all()
    np.testing.assert_allclose(env.view.memory["probabilities"].sum(1), 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("option", "value"),
    [("alpha", -1), ("kappa", 1.5), ("tau", 0), ("epochs", 0), ("beta", np.nan), ("extra_rounds", -1)],
)
def test_bad_options_are_named(option, value):
    with pytest.raises(galgym.InputError, match=option):
        GALCleanPlus(**{option: value})


def test_selection_options_make_no_other_purifier():
    assert GALClean(beta=0, h=3) == GALClean() != GALClean(kappa=0.5)
