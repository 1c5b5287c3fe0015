import re
from pathlib import Path

import pandas as pd
import pytest

from galgym import train
from galgym.experiments.plots import line_plot
from galgym.experiments.records import write_records


def lines(figure):
    return {
        axes.get_title(): [line.get_xydata().round(6).tolist() for line in axes.lines] for axes in figure.axes
    }


def test_each_kind_of_noise_has_a_panel_that_starts_at_the_clean_graph(made_up):
    scores = {"random:1": 0.4, "none": 0.8, "random:0.2": 0.7, "clga:0.05": 0.6}
    episodes = pd.concat([made_up("a", [score], noise=noise) for noise, score in scores.items()])
    assert lines(line_plot(episodes, "noise")) == {
        "g, random noise": [[[0, 80], [20, 70], [100, 40]]],
        "g, clga noise": [[[0, 80], [5, 60]]],
    }
    assert line_plot(episodes, "budget") is None


def test_an_option_is_an_axis(made_up):
    # A purifier's name leaves out an option that has its default.
    named = [("x:kappa=0", "x:kappa=0", 0.5), ("x:kappa=0.7", "x", 0.6), ("x:kappa=0.9", "x:kappa=0.9", 0.7)]
    episodes = pd.concat([made_up(agent, [score], purifier=purifier) for agent, purifier, score in named])
    assert lines(line_plot(episodes, "kappa")) == {"g": [[[0, 50], [0.7, 60], [0.9, 70]]]}


def test_a_suite_writes_a_page_that_needs_no_other_file(galgym):
    galgym(
        "eval --graphs small.npz --agents random degree --noise none random:1 --budget 2 3 --seeds 2 "
        "--report --out a"
    )
    page = Path("a/report.html").read_text()
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "Agents",
        "Against noise",
        "Against labels spent",
        "Picks",
        "All results",
    ]
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 4
    assert page.count("<tr>") == 9 == Path("a/table.tex").read_text().count(r" \\")


def test_a_report_joins_results_and_runs_and_keeps_names_as_text(galgym, made_up):
    name = r"_<script>$\broken{$"
    write_records(made_up(name, [0.5, 0.6]), Path("a/episodes.csv"))
    write_records(pd.concat([made_up(name, [0.5, 0.6]), made_up("b", [0.7, 0.9])]), Path("b/episodes.csv"))
    train("small.npz", out="run", episodes=2, num_envs=2, budget=3, eval_episodes=1)
    galgym(["report", "a", "b/episodes.csv", "run", "--out", "c", "--title", "<b>", "--reference", name])
    page = Path("c/report.html").read_text()
    assert "<script>" not in page and "<h1>&lt;b&gt;</h1>" in page
    assert "<h2>Training</h2>" in page and "+25.0" in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "no results at"),
        ("mine.py", "no table of results"),
        ("a --score edge_auc", "unknown score"),
        ("a --reference nobody", "unknown reference"),
        ("a b", "disagree on x"),
    ],
)
def test_a_mistake_gets_one_line(galgym, made_up, arguments, cause):
    write_records(made_up("x", [0.5]), Path("a/episodes.csv"))
    write_records(made_up("x", [0.6]), Path("b/episodes.csv"))
    assert cause in galgym(f"report {arguments}", status=2)
