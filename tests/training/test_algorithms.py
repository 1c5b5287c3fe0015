import itertools
import math

import numpy as np
import pytest
import stable_baselines3
import torch
from torch_geometric.nn import GCN

import galgym
from galgym.agents.networks import BACKBONES
from galgym.training import algorithms
from galgym.training.settings import ALGORITHMS, BASELINES

POLICY_GRADIENTS = ("reinforce", "a2c", "ppo")


@pytest.fixture
def before_updates(monkeypatch):
    """Has `inspect(algorithm, samples)` called with the whole buffer before each update."""

    def install(algo, inspect):
        kind = algorithms.ALGORITHMS[algo]
        update = kind.train

        def inspected(algorithm):
            inspect(algorithm, *algorithm.rollout_buffer.get())
            update(algorithm)

        monkeypatch.setattr(kind, "train", inspected)

    return install


def test_a2c_and_ppo_update_by_stable_baselines3s_own_code():
    assert algorithms.ALGORITHMS["a2c"].train is stable_baselines3.A2C.train
    assert algorithms.ALGORITHMS["ppo"].train is stable_baselines3.PPO.train


@pytest.mark.parametrize("network", BACKBONES)
@pytest.mark.parametrize(
    ("algo", "baseline"), [*itertools.product(POLICY_GRADIENTS, BASELINES), ("es", None)]
)
def test_every_combination_moves_the_policy_and_logs_finite_figures(
    train, curves, small_graph, algo, baseline, network
):
    agent = train(algo=algo, baseline=baseline, network=network, reward="dense")
    assert all(math.isfinite(value) for curve in curves().values() for _, value in curve)
    env = galgym.make(graph=small_graph, **agent.env_options)
    scores = agent.scores(env.reset(seed=0)[0], env.view)[env.view.candidates]
    assert np.isfinite(scores).all() and scores.std() > 0


@pytest.mark.parametrize(
    ("algo", "baseline"),
    [*((algo, None) for algo in ALGORITHMS), ("reinforce", "leave-one-out"), ("ppo", "moving-average")],
)
@pytest.mark.parametrize("wanted", [0, 1])
def test_each_algorithm_learns_a_tiny_task_and_takes_it_to_a_new_graph(
    train, small_graph, algo, baseline, wanted
):
    """Only nodes of one parity pay, and only at the end. Asking for either rules out a lucky start."""

    def parity(view):
        return np.arange(view.num_nodes) % 2

    def share_of_wanted(view, previous_f1, f1, done):
        return done * np.mean(parity(view)[view.picked] == wanted)

    options = {"algo": algo, "baseline": baseline, "num_envs": 6, "episodes": 72, "eval_every": 1000}
    agent = train(state=[parity, "degree"], reward=share_of_wanted, learning_rate=0.05, **options)
    env = galgym.make(graph=small_graph, **agent.env_options)
    scores = torch.tensor(agent.scores(env.reset(seed=0)[0], env.view))
    assert (scores.topk(10).indices % 2 == wanted).all()
    if algo in POLICY_GRADIENTS:  # es trains on the best picks, so it leaves the scores' scale alone
        assert scores.softmax(0)[wanted::2].sum() > 0.6


@pytest.mark.parametrize(
    ("algo", "network"),
    [("reinforce", "gcn"), ("a2c", "sage"), ("ppo", "gat"), ("ppo", lambda f: GCN(f, 8, 2, dropout=0.5))],
)
def test_recomputed_log_probabilities_equal_the_stored_ones_under_noise_and_a_purifier(
    train, before_updates, algo, network
):
    def by_chance(view):
        return view.edge_index, view.rng.random(len(view.edge_weight)) ** 4

    def compare(algorithm, samples):
        algorithm.policy.set_training_mode(True)
        values, log_probabilities, _ = algorithm.policy.evaluate_actions(
            samples.observations, samples.actions
        )
        torch.testing.assert_close(log_probabilities, samples.old_log_prob, atol=1e-5, rtol=0)
        torch.testing.assert_close(values, samples.old_values, atol=1e-5, rtol=0)
        sizes.append(len(values))

    sizes = []
    before_updates(algo, compare)
    options = {"noise": "random:1", "purifier": by_chance, "purify_every": 1, "learning_rate": 0.1}
    train(algo=algo, network=network, episodes=12, reward="gain", **options)
    assert sizes == [2 * 2 * 3] * 3  # every update has whole episodes of both graphs


@pytest.mark.parametrize("baseline", BASELINES)
def test_each_baseline_takes_what_it_says_from_the_return(train, graphs, before_updates, baseline):
    """One pick an episode, and the rewards 1 and 3, then 6 and 10."""
    rewards, seen = iter([1, 3, 6, 10, 0, 0]), []
    before_updates("ppo", lambda algorithm, samples: seen.append((algorithm, samples)))
    options = {"budget": 1, "episodes": 4, "learning_rate": 0, "reward": lambda *_: next(rewards)}
    train(graphs=graphs[0], algo="ppo", baseline=baseline, **options)
    algorithm, samples = seen[1]
    expected = {"none": [6, 10], "leave-one-out": [-4, 4], "moving-average": [4, 8], "critic": [4, 8]}
    assert samples.advantages.tolist() == pytest.approx(expected[baseline])
    assert samples.returns.tolist() == pytest.approx([6, 10])
    assert (algorithm.policy.critic is not None) == (baseline == "critic")
    assert algorithm.normalize_advantage == (baseline != "none")


def test_ppos_minibatches_keep_each_pick_with_its_observation(train, before_updates):
    def compare(algorithm, everything):
        batches = list(algorithm.rollout_buffer.get(4))
        for batch in batches:
            log_probabilities = algorithm.policy.evaluate_actions(batch.observations, batch.actions)[1]
            torch.testing.assert_close(log_probabilities, batch.old_log_prob, atol=1e-5, rtol=0)
        assert sorted(torch.cat([batch.returns for batch in batches])) == sorted(everything.returns)
        counts.append(len(batches))

    counts = []
    before_updates("ppo", compare)
    train(algo="ppo", reward="dense")
    assert counts == [3, 3]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_cuda_trains_like_the_cpu_and_its_policy_runs_there(train, curves, small_graph, algo):
    protocol = galgym.Protocol(classifier=galgym.ClassifierSettings(dropout=0), budget=3, final_epochs=2)
    for device in ("cpu", "cuda"):
        agent = train(device, algo=algo, device=device, protocol=protocol, noise="random:0.5")
        assert len(galgym.evaluate(agent, small_graph, 1, budget=3, device=device)) == 1
    np.testing.assert_allclose(curves("cuda")["train/return"][0], curves("cpu")["train/return"][0], atol=0.03)
