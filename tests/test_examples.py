"""The manual's examples and the plug-in agents run as written, with their sizes cut down."""

import re
import shlex
import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

import galgym
from galgym.cli import COMMANDS, main
from galgym.cli.parsing import parse
from galgym.env.options import EnvOptions
from galgym.env.state import COLUMNS
from galgym.graphs import block_model, named
from galgym.training.settings import TrainSettings

ROOT = Path(__file__).parents[1]
TOPICS = ("environment", "agents", "training", "contrast", "galclean", "graphs", "noise")
PAGES = ["README.md", *(f"docs/{topic}.md" for topic in TOPICS)]
PLUG_INS = sorted(ROOT.glob("agents/*.py"))
MOST = {"episodes": 1, "num_envs": 2, "eval_episodes": 1, "n_epochs": 1}
# The last flag wins. Another process would not see the stand-in graphs, and would download the real ones.
LAST_FLAGS = {"train": "--seeds 2", "eval": "--seeds 2 --jobs 1", "sweep": "--seeds 2 --jobs 1"}


@pytest.fixture
def cut_down(tmp_path, monkeypatch, small_graph):
    """A user's folder, where a run is one update and a small graph stands in for each download."""
    monkeypatch.chdir(tmp_path)
    for folder in ("agents", "train", "eval"):
        shutil.copytree(ROOT / folder, folder)
    pd.DataFrame(small_graph.edges.T, columns=["source", "target"]).to_csv("edges.csv", index=False)
    pd.DataFrame(small_graph.features).add_prefix("x").to_csv("features.csv", index_label="node")
    pd.DataFrame({"label": small_graph.labels[:12]}).to_csv("labels.csv", index_label="node")

    check, learn = TrainSettings.__post_init__, OnPolicyAlgorithm.learn

    def capped(settings):
        check(settings)
        vars(settings).update({name: min(getattr(settings, name), most) for name, most in MOST.items()})

    monkeypatch.setattr(TrainSettings, "__post_init__", capped)
    monkeypatch.setattr(OnPolicyAlgorithm, "learn", lambda model, *_, **__: learn(model, 1))
    monkeypatch.setattr(named, "_published", lambda name, _: replace(block_model(300, 3, 0), name=name))


def run_python(code, source, namespace):
    code = re.sub(r"\bepisodes=[\d_]+", "episodes=10", re.sub(r"\bseeds=\d+", "seeds=2", code))
    exec(compile(code, str(source), "exec"), namespace)


def run_shell(text):
    """Runs the `galgym` commands. A whole suite or sweep is only parsed."""
    for line in re.findall(r"^[ $]*(?:\S*/)?galgym (.*)", text.replace("\\\n", " "), re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        arguments += LAST_FLAGS.get(arguments[0], "").split()
        if "--config" in arguments and arguments[0] != "train":
            parse(COMMANDS, arguments)
        else:
            assert main(arguments) == 0, line


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run_in_order(cut_down, page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)
    if not blocks:
        pytest.skip(f"{page} has no examples")
    namespace = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "python":
            run_python(code, page, namespace)
        elif language in ("", "sh", "bash", "shell", "console"):
            run_shell(code)


@pytest.mark.parametrize("file", PLUG_INS, ids=lambda file: file.stem)
def test_a_plug_in_runs_as_a_script_and_by_its_command_with_public_names_alone(cut_down, file):
    code, namespace = file.read_text("utf-8"), {"__name__": "__main__"}
    run_python(code, file, namespace)
    random, own = namespace["episodes"].groupby("agent", sort=False)["test_micro_f1"].apply(np.array)
    assert len(own) == 2 and (own != random).any()
    run_shell(namespace["__doc__"])
    assert "from galgym" not in code and set(re.findall(r"\bgalgym\.(\w+)", code)) <= set(galgym.__all__)


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("environment", [field.name for field in fields(EnvOptions)]),
        ("environment", [name for name in COLUMNS if not name.startswith("prob_")]),
        ("training", [field.name for field in fields(TrainSettings)]),
    ],
    ids=["options", "columns", "settings"],
)
def test_the_reference_leaves_nothing_out(page, names):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert not [name for name in names if f"`{name}`" not in text]
