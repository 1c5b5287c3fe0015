import numpy as np
import pytest
import torch

import galgym
from galgym.env.seeds import Seed, Space, Stream


def problem_of(env):
    view = env.view
    return view.edge_index.tobytes(), view.candidates.tobytes(), view.probabilities.tobytes()


def test_a_seed_fixes_the_episode_whatever_came_before(small_graph, purifier, play):
    options = {"graph": small_graph, "noise": "random:0.5", "purifier": purifier, "state": "extended"}
    used = galgym.make(**options)
    play(used, seed=1)
    used.reset()
    used.step(used.action_masks().argmax())
    np.testing.assert_equal(play(used, seed=np.int64(7)), play(galgym.make(**options), seed=7))


def test_reading_the_state_changes_not_a_bit_of_the_classifier(awkward_graph, play):
    envs = [galgym.make(graph=awkward_graph, state=state) for state in ([], "full")]
    for env in envs:
        play(env)
    np.testing.assert_array_equal(*(env.view.probabilities for env in envs))


def test_each_later_episode_is_new_and_is_no_other_seeds_first(small_graph):
    env, problems = galgym.make(graph=small_graph, noise="random:0.5"), []
    for seed in (0, None, None, 1, None, None, 2):
        env.reset(seed=seed)
        problems.append(problem_of(env))
    for part in zip(*problems, strict=True):
        assert len(set(part)) == len(problems)
    env.reset(seed=1)
    env.reset()
    assert problem_of(env) == problems[4]


def test_envs_without_a_seed_differ(small_graph):
    envs = [galgym.make(graph=small_graph) for _ in range(2)]
    assert (envs[0].reset()[1]["action_mask"] != envs[1].reset()[1]["action_mask"]).any()


def test_the_split_and_the_initial_labels_do_not_depend_on_the_noise(small_graph):
    clean, noisy = (galgym.make(graph=small_graph, protocol="galclean", noise=n) for n in (None, "random:1"))
    clean.reset(seed=4)
    noisy.reset(seed=4)
    np.testing.assert_array_equal(clean.view.candidates, noisy.view.candidates)
    np.testing.assert_array_equal(clean.view.labels, noisy.view.labels)


def test_what_one_part_draws_changes_nothing_for_the_others(small_graph, purifier, play):
    def episode(extra):
        def column(view):
            view.rng.random(extra)
            return view.picked

        def reward(view, previous_f1, f1, done):
            view.rng.random(extra)
            return f1

        def choose(state, view):
            return view.rng.choice(np.flatnonzero(view.candidates))

        options = {"purifier": purifier, "purify_every": 2, "noise": "random:0.5", "budget": 5}
        return play(
            galgym.make(graph=small_graph, state=["full", column], reward=reward, **options), 0, choose
        )

    np.testing.assert_equal(episode(0), episode(100))


def test_the_global_generators_are_neither_read_nor_moved(small_graph, play):
    env = galgym.make(graph=small_graph, noise="random:0.5", budget=3)
    episodes = []
    for seed in (0, 1):
        before = torch.manual_seed(seed).get_state()
        episodes.append(play(env))
        assert torch.equal(torch.get_rng_state(), before)
    np.testing.assert_equal(*episodes)


@pytest.mark.parametrize("number", [0, 1, 2**40])
def test_spaces_episodes_and_streams_never_coincide(number):
    seeds = [Seed(number + k, space, episode) for k in (0, 1) for space in Space for episode in range(4)]
    draws = [seed.rng(stream).random() for seed in seeds for stream in Stream]
    assert len(set(draws)) == len(draws)
