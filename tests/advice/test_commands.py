import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from galgym.cli import main

TUTORIAL = Path(__file__).parents[2] / "docs" / "your-graph.md"
FILES = "--edges edges.csv --features features.csv"
IDS = ["007", "1e5", "NA", "José, Jr", *(f"n{number}" for number in range(196))]


def run(command):
    return main(shlex.split(command))


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(autouse=True)
def files(small_graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(small_graph.edges.T, columns=["source", "target"]).map(IDS.__getitem__).to_csv(
        "edges.csv", index=False
    )
    pd.DataFrame(small_graph.features, IDS, dtype=float).add_prefix("f").to_csv("features.csv")


def test_answers_go_back_in_and_ids_come_back_as_typed():
    pd.Series(IDS[6:], name="id").to_csv("exclude.csv", index=False)
    Path("a.csv").write_text("n0,x\n")
    Path("b.csv").write_text("n1;y\n")
    assert run(f"suggest {FILES} --labels a.csv --labels b.csv --exclude exclude.csv --out next.csv") == 0
    table = read("next.csv")
    assert (sorted(table["node"]), set(table["label"])) == (IDS[:2] + IDS[3:1:-1], {""})
    table.assign(label="z").to_csv("next.csv", index=False)
    assert run(f"suggest {FILES} --labels a.csv b.csv next.csv --predictions all.csv --out more.csv") == 0
    assert not set(read("more.csv")["node"]) & set(IDS[:6])
    assert read("all.csv").set_index("node").loc[IDS[:6], "label"].tolist() == list("zzzzxy")


def test_a_commands_own_output_is_replaced():
    Path("a.csv").write_text("n0,x\nn1,y\n")
    Path("empty.csv").touch()
    for _ in range(2):
        assert run(f"suggest {FILES} --labels a.csv --predictions all.csv --out next.csv") == 0
        assert run(f"clean {FILES} --out empty.csv") == 0


def test_a_list_in_a_config_file_leaves_the_sources_alone(capsys):
    Path("mine.toml").write_text('unlabelled = ["NA"]')
    assert run("graphs edges.csv --config mine.toml") == 0
    assert capsys.readouterr().out.startswith("edges: ")


def test_a_config_file_gives_defaults_and_a_repeated_flag_loses_nothing(capsys):
    Path("mine.toml").write_text('edges = "edges.csv"\nfeatures = "features.csv"\nignore = "f0"\ncount = 3')
    assert run("suggest --config mine.toml --out a.csv") == 0
    assert len(read("a.csv")) == 3 and "left out: f0\n" in capsys.readouterr().out
    assert run("suggest --config mine.toml --count 2 --ignore f1 --ignore f2 --out a.csv") == 0
    assert len(read("a.csv")) == 2 and "left out: f1, f2\n" in capsys.readouterr().out


def test_rescaling_a_column_changes_no_suggestion(capsys):
    run(f"suggest {FILES}")
    before = read(io.StringIO(capsys.readouterr().out))
    features = read("features.csv")
    features.assign(f3=features["f3"].astype(float) * 1000).to_csv("features.csv", index=False)
    run(f"suggest {FILES}")
    assert len(before) == 10
    assert read(io.StringIO(capsys.readouterr().out)).equals(before)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"clean {FILES} --out ./edges.csv", "is an input"),
        ("clean --graph . --out features.csv", "is an input"),
        (f"suggest {FILES} --labels next.csv --out next.csv", "is an input"),
        (f"suggest {FILES} --predictions alias.csv", "is an input"),
        (f"suggest {FILES} --out a.csv --predictions a.csv", "two outputs"),
        (f"suggest {FILES} --out next.csv", "holds labels that --labels lacks"),
        (f"suggest {FILES} --predictions next.csv", "holds labels that --labels lacks"),
        (f"clean {FILES} --out next.csv", "holds labels that --labels lacks"),
        (f"suggest {FILES} --out excel.csv", "may hold labels"),
        (f"suggest {FILES} --out edges.csv/a.csv", "not a writable folder"),
        (f"suggest {FILES} --labels absent.csv --out a.csv", "absent.csv: No such file"),
        (f"clean {FILES} --purifier best --out a.csv", "unknown purifier"),
        ("suggest --features features.csv", "give either --edges"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(command, message, capsys):
    Path("next.csv").write_text("node,label\n007,x\n")
    Path("excel.csv").write_text("node;label\n007;Réseaux\n", "cp1252")
    Path("alias.csv").symlink_to("edges.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command) == 2
    (line,) = capsys.readouterr().err.splitlines()[-1:]
    assert message in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_tutorial_runs():
    names = {}
    walkthrough = TUTORIAL.read_text(encoding="utf-8").partition("## Measurements")[0]
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", walkthrough, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            for line in code.replace("\\\n", "").splitlines():
                assert run(line.removeprefix("galgym ")) == 0
    predicted = read("predictions.csv").set_index("node")["label"]
    assert (predicted == pd.Series(names["truth"])[predicted.index]).mean() > 0.6
    assert len(read("weighted.csv")) == len(read("edges.csv"))
