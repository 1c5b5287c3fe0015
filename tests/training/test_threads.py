import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file

import galgym
from galgym.env.episode import Episode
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


def trained(folder, episodes=12, **options):
    """The newest weights, and the moving averages of the returns."""
    galgym.train(GRAPHS, episodes=episodes, num_envs=2, budget=4, eval_episodes=1, out=folder, **options)
    return load_file(folder / "checkpoint.safetensors")


@pytest.mark.parametrize("algo", ["reinforce", "a2c", "ppo"])
def test_threads_give_the_update_that_one_does(players, tmp_path, monkeypatch, algo):
    options = {"algo": algo, "noise": "random:0.5", "episodes": 4, "learning_rate": 0}
    together = trained(tmp_path / "together", **options)
    assert threading.main_thread() not in players and torch.get_num_threads() == 2
    monkeypatch.setattr(threads, "LEAST_BYTES", 1e12)
    torch.testing.assert_close(together, trained(tmp_path / "alone", **options))  # Adam's averages too
    assert players[-1] is threading.main_thread()


def test_what_the_calling_thread_did_before_changes_no_bit(players, tmp_path):
    def after(operations):
        weight = torch.ones(1, requires_grad=True)
        for _ in range(operations):
            weight.neg()
        return trained(tmp_path / str(operations), algo="a2c")

    results = []
    for operations in (0, 5000):
        with ThreadPoolExecutor(1) as pool:
            results.append(pool.submit(after, operations).result())
    torch.testing.assert_close(*results, atol=0, rtol=0)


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


def test_an_interrupt_stops_the_other_graphs_episodes(players, tmp_path, monkeypatch):
    steps, step = [], Episode.step

    def interrupted_or_slow(episode, nodes):
        if episode.graph.edges is GRAPHS[0].edges:
            raise KeyboardInterrupt
        steps.append(nodes)
        time.sleep(0.5)
        return step(episode, nodes)

    monkeypatch.setattr(Episode, "step", interrupted_or_slow)
    with pytest.raises(KeyboardInterrupt):
        galgym.train(GRAPHS, episodes=4, num_envs=2, budget=20, out=tmp_path)
    assert len(steps) < 20
