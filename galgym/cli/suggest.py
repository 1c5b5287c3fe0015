"""`galgym suggest`."""

from dataclasses import dataclass
from pathlib import Path

from galgym.cli.graphs import OwnGraph
from galgym.errors import check_count
from galgym.graphs.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class SuggestFlags(OwnGraph):
    """What to suggest.

    Attributes:
        count: How many nodes.
        exclude: A list of nodes that cannot be labelled.
        predictions: Also write every node's predicted class and confidence to this file.
        agent: Any agent that `galgym eval` takes.
    """

    count: int = 10
    exclude: Path | None = None
    predictions: Path | None = None
    agent: str = "spread"


@dataclass(frozen=True, kw_only=True)
class Suggest(ReadOptions, SuggestFlags):
    """Choose the nodes of your own graph to label next."""

    def run(self) -> None:
        """Write `node,label`, with the labels empty."""
        from galgym.graphs.tables.labels import listed_nodes
        from galgym.graphs.tables.table import Reader

        check_count("--count", self.count)
        self.check_outputs([self.out, self.predictions], self.graph, self.exclude)
        graph = self.load_and_describe()
        self.protect_answers(graph, self.out, self.predictions)
        excluded = self.exclude and graph.node_ids[listed_nodes(graph, self.exclude, Reader(self.reading))]

        from galgym.advice.suggestions import agent_and_options, predict, suggest  # torch takes seconds

        nodes = suggest(
            graph,
            count=self.count,
            agent=self.agent,
            purifier=self.purifier,
            exclude=excluded,
            seed=self.seed,
        )
        if self.predictions:
            purifier = agent_and_options(self.agent, self.purifier)[1].purifier or "none"
            table = predict(graph, purifier=purifier, seed=self.seed)
            self.write(table, self.predictions)
            self.say(f"predictions written to {self.predictions}")
            if graph.num_classes < 2:
                self.say("they stay empty until two classes are known")
        self.write(nodes, self.out)
        where = f" to {self.out}" if self.out else ""
        self.say(f"nodes written{where}: {len(nodes)}. Fill in their labels, and add the file to --labels.")
