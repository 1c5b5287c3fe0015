"""The one episode under every env: an `ActiveLearner`, with the hidden labels, the splits and the reward."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.gcn import FastGCN
from galgym.env import scores
from galgym.env.actions import ActionChecker
from galgym.env.footprint import check_fits
from galgym.env.learner import MOST_INITIAL_EPOCHS, ActiveLearner
from galgym.env.options import EnvOptions
from galgym.env.problems import Problem, Problems
from galgym.env.seeds import Seed, Stream
from galgym.errors import InputError
from galgym.graphs import load_graph


class Outcome(NamedTuple):
    """What a step gave each of B episodes."""

    rewards: Tensor  # float64 [B]
    counted: Tensor  # bool [B]: false where the pick was no candidate
    scores: dict[str, Tensor]  # float64 [B] each, on the last step; empty before


class Episode:
    """B episodes on one graph, in lockstep: they all end on the same step.

    It is refused if memory could not hold `batch_size` of them.
    """

    def __init__(self, graph: Any, options: EnvOptions, batch_size: int = 1):
        self.graph = graph = load_graph(graph)
        self.options = options
        check_fits(graph, options, batch_size)
        self.problems = Problems(graph, options.protocol, options.noise, options.budget)
        features = options.protocol.features_of(graph, options.device)
        self.learner = ActiveLearner(
            features,
            graph.num_classes,
            self.problems.budget,
            options.new_classifier(features, graph.num_classes),
            options.purifier,
            options.purify_every,
        )
        scorer = options.protocol.scorer_on(graph)
        self._scorer = None if scorer is None else FastGCN(features, graph.num_classes, scorer)
        self._labels = torch.tensor(graph.labels, device=options.device)
        self._actions = ActionChecker(graph.num_nodes)

    @property
    def done(self) -> bool:
        """Whether there is no pick left to make."""
        return self.learner.budget_left == 0

    def reset(self, seeds: Sequence[Seed], kept: dict[Seed, Problem] | None = None) -> None:
        """Begin the episode that each seed names. Problems come from `kept`, where new ones are added."""
        kept = {} if kept is None else kept
        kept |= {seed: self.problems.draw(seed) for seed in dict.fromkeys(seeds) if seed not in kept}
        self.current = problems = [kept[seed] for seed in seeds]
        device = self.options.device
        self._validation = torch.from_numpy(np.stack([each.validation for each in problems])).to(device)
        self._test = torch.from_numpy(np.stack([each.test for each in problems])).to(device)
        self._f1 = torch.zeros(len(problems), dtype=torch.float64, device=device)
        self._actions.reset(self._test[:, 0])
        self.learner.reset([problem.start for problem in problems])

    def state(self) -> Tensor:
        """float32 [B, N, F]."""
        return self.options.state(self.learner)

    def step(self, nodes: Tensor) -> Outcome:
        """Label `nodes` [B], one in each episode."""
        counted = self.learner.label(nodes, self._labels.index_select(0, nodes))
        previous_f1 = self._f1
        final: dict[str, Tensor] = self._final_scores() if self.done else {}
        if final:
            self._f1 = final["val_micro_f1"]
        elif self.options.reward.reads_every_step:
            self._f1 = scores.micro_f1(*self._predicted_and_true(self.learner.logits, self._validation))
        return Outcome(self.options.reward(self.learner, previous_f1, self._f1), counted, final)

    def step_actions(self, actions: Any) -> Outcome:
        """`step` for actions as a user gives them, which are checked."""
        if self.done:
            raise InputError("no episode is under way: call reset() before step()")
        outcome = self.step(self._actions.nodes(actions))
        self._actions.report(self.learner.counted, self.done)
        return outcome

    def validation_labels(self, episode: int) -> np.ndarray:
        """int64 [N], −1 outside the validation set: for the baselines whose papers select with it."""
        labels, nodes = np.full(self.graph.num_nodes, -1), self.current[episode].validation
        labels[nodes] = self.graph.labels[nodes]
        return labels

    def _predicted_and_true(self, logits: Tensor, nodes: Tensor) -> tuple[Tensor, Tensor]:
        chosen = logits.gather(2, nodes[:, None].expand(-1, logits.shape[1], -1))
        return chosen.max(1).indices, self._labels[nodes]

    def _final_scores(self) -> dict[str, Tensor]:
        logits = self._final_logits()
        tested = self._predicted_and_true(logits, self._test)
        final = {
            "val_micro_f1": scores.micro_f1(*self._predicted_and_true(logits, self._validation)),
            "test_micro_f1": scores.micro_f1(*tested),
            "test_macro_f1": scores.macro_f1(*tested, self.graph.num_classes),
        }
        if self.options.noise is not None and self.options.purifier is not None:
            final["edge_auc"] = self._f1.new_tensor([self._edge_auc(k) for k in range(len(self.current))])
        return final

    def _final_logits(self) -> Tensor:
        """[B, C, N] from the classifier that the protocol scores."""
        learner, epochs = self.learner, self.options.protocol.final_epochs
        adjacency = learner.adjacency
        if self.options.score_on == "clean":
            adjacency = Adjacency([self.problems.clean] * len(self.current), self.options.device)
        elif self._scorer is None:
            learner.fit(epochs)
            return learner.logits
        classifier = self._scorer or self.options.new_classifier(learner.features, learner.num_classes)
        classifier.reset(
            [seed.rng(Stream.SCORER if self._scorer else Stream.CLASSIFIER) for seed in learner.seeds]
        )
        if self._scorer is None:
            # The selecting classifier saw the noise: replay its lessons on the clean graph.
            initial = learner.nodes.shape[1] - learner.budget
            for known in range(max(initial, 1), learner.nodes.shape[1] + 1):
                lessons = min(initial, MOST_INITIAL_EPOCHS) if known == initial else 1
                classifier.fit(adjacency, learner.nodes[:, :known], learner.classes[:, :known], lessons)
        classifier.fit(adjacency, learner.nodes, learner.classes, epochs)
        return classifier.logits(adjacency).mT

    def _edge_auc(self, episode: int) -> float:
        observed = self.learner.observed[episode]
        pairs = observed.edge_index[:, observed.edge_index[0] < observed.edge_index[1]]
        return scores.separation(
            self.learner.purified[episode].weights_of(pairs), self.problems.is_added(pairs)
        )
