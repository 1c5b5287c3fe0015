"""Result files: CSV in which a name stays text, in a spreadsheet too."""

from pathlib import Path

import pandas as pd

from galgym.errors import InputError
from galgym.files import written_whole

EPISODES_FILE = "episodes.csv"
CURVES_FILE = "curves.csv"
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


def read_records(path: Path, needed: tuple[str, ...] = ("agent", "graph", "seed")) -> pd.DataFrame:
    """What `write_records` wrote."""
    try:
        table = pd.read_csv(path, converters=dict.fromkeys(NAME_COLUMNS, str))
    except ValueError as error:
        raise InputError(f"{path} is no table of results: {error}") from None
    if missing := [column for column in needed if column not in table]:
        raise InputError(f"{path} is no table of results: it has no column {', '.join(missing)}")
    for column in table.columns.intersection(list(NAME_COLUMNS)):
        table[column] = table[column].astype(str).str.replace(f"^'{_FORMULA}", r"\1", regex=True)
    return table
