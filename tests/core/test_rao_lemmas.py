"""The lemmas of Rao (1966), each against the paper's formula or a numerical search."""

import numpy as np
import pytest
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

import burnaby as bb

rng = np.random.default_rng(0)
B, MEANS, X = rng.normal(size=(2, 5)), rng.normal(size=(2, 5)), rng.normal(size=(8, 5))
S, OTHER = stats.wishart(12, np.eye(5) / 12).rvs(2, random_state=rng)
G = (lambda square: square + square.T)(rng.normal(size=(5, 5)))  # indefinite
DELTA = MEANS[0] - MEANS[1]
RESTRICTED_INVERSE = inv(S) - inv(S) @ B.T @ inv(B @ inv(S) @ B.T) @ B @ inv(S)


def model(means=MEANS, covariance=S):
    return bb.from_parameters(means, covariance, ignore=bb.Directions(B))


def linear_function(fitted):
    values = fitted.discriminants(np.vstack([np.zeros(5), np.eye(5)])) @ [1, -1]
    return values[1:] - values[0]


def separation(L, delta=DELTA):
    return (L @ delta) ** 2 / (L @ S @ L)


def test_lemma_1a():
    plain = bb.restricted_eigh(G, B)[1]
    assert_allclose(plain @ plain.T + B.T @ inv(B @ B.T) @ B, np.eye(5), atol=1e-12)
    vectors = bb.restricted_eigh(G, B, S)[1]
    assert_allclose(vectors @ vectors.T, RESTRICTED_INVERSE, atol=1e-12)


def test_lemma_1b():
    values, vectors = bb.restricted_eigh(np.outer(DELTA, DELTA), B, S)
    best = RESTRICTED_INVERSE @ DELTA
    assert values[0] == pytest.approx(separation(best))
    assert_allclose(vectors[:, 0] / vectors[0, 0], best / best[0])


@pytest.mark.parametrize("metric", [np.eye(5), S], ids=["i", "ii"])
def test_lemma_1c(metric):
    values, vectors = bb.restricted_eigh(G, B, metric)
    matrix = G - B.T @ inv(B @ inv(metric) @ B.T) @ B @ inv(metric) @ G
    roots = linalg.eigvals(matrix, metric).real
    assert values.min() < 0
    assert_allclose(values, np.sort(roots[np.abs(roots) > 1e-9])[::-1])
    assert_allclose(matrix @ vectors, metric @ vectors * values, atol=1e-11)
    assert_allclose(vectors.T @ metric @ vectors, np.eye(3), atol=1e-12)
    assert_allclose(B @ vectors, 0, atol=1e-12)


def test_lemma_4a():
    constraints = [{"type": "eq", "fun": lambda L: np.append(B @ L, L @ DELTA - 1)}]
    found = optimize.minimize(lambda L: L @ S @ L, np.ones(5), constraints=constraints, tol=1e-14)
    L = linear_function(model())
    assert_allclose(L / (L @ DELTA), found.x, atol=1e-6)
    assert_allclose(L, RESTRICTED_INVERSE @ DELTA)
    assert model().distances().iloc[0, 1] ** 2 == pytest.approx(1 / found.fun)


def test_lemma_4b():
    def worst(L):
        return optimize.minimize(lambda shift: separation(L, DELTA + shift @ B), [0, 0]).fun

    L = linear_function(model())
    assert worst(L) == pytest.approx(separation(L))
    tilts = np.random.default_rng(1).normal(size=(20, 5))
    assert max(worst(L + 0.1 * tilt) for tilt in [*tilts, *tilts @ RESTRICTED_INVERSE]) < worst(L)


def test_lemma_4c():
    mixed = model(MEANS + [[3, -1], [0, 7]] @ B, S + B.T @ [[4, 1], [1, 2]] @ B)
    assert_allclose(linear_function(mixed), RESTRICTED_INVERSE @ DELTA)


def test_lemma_4d():
    spreads = [S + B.T @ [[4, 1], [1, 2]] @ B, OTHER + 9 * B.T @ B]
    mixed = model(MEANS + [[3, -1], [0, 7]] @ B, spreads)
    C = linalg.null_space(B).T
    first, second = (
        stats.multivariate_normal(C @ mean, C @ each @ C.T).logpdf(X @ C.T)
        for mean, each in zip(MEANS, [S, OTHER], strict=True)
    )
    assert_allclose(mixed.discriminants(X) @ [1, -1], first - second)
