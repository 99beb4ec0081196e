import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from burnaby.core.moments import group_moments

seeds = st.integers(0, 2**32 - 1)

THREADS = 2


def moments_of(X, y, g, weights=None, by_group=True):
    return group_moments(lambda block: X[block], y, (g, X.shape[1]), weights, by_group)


def assert_match_rows(moments, X, y):
    scatters = []
    for group, weight in enumerate(moments.weights):
        rows = X[y == group]
        assert weight == len(rows)
        if len(rows):
            assert_allclose(moments.means[group], rows.mean(axis=0), atol=1e-9)
            rows = rows - rows.mean(axis=0)
        scatters.append(rows.T @ rows)
    assert_allclose(moments.within.matrix(), sum(scatters), atol=1e-8)
    for found, expected in zip(moments.by_group, scatters, strict=False):
        assert_allclose(found.matrix(), expected, atol=1e-8)


@given(seeds, st.integers(2, 40), st.integers(1, 25), st.floats(0, 1))
def test_merged_moments_equal_moments_in_one_piece(seed, n, p, cut):
    rng = np.random.default_rng(seed)
    X, y, cut = rng.normal(100, 1, (n, p)), rng.integers(4, size=n), 1 + int(cut * (n - 2))
    first, second = moments_of(X[:cut], y[:cut], 4), moments_of(X[cut:], y[cut:], 4)
    assert_match_rows(first + second, X, y)
    assert_match_rows(moments_of(X, y, 4), X, y)
    assert_match_rows(moments_of(X, y, 4) - second, X[:cut], y[:cut])


@given(seeds, st.integers(2, 30), st.integers(1, 25))
def test_weights_are_frequencies(seed, n, p):
    rng = np.random.default_rng(seed)
    X, y, counts = rng.normal(size=(n, p)), rng.integers(3, size=n), rng.integers(4, size=n)
    weighted = moments_of(X, y, 3, counts.astype(float))
    assert_match_rows(weighted, X.repeat(counts, axis=0), y.repeat(counts))


@pytest.mark.parametrize("g", [3, 70])
@pytest.mark.parametrize("by_group", [False, True])
@pytest.mark.parametrize("order", ["C", "F"])
def test_many_blocks_on_threads(g, by_group, order):
    rng = np.random.default_rng(0)
    X, y = np.asarray(rng.normal(size=(60_000, 40)), order=order), rng.integers(g, size=60_000)
    for codes in y, np.sort(y):
        assert_match_rows(moments_of(X, codes, g, by_group=by_group), X, codes)


def test_a_large_offset_costs_no_precision():
    rng = np.random.default_rng(0)
    X, y = rng.integers(100, size=(5000, 3)).astype(float), rng.integers(2, size=5000)
    far = moments_of(X + 1e12 * (1 + y[:, None]), y, 2)
    assert_allclose(far.within.matrix(), moments_of(X, y, 2).within.matrix(), rtol=1e-11)
