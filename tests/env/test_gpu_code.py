"""The code that a GPU runs, on any machine: galgym chooses it by `Tensor.is_cpu`, which is made false."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import galgym
from galgym.agents.networks import BACKBONES, new_network
from galgym.env.protocols import PROTOCOLS, Protocol
from galgym.errors import InputError
from galgym.training.rollouts import Arena

STATE = ["extended", "gpa"]


@contextmanager
def as_on_a_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.Tensor, "is_cpu", False, raising=False)
        yield


@contextmanager
def waits():
    """Collects the calls for which the host would have to wait for a GPU."""
    calls = []

    class Reads(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__ in ("cpu", "numpy", "tolist", "__array__", "tensor", "new_tensor"):
                calls.append(function.__name__)
            return function(*args, **kwargs or {})

    class Shapes(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            depends = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags)
            if operator is torch.ops.aten.index.Tensor:  # only a mask makes its shape depend on values
                depends = any(index is not None and index.dtype == torch.bool for index in args[1])
            if depends:
                calls.append(str(operator))
            return operator(*args, **kwargs or {})

    with Reads(), Shapes():
        yield calls


def last_candidates(envs):
    masks = torch.as_tensor(envs.action_masks())
    return (masks * torch.arange(masks.shape[1])).argmax(1)


def played(**options):
    envs = galgym.make_vec(num_envs=3, **options)
    results = [envs.reset(seed=0)[0]]
    for _ in range(envs.budget):
        results += envs.step(last_candidates(envs))[:3]
    return results


@pytest.mark.parametrize("noise", [None, "random:0.5"])
@pytest.mark.parametrize("classifier", [PROTOCOLS["gpa"].classifier, PROTOCOLS["galclean"].scorer])
def test_it_plays_the_cpus_episodes(awkward_graph, purifier, noise, classifier):
    protocol = Protocol(classifier=classifier, budget=4, final_epochs=5)
    options = {"graph": awkward_graph, "state": ["full", "gpa"], "protocol": protocol, "reward": "dense"}
    options |= {"noise": noise, "purifier": purifier if noise else None, "purify_every": 2}
    expected = played(**options)
    with as_on_a_gpu():
        results = played(**options)
    for ours, theirs in zip(results, expected, strict=True):
        assert isinstance(ours, torch.Tensor)
        np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("noise", [None, "random:0.5"])
def test_no_step_but_the_last_waits_for_the_device(awkward_graph, noise):
    def calls_of_steps():
        envs = galgym.make_vec(num_envs=2, graph=awkward_graph, state=STATE, reward="gain", noise=noise)
        envs.reset(seed=0)
        with waits() as calls:
            for _ in range(envs.budget - 1):
                envs.step(last_candidates(envs))
        return calls

    assert calls_of_steps()  # the CPU's code is caught
    with as_on_a_gpu():
        assert calls_of_steps() == []


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_rollout_waits_no_more_for_being_longer(small_graph, backbone):
    def calls_of_rollout(budget):
        episode = galgym.make(graph=small_graph, budget=budget).episode
        arena, network = Arena(episode, seed=0, problem_pool=1), new_network(17, backbone)
        with waits() as calls:
            arena.explore(network, [0, 1], 8, np.full((budget, 2, 1), 0.5))
        return calls

    with as_on_a_gpu():
        calls_of_rollout(1)  # what is computed once for a graph
        assert calls_of_rollout(6) == calls_of_rollout(2)


@pytest.mark.parametrize("stray", [-1, 200])
def test_an_id_outside_the_graph_is_void_and_then_an_error(small_graph, stray):
    with as_on_a_gpu():
        envs = galgym.make_vec(num_envs=2, graph=small_graph, budget=2)
        envs.reset(seed=0)
        with pytest.raises(InputError, match="from 0 to 199"):
            envs.step([0, stray])  # from the host: at once
        info = envs.step(torch.tensor([last_candidates(envs)[0], stray]))[4]
        assert info["invalid_action"].tolist() == [False, True]
        with pytest.raises(InputError, match="outside 0 to 199"):
            envs.step(last_candidates(envs))


def test_a_masked_pick_warns_when_the_episode_ends(small_graph):
    with as_on_a_gpu():
        envs = galgym.make_vec(num_envs=2, graph=small_graph, budget=3)
        envs.reset(seed=0)
        first = last_candidates(envs)
        envs.step(first)
        envs.step(first)
        with pytest.warns(UserWarning, match="masked node"):
            envs.step(last_candidates(envs))
