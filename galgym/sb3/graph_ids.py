"""Numbers that stand for immutable weighted graphs, so that an observation need not hold its edges."""

from itertools import count
from weakref import WeakKeyDictionary, WeakValueDictionary

from galgym.classifiers.adjacency import WeightedEdges
from galgym.errors import InputError

NUM_IDS = 2**24  # Stable-Baselines3 casts observations to float32, which is exact up to here

_next_id = count()
_ids: WeakKeyDictionary[WeightedEdges, int] = WeakKeyDictionary()
_graphs: WeakValueDictionary[int, WeightedEdges] = WeakValueDictionary()


def id_of(graph: WeightedEdges) -> int:
    """The graph's id, which holds for as long as anything refers to the graph."""
    while graph not in _ids:
        if (number := next(_next_id) % NUM_IDS) not in _graphs:
            _ids[graph], _graphs[number] = number, graph
    return _ids[graph]


def graph_of(number: int) -> WeightedEdges:
    """The graph of that id."""
    if (graph := _graphs.get(number)) is None:
        raise InputError(
            "this observation's graph is gone: it comes from another process, or an env that has moved on"
        )
    return graph
