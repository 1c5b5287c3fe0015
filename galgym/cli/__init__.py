"""The `galgym` command. Each subcommand is a dataclass of flags with a `run` method."""

import sys
from collections.abc import Sequence
from typing import Any

from galgym.cli.clean import Clean
from galgym.cli.eval import Eval
from galgym.cli.graphs import Graphs
from galgym.cli.parsing import parse
from galgym.cli.report import Report
from galgym.cli.suggest import Suggest
from galgym.cli.sweep import Sweep
from galgym.cli.train import Train
from galgym.errors import InputError

COMMANDS: dict[str, Any] = {
    "train": Train,
    "eval": Eval,
    "sweep": Sweep,
    "report": Report,
    "suggest": Suggest,
    "clean": Clean,
    "graphs": Graphs,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A mistake gets one line on stderr, and a status other than 0."""
    try:
        parse(COMMANDS, list(sys.argv[1:] if arguments is None else arguments)).run()
    except (InputError, OSError) as error:
        print(f"galgym: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        print(f"galgym: interrupted{f'; {interruption}' if interruption.args else ''}", file=sys.stderr)
        return 130
    return 0
