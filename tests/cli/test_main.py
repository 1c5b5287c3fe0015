import io
import subprocess
import sys
from contextlib import redirect_stdout

import pytest

from galgym.cli import COMMANDS, main


def test_help_lists_every_command_and_each_explains_its_flags_without_importing_torch():
    script = (
        "import sys\n"
        "from galgym.cli import COMMANDS, main\n"
        "for command in [[], *([name] for name in COMMANDS)]:\n"
        "    try: main([*command, '--help'])\n"
        "    except SystemExit as stop: assert not stop.code\n"
        "sys.exit(' '.join({'torch', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    for name in COMMANDS:
        assert f"\n  {name} " in result.stdout and f"galgym {name} [" in result.stdout
    assert "--purify-every" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("trian", ["trian", "train"]),
        ("train", ["--graphs"]),
        ("train --graphs kora", ["kora", "cora"]),
        ("train --graphs synthetic1 --episodez 3", ["--episodez"]),
        ("train --graphs synthetic1 --episodes many", ["--episodes", "many"]),
        ("train --graphs synthetic1 --episodes", ["--episodes"]),
        ("train --graphs synthetic1 --episodes 0", ["episodes", "at least 1"]),
        ("train --graphs synthetic1 --algo dqn", ["dqn", "reinforce"]),
        ("train --graphs synthetic1 --seeds 0", ["seeds"]),
        ("train --graphs synthetic1 --budget 5000", ["5000", "pool"]),
        ("train --graphs synthetic1 --device cuda:99", ["cuda:99", "not available"]),
        ("train --graphs synthetic1 --network absent.py:Net", ["absent.py"]),
        ("train --graphs synthetic1 --resume", ["out"]),
        ("train --resume --out absent", ["absent"]),
        ("train --config absent.toml", ["absent.toml"]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])  # the parser words its errors by it
def test_a_mistake_gets_one_line_and_leaves_nothing(
    arguments, words, encoding, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as out:
        assert main(arguments.split()) == 2
    err = capsys.readouterr().err
    assert out.tell() == 0 and err.startswith("galgym: ") and err.count("\n") == 1 and err.isascii()
    assert all(word in err for word in words), err
    assert not any(tmp_path.iterdir())


def test_a_repeated_list_flag_keeps_every_value():
    from galgym.cli import COMMANDS
    from galgym.cli.parsing import parse

    line = "train --graphs a --seed 1 --graphs=b --graphs c d --seed 2"
    command = parse(COMMANDS, line.split())
    assert (command.graphs, command.seed) == (("a", "b", "c", "d"), 2)
