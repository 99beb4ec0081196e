"""Rao's general rules (§2), and the equivalences of §3."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import burnaby as bb
from burnaby import composite

rng = np.random.default_rng(0)
MEANS, B, X = rng.normal(size=(3, 4)), rng.normal(size=(2, 4)), rng.normal(size=(6, 4))
COVARIANCES = stats.wishart(9, np.eye(4) / 9).rvs(3, random_state=rng)
C = linalg.null_space(B).T
SHARED = [COVARIANCES[0]] * 3


def normals(covariances, matrix):
    pairs = zip(MEANS, covariances, strict=True)
    return [stats.multivariate_normal(matrix @ a, matrix @ S @ matrix.T).logpdf for a, S in pairs]


def by_ancillary(covariances):
    return composite.ancillary(lambda x: C @ x, normals(covariances, C))


def by_maximum(covariances):
    densities = [lambda x, t, f=f: f(x - t @ B) for f in normals(covariances, np.eye(4))]
    return composite.maximised_likelihood(densities, np.zeros(2))


def by_conditioning(covariances):
    T = B @ linalg.inv(covariances[0])
    return composite.conditional(
        normals(covariances, np.eye(4)), lambda x: T @ x, normals(covariances, T)
    )


def contrasts(values):
    return values[:, 1:] - values[:, :1]


@pytest.mark.parametrize("route", [by_conditioning, by_ancillary, by_maximum])
def test_every_route_gives_the_linear_rule(route):
    model = bb.from_parameters(MEANS, SHARED[0], ignore=bb.Directions(B))
    found = route(SHARED)
    assert_allclose(
        contrasts(found.log_likelihoods(X)), contrasts(model.discriminants(X)), atol=1e-8
    )
    assert (found.predict(X) == model.predict(X)).all()


def test_the_ancillary_route_gives_the_quadratic_rule():
    model = bb.from_parameters(MEANS, COVARIANCES, ignore=bb.Directions(B))
    found = by_ancillary(COVARIANCES).log_likelihoods(X)
    assert_allclose(contrasts(found), contrasts(model.discriminants(X)), atol=1e-9)


def test_maximised_likelihoods_give_the_quadratic_rule_with_another_constant():
    gaps = [linalg.det(C @ S @ C.T) / linalg.det(S) for S in COVARIANCES]
    expected = by_ancillary(COVARIANCES).log_likelihoods(X) + np.log(gaps) / 2
    assert_allclose(
        contrasts(by_maximum(COVARIANCES).log_likelihoods(X)), contrasts(expected), atol=1e-8
    )


def test_counts_under_unknown_effort_reduce_to_the_multinomial():
    rates = np.array([[6.0, 3, 1], [2, 4, 6]])
    counts = np.array([[12, 5, 1], [100, 230, 290], [0, 1, 0]])
    shares = rates / rates.sum(axis=1, keepdims=True)
    densities = [lambda x, t=1, r=r: stats.poisson.logpmf(x, t * r).sum() for r in rates]
    totals = [stats.poisson(r.sum()).logpmf for r in rates]
    for rule in (
        composite.conditional(densities, np.sum, totals),
        composite.maximised_likelihood(densities, 1, [(1e-9, None)]),
    ):
        assert_allclose(rule.discriminant(counts), counts @ np.log(shares[0] / shares[1]), 1e-7)


@pytest.mark.parametrize("density", [lambda x, t: t[0], lambda x, t: np.nan])
def test_a_search_that_does_not_converge_is_an_error(density):
    with pytest.raises(composite.ConvergenceError):
        composite.maximised_likelihood([density, density], 1).predict([0])


def test_an_observation_that_no_hypothesis_allows_is_an_error():
    rule = composite.ancillary(float, [stats.expon().logpdf, stats.gamma(2).logpdf])
    with pytest.raises(ValueError, match="Observation 1"):
        rule.predict([1, -1])


def test_cutoffs_of_a_normal_discriminant():
    first, second = stats.norm(2, 2), stats.norm(-2, 2)  # a log ratio with D = 2
    assert composite.similar_division(first, second, ratio=1).cutoff == pytest.approx(0)
    errors = composite.similar_division(first, second, ratio=3).errors
    assert errors[0] / errors[1] == pytest.approx(3)
    weighted = composite.similar_division(first, second, weights=(1, 4))
    assert weighted.cutoff == pytest.approx(np.log(4), abs=1e-6)


def test_cutoffs_of_a_discrete_discriminant():
    first, second = [0, 1, 2, 2], [0, 0, 1, 1]
    even = composite.similar_division(first, second, ratio=1)
    assert (even.cutoff, even.at_cutoff) == pytest.approx((1, 2 / 3))
    assert even.errors == pytest.approx((1 / 3, 1 / 3))
    assert composite.similar_division(first, second, weights=(1, 1)).errors == (0.5, 0)
    assert composite.similar_division(first, second, weights=(9, 1)).errors == (0, 1)


@pytest.mark.parametrize("scale", [0.01, 1, 500])
def test_a_similar_division_has_the_same_errors_at_any_nuisance(scale):
    """Two gamma variables of unknown scale: the first one's share is ancillary."""
    shapes, rng, n = [(5, 2), (2, 3)], np.random.default_rng(0), 40_000
    division = composite.similar_division(*(stats.beta(*each) for each in shapes), ratio=2)
    for truth, shape in enumerate(shapes):
        x = rng.gamma(shape, scale, (n, 2))
        wrong = (x[:, 0] / x.sum(axis=1) > division.cutoff) == truth
        assert wrong.mean() == pytest.approx(division.errors[truth], abs=4 * 0.5 / np.sqrt(n))
