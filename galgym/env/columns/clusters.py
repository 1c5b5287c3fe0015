"""Columns from a k-means partition of the smoothed features, with one cluster for each label there will be.

Labelling one central node in each cluster is FeatProp's idea (Wu et al. 2019). As columns, a policy can
weigh it against what the classifier says, pick by pick.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.features import Features
from galgym.clustering import kmeans, nearest
from galgym.env.columns.prediction import entropy
from galgym.env.learner import ActiveLearner
from galgym.env.seeds import Stream
from galgym.purifiers.reduction import reduced_features

DIMENSIONS = 48
HOPS = 2
DEGREE_POWER = 0.8  # a well-connected node pulls its centre harder: its label reaches further
MOST_CLUSTERS = 500
MOST_FITTED = 20_000  # nodes that k-means is fitted on; the others join their nearest centre
NUM_PARTITIONS = 8  # the seed chooses among so many, which episodes on one graph then share


class Partition(NamedTuple):
    """Each is [B, N]."""

    cluster: Tensor
    centrality: Tensor
    size: Tensor


def centrality(learner: ActiveLearner) -> Tensor:
    """1 / √rank, the node nearest its cluster's centre having rank 1."""
    return _partition(learner).centrality


def cluster_open(learner: ActiveLearner) -> Tensor:
    """1 / (1 + the labels in the node's cluster)²."""
    return (_cluster_sums(learner, learner.picked.float()) + 1).square_().reciprocal_()


def open_centrality(learner: ActiveLearner) -> Tensor:
    """`centrality` × `cluster_open`: 1 at the centre of a cluster that has no label yet."""
    return centrality(learner) * learner.current(cluster_open)


def cluster_size(learner: ActiveLearner) -> Tensor:
    """The size of the node's cluster, over that plus the mean size."""
    size = _partition(learner).size
    return size / (size + learner.features.num_nodes / _num_clusters(learner))


def cluster_entropy(learner: ActiveLearner) -> Tensor:
    """The mean `entropy` in the node's cluster."""
    return (_cluster_sums(learner, learner.current(entropy)) / _partition(learner).size).clamp_(max=1)


def _cluster_sums(learner: ActiveLearner, values: Tensor) -> Tensor:
    cluster = _partition(learner).cluster
    sums = values.new_zeros(len(values), _num_clusters(learner))
    return sums.scatter_add_(1, cluster, values).gather(1, cluster)


def _num_clusters(learner: ActiveLearner) -> int:
    return min(learner.nodes.shape[1] + learner.budget_left, learner.features.num_nodes, MOST_CLUSTERS)


def _partition(learner: ActiveLearner) -> Partition:
    graph, partition = learner.carried.get(Partition, (None, None))
    if graph is not learner.adjacency:
        choices = [int(seed.rng(Stream.PARTITION).integers(NUM_PARTITIONS)) for seed in learner.seeds]
        arrays = [
            edges.derived(_clustered, learner.features, _num_clusters(learner), choice)
            for edges, choice in zip(learner.purified, choices, strict=True)
        ]
        cluster, rank, size = torch.from_numpy(np.stack(arrays, 1)).to(learner.features.device)
        partition = Partition(cluster, rank.float().rsqrt(), size.float())
        learner.carried[Partition] = (learner.adjacency, partition)
    return partition


def _clustered(graph: WeightedEdges, features: Features, count: int, choice: int) -> np.ndarray:
    """int64 [3, N]: each node's cluster, its rank there by distance from the centre, and the size."""
    # Rows keep their length: hubs then lie apart, and get more clusters than their number would give them.
    points = features.derived(reduced_features, DIMENSIONS)
    for _ in range(HOPS):
        points = graph.normalized @ points
    rng = np.random.default_rng(choice)
    fitted = rng.permutation(len(points))[:MOST_FITTED]
    weights = (1 + graph.degree[fitted]) ** DEGREE_POWER
    centres, _ = kmeans(points[fitted], count, rng, iterations=15, weights=weights)
    cluster, distance = nearest(points, centres)
    sizes = np.bincount(cluster)
    rank = np.empty_like(cluster)
    rank[np.lexsort((distance, cluster))] = np.arange(1, len(points) + 1)
    return np.stack([cluster, rank - (sizes.cumsum() - sizes)[cluster], sizes[cluster]], dtype=np.int64)
