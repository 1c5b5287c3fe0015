"""Running tasks on a Dask scheduler's workers."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from galgym.errors import InputError
from galgym.experiments.workers import DIED, Failure, Finished, attempt


def on_dask(address: str, function: Callable[..., Any], tasks: Sequence[tuple]) -> Finished:
    """`Workers.run` on Dask, which gives the tasks of a worker that dies to the others."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: in galgym's checkout, pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        # In the given order, so that a worker seldom has to load another graph.
        indices = {
            client.submit(attempt, function, task, Path.cwd(), pure=False, priority=-index): index
            for index, task in enumerate(tasks)
        }
        for future in as_completed(list(indices), loop=client.loop):
            try:
                result = future.result()
            except KilledWorker:
                result = DIED
            except Exception as error:  # the scheduler is gone, or the worker has no galgym
                result = Failure(f"Dask could not run it: {type(error).__name__}: {error}")
            yield indices.pop(future), result
