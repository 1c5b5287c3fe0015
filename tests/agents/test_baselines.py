"""Each baseline and its helpers against a plain, dense statement of the method."""

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy, rankdata

import galgym
from galgym.agents.age import ANRMAB, percentile
from galgym.agents.alg import Committee, scaled_within
from galgym.agents.communities import merged_parts, modular_communities
from galgym.agents.coverage import Coverage, target_bits
from galgym.agents.grain import diameter
from galgym.agents.heuristic import share_out
from galgym.agents.lscale import LSCALE, free_centres
from galgym.agents.registry import AGENTS
from galgym.agents.smoothing import leading_components, random_components, smoothed_features
from galgym.errors import InputError
from galgym.graphs import Graph
from galgym.parts import resolve


def started(graph, spec="random", **options):
    env = galgym.make("NoisyGraphAL-v0", graph=graph, state=[], **{"protocol": "galclean"} | options)
    env.reset(seed=0)
    agent = resolve("agent", spec, AGENTS)
    if hasattr(agent, "reset"):
        agent.reset(env.view)
    return env, agent


def all_picks(env, agent):
    nodes = []
    while env.view.budget_left:
        nodes.append(agent.act(None, env.view))
        env.step(nodes[-1])
    return nodes


def two_hops(view):
    return np.linalg.matrix_power(view.adjacency.toarray() + np.eye(view.num_nodes), 2) > 0


@pytest.fixture(scope="module")
def islands():
    """Six cliques of uneven sizes, each with its own class and features."""
    labels = np.repeat(np.arange(6), [60, 30, 30, 20, 20, 20])
    features = np.eye(6)[labels] + 0.05 * np.random.default_rng(0).normal(size=(180, 6))
    return Graph.from_arrays(np.array(np.nonzero(np.triu(labels[:, None] == labels, 1))), features, labels)


SCORES = {
    "degree": lambda view: np.bincount(view.edge_index[0], minlength=view.num_nodes),
    "pagerank": lambda view: np.array(list(nx.pagerank(nx.Graph(view.adjacency), tol=1e-9).values())),
    "entropy": lambda view: entropy(view.probabilities, axis=1),
    "coreset": lambda view: cdist(view.probabilities, view.probabilities[view.labels >= 0]).min(axis=1),
}


@pytest.mark.parametrize("name", SCORES)
def test_single_criteria_take_their_maximum(name, small_graph):
    env, agent = started(small_graph, name)
    for _ in range(5):
        scores, node = SCORES[name](env.view), agent.act(None, env.view)
        assert scores[node] == pytest.approx(scores[env.view.candidates].max(), rel=1e-3)
        env.step(node)


def test_percentiles_count_only_what_lies_below():
    values = np.random.default_rng(0).integers(9, size=50)
    assert percentile(values) == pytest.approx((rankdata(values, method="min") - 1) / 50)


def test_age_moves_from_centrality_to_the_classifier(small_graph):
    def mean_rank(spec):
        env, agent = started(small_graph, spec)
        return percentile(env.view.pagerank)[all_picks(env, agent)].mean()

    assert mean_rank("age:decay=1") == pytest.approx(mean_rank("pagerank"), abs=0.01)
    assert mean_rank("age:decay=0") < mean_rank("pagerank") - 0.03


def test_anrmab_credits_the_arm_that_advised_a_pick(small_graph):
    env, agent = started(small_graph, ANRMAB)
    view = env.view
    right = np.flatnonzero(view.probabilities.argmax(axis=1) == view.labels)[0]
    advice, least = np.array([0.01, 0.2, 0.03]), np.sqrt(np.log(3) / (3 * 24))
    agent._learn(view, right, advice)
    gain = 1 / (advice.mean() * view.candidates.sum()) / 24
    weights = np.exp(least / 2 * gain * advice / advice.mean())  # the confidence term is equal for all
    assert agent.shares == pytest.approx((1 - 3 * least) * weights / weights.sum() + least)


@pytest.mark.parametrize("reduce", [leading_components, random_components])
def test_smoothing_at_full_width_keeps_every_distance(reduce, small_graph):
    view = started(small_graph)[0].view
    dense = view.normalized_adjacency.toarray()
    expected = pdist(dense @ dense @ view.features)
    assert pdist(smoothed_features(view, 128, reduce)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("count", [1, 77, 200])
def test_gains_are_sums_over_open_targets_within_two_hops(count, small_graph):
    view, rng = started(small_graph, protocol="gpa")[0].view, np.random.default_rng(0)
    targets, values = rng.permutation(200)[:count], rng.random(count)
    coverage, covers = Coverage(view, target_bits(200, targets)), two_hops(view)[:, targets]
    assert coverage.gains(values) == pytest.approx(covers @ values, rel=1e-5)
    node = coverage.take_best(values, view.candidates)
    assert coverage.gains(values) == pytest.approx((covers & ~covers[node]) @ values, rel=1e-5)


def test_grain_is_greedy_cover_by_balls(small_graph):
    sparse = Graph.from_arrays(small_graph.edges[:, ::4], small_graph.features, small_graph.labels)
    env, agent = started(sparse, "grain:radius=0.15", budget=8)
    view, dense = env.view, env.view.normalized_adjacency.toarray()
    distance = cdist(*[dense @ dense @ view.features] * 2)
    covers = two_hops(view) @ (distance <= 0.15 * distance.max())
    assert covers.sum() > 1.2 * two_hops(view).sum()
    while view.budget_left:
        gains, node = (covers & ~covers[view.picked].any(axis=0)).sum(axis=1), agent.act(None, view)
        assert gains[node] == gains[view.candidates].max() > 0
        env.step(node)


def test_the_diameter_of_many_points():
    points = np.random.default_rng(0).normal(size=(1500, 8))
    assert diameter(torch.tensor(points)) == pytest.approx(pdist(points).max())


@pytest.mark.parametrize("spec", ["featprop", "grain", "alg", "graphpart", "graphpart:far=true"])
def test_six_picks_find_six_islands(spec, islands):
    nodes = all_picks(*started(islands, spec, protocol="gpa", budget=6))
    assert sorted(islands.labels[nodes]) == list(range(6))


def test_graphpart_far_keeps_further_from_other_parts(small_graph):
    def spread(spec):
        env, agent = started(small_graph, spec)
        return pdist(smoothed_features(env.view, 12)[all_picks(env, agent)]).mean()

    assert spread("graphpart:far=true") > spread("graphpart")


def test_picks_go_to_the_groups_that_hold_fewest_and_have_room():
    assert share_out(7, np.array([5, 0, 2, 0]), np.array([9, 9, 9, 1])).tolist() == [0, 4, 2, 1]


def test_values_are_scaled_within_their_group():
    assert scaled_within(np.array([3.0, 9, 5, 4, 7]), np.array([4, 0, 4, 4, 2])).tolist() == [0, 1, 1, 0.5, 1]


def test_the_committee_weighs_every_pair_and_every_vote():
    members, earliness = np.random.default_rng(0).dirichlet([1, 1, 1], size=(3, 5)), [1, 0.8, 0.5]
    committee = Committee(5, 3)
    for member, weight, accuracy in zip(members, earliness, [0.6, 0.7, 0.8], strict=True):
        committee.add(member, weight, accuracy)
    pairs = [(0, 1), (0, 2), (1, 2)]
    expected = sum(
        earliness[i] * earliness[j] * np.linalg.norm(members[i] - members[j], axis=1) for i, j in pairs
    )
    assert committee.disagreement == pytest.approx(expected)
    assert committee.votes == pytest.approx(np.tensordot(np.log([6 / 4, 7 / 3, 8 / 2]) / 2, members, 1))


def test_a_free_centre_leaves_the_frozen_ones_points_alone():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(size=(5, 2)), rng.normal(20, size=(95, 2))])
    assert free_centres(points, np.zeros((1, 2)), 1, rng)[0] == pytest.approx(points[5:].mean(axis=0))


def test_validation_keeps_the_best_epoch(small_graph):
    view = started(small_graph)[0].view
    features, weights = torch.tensor(view.features), torch.zeros(12, 3, requires_grad=True)
    agent, seen = LSCALE(validation=True), []
    agent.validation_labels = small_graph.labels

    def accuracy():
        return np.mean((features @ weights).argmax(dim=1).numpy() == small_graph.labels)

    def logits(nodes, training):
        seen.append(accuracy())
        return features[nodes] @ weights

    best = agent.fit(view, logits, [weights], np.array([0.1] * 5 + [-5] * 5), 0)  # the last epochs undo it
    assert best == accuracy() == max(seen) > seen[-1]


def test_results_say_who_read_validation_labels(small_graph):
    agents = ["alg:epochs=20", "alg:epochs=20,validation=true", "lscale:infomax_epochs=2,validation=true"]
    assert galgym.evaluate(agents, small_graph, 1, budget=12)["used_validation"].tolist() == [
        False,
        True,
        True,
    ]


def test_validation_without_its_labels_is_refused(small_graph):
    env, agent = started(small_graph, "alg:validation=true")
    with pytest.raises(InputError, match="validation labels"):
        agent.act(None, env.view)


@pytest.mark.parametrize(
    "spec", ["age:decay=2", "grain:radius=-1", "alg:epochs=0", "lscale:batch=0", "graphpart:parts=x"]
)
def test_a_bad_option_is_named(spec):
    with pytest.raises(InputError, match=spec.split(":")[1].split("=")[0]):
        resolve("agent", spec, AGENTS)


@pytest.mark.parametrize("seed", range(3))
def test_communities_are_as_modular_as_clauset_newman_moores(seed):
    graph = nx.planted_partition_graph(8, 25, 0.15, 0.01, seed=seed)
    found = modular_communities(nx.to_scipy_sparse_array(graph, range(200)), np.random.default_rng(seed))
    ours = nx.community.modularity(graph, nx.utils.groups(dict(enumerate(found))).values())
    assert ours > nx.community.modularity(graph, nx.community.greedy_modularity_communities(graph)) - 0.02


def test_merging_joins_the_cheapest_pair_each_time():
    rng = np.random.default_rng(0)
    communities, features = rng.integers(12, size=100), rng.normal(size=(100, 3))
    parts = [np.flatnonzero(communities == each) for each in range(12)]

    def cost(pair):
        a, b = (features[parts[index]] for index in pair)
        return len(a) * len(b) / (len(a) + len(b)) * np.linalg.norm(a.mean(axis=0) - b.mean(axis=0))

    while len(parts) > 4:
        stays, goes = min(zip(*np.triu_indices(len(parts), 1), strict=True), key=cost)
        parts[stays] = np.union1d(parts[stays], parts.pop(goes))
    merged = merged_parts(communities, features, 4)
    assert sorted(np.flatnonzero(merged == each).tolist() for each in range(4)) == sorted(map(list, parts))
    assert np.all(np.diff(np.bincount(merged)) <= 0)
