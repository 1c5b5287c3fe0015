"""Protocols: the splits, the budget, the preprocessing and the classifiers of an experiment."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal
from weakref import WeakKeyDictionary

import torch

from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.features import Features
from galgym.errors import InputError, check_choice, check_count
from galgym.graphs import Graph

FULL_SPLIT_NODES = 2500

# Every env on one graph shares its features, and whatever agents and purifiers derive from them.
_features: WeakKeyDictionary[Graph, dict[tuple, Features]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Protocol:
    """The rules of an episode. The defaults are the `gpa` protocol.

    Attributes:
        initial_per_class: Labels of each class revealed at reset.
        validation: Validation nodes, scaled down on graphs of under 2500 labelled nodes.
        test: Test nodes, scaled likewise.
        budget: A count or a multiple of the classes such as "8C"; None for GPA's: 5C, and 50 on Reddit.
        features: "raw"; "row-sum", which scales non-negative rows to sum 1; or "gpa", which is raw
            except on Citeseer and Pubmed, whose rows are scaled so and then centred.
        classifier: The classifier that trains one epoch for each label.
        scorer: A fresh GCN that gives the final score; None to go on training `classifier`.
        final_epochs: How long that one trains once the budget is spent.
    """

    initial_per_class: int = 0
    validation: int = 500
    test: int = 1000
    budget: int | str | None = None
    features: Literal["gpa", "raw", "row-sum"] = "gpa"
    classifier: ClassifierSettings = field(default_factory=ClassifierSettings)
    scorer: ClassifierSettings | None = None
    final_epochs: int = 35

    def __post_init__(self) -> None:
        check_count("initial_per_class", self.initial_per_class, least=0)
        check_count("validation", self.validation)
        check_count("test", self.test)
        check_count("final_epochs", self.final_epochs, least=0)
        check_choice("features", self.features, ("gpa", "raw", "row-sum"))
        if not isinstance(self.classifier, ClassifierSettings):
            raise InputError(f"a protocol's classifier must be ClassifierSettings, not {self.classifier!r}")
        if not isinstance(self.scorer, ClassifierSettings | None):
            raise InputError(f"a protocol's scorer must be ClassifierSettings or None, not {self.scorer!r}")

    def split_sizes(self, num_labelled: int) -> tuple[int, int]:
        """The validation and test sizes on a graph with that many labelled nodes."""
        scale = min(1, num_labelled / FULL_SPLIT_NODES)
        return max(1, round(self.validation * scale)), max(1, round(self.test * scale))

    def budget_on(self, graph: Graph, budget: int | str | None) -> int:
        """The number of picks: `budget` if it is given, else the protocol's."""
        given = next(each for each in (budget, self.budget, graph.gpa_budget, "5C") if each is not None)
        match = re.fullmatch(r"([1-9]\d*)(C?)", str(given).strip().upper())
        if match is None:
            raise InputError(
                f"budget must be a count above 0 or labels per class such as '8C', not {given!r}"
            )
        return int(match[1]) * (graph.num_classes if match[2] else 1)

    def scorer_on(self, graph: Graph) -> ClassifierSettings | None:
        """`scorer`, at the width that GALClean's paper gives it on this graph."""
        if self.scorer == GALCLEAN_SCORER and graph.scorer_hidden:
            return replace(GALCLEAN_SCORER, hidden=graph.scorer_hidden)
        return self.scorer

    def features_of(self, graph: Graph, device: torch.device) -> Features:
        """The graph's features, preprocessed."""
        centre = self.features == "gpa" and graph.gpa_centred
        row_sum = centre or self.features == "row-sum"
        known, key = _features.setdefault(graph, {}), (device, row_sum, centre)
        if key not in known:
            known[key] = Features(graph.feature_matrix, device, row_sum=row_sum, centre=centre)
        return known[key]


GALCLEAN_SCORER = ClassifierSettings(
    hidden=16, dropout=0.5, learning_rate=0.01, standard=True, warm_up_labels=0
)

PROTOCOLS = {
    "gpa": Protocol(),
    "galclean": Protocol(
        initial_per_class=2,
        validation=50,
        budget="8C",
        features="row-sum",
        scorer=GALCLEAN_SCORER,
        final_epochs=400,
    ),
}
