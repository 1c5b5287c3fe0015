"""`galgym sweep`."""

from dataclasses import dataclass, fields
from pathlib import Path

from galgym.cli.env_flags import EnvFlags
from galgym.cli.parsing import read_toml
from galgym.cli.suite_flags import SuiteFlags
from galgym.errors import InputError
from galgym.experiments.grids import Settings, values_of
from galgym.training.settings import TrainSettings


@dataclass(frozen=True, kw_only=True)
class Sweep(SuiteFlags):
    """Train several recipes under several seeds, and compare their policies. A rerun does what is missing.

    Attributes:
        recipes: TOML files as galgym train takes them. Results name each by its file.
        training_seeds: Runs of each recipe: a count (3 unless given), or a range such as 10-14.
        agents: What to compare the policies with; random unless given.
        graphs: The training graphs, in place of every recipe's own.
        transfer: The graphs to compare on, likewise.
        seeds: The paired seeds on each of those, likewise: a count or a range.
        episodes: Episodes to train for, likewise.
        eval_every: Episodes between validations, likewise.
        eval_episodes: Episodes on each graph in a validation, likewise.
        device: cpu or cuda, likewise.
    """

    recipes: tuple[str, ...] | None = None
    training_seeds: int | str | None = None
    agents: tuple[str, ...] | None = None
    graphs: tuple[str, ...] | None = None
    transfer: tuple[str, ...] | None = None
    seeds: int | str | None = None
    episodes: int | None = None
    eval_every: int | None = None
    eval_episodes: int | None = None
    device: str | None = None

    def run(self) -> None:
        """Train what is missing, write `curves.csv`, and then evaluate as `galgym eval` does."""
        grids, places = self.read(
            [
                field.name
                for kind in (TrainSettings, EnvFlags)
                for field in fields(kind)
                if field.name != "seed"
            ]
        )
        recipes = [recipe for grid in grids for recipe in _recipes_of(grid)]
        places.workers.preload("galgym.experiments.sweeps")

        from galgym.experiments.records import CURVES_FILE, write_records
        from galgym.experiments.sweeps import curves_of, grids_for, plan_runs, train_all

        runs = plan_runs(recipes, places.store / "runs")
        places.out.mkdir(parents=True, exist_ok=True)
        try:
            failures = train_all(runs, places.workers, progress=True)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("the same command carries on") from None
        trained, curves = [run for run in runs if str(run) not in failures], None
        (places.out / CURVES_FILE).unlink(missing_ok=True)
        if trained:
            write_records(curves := curves_of(trained), places.out / CURVES_FILE)
            print(f"The policies and their TensorBoard curves are in {places.store / 'runs'}")
        self.play(grids_for(trained), places, curves, failures)


def _recipes_of(grid: Settings) -> list[tuple[str, Settings]]:
    if "recipes" not in grid:
        raise InputError("name the recipes to train, with --recipes or in the file of --config")
    files = [Path(str(file)) for file in values_of("recipes", grid.pop("recipes"))]
    return [(file.stem, read_toml(file) | grid) for file in files]
