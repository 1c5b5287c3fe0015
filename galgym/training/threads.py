"""Playing on several graphs at once. Small operations gain less from more threads than whole graphs do."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import torch

from galgym.agents.networks import GraphNetwork, Network
from galgym.env.footprint import batch_bytes
from galgym.env.state import CLUSTER_COLUMNS
from galgym.noise.random_edges import CrossClassNoise, UniformNoise
from galgym.training.rollouts import Arena

LEAST_BYTES = 5e6  # of an episode; a smaller one spends its time in Python, where threads take turns
MOST_IMBALANCE = 1.6  # or the threads of the smaller graphs would stand idle
Result = TypeVar("Result")


def side_by_side(play: Callable[[Arena], Result], arenas: Sequence[Arena], network: Network) -> list[Result]:
    """`play` on each arena, with torch's threads shared out among them where that is safe and pays."""
    if not is_threaded(arenas, network):
        return [play(arena) for arena in arenas]
    threads = torch.get_num_threads()
    share = (threads // len(arenas),)
    try:
        with ExitStack() as stack:  # a pool each, since one pool may hand two arenas to one thread
            pools = [ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=share) for _ in arenas]
            plays = [
                stack.enter_context(pool).submit(play, arena)
                for pool, arena in zip(pools, arenas, strict=True)
            ]
            try:
                return [each.result() for each in plays]
            except BaseException:  # or Ctrl-C would wait for whole episodes
                for arena in arenas:
                    arena.is_cancelled = True
                raise
    finally:
        torch.set_num_threads(threads)


def is_threaded(arenas: Sequence[Arena], network: Network) -> bool:
    """Whether `side_by_side` gives each arena a thread."""
    return 2 <= len(arenas) <= torch.get_num_threads() and _is_safe(arenas[0], network) and _pays(arenas)


def in_new_thread(update: Callable[[], None]) -> None:
    """For an update that differentiates what other threads computed.

    Autograd orders its sums by a count that each thread keeps of its operations. On the calling thread the
    rounding would depend on all that ran there before, and a resumed run would part from an unbroken one.
    """
    with ThreadPoolExecutor(1) as pool:
        pool.submit(update).result()


def _is_safe(arena: Arena, network: Network) -> bool:
    """The user's own parts, purifiers and scikit-learn may all keep state that threads would share."""
    options = arena.episode.options
    return (
        options.device.type == "cpu"
        and isinstance(network, GraphNetwork)
        and type(options.noise) in (type(None), CrossClassNoise, UniformNoise)
        and not (options.purifier or options.classifier or callable(options.reward.rule))
        and not (options.state.own or CLUSTER_COLUMNS.keys() & options.state.names)
    )


def _pays(arenas: Sequence[Arena]) -> bool:
    sizes = [batch_bytes(arena.episode.graph, arena.episode.options, 1) for arena in arenas]
    return min(sizes) >= max(LEAST_BYTES, max(sizes) / MOST_IMBALANCE)
