import networkx as nx
import numpy as np
import pandas as pd
import pytest

import galgym
from galgym import InputError

SCORES = ["val_micro_f1", "test_micro_f1", "test_macro_f1"]


class First:
    """Picks the first candidate, and notes what it was shown."""

    def __init__(self, **env_options):
        self.env_options, self.problems, self.shapes = env_options, [], set()

    def reset(self, view):
        self.problems.append((view.edge_index.tobytes(), view.candidates.tobytes(), view.labels.tobytes()))

    def act(self, state, view):
        self.shapes.add(state.shape)
        return view.candidates.argmax()


def halve(view):
    return view.edge_index, np.full(len(view.edge_weight), 0.5)


def test_a_row_is_the_episode_that_the_env_plays_on_that_seed(small_graph):
    options = {"noise": "random:0.5", "purifier": halve, "budget": 5}
    episodes = galgym.evaluate(First(), small_graph, [7, 3], **options)
    env = galgym.make(graph=small_graph, **options)
    for row, seed in zip(episodes.to_dict("records"), [7, 3], strict=True):
        env.reset(seed=seed)
        for _ in range(5):
            *_, info = env.step(env.action_masks().argmax())
        expected = {
            "agent": "First",
            "graph": "small",
            "seed": seed,
            "noise": "random:0.5",
            "purifier": "halve",
        }
        assert row.items() >= (expected | {"budget": 5} | {name: info[name] for name in SCORES}).items()


def test_agents_get_the_same_problems_and_only_the_state_they_ask_for(small_graph):
    agents = [First(state=[]), First(state="gpa"), First()]
    episodes = galgym.evaluate(agents, small_graph, 3, noise="random:0.5", budget=4)
    assert agents[0].problems == agents[1].problems == agents[2].problems
    assert len(set(agents[0].problems)) == 3
    assert [agent.shapes for agent in agents] == [{(200, 0)}, {(200, 5)}, {(200, 17)}]
    assert episodes["agent"].unique().tolist() == ["First", "First (2)", "First (3)"]
    assert episodes.groupby("seed")["test_macro_f1"].nunique().to_dict() == {0: 1, 1: 1, 2: 1}


def test_a_result_does_not_depend_on_what_else_is_evaluated(small_graph):
    alone = galgym.evaluate("random", small_graph, [2], budget=4)
    among = galgym.evaluate(["entropy", "random"], [small_graph.to_pyg(), small_graph], 3, budget=4)
    assert len(among) == 2 * 2 * 3
    same = among.query("agent == 'random' and graph == 'small' and seed == 2")
    pd.testing.assert_frame_equal(same.reset_index(drop=True), alone)


def test_an_agent_may_be_a_class_a_file_a_run_or_a_policy_and_keeps_its_name(small_graph, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Mine:\n    def act(self, _, view): return view.candidates.argmax()\n"
    )
    trained = galgym.train(
        small_graph, out=tmp_path / "run", episodes=2, num_envs=2, budget=3, eval_episodes=1
    )
    named = [f"{tmp_path}/mine.py:Mine", str(tmp_path / "run"), tmp_path / "run" / "policy.safetensors"]
    trained.name = "in memory"
    episodes = galgym.evaluate([First, *named, trained], small_graph, 1, budget=4)
    assert episodes["agent"].tolist() == ["First", *map(str, named), "in memory"]
    assert episodes["trained_on_graph"].tolist() == [False, False, True, True, True]
    assert episodes.groupby("trained_on_graph")["test_macro_f1"].nunique().tolist() == [1, 1]


def test_graphs_of_one_name_stay_apart(small_graph):
    karate = nx.karate_club_graph()
    assert galgym.evaluate("random", [karate, karate, small_graph], 1, budget=2)["graph"].nunique() == 3


def test_an_agent_brings_its_purifier_and_a_conflict_is_an_error(small_graph):
    for options in ({}, {"purifier": None}, {"purifier": halve}):
        episodes = galgym.evaluate(First(purifier=halve), small_graph, 1, budget=2, **options)
        assert episodes["purifier"].tolist() == ["halve"]
    for conflict in ({"purifier": "none"}, {"purifier": "contrast"}, {"state": "full"}):
        with pytest.raises(InputError, match=f"First needs {next(iter(conflict))}="):
            galgym.evaluate(First(purifier=halve, state="gpa"), small_graph, 1, **conflict)


def test_validation_labels_go_only_to_an_agent_that_asks_and_results_say_so(small_graph):
    plain, asking = First(), First()
    asking.uses_validation = True
    episodes = galgym.evaluate([plain, asking], small_graph, [5], budget=2)
    assert episodes["used_validation"].tolist() == [False, True] and not hasattr(plain, "validation_labels")
    env = galgym.make(graph=small_graph)
    env.reset(seed=5)
    is_validation = np.isin(np.arange(200), env.episode.current[0].validation)
    np.testing.assert_array_equal(asking.validation_labels, np.where(is_validation, small_graph.labels, -1))


@pytest.mark.parametrize(
    ("pick", "message"),
    [
        (lambda view: view.candidates.argmin(), "not in view.candidates"),
        (lambda view: view.candidates.argmax() - 200, "not in view.candidates"),
        (lambda view: 200, "not in view.candidates"),
        (lambda view: float(view.candidates.argmax()), "whole node id"),
        (lambda view: None, "whole node id"),
    ],
)
def test_a_bad_pick_is_the_agents_error(small_graph, pick, message):
    class Careless:
        def act(self, state, view):
            return pick(view)

    with pytest.raises(InputError, match=f"Careless.*{message}"):
        galgym.evaluate(Careless(), small_graph, 1)


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("randon", {}, "randon.*random, degree"),
        ("random:k=2", {}, "its options are"),
        ("runs/absent", {}, "no policy at runs/absent"),
        (object(), {}, "has no method act"),
        ("random", {"graphs": []}, "graphs is empty"),
        ("random", {"graphs": ["synthetic1", "kora"]}, "kora"),
        ("random", {"graphs": ["synthetic1", nx.karate_club_graph()], "budget": 20}, "above the pool"),
        ("random", {"seeds": 0}, "seeds must be"),
        ("random", {"seeds": 2.5}, "seeds must be"),
        ("random", {"seeds": []}, "seeds is empty"),
        ("random", {"seeds": [1, -1]}, "a seed must be"),
        ("random", {"seeds": [1, 1]}, "twice"),
        ("random", {"noize": "random:1"}, "noize.*noise"),
    ],
)
def test_a_mistake_shows_before_any_episode_is_played(agent, options, message):
    witness = First()
    with pytest.raises(InputError, match=message):
        galgym.evaluate([witness, agent], **options)
    assert not witness.problems
