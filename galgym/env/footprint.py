"""How much memory a batch of episodes takes, estimated before any is built and fitted to measured peaks."""

from scipy.sparse import issparse

from galgym.env.options import EnvOptions
from galgym.env.state import CLUSTER_COLUMNS
from galgym.graphs import Graph
from galgym.memory import check_memory
from galgym.noise.base import AddedEdges

# In float32s.
REDUCTION = 700  # for each node and each feature: the SVD behind purifiers and cluster columns
OWN_EDGE, SHARED_EDGE = 60, 20  # in an episode whose graph is its own, and in one that shares it
SPARSE_ENTRY = 8


def observed_edges(graph: Graph, options: EnvOptions) -> float:
    """How many edges an episode sees, as far as that is known beforehand."""
    return graph.num_edges * (1 + options.noise.rate if isinstance(options.noise, AddedEdges) else 1)


def batch_bytes(graph: Graph, options: EnvOptions, num_episodes: int) -> float:
    """What the batch takes on its device."""
    protocol, stored = options.protocol, graph.feature_matrix
    hidden = max(each.hidden for each in (protocol.classifier, protocol.scorer_on(graph)) if each)
    own_graph = options.noise is not None or options.purifier is not None
    each = observed_edges(graph, options) * (OWN_EDGE if own_graph else SHARED_EDGE)
    each += graph.num_nodes * (3 * len(options.state.names) + 6 * graph.num_classes + 4 * hidden)
    each += 5 * graph.num_features * hidden  # the weights, their gradient and Adam's averages
    each += stored.size * (SPARSE_ENTRY if issparse(stored) else own_graph)
    shared = 0 if issparse(stored) else 3 * stored.size
    if options.device.type == "cpu" and (options.purifier or CLUSTER_COLUMNS.keys() & options.state.names):
        shared += REDUCTION * (graph.num_nodes + graph.num_features)
    return 4.0 * (shared + each * num_episodes)


def check_fits(graph: Graph, options: EnvOptions, num_episodes: int) -> None:
    """Refuse a batch that the device cannot hold."""
    what, remedy = f"{num_episodes} episodes at once on {graph.name}", "lower num_envs"
    if num_episodes == 1:
        what, remedy = f"an episode on {graph.name}", "use a smaller graph, or less noise"
    check_memory(batch_bytes(graph, options, num_episodes), what, remedy, str(options.device))
