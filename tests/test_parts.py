"""Naming parts, and writing files whole."""

from dataclasses import dataclass

import pytest

from galgym import InputError
from galgym.files import written_whole
from galgym.parts import from_file, resolve, spec_of


@dataclass(frozen=True)
class Part:
    rate: float = 0.5
    rounds: int = 1
    strict: bool = False


BUILT_IN = {"part+": Part}


@pytest.mark.parametrize(
    ("spec", "part"),
    [
        ("part+", Part()),
        ("part+:2", Part(2)),
        ("part+:1e-3, strict = True", Part(0.001, strict=True)),
        ("part+:rounds=3,rate=0", Part(0, 3)),
        (Part, Part()),
        (Part(7), Part(7)),
    ],
)
def test_a_spec_resolves_to_its_part_and_back(spec, part):
    assert resolve("thing", spec, BUILT_IN) == part == resolve("thing", spec_of(part, BUILT_IN), BUILT_IN)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("other", r"unknown thing 'other'; choose from part\+"),
        ("part+:speed=1", "speed.*rate, rounds, strict"),
        ("part+:1,rate=2", "rate"),
        ("part+:rounds=1.5", "rounds must be a whole number"),
        ("part+:strict=1", "strict must be true or false"),
        ("part+:rate=__import__('os')", "rate must be a number"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, message):
    with pytest.raises(InputError, match=message):
        resolve("thing", spec, BUILT_IN)


def test_a_file_is_run_once_and_again_when_edited(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("part = [1]")
    assert from_file(f"{file}:part") is from_file(f"{file}:part")
    file.write_text("part = [2]")
    assert from_file(f"{file}:part") == [2]
    with pytest.raises(InputError, match="defines no 'other'"):
        from_file(f"{file}:other")


def test_a_file_that_fails_to_run_fails_each_time(tmp_path):
    (tmp_path / "mine.py").write_text("part = 1\n1 / 0")
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            from_file(f"{tmp_path}/mine.py:part")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nclass Mine(:", r"mine\.py, line 2: "),
        ("class Mine:\n    def __init__(self, rate): ...", "Mine is built without arguments.*'rate'"),
    ],
)
def test_a_plug_in_that_cannot_be_built_gets_one_line(code, message, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        resolve("thing", f"{tmp_path}/mine.py:Mine", BUILT_IN)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "new folder" / "table.csv"
    with written_whole(target) as draft:
        draft.write_text("old")
    with pytest.raises(KeyboardInterrupt), written_whole(target) as draft:
        draft.write_text("half of the n")
        raise KeyboardInterrupt
    assert [file.read_text() for file in target.parent.iterdir()] == ["old"]
