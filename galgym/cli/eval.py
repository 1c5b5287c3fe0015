"""`galgym eval`, and the flags that it shares with `galgym sweep`."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path

from galgym.cli.parsing import read_toml
from galgym.errors import InputError
from galgym.experiments.grids import Settings, grids_of, take_common
from galgym.experiments.workers import Failure, Workers

MOST_FAILURES_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class SuiteFlags:
    """A grid of settings, and where to run it.

    Attributes:
        config: A TOML file of these flags, perhaps with several [[grids]]. Flags override every grid.
        out: The folder for the results; unless given, results/ and the TOML file's name.
        store: A folder of finished episodes, which suites may share; unless given, one inside --out.
        jobs: Local processes to use (1 unless given). The results do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
    """

    config: Path | None = None
    out: Path | None = None
    store: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None

    def read(self, *other_keys: str) -> tuple[list[Settings], Path, Path, Workers]:
        """The grids, the results' folder, the store's folder and the workers."""
        keys = [field.name for field in fields(self) if field.name not in ("config", "redo")]
        flags = {key: getattr(self, key) for key in keys if getattr(self, key) is not None}
        grids = grids_of(read_toml(self.config) if self.config else {}, flags, [*keys, *other_keys])
        common = take_common(grids, ("out", "store", "jobs", "scheduler"))
        out = Path(str(common.pop("out", Path("results", self.config.stem if self.config else "latest"))))
        store = Path(str(common.pop("store", out / ".store")))
        return grids, out.expanduser(), store.expanduser(), Workers(**common)


@dataclass(frozen=True, kw_only=True)
class Eval(SuiteFlags):
    """Play agents on paired problems, in every combination given. A rerun plays what is missing.

    Attributes:
        agents: Built-in names, run folders, checkpoints or file.py:Class. Braces list options, as in
            'galclean+:kappa={0.7,0.9}'.
        graphs: Names, files or folders; synthetic1 unless given.
        seeds: A count (10 unless given), or a range such as 1000-1019.
        noise: none, random:RATE, uniform:RATE, clga:RATE or file.py:name.
        purifier: none, jaccard, galclean, galclean+, contrast or file.py:name.
        purify_every: Labels between a purifier's rounds (10 unless given), or once.
        protocol: gpa (unless given), galclean or file.py:name.
        budget: Labels to pick: a count, or so many a class as in 8C. Unless given, the protocol's.
        score_on: observed (unless given), or clean to score the picks on the graph without its noise.
        classifier: Your own classifier, as file.py:name.
        state: The one state for agents that declare none: full, original, gpa, extended, or column names.
        reward: sparse (unless given), dense or gain. No score depends on it.
        network: Your own network as file.py:name, for checkpoints that were trained with it.
        device: cpu (unless given) or cuda.
        redo: Agents or purifiers whose stored episodes are dropped first, after a change to code they import.
    """

    agents: tuple[str, ...] | None = None
    graphs: tuple[str, ...] | None = None
    seeds: int | str | None = None
    noise: tuple[str, ...] | None = None
    purifier: tuple[str, ...] | None = None
    purify_every: tuple[int | str, ...] | None = None
    protocol: tuple[str, ...] | None = None
    budget: tuple[str, ...] | None = None
    score_on: tuple[str, ...] | None = None
    classifier: tuple[str, ...] | None = None
    state: tuple[str, ...] | None = None
    reward: str | None = None
    network: str | None = None
    device: str | None = None
    redo: tuple[str, ...] = ()

    def run(self) -> None:
        """Play the suite, write `episodes.csv` and print the summary."""
        grids, out, store, workers = self.read()
        workers.preload("galgym.experiments.cells")
        play_and_print(grids, out, store, workers, self.redo)


def play_and_print(
    grids: list[Settings], out: Path, store: Path, workers: Workers, redo: tuple[str, ...] = ()
) -> None:
    """Run the grids as a suite. Failed episodes are an error, once all the others are done and shown."""
    from galgym.experiments.records import EPISODES_FILE
    from galgym.experiments.store import Store
    from galgym.experiments.suites import plan, run_suite
    from galgym.experiments.tables import print_summary

    entries = plan(grids)
    try:
        results = run_suite(entries, out, Store(store), workers, redo, progress=True)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("the same command carries on") from None
    if len(results.episodes):
        print_summary(results.episodes)
        print(f"{len(results.episodes)} episodes, {results.played} of them new, are in {out / EPISODES_FILE}")
    refuse_failures(results.failures, "episodes", out)


def refuse_failures(failures: dict[str, Failure], what: str, out: Path) -> None:
    """End with an error that names the first failure, after a line on each other cause."""
    from galgym.experiments.records import FAILURES_FILE

    causes = {failure.message: task for task, failure in reversed(failures.items())}
    lines = [f"{task}: {message}" for message, task in reversed(causes.items())][:MOST_FAILURES_SHOWN]
    for line in lines[1:]:
        print(f"galgym: {line}", file=sys.stderr)
    if lines:
        raise InputError(f"{lines[0]} ({what} that failed: {len(failures)}; see {out / FAILURES_FILE})")
