"""galgym under Stable-Baselines3's own classes."""

import gc
from functools import partial

import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv

import galgym
from galgym import InputError
from galgym.env.episode import Episode
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed, Space
from galgym.graphs import block_model
from galgym.sb3 import GraphPolicy, as_agent, make_vec_env

QUICK = galgym.Protocol(budget="1C", final_epochs=2)


@pytest.fixture(scope="module")
def graphs():
    return [block_model(60, 2, 0, num_features=8), block_model(90, 3, 0, num_features=8)]


def model_of(algo, envs, n_steps, **options):
    if algo == "a2c":
        return A2C(GraphPolicy, envs, n_steps=n_steps, seed=0, **options)
    options |= {"n_steps": n_steps, "batch_size": n_steps * envs.num_envs, "n_epochs": 2, "seed": 0}
    if algo == "ppo":
        return PPO(GraphPolicy, envs, **options)
    return pytest.importorskip("sb3_contrib").MaskablePPO(galgym.sb3.MaskableGraphPolicy, envs, **options)


class Watch(BaseCallback):
    """Fails on a masked pick, or if a rollout's log-probabilities cannot be had again from its buffer."""

    rollouts = 0

    def _on_step(self):
        assert not any(info["invalid_action"] for info in self.locals["infos"])
        return True

    def _on_rollout_end(self):
        gc.collect(0)
        (samples,) = self.model.rollout_buffer.get()
        again = self.model.policy.evaluate_actions(samples.observations, samples.actions.long().flatten())[1]
        torch.testing.assert_close(again, samples.old_log_prob, atol=1e-4, rtol=0)
        self.rollouts += 1


@pytest.mark.filterwarnings("error", "ignore:a masked node", "ignore:.*unconventional shape")
def test_the_checker_passes(small_graph):
    check_env(galgym.make(graph=small_graph, noise="random:0.5", budget=4))


def test_the_env_runs_under_subproc_vec_env(small_graph):
    make = partial(galgym.make, graph=small_graph, noise="random:0.5", budget=3)
    local, remote = make(), SubprocVecEnv([make])
    try:
        remote.seed(4)
        np.testing.assert_allclose(remote.reset()[0], local.reset(seed=4)[0], atol=1e-5)
        for _ in range(3):
            node = remote.env_method("action_masks")[0].argmax()
            (_, rewards, dones, _), (_, reward, done, *_) = remote.step([node]), local.step(node)
            assert (rewards[0], dones[0]) == (pytest.approx(reward), done)
    finally:
        remote.close()


def test_the_vec_env_pads_the_training_episodes_of_each_graph(graphs):
    options = {"protocol": QUICK, "noise": "random:0.5", "reward": "dense"}
    envs = make_vec_env(graphs, n_envs=3, seed=7, **options)
    observation, steps = envs.reset(), []
    for _ in range(3):
        assert all(
            {name: rows[k] for name, rows in observation.items()} in envs.observation_space for k in (0, 2)
        )
        assert not observation["state"][:2, 60:].any() and not envs.action_masks()[:2, 60:].any()
        nodes = observation["action_mask"].argmax(1)
        steps.append((observation["state"], nodes, *(results := envs.step(nodes))[1:]))
        observation = results[0]
    assert [dones.tolist() for *_, dones, _ in steps] == [
        [False] * 3,
        [True, True, False],
        [False, False, True],
    ]

    for k, graph in ((1, graphs[0]), (2, graphs[1])):
        episode, total = Episode(graph, EnvOptions.of(**options)), 0
        episode.reset([Seed(7 + k, Space.TRAINING)])
        for states, nodes, rewards, _, infos in steps[: graph.num_classes]:
            np.testing.assert_allclose(states[k, : graph.num_nodes], episode.state()[0], atol=1e-4)
            assert rewards[k] == pytest.approx(episode.step(torch.tensor(nodes[[k]])).rewards.item())
            total, info = total + rewards[k], infos[k]
        assert (
            info["episode"] == {"r": pytest.approx(total), "l": graph.num_classes} and "test_micro_f1" in info
        )
        last = info["terminal_observation"]["state"][: graph.num_nodes]
        np.testing.assert_allclose(last, episode.state()[0], atol=1e-4)


def test_padding_is_masked_like_any_other_node(graphs):
    envs = make_vec_env(graphs, protocol=QUICK)
    second = envs.reset()["action_mask"][1].argmax()
    with pytest.warns(UserWarning, match="masked node"):
        assert [info["invalid_action"] for info in envs.step(np.array([75, second]))[3]] == [True, False]


@pytest.mark.parametrize("algo", ["ppo", "a2c", "maskable"])
def test_stock_algorithms_see_the_graph_that_each_pick_was_made_on(graphs, algo):
    def by_chance(view):
        return view.edge_index, view.rng.random(len(view.edge_weight)) ** 4

    envs = make_vec_env(graphs, 3, protocol=QUICK, noise="random:1", purifier=by_chance, purify_every=1)
    model, watch = model_of(algo, envs, n_steps=8, learning_rate=0.05), Watch()
    model.learn(2 * 8 * 3, callback=watch)
    model.learn(8 * 3, callback=watch, reset_num_timesteps=False)
    assert watch.rollouts == 3


@pytest.mark.parametrize("algo", ["ppo", "a2c", "maskable"])
def test_stock_algorithms_learn_a_tiny_task_and_take_it_to_a_new_graph(graphs, small_graph, algo):
    def is_odd(view):
        return np.arange(view.num_nodes) % 2

    def reward(view, previous_f1, f1, done):
        return is_odd(view)[view.picked].sum() - 0.5

    envs = make_vec_env(graphs, 12, protocol=QUICK, budget=1, state=[is_odd, "degree"], reward=reward)
    agent = as_agent(model_of(algo, envs, n_steps=2, learning_rate=0.05).learn(4 * 24))
    env = galgym.make(graph=small_graph, **agent.env_options)
    assert torch.tensor(agent.scores(env.reset(seed=0)[0], env.view)).softmax(0)[1::2].sum() > 0.7


@pytest.mark.parametrize("algo", ["ppo", "maskable"])
def test_stock_ppo_trains_on_cora(real_data, algo):
    model, watch = model_of(algo, make_vec_env(["cora"], n_envs=2), n_steps=35), Watch()
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters())
    model.learn(70, callback=watch)
    assert watch.rollouts == 1 and all(episode["r"] > 0.4 for episode in model.ep_info_buffer)
    assert not torch.equal(torch.nn.utils.parameters_to_vector(model.policy.parameters()), before)
    assert galgym.evaluate(as_agent(model), "synthetic2", 1)["agent"].tolist() == [type(model).__name__]


def test_a_saved_model_picks_as_before_and_as_its_agent_does(graphs, tmp_path):
    envs = make_vec_env(graphs[1], 2, protocol=QUICK, state="original", reward="dense")
    model = model_of("ppo", envs, 3, learning_rate=0.05, policy_kwargs={"network": "sage"}).learn(12)
    model.save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    observation = envs.reset()
    picks = model.predict(observation, deterministic=True)[0]
    np.testing.assert_array_equal(loaded.predict(observation, deterministic=True)[0], picks)
    with pytest.raises(InputError, match="pass the state="):
        as_agent(loaded)
    episodes = galgym.evaluate([as_agent(model), as_agent(loaded, "original")], graphs, 1)
    assert (episodes.groupby("graph")["test_macro_f1"].nunique() == 1).all()
    assert episodes.query("agent == 'PPO'")["trained_on_graph"].tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped")
def test_stable_baselines3_can_evaluate_the_model_itself(graphs):
    envs = make_vec_env(graphs, protocol=QUICK, noise="random:0.5")
    _, lengths = evaluate_policy(model_of("ppo", envs, 2), envs, 4, return_episode_rewards=True)
    assert sorted(lengths) == [2, 2, 3, 3]


def test_mistakes_get_one_line(graphs):
    with pytest.raises(InputError, match="one env or more for each graph"):
        make_vec_env(graphs, n_envs=1)
    with pytest.raises(InputError, match="make_vec_env"):
        A2C(GraphPolicy, galgym.make(graph=graphs[0]))
    with pytest.raises(InputError, match="GraphPolicy"):
        as_agent(A2C("MlpPolicy", galgym.make(graph=graphs[0])))
