"""Graphs from networkx, and the GML and GraphML files that it reads."""

import re
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.graph import Graph
from galgym.graphs.sizes import check_file
from galgym.graphs.structural import build_graph
from galgym.graphs.tables.features import encode, flagged_columns
from galgym.graphs.tables.header import LABEL
from galgym.graphs.tables.labels import add_labels
from galgym.graphs.tables.numerals import is_text
from galgym.graphs.tables.rows import format_of, read_text
from galgym.graphs.tables.table import Reader, Table

VECTOR = ("x", "features", "feature", "feat")
CLASS = (*LABEL, "y", "value", "club", "community", "gt", "block")


def read_network(path: Path, name: str, reader: Reader) -> Graph:
    """Read a GML or GraphML file."""
    with reading(path):
        check_file(path, 30)
        if format_of(path) == ".gml":
            # Many published files repeat edges without declaring so, which networkx would refuse.
            text = re.sub(
                r"\bgraph\s*\[", "graph [ multigraph 1 ", read_text(path, reader.options.encoding), count=1
            )
            network = _named_by_label(nx.parse_gml(text, label="id"), reader)
        else:
            network = nx.read_graphml(path)
        return from_networkx(network, name, reader)


def from_networkx(network: nx.Graph, name: str, reader: Reader) -> Graph:
    """Take features and labels from the nodes' attributes, and weights from the edges'."""
    defaults = network.graph.get("node_default", {})  # GraphML's
    frame = pd.DataFrame([defaults | attributes for attributes in network.nodes.values()], dtype=object)
    table = Table(name, frame.to_numpy(), [str(column) for column in frame])
    ids = np.fromiter(network, object)
    id_column = reader.column(table, "id-column", reader.options.id_column)
    if id_column is not None:
        ids = table.cells[:, id_column]
    categorical, ignored = (flagged_columns(table, reader, flag) for flag in ("categorical", "ignore"))
    spare = [column for column in range(table.width) if column not in (id_column, *ignored)]
    label = _label_column(table, [column for column in spare if column not in categorical], reader)
    features = _features(table, [column for column in spare if column != label], categorical, reader)

    position = {node: index for index, node in enumerate(network)}
    pairs = np.transpose([(position[source], position[target]) for source, target in network.edges()])
    weights = _weights(network, reader.options.weight_column)
    graph = build_graph(len(ids), pairs, features, None, weights=weights, name=name, node_ids=ids)
    if label is None:
        return graph
    reader.notes.append(f"labels from the attribute {table.name_of(label)}")
    return add_labels(graph, [replace(table, cells=np.column_stack([ids, table.cells[:, label]]))], reader)


def _named_by_label(network: nx.Graph, reader: Reader) -> nx.Graph:
    """GML numbers its nodes, and by convention keeps their own ids in `label`."""
    names = nx.get_node_attributes(network, "label")
    if reader.options.id_column is not None:
        nx.set_node_attributes(network, {node: node for node in network}, "id")
    elif len({str(name).strip() for name in names.values()}) == len(network):
        reader.notes.append("ids from the attribute label (--id-column id takes the numbers)")
        network = nx.relabel_nodes(network, names)
        for attributes in network.nodes.values():
            del attributes["label"]
    return network


def _label_column(table: Table, columns: list[int], reader: Reader) -> int | None:
    if (given := reader.column(table, "label-column", reader.options.label_column)) is not None:
        return given
    for column in map(table.named, CLASS):
        if column is not None and column in columns:
            values = [value for value in table.texts(column) if value]
            # An attribute that differs on every node is a name or a measurement.
            is_name = len(set(values)) == len(table.cells) > 2 or len(set(values)) > max(20, len(values) / 2)
            if not is_name and not any(re.fullmatch(r"-?\d*\.\d+", value) for value in values):
                return column
    return None


def _features(table: Table, columns: list[int], categorical: list[int], reader: Reader) -> object:
    vector = table.named(*VECTOR)
    if vector is not None and vector in columns and np.ndim(table.cells[0, vector]) == 1:
        if len({np.shape(cell) for cell in table.cells[:, vector]}) > 1:
            raise InputError(f"the attribute {table.name_of(vector)} must have one length on every node")
        return [np.asarray(cell) for cell in table.cells[:, vector]]
    texts = [
        column
        for column in columns
        if column not in categorical and all(is_text(cell) for cell in table.texts(column) if cell)
    ]
    if texts:
        reader.notes.append(
            f"text attributes left out: {table.listed(texts)} (see --categorical, --label-column)"
        )
    if used := [column for column in columns if column not in texts]:
        reader.notes.append(f"features from the attributes {table.listed(used)}")
    return encode(table, used, categorical, reader)


def _weights(network: nx.Graph, given: str | None) -> list[float] | None:
    attribute = given or "weight"
    if given != "none" and any(attribute in attributes for *_, attributes in network.edges(data=True)):
        default = network.graph.get("edge_default", {}).get(attribute, 1)
        return [weight for *_, weight in network.edges(data=attribute, default=default)]
    if given not in (None, "none"):
        raise InputError(f"--weight-column {given}: no edge has that attribute")
    return None
