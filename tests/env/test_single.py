"""The single env as Gymnasium and its users see it."""

import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import galgym
from galgym import InputError

SCORES = {"val_micro_f1", "test_micro_f1", "test_macro_f1"}


@pytest.mark.parametrize("options", [{}, {"noise": "random:0.5", "reward": "dense", "protocol": "galclean"}])
def test_gymnasiums_checker_passes_without_a_warning(small_graph, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "a masked node")
        check_env(galgym.make(graph=small_graph, **options), skip_render_check=True)


def test_it_runs_without_options_and_through_gymnasium_make(play):
    steps = play(galgym.make())
    assert len(steps) == 1 + 5 * 6 and steps[-1][4]["test_micro_f1"] > 0.4
    np.testing.assert_array_equal(gymnasium.make("NoisyGraphAL-v0").reset(seed=0)[0], steps[0][0])


def test_an_episode_terminates_at_the_budget_and_only_then_reports_scores(small_graph, play):
    env = galgym.make(graph=small_graph, budget=4)
    _, *steps = play(env)
    assert [step[2:4] for step in steps] == [(False, False)] * 3 + [(True, False)]
    assert [SCORES & set(info) for *_, info in steps] == [set()] * 3 + [SCORES]
    with pytest.raises(InputError, match="reset"):
        env.step(0)


def test_a_pick_reveals_its_label_and_leaves_the_masks(small_graph):
    env = galgym.make(graph=small_graph)
    _, info = env.reset(seed=0)
    before, node = env.action_masks(), env.action_space.sample(info["action_mask"])
    *_, info = env.step(node)
    assert (env.action_masks().dtype, info["action_mask"].dtype) == (bool, np.int8)
    np.testing.assert_array_equal(env.action_masks(), info["action_mask"])
    assert np.flatnonzero(before != env.action_masks()).tolist() == [node]
    assert np.flatnonzero(env.view.labels >= 0).tolist() == [node]
    assert env.view.labels[node] == small_graph.labels[node]
    assert (env.view.budget, env.view.budget_left, info["invalid_action"]) == (15, 14, False)


def test_a_masked_node_spends_a_step_labels_nothing_and_warns_once(small_graph):
    env = galgym.make(graph=small_graph, state=["labeled", "fds", "sds"], budget=3)
    env.reset(seed=0)
    held_out, node = env.action_masks().argmin(), env.action_masks().argmax()
    state, labels = env.step(node)[0], env.view.labels.copy()
    with pytest.warns(UserWarning, match="masked node") as caught:
        steps = [env.step(held_out), env.step(node)]
    assert len(caught) == 1 and steps[-1][2]
    np.testing.assert_array_equal(env.view.labels, labels)
    for after, *_, info in steps:
        assert info["invalid_action"] is True
        np.testing.assert_array_equal(after, state)


@pytest.mark.parametrize("action", [-1, 200, 1.0, True, "3", None, [1, 2]])
def test_an_action_outside_the_space_raises_and_spends_nothing(small_graph, action):
    env = galgym.make(graph=small_graph)
    env.reset(seed=0)
    with pytest.raises(InputError, match="0 to 199"):
        env.step(action)
    assert env.view.budget_left == env.budget


@pytest.mark.parametrize(
    "use",
    [lambda env: env.step(0), lambda env: env.view, lambda env: env.action_masks(), lambda env: env.render()],
)
def test_use_before_reset_says_so(small_graph, use):
    with pytest.raises(InputError, match=r"call reset\(\)"):
        use(galgym.make(graph=small_graph, render_mode="rgb_array"))


def test_writing_to_what_a_step_returned_changes_nothing(small_graph, play):
    def scribble(state, view):
        state[:] = 0
        env.action_masks()[:] = False
        return view.candidates.argmax()

    env = galgym.make(graph=small_graph, budget=4)
    np.testing.assert_equal(play(env, choose=scribble)[-1], play(env)[-1])


@pytest.mark.parametrize("picks", [None, 0, 3], ids=["new", "reset", "under-way"])
def test_a_pickled_env_carries_on_like_the_original(awkward_graph, picks):
    env = galgym.make(graph=awkward_graph, state=["extended", "gpa"], noise="random:0.5", budget=6)
    if picks is not None:
        env.reset(seed=3)
    for _ in range(picks or 0):
        env.step(env.action_masks().argmax())
    copy = pickle.loads(pickle.dumps(env))
    if picks is None:
        np.testing.assert_equal(copy.reset(seed=3), env.reset(seed=3))
    while env.view.budget_left:
        node = env.action_masks().argmax()
        np.testing.assert_equal(copy.step(node), env.step(node))
    np.testing.assert_equal(copy.reset(), env.reset())


def test_rendering_shows_the_picks_and_disturbs_nothing(awkward_graph, purifier, play):
    frames = []

    def draw_and_pick(state, view):
        frames.append(env.render())
        return view.candidates.argmax()

    env = galgym.make(graph=awkward_graph, purifier=purifier, budget=2, render_mode="rgb_array")
    np.testing.assert_equal(play(env, choose=draw_and_pick), play(env))
    assert (frames[0].shape, frames[0].dtype) == ((640, 640, 3), np.uint8)
    below_title = [frame[50:] for frame in frames]
    assert (below_title[0] < 255).mean() > 0.01 and (below_title[0] != below_title[1]).any()


def test_nothing_is_rendered_without_a_mode(small_graph):
    env = galgym.make(graph=small_graph)
    env.reset(seed=0)
    assert env.render() is None
