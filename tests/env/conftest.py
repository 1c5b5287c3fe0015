from dataclasses import replace

import numpy as np
import pytest

from galgym.graphs import Graph


@pytest.fixture(scope="session", params=["dense", "sparse", "centred"])
def awkward_graph(request):
    """Weighted, with a hub, isolated nodes, zero rows, gaps in its class ids and, if dense, negatives."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(10, 120, size=(2, 300))
    pairs[0, :40] = 10
    if request.param == "dense":
        features = rng.normal(size=(120, 9))
    else:
        features = rng.random((120, 50)) * (rng.random((120, 50)) < 0.08)
    features[5:15] = 0
    labels = rng.choice([0, 3, 4, 9], 120)
    graph = Graph.from_arrays(pairs, features, labels, weights=rng.uniform(0.2, 2, 300), name="awkward")
    return replace(graph, gpa_centred=request.param == "centred")


def reweigh(view):
    """A purifier that depends on the labels and on chance, drops some edges and adds one at each label."""
    source, target = view.edge_index[:, view.edge_index[0] < view.edge_index[1]]
    known = np.flatnonzero(view.labels >= 0)
    weight = view.rng.uniform(0.3, 1, len(source)) * ((source + target + view.labels[known].sum()) % 5 > 0)
    added = np.stack([known, (known + 17) % view.num_nodes])
    return np.hstack([[source, target], added]), np.concatenate([weight, np.full(len(known), 0.5)])


@pytest.fixture
def purifier():
    return reweigh


@pytest.fixture
def play():
    """Plays an env to its end, by default on the first candidate, and returns each step's five results."""

    def steps(env, seed=0, choose=lambda state, view: view.candidates.argmax()):
        state, info = env.reset(seed=seed)
        results = [(state, None, False, False, info)]
        while not results[-1][2]:
            results.append(env.step(choose(results[-1][0], env.view)))
        return results

    return steps
