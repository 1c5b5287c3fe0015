import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.decomposition import PCA

from galgym.purifiers.reduction import reduced_features


def test_counts_reduce_to_the_principal_components_of_tfidf():
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(60, 0.1), size=4)
    counts = rng.poisson(40 * topics[rng.integers(4, size=200)]).astype(np.float32)
    weighted = counts * (1 + np.log(201 / (1 + (counts > 0).sum(axis=0))))
    expected = PCA(3).fit_transform(weighted / np.linalg.norm(weighted, axis=1, keepdims=True))
    for stored in (counts, csr_array(counts)):
        reduced = reduced_features(stored, 3)
        np.testing.assert_allclose(reduced @ reduced.T, expected @ expected.T, atol=0.01)
        np.testing.assert_array_equal(reduced, reduced_features(stored, 3))


@pytest.mark.parametrize("stored", [np.asarray, csr_array])
@pytest.mark.parametrize("shape", [(30, 1), (30, 5), (3, 40), (30, 40)])
@pytest.mark.parametrize("signed", [False, True])
def test_any_features_give_finite_columns(stored, shape, signed):
    features = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    features[0] = 0
    reduced = reduced_features(stored(features if signed else np.abs(features)), 8)
    assert reduced.shape == (shape[0], min(8, *shape))
    assert reduced.dtype == np.float32
    assert np.isfinite(reduced).all()
