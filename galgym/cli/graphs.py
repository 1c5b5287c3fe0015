"""`galgym graphs`, and the flags that every command on a user's own graph shares."""

import os
import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tyro.conf import Positional

from galgym.cli.parsing import read_toml
from galgym.errors import InputError
from galgym.graphs.options import ReadOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from galgym.graphs.graph import Graph


@dataclass(frozen=True, kw_only=True)
class GraphFiles:
    """A graph as tables. Each command adds `ReadOptions` as its first base, so that help lists those last.

    Attributes:
        edges: A table with two node ids in each row, and perhaps a weight.
        features: A table with one row for each node, a JSON file of index lists, or a .npy matrix.
        labels: Tables of node and label. An empty label means unlabelled.
        config: A TOML file of defaults for these flags.
    """

    edges: Path | None = None
    features: Path | None = None
    labels: tuple[Path, ...] = ()
    config: Path | None = None

    @property
    def reading(self) -> ReadOptions:
        """The flags that settle ambiguous tables."""
        return ReadOptions(**{field.name: getattr(self, field.name) for field in fields(ReadOptions)})

    def defaults(self) -> dict[str, Any]:
        """The flags in the config file."""
        # --config comes last, or a list in the file would swallow the sources that follow it.
        return read_toml(self.config) | {"config": self.config} if self.config else {}

    def load(self, source: str | None) -> "Graph":
        """The graph of `source`, or of the tables."""
        from galgym.graphs.load import load_graph

        files: dict[str, Any] = {
            "edges": self.edges,
            "features": self.features,
            "labels": list(self.labels) or None,
        }
        return load_graph(source, **files, **asdict(self.reading))

    def check_outputs(self, outputs: Iterable[Path | None], *other_inputs: str | Path | None) -> None:
        """Refuse, before any work, an output that would replace an input or could not be written."""
        from galgym.graphs.paths import files_of

        inputs = [
            Path(path).expanduser()
            for path in (self.edges, self.features, *self.labels, self.config, *other_inputs)
            if path
        ]
        inputs += [
            file for path in inputs if path.exists() for role in files_of(path).values() for file in role
        ]
        targets = [path.expanduser().resolve() for path in outputs if path]
        for target in targets:
            if target.exists() and not target.is_file():
                raise InputError(f"{target} is not a regular file; name a file to write")
            if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
                raise InputError(
                    f"{target} is an input, and is never overwritten; name another file to write"
                )
            if targets.count(target) > 1:
                raise InputError(f"{target} is named for two outputs")
            folder = next(parent for parent in target.parents if parent.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise InputError(f"{target} cannot be written: {folder} is not a writable folder")


@dataclass(frozen=True, kw_only=True)
class OwnGraph(GraphFiles):
    """What `suggest` and `clean` share.

    Attributes:
        graph: Instead of --edges and --features: a file, a folder or a name.
        out: The CSV file to write; without it, the table goes to standard output.
        purifier: contrast, unless you name another, or none.
        seed: The same inputs and seed give the same result.
    """

    graph: str | None = None
    out: Path | None = None
    purifier: str | None = None
    seed: int = 0

    def load_and_describe(self) -> "Graph":
        """The graph, once its summary has been shown."""
        from galgym.graphs.summary import summary

        if (self.graph is None) == (self.edges is None):
            raise InputError("give either --edges, with any --features, or --graph")
        graph = self.load(self.graph)
        self.say(summary(graph))
        return graph

    def protect_answers(self, graph: "Graph", *outputs: Path | None) -> None:
        """Refuse to replace an earlier round's file, which may hold the only copy of someone's work."""
        from galgym.graphs.tables.labels import holds_new_answers

        for path in (path for path in outputs if path and path.expanduser().exists()):
            remedy = "name another file to write, or delete it"
            try:
                is_precious = holds_new_answers(path, graph, self.reading)
            except InputError:  # such as a round that a spreadsheet saved in another encoding
                raise InputError(f"{path} cannot be read, and may hold labels; {remedy}") from None
            if is_precious:
                raise InputError(f"{path} holds labels that --labels lacks; {remedy}")

    def say(self, message: str) -> None:
        """Tell the user, without mixing it into a table on standard output."""
        print(message, file=sys.stdout if self.out else sys.stderr)

    def write(self, table: "DataFrame", path: Path | None) -> None:
        """Write a table whole or not at all, in a form that reads back with the same flags."""
        from galgym.files import written_whole

        if path is None:
            table.to_csv(sys.stdout, index=False, float_format="%.6g")
            return
        separator = "\t" if ".tsv" in path.suffixes else ","
        with written_whole(path.expanduser()) as draft:
            table.to_csv(
                draft, sep=separator, index=False, float_format="%.6g", encoding=self.reading.encoding
            )


@dataclass(frozen=True, kw_only=True)
class Graphs(ReadOptions, GraphFiles):
    """List the named graphs, or describe graphs as they were read.

    Attributes:
        sources: Names, files or folders.
        out: Also save the graph as it was read, as a .npz file that every command takes.
    """

    sources: Positional[tuple[str, ...]] = ()
    out: Path | None = None

    def run(self) -> None:
        """Print the list, or each summary."""
        from galgym.graphs.npz import write_npz
        from galgym.graphs.summary import catalogue, summary

        if not (self.sources or self.edges or self.features or self.labels or self.out):
            print(catalogue())
            return
        if self.out and (len(self.sources) > 1 or self.out.suffix != ".npz"):
            raise InputError(
                f"--out saves one graph as a .npz file, not {self.out} for {len(self.sources) or 1}"
            )
        self.check_outputs([self.out], *self.sources)
        for source in self.sources or [None]:
            graph = self.load(source)
            print(summary(graph))
        if self.out:
            write_npz(graph, self.out.expanduser())
