"""What `galgym eval` and `galgym sweep` share: their flags for a grid, and playing it."""

import shlex
import sys
from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from galgym.cli.parsing import read_toml
from galgym.errors import InputError, check_choice
from galgym.experiments.grids import Settings, grids_of, take_common
from galgym.experiments.workers import Failure, Workers

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_CAUSES_SHOWN = 5
PLACES = ("store", "jobs", "scheduler")  # these decide no result


class Places(NamedTuple):
    """Where a suite's results go, where its episodes are kept, and where they are played."""

    out: Path
    store: Path
    workers: Workers


@dataclass(frozen=True, kw_only=True)
class SuiteFlags:
    """A grid of settings, and where to run it.

    Attributes:
        config: A TOML file of these flags, perhaps with several [[grids]]. Flags override every grid.
        out: The folder for the results; unless given, results/ and the TOML file's name.
        store: A folder of finished work, which suites may share; unless given, store/ inside --out.
        jobs: Local processes to use (1 unless given). The results do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        report: Also write report.html, with its tables and plots.
        redo: Agents or purifiers whose stored episodes are dropped first, after a change to code they import.
    """

    config: Path | None = None
    out: Path | None = None
    store: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    report: bool = False
    redo: tuple[str, ...] = ()

    def read(self, other_keys: Collection[str] = ()) -> tuple[list[Settings], Places]:
        """The grids of the TOML file under the flags, and their places."""
        grids = grids_of(read_toml(self.config) if self.config else {}, self._given())
        for key in (key for grid in grids for key in grid):
            check_choice("setting", key, dict.fromkeys([*self._settings(), *other_keys]))
        common = take_common(grids, ("out", *PLACES))
        if self.jobs or self.scheduler:  # a flag for one kind of worker overrides a file's other kind
            common |= {"jobs": self.jobs or 1, "scheduler": self.scheduler}
        out = Path(str(common.pop("out", Path("results", self.config.stem if self.config else "latest"))))
        store = Path(str(common.pop("store", out / "store")))
        return grids, Places(out.expanduser(), store.expanduser(), Workers(**common))

    def play(
        self,
        grids: list[Settings],
        places: Places,
        curves: "DataFrame | None" = None,
        failures: dict[str, Failure] | None = None,
    ) -> None:
        """Play the grids and show the results. Failures are an error, once all else is done and shown."""
        from galgym.experiments.records import COMMAND_FILE, EPISODES_FILE, FAILURES_FILE
        from galgym.experiments.store import Store
        from galgym.experiments.suites import plan, run_suite, write_failures
        from galgym.experiments.tables import print_summary

        entries, out = plan(grids) if grids else [], places.out
        out.mkdir(parents=True, exist_ok=True)
        (out / COMMAND_FILE).write_text(self._command() + "\n", encoding="utf-8")
        try:
            results = run_suite(entries, out, Store(places.store), places.workers, self.redo, progress=True)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("the same command carries on") from None
        write_failures(failures := (failures or {}) | results.failures, out)
        if len(episodes := results.episodes):
            print_summary(episodes)
            print(f"{len(episodes)} episodes, {results.played} of them new, are in {out / EPISODES_FILE}")
        if len(episodes) and self.report:
            from galgym.experiments.picks import picks_plot
            from galgym.experiments.report import write_report

            picks = None if failures else picks_plot(entries)
            print(f"The report is {write_report(out, out.resolve().name, episodes, curves, picks)}")
        _refuse(failures, out / FAILURES_FILE)

    def _settings(self) -> list[str]:
        return [field.name for field in fields(self) if field.name not in ("config", "report", "redo")]

    def _given(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self._settings() if getattr(self, key) is not None}

    def _command(self) -> str:
        """The command that gives these results again."""
        flags = {key: value for key, value in self._given().items() if key not in (*PLACES, "out")}
        words = ["galgym", type(self).__name__.lower()]
        for key, value in ({"config": self.config} | flags | {"out": self.out}).items():
            if value is not None:
                words += [
                    f"--{key.replace('_', '-')}",
                    *map(str, value if isinstance(value, tuple) else [value]),
                ]
        return shlex.join(words)


def _refuse(failures: dict[str, Failure], file: Path) -> None:
    """End with an error that names the first failure, after a line on each other cause."""
    causes: dict[str, str] = {}
    for task, failure in failures.items():
        causes.setdefault(failure.message, f"{task}: {failure.message}")
    lines = list(causes.values())[:MOST_CAUSES_SHOWN]
    for line in lines[1:]:
        print(f"galgym: {line}", file=sys.stderr)
    if lines:
        raise InputError(f"{lines[0]} ({len(failures)} failed in all; see {file})")
