"""Finished episodes on disk. Several suites, also running at once, may share a store."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

Row = dict[str, Any]


class Store:
    """A folder with one file for each key, and in it one line of JSON for each seed."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._lock = FileLock(folder / ".lock")

    def rows(self, key: str) -> dict[int, Row]:
        """The stored rows by seed."""
        rows = {}
        with suppress(FileNotFoundError):
            for line in self._file(key).read_bytes().splitlines():
                # A line that a kill cut short is played again.
                with suppress(ValueError, TypeError, KeyError):
                    row = json.loads(line)
                    rows[row["seed"]] = row
        return rows

    def add(self, key: str, row: Row) -> None:
        """Append a row."""
        with self._lock, self._file(key).open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(row))  # the break comes first, to close any line that was cut short

    def forget(self, key: str) -> None:
        """Drop the rows of a key."""
        self._file(key).unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.jsonl"
