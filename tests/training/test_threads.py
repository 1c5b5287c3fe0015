import threading

import pytest
import torch

import galgym
from galgym.graphs import block_model
from galgym.training import threads
from galgym.training.rollouts import Arena

GRAPHS = [block_model(150, 3, seed) for seed in (0, 1)]


@pytest.fixture
def players(monkeypatch):
    """The thread of each rollout, on a torch of two threads where every graph is worth one."""
    seen, explore, before = [], Arena.explore, torch.get_num_threads()

    def recorded(*arguments, **options):
        seen.append(threading.current_thread())
        return explore(*arguments, **options)

    monkeypatch.setattr(Arena, "explore", recorded)
    monkeypatch.setattr(threads, "LEAST_BYTES", 0)
    torch.set_num_threads(2)
    yield seen
    torch.set_num_threads(before)


def trained(folder, **options):
    agent = galgym.train(GRAPHS, episodes=12, num_envs=2, budget=4, eval_episodes=1, out=folder, **options)
    return agent.network.state_dict()


@pytest.mark.parametrize("algo", ["reinforce", "ppo"])
def test_threads_learn_what_one_does(players, tmp_path, monkeypatch, algo):
    together = trained(tmp_path / "together", algo=algo, noise="random:0.5")
    assert threading.main_thread() not in players and torch.get_num_threads() == 2
    monkeypatch.setattr(threads, "LEAST_BYTES", 1e12)
    torch.testing.assert_close(together, trained(tmp_path / "alone", algo=algo, noise="random:0.5"))
    assert players[-1] is threading.main_thread()


@pytest.mark.parametrize(
    "options",
    [
        {"reward": lambda view, previous_f1, f1, done: f1},
        {"noise": lambda graph, rng: graph.edges},
        {"purifier": "jaccard"},
        {"state": ["degree", lambda view: view.picked]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_the_users_parts_and_purifiers_stay_on_the_calling_thread(players, tmp_path, options):
    trained(tmp_path, **options)
    assert set(players) == {threading.main_thread()}
