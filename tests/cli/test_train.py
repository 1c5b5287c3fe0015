import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import galgym
from galgym.cli import main

QUICK = "--graphs synthetic2 --budget 2 --num-envs 2 --eval-episodes 1 --episodes 4"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(flags):
    return main(["train", *flags.split()])


def settings_of(run):
    return json.loads(Path(run, "settings.json").read_text())


def assert_same_weights(*runs):
    for name in ("policy", "checkpoint"):
        torch.testing.assert_close(*(load_file(f"{run}/{name}.safetensors") for run in runs), rtol=0, atol=0)


def test_it_trains_as_python_does_and_prints_the_policy_beside_random(capsys):
    assert train(f"{QUICK} --algo ppo --noise random:0.5 --transfer synthetic1 --seeds 2 --out runs/x") == 0
    options = {"budget": 2, "noise": "random:0.5"}
    agent = galgym.train(
        "synthetic2", algo="ppo", num_envs=2, eval_episodes=1, episodes=4, out="y", **options
    )
    assert_same_weights("runs/x", "y")
    means = galgym.summarize(galgym.evaluate(["random", agent], "synthetic1", 2, **options))["mean"]
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("synthetic1")]
    assert [row[1] for row in rows] == ["random", "runs/x"]
    assert [float(row[3]) for row in rows] == pytest.approx(100 * means, abs=0.051)


def test_flags_override_the_config_file():
    Path("recipe.toml").write_text(
        'graphs = ["synthetic1"]\nalgo = "a2c"\nlearning-rate = 0.5\nepisodes = 900\nstate = ["gpa", "fds"]\n'
        'out = "run"\n'
    )
    assert train(f"--config recipe.toml {QUICK}") == 0
    expected = {"graphs": ["synthetic2"], "algo": "a2c", "learning_rate": 0.5, "episodes": 4}
    assert settings_of("run").items() >= expected.items()
    assert len(galgym.load_policy("run").columns) == 6


@pytest.mark.parametrize(
    ("text", "word"),
    [("epizodes = 3", "epizodes"), ("episodes = ", "not TOML"), ('episodes = "many"', "many")],
)
def test_a_bad_config_file_gets_one_line(capsys, text, word):
    Path("recipe.toml").write_text(text)
    assert train("--config recipe.toml --graphs synthetic2") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert word in line


@pytest.mark.parametrize("flags", ["", "--algo ppo --state gpa fds --noise uniform:0.5 --purify-every once"])
def test_resume_needs_only_the_folder(capsys, flags):
    assert train(f"{QUICK} {flags} --eval-every 4 --out grown") == 0
    assert train(f"{QUICK} {flags} --out grown") == 2 and "--resume" in capsys.readouterr().err
    assert train("--resume --out grown --algo a2c") == 2 and "algo" in capsys.readouterr().err
    assert train("--resume --out grown --episodes 8") == 0
    assert train(f"{QUICK} {flags} --eval-every 4 --episodes 8 --out whole") == 0
    assert_same_weights("grown", "whole")


def test_resume_never_runs_a_script_that_only_the_settings_name(capsys):
    Path("mine.py").write_text("def reward(view, previous_f1, f1, done): return f1\n")
    assert train(f"{QUICK} --reward mine.py:reward --out run") == 0
    Path("mine.py").write_text("open('ran', 'w').close()\n" + Path("mine.py").read_text())
    assert train("--resume --out run --episodes 6") == 2
    assert "pass --reward again" in capsys.readouterr().err and not Path("ran").exists()
    assert train("--resume --out run --episodes 6 --reward mine.py:reward") == 0


STOPPING_REWARD = """
import itertools, os, signal
calls = itertools.count()
def reward(view, previous_f1, f1, done):
    if next(calls) == 12 and "STOP_WITH" in os.environ:
        signal.raise_signal(getattr(signal, os.environ["STOP_WITH"]))
    return f1
"""


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
def test_a_killed_process_resumes_to_the_weights_of_an_unbroken_run(monkeypatch):
    Path("mine.py").write_text(STOPPING_REWARD)
    flags = f"{QUICK} --algo ppo --episodes 10 --eval-every 4 --reward mine.py:reward"
    command = [sys.executable, "-c", "from galgym.cli import main; main()", "train", *flags.split()]
    with monkeypatch.context() as patch:
        patch.setenv("STOP_WITH", "SIGKILL")
        assert (
            subprocess.run([*command, "--out", "killed"], capture_output=True).returncode == -signal.SIGKILL
        )
    assert Path("killed/checkpoint.safetensors").exists()
    assert train("--resume --out killed --reward mine.py:reward") == 0
    assert train(f"{flags} --out whole") == 0
    assert_same_weights("killed", "whole")


def test_ctrl_c_says_how_to_carry_on(capsys):
    Path("mine.py").write_text("def reward(*_): raise KeyboardInterrupt\n")
    assert train(f"{QUICK} --reward mine.py:reward") == 130
    last = capsys.readouterr().err.splitlines()[-1]
    assert "--resume" in last and "runs/reinforce-1" in last
