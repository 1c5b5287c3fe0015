"""Filling the tables and plots of a Markdown page from result files, so that no figure is typed."""

import re
import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from galgym.errors import InputError, check_choice
from galgym.experiments.grids import grids_of, values_of
from galgym.experiments.markup import markdown_text
from galgym.experiments.records import COMMAND_FILE, CURVES_FILE, EPISODES_FILE, read_episodes, read_records
from galgym.experiments.tables import cross_table

BLOCK = re.compile(r"^(<!-- (table|plot)\s(.*?)-->\n).*?^(<!-- end -->)", re.DOTALL | re.MULTILINE)
NOT_MEASURED = "Not measured yet."


def refreshed(page: Path, folder: Path, draw: bool = False) -> str:
    """The page's text, with every `<!-- table ... -->` and `<!-- plot ... -->` block filled in anew.

    Args:
        page: A Markdown file. docs/experiments.md lists what a block can ask for.
        folder: Holds `results/SUITE/`, and perhaps `published/SUITE.csv` and `tuned.toml`.
        draw: Also write the plots, to `figures/` beside the page.
    """

    def filled(block: re.Match[str]) -> str:
        try:
            request = tomllib.loads(f"request = {{{' '.join(block[3].splitlines())}}}")["request"]
            results = folder / "results" / request.pop("suite")
            if not (results / EPISODES_FILE).exists():
                text = f"{NOT_MEASURED}\n"
            elif block[2] == "table":
                text = _table(results, **request)
            else:
                text = _plot(results, page.parent if draw else None, **request)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{page}: {' '.join(block[1].split())}: {error}") from error
        return f"{block[1]}{text}{block[4]}"

    return BLOCK.sub(filled, page.read_text(encoding="utf-8"))


def _table(results: Path, where: dict[str, Any] | None = None, command: bool = True, **layout: Any) -> str:
    folder = results.parents[1]
    episodes = _with_published(
        read_episodes(results / EPISODES_FILE), folder / "published" / f"{results.name}.csv"
    )
    table = cross_table(_with_tuning(_chosen(episodes, where), folder / "tuned.toml"), **layout).markdown()
    if not command:
        return table
    line = (results / COMMAND_FILE).read_text(encoding="utf-8").strip()
    config = re.search(r"--config (\S+)", line)
    sources = [] if config is None else _graphs_in(folder.parent, config[1])
    # Results name a file or a folder without its path and its suffix.
    absent = [
        name for name in sources if not {name, Path(name).name, Path(name).stem} & set(episodes["graph"])
    ]
    return (
        table
        + (f"Not run: {markdown_text(', '.join(absent))}.\n" if absent else "")
        + f"\n```sh\n{line}\n```\n"
    )


def _plot(
    results: Path, beside: Path | None, x: str, where: dict[str, Any] | None = None, **options: Any
) -> str:
    file = f"figures/{results.name}-{x}.png"
    if beside is not None:
        from galgym.experiments.plots import curve_plot, line_plot
        from galgym.experiments.report import save_plot

        if x == "episodes":
            figure = curve_plot(_chosen(read_records(results / CURVES_FILE, ()), where))
        else:
            figure = line_plot(_chosen(read_episodes(results / EPISODES_FILE), where), x, **options)
        if figure is None:
            raise InputError(f"{x} does not vary")
        save_plot(figure, beside / file, dpi=110)
    return f"![{results.name}: scores against {x}]({file})\n"


def _chosen(table: pd.DataFrame, where: dict[str, Any] | None) -> pd.DataFrame:
    """The rows that have one of the given values in each column, in the order of those values."""
    for column, given in (where or {}).items():
        check_choice("column", column, list(table.columns))
        values = [str(value) for value in (given if isinstance(given, list) else [given])]
        table = pd.concat([table[table[column].astype(str) == value] for value in values], ignore_index=True)
    if table.empty:
        raise InputError("no episode matches")
    return table


def _with_published(episodes: pd.DataFrame, file: Path) -> pd.DataFrame:
    if not file.exists():
        return episodes
    published = read_records(file, ("published",))
    keys = list(published.columns.drop("published"))
    as_published = episodes.assign(graph=episodes["graph"].str.removesuffix("-sim"))[keys]
    matched = as_published.merge(published, how="left", on=keys, validate="many_to_one")
    return episodes.assign(published=matched["published"].to_numpy())


def _with_tuning(episodes: pd.DataFrame, file: Path) -> pd.DataFrame:
    tuned = tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    marks = [
        any(graph in tuned.get(name.partition(":")[0], ()) for name in parts)
        for graph, *parts in episodes[["graph", "agent", "purifier"]].itertuples(index=False)
    ]
    return episodes.assign(tuned_on_graph=marks)


def _graphs_in(root: Path, config: str) -> list[str]:
    """The graphs that a suite, or a sweep's recipes, would be scored on at full size."""
    suite = tomllib.loads((root / config).read_text(encoding="utf-8"))
    names = []
    for grid in grids_of(suite, {}):
        if "recipes" in grid and "transfer" not in grid:
            names += [
                name for recipe in values_of("recipes", grid["recipes"]) for name in _graphs_in(root, recipe)
            ]
        else:
            names += values_of("graphs", grid.get("transfer") or grid.get("graphs", "synthetic1"))
    return list(dict.fromkeys(names))
