"""Drawing an episode: nodes by predicted class, picks as stars, down-weighted edges in red."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd

from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.features import Features
from galgym.env.learner import ActiveLearner

MOST_EDGES = 2500
MOST_ANCHORS = 600


def frame(learner: ActiveLearner, episode: int) -> np.ndarray:
    """uint8 [640, 640, 3]."""
    figure = Figure(figsize=(6.4, 6.4), dpi=100)
    draw(figure.add_axes((0.01, 0.01, 0.98, 0.94)), learner, episode)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[:, :, :3].copy()


def draw(
    axes: Axes, learner: ActiveLearner, episode: int = 0, laid_out_as: WeightedEdges | None = None
) -> None:
    """Draw one episode of the learner. The nodes are placed by its observed graph, or by `laid_out_as`."""
    view, observed = learner.views()[episode], learner.observed[episode]
    places = (laid_out_as or observed).derived(_layout, learner.features)
    pairs = observed.edge_index[:, observed.edge_index[0] < observed.edge_index[1]]
    pairs = pairs[:, np.random.default_rng(0).permutation(pairs.shape[1])[:MOST_EDGES]]
    doubted = learner.purified[episode].weights_of(pairs) < observed.weights_of(pairs) / 2
    for chosen, colour, alpha in ((doubted, "crimson", 0.16), (~doubted, "dimgray", 0.2)):
        axes.add_collection(
            LineCollection(list(places[pairs[:, chosen].T]), colors=colour, alpha=alpha, lw=0.4)
        )
    palette = colormaps["tab10" if view.num_classes <= 10 else "tab20"]
    labels = view.labels
    known = labels >= 0
    axes.scatter(
        places[:, 0],
        places[:, 1],
        s=9,
        color=palette(view.probabilities.argmax(1) % palette.N),
        lw=0,
        zorder=2,
    )
    axes.scatter(
        places[known, 0],
        places[known, 1],
        s=150,
        marker="*",
        color=palette(labels[known] % palette.N),
        ec="black",
        zorder=3,
    )
    axes.set_title(f"{view.budget - view.budget_left} of {view.budget} picks", fontsize=11)
    axes.set_axis_off()


def _layout(graph: WeightedEdges, features: Features) -> np.ndarray:
    """[N, 2]: t-SNE of smoothed features on some anchor nodes, the others placed among their nearest."""
    rng = np.random.default_rng(0)
    basis = randomized_svd(features.stored, min(16, *features.stored.shape), random_state=0)[2]
    points = graph.normalized @ (graph.normalized @ (features.stored @ basis.T))
    points = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    points = np.hstack([points, rng.normal(0, 1e-3, (len(points), 2))])  # parts nodes that coincide
    anchors = points[rng.permutation(len(points))[:MOST_ANCHORS]]
    tsne = TSNE(perplexity=min(30, len(anchors) / 4), max_iter=400, random_state=0)
    places = tsne.fit_transform(anchors)
    nearest = NearestNeighbors(n_neighbors=min(3, len(anchors))).fit(anchors).kneighbors(points)[1]
    return places[nearest].mean(1) + rng.normal(0, 0.04 * places.std(), (len(points), 2))
