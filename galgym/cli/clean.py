"""`galgym clean`."""

from dataclasses import dataclass

from galgym.cli.graphs import OwnGraph
from galgym.graphs.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Clean(ReadOptions, OwnGraph):
    """Weigh the edges of your own graph by how far they can be trusted."""

    def run(self) -> None:
        """Write `source,target,weight`, least trusted first."""
        self.check_outputs([self.out], self.graph)
        graph = self.load_and_describe()
        self.protect_answers(graph, self.out)

        from galgym.advice.cleaning import clean  # torch takes seconds

        cleaned = clean(graph, purifier=self.purifier, seed=self.seed)
        self.write(cleaned.edges, self.out)
        where = f" to {self.out}" if self.out else ""
        self.say(f"edges written{where}, least trusted first: {len(cleaned.edges)}")
        caveat = " (without features, this can be far off; rely on the order)" if graph.featureless else ""
        self.say(f"estimated share of noise: {cleaned.noise_share:.1%}{caveat}")
