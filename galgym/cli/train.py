"""`galgym train`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from galgym.cli.env_flags import EnvFlags
from galgym.cli.parsing import read_toml
from galgym.errors import InputError, check_count
from galgym.parts import names_a_file
from galgym.training.settings import TrainSettings


@dataclass(frozen=True, kw_only=True)
class TrainRun:
    """What to train on, and where.

    Attributes:
        graphs: The training graphs: names, files or folders.
        transfer: Graphs that the policy is never trained on, but is compared with random on at the end.
        seeds: The paired seeds of that comparison on each graph.
        out: The run folder, which must be new. Unless given, the first free runs/ALGO-K.
        resume: Carry on the run in --out, under its own settings.
        config: A TOML file of defaults for these flags.
    """

    graphs: tuple[str, ...] = ()
    transfer: tuple[str, ...] = ()
    seeds: int = 20
    out: Path | None = None
    resume: bool = False
    config: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Train(EnvFlags, TrainSettings, TrainRun):
    """Train a policy on some graphs, and see how it transfers to others."""

    def defaults(self) -> dict[str, Any]:
        """The settings of the run being resumed, under those of the config file."""
        from galgym.training.runs import SETTINGS_FILE, read_settings

        configured = read_toml(self.config) if self.config else {}
        out = self.out or configured.get("out")
        if not (self.resume and out and (Path(out).expanduser() / SETTINGS_FILE).exists()):
            return configured
        flags = {field.name for field in fields(self)}
        stored = {
            name: value for name, value in read_settings(Path(out).expanduser()).items() if name in flags
        }
        for name, value in stored.items():
            # A settings file must not be able to run code.
            if any(map(names_a_file, value if isinstance(value, list) else [value])):
                if not (name in configured or getattr(self, name) != getattr(Train, name)):
                    raise InputError(f"the run in {out} uses your own {name}, {value}; pass --{name} again")
                stored[name] = None
        return stored | configured

    def run(self) -> None:
        """Train, then print the policy beside random on the transfer graphs."""
        if self.resume and self.out and not self.graphs:
            raise InputError(f"there is no run to resume in {self.out}")
        if not self.graphs:
            raise InputError("name the graphs to train on, as in --graphs synthetic1 synthetic2")
        check_count("seeds", self.seeds)

        from galgym.evaluation import evaluate
        from galgym.experiments.tables import print_summary
        from galgym.training.train import train

        settings = {field.name: getattr(self, field.name) for field in fields(TrainSettings)}
        options = self.env_options()
        agent = train(
            self.graphs,
            transfer=self.transfer,
            out=self.out,
            resume=self.resume,
            progress=True,
            **settings,
            **options,
        )
        print(f"The policy is in {agent.name}. Its curves: tensorboard --logdir {Path(agent.name).parent}")
        if self.transfer:
            print_summary(evaluate(["random", agent], self.transfer, self.seeds, progress=True, **options))
