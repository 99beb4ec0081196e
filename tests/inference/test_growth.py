"""The factor axis, and the definitions of growth that a difference must survive."""

import json

import numpy as np
import pytest
import real_tables
from calibration import growth_rates
from designs import GROWTH, POWER, Design, RealGrowth
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import crabs, frame, penguins, trained
from scipy import linalg, optimize, stats
from sklearn.decomposition import FactorAnalysis

import burnaby as bb
from burnaby.core.factor import unique_shares
from burnaby.core.growth import growth_axes
from burnaby.core.scatter import Scatter

BY_NAME = {design.name: design for design in GROWTH + POWER}


def test_the_axis_is_scikit_learns_factor():
    X, y = penguins()
    residuals = np.log(X) - np.log(X).groupby(y).transform("mean")
    sds = residuals.std().to_numpy()
    peer = FactorAnalysis(1, tol=1e-12, max_iter=10_000, svd_method="lapack").fit(residuals / sds)
    found = bb.analyze(X.assign(g=y), group="g", log=True, ignore=bb.Growth()).tables["ignored"]
    expected = np.abs(peer.components_[0]) * sds
    assert_allclose(found["growth"], expected / linalg.norm(expected), rtol=1e-5)


@pytest.mark.parametrize("n", [8, 200])
def test_unique_shares_maximise_the_likelihood_of_what_directions_leave(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 12)) * rng.uniform(0.5, 2, 12) + 3 * rng.normal(size=(n, 1))
    X /= linalg.norm(X, axis=0)
    B = rng.normal(size=(2, 12))
    C = linalg.null_space(B)

    def loss(values):
        model = C.T @ (np.diag(values[:12]) + np.outer(values[12:], values[12:])) @ C
        return np.linalg.slogdet(model)[1] + np.trace(linalg.solve(model, C.T @ X.T @ X @ C))

    bounds = [(0.005, 1)] * 12 + [(None, None)] * 12
    best = optimize.minimize(loss, np.full(24, 0.5), bounds=bounds, tol=1e-13)
    assert_allclose(unique_shares(Scatter.of_rows(X), B, 1), best.x[:12], atol=1e-4)


def test_the_factor_axis_errs_as_much_as_the_tests_allow():
    """Two sets of columns have residuals in common, so the one-factor model fits badly."""
    rng, n = np.random.default_rng(0), 400_000  # the formula is of the first order
    truth = 1 + linalg.block_diag(np.ones((3, 3)), np.full((3, 3), 0.9)) + np.eye(6)

    def axes(scatter):
        return growth_axes("factor", Scatter(scatter), np.arange(6), np.zeros((0, 6)), 1)

    true, turns = axes(truth), []
    for scatter in stats.wishart.rvs(n, truth, 600, rng):
        along = true.vectors @ (axes(scatter).directions[0] / true.scale)
        turns.append(along[1:] / along[0] / np.sqrt(true.roots[1:] / n))
    basis, errors = true.turns
    assert errors.max() > 1.3 * np.sqrt(true.roots[0]) / (true.roots[0] - true.roots[1])
    assert_allclose(np.std(turns @ basis, axis=0), errors[:, 0], rtol=0.12)


@given(st.integers(0, 2**32 - 1), st.booleans(), st.sampled_from([2, 3, 6, 60]))
def test_no_unit_changes_a_posterior(seed, log, p):
    rng = np.random.default_rng(seed)
    X, y, _ = Design("", (20, 20), p, (0.3,), "growth", 1, noises=4).sample(rng)
    X = np.exp(X / 50)
    other = X * 10.0 ** rng.integers(-3, 4, size=p)
    one, two = (trained(Z, y, bb.Growth(), log=log).model.posteriors(Z) for Z in (X, other))
    assert_allclose(one, two, atol=1e-7)


def test_two_columns_use_the_standardised_axis():
    X, y = crabs()
    found = (trained(X[["RW", "CL"]], y, bb.Growth(axis=a)).model for a in (None, "standardised"))
    assert_allclose(*(model.posteriors(X) for model in found))


def test_leave_one_out_of_many_rows_equals_refitting():
    X, y, _ = RealGrowth("penguins", "its rows, moved along the factor", 150).sample(
        np.random.default_rng(0)
    )
    options = {"ignore": bb.Growth(), "log": False, "priors": "equal"}
    found = bb.leave_one_out(X, y, **options).posteriors
    for row in range(0, 300, 10):
        refitted = bb.InvariantLDA(**options).fit(np.delete(X, row, 0), np.delete(y, row))
        assert_allclose(found[row], refitted.predict_proba(X[[row]])[0], atol=1e-9)


def test_the_size_definition_is_analysis_of_covariance():
    X, y, _ = BY_NAME["Unequal noise"].sample(np.random.default_rng(1))
    found = bb.dimensionality(X, y, ignore=bb.Growth(), log=False, method="rao")
    shapes, size = X[:, 1:] - X[:, :1], X.mean(axis=1)

    def determinant(design):
        residuals = shapes - design @ linalg.lstsq(design, shapes)[0]
        return linalg.det(residuals.T @ residuals)

    ratio = determinant(np.c_[np.ones(100), size]) / determinant(np.c_[np.ones(100), size, y])
    assert list(found.by_definition) == ["factor", "standardised", "principal", "size"]
    assert_allclose(found.by_definition["size"], stats.f.sf((ratio - 1) * 93 / 5, 5, 93))
    assert found.p_values == max(found.by_definition.values())
    alone = bb.dimensionality(X, y, ignore=bb.Growth(axis="principal"), log=False, method="rao")
    assert alone.p_values == found.by_definition["principal"]


@pytest.mark.parametrize("name", ["Unequal noise, three variables", "Curved growth"])
def test_the_default_holds_its_level_where_the_principal_axis_does_not(name):
    default, principal, _ = growth_rates(BY_NAME[name], 400)
    assert default < 0.08 < 0.13 < principal


def test_the_definitions_cost_little_power():
    default, principal, _ = growth_rates(BY_NAME["2 SD apart"], 300)
    assert default > 0.85 * principal > 0.6


def test_the_answer_says_when_the_definitions_disagree(run):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = (rng.normal(size=400) + 3 * y)[:, None] + rng.normal(size=(400, 6)) * [2, *[0.3] * 5]
    frame(X, y).to_csv("t.csv", index=False)
    command = "analyze", "t.csv", "--group", "group", "--no-log", "--json", "--ignore"
    record = json.loads(run(*command, "growth", "--report", "r.html")[1])
    assert record["answer"][0].startswith("There is no evidence")
    assert "depends on how growth is measured: only the" in record["answer"][0]
    assert record["tables"]["growth"]["columns"] == ["factor", "standardised", "principal", "size"]
    assert json.loads(run(*command, "growth:principal")[1])["n_dimensions"] == 1


def test_real_rows_keep_their_tables_covariance():
    rows = real_tables.resampled("penguins", np.random.default_rng(0), 100_000)
    assert_allclose(np.cov(rows.T), real_tables.covariance("penguins"), rtol=0.03)
