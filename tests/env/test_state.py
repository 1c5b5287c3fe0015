"""Each state column against a naive dense formula."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import entropy
from sklearn.metrics.pairwise import cosine_similarity

import galgym
from galgym import InputError
from galgym.graphs import Graph, block_model

RANKS = [f"prob_{rank}" for rank in range(1, 11)]
ORIGINAL = ["degree", "entropy", *RANKS, "labeled"]
FULL = [*ORIGINAL, "pagerank", "fds", "sds", "cleanliness"]


def naive_columns(view):
    a = np.zeros((view.num_nodes, view.num_nodes))
    a[tuple(view.edge_index)] = view.edge_weight
    p, known = view.probabilities.astype(float), view.labels >= 0
    cosine = cosine_similarity(view.features.astype(float))
    ranked = np.pad(-np.sort(-p), ((0, 0), (0, 10)))
    pagerank = np.array(list(nx.pagerank(nx.from_numpy_array(a), 0.85, tol=1e-10, max_iter=500).values()))
    divergence = rel_entr(p[:, None], p[None]).sum(2)  # [u, v] is KL(P_u ‖ P_v)
    neighbour_mean = a / np.maximum(a.sum(1, keepdims=True), 1e-12)
    kl_1, kl_2 = (neighbour_mean * divergence.T).sum(1), (neighbour_mean * divergence).sum(1)
    counts = np.bincount(view.labels[known], minlength=view.num_classes)
    two_hops = np.linalg.matrix_power((a + np.eye(len(a))) / np.sqrt(np.outer(*[a.sum(1) + 1] * 2)), 2)
    coverage = two_hops @ np.exp(-100 * two_hops @ known)
    columns = {
        "degree": np.minimum(a.sum(1) / 20, 1),
        "entropy": entropy(p, axis=1) / np.log(view.num_classes),
        **dict(zip(RANKS, ranked.T, strict=False)),
        "labeled": known,
        "pagerank": pagerank / pagerank.max(),
        "fds": 1 / (1 + cosine[:, known].max(1, initial=0)),
        "sds": 1 / (1 + (a @ a)[:, known].max(1, initial=0)),
        "kl_1": kl_1 / kl_1.max(),
        "kl_2": kl_2 / kl_2.max(),
        "margin": ranked[:, 0] - ranked[:, 1],
        "rarity": p @ (1 / (1 + counts / (counts.mean() or 1))),
        "log_degree": np.log1p(a.sum(1)) / np.log1p(a.sum(1).max()),
        "coverage": coverage / coverage.max(),
        "progress": 1 - view.budget_left / view.budget,
    }
    return columns, (a * cosine).sum(1)


def assert_naive(state, names, view):
    state = dict(zip(names, state.T, strict=True))
    expected, cosine_sums = naive_columns(view)
    for name, column in expected.items():
        # An untrained classifier's divergences are tiny, and their maximum magnifies the rounding.
        np.testing.assert_allclose(state[name], column, atol=0.02 if "kl" in name else 2e-4, err_msg=name)
    # A percentile: sums that differ by rounding alone may fall on either side.
    least, most = ((cosine_sums < cosine_sums[:, None] + slack).mean(1) for slack in (-1e-4, 1e-4))
    assert ((least - 1e-6 <= state["cleanliness"]) & (state["cleanliness"] <= most + 1e-6)).all()


@pytest.mark.parametrize("noisy", [False, True], ids=["clean", "noisy-purified"])
@pytest.mark.parametrize("protocol", ["gpa", "galclean"])
def test_columns_equal_their_definitions(awkward_graph, purifier, protocol, noisy):
    options = {"noise": "random:0.5", "purifier": purifier, "purify_every": 2} if noisy else {}
    envs = galgym.make_vec(
        num_envs=2, graph=awkward_graph, state=["extended", "gpa"], protocol=protocol, budget=6, **options
    )
    states, _ = envs.reset(seed=0)
    for step in range(5):
        for state, view in zip(states, envs.views, strict=True):
            assert_naive(state, envs.state_columns, view)
        # The first candidates are isolated or featureless, the last are ordinary.
        states = envs.step([np.flatnonzero(view.candidates)[-(step % 2)] for view in envs.views])[0]


@pytest.mark.parametrize("num_classes", [2, 5, 10, 13, 26])
def test_probabilities_are_ranked_cut_and_padded(num_classes):
    env = galgym.make(graph=block_model(90, num_classes, 0), state=RANKS, budget=3)
    state, _ = env.reset(seed=0)
    ranked = np.pad(-np.sort(-env.view.probabilities), ((0, 0), (0, 10)))[:, :10]
    np.testing.assert_allclose(state, ranked, atol=1e-6)


def test_every_column_lies_in_the_unit_interval(awkward_graph, purifier, play):
    env = galgym.make(
        graph=awkward_graph, state=["extended", "gpa"], noise="uniform:1", purifier=purifier, budget=12
    )
    assert all(state in env.observation_space for state, *_ in play(env))


@pytest.mark.parametrize("edges", [[[], []], [[0], [1]]], ids=["no-edge", "one-edge"])
@pytest.mark.parametrize("scale", [0, 1e6], ids=["no-features", "huge-features"])
def test_degenerate_graphs_give_a_valid_state(small_graph, play, edges, scale):
    graph = Graph.from_arrays(np.array(edges, int), small_graph.features * scale, small_graph.labels)
    env = galgym.make(graph=graph, state=["extended", "gpa"], budget=4)
    assert all(state in env.observation_space for state, *_ in play(env))


@pytest.mark.parametrize(
    ("state", "columns"),
    [
        ("full", FULL),
        ("original", ORIGINAL),
        ("gpa", ["entropy", "degree", "kl_1", "kl_2", "labeled"]),
        (["fds", "original", "degree"], ["fds", *ORIGINAL]),
        ([], []),
    ],
)
def test_states_have_their_columns_in_order(small_graph, state, columns):
    env = galgym.make(graph=small_graph, state=state)
    assert env.state_columns == columns
    assert env.reset(seed=0)[0].shape == env.observation_space.shape == (200, len(columns))


def test_the_default_is_full_and_extended_adds_to_it(small_graph):
    assert galgym.make(graph=small_graph).state_columns == FULL
    extended = galgym.make(graph=small_graph, state="extended").state_columns
    assert extended[: len(FULL)] == FULL and len(extended) > len(FULL)


def test_a_column_of_the_users_own_follows_the_episode(small_graph, play):
    def spent(view):
        return np.full(view.num_nodes, 1 - view.budget_left / view.budget)

    env = galgym.make(graph=small_graph, state=["degree", spent], budget=4)
    assert env.state_columns == ["degree", "spent"]
    assert [state[0, 1] for state, *_ in play(env)] == [0, 0.25, 0.5, 0.75, 1]


def test_the_users_columns_never_take_another_columns_name(small_graph):
    def degree(view):
        return np.zeros(view.num_nodes)

    env = galgym.make(graph=small_graph, state=[degree, "degree", lambda v: v.picked, lambda v: ~v.picked])
    assert len(set(env.state_columns)) == 4 and env.state_columns.index("degree") == 1
    assert env.reset(seed=0)[0].any(0).tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros(3), "one value a node"),
        (np.full(200, 2.0), r"must lie in \[0, 1\]"),
        (np.full(200, np.nan), r"must lie in \[0, 1\]"),
    ],
)
def test_a_bad_column_is_named(small_graph, values, message):
    def mine(view):
        return values

    with pytest.raises(InputError, match=f"'mine'.*{message}"):
        galgym.make(graph=small_graph, state=[mine]).reset(seed=0)


def test_cluster_columns_on_blobs_whose_partition_is_known():
    rng = np.random.default_rng(0)
    blob = np.repeat(np.arange(4), [20, 30, 40, 70])
    points = (20 * np.eye(6)[blob] + rng.normal(size=(160, 6))).astype(np.float32)
    graph = Graph.from_arrays(np.zeros((2, 0), int), points, blob % 2)
    env = galgym.make(graph=graph, state="extended", budget=4)
    env.reset(seed=0)
    for label in (0, 0, 3):
        state, *_ = env.step(np.flatnonzero(env.action_masks() & (blob == label))[0])
    state = dict(zip(env.state_columns, state.T, strict=True))

    centred = points - points.mean(0)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    same = blob[:, None] == blob
    size = same.sum(1)
    distance = np.linalg.norm(unit - same @ unit / size[:, None], axis=1)
    centrality = (same & (distance <= distance[:, None])).sum(1) ** -0.5
    is_open = np.array([1 / 9, 1, 1, 1 / 4])[blob]
    expected = {
        "centrality": centrality,
        "cluster_open": is_open,
        "open_centrality": centrality * is_open,
        "cluster_size": size / (size + 40),
        "cluster_entropy": same @ state["entropy"] / size,
    }
    for name, column in expected.items():
        np.testing.assert_allclose(state[name], column, atol=1e-4, err_msg=name)
