"""Label tables, and lists of nodes."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.graph import Graph
from galgym.graphs.options import ReadOptions
from galgym.graphs.tables.header import ANSWER, ID
from galgym.graphs.tables.ids import locate, natural_order, positions_of
from galgym.graphs.tables.rows import format_of, read_rows
from galgym.graphs.tables.table import Reader, Table, as_text, loosely

DOUBTFUL = frozenset({"na", "n/a", "#n/a", "nan", "null", "?"})


def with_labels(graph: Graph, sources: Any, reader: Reader) -> Graph:
    """Add labels to a partly labelled graph. On a fully labelled one, they replace its own."""
    is_one = not isinstance(sources, list | tuple) or not all(map(_is_table, sources))
    positions = positions_of(graph.node_ids)
    tables = [_pairs(source, graph, positions, reader) for source in ([sources] if is_one else sources)]
    if (graph.labels >= 0).all():
        reader.notes.append("the graph's own labels are set aside for those given")
        graph = replace(graph, labels=np.full(graph.num_nodes, -1), class_names=())
    return add_labels(graph, tables, reader)


def add_labels(graph: Graph, tables: list[Table], reader: Reader) -> Graph:
    """The graph with the labels of these (id, label) tables as well as its own."""
    positions = positions_of(graph.node_ids)
    unknown = _unknown_labels(tables, reader)
    # Each entry is a node, its label as given, and where that stands.
    given = [(node, graph.class_names[c], graph.name) for node, c in enumerate(graph.labels) if c >= 0]
    for table in tables:
        nodes = locate(table, 0, positions, "is not in the graph").tolist()
        given += [
            (node, label, table.place(row))
            for row, (node, label) in enumerate(zip(nodes, table.cells[:, 1], strict=True))
            if _spelling(label) not in unknown
        ]
    classes, names = _classes([label for _, label, _ in given], reader)
    labels = np.full(graph.num_nodes, -1)
    places: dict[int, str] = {}
    for node, label, place in given:
        if labels[node] not in (-1, classes[label]):
            raise InputError(
                f"{place}: node {graph.node_ids.item(node)!r} is labelled {label!r} here, "
                f"but {names[labels[node]]!r} in {places[node]}"
            )
        labels[node], places[node] = classes[label], place
    return replace(graph, labels=labels, class_names=names)


def _classes(labels: list[Hashable], reader: Reader) -> tuple[dict[Hashable, int], tuple[Hashable, ...]]:
    """Each label's class, and each class's name: the commonest of its spellings."""
    names: dict[str, Hashable] = {}
    for label, _ in Counter(labels).most_common():
        text = _spelling(label)
        name = names.setdefault(loosely(text), text if isinstance(label, str | float) else label)
        if _spelling(name) != text:
            reader.notes.append(f"the label {label!r} is taken as {name!r}")
    order = {key: index for index, key in enumerate(sorted(names, key=natural_order))}
    classes = {label: order[loosely(_spelling(label))] for label in set(labels)}
    return classes, tuple(names[key] for key in order)


def listed_nodes(graph: Graph, source: Any, reader: Reader) -> np.ndarray:
    """The numbers of the nodes in a file, a DataFrame or a collection of ids."""
    positions = positions_of(graph.node_ids)
    if isinstance(source, str | os.PathLike):
        source = read_rows(Path(source).expanduser(), reader.options, one_column=True)
    elif not isinstance(source, pd.DataFrame):
        if not isinstance(source, Iterable):
            raise InputError(f"exclude must be a file, a DataFrame or a collection of ids, not {source!r}")
        source = pd.DataFrame({"node": np.fromiter(_values(source), object)})
    table = reader.table(source, "exclude", positions)
    if not len(table.cells):
        return np.empty(0, np.int64)
    column = reader.column(table, "id-column", reader.options.id_column, ID) or 0
    return locate(table, column, positions, "is not in the graph")


def holds_new_answers(path: Path, graph: Graph, options: ReadOptions) -> bool:
    """Whether the file is a `node,label` table that labels a node which the graph has no label for."""
    table = Reader(options).table(path, "labels", ())
    node, label = table.named("node"), table.named("label")
    if node is None or label is None or table.names == ["node", "label", "confidence"]:  # predictions
        return False
    known = positions_of(graph.node_ids[graph.labels >= 0])
    return any(
        text and name not in known for name, text in zip(table.texts(node), table.texts(label), strict=True)
    )


def _is_table(source: Any) -> bool:
    return isinstance(source, str | os.PathLike | pd.DataFrame | pd.Series | Mapping)


def _values(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else values


def _pairs(source: Any, graph: Graph, positions: dict[str, int], reader: Reader) -> Table:
    """Any source of labels as a table of two columns: id and label."""
    if isinstance(source, str | os.PathLike) and format_of(path := Path(source).expanduser()) == ".npy":
        with reading(path):
            source = np.load(path, allow_pickle=False)
    if not _is_table(source):
        if np.shape(source) != (graph.num_nodes,):
            raise InputError(
                f"labels must be files, DataFrames, a mapping from id to label, or {graph.num_nodes} labels "
                f"in the order of the nodes, not {type(source).__name__} of shape {list(np.shape(source))}"
            )
        source = dict(zip(graph.node_ids.tolist(), _values(source), strict=True))
    if isinstance(source, pd.Series | Mapping):
        return Table(
            "labels", pd.DataFrame(list(source.items()), dtype=object).to_numpy().reshape(-1, 2), None
        )
    table = reader.table(source, "labels", positions)
    columns = _id_and_label(table, reader) if len(table.cells) else []
    return replace(table, cells=table.cells[:, columns].reshape(-1, 2), names=None)


def _id_and_label(table: Table, reader: Reader) -> list[int]:
    if table.names == ["node", "label"]:  # as `suggest` writes it, whatever the flags say of other files
        return [0, 1]
    label = reader.column(table, "label-column", reader.options.label_column, ANSWER)
    node = reader.column(table, "id-column", reader.options.id_column, ID)
    spare = [column for column in range(table.width) if column not in (node, label)]
    if table.width > 2 and table.named("") in spare:  # the row numbers that pandas and R write
        spare = [column for column in spare if column != table.named("")]
    if node is None and spare:
        node = spare.pop(0)
    if node is None or (label is None and not spare):
        raise InputError(f"{table.place(0)}: a label table needs a column of node ids and one of labels")
    if label is None and len(spare) > 1:
        raise InputError(
            f"{table.place(0)}: any of columns {table.listed(spare)} may hold the labels; "
            "say which with --label-column"
        )
    return [node, spare[0] if label is None else label]


def _spelling(label: Any) -> str:
    """pandas writes class 3 as 3.0 in a column that has empty cells."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", as_text(label))


def _unknown_labels(tables: list[Table], reader: Reader) -> set[str]:
    """The labels that mean "not known"."""
    if reader.options.unlabelled is not None:
        return {"", *reader.options.unlabelled}
    seen = set()
    for table in tables:
        for row, label in enumerate(map(_spelling, table.cells[:, 1])):
            if label.casefold() in DOUBTFUL:
                raise InputError(
                    f"{table.place(row)}: the label {label!r} may be a class or mean that none is known; "
                    f"say which with --unlabelled '' or --unlabelled '{label}'"
                )
            seen.add(label)
    if "-1" not in seen or seen - {""} == {"-1", "1"}:
        return {""}
    reader.notes.append("the label -1 is taken to mean unlabelled (--unlabelled '' makes it a class)")
    return {"", "-1"}
