"""Shrinkage, blend, power and the directions of a factor, as cross-validation chooses them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import crabs, frame, groups, iris, trained
from scipy import optimize, special, stats

import burnaby as bb
from burnaby.core.grid import grid_log_densities
from burnaby.core.power import fitted_powers
from burnaby.core.rule import posteriors


def spectra(rng, n, p=120, replicates=1):
    """Broad bands that vary greatly, over which the groups differ by one faint narrow peak."""
    x, y = np.linspace(0, 1, p), np.arange(n) % 2
    bands = np.exp(-(((x - np.linspace(0, 1, 8)[:, None]) / 0.2) ** 2))
    X = rng.normal(size=(n, 8)) @ bands + 0.004 * np.outer(y, np.exp(-(((x - 0.4) / 0.02) ** 2)))
    units = np.arange(n).repeat(replicates)
    return X[units] + 0.001 * rng.normal(size=(len(units), p)), y[units], units


def unequal_spreads(rng, n):
    y = np.arange(n) % 2
    return rng.normal(size=(n, 4)) * np.where(y[:, None], [3, 1, 0.4, 1], 1) + 0.5 * y[:, None], y


@pytest.mark.parametrize("p", [6, 50])
@pytest.mark.parametrize("blend", [0.0, 0.3])
def test_the_grid_equals_each_rule_built_alone(p, blend):
    rng = np.random.default_rng(0)
    (X, y), new, shrinkages = groups(rng, (8, 9, 12), p), rng.normal(size=(7, p)), [1e-3, 0.5]
    fit = trained(X, y, bb.Size()).fit
    grid = grid_log_densities(fit.rule.space, fit.moments, new, [blend], np.array(shrinkages))[0]
    for found, shrinkage in zip(grid, shrinkages, strict=True):
        rule = trained(X, y, bb.Size(), shrinkage=shrinkage, blend=blend).fit.rule
        expected = rule.log_densities(new)
        assert_allclose(found - found[0], expected - expected[0], rtol=1e-7)


def test_a_blend_is_friedmans():
    X, y = groups(np.random.default_rng(0), (8, 15, 31))
    scatters = np.array([np.cov(X[y == k].T) * ((y == k).sum() - 1) for k in range(3)])
    pooling = (0.6 / 3) / (0.4 + 0.6 / 3 * 1)  # his λ, for a blend of 0.4 among three groups
    densities = [
        stats.multivariate_normal(
            X[y == k].mean(axis=0),
            ((1 - pooling) * scatters[k] + pooling * scatters.sum(axis=0))
            / ((1 - pooling) * ((y == k).sum() - 1) + pooling * 51),
        ).logpdf(X)
        for k in range(3)
    ]
    found = bb.InvariantRDA(blend=0.4, shrinkage=0, priors="equal").fit(X, y).predict_proba(X)
    assert_allclose(found.T, special.softmax(densities, axis=0), atol=1e-10)


@pytest.mark.parametrize(("blend", "kind"), [(0, bb.InvariantLDA), (1, bb.InvariantQDA)])
def test_the_ends_of_the_blend(blend, kind):
    X, y = iris()
    found = bb.InvariantRDA(blend=blend).fit(X, y).predict_proba(X)
    assert_allclose(found, kind(shrinkage=0).fit(X, y).predict_proba(X), atol=1e-12)


def test_the_power_is_that_of_greatest_likelihood_and_is_finite_without_errors():
    rng, y = np.random.default_rng(0), np.arange(3_000) % 3
    true = -((rng.normal(size=3_000) + y - np.arange(3)[:, None]) ** 2) / 2

    def loss(power):
        return -special.log_softmax(power * 50 * true, axis=0)[y, np.arange(3_000)].sum()

    found = fitted_powers(50 * true[None], y, np.ones(3_000), 3_000)[0]
    assert found == pytest.approx(optimize.minimize_scalar(loss, bounds=(0, 1)).x, rel=0.005)
    perfect = 1e6 * (y[:30] == np.arange(3)[:, None])
    power = fitted_powers(perfect[None], y[:30], np.ones(30), 30)[0]
    assert posteriors(power * perfect, np.ones(3)).max() == pytest.approx(1 - 0.5 / 30)


@pytest.mark.parametrize("kind", [bb.InvariantLDA, bb.InvariantQDA, bb.InvariantRDA])
def test_a_faint_peak_is_found_under_broad_bands(kind):
    rng = np.random.default_rng(0)
    (X, y, _), (new, truth, _) = spectra(rng, 60), spectra(rng, 400)
    fixed = [
        bb.InvariantLDA(shrinkage=s).fit(X, y).score(new, truth) for s in np.logspace(-8, -1, 8)
    ]
    assert kind().fit(X, y).score(new, truth) > max(fixed) - 0.03
    assert fixed[-1] < 0.8 < 0.95 < max(fixed)


def test_ample_data_and_a_given_shrinkage_keep_the_textbook_posteriors():
    X, y = crabs()
    few = X[::12], y[::12]
    assert (bb.InvariantLDA().fit(X, y).shrinkage_, bb.InvariantLDA().fit(X, y).power_) == (0, 1)
    assert bb.InvariantLDA(shrinkage=0.2).fit(*few).power_ == 1
    assert bb.InvariantLDA(calibrate=False).fit(*few).power_ == 1
    assert bb.InvariantLDA().fit(*few).power_ != 1
    assert bb.InvariantLDA(shrinkage=0.2, calibrate=True).fit(*few).power_ != 1
    assert bb.InvariantLDA(calibrate=True).fit(X[::2], y[::2]).power_ < 1


@pytest.mark.parametrize("n_components", [None, 2])
def test_sure_calls_are_right_on_real_residuals(n_components):
    rng, (X, y) = np.random.default_rng(0), crabs()
    X, y, calls = np.column_stack([X, np.zeros((200, 10))]), np.asarray(y), {None: [], False: []}
    for _ in range(25):
        X[:, 5:] = rng.normal(size=(200, 10))
        known = rng.permuted(np.arange(200).reshape(4, 50), axis=1)[:, :10].ravel()
        new = np.delete(np.arange(200), known)
        for calibrate, found in calls.items():
            lda = bb.InvariantLDA(calibrate=calibrate, n_components=n_components)
            is_sure = lda.fit(X[known], y[known]).predict_proba(X[new]).max(axis=1) > 0.95
            found.extend((lda.predict(X[new]) == y[new])[is_sure])
    assert np.mean(calls[None]) >= 0.95 > np.mean(calls[False])


def test_replicates_are_held_out_together():
    rng, units = np.random.default_rng(0), np.arange(30).repeat(3)
    X = rng.normal(size=(30, 40))[units] + 0.05 * rng.normal(size=(90, 40))
    new = rng.normal(size=(200, 40))
    assert bb.InvariantLDA().fit(X, units % 2).predict_proba(new).max(axis=1).mean() > 0.8
    careful = bb.InvariantLDA(priors="equal").fit(X, units % 2, units=units)
    assert careful.predict_proba(new).max(axis=1).mean() < 0.7
    result = bb.analyze(frame(X, units % 2, fish=units), group="group", unit="fish")
    assert_allclose(result.model.posteriors(new), careful.predict_proba(new), atol=1e-10)
    with pytest.raises(bb.InputError, match="units has 3"):
        careful.fit(X, units % 2, units=[1, 2, 3])


def test_neither_order_nor_units_of_measure_change_the_choice():
    rng = np.random.default_rng(0)
    X, y = groups(rng, (9, 10, 11), 20, spread=0.4)
    rows, columns, scales = rng.permutation(30), rng.permutation(20), rng.uniform(0.01, 99, 20)
    other = (X * scales)[:, columns]
    found = bb.InvariantRDA().fit(other[rows], y[rows]).predict_proba(other)
    assert_allclose(found, bb.InvariantRDA().fit(X, y).predict_proba(X), atol=1e-8)


def test_tuning_on_noise_does_not_flatter_the_accuracy():
    rng, y = np.random.default_rng(0), np.arange(30) % 2
    tables = (frame(rng.normal(size=(30, 25)), y) for _ in range(30))
    found = [bb.analyze(x, group="group", folds=3, rule="auto").validation.accuracy for x in tables]
    assert np.mean(found) < 0.5 + 2 * np.std(found) / np.sqrt(30)


def test_the_equations_the_cut_off_and_the_saved_model_all_carry_the_power(tmp_path):
    X, y = groups(np.random.default_rng(0), (12, 14), 10, spread=0.5)
    result = bb.analyze(frame(X, y), group="group", priors={0: 0.8, 1: 0.2})
    model, functions = result.model, result.model.functions().to_numpy()
    assert model.rule.power != 1
    values = X @ functions[:-1] + functions[-1]
    assert_allclose(special.softmax(values, axis=1), model.posteriors(X), atol=1e-10)
    assert ((model.scores(X)[:, 0] > model.cutoff) == model.predict(X)).all()
    assert model.correction.values[0] == 1  # a composition uses the same power


def test_a_blended_model_is_saved_whole(tmp_path):
    X, y = unequal_spreads(np.random.default_rng(0), 200)
    model = bb.analyze(frame(X, y), group="group", rule="auto").model
    model.save(tmp_path / "m.json")
    X[::3, 1] = np.nan
    assert model.rule.kind == "blended"
    pd.testing.assert_frame_equal(bb.load(tmp_path / "m.json").classify(X), model.classify(X))


def test_broken_spectra_keep_believable_posteriors_and_typicalities():
    rng = np.random.default_rng(0)
    (X, y, _), (new, truth, _) = spectra(rng, 60), spectra(rng, 400)
    model = bb.InvariantLDA().fit(X, y).model_
    for step in 2, 5:
        broken = np.where(np.arange(120) % step, np.nan, new)
        found = model.classify(broken)
        stated = found[["posterior_0", "posterior_1"]].max(axis=1).mean()
        assert abs(stated - np.mean(found["predicted"] == truth)) < 0.1
        assert found["atypical"].mean() < 0.05


def test_the_summary_offers_a_blend_only_where_it_is_plainly_better(run):
    rng = np.random.default_rng(0)
    frame(*unequal_spreads(rng, 300)).to_csv("t.csv", index=False)
    linear, blended = (
        json.loads(run("analyze", "t.csv", "--group", "group", "--json", *more)[1])
        for more in ([], ["--rule", "auto"])
    )
    assert (linear["rule"], blended["rule"]) == ("linear", "blended")
    assert linear["blend_accuracy"] == blended["cv_accuracy"] > linear["cv_accuracy"] + 0.1
    assert "--rule auto gets about" in linear["answer"][1]
    alike = frame(*groups(rng, (100, 100), spread=0.4))
    assert bb.analyze(alike, group="group").better_blend is None
    assert bb.analyze(alike, group="group", rule="auto").model.rule.kind == "linear"


def speakers(rng, n_levels=30):
    """Levels differ greatly along the first column, and a little along every other."""
    level, y = np.arange(n_levels).repeat(12), np.arange(12 * n_levels) % 3
    shifts = rng.normal(size=(n_levels, 4)) * [6, 0.7, 0.7, 0.7]
    means = np.array([[0, 0, 0, 0], [1, 3, 0, 0], [2, 0, 3, 2]])
    return means[y] + shifts[level] + rng.normal(size=(len(y), 4)), y, level


def test_a_factor_of_many_levels_leaves_the_groups_their_differences():
    rng = np.random.default_rng(0)
    (X, y, level), (new, truth, _) = speakers(rng), speakers(rng, 100)
    result = bb.analyze(frame(X, y, who=level), group="group", ignore=bb.Factor("who"), folds=3)
    assert result.ignored.n_slopes <= 2
    assert np.mean(result.model.predict(new) == truth) > 0.8
    assert "the number that best identifies" in " ".join(repr(result).split())


def test_what_is_not_removed_is_held_constant_as_in_analysis_of_covariance():
    rng = np.random.default_rng(0)
    X, y = groups(rng)
    age = rng.normal(size=75) + 2 * y
    fit = trained(X, y, bb.Covariate("age"), {"age": age}).fit
    assert not fit.nuisance.n_slopes
    design = np.column_stack([np.eye(3)[y], age - age.mean()])
    assert_allclose(fit.rule.moments.means, np.linalg.lstsq(design, X)[0][:3])


def test_accuracy_on_a_new_batch_equals_refitting_without_it():
    rng = np.random.default_rng(0)
    X, y, batch = speakers(rng, 4)
    X, y, batch = np.vstack([X, X + rng.normal(size=X.shape)]), np.tile(y, 2), np.tile(batch, 2)
    ignore = bb.Factor("batch", n_axes=1)
    result = bb.analyze(frame(X, y, batch=batch), group="group", ignore=ignore)
    for column, term in ("ignoring", ignore), ("not_ignoring", None):
        lda = bb.InvariantLDA(term, priors="equal")
        for level, out in enumerate(batch == np.arange(4)[:, None]):
            lda.fit(X[~out], y[~out], covariates={"batch": batch[~out]})
            assert result.tables["levels"][column].iloc[level] == pytest.approx(
                lda.score(X[out], y[out])
            )
    assert "For a new batch, expect" in result.to_dict()["answer"][1]
