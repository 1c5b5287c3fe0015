"""Tables of results: every condition as a list, or chosen ones as rows against columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from galgym.errors import InputError, check_choice
from galgym.evaluation.statistics import PROBLEM_COLUMNS
from galgym.experiments.estimates import (
    CONDITIONS,
    MARKS,
    SCORES,
    estimates_of,
    marks_of,
    notes_on,
    shown,
    varying,
)
from galgym.experiments.markup import Field, Table


def print_summary(episodes: pd.DataFrame, score: str = "test_micro_f1", reference: str = "random") -> None:
    """Print each agent's mean and 95% interval, and its paired difference from `reference`."""
    summary_table(episodes, score, reference).print()


def summary_table(episodes: pd.DataFrame, score: str = "test_micro_f1", reference: str = "random") -> Table:
    """One row for each agent and condition. The best mean on each problem is bold."""
    check_score(episodes, score)
    estimates = estimates_of(episodes, score, reference)
    problems = estimates.groupby([column for column in PROBLEM_COLUMNS if column in estimates], sort=False)
    means = problems["mean"]
    is_best = (estimates["mean"] == means.transform("max")) & (means.transform("size") > 1)
    conditions = ["graph", *varying(estimates, CONDITIONS[1:])]
    compares = bool(estimates["difference"].notna().any())
    rows = []
    for index in problems.ngroup().sort_values(kind="stable").index:
        each = estimates.loc[index]
        seeds = f"{each['runs']} × {each['seeds']}" if each["runs"] else str(each["seeds"])
        row = [Field(str(each[name])) for name in conditions]
        row += [Field(each["agent"] + marks_of(each)), Field(seeds)]
        row += [Field(shown(each["mean"], each["interval"]), is_best[index])]
        rows.append(row + [Field(shown(each["difference"], each["difference_interval"], "+"))] * compares)
    header = [*conditions, "agent", "seeds", SCORES[score]] + [f"vs {reference}"] * compares
    notes = ["Percent, with 95% intervals" + ("; differences are on paired seeds." if compares else ".")]
    if same := [name for name in CONDITIONS if name in estimates and name not in conditions]:
        notes.append(f"All rows: {', '.join(f'{name} {estimates[name].iloc[0]}' for name in same)}.")
    return Table(header, rows, len(conditions) + 1, notes + notes_on(estimates, episodes["graph"].unique()))


def cross_table(
    episodes: pd.DataFrame,
    rows: Sequence[str] = ("agent",),
    columns: Sequence[str] = ("graph",),
    score: str = "test_micro_f1",
    reference: str | Mapping[str, Any] | None = None,
    labels: Mapping[str, str] | None = None,
    mean: bool = False,
) -> Table:
    """A table as papers print them, in the order of `episodes`.

    Args:
        episodes: Their column `published`, if they have one, is shown in brackets.
        rows: The conditions that tell the rows apart.
        columns: Those that tell the columns apart.
        score: One of `SCORES`.
        reference: Show paired differences instead: from this agent, or from the row or column that has
            these values, such as `{"noise": "none"}`.
        labels: Other words for a name, or for a column's names joined by ", ".
        mean: Add the mean over the graphs, on the seeds that they all have.
    """
    check_score(episodes, score)
    keys, words = [*rows, *columns], labels or {}
    estimates = _crossed(_with_mean(episodes, keys, score) if mean else episodes, keys, score, reference)
    heads = estimates[list(columns)].astype(str).agg(", ".join, axis=1)
    titles = list(heads.unique())
    body = []
    for names, group in estimates.groupby(list(rows), sort=False):
        texts = dict(zip(heads[group.index], group["text"], strict=True))
        row = [words.get(str(name), str(name)) for name in names] + [texts.get(title, "") for title in titles]
        body.append([Field(text) for text in row])
    what = SCORES[score][0].upper() + SCORES[score][1:]
    if reference is not None:
        what += f" minus that of {', '.join(words.get(name, name) for name in _matching(reference).values())}"
    notes = [f"{what}, in percent, with 95% intervals over {_span(estimates['seeds'])} paired seeds."]
    if estimates["runs"].any():
        notes.append(f"Training seeds for each policy: {_span(estimates['runs'][estimates['runs'] > 0])}.")
    if "published" in estimates and estimates["published"].notna().any():
        notes.append("Published figures are in brackets.")
    header = [words.get(title, title) for title in (*rows, *titles)]
    return Table(header, body, len(rows), notes + notes_on(estimates, episodes["graph"].unique()))


def check_score(episodes: pd.DataFrame, score: str) -> None:
    """Refuse a score that these episodes do not have."""
    check_choice("score", score, [name for name in SCORES if name in episodes])


def _crossed(episodes: pd.DataFrame, keys: list[str], score: str, reference: Any) -> pd.DataFrame:
    """The estimate for each combination of `keys`, with its `text`."""
    wanted = _matching(reference or {})
    for key in keys:
        check_choice("row or column", key, list(episodes.columns))
    for key in wanted:
        check_choice("condition of the reference", key, keys)
    repeated = episodes.duplicated(
        [*keys, *episodes.columns.intersection(["seed", "training_seed"])], keep=False
    )
    if repeated.any():
        others = varying(episodes[repeated], (name for name in ("agent", *CONDITIONS) if name not in keys))
        raise InputError(f"a cell would mix conditions; show or fix {' or '.join(others)}")

    # `estimates_of` pairs agents, so whatever the reference differs in stands in for the agent.
    def joined(table: pd.DataFrame) -> pd.Series:
        return table[list(wanted) or keys].astype(str).agg("\n".join, axis=1)

    paired_on = {key: f"by {key}" for key in keys if wanted and key not in wanted}
    table = episodes.assign(
        **{alias: episodes[key] for key, alias in paired_on.items()}, agent=joined(episodes)
    )
    estimates = estimates_of(table, score, "\n".join(wanted.values()), list(paired_on.values()))
    cells = episodes.groupby(keys, sort=False).head(1)  # in the order of the estimates
    estimates = estimates.assign(**{key: cells[key].to_numpy() for key in keys})
    if "published" in cells and not wanted:
        estimates["published"] = cells["published"].to_numpy()
    estimates = estimates.dropna(subset="difference" if wanted else "mean")
    if estimates.empty:
        raise InputError(f"no episode has {score}" + (f" and a partner with {wanted}" if wanted else ""))
    return estimates.assign(text=estimates.apply(_text, axis=1, is_difference=bool(wanted)))


def _text(estimate: pd.Series, is_difference: bool) -> str:
    if is_difference:
        return shown(estimate["difference"], estimate["difference_interval"], "+") + marks_of(estimate)
    published = "" if pd.isna(estimate.get("published")) else f" ({estimate['published']:.2f})"
    return shown(estimate["mean"], estimate["interval"]) + marks_of(estimate) + published


def _with_mean(episodes: pd.DataFrame, keys: list[str], score: str) -> pd.DataFrame:
    by = [key for key in (*keys, "seed", "training_seed") if key != "graph" and key in episodes]
    groups = episodes.groupby(by, sort=False, dropna=False)
    complete = (groups[score].count() == episodes["graph"].nunique()).to_numpy()
    marks = groups[list(episodes.columns.intersection(list(MARKS)))].any()
    means = marks.assign(**{score: groups[score].mean()}, graph="mean")[complete]
    return pd.concat([episodes, means.reset_index()], ignore_index=True)


def _matching(reference: str | Mapping[str, Any]) -> dict[str, str]:
    return (
        {"agent": reference}
        if isinstance(reference, str)
        else {key: str(value) for key, value in reference.items()}
    )


def _span(counts: pd.Series) -> str:
    return str(counts.min()) if counts.min() == counts.max() else f"{counts.min()} to {counts.max()}"
