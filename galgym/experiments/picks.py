"""A picture of what agents did on one of a suite's problems."""

from matplotlib.figure import Figure

from galgym.env.rendering import draw
from galgym.evaluation.statistics import PROBLEM_COLUMNS
from galgym.experiments.cells import played
from galgym.experiments.plots import styled
from galgym.experiments.suites import Entry


@styled
def picks_plot(entries: list[Entry]) -> Figure:
    """Replay the first and the last agent on one problem: if there is one, a noisy one that is purified."""
    on_first_graph = [entry for entry in entries if entry.cell.graph == entries[0].cell.graph]
    last = max(
        reversed(on_first_graph),
        key=lambda entry: [entry.names[name] != "none" for name in ("purifier", "noise")],
    )
    first = next(
        entry
        for entry in on_first_graph
        if all(entry.names[name] == last.names[name] for name in PROBLEM_COLUMNS)
    )
    drawn, seed = [last] if first is last else [first, last], min(last.seeds)
    figure = Figure(figsize=(5.4 * len(drawn), 5.9), layout="constrained")
    for axes, entry in zip(figure.subplots(1, len(drawn), squeeze=False)[0], drawn, strict=True):
        row, episode = played(entry.cell, seed)
        draw(axes, episode.learner, laid_out_as=episode.problems.clean)
        axes.set_title(f"{entry}\nseed {seed}: test micro-F1 {100 * row['test_micro_f1']:.1f}", wrap=True)
    return figure
