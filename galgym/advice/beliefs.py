"""An `ActiveLearner` on a user's graph and labels, and what it then believes."""

from typing import Any

import numpy as np

from galgym.classifiers.adjacency import WeightedEdges
from galgym.env.footprint import batch_bytes
from galgym.env.learner import ActiveLearner, Start
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed
from galgym.errors import check_count
from galgym.graphs import Graph
from galgym.graphs.sizes import SMALLER
from galgym.memory import check_memory

DEFAULT_PURIFIER = "contrast"


def options_with(purifier: Any, **others: Any) -> EnvOptions:
    """The env's options, under the default purifier unless one is named."""
    return EnvOptions.of(purifier=DEFAULT_PURIFIER if purifier is None else purifier, **others)


def start_learner(
    graph: Graph, options: EnvOptions, seed: int, budget: int = 0, pool: np.ndarray | None = None
) -> ActiveLearner:
    """A learner that knows the graph's labels. With no budget, its purifier has run its last round."""
    check_count("seed", seed, least=0)
    check_memory(
        batch_bytes(graph, options, 1),
        f"learning on {graph.num_nodes} nodes, {graph.num_edges} edges and {graph.num_features} features",
        f"number the features from 0 without gaps, or {SMALLER}",
    )
    features = options.protocol.features_of(graph, options.device)
    num_classes = max(graph.num_classes, 2)
    classifier = options.new_classifier(features, num_classes)
    # No answer arrives within a batch, so purifying again would learn nothing.
    learner = ActiveLearner(features, num_classes, budget, classifier, options.purifier, "once")
    known = np.flatnonzero(graph.labels >= 0)
    start = Start(
        edges=WeightedEdges.from_pairs(graph.num_nodes, graph.edges, graph.weights, graph.name),
        pool=np.ones(graph.num_nodes, bool) if pool is None else pool,
        nodes=known,
        classes=graph.labels[known],
        seed=Seed(seed, episode=len(known)),  # each round draws afresh, though the user's seed stays
    )
    learner.reset([start])
    return learner
