"""Run folders: what they hold, what chooses the policy, and resuming."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

import galgym
from galgym import InputError
from galgym.env.episode import Episode
from galgym.env.seeds import Space
from galgym.training.rollouts import Arena
from galgym.training.settings import ALGORITHMS

TAGS = {
    *("train/return", "time/episodes_per_second"),
    *("return/a", "return/b", "validation/a", "validation/b", "validation/mean", "validation/best"),
    *("transfer/small", "transfer/mean"),
}


def assert_same_weights(one, other, files=("policy", "checkpoint")):
    for name in files:
        weights = [load_file(folder / f"{name}.safetensors") for folder in (one, other)]
        torch.testing.assert_close(*weights, rtol=0, atol=0)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if not file.name.startswith(".")}


@pytest.fixture
def played(monkeypatch):
    """The graph and seed of every episode that begins."""
    episodes, reset = [], Episode.reset

    def recorded(self, seeds, kept=None):
        reset(self, seeds, kept)
        episodes.extend((self.graph.name, problem.start.seed) for problem in self.current)

    monkeypatch.setattr(Episode, "reset", recorded)
    return episodes


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_a_run_holds_its_settings_and_the_same_tags_for_every_algorithm(
    train, curves, small_graph, tmp_path, algo
):
    train(algo=algo, transfer=small_graph, episodes=11, eval_every=8, noise="random:0.5")
    logged = curves()
    assert set(logged) >= TAGS | (set() if algo == "es" else {"train/entropy", "loss/policy", "loss/value"})
    assert [step for step, _ in logged["train/return"]] == [4, 8, 12]
    assert [step for step, _ in logged["transfer/mean"]] == [8, 12]
    assert logged["validation/mean"][0][1] == pytest.approx(
        np.mean([logged[f"validation/{g}"][0][1] for g in "ab"])
    )

    settings = json.loads((tmp_path / "run" / "settings.json").read_text())
    expected = {"algo": algo, "graphs": ["a", "b"], "noise": "random:0.5", "reward": "sparse", "gamma": 1}
    assert settings.items() >= expected.items()
    events = EventAccumulator(str(tmp_path / "run")).Reload()
    start = HParamsPluginData.FromString(events.PluginTagToContent("hparams")["_hparams_/session_start_info"])
    assert start.session_start_info.hparams["algo"].string_value == algo
    assert not any(entry.is_dir() for entry in (tmp_path / "run").iterdir())  # one run to TensorBoard


def test_the_seed_alone_fixes_a_run_and_transfer_graphs_decide_nothing(train, small_graph, tmp_path):
    before = torch.manual_seed(1).get_state()
    train("one", algo="ppo", eval_every=4)
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(2)
    train("watched", algo="ppo", eval_every=4, transfer=[small_graph])
    train("other", algo="ppo", eval_every=4, seed=1)
    assert_same_weights(tmp_path / "one", tmp_path / "watched")
    with pytest.raises(AssertionError):
        assert_same_weights(tmp_path / "one", tmp_path / "other", ["checkpoint"])


def test_the_policy_kept_is_the_best_on_the_training_graphs(train, curves, graphs, small_graph, monkeypatch):
    scripted, weights = {"a": iter([0.3, 0.6, 0.5]), "small": iter([0.1, 0.1, 0.9])}, []

    def greedy_f1(arena, network, *_):
        if arena.name == "a":
            weights.append({name: weight.clone() for name, weight in network.state_dict().items()})
        return next(scripted[arena.name])

    monkeypatch.setattr(Arena, "greedy_f1", greedy_f1)
    agent = train(graphs=graphs[0], transfer=small_graph, episodes=6, eval_every=2, baseline="none")
    kept = agent.network.state_dict()
    assert [all(torch.equal(kept[name], each[name]) for name in kept) for each in weights] == [
        False,
        True,
        False,
    ]
    assert [value for _, value in curves()["validation/best"]] == pytest.approx([0.3, 0.6, 0.6])


def test_training_validation_and_evaluation_never_share_a_problem(train, graphs, played):
    agent = train(eval_every=4)
    training = [seed for _, seed in played if seed.space == Space.TRAINING]
    validation = [seed for name, seed in played if seed.space != Space.TRAINING and name == "a"]
    assert len(set(training)) == len(training) == 8
    assert len(validation) == 4 and validation[:2] == validation[2:]  # checkpoints are compared in pairs
    played.clear()
    galgym.evaluate(agent, graphs[0], 8, budget=1)
    assert len(played) == 8 and not {seed for _, seed in played} & {*training, *validation}


def test_leave_one_out_compares_episodes_that_share_a_problem(train, graphs, played):
    train(graphs=graphs[0], baseline="leave-one-out", num_envs=3, episodes=6)
    seeds = [seed for _, seed in played[:6]]
    assert [len(list(same)) for _, same in itertools.groupby(seeds)] == [3, 3]


def test_purifying_once_reuses_a_pool_of_problems(train, graphs):
    rounds = []

    def counted(view):
        rounds.append(view.edge_index.tobytes())
        return view.edge_index, view.edge_weight / 2

    options = {"noise": "random:1", "purifier": counted, "purify_every": "once", "problem_pool": 3}
    train(graphs=graphs[0], episodes=12, eval_every=4, **options)
    assert len(set(rounds)) == len(rounds) == 3 + 2  # the pool, and the validation problems


@pytest.mark.parametrize("algo", ALGORITHMS)
@pytest.mark.parametrize("stop_at", [5, 30, 42], ids=["first-update", "validation", "later-update"])
def test_an_interrupted_run_resumes_to_the_same_weights_and_curves(train, curves, tmp_path, algo, stop_at):
    def reward(view, previous_f1, f1, done):
        if next(calls) == stop_at:
            raise KeyboardInterrupt
        return f1

    options = {"algo": algo, "episodes": 16, "eval_every": 8, "noise": "random:0.5", "reward": reward}
    calls = itertools.count()
    with pytest.raises(KeyboardInterrupt):
        train("broken", **options)
    if stop_at > 12:  # one update is done, and there is a policy already
        galgym.load_policy(tmp_path / "broken")
    train("broken", resume=True, **options)
    train("whole", **options)
    assert_same_weights(tmp_path / "whole", tmp_path / "broken")
    untimed = [curves(out) | {"time/episodes_per_second": None} for out in ("whole", "broken")]
    assert untimed[0] == untimed[1]


def test_a_finished_run_can_be_lengthened_and_is_otherwise_left_as_it_is(train, tmp_path):
    train("whole", episodes=16, eval_every=8)
    for episodes in (8, 16, 16):
        train("grown", episodes=episodes, eval_every=8, resume=True)
    assert_same_weights(tmp_path / "whole", tmp_path / "grown")


@pytest.mark.parametrize(
    ("begun", "resumed"),
    [({}, {"state": ["full"]}), ({"state": ["gpa"]}, {"state": "gpa"})],
)
def test_resuming_minds_what_an_option_means_and_not_its_spelling(train, curves, begun, resumed):
    train(episodes=4, **begun)
    train(episodes=8, resume=True, **resumed)
    assert len(curves()["train/return"]) == 2


def test_a_run_that_diverges_says_so_and_keeps_its_last_finite_checkpoint(train, tmp_path):
    rewards = itertools.chain([0.5] * 12, itertools.repeat(1e39))  # infinite in float32
    with pytest.raises(InputError, match="diverged"):
        train(reward=lambda *_: next(rewards))
    assert all(each.isfinite().all() for each in load_file(tmp_path / "run/checkpoint.safetensors").values())
    galgym.load_policy(tmp_path / "run")


def test_a_warm_start_is_the_heuristic_or_the_policy_that_it_names(train, graphs, small_graph, tmp_path):
    first = train("first", graphs=graphs[0], warm_start=["pagerank=-2"], learning_rate=0)
    env = galgym.make(graph=small_graph)
    state, _ = env.reset(seed=0)
    assert first.act(state, env.view) == np.where(env.view.candidates, env.view.pagerank, 2).argmin()

    second = train("second", graphs=graphs[1], warm_start=tmp_path / "first", learning_rate=0, seed=1)
    assert_same_weights(tmp_path / "first", tmp_path / "second", ["policy"])
    assert second.trained_on == ("a", "b")
    with pytest.raises(InputError, match="another network"):
        train("third", warm_start=tmp_path / "first", network="mlp")


def test_minutes_end_a_run_early_with_a_validated_policy(train, curves):
    train(episodes=10**6, minutes=0)
    assert [step for step, _ in curves()["validation/best"]] == [4]


def test_a_run_never_overwrites_another(train, graphs, tmp_path):
    train()
    before = contents(tmp_path / "run")
    changed = [replace(graphs[0], labels=1 - graphs[0].labels), graphs[1]]
    for options, message in [
        ({}, "never overwritten; resume it"),
        ({"resume": True, "algo": "ppo"}, "algo='reinforce'.*'ppo'"),
        ({"resume": True, "noise": "random:1"}, "noise=None.*'random:1'"),
        ({"resume": True, "graphs": changed}, "graph"),
    ]:
        with pytest.raises(InputError, match=message):
            train(**options)
    assert contents(tmp_path / "run") == before


@pytest.mark.parametrize("resume", [False, True])
def test_a_users_folder_or_file_is_left_alone(train, tmp_path, resume):
    (tmp_path / "thesis.txt").write_text("years of work")
    for out in (".", "thesis.txt"):
        with pytest.raises(InputError, match="never overwritten"):
            train(out, resume=resume)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("thesis.txt", "years of work")]


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("start", [{}, {"warm_start": "degree=1"}], ids=["cold", "warm"])
def test_a_run_that_failed_before_its_first_update_gives_way(train, curves, tmp_path, start, resume):
    def reward(view, previous_f1, f1, done):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        train(reward=reward, **start)
    (tmp_path / "run/notes.txt").write_text("mine")
    train(resume=resume)
    train("whole")
    assert_same_weights(tmp_path / "whole", tmp_path / "run")
    assert curves()["validation/best"] == curves("whole")["validation/best"]
    assert json.loads((tmp_path / "run/settings.json").read_text())["reward"] == "sparse"
    assert len(list(tmp_path.glob("run/events.*"))) == 1
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("kept", ["checkpoint", "policy", "events"])
def test_any_trace_of_progress_keeps_a_run_from_being_replaced(train, tmp_path, kept):
    train()
    for name in contents(tmp_path / "run"):
        if not name.startswith((kept, "settings")):
            (tmp_path / "run" / name).unlink()
    before = contents(tmp_path / "run")
    with pytest.raises(InputError, match="never overwritten"):
        train()
    assert contents(tmp_path / "run") == before and len(before) == 2


@pytest.mark.parametrize("text", ["{}", '{"format_version": 1}'])
def test_a_users_own_settings_file_is_no_failed_run(train, tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    with pytest.raises(InputError, match="never overwritten"):
        train(".")
    assert (tmp_path / "settings.json").read_text() == text


def test_a_run_under_way_cannot_be_entered(train):
    def reward(*_):
        return train(reward=reward, resume=True)

    with pytest.raises(InputError, match="another process is training"):
        train(reward=reward)


def test_runs_without_a_folder_get_the_first_free_one(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [train(None, algo="a2c", episodes=1).name for _ in range(2)] == ["runs/a2c-1", "runs/a2c-2"]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("checkpoint.safetensors", "cut", "checkpoint.safetensors is damaged"),
        ("settings.json", "{", "settings.json is damaged"),
        ("settings.json", '{"format_version": 99}', "newer galgym"),
    ],
)
def test_a_damaged_run_is_not_resumed(train, tmp_path, file, text, message):
    train()
    (tmp_path / "run" / file).write_text(text)
    with pytest.raises(InputError, match=message):
        train(resume=True, episodes=16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algo": "dqn"}, "dqn.*reinforce, a2c, ppo"),
        ({"baseline": "mean"}, "mean.*moving-average, critic, leave-one-out, none"),
        ({"network": "gin"}, "gin.*gcn, sage, gat, mlp"),
        ({"network": lambda num_columns: None}, "must return a torch module"),
        ({"baseline": "leave-one-out", "num_envs": 1}, "at least 2"),
        ({"algo": "es", "baseline": "critic"}, "no baseline"),
        ({"warm_start": "height=1"}, "height.*degree"),
        ({"warm_start": "runs/absent"}, "no policy at runs/absent"),
        ({"episodes": 0}, "episodes must be"),
        ({"gamma": 1.5}, "gamma must be a number from 0 to 1"),
        ({"learning_rate": float("nan")}, "learning_rate must be"),
        ({"seed": -1}, "seed must be"),
        ({"epochs": 3}, "epochs.*n_epochs"),
        ({"state": []}, "at least one column"),
        ({"graphs": []}, "graphs is empty"),
        ({"transfer": ["kora"]}, "kora"),
        ({"budget": 30}, "above the pool"),
        ({"num_envs": 10**9}, "GB.*lower num_envs"),
        ({"device": "cuda:99"}, "not available"),
        ({"out": None, "resume": True}, "resume needs out"),
    ],
)
def test_a_mistake_is_refused_before_a_folder_is_made(train, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(**options)
    assert not any(tmp_path.iterdir())
