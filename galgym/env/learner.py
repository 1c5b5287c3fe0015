"""The half of an episode that a person labelling a graph would have: no hidden label, no clean graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.classifiers.base import Classifier
from galgym.classifiers.features import Features
from galgym.env.seeds import Seed, Stream
from galgym.errors import InputError, check_count
from galgym.purifiers import Purifier
from galgym.view import View

MOST_INITIAL_EPOCHS = 200
Result = TypeVar("Result")


@dataclass(eq=False)
class Start:
    """Where one episode begins.

    Attributes:
        edges: The observed graph.
        pool: bool [N], the nodes that may be picked.
        nodes: int64 [K], the nodes labelled already.
        classes: int64 [K], their classes.
        seed: Fixes the classifier, and the chance that purifiers and agents draw on.
        purified_once: What a purifier that runs only at reset left, kept for whoever starts here next.
    """

    edges: WeightedEdges
    pool: np.ndarray
    nodes: np.ndarray
    classes: np.ndarray
    seed: Seed
    purified_once: tuple[WeightedEdges, dict[str, Any]] | None = None


class ActiveLearner:
    """B labelling sessions on one set of features, in lockstep.

    Attributes:
        nodes: [B, L], the picks in order, initial labels first.
        classes: [B, L], their classes; −1 while the answer is awaited, or where the pick was void.
        counted: bool [B, L], false where the pick was void.
        picked: bool [B, N].
        candidates: bool [B, N].
        observed: Each episode's graph as it was given.
        purified: The same, as the purifier now weighs it.
        adjacency: `purified` on the device.
    """

    def __init__(
        self,
        features: Features,
        num_classes: int,
        budget: int,
        classifier: Classifier,
        purifier: Purifier | None = None,
        purify_every: int | Literal["once"] = 10,
    ):
        if purify_every != "once":
            check_count('purify_every, unless "once",', purify_every)
        self.features = features
        self.num_classes = num_classes
        self.budget = budget
        self.budget_left = 0
        self.classifier = classifier
        self.purifier = purifier
        self.purify_every = purify_every
        self._adjacency: Adjacency | None = None

    def reset(self, starts: Sequence[Start]) -> None:
        """Begin one episode for each start. All must have as many initial labels."""

        def stacked(arrays: list[np.ndarray]) -> Tensor:
            return torch.from_numpy(np.stack(arrays)).to(self.features.device)

        self.seeds = [start.seed for start in starts]
        self.budget_left = self.budget
        self.nodes = stacked([start.nodes for start in starts])
        self.classes = stacked([start.classes for start in starts])
        self.counted = torch.ones_like(self.nodes, dtype=torch.bool)
        pool = stacked([start.pool for start in starts])
        self.picked = torch.zeros_like(pool).scatter_(1, self.nodes, True)
        self.candidates = pool & ~self.picked
        self.observed = [start.edges for start in starts]
        self.purified = list(self.observed)
        self.memories: list[dict[str, Any]] = [{} for _ in starts]
        self.carried: dict[Any, Any] = {}  # what state columns keep from step to step
        self._current: dict[Any, Any] = {}
        self._views: dict[Stream, list[View]] = {}
        self.classifier.reset([seed.rng(Stream.CLASSIFIER) for seed in self.seeds])
        if self.purify_every == "once":
            self._purify_once(starts)
        else:
            self.purify()
        self.fit(min(self.nodes.shape[1], MOST_INITIAL_EPOCHS))

    def label(self, nodes: Tensor, classes: Tensor) -> Tensor:
        """Spend one pick in each episode, purify if that is due, and train for an epoch.

        Args:
            nodes: [B]. A pick that is no candidate is void: it is spent and labels nothing.
            classes: [B], the answers; −1 for one that is still awaited.

        Returns:
            bool [B]: whether each pick counted.
        """
        column = nodes[:, None]
        counted = self.candidates.gather(1, column)
        self.nodes = torch.cat([self.nodes, column], 1)
        self.classes = torch.cat([self.classes, classes[:, None].where(counted, -1)], 1)
        self.counted = torch.cat([self.counted, counted], 1)
        # New tensors each step, since rollouts and users keep the old ones.
        self.picked = self.picked.scatter(1, column, counted | self.picked.gather(1, column))
        self.candidates = self.candidates.scatter(1, column, False)
        self.budget_left -= 1
        self._current = {}
        spent = self.budget - self.budget_left
        if self.purify_every != "once" and (spent % self.purify_every == 0 or self.budget_left == 0):
            self.purify()
        self.fit(1)
        return counted[:, 0]

    def fit(self, epochs: int) -> None:
        """Train the classifier on the labels so far."""
        if epochs:
            self.classifier.fit(self.adjacency, self.nodes, self.classes, epochs)
            self._current = {}

    def purify(self) -> None:
        """Run one round of the purifier, if there is one, in every episode."""
        self.purified = [self._purified(episode) for episode in range(len(self.seeds))]
        self._current = {}

    @property
    def adjacency(self) -> Adjacency:
        """`purified` on the device; the same object for as long as the graphs are."""
        if self._adjacency is None or self._adjacency.graphs != tuple(self.purified):
            self._adjacency = Adjacency(self.purified, self.features.device)
        return self._adjacency

    def current(self, compute: Callable[["ActiveLearner"], Result]) -> Result:
        """`compute(self)`, kept until the labels, the graph or the classifier change."""
        if compute not in self._current:
            self._current[compute] = compute(self)
        return self._current[compute]

    @property
    def logits(self) -> Tensor:
        """[B, C, N]: classes come before nodes, since reductions along a short last axis are slow."""
        return self.current(_logits)

    @property
    def probabilities(self) -> Tensor:
        """[B, C, N]."""
        return self.current(_probabilities)

    def views(self, stream: Stream = Stream.AGENT) -> list[View]:
        """One view of each episode, whose `rng` follows `stream`."""
        if stream not in self._views:
            self._views[stream] = [
                View(self, episode, seed.rng(stream), purified=stream != Stream.PURIFIER)
                for episode, seed in enumerate(self.seeds)
            ]
        return self._views[stream]

    def labels_of(self, episode: int) -> np.ndarray:
        """int64 [N], −1 unless revealed."""
        labels = np.full(self.features.num_nodes, -1)
        classes = self.classes[episode].cpu().numpy()
        labels[self.nodes[episode].cpu().numpy()[classes >= 0]] = classes[classes >= 0]
        return labels

    def picked_of(self, episode: int) -> np.ndarray:
        """bool [N]."""
        return self.picked[episode].cpu().numpy()

    def candidates_of(self, episode: int) -> np.ndarray:
        """bool [N]."""
        return self.candidates[episode].cpu().numpy()

    def probabilities_of(self, episode: int) -> np.ndarray:
        """float32 [N, C]."""
        return self.probabilities[episode].T.contiguous().cpu().numpy()

    def _purify_once(self, starts: Sequence[Start]) -> None:
        for episode, start in enumerate(starts):
            if start.purified_once is None:
                start.purified_once = self._purified(episode), self.memories[episode]
        for episode, start in enumerate(starts):
            assert start.purified_once is not None
            self.purified[episode], memory = start.purified_once
            self.memories[episode] = dict(memory)
        self._current = {}

    def _purified(self, episode: int) -> WeightedEdges:
        observed, before = self.observed[episode], self.purified[episode]
        if self.purifier is None:
            return observed
        result = self.purifier(self.views(Stream.PURIFIER)[episode])
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError(f"the purifier must return (edge_index, weight), not {type(result).__name__}")
        factors = WeightedEdges.from_pairs(self.features.num_nodes, *result, source="the purifier")
        after = factors.with_weights(factors.matrix.data * observed.weights_of(factors.edge_index, absent=1))
        # An unchanged graph keeps all that was derived from it.
        return before if after.equals(before) else after


def _logits(learner: ActiveLearner) -> Tensor:
    return learner.classifier.logits(learner.adjacency).mT.contiguous()


def _probabilities(learner: ActiveLearner) -> Tensor:
    return learner.logits.softmax(1)
