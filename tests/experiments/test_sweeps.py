from pathlib import Path

import pytest

from galgym import evaluate, train
from galgym.experiments.records import read_episodes, read_records

TINY = {"budget": 3, "episodes": 4, "num_envs": 2, "eval_episodes": 1, "noise": "random:0.5"}
SWEEP = "sweep --recipes ppo.toml a2c.toml --training-seeds 2 --seeds 2 --out a"


@pytest.fixture(autouse=True)
def recipes(folder):
    common = "graphs = ['small.npz']\n" + "".join(f"{name} = {value!r}\n" for name, value in TINY.items())
    for algo in ("ppo", "a2c"):
        Path(f"{algo}.toml").write_text(f"{common}algo = '{algo}'\n")


def test_a_sweep_equals_training_and_evaluating_by_hand(galgym):
    assert "2 × 2" in galgym(SWEEP)
    policy = train("small.npz", algo="a2c", seed=1, out="by-hand", **TINY)
    (swept,) = Path("a").glob("store/runs/a2c-*/seed-1/policy.safetensors")
    assert swept.read_bytes() == Path("by-hand/policy.safetensors").read_bytes()
    episodes = read_episodes(Path("a/episodes.csv"))
    expected = evaluate(policy, "small.npz", 2, budget=3, noise="random:0.5").test_micro_f1
    assert list(episodes.query("agent == 'a2c' and training_seed == 1").test_micro_f1) == pytest.approx(
        list(expected), abs=1e-6
    )
    assert episodes.agent.value_counts().to_dict() == {"ppo": 4, "a2c": 4, "random": 2}
    returns = read_records(Path("a/curves.csv"), ()).query("tag == 'train/return'")
    assert returns.groupby(["setting", "training_seed"]).episodes.agg(list).tolist() == [[2, 4]] * 4


def test_a_rerun_trains_only_under_other_settings(galgym):
    def written():
        return {path: path.stat().st_mtime_ns for path in Path("a").rglob("checkpoint.safetensors")}

    galgym(SWEEP)
    before, curves = written(), Path("a/curves.csv").read_bytes()
    assert "0 of them new" in galgym(SWEEP)
    assert written() == before and Path("a/curves.csv").read_bytes() == curves
    Path("ppo.toml").write_text(Path("ppo.toml").read_text() + "learning_rate = 0.5\n")
    galgym(SWEEP)
    assert len(written()) == 6 and before.items() <= written().items()


def test_a_failing_recipe_leaves_the_others(galgym):
    Path("reward.py").write_text("def broken(*_): raise RuntimeError('no reward')")
    Path("ppo.toml").write_text(Path("ppo.toml").read_text() + "reward = 'reward.py:broken'\n")
    assert "ppo, training seed 0: RuntimeError: no reward" in galgym(SWEEP, status=2)
    assert set(read_episodes(Path("a/episodes.csv")).agent) == {"random", "a2c"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gama = 1", "unknown option 'gama'"),
        ("transfer = ['nowhere.npz']", "nowhere"),
        ("network = 'cnn'", "cnn"),
    ],
)
def test_a_mistake_in_the_last_recipe_stops_the_first(galgym, line, cause):
    Path("a2c.toml").write_text(Path("a2c.toml").read_text() + line)
    assert cause in galgym(SWEEP, status=2)
    assert not Path("a").exists()
