"""Result files: CSV in which a name stays text, in a spreadsheet too."""

from pathlib import Path

import pandas as pd

from galgym.errors import InputError
from galgym.evaluation.statistics import PROBLEM_COLUMNS
from galgym.files import written_whole

EPISODES_FILE = "episodes.csv"
CURVES_FILE = "curves.csv"
COMMAND_FILE = "command.txt"
FAILURES_FILE = "failures.txt"
NAME_COLUMNS = (
    "agent",
    "graph",
    "noise",
    "purifier",
    "protocol",
    "score_on",
    "purify_every",
    "classifier",
    "state",
    "setting",
    "tag",
)
_FORMULA = r"('*[=+\-@\t\r])"


def write_records(table: pd.DataFrame, path: Path) -> None:
    """Write a table. A name that a spreadsheet would run as a formula gets an apostrophe before it."""
    names = {
        column: table[column].astype(str).str.replace(f"^{_FORMULA}", r"'\1", regex=True)
        for column in NAME_COLUMNS
        if column in table
    }
    with written_whole(path) as draft:
        table.assign(**names).to_csv(draft, index=False, float_format="%.6g", lineterminator="\n")


def read_episodes(path: Path) -> pd.DataFrame:
    """An `episodes.csv`."""
    return read_records(path, ("agent", *PROBLEM_COLUMNS, "purifier", "seed", "test_micro_f1"))


def read_records(path: Path, needed: tuple[str, ...]) -> pd.DataFrame:
    """What `write_records` wrote."""
    try:
        table = pd.read_csv(path, dtype=dict.fromkeys(NAME_COLUMNS, str), keep_default_na=False, na_values="")
    except ValueError as error:
        raise InputError(f"{path} is no table of results: {error}") from None
    if missing := [column for column in needed if column not in table]:
        raise InputError(f"{path} is no table of results: it has no column {', '.join(missing)}")
    if table.empty:
        raise InputError(f"{path} has no rows")
    for column in table.columns.intersection(list(NAME_COLUMNS)):
        table[column] = table[column].astype(str).str.replace(f"^'{_FORMULA}", r"\1", regex=True)
    return table
