"""The state matrix: which columns it has, and putting them together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import as_array
from galgym.env.columns import clusters, history, prediction, structure
from galgym.env.learner import ActiveLearner
from galgym.env.seeds import Stream
from galgym.errors import InputError, check_choice, check_function
from galgym.parts import from_file, name_of, names_a_file
from galgym.view import View

UserColumn = Callable[[View], np.ndarray]
StateSpec = str | UserColumn | Sequence[str | UserColumn]

_RANKS = {
    f"prob_{rank + 1}": partial(prediction.ranked_probability, rank=rank)
    for rank in range(prediction.NUM_RANKS)
}
CLUSTER_COLUMNS = {
    "centrality": clusters.centrality,
    "cluster_open": clusters.cluster_open,
    "open_centrality": clusters.open_centrality,
    "cluster_size": clusters.cluster_size,
    "cluster_entropy": clusters.cluster_entropy,
}
_EXTENDED = {
    "margin": prediction.margin,
    "rarity": prediction.rarity,
    "log_degree": structure.log_degree,
    "coverage": history.coverage,
    "progress": history.progress,
    **CLUSTER_COLUMNS,
}
COLUMNS: dict[str, Callable[[ActiveLearner], Tensor]] = {
    "degree": structure.degree,
    "entropy": prediction.entropy,
    **_RANKS,
    "labeled": history.labeled,
    "pagerank": structure.pagerank,
    "fds": history.feature_dissimilarity,
    "sds": history.structural_dissimilarity,
    "cleanliness": structure.cleanliness,
    "kl_1": prediction.neighbour_divergence,
    "kl_2": prediction.own_divergence,
    **_EXTENDED,
}

_ORIGINAL = ("degree", "entropy", *_RANKS, "labeled")
_FULL = (*_ORIGINAL, "pagerank", "fds", "sds", "cleanliness")
STATES = {
    "full": _FULL,
    "original": _ORIGINAL,
    "gpa": ("entropy", "degree", "kl_1", "kl_2", "labeled"),
    "extended": (*_FULL, *_EXTENDED),
}


class State:
    """The columns that a `state=` option names, in its order and without repeats.

    Attributes:
        names: Each column's name; a user's column goes by its function's.
        own: The names of the user's columns.
    """

    def __init__(self, spec: StateSpec):
        self._columns: dict[str, Callable[[ActiveLearner], Tensor]] = {}
        items: Sequence[Any] = spec if isinstance(spec, list | tuple) else [spec]
        for item in items:
            if callable(item) or names_a_file(item):
                self._add_own(from_file(item) if isinstance(item, str) else item)
            else:
                check_choice("state or column", item, [*STATES, *COLUMNS])
                self._columns |= {name: COLUMNS[name] for name in STATES.get(str(item), [str(item)])}
        self.names = tuple(self._columns)
        self.own = tuple(name for name in self.names if name not in COLUMNS)

    def __call__(self, learner: ActiveLearner) -> Tensor:
        """float32 [B, N, F], newly allocated."""
        return self.by_column(learner).contiguous()

    def by_column(self, learner: ActiveLearner) -> Tensor:
        """The same, laid out in memory column after column, as a network reads it."""
        if not self._columns:
            return torch.empty(*learner.picked.shape, 0, device=learner.picked.device)
        return torch.stack([learner.current(column) for column in self._columns.values()], 1).mT

    def _add_own(self, function: UserColumn) -> None:
        check_function("a column", function)
        name = base = name_of(function)
        if base in COLUMNS or base in STATES:
            name = base = f"own_{base}"  # a policy trained on it must not be given the built-in one
        repeats = 1
        while name in self._columns:
            repeats += 1
            name = f"{base}_{repeats}"
        self._columns[name] = _OwnColumn(name, function)


@dataclass(frozen=True, eq=False)
class _OwnColumn:
    name: str
    function: UserColumn

    def __call__(self, learner: ActiveLearner) -> Tensor:
        rows = [as_array(self.function(view)).astype(np.float32) for view in learner.views(Stream.COLUMNS)]
        for row in rows:
            if row.shape != (learner.features.num_nodes,):
                raise InputError(f"column {self.name!r} must return one value a node, not shape {row.shape}")
            if not ((row >= -1e-5) & (row <= 1 + 1e-5)).all():
                raise InputError(
                    f"column {self.name!r} must lie in [0, 1], but spans {row.min()} to {row.max()}"
                )
        return torch.from_numpy(np.stack(rows)).clamp_(0, 1).to(learner.features.device)
