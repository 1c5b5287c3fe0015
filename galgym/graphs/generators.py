"""The graphs that need no download: block models, and scikit-learn's digits."""

import numpy as np

from galgym.errors import InputError, check_count
from galgym.graphs.graph import Graph
from galgym.memory import check_memory

# Nodes, classes and mean degree of synthetic1 to synthetic5, whose seeds are 1 to 5.
SYNTHETIC = {
    "synthetic1": (1200, 6, 7.0),
    "synthetic2": (1000, 5, 6.0),
    "synthetic3": (1500, 7, 8.0),
    "synthetic4": (1800, 8, 7.0),
    "synthetic5": (2000, 6, 6.0),
}
COMMUNITIES_PER_CLASS = 3
WITHIN_COMMUNITY = 0.8  # of the edges that stay within a class
DENSITY_RANGE = 3  # densest community over sparsest
TAIL = 1.5  # Pareto index of the degrees
COMMUNITY_SPREAD = 0.8  # of a community's centre around its class's, which has spread 1


def block_model(
    num_nodes: int,
    num_classes: int,
    seed: int,
    *,
    mean_degree: float = 7.0,
    across_classes: float = 0.25,
    num_features: int = 48,
    signal: float = 1.3,
    name: str | None = None,
) -> Graph:
    """A degree-corrected block model with heavy-tailed degrees and unequal classes, in O(edges log nodes).

    Each class is three communities, and a node's features are its community's centre plus standard
    normal noise. Labels teach most when they cover the communities and sit on well-connected nodes.

    Args:
        num_nodes: N.
        num_classes: C. The largest class is about four times the smallest.
        seed: Fixes the graph.
        mean_degree: Before repeated edges are merged, which lowers it a little.
        across_classes: The share of edges that join two classes.
        num_features: D.
        signal: The typical length of a class's centre, in standard deviations of the noise.
        name: What results call the graph.
    """
    check_count("num_classes", num_classes, least=2)
    check_count("num_nodes", num_nodes, least=COMMUNITIES_PER_CLASS * num_classes)
    check_count("num_features", num_features)
    check_count("seed", seed, least=0)
    if not 0 <= across_classes <= 1:
        raise InputError(f"across_classes must lie between 0 and 1, not {across_classes!r}")
    if not 0 <= mean_degree < np.inf:
        raise InputError(f"mean_degree must be finite and non-negative, not {mean_degree!r}")
    check_memory(
        num_nodes * (60.0 + 62.0 * mean_degree + 9.0 * num_features) + 72.0 * num_classes * num_features,
        f"a block model of {num_nodes} nodes",
        "lower num_nodes, mean_degree or num_features",
    )
    rng = np.random.default_rng(seed)

    shares = np.repeat(rng.permutation(np.geomspace(1, 4, num_classes)), COMMUNITIES_PER_CLASS)
    shares *= rng.uniform(0.5, 1.5, len(shares))
    sizes = 1 + rng.multinomial(num_nodes - len(shares), shares / shares.sum())
    community = np.repeat(np.arange(len(sizes)), sizes)
    pairs = _draw_edges(sizes, round(mean_degree * num_nodes / 2), across_classes, rng)

    centres = np.repeat(rng.normal(size=(num_classes, num_features)), COMMUNITIES_PER_CLASS, axis=0)
    centres += COMMUNITY_SPREAD * rng.normal(size=centres.shape)
    centres *= signal / np.sqrt(num_features)

    # Nodes were laid out by community; shuffled, their numbers say nothing of their class.
    order = rng.permutation(num_nodes)
    features = rng.standard_normal((num_nodes, num_features), np.float32)
    features += centres.astype(np.float32)[community[order]]
    return Graph.from_arrays(
        np.argsort(order)[pairs],
        features,
        community[order] // COMMUNITIES_PER_CLASS,
        name=name or f"block-model-{num_nodes}-{num_classes}-{seed}",
    )


def _draw_edges(sizes: np.ndarray, count: int, across_classes: float, rng: np.random.Generator) -> np.ndarray:
    """[2, count] pairs among nodes that are numbered community by community."""
    # Each node owns a stretch of a line, as long as its pull on edges. A community or a class is
    # then one interval, and a uniform point in it picks a member in proportion to its pull.
    # Communities differ in density, as real ones do, so the top hubs alone do not cover the classes.
    density = rng.permutation(np.geomspace(1, DENSITY_RANGE, len(sizes)))
    pull = np.repeat(density, sizes) * np.minimum(1 + rng.pareto(TAIL, sizes.sum()), 20)
    ends = np.cumsum(pull)
    total = ends[-1]
    borders = np.concatenate([[0], ends[np.cumsum(sizes) - 1]])
    source = np.sort(rng.uniform(0, total, count))
    community = np.searchsorted(borders, source, side="right") - 1
    first = community - community % COMMUNITIES_PER_CLASS
    class_start, class_end = borders[first], borders[first + COMMUNITIES_PER_CLASS]

    across = rng.random(count) < across_classes
    local = rng.random(count) < WITHIN_COMMUNITY
    # The other classes are the interval that runs from the class's end round to its start.
    low = np.select([across, local], [class_end, borders[community]], class_start)
    high = np.select([across, local], [class_start + total, borders[community + 1]], class_end)
    return np.searchsorted(ends, [source, rng.uniform(low, high) % total])


def synthetic(name: str) -> Graph:
    """One of `synthetic1` to `synthetic5`."""
    num_nodes, num_classes, mean_degree = SYNTHETIC[name]
    return block_model(num_nodes, num_classes, int(name[-1]), mean_degree=mean_degree, name=name)


def digits(neighbours: int = 5) -> Graph:
    """scikit-learn's 1797 handwritten digits, each joined to its nearest neighbours by pixel distance."""
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    # Whole-number distances and a stable sort break ties the same way on every machine.
    lengths = (pixels**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * pixels @ pixels.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :neighbours]
    pairs = [np.repeat(np.arange(len(pixels)), neighbours), nearest.ravel()]
    return Graph.from_arrays(pairs, pixels / 16, labels, name="digits")
