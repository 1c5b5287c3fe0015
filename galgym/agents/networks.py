"""Policy networks: from the state on a graph to one score a node, whatever the graph's size."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from galgym.agents.attention import attended
from galgym.classifiers.adjacency import Adjacency
from galgym.errors import InputError, check_choice, check_count

BACKBONES = ("gcn", "sage", "gat", "mlp")
SPREAD_FLOOR = 0.1  # keeps a nearly constant column from being blown up into noise
MOST_DEVIATIONS = 3  # or a heavy-tailed column such as pagerank would decide every greedy pick
PACE = 3  # how far a built-in network's scores move for each unit that its stored weights do
MASKED = -1e9  # not −inf, which would make the entropy NaN

NetworkFactory = Callable[[int], nn.Module]


class Observation(NamedTuple):
    """One step of B episodes on graphs of one size, as a network takes it."""

    inputs: Tensor  # [B, N, F]
    summary: Tensor  # [B, F]: each column's mean over the nodes
    adjacency: Adjacency  # immutable, so a later round of a purifier cannot change a stored observation
    candidates: Tensor  # bool [B, N]
    # [B, N, F]: `inputs` gathered from the neighbours, where no weight enters that
    around: Tensor | None = None


class Network(nn.Module):
    """Scores nodes. `observe` does the work that no weight enters, once for rollout and update alike."""

    def observe(self, state: Tensor, adjacency: Adjacency, candidates: Tensor) -> Observation:
        """What `forward` needs of a state [B, N, F]."""
        return Observation(state.contiguous(), state.mT.mean(2), adjacency, candidates)

    def forward(self, observation: Observation) -> Tensor:
        """[B, N]: each node's score, `MASKED` unless it is a candidate."""
        candidates = observation.candidates
        return self.scores(observation).reshape_as(candidates).where(candidates, MASKED)

    def scores(self, observation: Observation) -> Tensor:
        """B·N scores, in any shape."""
        raise NotImplementedError


class GraphNetwork(Network):
    """`layers` hidden graph layers and one that gives the score, on columns standardised over the nodes.

    Standardising lets every column be learned at one rate, and on any graph. The means that it removes
    come back as a bias, and a linear term takes the columns straight to the score. The graph layers' weights
    count for 1 / √inputs, so they learn more slowly than that term: at one pace, their many weights drift
    with the noise of the returns until they drown it.
    """

    def __init__(self, num_columns: int, backbone: str = "gcn", hidden: int = 16, layers: int = 1):
        super().__init__()
        check_choice("network", backbone, BACKBONES)
        check_count("hidden", hidden)
        check_count("layers", layers)
        widths = [num_columns, *[hidden] * layers, 1]
        self.layers = nn.ModuleList(GraphLayer(backbone, *shape) for shape in pairwise(widths))
        self.context = nn.Parameter(torch.zeros(num_columns, hidden))
        self.direct = nn.Parameter(torch.zeros(num_columns))
        for weight in self.layers[-1].parameters():
            nn.init.zeros_(weight)  # an untrained policy picks at random

    def observe(self, state: Tensor, adjacency: Adjacency, candidates: Tensor) -> Observation:
        columns = state.mT.contiguous()
        mean = columns.mean(2, keepdim=True)
        centred = columns - mean
        spread = centred.norm(dim=2, keepdim=True).div_(columns.shape[2] ** 0.5).add_(SPREAD_FLOOR)
        inputs = centred.div_(spread).clamp_(-MOST_DEVIATIONS, MOST_DEVIATIONS).mT
        around = cast(GraphLayer, self.layers[0]).gathered(inputs, adjacency)
        return Observation(inputs, mean[..., 0], adjacency, candidates, around)

    def scores(self, observation: Observation) -> Tensor:
        inputs, adjacency = observation.inputs.mT, observation.adjacency
        first, *rest = cast(Iterable[GraphLayer], self.layers)
        bias = observation.summary @ (first.scale * self.context)
        hidden = first(inputs, adjacency, observation.around).add_(bias[..., None])
        for layer in rest:
            hidden = layer(hidden.relu_(), adjacency)
        return hidden + _linear(inputs, PACE * self.direct[:, None])


class GraphLayer(nn.Module):
    """A node's own term plus its neighbours': by Â (GCN), their mean (SAGE), attention (GAT), or none."""

    def __init__(self, backbone: str, inputs: int, outputs: int):
        super().__init__()
        self.backbone = backbone
        self.scale = PACE / (2 * inputs) ** 0.5
        self.own = _weight(inputs, outputs)
        if backbone == "gat":
            from torch_geometric.nn import GATConv

            self.attention = GATConv(inputs, outputs, edge_dim=1, fill_value=1.0, bias=False)
        elif backbone != "mlp":
            self.neighbours = _weight(inputs, outputs)

    def gathered(self, values: Tensor, adjacency: Adjacency) -> Tensor | None:
        """[B, N, K]: what each node gets of its neighbours' `values`, if that needs no weights."""
        if self.backbone == "gcn":
            return adjacency.propagate(values)
        return adjacency.neighbour_mean(values) if self.backbone == "sage" else None

    def forward(self, inputs: Tensor, adjacency: Adjacency, around: Tensor | None = None) -> Tensor:
        """[B, outputs, N] from [B, inputs, N]. `around` is the inputs `gathered`, if they have been."""
        if self.backbone in ("gcn", "sage") and around is None:
            own, sent = _linear(inputs, self.scale * torch.cat([self.own, self.neighbours], 1)).chunk(2, 1)
            return own + cast(Tensor, self.gathered(sent.mT, adjacency)).mT
        own = _linear(inputs, self.scale * self.own)
        if around is not None:
            return own.baddbmm_(self.neighbours.T.expand(len(own), -1, -1), around.mT, alpha=self.scale)
        if self.backbone == "gat":
            sums = attended(self.attention, inputs.mT.flatten(0, 1), adjacency)
            return own.add_(sums.view(own.mT.shape).mT, alpha=self.scale)
        return own


class OwnNetwork(Network):
    """The user's module, from `(state, edge_index, edge_weight)` to node embeddings, under a linear score."""

    def __init__(self, num_columns: int, build: NetworkFactory):
        super().__init__()
        self.module = build(num_columns)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"network must return a torch module, not {type(self.module).__name__}")
        with torch.no_grad():
            triangle = torch.tensor([[0, 0, 1, 1, 2, 2], [1, 2, 0, 2, 0, 1]])
            embeddings = self.module.eval()(torch.zeros(3, num_columns), triangle, torch.ones(6))
        if embeddings.ndim != 2 or len(embeddings) != 3:
            raise InputError(
                f"network must return embeddings [nodes, width], not {tuple(embeddings.shape)} for 3 nodes"
            )
        self.score = nn.Linear(embeddings.shape[1], 1, bias=False)
        self.train()

    def scores(self, observation: Observation) -> Tensor:
        adjacency = observation.adjacency
        inputs = observation.inputs.flatten(0, 1)
        return self.score(self.module(inputs, adjacency.edge_index, adjacency.matrix.values))


class GPANetwork(Network):
    """The network of GPA's released policies (Hu et al. 2020): twice ReLU(Â(hW + b)), then a linear score."""

    def __init__(self, num_columns: int = 5, hidden: int = 8):
        super().__init__()
        # Named and laid out as in the released files.
        self.gcn = nn.ModuleList(
            nn.ParameterDict({"weight": _weight(inputs, hidden), "bias": nn.Parameter(torch.zeros(hidden))})
            for inputs in (num_columns, hidden)
        )
        self.output_layer = nn.Linear(hidden, 1, bias=False)

    def scores(self, observation: Observation) -> Tensor:
        hidden = observation.inputs
        for layer in self.gcn:
            weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
            hidden = observation.adjacency.propagate(hidden @ weight + bias).relu()
        return self.output_layer(hidden)


def new_network(
    num_columns: int, network: str | NetworkFactory, hidden: int = 16, layers: int = 1
) -> Network:
    """A built-in backbone by name, or the user's."""
    if not num_columns:
        raise InputError("a policy needs a state with at least one column")
    if callable(network):
        return OwnNetwork(num_columns, network)
    return GraphNetwork(num_columns, network, hidden, layers)


def _weight(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(inputs, outputs) / PACE)


def _linear(inputs: Tensor, weight: Tensor) -> Tensor:
    """[B, outputs, N] from [B, inputs, N]. Nodes come last, since work along a short last axis is slow."""
    return torch.bmm(weight.T.expand(len(inputs), -1, -1), inputs)
