"""Means with 95% intervals, and differences on paired seeds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from galgym.errors import InputError, check_choice

PROBLEM_COLUMNS = ("graph", "noise", "protocol", "budget", "score_on")


def half_interval(values: ArrayLike) -> float:
    """Half the width of Student's 95% interval for the mean; NaN for fewer than two values."""
    sample = pd.Series(values, dtype=float).dropna()
    if len(sample) < 2:
        return np.nan
    return float(stdtrit(len(sample) - 1, 0.975) * sample.sem())


def summarize(
    episodes: pd.DataFrame,
    score: str = "test_micro_f1",
    reference: str = "random",
    conditions: Sequence[str] = (*PROBLEM_COLUMNS, "purifier"),
) -> pd.DataFrame:
    """One row for each agent under each of the `conditions`.

    Returns:
        `seeds`, `mean` and `interval` of `score`; and `difference` and `difference_interval` from the
        `reference` agent on the same seeds, under the same purifier or else under none. Intervals are
        half-widths.
    """
    keys = [column for column in conditions if column in episodes]
    paired_on = [*keys, "seed"]
    check_choice(
        "score", score, list(episodes.select_dtypes("number").columns.drop(paired_on, errors="ignore"))
    )
    if (repeated := episodes.duplicated([*paired_on, "agent"])).any():
        row = episodes[repeated].iloc[0]
        raise InputError(
            f"the agent {row.agent} has seed {row.seed} twice under the same conditions; drop the repeat, "
            "or name the column that tells them apart in conditions="
        )
    references = episodes.loc[episodes["agent"] == reference, [*paired_on, score]]

    def reference_scores(rows: pd.DataFrame) -> pd.Series:
        matched = rows[paired_on].merge(references, how="left", on=paired_on, validate="many_to_one")
        return matched[score].set_axis(rows.index)

    episodes = episodes.reset_index(drop=True)
    baseline = reference_scores(episodes)
    if "purifier" in keys:  # an agent that brings its own purifier has no reference under it
        baseline = baseline.fillna(reference_scores(episodes.assign(purifier="none")))
    difference = (episodes[score] - baseline).where(episodes["agent"] != reference)
    groups = episodes.assign(difference=difference).groupby([*keys, "agent"], sort=False, dropna=False)
    return groups.agg(
        seeds=(score, "count"),
        mean=(score, "mean"),
        interval=(score, half_interval),
        difference=("difference", "mean"),
        difference_interval=("difference", half_interval),
    ).reset_index()
