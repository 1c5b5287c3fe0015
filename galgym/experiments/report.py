"""The report: one HTML page that needs no other file, and beside it each table and plot on its own."""

import base64
import html
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from galgym.errors import InputError, check_choice
from galgym.evaluation.paired import distinct_names
from galgym.evaluation.statistics import PROBLEM_COLUMNS
from galgym.experiments import curves as training_curves
from galgym.experiments.estimates import CONDITIONS
from galgym.experiments.page import PAGE
from galgym.experiments.plots import curve_plot, interval_plot, line_plot, styled, swept_options
from galgym.experiments.records import CURVES_FILE, EPISODES_FILE, read_episodes, read_records
from galgym.experiments.suites import SHOWN_IF_GIVEN
from galgym.experiments.tables import summary_table
from galgym.files import written_whole
from galgym.training.runs import SETTINGS_FILE

REPORT_FILE = "report.html"
MOST_PROBLEMS_PLOTTED = 12
BANDS = "Bands are 95% intervals."
PICKS = (
    "One episode, laid out by the clean graph, with a sample of the edges. "
    "Nodes take the colour of their predicted class, and stars are the labelled ones. "
    "An edge is red if the purifier cut its weight to less than half."
)

Plot = tuple[str, str, str, Figure]  # the file's stem, the heading, the caption and the figure


def read_results(sources: Sequence[Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The episodes and the training curves of result folders, episode files and run folders."""
    episodes, curves = [], []
    for source, name in zip(
        sources, distinct_names(source.resolve().name for source in sources), strict=True
    ):
        if (source / SETTINGS_FILE).is_file():
            curves.append(training_curves.read_curves(source, name))
            continue
        file = source / EPISODES_FILE if source.is_dir() else source
        if not file.is_file():
            raise InputError(f"there are no results at {source}: give the --out of eval, sweep or train")
        episodes.append(read_episodes(file))
        if (source / CURVES_FILE).is_file():
            curves.append(read_records(source / CURVES_FILE, training_curves.COLUMNS))
    return _joined(episodes), pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()


def write_report(
    out: Path,
    title: str,
    episodes: pd.DataFrame,
    curves: pd.DataFrame | None = None,
    picks: Figure | None = None,
    score: str = "test_micro_f1",
    reference: str | None = None,
) -> Path:
    """Write `report.html`, `table.md`, `table.tex` and a PNG for each plot that the results allow.

    Returns:
        The page's path.
    """
    sections: list[str] = []
    plots: list[Plot] = []
    if len(episodes):
        if reference is not None:
            check_choice("reference", reference, list(episodes["agent"].unique()))
        table = summary_table(episodes, score, reference or "random")
        _write_text(out / "table.md", table.markdown())
        _write_text(out / "table.tex", table.latex())
        sections.append(f"<h2>All results</h2>\n{table.html()}")
        plots += _plots_of(episodes, score)
    if curves is not None and len(curves):
        plots.append(("training", "Training", "Bands span the training seeds.", curve_plot(curves)))
    if picks is not None:
        plots.append(("picks", "Picks", PICKS, picks))
    figures = [_figure_section(out, *plot) for plot in plots]
    _write_text(
        out / REPORT_FILE, PAGE.substitute(title=html.escape(title), body="\n".join(figures + sections))
    )
    return out / REPORT_FILE


@styled
def save_plot(figure: Figure, path: Path, dpi: int = 150) -> None:
    """Write a figure, whole or not at all."""
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=dpi)


def _plots_of(episodes: pd.DataFrame, score: str) -> Iterator[Plot]:
    if len(episodes.drop_duplicates(list(PROBLEM_COLUMNS))) <= MOST_PROBLEMS_PLOTTED:
        yield "agents", "Agents", "Means with 95% intervals.", interval_plot(episodes, score)
    axes = {"noise": "noise", "budget": "labels spent"} | {
        option: option for option in swept_options(episodes)
    }
    for x, words in axes.items():
        if (figure := line_plot(episodes, x, score)) is not None:
            yield f"against-{x}", f"Against {words}", BANDS, figure


def _figure_section(out: Path, stem: str, heading: str, caption: str, figure: Figure) -> str:
    save_plot(figure, file := out / f"{stem}.png")
    source = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"
    heading, width = html.escape(heading), round(100 * figure.get_figwidth())
    image = f'<img src="{source}" alt="Plot: {heading}" width="{width}">'
    return f'<h2>{heading}</h2>\n<figure>{image}<figcaption class="note">{caption}</figcaption></figure>'


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Several suites' episodes, with those that they share counted once."""
    if not tables:
        return pd.DataFrame()
    episodes = pd.concat(tables, ignore_index=True)
    episodes = episodes.fillna(dict.fromkeys(SHOWN_IF_GIVEN, "default")).drop_duplicates()
    clashes = episodes[
        episodes.duplicated(episodes.columns.intersection([*CONDITIONS, "agent", "seed", "training_seed"]))
    ]
    if len(clashes):
        agent, graph, seed = clashes.iloc[0][["agent", "graph", "seed"]]
        raise InputError(f"the results disagree on {agent} on {graph}, seed {seed}; report them one by one")
    return episodes


def _write_text(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8")
