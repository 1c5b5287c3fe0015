"""Graphs from PyG `Data` objects."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from galgym.errors import InputError
from galgym.graphs.graph import Graph
from galgym.graphs.sizes import check_shape
from galgym.graphs.structural import build_graph


def from_pyg(data: Any, name: str) -> Graph:
    """Copy `x`, `edge_index`, `y` and `edge_weight` from a `Data`, or from a dataset of one."""
    import torch
    from torch_geometric.data import Data, Dataset

    def array(tensor: Any) -> Any:
        if not isinstance(tensor, torch.Tensor):
            return tensor
        tensor = tensor.detach().cpu()
        tensor = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        if tensor.layout == torch.strided:
            return tensor.numpy()
        check_shape(tensor.shape[0], tensor.shape[-1])
        entries = tensor.to_sparse_coo().coalesce()
        return csr_array((entries.values().numpy(), entries.indices().numpy()), shape=tuple(tensor.shape))

    if isinstance(data, Dataset) and len(data) == 1:
        data = data[0]
    if not isinstance(data, Data) or data.edge_index is None:
        raise InputError(
            f"a PyG graph must be one Data with an edge_index, which this {type(data).__name__} is not"
        )
    labels = array(data.y)
    if isinstance(labels, np.ndarray) and labels.dtype.kind == "f":
        labels = np.where(np.isnan(labels), -1, labels)  # how OGB marks an unknown label
    edge_index, features, weights = map(array, (data.edge_index, data.x, data.edge_weight))
    return build_graph(data.num_nodes or 0, edge_index, features, labels, weights=weights, name=name)
