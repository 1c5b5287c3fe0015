"""Where tasks run: in this process, on local cores or on Dask. Each has one thread, wherever it runs."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from multiprocessing import forkserver
from pathlib import Path
from typing import Any

from galgym.errors import InputError, check_count

# Tasks share torch's generators and the working folder, so a process runs one at a time.
_one_at_a_time = threading.Lock()
_CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()


@dataclass(frozen=True)
class Failure:
    """What a task gives in place of a result."""

    message: str
    details: str = ""


DIED = Failure("the worker's process died, perhaps for lack of memory")
Finished = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Workers:
    """Local processes, or the workers of a Dask scheduler."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_count("jobs", self.jobs)
        if self.scheduler is not None and self.jobs > 1:
            raise InputError("give --jobs for local cores or --scheduler for Dask, not both")

    def preload(self, module: str) -> None:
        """Have the local workers' common parent import `module` while this process does its own work."""
        if self.jobs > 1 and _CAN_FORK:
            multiprocessing.set_forkserver_preload([module])
            forkserver.ensure_running()

    def run(self, function: Callable[..., Any], tasks: Sequence[tuple]) -> Finished:
        """Yield each task's index with `function(*task)` or a `Failure`, as soon as it is finished."""
        if self.scheduler is not None and tasks:
            from galgym.experiments.cluster import on_dask

            yield from on_dask(self.scheduler, function, tasks)
        elif self.jobs > 1:
            yield from _on_cores(self.jobs, function, tasks)
        else:
            yield from enumerate(attempt(function, task, Path.cwd()) for task in tasks)


def attempt(function: Callable[..., Any], task: tuple, folder: Path) -> Any:
    """`function(*task)` on one thread, in `folder` if this machine has it; or a `Failure`."""
    with _one_at_a_time, chdir(folder if folder.is_dir() else "."), _one_thread():
        try:
            return function(*task)
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            return Failure(kind + " ".join(str(error).splitlines()), traceback.format_exc())


@contextmanager
def _one_thread() -> Iterator[None]:
    # Sums are split among threads, so their rounding depends on how many there are.
    import sklearn  # noqa: F401 (only the libraries that are already loaded can be limited)
    import torch
    from threadpoolctl import threadpool_limits

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


def _on_cores(jobs: int, function: Callable[..., Any], tasks: Sequence[tuple]) -> Finished:
    """Each worker is a pool of its own, so that one which dies takes only its own task along."""
    waiting = iter(enumerate(tasks))
    running: dict[Future, tuple[int, _Worker]] = {}

    def feed(worker: _Worker) -> None:
        index, task = next(waiting, (-1, None))
        if task is not None:
            running[worker.submit(attempt, function, task, Path.cwd())] = index, worker

    workers = [_Worker() for _ in range(min(jobs, len(tasks)))]
    try:
        for worker in workers:
            feed(worker)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            index, worker = running.pop(future)
            died = isinstance(future.exception(), BrokenExecutor)
            if died:
                workers.append(worker := _Worker())
            feed(worker)
            yield index, DIED if died else future.result()
    finally:
        for worker in workers:
            worker.stop()


class _Worker(ProcessPoolExecutor):
    """One process, which ends when it is stopped or its owner dies, even in the middle of a task."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
        self._watched, self._lifeline = context.Pipe(duplex=False)
        super().__init__(1, context, _end_with, (self._watched,))

    def stop(self) -> None:
        self._lifeline.close()
        self.shutdown()
        self._watched.close()


def _end_with(lifeline: Any) -> None:
    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the owner's to handle
    threading.Thread(target=watch, daemon=True).start()
