import numpy as np
import pytest
import torch
from torch_geometric.nn import GATConv

from galgym.agents.attention import attended
from galgym.classifiers.adjacency import Adjacency, WeightedEdges

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("outputs", [1, 5])
@pytest.mark.parametrize("heaviest", [2, 500])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_outputs_and_gradients_equal_pygs(outputs, heaviest, device):
    rng = np.random.default_rng(0)
    graphs = [  # the first three nodes are isolated
        WeightedEdges.from_pairs(30, rng.integers(3, 30, (2, 70)), rng.uniform(0, heaviest, 70), "test")
        for _ in range(2)
    ]
    adjacency = Adjacency(graphs, torch.device(device))
    layer = GATConv(4, outputs, edge_dim=1, fill_value=1.0, bias=False)
    for weight in layer.parameters():
        weight.data = torch.tensor(rng.normal(size=weight.shape), dtype=torch.float32, device=device)
    inputs = torch.tensor(rng.normal(size=(60, 4)), dtype=torch.float32, device=device, requires_grad=True)

    results = attended(layer, inputs, adjacency), layer(inputs, adjacency.edge_index, adjacency.matrix.values)
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)
    gradients = (torch.autograd.grad(each.sin().sum(), [inputs, *layer.parameters()]) for each in results)
    torch.testing.assert_close(*gradients, atol=1e-3 * heaviest, rtol=1e-3)
