"""Bad options get one clear line from `make`, before any episode."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import galgym
from galgym import ClassifierSettings, InputError, Protocol


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "NoisyGraph-v9"}, "NoisyGraph-v9.*NoisyGraphAL-v0"),
        ({"graph": "kora"}, "kora.*cora"),
        ({"noise": "gaussian:1"}, "gaussian.*random, uniform"),
        ({"noise": "random"}, "rate"),
        ({"noise": "random:-1"}, "rate.*-1"),
        ({"noise": "random:much"}, "rate must be a number, not 'much'"),
        ({"noise": 0.5}, "noise must be .*, not 0.5"),
        ({"purifier": "soap"}, "soap.*contrast"),
        ({"purifier": "absent.py:clean"}, "there is no file absent.py"),
        ({"purify_every": 0}, "purify_every.*once.*not 0"),
        ({"purify_every": "never"}, "purify_every.*once.*not 'never'"),
        ({"state": "all"}, "'all'.*full, original, gpa, extended"),
        ({"state": ["full", "betweenness"]}, "betweenness.*pagerank"),
        ({"reward": "shaped"}, "shaped.*sparse, dense, gain"),
        ({"protocol": "mine"}, "mine.*gpa, galclean"),
        ({"score_on": "noisy"}, "noisy.*observed, clean"),
        ({"classifier": "gat"}, "classifier must be a function"),
        ({"render_mode": "human"}, "human.*rgb_array"),
        ({"device": "tpu"}, "tpu.*cpu, cuda"),
        ({"device": f"cuda:{torch.cuda.device_count()}"}, "not available.*use the device cpu"),
        ({"budjet": 5}, "budjet.*budget"),
        ({"budget": 81}, "budget of 81 is above the pool of 80"),
        ({"budget": "30C"}, "budget of 90 is above the pool of 80"),
        *(({"budget": budget}, "budget must be") for budget in (0, -3, 2.5, True, "C", "many")),
    ],
)
def test_a_bad_option_gets_one_line(small_graph, options, message):
    with pytest.raises(InputError, match=message) as error:
        galgym.make(**{"graph": small_graph} | options)
    assert "\n" not in str(error.value)


def test_the_id_is_checked_before_a_graph_is_read():
    for make in (galgym.make, galgym.make_vec):
        with pytest.raises(InputError, match="unknown environment"):
            make("cora", graph="absent.npz")


@pytest.mark.parametrize("option", ["noise", "purifier", "state", "reward", "classifier"])
def test_a_part_from_a_file_must_be_a_function(small_graph, tmp_path, option):
    (tmp_path / "mine.py").write_text("part = 3\n")
    with pytest.raises(InputError, match=r"must be a function.*not 3"):
        galgym.make(graph=small_graph, **{option: f"{tmp_path}/mine.py:part"})


@pytest.mark.parametrize(("num_envs", "message"), [(0, "num_envs must be"), (10**9, "GB.*lower num_envs")])
def test_an_impossible_batch_is_refused(small_graph, num_envs, message):
    with pytest.raises(InputError, match=message):
        galgym.make_vec(num_envs=num_envs, graph=small_graph)


def test_an_episode_too_large_by_itself_is_refused_by_every_face(small_graph, monkeypatch):
    monkeypatch.setattr("galgym.memory._free_bytes", lambda device: 10**5)
    for start in (lambda: galgym.make(graph=small_graph), lambda: galgym.evaluate("random", small_graph)):
        with pytest.raises(InputError, match=r"an episode on .* GB.*smaller graph"):
            start()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_an_absent_gpu_is_refused(small_graph):
    with pytest.raises(InputError, match="'cuda' is not available"):
        galgym.make(graph=small_graph, device="cuda")


def test_a_class_too_small_for_the_protocol_is_named(small_graph):
    labels = np.where(np.arange(200) == 0, 2, small_graph.labels % 2)
    graph = replace(small_graph, labels=labels, class_names=("cat", "dog", "okapi"))
    assert galgym.make(graph=graph).budget == 15
    with pytest.raises(InputError, match=r"'okapi' .* has 1 labelled .* starts with 2"):
        galgym.make(graph=graph, protocol="galclean")


@pytest.mark.parametrize("known", [0, 1, 12])
def test_a_graph_with_too_few_labels_points_to_suggest(small_graph, known):
    labels = np.where(np.arange(200) < known, small_graph.labels, -1)
    with pytest.raises(InputError, match="galgym suggest"):
        galgym.make(graph=galgym.Graph.from_arrays(small_graph.edges, small_graph.features, labels))


def test_nan_features_are_refused(small_graph):
    data = small_graph.to_pyg()
    data.x[17, 2] = torch.nan
    with pytest.raises(InputError, match=r"(?i)nan"):
        galgym.make(graph=data)


def test_a_purifier_that_needs_labels_cannot_run_once_without_any(small_graph):
    class Supervised:
        needs_labels = True

        def __call__(self, view):
            return view.edge_index, view.edge_weight

    options = {"graph": small_graph, "purifier": Supervised, "purify_every": "once"}
    galgym.make(protocol="galclean", **options).reset(seed=0)
    with pytest.raises(InputError, match="needs labels"):
        galgym.make(**options)


@pytest.mark.parametrize(
    "fields",
    [
        {"initial_per_class": -1},
        {"validation": 0},
        {"test": 0.2},
        {"final_epochs": -1},
        {"features": "tf-idf"},
        {"classifier": "gcn"},
        {"scorer": "gcn"},
    ],
    ids=str,
)
def test_a_bad_protocol_names_its_field(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Protocol(**fields)


@pytest.mark.parametrize("fields", [{"hidden": 0}, {"dropout": 1}, {"learning_rate": -1}], ids=str)
def test_bad_classifier_settings_name_their_field(fields):
    with pytest.raises(InputError, match=next(iter(fields))):
        Protocol(classifier=ClassifierSettings(**fields))
