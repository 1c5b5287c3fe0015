"""Loading policies: whole ones work, and any other file gets one clear line and runs no code."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch_geometric.nn import GCN

import galgym
from galgym import InputError
from galgym.agents.policy_file import FORMAT_VERSION, read_policy, save_policy

QUICK = {"episodes": 2, "num_envs": 2, "budget": 3, "eval_episodes": 1}


@pytest.fixture(scope="module")
def run(small_graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    galgym.train(small_graph, out=folder, state="original", **QUICK)
    return folder


@pytest.fixture
def file(run, tmp_path):
    return shutil.copyfile(run / "policy.safetensors", tmp_path / "copy.safetensors")


def refused(path, message, **options):
    with pytest.raises(InputError, match=message) as error:
        galgym.load_policy(path, **options)
    assert "\n" not in str(error.value) and str(path) in str(error.value)


def test_the_file_is_plain_safetensors_and_stands_alone(run, file):
    before = torch.get_rng_state()
    from_folder, from_file = galgym.load_policy(run), galgym.load_policy(file)
    assert torch.equal(torch.get_rng_state(), before)
    for agent in (from_folder, from_file):
        torch.testing.assert_close(dict(agent.network.state_dict()), load_file(file), rtol=0, atol=0)
        assert len(agent.columns) == 13 and agent.trained_on == ("small",)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:40],
        lambda data: data[:-1],
        lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:],
        lambda data: data.replace(b"prob_1", b"prob_2", 1),
        lambda data: b"<html>Not found</html>",
    ],
    ids=["empty", "cut-header", "cut-weights", "flipped-bit", "edited-column", "web-page"],
)
def test_a_damaged_file_is_refused(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    refused(file, "damaged")


def test_other_files_are_refused(run, file, tmp_path):
    refused(tmp_path / "absent", "no policy at")
    refused(tmp_path, "no policy at")
    refused(run / "checkpoint.safetensors", "holds no policy")
    refused(run / "settings.json", "not written by galgym")
    save_file({"weight": torch.zeros(3)}, file)
    refused(file, "not written by galgym")


def test_a_newer_format_asks_for_an_upgrade(file):
    with safe_open(file, "pt") as opened:
        header = json.loads(opened.metadata()["galgym"])
    assert header["format_version"] == FORMAT_VERSION
    save_file({"new": torch.zeros(1)}, file, {"galgym": json.dumps({"format_version": FORMAT_VERSION + 1})})
    refused(file, "upgrade galgym")


def test_weights_that_do_not_fit_or_are_not_finite_are_refused(file):
    weights, description = read_policy(file)
    save_policy(file, weights, replace(description, hidden=description.hidden + 1))
    refused(file, "do not fit")
    save_policy(file, {name: weight * torch.nan for name, weight in weights.items()}, description)
    refused(file, "not finite")


@pytest.mark.parametrize("dump", [pickle.dump, torch.save])
@pytest.mark.parametrize("suffix", [".pkl", ".pt", ".safetensors"])
@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
def test_a_pickle_that_would_run_code_does_not(tmp_path, dump, suffix):
    marker, file = tmp_path / "ran", tmp_path / f"policy{suffix}"

    class Payload:
        def __reduce__(self):
            return open, (str(marker), "w")

    with file.open("wb") as opened:
        dump({"weight": Payload()}, opened)
    refused(file, "damaged")
    assert not marker.exists()


@pytest.mark.parametrize("field", ["columns", "network", "own_network"])
def test_a_file_that_names_a_script_does_not_run_it(file, tmp_path, field):
    marker, script = tmp_path / "ran", tmp_path / "script.py"
    script.write_text(f"open({str(marker)!r}, 'w').close()\npart = print\n")
    weights, description = read_policy(file)
    changes = {
        "columns": {"columns": [f"{script}:part", *description.columns[1:]]},
        "network": {"network": f"{script}:part"},
        "own_network": {"network": f"{script}:part", "own_network": True},
    }
    save_policy(file, weights, replace(description, **changes[field]))
    with pytest.raises(InputError, match=r"script\.py:part"):
        galgym.load_policy(file)
    assert not marker.exists()


def test_a_column_that_this_version_lacks_asks_for_an_upgrade(file):
    weights, description = read_policy(file)
    save_policy(file, weights, replace(description, columns=["future", *description.columns[1:]]))
    refused(file, "future.*upgrade galgym")


def test_the_wrong_state_is_refused_before_any_episode(run, small_graph):
    refused(run, "reads the columns degree, .* but the state has .*pagerank", state="full")
    agent = galgym.load_policy(run)
    for spec in (run, agent):
        with pytest.raises(InputError, match=r"degree.*labeled"):
            galgym.evaluate(spec, small_graph, state=list(reversed(agent.columns)))
    env = galgym.make(graph=small_graph)
    with pytest.raises(InputError, match=r"13 columns.*\(200, 17\)"):
        agent.act(env.reset(seed=0)[0], env.view)


def test_the_users_own_parts_are_named_and_must_be_passed_again(small_graph, tmp_path):
    def shallow(num_columns):
        return GCN(num_columns, 4, 1)

    def parity(view):
        return np.arange(view.num_nodes) % 2

    own = {"network": shallow, "state": ["degree", parity]}
    trained = galgym.train(small_graph, out=tmp_path, **own, **QUICK)
    refused(tmp_path, "shallow.*network=", state=own["state"])
    refused(tmp_path, "parity.*state=", network=shallow)
    refused(tmp_path, "do not fit", **own | {"network": lambda num_columns: GCN(num_columns, 5, 1)})
    episodes = galgym.evaluate(
        [trained, galgym.load_policy(tmp_path, **own), tmp_path], small_graph, 1, **own
    )
    assert len(episodes) == 3 and episodes["test_macro_f1"].nunique() == 1
