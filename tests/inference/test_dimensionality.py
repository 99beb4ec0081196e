"""The simulated tests of dimensionality, against brute force and by their level."""

import json
from dataclasses import replace

import numpy as np
import pytest
from calibration import null_covariate_power, rates
from designs import DESIGNS, WIDE, Design
from numpy.testing import assert_allclose
from samples import frame, groups, hypothesis, iris
from scipy import linalg, stats

import burnaby as bb
from burnaby.core.bootstrap import Bootstrap, sign_flips
from burnaby.core.calibrated import calibrated_p
from burnaby.core.wilks import Roots
from burnaby.inference import dimensionality

BY_NAME = {design.name: design for design in DESIGNS + WIDE}


@pytest.mark.parametrize(
    "name",
    [
        "One weak root",
        pytest.param("Two growth axes", marks=pytest.mark.slow),
        pytest.param("Weak covariate, uneven groups", marks=pytest.mark.slow),
        "Unequal spreads and growth",
        "A group of 4, spread wider",
        pytest.param("Wide, growth", marks=pytest.mark.slow),
        "Wide, covariate",
    ],
)
def test_the_default_holds_its_level(name):
    """500 samples have a standard error of 0.01. The full benchmark is much sharper."""
    assert 0.01 < rates(BY_NAME[name], 500)[0] < 0.08


def test_a_covariate_with_no_effect_costs_little_power():
    plain, with_covariate = null_covariate_power(400)
    assert plain - with_covariate < 0.05 < plain < 0.95


@pytest.mark.parametrize(("m", "n1"), [(4, 6), (7, 3)])
def test_calibrated_equals_weighting_the_roots_of_wishart_matrices(m, n1):
    rng, n2 = np.random.default_rng(0), 30
    roots = Roots(np.array([0.7, 0.35, 0.1, 0.02])[: min(m, n1)], m, n1, n2)
    A, E = (rng.normal(size=(40_000, rows, m - 1)) for rows in (n1 - 1, n2 - 1))
    null = np.linalg.eigvalsh(A @ np.linalg.solve(E.mT @ E, A.mT))
    weights = np.sqrt(np.maximum(1 - null / (1 + null) / (0.7 / 1.7), 0)).prod(axis=1)
    expected = np.average(np.log1p(null).sum(axis=1) >= roots.tails[1], weights=weights)
    assert calibrated_p(roots, 1, rng, 40_000) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("sizes", "p"), [((9, 12, 15, 10), 5), ((6,) * 7, 3), ((20, 25, 22), 30)])
def test_the_shared_bootstrap_equals_refitting_each_hypothesis(sizes, p):
    rng = np.random.default_rng(0)
    X, y = groups(rng, sizes, p, spread=0.3)
    model, n, count = hypothesis(X, y), len(y), 150
    noise = sign_flips(model)
    draws = noise.draw(np.random.default_rng(1), count)
    signs = np.random.default_rng(1).integers(2, size=(count, n), dtype=np.int8) * 2 - 1
    bootstrap = Bootstrap(model, replace(noise, draw=lambda *_: draws))
    bootstrap.scale_error = 0
    members = np.eye(len(sizes))[y]
    hat = members @ linalg.pinv(members)

    def fitted(Y):
        means, residuals = hat @ Y - Y.mean(axis=0), Y - hat @ Y
        values, vectors = linalg.eigh(means.T @ means, residuals.T @ residuals)
        return means, residuals, np.log1p(values[::-1]), vectors[:, ::-1]

    means, residuals, logs, vectors = fitted(X)
    residuals /= np.sqrt(1 - hat.diagonal())[:, None]
    expected = []
    for d in range(len(bootstrap.tails)):
        signal = means @ vectors[:, :d] @ linalg.inv(vectors)[:d]
        tails = [fitted(signal + each[:, None] * residuals)[2][d:].sum() for each in signs]
        expected.append((np.array(tails) >= logs[d:].sum()).sum())
    assert bootstrap.exceedances(rng, count, np.arange(len(expected))).tolist() == expected


@pytest.mark.parametrize("ignore", ["", "covariate", "growth"])
def test_the_bootstrap_from_moments_agrees_with_sign_flips(monkeypatch, ignore):
    design = Design("", (300, 600, 1200), 4, (0.05,), ignore, 2, spreads=(2, 1.4, 1))
    X, y, options = design.sample(np.random.default_rng(0))
    monkeypatch.setattr("burnaby.inference.resampling.ENOUGH", 2000)
    flipped = bb.dimensionality(X, y, **options)
    monkeypatch.setattr(dimensionality, "MOST_FLIPPED", 100)
    found = bb.dimensionality(X, y, **options)
    assert "each group's means and covariances" in found.reason
    assert_allclose(found.p_values, flipped.p_values, atol=0.05)


def test_auto_says_which_method_ran_and_repeats_itself():
    rng = np.random.default_rng(0)
    assert bb.dimensionality(*groups(rng, (30, 30, 33))).method == "calibrated"
    assert "unequal numbers" in bb.dimensionality(*groups(rng, (30, 40))).reason
    assert "covariances differ" in bb.dimensionality(*iris()).reason
    X, y = groups(rng, spread=0.2)
    first, again, other = (bb.dimensionality(X, y, rng=seed).p_values for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_a_small_alpha_gets_enough_draws():
    assert bb.dimensionality(*iris(), alpha=4e-4).n_dimensions == 2
    with pytest.raises(ValueError, match="use rao"):
        bb.dimensionality(*iris(), alpha=1e-9)


def test_a_simulated_p_value_prints_as_below_its_floor(run):
    out = run("demo")[1]
    assert "< 0.0005" in out
    assert "p_rao" not in out  # the crabs' covariances differ


@pytest.mark.parametrize("method", dimensionality.METHODS)
def test_identical_means_have_no_dimensions(method):
    X = np.tile(np.random.default_rng(0).normal(size=(20, 4)), (3, 1))
    found = bb.dimensionality(X, np.repeat([0, 1, 2], 20), method=method)
    assert found.n_dimensions == 0
    assert found.p_values[0] > 0.99


@pytest.mark.slow
def test_pure_noise_with_many_variables():
    rng = np.random.default_rng(0)
    results = [
        bb.analyze(frame(rng.normal(size=(45, 38)), np.arange(45) % 3), group="group")
        for _ in range(12)
    ]
    assert np.mean([each.validation.accuracy for each in results]) < 1 / 3 + 0.07
    assert sum(each.dimensionality.n_dimensions > 0 for each in results) <= 2


def test_the_tests_use_every_root():
    X, y = groups(np.random.default_rng(0), (20,) * 5, 6)
    within = sum(np.cov(X[y == j].T) * 19 for j in range(5))
    wilks = bb.analyze(frame(X, y), group="group").tables["tests"]["wilks"]
    assert len(wilks) == 4
    assert wilks[0] == pytest.approx(linalg.det(within) / linalg.det(np.cov(X.T) * 99))


def test_pairs_are_hotellings_tests_with_holms_adjustment():
    X, y = groups(np.random.default_rng(0), spread=0.3)
    result = bb.analyze(frame(X, y), group="group", test="rao")
    pairs, D = result.tables["pairwise"], result.tables["distances"].to_numpy()
    n, (a, b) = np.bincount(y), np.triu_indices(3, 1)
    F = D[a, b] ** 2 * n[a] * n[b] / (n[a] + n[b]) * 68 / (72 * 5)
    assert_allclose(pairs["p"], stats.f.sf(F, 5, 68))
    stepped = np.maximum.accumulate(np.sort(pairs["p"]) * [3, 2, 1])
    assert_allclose(pairs.sort_values("p")["p_holm"], np.minimum(stepped, 1))


@pytest.mark.parametrize("kind", ["growth", "covariate"])
@pytest.mark.slow
def test_manova_and_pairs_hold_their_level_after_an_estimated_nuisance(kind):
    rng, rejected = np.random.default_rng(0), []
    for _ in range(400):
        X, y, options = Design("", (30,) * 3, 5, (), kind, 4).sample(rng)
        table = frame(X, y, **options.pop("covariates") or {})
        tests = bb.analyze(table, group="group", test="rao", **options).tests
        p_values = *tests.manova["p"][:3], tests.pairwise["p_holm"].min(), *tests.box_m["p"]
        rejected.append(np.array(p_values) <= 0.05)
    assert_allclose(np.mean(rejected, axis=0), 0.05, atol=0.035)


def test_the_permutation_test_agrees_with_scipys():
    X, y = groups(np.random.default_rng(0), (8, 9), 1, spread=0.5)
    exact = stats.permutation_test(
        (X[:8, 0], X[8:, 0]),
        lambda a, b, axis: np.abs(a.mean(axis) - b.mean(axis)),
        n_resamples=np.inf,
        alternative="greater",
    ).pvalue
    found = [bb.permutation_test(X, y, rng=seed).p_value for seed in range(20)]
    assert np.mean(found) == pytest.approx(exact, rel=0.1)


def test_wide_data_get_a_permutation_test_and_no_dimensions(run, tmp_path):
    X, y = groups(np.random.default_rng(0), (10, 10, 10), 60, spread=0)
    X[y == 2, :20] += 1.5
    frame(X, y).to_csv(tmp_path / "wide.csv", index=False)
    record = json.loads(run("analyze", tmp_path / "wide.csv", "--group", "group", "--json")[1])
    assert record["n_dimensions"] is record["p_values"] is None
    assert record["permutation_p"] == 0.0005
    assert [holm < 0.05 for _, holm in record["tables"]["permuted_pairs"]["data"]] == [0, 1, 1]
