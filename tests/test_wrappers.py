import gymnasium
import numpy as np
import pytest
import torch

import galgym
from galgym.wrappers import PyGObservation


def by_progress(view):
    return view.edge_index, np.full(len(view.edge_weight), view.budget_left + 1.0)


@pytest.mark.parametrize("make", [galgym.make, gymnasium.make])
def test_pyg_observations_hold_the_state_the_purified_graph_and_the_mask(small_graph, make):
    options = {"graph": small_graph, "purifier": by_progress, "purify_every": 1, "budget": 3}
    env, plain = PyGObservation(make("NoisyGraphAL-v0", **options)), galgym.make(**options)
    observations, states, masks = [env.reset(seed=0)[0]], [plain.reset(seed=0)[0]], [plain.action_masks()]
    for _ in range(3):
        node = observations[-1].action_mask.nonzero()[0, 0]
        observations.append(env.step(node)[0])
        states.append(plain.step(node)[0])
        masks.append(plain.action_masks())

    for data, state, mask, weight in zip(observations, states, masks, [4, 3, 2, 1], strict=True):
        assert data.validate() and data in env.observation_space and data.y is None
        np.testing.assert_array_equal(data.x, state)
        np.testing.assert_array_equal(data.action_mask, mask)
        np.testing.assert_array_equal(data.edge_index, small_graph.edge_index)
        assert data.edge_weight.dtype == torch.float32 and (data.edge_weight == weight).all()
    assert env.observation_space.sample() in env.observation_space
    assert states[0] not in env.observation_space
