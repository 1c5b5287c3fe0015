"""The estimates behind every table and plot, with the spread between training seeds in their intervals."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from galgym.evaluation.statistics import PROBLEM_COLUMNS, half_interval, summarize
from galgym.graphs.named import SIMULATED

CONDITIONS = (*PROBLEM_COLUMNS, "classifier", "state", "purifier", "purify_every")
SCORES = {
    "test_micro_f1": "test micro-F1",
    "test_macro_f1": "test macro-F1",
    "val_micro_f1": "validation micro-F1",
    "edge_auc": "edge AUC",
}
MARKS = {
    "trained_on_graph": ("†", "trained on this graph"),
    "tuned_on_graph": ("§", "defaults were chosen on this graph, with other seeds"),
    "used_validation": ("‡", "reads validation labels"),
}


def estimates_of(
    episodes: pd.DataFrame,
    score: str = "test_micro_f1",
    reference: str = "random",
    conditions: Sequence[str] = CONDITIONS,
) -> pd.DataFrame:
    """`summarize`, with the columns of `MARKS` and with `runs`, an agent's number of training seeds.

    An agent of several runs is averaged over them on each seed. Its intervals then add, in quadrature, the
    interval over its runs' means; a difference also adds the reference's.
    """
    keys = [column for column in (*conditions, "agent") if column in episodes]
    defaults = {"training_seed": np.nan} | dict.fromkeys(MARKS, False)
    episodes = episodes.assign(**{name: value for name, value in defaults.items() if name not in episodes})
    by_seed = episodes.groupby([*keys, "seed"], sort=False, as_index=False)[score].mean()
    summary = summarize(by_seed, score, reference, conditions)
    summary = summary.merge(episodes.groupby(keys, as_index=False)[list(MARKS)].any(), on=keys)

    run_means = episodes.groupby([*keys, "training_seed"], as_index=False)[score].mean()
    runs = run_means.groupby(keys, as_index=False).agg(runs=(score, "size"), spread=(score, half_interval))
    summary = summary.merge(runs, how="left", on=keys).fillna({"runs": 0, "spread": 0})
    spread = summary.pop("spread").astype(float)
    theirs = spread.where(summary["agent"] == reference, 0)
    theirs = theirs.groupby([summary[key] for key in keys[:-1]] or np.zeros(len(theirs))).transform("max")
    return summary.assign(
        runs=summary["runs"].astype(int),
        interval=np.hypot(summary["interval"], spread),
        difference_interval=np.hypot(summary["difference_interval"], np.hypot(spread, theirs)),
    )


def varying(table: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """The columns that hold more than one value."""
    return [column for column in columns if column in table and table[column].nunique() > 1]


def marks_of(estimate: pd.Series) -> str:
    """The footnote marks of one row of `estimates_of`."""
    return "".join(mark for column, (mark, _) in MARKS.items() if estimate[column])


def notes_on(estimates: pd.DataFrame, graphs: Iterable[str]) -> list[str]:
    """What a reader must know: the marks, the training seeds, and simulated features among the `graphs`."""
    notes = [f"{mark} {meaning}." for column, (mark, meaning) in MARKS.items() if estimates[column].any()]
    if (estimates["runs"] > 1).any():
        notes.append("Intervals include the spread between training seeds.")
    if any(graph in SIMULATED for graph in graphs):
        notes.append("The features of the -sim graphs are simulated.")
    return notes


def shown(mean: float, interval: float, sign: str = "") -> str:
    """A fraction and its interval's half-width in percent, as in `71.3 ± 1.2`."""
    if pd.isna(mean):
        return ""
    text = f"{round(100 * mean, 1) + 0.0:{sign}.1f}".replace("-", "−")  # adding 0.0 turns −0.0 into 0.0
    return text if pd.isna(interval) else f"{text} ± {100 * interval:.1f}"
