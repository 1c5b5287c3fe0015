"""Run folders: the settings, the best policy, and what resuming needs."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

from galgym.agents.policy_file import POLICY_FILE
from galgym.errors import InputError
from galgym.files import written_whole

SETTINGS_FILE = "settings.json"
CHECKPOINT_FILE = "checkpoint.safetensors"
EVENT_FILES = "events.out.tfevents.*"
LOCK_FILE = ".lock"
FORMAT_VERSION = 1
MAY_CHANGE_ON_RESUME = ("episodes", "minutes", "device", "transfer")


@contextmanager
def claimed_run(
    out: str | os.PathLike[str] | None, stem: str, settings: dict[str, Any], resume: bool
) -> Iterator[Path]:
    """Yield a run folder that no other run has, with `settings` written to it.

    A run that ended before its first update gives way to the next, whatever its settings.

    Args:
        out: The folder; None for the first free `runs/STEM-K`.
        stem: Names that folder.
        settings: As JSON. On resuming they must be those that the run began with.
        resume: Carry on the run in `out`, or begin it if there is none.
    """
    if resume and out is None:
        raise InputError("resume needs out, the folder of the run to carry on")
    folder = _first_free(stem) if out is None else Path(out).expanduser()
    _check_usable(folder, settings, resume)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None
    with lock:
        _check_usable(folder, settings, resume)  # again, now that nobody else can begin here
        if _never_began(folder):
            for events in folder.glob(EVENT_FILES):  # they hold the old settings
                events.unlink()
        with written_whole(folder / SETTINGS_FILE) as draft:
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION} | settings, indent=2) + "\n")
        yield folder


def read_settings(folder: Path) -> dict[str, Any]:
    """The settings that the run in `folder` has."""
    file = folder / SETTINGS_FILE
    try:
        settings = dict(json.loads(file.read_bytes()))
        is_newer = settings.pop("format_version") > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged, or was not written by galgym ({error})") from None
    if is_newer:
        raise InputError(f"{file} was written by a newer galgym; upgrade to read it")
    return settings


def _check_usable(folder: Path, settings: dict[str, Any], resume: bool) -> None:
    if _never_began(folder):
        return
    if resume and (folder / SETTINGS_FILE).exists():
        stored = read_settings(folder)
        for name, value in json.loads(json.dumps(settings)).items():
            if name not in MAY_CHANGE_ON_RESUME and _listed(stored.get(name, value)) != _listed(value):
                raise InputError(
                    f"the run in {folder} has {name}={stored[name]!r}, so it cannot resume with {value!r}"
                )
    elif folder.is_file():
        raise InputError(f"{folder} is a file, and is never overwritten; name a folder")
    elif folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        advice = "resume it (--resume), or " if (folder / SETTINGS_FILE).exists() else ""
        raise InputError(f"{folder} is not empty, and is never overwritten; {advice}name another folder")


def _never_began(folder: Path) -> bool:
    """Whether the folder has a run's settings, but no checkpoint, no policy and no point on a curve."""
    if (folder / CHECKPOINT_FILE).exists() or (folder / POLICY_FILE).exists():
        return False
    try:
        if "graph_fingerprints" not in read_settings(folder):  # the user's own file of that name
            return False
    except (InputError, OSError):
        return False
    events = EventAccumulator(str(folder)).Reload()
    return not any(point.step for tag in events.Tags()[SCALARS] for point in events.Scalars(tag))


def _listed(value: Any) -> list[Any]:
    """The command line gives the state "full" as ["full"]."""
    return value if isinstance(value, list) else [value]


def _first_free(stem: str) -> Path:
    numbers = count(1)
    while True:
        folder = Path("runs") / f"{stem}-{next(numbers)}"
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            return folder
