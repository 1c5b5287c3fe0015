"""One line for whatever a parser raises on a damaged file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from galgym.errors import InputError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure in the block into an `InputError` that names the file, once."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"cannot read {path} as text: save it as UTF-8 CSV, or give its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except Exception as error:  # on damaged input, parsers raise nearly every type
        if isinstance(error, InputError) and str(path) in str(error):
            raise
        cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"cannot read {path}: {cause}") from error
