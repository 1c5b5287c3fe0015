"""eval/speed.py still runs. Nothing here asserts a time."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


@pytest.fixture
def speed(monkeypatch):
    """The script, with every case in this process and timed once."""
    monkeypatch.syspath_prepend(ROOT / "eval")
    module = import_module("speed")
    monkeypatch.setattr(module, "LEAST_SECONDS", 0)
    monkeypatch.setattr(module, "alone", lambda function, *arguments, **_: function(*arguments))
    return module


@pytest.mark.parametrize(
    ("work", "options", "episodes"),
    [
        ("single", {}, 1),
        ("vector", {"size": 3, "hubs": True}, 3),
        ("vector", {"size": 2, "sb3": True}, 2),
        ("evaluation", {"seeds": 2}, 2),
        ("Training", {"episodes": 5, "eval_episodes": 1}, 5),
        ("advice", {"call": "clean"}, 1),
    ],
)
def test_work_can_be_repeated_and_counts_its_episodes(speed, work, options, episodes):
    module = import_module("speed_work")
    graph = module.graph_of(module.Generated(300, sparse=True))
    call = getattr(module, work)([graph], **options, device="cpu")
    assert [call(), call()] == [episodes, episodes]


def test_a_table_sets_a_case_beside_the_plain_loop(speed):
    header, _, row = speed.table(speed.GROUPS["graphs"], only="synthetic2").splitlines()
    cells = dict(zip(header.split(" | "), row.split(" | "), strict=True))
    plain, ratio = map(float, re.findall(r"[\d.]+", cells["plain PyG"]))
    assert ratio == pytest.approx(plain / float(cells["seconds"]), rel=0.02, abs=0.06)
    assert 0.1 < float(cells["peak GB"]) < 16


def test_the_page_has_a_place_for_every_group(speed):
    assert set(re.findall(r"<!-- speed (\S+) -->", speed.PAGE.read_text("utf-8"))) == set(speed.GROUPS)


@pytest.mark.parametrize("earlier", ["", "old\n"])
def test_saving_a_table_leaves_the_rest_of_the_page(speed, earlier):
    page = "<!-- speed a -->\n{}<!-- /speed -->\nprose\n<!-- speed b -->\n<!-- /speed -->\n"
    assert speed.with_table(page.format(earlier), "a", "new\\1\n") == page.format("new\\1\n")
