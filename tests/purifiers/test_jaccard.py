import numpy as np
import pytest
from scipy.spatial.distance import cdist

import galgym
from galgym.errors import InputError
from galgym.graphs import Graph
from galgym.purifiers import jaccard
from galgym.purifiers.jaccard import Jaccard


def purified(graph, purifier, protocol="galclean"):
    env = galgym.make("NoisyGraphAL-v0", graph=graph, purifier=purifier, protocol=protocol, state=[])
    env.reset(seed=0)
    return env.view.adjacency.toarray()


@pytest.mark.parametrize("protocol", ["gpa", "galclean"])
@pytest.mark.parametrize("density", [0.05, 0.2])
@pytest.mark.parametrize(
    ("values", "similarity", "metric"),
    [
        ([1], "auto", "jaccard"),
        ([1], "cosine", "cosine"),
        ([1, 2], "auto", "cosine"),
        ([-1, 1], "auto", "cosine"),
        ([1, 2], "jaccard", "jaccard"),
    ],
)
def test_the_edges_below_the_threshold_go(
    values, similarity, metric, density, protocol, small_graph, monkeypatch
):
    monkeypatch.setattr(jaccard, "BLOCK", 64)
    rng = np.random.default_rng(0)
    features = rng.choice(values, (200, 70)) * (rng.random((200, 70)) < density)
    features[:20] = 0
    weights = rng.uniform(1, 2, small_graph.num_edges)
    graph = Graph.from_arrays(small_graph.edges, features, small_graph.labels, weights=weights)
    alike = 1 - cdist(*[features != 0 if metric == "jaccard" else features] * 2, metric)
    alike[~features.any(axis=1)] = 0
    observed = purified(graph, None)
    expected = observed * (alike >= 0.1234)
    assert 0 < expected.sum() < observed.sum()
    assert np.array_equal(purified(graph, Jaccard(0.1234, similarity), protocol), expected)


def test_a_graph_without_edges(small_graph):
    graph = Graph.from_arrays(small_graph.edges[:, :0], small_graph.features > 1, small_graph.labels)
    assert not purified(graph, "jaccard").any()


def test_cora_loses_as_many_edges_as_have_no_word_in_common(real_data):
    cora = galgym.load_graph("cora")
    source, target = cora.features[cora.edges]
    assert purified(cora, "jaccard").sum() == 2 * (source * target).any(axis=1).sum()


@pytest.mark.parametrize("options", [{"threshold": 2}, {"threshold": float("nan")}, {"similarity": "dice"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Jaccard(**options)
