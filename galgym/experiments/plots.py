"""Plots of results. Each is a matplotlib figure, made without pyplot and so without a display."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from galgym.evaluation.statistics import PROBLEM_COLUMNS
from galgym.experiments.curves import TAGS
from galgym.experiments.estimates import CONDITIONS, SCORES, estimates_of, varying

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollars is no formula
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers cycle at another length.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222")
MARKERS = "osD^vPX<>h"
MOST_PANELS_ACROSS = 3
X_LABELS = {"noise": "noise, in percent of the edges", "budget": "labels picked"}


def styled(plot: Callable[..., Any]) -> Callable[..., Any]:
    """Make a plotting function draw in `STYLE`."""

    @wraps(plot)
    def in_style(*arguments: Any, **options: Any) -> Any:
        with matplotlib.rc_context(STYLE):
            return plot(*arguments, **options)

    return in_style


@styled
def line_plot(episodes: pd.DataFrame, x: str, score: str = "test_micro_f1") -> Figure | None:
    """The score against `noise`, `budget` or an agent's option such as `kappa`; None if that never varies."""
    points = _along(estimates_of(episodes, score).dropna(subset="mean"), x)
    # A graph implies its budget, unless it was played under several.
    apart = ["graph", *(name for name in _told_apart(points) if name not in ("graph", x))]
    apart += ["kind"] * (x == "noise")
    points = points[points.groupby([*apart, "method"])["x"].transform("nunique") > 1]
    if points.empty:
        return None
    looks = _looks(points["method"])
    figure = Figure(layout="constrained")
    for axes, panel in _panels(figure, points, apart, 3.0, len(looks)):
        for method, line in panel.sort_values("x").groupby("method", sort=False):
            mean, interval = 100 * line["mean"], 100 * line["interval"]
            axes.plot(line["x"], mean, **looks[method])
            axes.fill_between(
                line["x"], mean - interval, mean + interval, color=looks[method]["color"], alpha=0.12, lw=0
            )
        axes.set(xlabel=X_LABELS.get(x, x), ylabel=f"{SCORES[score]} (%)")
    _legend(figure, looks)
    return figure


@styled
def interval_plot(episodes: pd.DataFrame, score: str = "test_micro_f1") -> Figure:
    """Each method's mean and 95% interval, with a panel for each problem."""
    points = _with_methods(estimates_of(episodes, score).dropna(subset="mean"))
    looks, apart = (
        _looks(points["method"]),
        ["graph", *(name for name in _told_apart(points) if name != "graph")],
    )
    places = {method: -index for index, method in enumerate(looks)}
    figure = Figure(layout="constrained")
    for axes, panel in _panels(figure, points, apart, 1.0 + 0.24 * len(places), 0):
        for _, point in panel.iterrows():
            method = point["method"]
            axes.errorbar(100 * point["mean"], places[method], xerr=100 * point["interval"], **looks[method])
        is_first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set_yticks(list(places.values()), [_shortened(method) if is_first else "" for method in places])
        axes.set(xlabel=f"{SCORES[score]} (%)", ylim=(0.4 - len(places), 0.6))
    figure.set_figwidth(figure.get_figwidth() + 0.06 * max(len(_shortened(method)) for method in places))
    return figure


@styled
def curve_plot(curves: pd.DataFrame) -> Figure:
    """Training curves: the mean of a setting's training seeds, in a band from the worst to the best."""
    looks = _looks(curves["setting"])
    named = curves.assign(tag=curves["tag"].map(lambda tag: TAGS.get(tag, tag)))
    figure = Figure(layout="constrained")
    for axes, panel in _panels(figure, named, ["tag"], 3.0, len(looks)):
        for setting, points in panel.groupby("setting", sort=False):
            line = points.groupby("episodes")["value"].agg(["mean", "min", "max"])
            axes.plot(line["mean"], **looks[setting], markevery=math.ceil(len(line) / 10))
            axes.fill_between(
                line.index, line["min"], line["max"], color=looks[setting]["color"], alpha=0.12, lw=0
            )
        axes.set(xlabel="training episodes")
    _legend(figure, looks)
    return figure


def swept_options(episodes: pd.DataFrame) -> list[str]:
    """The options, such as `kappa`, that the names of agents or purifiers give numbers to."""
    names = " ".join(dict.fromkeys([*episodes["agent"], *episodes["purifier"]]))
    return list(dict.fromkeys(re.findall(r"[:,](\w+)=-?\.?\d", names)))


def _with_methods(estimates: pd.DataFrame) -> pd.DataFrame:
    """Adds `method`: the agent, with any purifier that is not its namesake and other options that vary."""
    others = varying(estimates, (name for name in CONDITIONS if name not in (*PROBLEM_COLUMNS, "purifier")))

    def method(row: pd.Series) -> str:
        is_implied = row["purifier"].partition(":")[0] in ("none", row["agent"].partition(":")[0])
        name = row["agent"] if is_implied else f"{row['agent']} + {row['purifier']}"
        return ", ".join(
            [name, *(f"{option} {row[option]}" for option in others if row[option] != "default")]
        )

    return estimates.assign(method=[method(row) for _, row in estimates.iterrows()])


def _along(estimates: pd.DataFrame, x: str) -> pd.DataFrame:
    """The estimates that have a number `x`, with it and their `method`."""
    points = _with_methods(estimates)
    if x == "budget":
        return points.assign(x=points["budget"])
    if x != "noise":
        setting = rf"(?<=[:,]){re.escape(x)}=([-+.\de]+)"
        numbers = pd.to_numeric(points["method"].astype(str).str.extract(setting)[0], errors="coerce")
        methods = points["method"].astype(str).str.replace(rf"{setting},?", "", regex=True)
        return points.assign(x=numbers, method=methods.str.replace(r"[:,](?= \+|$)", "", regex=True)).dropna(
            subset="x"
        )
    parts = points["noise"].str.extract(r"^(\w+):(?:rate=)?([.\de-]+)(.*)$")
    noisy = points.assign(
        kind=parts[0] + parts[2] + " noise", x=100 * pd.to_numeric(parts[1], errors="coerce")
    ).dropna(subset="x")
    clean = points[points["noise"] == "none"]  # where the line of every kind of noise starts
    return pd.concat([*(clean.assign(kind=kind, x=0.0) for kind in noisy["kind"].unique()), noisy])


def _told_apart(points: pd.DataFrame) -> list[str]:
    """The problem's columns that vary on one graph."""
    by_graph = points.groupby("graph")
    return [name for name in PROBLEM_COLUMNS if name in points and (by_graph[name].nunique() > 1).any()]


def _panels(
    figure: Figure, points: pd.DataFrame, apart: Sequence[str], height: float, legend_entries: int
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    groups = list(points.groupby(list(apart), sort=False))
    down = math.ceil(len(groups) / MOST_PANELS_ACROSS)
    across = math.ceil(len(groups) / down)
    figure.set_size_inches(max(3.6 * across, 5.2), height * down + 0.2 * math.ceil(legend_entries / 3))
    for index, (values, panel) in enumerate(groups):
        axes = figure.add_subplot(down, across, index + 1)
        titles = [
            _shortened(str(value) if name in ("graph", "tag", "kind") else f"{name} {value}")
            for name, value in zip(apart, values, strict=True)
        ]
        axes.set_title((", " if len(", ".join(titles)) < 40 else "\n").join(titles))
        yield axes, panel


def _looks(names: pd.Series) -> dict[Any, dict[str, Any]]:
    others = [name for name in names.unique() if name != "random"]
    looks = {
        name: {
            "color": COLOURS[index % len(COLOURS)],
            "marker": MARKERS[index % len(MARKERS)],
            "ms": 4.5,
            "lw": 1.5,
        }
        for index, name in enumerate(others)
    }
    random = {"color": "#888888", "marker": "x", "ms": 4.5, "lw": 1.5, "ls": "--"}
    return {name: looks.get(name, random) for name in names.unique()}


def _legend(figure: Figure, looks: dict[Any, dict[str, Any]]) -> None:
    names = [_shortened(name) for name in looks]
    across = max(1, int(figure.get_figwidth() / (0.6 + 0.065 * max(map(len, names)))))
    handles = [Line2D([], [], **look) for look in looks.values()]
    figure.legend(handles, names, loc="outside lower center", ncols=min(across, len(names)))


def _shortened(name: str, most: int = 44) -> str:
    return name if len(name) <= most else f"{name[: most // 3]}…{name[-2 * most // 3 :]}"
