"""The one episode under every env: an `ActiveLearner`, with the hidden labels, the splits and the reward."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency, as_array
from galgym.classifiers.gcn import FastGCN
from galgym.env import scores
from galgym.env.learner import MOST_INITIAL_EPOCHS, ActiveLearner
from galgym.env.options import EnvOptions
from galgym.env.problems import Problem, Problems
from galgym.env.seeds import Seed, Stream
from galgym.errors import InputError
from galgym.graphs import load_graph
from galgym.memory import check_memory
from galgym.noise.base import AddedEdges


class Outcome(NamedTuple):
    """What a step gave each of B episodes."""

    rewards: Tensor  # float64 [B]
    counted: Tensor  # bool [B]: false where the pick was no candidate
    scores: dict[str, Tensor]  # float64 [B] each, on the last step; empty before


class Episode:
    """B episodes on one graph, in lockstep: they all end on the same step."""

    def __init__(self, graph: Any, options: EnvOptions):
        self.graph = graph = load_graph(graph)
        self.options = options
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
        self._warned = False
        self.check_fits(1)

    @property
    def done(self) -> bool:
        """Whether there is no pick left to make."""
        return self.learner.budget_left == 0

    @property
    def num_edges(self) -> float:
        """The edges that an episode observes, as far as that is known beforehand."""
        noise = self.options.noise
        return self.graph.num_edges * (1 + noise.rate if isinstance(noise, AddedEdges) else 1)

    def bytes_for(self, num_episodes: int) -> float:
        """An estimate of the memory that a batch takes while it runs, fitted to measured peaks."""
        graph, options, features = self.graph, self.options, self.learner.features
        nodes, hidden = graph.num_nodes, options.protocol.classifier.hidden
        own_graph = options.noise is not None or options.purifier is not None
        each = nodes * (3 * len(options.state.names) + 6 * graph.num_classes + 4 * hidden)
        each += 5 * graph.num_features * hidden + self.num_edges * (60 if own_graph else 20)
        shared = 700 * (nodes + graph.num_features)  # for the reductions of purifiers, agents and columns
        if features.is_sparse:
            each += 8 * features.stored.nnz
        else:
            each += own_graph * features.stored.size
            shared += 2 * features.stored.size
        return 4.0 * (shared + each * num_episodes)

    def check_fits(self, num_episodes: int) -> None:
        """Refuse a batch that the device cannot hold."""
        what, remedy = f"{num_episodes} episodes at once on {self.graph.name}", "lower num_envs"
        if num_episodes == 1:
            what, remedy = f"an episode on {self.graph.name}", "use a smaller graph, or less noise"
        check_memory(self.bytes_for(num_episodes), what, remedy, str(self.options.device))

    def reset(self, seeds: Sequence[Seed], kept: dict[Seed, Problem] | None = None) -> None:
        """Begin the episode that each seed names. Problems come from `kept`, where new ones are added."""
        kept = {} if kept is None else kept
        kept |= {seed: self.problems.draw(seed) for seed in dict.fromkeys(seeds) if seed not in kept}
        self.current = problems = [kept[seed] for seed in seeds]
        device = self.options.device
        self._validation = torch.from_numpy(np.stack([each.validation for each in problems])).to(device)
        self._test = torch.from_numpy(np.stack([each.test for each in problems])).to(device)
        self._f1 = torch.zeros(len(problems), dtype=torch.float64, device=device)
        self._strays: list[Tensor] = []  # bool [B] for each step: ids outside the graph, not yet reported
        self.learner.reset([problem.start for problem in problems])

    def state(self) -> Tensor:
        """float32 [B, N, F]."""
        return self.options.state(self.learner)

    def step(self, nodes: Tensor) -> Outcome:
        """Label `nodes` [B], one in each episode."""
        if self.done:
            raise InputError("no episode is under way: call reset() before step()")
        counted = self.learner.label(nodes, self._labels.index_select(0, nodes))
        previous_f1 = self._f1
        final: dict[str, Tensor] = self._final_scores() if self.done else {}
        if final:
            self._f1 = final["val_micro_f1"]
        elif self.options.reward.reads_every_step:
            self._f1 = scores.micro_f1(*self._predicted_and_true(self.learner.logits, self._validation))
        return Outcome(self.options.reward(self.learner, previous_f1, self._f1), counted, final)

    def step_actions(self, actions: Any) -> Outcome:
        """`step` for actions as a user gives them: checked, and with one warning if any is masked.

        Reading a GPU's values makes the host wait for it. So there the warning, and the error for a tensor's
        id outside the graph, come on the last step; until then such an id is a void pick.
        """
        nodes = self._checked(actions)
        outcome = self.step(nodes)
        if nodes.is_cpu or self.done:
            self._report_mistakes()
        return outcome

    def validation_labels(self, episode: int) -> np.ndarray:
        """int64 [N], −1 outside the validation set: for the baselines whose papers select with it."""
        labels, nodes = np.full(self.graph.num_nodes, -1), self.current[episode].validation
        labels[nodes] = self.graph.labels[nodes]
        return labels

    def _checked(self, actions: Any) -> Tensor:
        """int64 [B] on the device."""
        device, count = self.options.device, self.graph.num_nodes
        if self.done:
            raise InputError("no episode is under way: call reset() before step()")
        on_gpu = isinstance(actions, Tensor) and not actions.is_cpu and actions.device == device
        if on_gpu and actions.dtype in (torch.int32, torch.int64) and actions.numel() == len(self.current):
            nodes = actions.reshape(-1).long()
            inside = (nodes >= 0) & (nodes < count)
            self._strays.append(~inside)
            return nodes.where(inside, self._test[:, 0])
        ids = as_array(actions)
        if ids.size != len(self.current) or ids.dtype.kind not in "iu" or ((ids < 0) | (ids >= count)).any():
            wanted = "a whole node id" if len(self.current) == 1 else f"{len(self.current)} whole node ids"
            raise InputError(f"a step takes {wanted} from 0 to {count - 1}, not {ids.tolist()!r}")
        return torch.from_numpy(ids.reshape(-1).astype(np.int64)).to(device, non_blocking=True)

    def _report_mistakes(self) -> None:
        if self._strays and torch.stack(self._strays).any():
            last = self.graph.num_nodes - 1
            raise InputError(f"a step of this episode was given a node id outside 0 to {last}")
        if not self._warned and not self.learner.counted.all():
            self._warned = True
            warnings.warn("a masked node was picked: the step is spent and nothing is labelled", stacklevel=4)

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
