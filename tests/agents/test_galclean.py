from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

import galgym
from galgym.agents.galclean import GALCleanAgent, cleanliness, poorly_represented
from galgym.evaluation.entrants import Entrant
from galgym.purifiers.galclean import GALCleanPlus


def view_of(features, adjacency, **others):
    return SimpleNamespace(
        adjacency=csr_array(adjacency),
        from_features=lambda derive, *arguments: derive(features, *arguments),
        **others,
    )


@pytest.mark.parametrize("stored", [np.asarray, csr_array])
def test_cleanliness_sums_cosines_over_neighbours(stored):
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(12, 4)), rng.random((12, 12)) * (rng.random((12, 12)) < 0.3)
    features[0] = 0
    expected = (cosine_similarity(features) * (weights > 0)).sum(axis=1)
    np.testing.assert_allclose(cleanliness(view_of(stored(features), weights)), expected, atol=1e-5)


@pytest.mark.parametrize(("h", "removed"), [(0, []), (2, [0, 1, 18, 19]), (99, [*range(5), *range(15, 20)])])
def test_the_nearest_nodes_are_ruled_out_up_to_half(h, removed):
    line = np.arange(20.0)[:, None]
    assert np.flatnonzero(~poorly_represented(line, np.isin(range(20), [0, 19]), h)).tolist() == removed


@pytest.mark.parametrize(("beta", "expected"), [(0, [2, 7]), (10, [0, 9])])
def test_beta_trades_centres_for_clean_neighbourhoods(beta, expected):
    adjacency = np.zeros((10, 10))
    adjacency[0, 9] = adjacency[9, 0] = 1
    view = view_of(
        np.ones((10, 2)),
        adjacency,
        embeddings=np.array([0.0, 1, 2, 3, 4, 100, 101, 102, 103, 104])[:, None],
        picked=np.zeros(10, bool),
        candidates=np.ones(10, bool),
        rng=np.random.default_rng(0),
    )
    agent = GALCleanAgent(beta=beta)
    agent.reset(view)
    assert sorted(agent.plan(view, 2)) == expected


def test_options_reach_the_purifier_and_its_schedule():
    options = Entrant.of("galclean+:kappa=0.9,beta=0,batch_size=4").options
    assert (options.purifier, options.purify_every) == (GALCleanPlus(kappa=0.9), 4)


def test_an_env_without_the_purifier_is_refused(small_graph):
    env = galgym.make(galgym.ENV_ID, graph=small_graph)
    state, _ = env.reset(seed=0)
    agent = GALCleanAgent()
    agent.reset(env.view)
    with pytest.raises(galgym.InputError, match="env_options"):
        agent.act(state, env.view)


@pytest.mark.parametrize(("graph", "published"), [("cora", 0.7040), ("citeseer", 0.6765)])
def test_near_the_published_accuracy(real_data, graph, published):
    results = galgym.evaluate(
        ["galclean+"], graphs=[graph], seeds=[2000, 2001, 2002], noise="random:1.0", protocol="galclean"
    )
    assert results.test_micro_f1.mean() > published - 0.035  # three seeds have a standard error of 0.012
