from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

import galgym
from galgym import ClassifierSettings, InputError, Protocol
from galgym.env.protocols import PROTOCOLS

QUICK_GALCLEAN = replace(PROTOCOLS["galclean"], final_epochs=20)


def last_candidates(masks):
    return np.array([np.flatnonzero(mask)[-1] for mask in masks])


@pytest.mark.parametrize("protocol", ["gpa", QUICK_GALCLEAN], ids=["gpa", "galclean"])
@pytest.mark.parametrize("noisy", [False, True], ids=["clean", "noisy-purified"])
def test_episode_k_is_the_single_env_with_its_seed(awkward_graph, purifier, protocol, noisy):
    options = {"graph": awkward_graph, "protocol": protocol, "budget": 4, "reward": "dense"}
    options |= {"state": "extended"}
    if noisy:
        options |= {"noise": "random:0.5", "purifier": purifier, "purify_every": 3}
    native = galgym.make_vec(num_envs=3, **options)
    copies = SyncVectorEnv([partial(galgym.make, **options)] * 3, autoreset_mode=AutoresetMode.SAME_STEP)
    close = partial(np.testing.assert_allclose, atol=1e-3)

    (states, info), (expected, _) = native.reset(seed=5), copies.reset(seed=5)
    close(states, expected)
    for _ in range(2 * 4):  # two episodes, with the reset between them
        actions = last_candidates(info["action_mask"])
        (*results, info), (*expected, expected_info) = native.step(actions), copies.step(actions)
        for ours, theirs in zip(results, expected, strict=True):
            close(ours, theirs)
        assert results[0] in native.observation_space
        np.testing.assert_array_equal(info["action_mask"], expected_info["action_mask"])
        np.testing.assert_array_equal(native.action_masks(), [view.candidates for view in native.views])
        assert ("final_obs" in info) == ("final_obs" in expected_info)
        if "final_obs" in info:
            close(np.stack(info["final_obs"]), np.stack(expected_info["final_obs"]))
            for name, value in expected_info["final_info"].items():
                close(info["final_info"][name], value, err_msg=name)


def test_gymnasium_make_vec_gives_the_native_batch(small_graph):
    envs = gymnasium.make_vec("NoisyGraphAL-v0", num_envs=2, graph=small_graph)
    assert type(envs.unwrapped) is type(galgym.make_vec(graph=small_graph))
    assert envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert envs.reset(seed=0)[0].shape == (2, 200, 17)


def test_gymnasiums_wrapper_counts_the_episodes(small_graph):
    envs = galgym.make_vec(num_envs=2, graph=small_graph, budget=3)
    recorded = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    recorded.reset(seed=0)
    for _ in range(3):
        *_, info = recorded.step(last_candidates(envs.action_masks()))
    assert info["episode"]["l"].tolist() == [3, 3]
    np.testing.assert_allclose(info["episode"]["r"], info["val_micro_f1"])


def test_a_masked_pick_is_void_in_its_own_episode_alone(small_graph):
    envs = galgym.make_vec(num_envs=2, graph=small_graph)
    envs.reset(seed=0)
    masks = envs.action_masks()
    with pytest.warns(UserWarning, match="masked node"):
        *_, info = envs.step(torch.tensor([masks[0].argmin(), masks[1].argmax()]))
    assert info["invalid_action"].tolist() == [True, False]
    assert [(view.labels >= 0).sum() for view in envs.views] == [0, 1]
    with pytest.raises(InputError, match="takes 2"):
        envs.step([1])


def test_masks_before_reset_say_so(small_graph):
    with pytest.raises(InputError, match=r"call reset\(\)"):
        galgym.make_vec(num_envs=2, graph=small_graph).action_masks()


def test_each_episode_has_its_own_picture(small_graph):
    envs = galgym.make_vec(num_envs=2, graph=small_graph, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.shape == second.shape and (first != second).any()


def test_it_runs_under_async_vector_env(small_graph):
    options = {"graph": small_graph, "noise": "random:0.5", "budget": 3}
    native, remote = (
        galgym.make_vec(num_envs=2, **options),
        AsyncVectorEnv([partial(galgym.make, **options)] * 2),
    )
    try:
        np.testing.assert_allclose(remote.reset(seed=1)[0], native.reset(seed=1)[0], atol=1e-4)
        for _ in range(3):
            actions = last_candidates(remote.call("action_masks"))
            np.testing.assert_allclose(remote.step(actions)[1], native.step(actions)[1])
    finally:
        remote.close()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_gives_the_cpus_episodes_as_tensors(awkward_graph, purifier):
    options = {
        "graph": awkward_graph,
        "state": ["original", "pagerank", "fds", "sds"],
        "protocol": Protocol(classifier=ClassifierSettings(dropout=0), budget=4, final_epochs=5),
        "noise": "random:0.5",
        "purifier": purifier,
        "purify_every": 2,
    }
    cpu, cuda = (galgym.make_vec(num_envs=2, device=device, **options) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(cuda.reset(seed=0)[0].cpu(), cpu.reset(seed=0)[0], atol=2e-3)
    for _ in range(4):
        actions = last_candidates(cpu.action_masks())
        results = cuda.step(torch.tensor(actions, device="cuda"))[:4]
        for ours, expected in zip(results, cpu.step(actions), strict=False):
            assert ours.is_cuda
            np.testing.assert_allclose(ours.cpu(), expected, atol=2e-3)
