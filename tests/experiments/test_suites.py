import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from galgym import evaluate, train
from galgym.experiments import identity
from galgym.experiments.grids import values_of
from galgym.experiments.records import read_episodes
from galgym.experiments.store import Store
from galgym.graphs.npz import write_npz

SMALL = "eval --graphs small.npz --budget 4"


def rows(out):
    return read_episodes(Path(out, "episodes.csv"))


def test_a_suite_gives_the_rows_of_evaluate(galgym):
    printed = galgym(
        f"{SMALL} --agents random entropy --noise random:0.5 --purifier jaccard --seeds 3 --out a"
    )
    expected = evaluate(
        ["random", "entropy"], "small.npz", 3, budget=4, noise="random:0.5", purifier="jaccard"
    )
    pd.testing.assert_frame_equal(rows("a"), expected, atol=1e-6)
    assert "vs random" in printed and "6 episodes, 6 of them new" in printed


def test_grids_are_joined_and_flags_override_each(galgym):
    Path("suite.toml").write_text("""
        graphs = "small.npz"
        budget = 3
        seeds = 2
        agents = ["random"]
        [[grids]]
        noise = ["none", "random:{0.5,1}"]
        [[grids]]
        agents = ["random", "degree"]
        seeds = "1-3"
    """)
    galgym("eval --config suite.toml")
    seeds = rows("results/suite").groupby(["agent", "noise"]).seed.agg(list).to_dict()
    assert seeds == {
        ("random", "none"): [0, 1, 2, 3],
        ("random", "random:0.5"): [0, 1],
        ("random", "random:1"): [0, 1],
        ("degree", "none"): [1, 2, 3],
    }
    assert "4 episodes, 1 of them new" in galgym("eval --config suite.toml --seeds 1")
    assert Path("results/suite/command.txt").read_text() == "galgym eval --config suite.toml --seeds 1\n"


def test_braces_multiply():
    assert values_of("agents", ["a:x={1, 2},y={3,4}", "{b}"]) == [
        "a:x=1,y=3",
        "a:x=1,y=4",
        "a:x=2,y=3",
        "a:x=2,y=4",
        "{b}",
    ]


def test_suites_share_episodes_whatever_their_spelling(galgym):
    common = "eval --graphs small.npz --agents random --seeds 2 --store store"
    galgym(f"{common} --noise random:1 --out a")
    assert "0 of them new" in galgym(f"{common} --noise random:rate=1.0 --budget 5C --out b")
    assert set(rows("b").noise) == {"random:rate=1.0"}
    assert rows("b").test_micro_f1.equals(rows("a").test_micro_f1)


@pytest.mark.parametrize(
    "other",
    [
        "--noise random:0.6",
        "--purifier jaccard",
        "--budget 5",
        "--score-on clean",
        "--protocol galclean",
        "--redo random",
    ],
)
def test_other_settings_are_played_again(galgym, other):
    line = f"{SMALL} --agents random --noise random:0.5 --seeds 1"
    galgym(line)
    assert "1 of them new" in galgym(f"{line} {other}")


def test_other_data_plug_ins_and_weights_are_played_again(galgym, small_graph):
    def retrain(seed):
        train("small.npz", out=f"run{seed}", seed=seed, episodes=2, num_envs=2, budget=3, eval_episodes=1)
        Path(f"run{seed}/policy.safetensors").replace("policy.safetensors")

    retrain(0)
    line = f"{SMALL} --agents random mine.py:Plain policy.safetensors --seeds 1"
    galgym(line)
    assert "0 of them new" in galgym(line)
    retrain(1)
    assert "1 of them new" in galgym(line)
    Path("mine.py").write_text(Path("mine.py").read_text() + "# edited\n")
    assert "1 of them new" in galgym(line)
    write_npz(replace(small_graph, labels=small_graph.labels[::-1].copy()), Path("small.npz"))
    assert "3 of them new" in galgym(line)


def test_an_edit_to_galgym_is_played_again_and_a_copy_of_it_is_not(galgym, monkeypatch):
    copy = shutil.copytree(Path(identity.__file__).parents[1], Path("copy"))
    file = copy / "agents/simple.py"
    text, line = file.read_text("utf-8"), f"{SMALL} --agents random --seeds 1"
    galgym(line)
    for source, new in ((text.replace("\n", "\r\n"), 0), (text + "EDITED = True\n", 1), (text, 0)):
        file.write_bytes(source.encode())
        monkeypatch.setattr(identity, "SOURCE", identity.source_hash(copy))
        assert f"{new} of them new" in galgym(line)


def test_weights_that_a_plug_in_loads_are_part_of_its_key(galgym):
    Path("loader.py").write_text(
        "import numpy as np\n"
        "class Loader:\n"
        "    def __init__(self): self.weights = np.loadtxt('weights.txt')\n"
        "    def act(self, state, view):\n"
        "        return int(np.argmax(view.candidates * (9 + state[:, :2] @ self.weights)))\n"
    )
    for weights, new in (("1 0", 1), ("1 0", 0), ("0 1", 1)):
        Path("weights.txt").write_text(weights)
        assert f"{new} of them new" in galgym(f"{SMALL} --agents loader.py:Loader --seeds 1")


def test_a_plug_in_on_global_generators_depends_on_the_seed_alone(galgym):
    Path("careless.py").write_text(
        "import random, time, numpy as np\n"
        "class Careless:\n"
        "    def __init__(self): self.began, self.calls = time.time(), 0\n"
        "    def act(self, state, view):\n"
        "        self.calls += 1\n"
        "        nodes = np.random.permutation(view.candidates.nonzero()[0])\n"
        "        return int(random.choice(nodes[self.calls :]))\n"
    )
    galgym(f"{SMALL} --agents careless.py:Careless --seeds 4 --out a")
    galgym(f"{SMALL} --agents careless.py:Careless --seeds 2-3 --out b")
    assert list(rows("a").test_macro_f1[2:]) == list(rows("b").test_macro_f1)


def test_a_file_that_changes_during_a_suite_gives_no_row(galgym):
    Path("restless.py").write_text(
        "class Restless:\n"
        "    def reset(self, view): open(__file__, 'a').write('# edited')\n"
        "    def act(self, state, view): return int(view.candidates.argmax())\n"
    )
    assert "its file has changed" in galgym(
        f"{SMALL} --agents restless.py:Restless --seeds 2 --out a", status=2
    )
    assert list(rows("a").seed) == [0]


def test_a_suite_killed_half_way_ends_like_one_left_alone(galgym):
    line = f"{SMALL} --agents random mine.py:Killed degree --seeds 6 --out"
    script = "import sys; from galgym.cli import main; main(sys.argv[1:])"
    killed = subprocess.run([sys.executable, "-c", script, *line.split(), "killed"], capture_output=True)
    assert killed.returncode == -9
    assert "18 episodes, 8 of them new" in galgym(f"{line} killed")
    galgym(f"{line} alone")
    assert Path("killed/episodes.csv").read_bytes() == Path("alone/episodes.csv").read_bytes()


def test_ctrl_c_leaves_every_finished_episode_in_the_table(galgym):
    assert "same command" in galgym(f"{SMALL} --agents mine.py:Interrupted --seeds 6 --out a", status=130)
    assert list(rows("a").seed) == [0, 1, 2, 3]


def test_a_line_cut_short_costs_only_its_own_episode(tmp_path):
    store = Store(tmp_path)
    store.add("key", {"seed": 0})
    store.add("key", {"seed": 1})
    file = tmp_path / "key.jsonl"
    file.write_bytes(file.read_bytes()[:-3])
    store.add("key", {"seed": 2})
    assert list(store.rows("key")) == [0, 2]


def test_a_failure_is_reported_and_the_rest_are_kept(galgym):
    line = f"{SMALL} --agents mine.py:Raising random --seeds 6 --out a"
    complaint = galgym(line, status=2).splitlines()[-1]
    assert "mine.py:Raising on small" in complaint and "seed 4: RuntimeError: out of luck" in complaint
    assert len(rows("a")) == 11 and "in misbehave" in Path("a/failures.txt").read_text()
    assert "12 episodes, 1 of them new" in galgym(line)
    assert not Path("a/failures.txt").exists()


@pytest.mark.parametrize(
    ("toml", "flags", "cause"),
    [
        ("", "", "name the agents"),
        ("", "--agents random nobody", "unknown agent 'nobody'"),
        ("", "--agents random --budget 4 5000", "above the pool"),
        ("", "--agents random --seeds 0", "seeds must be"),
        ("", "--agents random --seeds 5-3", "seeds is empty"),
        ("", "--agents random --jobs 0", "jobs must be"),
        ("", "--agents random --jobs 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("", "--agents random --redo age", "no agent or purifier"),
        ("", "--agents galclean --purifier jaccard", "needs purifier"),
        ("agent = 'random'", "", "unknown setting 'agent'"),
        ("agents = []", "", "agents is empty"),
        ("agents = [", "", "not TOML"),
        ("grids = 3", "", "must be tables"),
        ("[[grids]]\nout = 'x'\n[[grids]]", "--agents random", "whole suite"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(galgym, toml, flags, cause):
    Path("suite.toml").write_text(toml)
    complaint = galgym(f"eval --config suite.toml --graphs small.npz {flags}", status=2)
    assert cause in complaint and complaint.count("\n") == 1
    assert not list(Path().rglob("*.jsonl"))
