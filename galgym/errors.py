"""The error that galgym raises for a user's mistake, and the checks that several options share."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class InputError(ValueError):
    """A file, option or plug-in that galgym cannot use. The message names the cause, on one line."""


def check_choice(option: str, value: object, known: Collection[str]) -> None:
    """Refuse a value that is not one of the known names."""
    if not isinstance(value, str) or value not in known:
        raise InputError(f"unknown {option} {value!r}; choose from {', '.join(known)}")


def check_count(option: str, value: object, least: int = 1) -> None:
    """Refuse a value that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}")


def check_number(option: str, value: object, least: float = 0, most: float = math.inf) -> None:
    """Refuse a value that is not a finite number from `least` to `most`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and least <= number <= most):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{option} must be a number {span}, not {value!r}")


def check_function(option: str, value: object) -> None:
    """Refuse a part of the user's own that cannot be called."""
    if not callable(value):
        raise InputError(f"{option} must be a function or file.py:name, not {value!r}")


def check_flag(option: str, value: object) -> None:
    """Refuse a value that is not a bool."""
    if not isinstance(value, bool):
        raise InputError(f"{option} must be true or false, not {value!r}")
