"""One training run: updates, validations, and keeping the best policy."""

import math
import time
from copy import deepcopy
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from galgym.agents.networks import new_network
from galgym.agents.policy_file import POLICY_FILE, PolicyDescription, save_policy
from galgym.classifiers.module import seeded_torch
from galgym.env.episode import Episode
from galgym.env.footprint import batch_bytes, observed_edges
from galgym.env.options import EnvOptions
from galgym.errors import InputError
from galgym.graphs import Graph
from galgym.memory import check_memory
from galgym.parts import name_of
from galgym.progress import progress_bar
from galgym.training.actor_critic import ActorCritic, new_critic
from galgym.training.algorithms import ALGORITHMS
from galgym.training.board import open_board
from galgym.training.checkpoints import Progress, restore_checkpoint, save_checkpoint
from galgym.training.rollouts import Arena
from galgym.training.runs import CHECKPOINT_FILE
from galgym.training.settings import TrainSettings
from galgym.training.threads import side_by_side
from galgym.training.warm_start import warm_start


class Trainer:
    """An algorithm on its training graphs, with the transfer graphs that are only watched."""

    def __init__(
        self,
        graphs: list[Graph],
        transfer: list[Graph],
        network: Any,
        settings: TrainSettings,
        options: EnvOptions,
    ):
        def arenas(of: list[Graph]) -> list[Arena]:
            return [Arena(Episode(graph, options), settings.seed, settings.problem_pool) for graph in of]

        self.settings = settings
        self._unsaved: dict[str, torch.Tensor] | None = None
        self.arenas, self.transfer = arenas(graphs), arenas(transfer)
        self.episodes_per_update = settings.episodes_a_graph * len(graphs)
        columns = options.state.names
        self._check_fits(options)
        with seeded_torch(settings.seed, options.device):
            self.network = new_network(len(columns), network, settings.hidden, settings.layers)
            critic = new_critic(len(columns)) if settings.return_baseline == "critic" else None
        earlier_graphs = warm_start(self.network, columns, settings)
        policy = ActorCritic(self.network, critic, settings).to(options.device)
        self.algorithm = ALGORITHMS[settings.algo](policy, self.arenas, settings)
        self.description = PolicyDescription(
            network=name_of(network),
            own_network=callable(network),
            hidden=settings.hidden,
            layers=settings.layers,
            columns=list(columns),
            own_columns=list(options.state.own),
            trained_on=list(dict.fromkeys([*earlier_graphs, *(graph.name for graph in graphs)])),
        )

    def run(self, folder: Path, hyper_parameters: dict[str, Any], show_progress: bool) -> None:
        """Train until the episodes or the minutes are spent, saving after every update."""
        settings, size = self.settings, self.episodes_per_update
        progress = restore_checkpoint(folder / CHECKPOINT_FILE, self.algorithm)
        updates = math.ceil(settings.episodes / size)
        seconds = math.inf if settings.minutes is None else 60 * settings.minutes
        with (
            open_board(folder, hyper_parameters, progress.updates * size) as log,
            progress_bar(
                f"training {settings.algo}", updates * size, show_progress, progress.updates * size
            ) as advance,
        ):
            if settings.warm_start and not progress.updates:  # training must beat its start to be kept
                log(0, self._validate(progress))
            while progress.updates < updates and (progress.seconds < seconds or not progress.updates):
                deadline = time.perf_counter() + seconds - progress.seconds
                start = time.perf_counter()
                figures = self.algorithm.collect(progress.updates) | self.algorithm.improve()
                self._check_finite()
                progress.updates += 1
                is_last = progress.updates == updates or time.perf_counter() >= deadline
                if is_last or (progress.updates - progress.validated_at) * size >= settings.eval_every:
                    figures |= self._validate(progress)
                elif progress.best_f1 < 0:  # until the first validation, the newest policy stands in
                    self._keep_policy()
                self._save_policy(folder)
                progress.seconds += time.perf_counter() - start
                figures["time/episodes_per_second"] = progress.updates * size / progress.seconds
                log(progress.updates * size, figures)
                save_checkpoint(folder / CHECKPOINT_FILE, self.algorithm, progress)
                best = f", best validation F1 {progress.best_f1:.3f}" if progress.best_f1 >= 0 else ""
                advance(size, f"return {figures['train/return']:.3f}{best}")

    def _validate(self, progress: Progress) -> dict[str, float]:
        count = self.settings.eval_episodes
        figures = self._greedy_f1("validation", self.arenas, count)
        progress.validated_at = progress.updates
        if figures["validation/mean"] > progress.best_f1:
            progress.best_f1 = figures["validation/mean"]
            self._keep_policy()
        figures["validation/best"] = progress.best_f1
        return figures | self._greedy_f1("transfer", self.transfer, math.ceil(count / 2))

    def _greedy_f1(self, prefix: str, arenas: list[Arena], count: int) -> dict[str, float]:
        network, batch_size = self.network, self.settings.num_envs
        results = side_by_side(lambda arena: arena.greedy_f1(network, count, batch_size), arenas, network)
        scores = {f"{prefix}/{arena.name}": f1 for arena, f1 in zip(arenas, results, strict=True)}
        return scores | {f"{prefix}/mean": fmean(scores.values())} if scores else {}

    def _keep_policy(self) -> None:
        self._unsaved = deepcopy(self.network.state_dict())

    def _save_policy(self, folder: Path) -> None:
        """Only after an update, so that a run which never began leaves no policy to block its folder."""
        if self._unsaved is not None:
            save_policy(folder / POLICY_FILE, self._unsaved, self.description)
        self._unsaved = None

    def _check_finite(self) -> None:
        if not all(weight.isfinite().all() for weight in self.algorithm.policy.parameters()):
            raise InputError(
                "training diverged: the weights are no longer finite; lower learning_rate, raise num_envs, "
                "or check your own network or reward"
            )

    def _check_fits(self, options: EnvOptions) -> None:
        settings = self.settings
        needed = sum(
            batch_bytes(arena.episode.graph, options, settings.num_envs)
            for arena in self.arenas + self.transfer
        )
        # The state and its neighbours' sums, and what the backward pass keeps of each node and edge.
        floats_a_node = 2 * len(options.state.names) + settings.hidden * settings.layers + 6
        floats_an_edge = 8 * (settings.layers + 1) if settings.network == "gat" else 0
        for arena in self.arenas if settings.algo != "es" else []:
            graph, steps = arena.episode.graph, settings.num_envs * arena.episode.learner.budget
            needed += (
                4
                * steps
                * (floats_a_node * graph.num_nodes + floats_an_edge * observed_edges(graph, options))
            )
        remedy = "lower num_envs or budget"
        check_memory(needed, "training, with its rollout buffer,", remedy, str(options.device))
