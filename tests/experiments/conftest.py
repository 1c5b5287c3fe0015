import numpy as np
import pandas as pd
import pytest

from galgym.cli import main
from galgym.graphs.npz import write_npz

# Picks at random. At its fifth reset it misbehaves as its class says, unless a file named "spared" exists.
PLUG_IN = """
import os, signal
from pathlib import Path

class Plain:
    env_options = {"state": []}

    def act(self, state, view):
        return int(view.rng.choice(view.candidates.nonzero()[0]))

class Counting(Plain):
    def reset(self, view):
        with open("resets", "a") as file:
            file.write("x")
        if Path("resets").stat().st_size >= 5 and not Path("spared").exists():
            Path("spared").touch()
            self.misbehave()

class Killed(Counting):
    def misbehave(self):
        os.kill(os.getpid(), signal.SIGKILL)

class Raising(Counting):
    def misbehave(self):
        raise RuntimeError("out of luck")

class Interrupted(Counting):
    def misbehave(self):
        raise KeyboardInterrupt
"""


@pytest.fixture
def folder(tmp_path, monkeypatch, small_graph):
    """The working folder, with the graph small.npz and the plug-ins of mine.py."""
    monkeypatch.chdir(tmp_path)
    write_npz(small_graph, tmp_path / "small.npz")
    (tmp_path / "mine.py").write_text(PLUG_IN)
    return tmp_path


@pytest.fixture
def galgym(folder, capsys):
    """Run a command, check its status, and return what it printed."""

    def run(line, status=0):
        result = main(line.split() if isinstance(line, str) else line)
        printed = capsys.readouterr()
        assert result == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def made_up():
    """Rows as a suite writes them, for `scores` in seed order."""

    def rows(agent, scores, **columns):
        usual = {"graph": "g", "noise": "none", "purifier": "none", "protocol": "gpa", "score_on": "observed"}
        scored = {"agent": agent, "seed": np.arange(len(scores)), "test_micro_f1": scores}
        return pd.DataFrame(scored | usual | {"budget": 10} | columns)

    return rows
