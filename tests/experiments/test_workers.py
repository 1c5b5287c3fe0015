from pathlib import Path

import pytest
import torch

from galgym.experiments.workers import Workers

SUITE = "eval --graphs small.npz --budget 4 --agents entropy mine.py:Killed --noise none random:1 --seeds 5"
SWEEP = "sweep --recipes tiny.toml --training-seeds 2"
TINY = "graphs = ['small.npz']\nbudget = 3\nepisodes = 4\nnum_envs = 2\neval_episodes = 1\nseeds = 2"


def same(first, second, name="episodes.csv"):
    return Path(first, name).read_bytes() == Path(second, name).read_bytes()


def test_a_task_has_one_thread_and_the_caller_keeps_its_own():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert list(Workers().run(torch.get_num_threads, [()])) == [(0, 1)]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_local_workers_give_the_serial_rows_and_one_that_dies_loses_one_episode(galgym):
    assert "process died" in galgym(f"{SUITE} --jobs 2 --out parallel", status=2)
    assert len(Path("parallel/episodes.csv").read_text().splitlines()) in (19, 20)  # both may die at once
    galgym(f"{SUITE} --jobs 2 --out parallel")
    galgym(f"{SUITE} --out serial")
    assert same("parallel", "serial")


def test_dask_gives_the_serial_rows_even_when_a_worker_is_killed(galgym):
    distributed = pytest.importorskip("distributed")
    Path("tiny.toml").write_text(TINY)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        galgym(f"{SUITE} --scheduler {cluster.scheduler_address} --out dask")
        assert Path("spared").exists(), "no worker was killed"
        galgym(f"{SWEEP} --scheduler {cluster.scheduler_address} --out dask-sweep")
    galgym(f"{SUITE} --out serial")
    galgym(f"{SWEEP} --out serial-sweep")
    assert same("dask", "serial")
    assert same("dask-sweep", "serial-sweep") and same("dask-sweep", "serial-sweep", "curves.csv")


def test_a_bad_scheduler_address_gets_one_line(galgym):
    pytest.importorskip("distributed")
    assert "no Dask scheduler" in galgym(f"{SUITE} --scheduler nonsense://127.0.0.1:1", status=2)
