"""Which edges to distrust."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from galgym.advice.beliefs import options_with, start_learner
from galgym.classifiers.adjacency import WeightedEdges
from galgym.graphs import Graph, GraphSource, load_graph
from galgym.purifiers.contrast import Contrast

if TYPE_CHECKING:
    from torch_geometric.data import Data

TAG_DIMENSIONS = 32


@dataclass(frozen=True, eq=False)
class Cleaned:
    """A graph as a purifier weighs it.

    Attributes:
        edges: `source`, `target` and `weight` of each of the user's edges, least trusted first. The weight is
            the purifier's trust, times the edge's own weight if it has one.
        noise_share: The estimated share of the edges that are noise.
        graph: The graph as it was read. Its `node_ids` name the rows of `data`.
    """

    edges: pd.DataFrame
    noise_share: float
    graph: Graph
    _purified: WeightedEdges = field(repr=False)

    @cached_property
    def data(self) -> "Data":
        """The purified graph for PyG, with `edge_weight`, and with any edges that the purifier added."""
        data = self.graph.to_pyg()
        data.edge_index = torch.tensor(self._purified.edge_index)
        data.edge_weight = torch.tensor(self._purified.matrix.data)
        return data


def clean(
    graph: GraphSource = None, labels: Any = None, *, purifier: Any = None, seed: int = 0, **read_options: Any
) -> Cleaned:
    """Weigh each edge by how far it can be trusted. Labels sharpen the weights, but none are needed.

    Args:
        graph: Any source that `load_graph` takes.
        labels: The labels known so far, as `load_graph` takes them.
        purifier: Any that the env takes; "contrast" by default.
        seed: The same inputs and seed give the same weights.
        **read_options: As `load_graph` takes them, `edges` and `features` included.
    """
    options = options_with(purifier)
    graph = load_graph(graph, labels=labels, **read_options)
    judged = graph
    if graph.featureless and isinstance(options.purifier, Contrast):
        # Features derived from the edges would vouch for every edge. Random ones only tell nodes apart.
        tags = np.random.default_rng(0).standard_normal((graph.num_nodes, TAG_DIMENSIONS), np.float32)
        judged = replace(graph, feature_matrix=tags)
        options = replace(options, purifier=replace(options.purifier, add_edges=False))
    learner = start_learner(judged, options, seed)
    purified = learner.purified[0]
    weights = purified.weights_of(graph.edges)
    trust = weights if graph.weights is None else weights / np.where(graph.weights > 0, graph.weights, 1)
    order = np.argsort(trust, kind="stable")
    source, target = graph.node_ids[graph.edges_as_given[:, order]].tolist()
    # A purifier that makes no estimate of its own is judged by the weight that it took away.
    removed = np.maximum(1 - trust, 0).sum() / max(graph.num_edges, 1)
    return Cleaned(
        pd.DataFrame({"source": source, "target": target, "weight": weights[order]}),
        float(learner.memories[0].get("noise_share", removed)),
        graph,
        purified,
    )
