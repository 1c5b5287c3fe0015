"""`galgym eval`."""

from dataclasses import dataclass

from galgym.cli.suite_flags import SuiteFlags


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

    def run(self) -> None:
        """Play the suite, write `episodes.csv` and print the summary."""
        grids, places = self.read()
        places.workers.preload("galgym.experiments.cells")
        self.play(grids, places)
