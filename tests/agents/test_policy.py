"""Policy networks, and GPA's released policies as a check on the whole environment."""

import numpy as np
import pytest
import torch
from torch_geometric.nn import GCN

import galgym
from galgym.agents.networks import BACKBONES, new_network
from galgym.agents.policy import PolicyAgent
from galgym.graphs import Graph

NETWORKS = {name: name for name in BACKBONES} | {"own": lambda num_columns: GCN(num_columns, 8, 2)}
STATE = ["degree", "pagerank", "labeled", "fds"]  # none depends on the seed


def random_agent(network, **shape):
    """A network away from its start, where every node would score the same."""
    built, rng = new_network(len(STATE), network, **shape), torch.Generator().manual_seed(0)
    for weight in built.parameters():
        weight.data = 0.5 * torch.randn(weight.shape, generator=rng)
    return PolicyAgent(built, STATE, "mine")


def scores_on(agent, graph, **options):
    env = galgym.make(graph=graph, **agent.env_options, **options)
    state, _ = env.reset(seed=0)
    return np.where(env.view.candidates, agent.scores(state, env.view), np.nan)


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_renumbering_the_nodes_renumbers_the_scores(small_graph, network):
    order = np.random.default_rng(0).permutation(200)
    edges = np.argsort(order)[small_graph.edges]
    renumbered = Graph.from_arrays(edges, small_graph.features[order], small_graph.labels[order])
    agent = random_agent(network)
    before, after = scores_on(agent, small_graph)[order], scores_on(agent, renumbered)
    both = np.isfinite(before + after)
    assert both.sum() > 15 and before[both].std() > 0.01
    np.testing.assert_allclose(after[both], before[both], atol=1e-3)


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_a_batch_of_differing_graphs_scores_like_each_alone(small_graph, network):
    agent = random_agent(network)
    envs = galgym.make_vec(num_envs=3, graph=small_graph, noise="random:1", state=STATE)
    envs.reset(seed=0)
    states = envs.step(envs.action_masks().argmax(1))[0]
    learner = envs.episode.learner
    observation = agent.network.observe(torch.tensor(states), learner.adjacency, learner.candidates)
    together = agent.network(observation).detach()
    for scores, state, view in zip(together, states, envs.views, strict=True):
        np.testing.assert_allclose(agent.scores(state, view), scores, atol=1e-3)
        assert agent.act(state, view) == scores.argmax()
        assert scores.softmax(0)[~view.candidates].sum() == 0


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_but_the_mlp_reads_the_current_edge_weights(small_graph, name):
    def by_chance(view):
        return view.edge_index, view.rng.random(len(view.edge_weight))

    agent = random_agent(NETWORKS[name])
    env = galgym.make(graph=small_graph, purifier=by_chance, purify_every=1, state=STATE)
    state, _ = env.reset(seed=0)
    before = agent.scores(state, env.view)
    env.step(env.action_masks().argmax())
    change = np.abs(agent.scores(state, env.view) - before)[env.view.candidates].max()
    assert (change > 1e-3) == (name != "mlp")


@pytest.mark.parametrize("backbone", ["gcn", "sage", "mlp"])
@pytest.mark.parametrize("layers", [1, 2])
def test_stored_weights_mean_this_formula(small_graph, backbone, layers):
    agent = random_agent(backbone, layers=layers)
    env = galgym.make(graph=small_graph, state=STATE)
    env.reset(seed=0)
    state, view = env.step(env.action_masks().argmax())[0].astype(float), env.view
    weights = {name: weight.numpy() for name, weight in agent.network.state_dict().items()}
    a = view.adjacency.toarray()
    gather = view.normalized_adjacency if backbone == "gcn" else a / a.sum(1, keepdims=True).clip(1e-9)
    hidden = inputs = ((state - state.mean(0)) / (state.std(0) + 0.1)).clip(-3, 3)
    for layer in range(layers + 1):
        summed = hidden @ weights[f"layers.{layer}.own"]
        if backbone != "mlp":
            summed += gather @ hidden @ weights[f"layers.{layer}.neighbours"]
        if layer == 0:
            summed += state.mean(0) @ weights["context"]
        output = 3 * summed / (2 * hidden.shape[1]) ** 0.5
        hidden = np.maximum(output, 0)
    expected = output[:, 0] + 3 * inputs @ weights["direct"]
    np.testing.assert_allclose(
        agent.scores(state, view)[view.candidates], expected[view.candidates], atol=1e-3
    )


def test_gpas_network_is_its_formula(small_graph, tmp_path):
    shapes = {"gcn.0.weight": (5, 8), "gcn.0.bias": 8, "gcn.1.weight": (8, 8), "gcn.1.bias": 8}
    rng = np.random.default_rng(0)
    weights = {
        name: rng.normal(size=shape) for name, shape in (shapes | {"output_layer.weight": (1, 8)}).items()
    }
    torch.save({name: torch.tensor(weight).float() for name, weight in weights.items()}, tmp_path / "gpa.pkl")
    agent = galgym.load_policy(tmp_path / "gpa.pkl")
    env = galgym.make(graph=small_graph, **agent.env_options)
    assert env.state_columns == ["entropy", "degree", "kl_1", "kl_2", "labeled"]
    hidden = state = env.reset(seed=0)[0]
    for layer in ("gcn.0", "gcn.1"):
        hidden = env.view.normalized_adjacency @ (
            hidden @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]
        )
        hidden = np.maximum(hidden, 0)
    expected, candidates = hidden @ weights["output_layer.weight"][0], env.view.candidates
    np.testing.assert_allclose(agent.scores(state, env.view)[candidates], expected[candidates], atol=1e-4)


@pytest.mark.parametrize(
    ("policy", "graph", "published"),
    [("citeseer+pubmed", "cora", 0.7340), ("cora+pubmed", "citeseer", 0.6576)],
)
def test_gpas_released_policies_land_near_their_published_scores(shared, real_data, policy, graph, published):
    episodes = galgym.evaluate(shared / "gpa-policies" / f"pretrain_{policy}.pkl", graph, range(1000, 1008))
    # Eight seeds leave a standard error of about a point; random picks score five to six points lower.
    assert episodes["test_micro_f1"].mean() == pytest.approx(published, abs=0.03)
