"""Turning the name of a replaceable part into the part: `galclean+:kappa=0.9` or `file.py:name`."""

import dataclasses
import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from galgym.errors import InputError, check_choice


def names_a_file(spec: object) -> bool:
    """Whether `spec` has the form `file.py:name`."""
    return isinstance(spec, str) and ".py:" in spec


def resolve(kind: str, spec: Any, built_in: Mapping[str, Callable[..., Any]]) -> Any:
    """The part that `spec` stands for. An object stands for itself, and a class is instantiated.

    Args:
        kind: What the part is, for messages.
        spec: `name`, `name:value`, `name:option=value,...`, `file.py:name` or the part itself.
        built_in: What builds each named part from its options.
    """
    if names_a_file(spec):
        spec = from_file(spec)
    if not isinstance(spec, str):
        return _instance(kind, spec) if isinstance(spec, type) else spec
    name, _, options = spec.partition(":")
    check_choice(kind, name, built_in)
    signature = inspect.signature(built_in[name])
    items = [item.strip().partition("=") for item in options.split(",") if item.strip()]
    try:
        arguments = signature.bind(
            *[_literal(text) for text, equals, _ in items if not equals],
            **{option.strip(): _literal(text.strip()) for option, equals, text in items if equals},
        )
    except TypeError as error:
        accepted = ", ".join(signature.parameters) or "none"
        raise InputError(f"{kind} {spec!r}: {error}; its options are: {accepted}") from None
    for option, value in arguments.arguments.items():
        _check_type(f"{kind} {spec!r}: {option}", value, signature.parameters[option].annotation)
    return built_in[name](*arguments.args, **arguments.kwargs)


def from_file(spec: str) -> Any:
    """Run the user's `file.py` and return its `name`."""
    file, _, name = spec.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{spec!r}: there is no file {file}")
    try:
        module = _module_at(path)
    except SyntaxError as error:  # other failures keep their traceback, which leads into the user's code
        raise InputError(f"{error.filename or file}, line {error.lineno}: {error.msg}") from None
    if not hasattr(module, name):
        raise InputError(f"{spec!r}: {file} defines no {name!r}")
    return getattr(module, name)


def name_of(part: Any) -> str:
    """How results and settings refer to a part: as it was named, or by its function or class."""
    if isinstance(part, str | Path):
        return str(part)
    if dataclasses.is_dataclass(part) and type(part).__module__.startswith("galgym."):
        return repr(part)
    return str(getattr(part, "__name__", None) or getattr(part, "name", None) or type(part).__name__)


def spec_of(part: Any, built_in: Mapping[str, Callable[..., Any]]) -> str:
    """The shortest `name:option=value,...` that resolves to `part`; failing that, `name_of(part)`."""
    specs = []
    for name, build in built_in.items():
        if type(default := build()) is type(part):
            changed = [
                f"{option}={getattr(part, option)}"
                for option in inspect.signature(build).parameters
                if getattr(part, option) != getattr(default, option)
            ]
            specs.append(f"{name}:{','.join(changed)}".rstrip(":"))
    return min(specs, key=len, default=name_of(part))


def _instance(kind: str, cls: type) -> Any:
    try:
        inspect.signature(cls).bind()
    except TypeError as error:
        raise InputError(f"the {kind} {cls.__name__} is built without arguments, but is {error}") from None
    return cls()


def _module_at(path: Path) -> ModuleType:
    # Named by content, so that an edited file is run again and two files of one name do not clash.
    digest = hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]
    name = f"galgym_plugin_{digest}"
    if name not in sys.modules:
        specification = importlib.util.spec_from_file_location(name, path)
        assert specification is not None and specification.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(specification)
        try:
            specification.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _literal(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def _check_type(what: str, value: Any, annotation: Any) -> None:
    accepted = {
        bool: ("true or false", (bool,)),
        int: ("a whole number", (int,)),
        float: ("a number", (int, float)),
    }
    if annotation in accepted and type(value) not in accepted[annotation][1]:
        raise InputError(f"{what} must be {accepted[annotation][0]}, not {value!r}")
