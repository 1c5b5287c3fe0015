"""`galgym graphs`, and the flags that every command on a user's own graph shares."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tyro.conf import Positional

from galgym.errors import InputError
from galgym.graphs.options import ReadOptions

if TYPE_CHECKING:
    from galgym.graphs.graph import Graph


@dataclass(frozen=True, kw_only=True)
class GraphFiles(ReadOptions):
    """A graph as tables.

    Attributes:
        edges: A table with two node ids in each row, and perhaps a weight.
        features: A table with one row for each node, a JSON file of index lists, or a .npy matrix.
        labels: Tables of node and label. An empty label means unlabelled.
    """

    edges: Path | None = None
    features: Path | None = None
    labels: tuple[Path, ...] = ()

    def read_options(self) -> dict[str, Any]:
        """The reading flags, as keywords of `load_graph`."""
        return {field.name: getattr(self, field.name) for field in fields(ReadOptions)}

    def load(self, source: str | None) -> "Graph":
        """The graph of `source`, or of the tables."""
        from galgym.graphs.load import load_graph

        files: dict[str, Any] = {
            "edges": self.edges,
            "features": self.features,
            "labels": self.labels or None,
        }
        return load_graph(source, **files, **self.read_options())

    def check_outputs(self, outputs: Iterable[Path | None], *other_inputs: str | Path | None) -> None:
        """Refuse, before any work, an output that would replace an input or could not be written."""
        from galgym.graphs.paths import files_of

        inputs = [
            Path(path).expanduser()
            for path in (self.edges, self.features, *self.labels, *other_inputs)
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
class Graphs(GraphFiles):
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
