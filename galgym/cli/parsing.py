"""From arguments, and the TOML file that supplies their defaults, to a command."""

import io
import re
import tomllib
from contextlib import redirect_stderr
from dataclasses import fields
from pathlib import Path
from typing import Any

import tyro

from galgym.errors import InputError, check_choice


def parse(commands: dict[str, Any], arguments: list[str]) -> Any:
    """The command that the arguments name, with its flags filled in.

    A command with a method `defaults()` is parsed again under what that returns, so flags override it.
    """
    if not arguments or arguments[0] in ("-h", "--help"):
        print(_overview(commands))
        raise SystemExit(0)
    name, *flags = arguments
    check_choice("command", name, commands)
    flags = _joined_lists(commands[name], flags)
    command = _parsed(commands[name], name, flags)
    defaults = command.defaults() if hasattr(command, "defaults") else {}
    return _parsed(commands[name], name, _as_flags(commands[name], defaults) + flags) if defaults else command


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, with dashes in its top-level keys read as underscores."""
    try:
        table = tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    return {key.replace("-", "_"): value for key, value in table.items()}


def _parsed(command: Any, name: str, flags: list[str]) -> Any:
    complaint = io.StringIO()
    try:
        with redirect_stderr(complaint):
            return tyro.cli(command, prog=f"galgym {name}", args=flags)
    except SystemExit as stop:
        if not stop.code:
            raise
    # Under a title, tyro prints paragraphs between rules, boxed if stdout is UTF-8. The first is the cause.
    lines = re.sub(r"\x1b\[[0-9;]*m", "", complaint.getvalue()).splitlines()[1:]
    paragraphs = re.split(r"(?:^| )╰?[─-]{3,}╯?(?: |$)", " ".join(line.strip("│ ") for line in lines))
    cause = next(filter(None, paragraphs), "").removeprefix(f"Error parsing {command.__name__}: ")
    raise InputError(f"{cause.strip(' .')}; see galgym {name} --help")


def _joined_lists(command: Any, flags: list[str]) -> list[str]:
    """`--graphs a --graphs b` as `--graphs a b`; tyro would keep only the last."""
    lists = {f"--{field.name}".replace("_", "-") for field in fields(command) if "tuple[" in str(field.type)}
    groups: dict[str | int, list[str]] = {}
    group = groups[-1] = []
    for position, word in enumerate(flags):
        if not word.startswith("--"):
            group.append(word)
        elif (flag := word.partition("=")[0].replace("_", "-")) in lists:
            group = groups.setdefault(flag, [flag])
            group += word.split("=", 1)[1:]
        else:
            group = groups[position] = [word]
    return [word for group in groups.values() for word in group]


def _as_flags(command: Any, defaults: dict[str, Any]) -> list[str]:
    flags = []
    for option, value in defaults.items():
        check_choice("setting", option, [field.name for field in fields(command)])
        flag = option.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            flags += [f"--{flag}", *map(str, value if isinstance(value, list | tuple) else [value])]
    return flags


def _overview(commands: dict[str, Any]) -> str:
    rows = [f"  {name:<9}{command.__doc__.splitlines()[0]}" for name, command in commands.items()]
    head = ["usage: galgym COMMAND [OPTIONS]", "", "Active learning on noisy graphs.", "", "commands:"]
    return "\n".join([*head, *rows, "", "galgym COMMAND --help lists a command's options."])
