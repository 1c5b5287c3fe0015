import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from galgym.purifiers.contrast import classifier, clues
from galgym.purifiers.contrast.mixture import real_log_odds, with_mean_chance
from galgym.purifiers.neighbours import unit_rows


def blobs(size, spread, seed=0):
    rng = np.random.default_rng(seed)
    classes = np.arange(size) % 3
    points = np.eye(3, 20)[classes] + spread * rng.normal(size=(size, 20))
    return unit_rows(points - points.mean(axis=0)).astype(np.float32), classes


def test_shared_neighbours_and_edges_agree_with_networkx(monkeypatch):
    monkeypatch.setattr(clues, "LOOKUPS_AT_ONCE", 20)
    graph = nx.barabasi_albert_graph(60, 3, seed=0)
    graph.add_node(60)
    adjacency = csr_array(nx.to_numpy_array(graph))
    pairs = np.array(np.triu_indices(61, 1))
    expected = [sum(1 / (graph.degree[w] + 1) for w in nx.common_neighbors(graph, *pair)) for pair in pairs.T]
    assert np.allclose(clues.shared_neighbours(adjacency, pairs), expected)
    assert clues.are_edges(adjacency, *pairs).tolist() == [graph.has_edge(*pair) for pair in pairs.T]


def test_an_edge_is_no_clue_about_itself(small_graph):
    weights = np.ones(small_graph.num_edges)
    before = clues.neighbourhood_cosines(small_graph.features.copy(), small_graph.edges, weights)
    weights[5] = 0
    after = clues.neighbourhood_cosines(small_graph.features.copy(), small_graph.edges, weights)
    assert np.allclose(before[:, 5], after[:, 5], atol=1e-6)
    assert not np.allclose(before, after, atol=1e-3)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8])
def test_the_mixture_recovers_the_posterior_of_two_gaussians(share):
    rng = np.random.default_rng(0)
    clue = rng.normal(size=20_000) + 2.5 * np.append(rng.random(10_000) > share, np.zeros(10_000))
    chances = expit(real_log_odds(clue[:, None], np.ones(20_000), 10_000))
    exact = expit(2.5 * clue[:10_000] - 2.5**2 / 2 - logit(share))
    assert np.abs(chances - exact).mean() < 0.03


def test_chances_are_shifted_to_a_mean():
    log_odds = np.random.default_rng(0).normal(3, 2, size=100)
    chances = with_mean_chance(log_odds, 0.3)
    assert chances.mean() == pytest.approx(0.3, abs=1e-3)
    assert np.ptp(logit(chances) - log_odds) < 1e-6


@pytest.mark.parametrize(("size", "spread"), [(15, 0.3), (60, 0.3), (60, 0.6)])
def test_the_regression_has_the_best_evidence_and_true_left_out_hits(size, spread):
    points, classes = blobs(size, spread)
    targets = np.eye(3)[classes] - 1 / 3

    def evidence(noise):
        covariance = points @ points.T + noise * np.eye(size)
        scale = np.mean(targets * np.linalg.solve(covariance, targets))
        return multivariate_normal(cov=scale * covariance).logpdf(targets.T).sum()

    fit = classifier.regression_fit(points, classes, 3)
    assert fit.label_noise == max(classifier.LABEL_NOISES, key=evidence)
    ridge = Ridge(fit.label_noise, fit_intercept=False)
    left_out = cross_val_predict(ridge, points, targets, cv=LeaveOneOut())
    assert np.array_equal(fit.hits, left_out.argmax(axis=1) == classes)


def test_without_self_training_the_classifier_is_logistic_regression():
    points, classes = blobs(300, 0.5)
    labels = np.where(np.arange(300) < 30, classes, -1)
    penalty = (
        classifier.LABELLED_PENALTY * classifier.regression_fit(points[:30], classes[:30], 3).label_noise
    )
    padded = np.column_stack([points, np.full(300, classifier.BIAS)])
    model = LogisticRegression(C=1 / (30 * penalty), fit_intercept=False, tol=1e-8)
    expected = model.fit(padded[:30], classes[:30]).predict_proba(padded)
    probabilities = classifier.classify(points, labels, 3, sample=None)
    assert np.allclose(probabilities[30:], expected[30:], atol=0.01)
    assert np.array_equal(probabilities[:30], np.eye(3)[classes[:30]])


def test_self_training_finds_the_clusters_that_few_labels_miss():
    points, classes = blobs(900, 0.35)
    labels = np.where(np.arange(900) < 9, classes, -1)
    alone, taught = (classifier.classify(points, labels, 3, sample) for sample in (None, np.arange(900)))
    assert (taught.argmax(axis=1) == classes).mean() > (alone.argmax(axis=1) == classes).mean() + 0.05


@pytest.mark.parametrize(("rival_spread", "winner"), [(0.1, "rival"), (0.8, "first"), (5, "first")])
def test_a_rival_space_must_win_clearly(rival_spread, winner):
    first, classes = blobs(60, 0.9)
    spaces = {"first": first, "rival": blobs(60, rival_spread)[0]}
    assert classifier.best_space(spaces, classes, 3) == winner
