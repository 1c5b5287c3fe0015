"""A few dense columns that keep what wide features say about the classes, and lose much of their noise."""

import numpy as np
from scipy.sparse import csr_array


def tfidf(feature_matrix: np.ndarray | csr_array) -> np.ndarray | csr_array:
    """Rows of unit length (or zero), rare columns counting for more. Signed features are centred instead."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    if feature_matrix.min() < 0:
        return normalize(feature_matrix - feature_matrix.mean(axis=0))
    weighted = csr_array(TfidfTransformer().fit_transform(feature_matrix))
    return weighted.toarray() if isinstance(feature_matrix, np.ndarray) else weighted


def reduced_features(feature_matrix: np.ndarray | csr_array, dimensions: int) -> np.ndarray:
    """The leading principal components of `tfidf(feature_matrix)`, the same on every call.

    Returns:
        float32 [N, min(dimensions, N, D)]: centred columns in falling order of variance, so the first k
        columns are a reduction too. The rows are not of unit length.
    """
    from sklearn.utils.extmath import randomized_svd

    # Centring first would make sparse features dense, so one more component is kept for the mean.
    rank = min(dimensions + 1, *feature_matrix.shape)
    left, singular, _ = randomized_svd(tfidf(feature_matrix), rank, n_iter=7, random_state=0)
    projected = left * singular
    left, singular, _ = np.linalg.svd(projected - projected.mean(axis=0), full_matrices=False)
    return np.ascontiguousarray((left * singular)[:, :dimensions], dtype=np.float32)
