"""Training sweeps: each recipe under several seeds, and then its policies on its transfer graphs."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from galgym.env.options import EnvOptions
from galgym.errors import InputError
from galgym.evaluation.paired import listed, seed_list
from galgym.experiments.curves import read_curves
from galgym.experiments.grids import Settings, seeds_of
from galgym.experiments.identity import digest, plug_in_hashes
from galgym.experiments.suites import plan
from galgym.experiments.workers import Failure, Workers
from galgym.graphs import load_graph
from galgym.parts import from_file, names_a_file
from galgym.progress import progress_bar
from galgym.training.settings import TrainSettings, split_settings
from galgym.training.train import train
from galgym.training.trainer import Trainer


@dataclass(frozen=True)
class Run:
    """One recipe under one training seed.

    Attributes:
        setting: The recipe's name, under which its policies appear in results.
        seed: The training seed.
        folder: Named by a hash of the settings and the graphs, so that other ones never resume it.
        arguments: What `train` is given.
        test: The grid that the policy is evaluated on, with the agents that it is compared with.
    """

    setting: str
    seed: int
    folder: Path
    arguments: Settings
    test: Settings

    def __str__(self) -> str:
        return f"{self.setting}, training seed {self.seed}"


def plan_runs(recipes: Iterable[tuple[str, Settings]], folder: Path) -> list[Run]:
    """The runs of the named recipes, in `folder`. Any mistake shows here, before anything is trained.

    A recipe holds the flags of `galgym train`, and perhaps `training_seeds` and `agents`.
    """
    runs: dict[tuple[str, int], Run] = {}
    for name, recipe in recipes:
        for run in _runs_of(name, dict(recipe), folder):
            if runs.setdefault((name, run.seed), run) != run:
                raise InputError(
                    f"two recipes of this sweep are named {name}; results could not tell them apart"
                )
    plan(run.test for run in runs.values() if run.test["agents"])
    return list(runs.values())


def train_all(runs: list[Run], workers: Workers, progress: bool = False) -> dict[str, Failure]:
    """Begin or resume each run, every recipe's first seed first. Returns the failures by run."""
    ordered = sorted(runs, key=lambda run: run.seed)
    distinct = list({run.folder: run for run in ordered}.values())
    failed = {}
    with (
        progress_bar("training", len(distinct), progress) as advance,
        closing(workers.run(_train, [(run.arguments, run.folder) for run in distinct])) as finished,
    ):
        for index, result in finished:
            if isinstance(result, Failure):
                failed[distinct[index].folder] = result
            advance(1, str(distinct[index]))
    return {str(run): failed[run.folder] for run in runs if run.folder in failed}


def grids_for(runs: list[Run]) -> list[Settings]:
    """The suite that plays the agents to compare with, and then the runs' policies."""
    compared = [run.test for run in runs if run.test["agents"]]
    policies = [
        run.test
        | {
            option: run.arguments[option]
            for option in ("state", "network")
            if plug_in_hashes(run.arguments.get(option))
        }
        | {"agents": [run.folder], "names": {"agent": run.setting, "training_seed": run.seed}}
        for run in runs
    ]
    return compared + policies


def curves_of(runs: list[Run]) -> pd.DataFrame:
    """The runs' training curves, as `read_curves` gives them."""
    return pd.concat([read_curves(run.folder, run.setting) for run in runs], ignore_index=True)


def _runs_of(name: str, recipe: Settings, folder: Path) -> list[Run]:
    for option in ("out", "resume", "seed"):  # the sweep's to choose
        recipe.pop(option, None)
    if not recipe.get("graphs"):
        raise InputError(f"the recipe {name} names no graphs to train on")
    sources = listed("graphs", recipe.pop("graphs"))
    training_seeds = seed_list(seeds_of(recipe.pop("training_seeds", 3)))
    test: dict[str, Any] = {
        "graphs": recipe.pop("transfer", None) or sources,
        "seeds": recipe.pop("seeds", 20),
    }
    test["agents"] = recipe.pop("agents", ["random"])
    own, env_options = split_settings(recipe)
    test |= {option: value for option, value in env_options.items() if option not in ("state", "reward")}

    key = _key_of(sources, TrainSettings(**own), EnvOptions.of(**env_options), recipe)
    return [
        Run(
            name,
            seed,
            folder / f"{name}-{key}" / f"seed-{seed}",
            recipe | {"graphs": sources, "seed": seed},
            test,
        )
        for seed in training_seeds
    ]


def _key_of(sources: list[Any], settings: TrainSettings, options: EnvOptions, given: Settings) -> str:
    graphs = [load_graph(source) for source in sources]
    network = from_file(settings.network) if names_a_file(settings.network) else settings.network
    trainer = Trainer(graphs, [], network, settings, options)  # refuses whatever `train` would
    facts = [settings, options, [(graph.name, graph.fingerprint) for graph in graphs]]
    return digest([*facts, trainer.network] if settings.warm_start else facts, given)[:8]


def _train(arguments: Settings, folder: Path) -> None:
    train(**arguments, out=folder, resume=True)
