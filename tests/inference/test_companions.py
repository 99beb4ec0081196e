"""Pairs, single measurements, slopes, distances and blocks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from companion_checks import CHECKS, PAIRED, Groups, analysed
from designs import Design
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from samples import crabs, frame, groups, hypothesis
from scipy import linalg, stats

import burnaby as bb
from burnaby.core.box import box_m

BY_NAME = {check.name: check for check in CHECKS}


@pytest.mark.parametrize(
    "name",
    [
        "A pair differs: a wide group of 4",
        "Slopes differ: unequal spreads, a covariate",
        "D² interval covers: D = 2, unequal sizes and spreads",
        "Groups differ: one group has sites of its own",
    ],
)
@pytest.mark.slow
def test_promises_are_kept(name):
    """300 samples have a standard error of 0.013. The full benchmark is much sharper."""
    assert BY_NAME[name].rate(300) == pytest.approx(BY_NAME[name].nominal, abs=0.04)


def test_each_measurement_of_two_groups_gets_welchs_test():
    X, y, _ = Groups((8, 30), 4, (3, 1)).sample(np.random.default_rng(0))
    table = analysed(X, y).tables["variables"]
    assert_allclose(table["p"], stats.ttest_ind(X[:8], X[8:], equal_var=False).pvalue)
    assert_allclose(table["p_pooled"], stats.f_oneway(X[:8], X[8:]).pvalue)


def test_two_groups_get_one_p_value():
    result = analysed(*Groups((15, 40), 4, (2, 1), 1).sample(np.random.default_rng(0))[:2])
    assert result.tables["pairwise"]["p"].item() == result.dimensionality.p_values[0]


def test_boxs_m_is_uniform_with_nearly_as_many_variables_as_rows():
    rng, y = np.random.default_rng(0), np.arange(50) % 2
    boxes = [box_m(hypothesis(rng.normal(size=(50, 21)), y)) for _ in range(500)]
    assert stats.kstest([box.p_normal for box in boxes], "uniform").pvalue > 0.001
    assert np.mean([box.p_chi_square < 0.01 for box in boxes]) > 0.1


def test_the_unbiased_distance_and_its_interval_follow_the_noncentral_f():
    X, y, _ = Groups((20, 20), 10, distance=2).sample(np.random.default_rng(0))
    tables = analysed(X, y, test="rao", shrinkage=0).tables
    pair, square = tables["pairwise"].iloc[0], tables["distances"].iloc[0, 1] ** 2
    assert pair["d2"] == pytest.approx(square * 27 / 38 - 10 / 10)
    tails = stats.ncf.sf(pair["F"], 10, 29, 10 * pair[["d2_low", "d2_high"]])
    assert_allclose(tails, [0.025, 0.975], atol=0.003)


def test_distances_and_correlations_of_wide_noise_are_near_zero():
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        result = analysed(*Groups((12, 18), 100).sample(rng)[:2], permutations=19)
        square, correlation = result.pairwise["d2"].item(), result.axes["correlation"].item()
        found.append([np.sign(square) * abs(square) ** 0.5, correlation])
    assert result.model.distances().iloc[0, 1] > 3
    assert result.tables["distances"].iloc[0, 1] < 1.5
    assert_allclose(np.mean(found, axis=0), 0, atol=0.15)


def test_the_dendrogram_is_drawn_from_unbiased_distances():
    result = analysed(*Groups((20, 20, 20), 10, distance=3).sample(np.random.default_rng(0))[:2])
    heights = np.ravel([line.get_xdata() for line in result.plot("dendrogram", ax=blank()).lines])
    distances = np.sqrt(result.pairwise["d2"].clip(lower=0)).to_numpy()
    assert heights.max() == pytest.approx(distances[:2].mean())


def blank():
    return Figure().subplots()


def test_an_angle_is_taken_apart_from_the_other_things_removed():
    table = bb.datasets.crabs()
    ignore = [bb.Factor("sex"), bb.Growth()]
    result = bb.analyze(table, group="sp", columns="FL:BD", log=True, ignore=ignore)
    assert result.tables["angles"]["sex"].max() < 10


def test_wide_data_get_a_test_of_shared_slopes():
    rng = np.random.default_rng(0)
    X, y, options = Design("", (15, 15), 100, (), "covariate").sample(rng)
    assert analysed(X, y, **options).tables["shared"]["p"].item() > 0.01
    X += np.outer(options["covariates"]["covariate"] * y, rng.normal(size=100))
    result = analysed(X, y, **options)
    assert "is not the same in every group" in " ".join(result.to_dict()["cautions"])


def test_the_report_says_why_slopes_were_not_tested():
    page = replace(PAIRED, growth=True).result(np.random.default_rng(0)).to_html()
    assert "Whether the groups share it was not tested: the units are blocks." in page


@pytest.mark.parametrize("lost", [0, 3])
def test_units_that_hold_several_groups_are_the_blocks_of_a_two_way_manova(lost):
    rng = np.random.default_rng(0)
    site, y = np.delete(np.indices((10, 3)).reshape(2, -1), [0, 4, 8][:lost], axis=1)
    X = 10 * rng.normal(size=(10, 4))[site] + rng.normal(size=(len(y), 4)) + 0.4 * y[:, None]
    result = analysed(X, y, {"site": site}, unit="site", test="rao")

    def determinant(design):
        residuals = X - design @ linalg.lstsq(design, X, cond=1e-10)[0]
        return linalg.det(residuals.T @ residuals)

    wilks = determinant(np.c_[np.eye(10)[site], np.eye(3)[y]]) / determinant(np.eye(10)[site])
    assert result.tables["tests"]["wilks"][0] == pytest.approx(wilks)
    assert result.dimensionality.roots.n2 == pytest.approx(18 - lost)
    assert "with site as a block" in " ".join(repr(result).split())


def test_blocks_have_the_power_of_a_paired_test():
    assert BY_NAME["Power: 12 sites, each with both"].rate(60) > 0.9


def test_wide_blocks_get_a_permutation_test():
    rng, (site, y) = np.random.default_rng(0), np.indices((10, 2)).reshape(2, -1)
    X = 10 * rng.normal(size=(10, 60))[site] + rng.normal(size=(20, 60))
    assert not analysed(X, y, {"site": site}, unit="site").tests.differ
    assert analysed(X + y[:, None], y, {"site": site}, unit="site").tests.differ


def test_a_small_sample_gets_one_answer():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(30):
        result = analysed(*Groups((15, 15), 18, distance=1.6).sample(rng)[:2])
        alone = result.dimensionality.by_definition[""][0], result.tests.permutation.p_value
        assert result.dimensionality.p_values[0] == min(2 * min(alone), 1)
        differ = result.dimensionality.p_values[0] <= 0.05
        assert repr(result).startswith("The 2 groups differ" if differ else "There is no evidence")
        assert "A permutation test of whether" not in repr(result)
        verdicts.add(differ)
    assert verdicts == {True, False}


def test_the_summary_keeps_f_only_where_covariances_are_alike():
    X, y = crabs()
    result = bb.analyze(X.assign(g=y), group="g")
    assert "p_rao" in result.tables["tests"]
    assert "p_rao" not in repr(result)
    assert "quadratic" not in repr(result)
    even = frame(*groups(np.random.default_rng(0), (30, 30, 30)))
    assert "p_rao" in repr(bb.analyze(even, group="group"))


def test_chance_is_the_largest_prior_and_noise_scores_it():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [15, 85])
    tables = (pd.DataFrame({"x": rng.normal(size=100), "g": y}) for _ in range(100))
    records = [bb.analyze(table, group="g", test="rao").validation for table in tables]
    assert np.mean([each.accuracy for each in records]) == pytest.approx(0.5, abs=0.04)
    assert records[0].chance == 0.5
