"""GALClean's node selection (Chi et al.), on the embeddings of its purifier. See docs/galclean.md."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from galgym.agents.heuristic import Planner
from galgym.classifiers.features import Features
from galgym.clustering import kmeans, nearest
from galgym.env.columns.scaling import percentile
from galgym.errors import InputError, check_count
from galgym.purifiers.galclean import GALClean, GALCleanPlus
from galgym.view import View


@dataclass
class GALCleanAgent(Planner):
    """Labels representative nodes with clean neighbourhoods, far from those labelled already.

    It brings the `GALClean` purifier, which describes the other options.

    Attributes:
        batch_size: The picks between two rounds of the purifier.
    """

    alpha: float = GALClean.alpha
    kappa: float = GALClean.kappa
    tau: float = GALClean.tau
    epochs: int = GALClean.epochs
    beta: float = GALClean.beta
    h: float = GALClean.h
    batch_size: int = 10

    purifier_class: ClassVar[type[GALClean]] = GALClean

    def __post_init__(self) -> None:
        check_count("batch_size", self.batch_size)
        self._purifier()  # checks the other options

    @property
    def env_options(self) -> dict[str, Any]:
        """The purifier, run after each batch."""
        return super().env_options | {"purifier": self._purifier(), "purify_every": self.batch_size}

    def reset(self, view: View) -> None:
        super().reset(view)
        self._cleanliness = cleanliness(view)

    def plan(self, view: View, most: int) -> list[int]:
        embeddings, count = view.embeddings, min(self.batch_size, most)
        if embeddings is None:
            raise InputError(
                "GALClean selects from its purifier's embeddings: pass **agent.env_options to make"
            )
        remaining = poorly_represented(embeddings, view.picked, self.h)
        if (remaining & view.candidates).sum() < count:
            remaining = view.candidates
        centres, _ = kmeans(embeddings[remaining], count, view.rng)
        # Shuffled so that ties go by lot: node order can follow class.
        nodes = view.rng.permutation(np.flatnonzero(remaining & view.candidates))
        theirs, penalty = embeddings[nodes], self.beta * percentile(-self._cleanliness[nodes])
        picks = []
        for centre in centres:
            best = np.argmin(percentile(np.linalg.norm(theirs - centre, axis=1)) + penalty)
            penalty[best] = np.inf
            picks.append(int(nodes[best]))
        return picks

    def _purifier(self) -> GALClean:
        return self.purifier_class(
            **{name: value for name, value in asdict(self).items() if name != "batch_size"}
        )


@dataclass
class GALCleanPlusAgent(GALCleanAgent):
    """The same picks, with the `GALCleanPlus` purifier."""

    extra_rounds: int = GALCleanPlus.extra_rounds

    purifier_class: ClassVar[type[GALClean]] = GALCleanPlus


def poorly_represented(embeddings: np.ndarray, picked: np.ndarray, h: float) -> np.ndarray:
    """bool [N]: all but the h · (picked nodes) nearest to a picked node, and at least half the graph."""
    remaining = np.ones_like(picked)
    if picked.any():
        _, distance = nearest(embeddings, embeddings[picked])
        remaining[np.argsort(distance)[: int(min(h * picked.sum(), len(picked) / 2))]] = False
    return remaining


def cleanliness(view: View) -> np.ndarray:
    """[N]: the sum of each node's feature cosines to its neighbours, whatever their weights."""
    features = view.from_features(Features, torch.device("cpu"))
    return features.neighbour_cosine_sums(view.adjacency.sign())
