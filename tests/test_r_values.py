"""Agreement with R 4.2.2, MASS 7.3-58.2, candisc 1.1.1, heplots 1.8.1 and CCP 1.2.

The values come from MASS::lda(x, g) and MASS::qda(x, g), each also with CV = TRUE;
candisc::candisc(lm(x ~ g)); CCP::p.asym(); summary(manova(x ~ g)); heplots::boxM(x, g); and
mahalanobis(). Bartlett's and Rao's p-values and the within-group structure are the textbook
formulas, evaluated in R. Crabs are in logs. For "size" and "growth", x is first multiplied by a
basis of the direction's complement, and leave-one-out estimates growth again in every fold.

The two penguin p-values near 1e-284 come from 50-digit arithmetic instead, because they magnify
the rounding in R's roots to 3e-9.
"""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import DATA, crabs, iris, penguins, same_axes

import burnaby as bb

R = json.loads((DATA / "r_values.json").read_text())
CASES = {
    "crabs": (crabs, {"log": True}),
    "size": (crabs, {"log": True, "ignore": bb.Size()}),
    "growth": (crabs, {"log": True, "ignore": bb.Growth(axis="principal")}),
    "iris": (iris, {}),
    "penguins": (penguins, {}),
}
UNESTIMATED = [name for name in CASES if name != "growth"]


def analysed(name, **more):
    load, options = CASES[name]
    X, y = load()
    return bb.analyze(X.assign(g=y), group="g", priors="proportional", **options, **more)


@pytest.mark.parametrize("name", CASES)
def test_canonical_variates(name):
    result, expected = analysed(name), R[name]
    assert_allclose(result.eigenvalues, expected["eigenvalues"], rtol=1e-9)
    raw = result.tables["coefficients"].iloc[:-1]
    assert_allclose(same_axes(raw, expected["coefficients"]), expected["coefficients"], rtol=1e-9)
    assert_allclose(result.tables["distances"] ** 2, expected["D2"], rtol=1e-9)
    for table in {"standardised", "structure", "total_structure", "centroids"} & set(expected):
        assert_allclose(
            same_axes(result.tables[table], expected[table]), expected[table], rtol=1e-9
        )


@pytest.mark.parametrize("name", UNESTIMATED)
def test_sequential_tests(name):
    tests = analysed(name, test="rao").dimensionality
    assert_allclose(tests.table["F"], R[name]["F"], rtol=1e-9)
    assert_allclose(tests.p_values, R[name]["rao_p"], rtol=1e-9)
    bartlett = analysed(name, test="bartlett").dimensionality
    assert_allclose(bartlett.p_values, R[name]["bartlett_p"], rtol=1e-9)


@pytest.mark.parametrize(("rule", "key"), [("linear", "lda"), ("quadratic", "qda")])
@pytest.mark.parametrize("name", CASES)
def test_posteriors(name, rule, key):
    (load, options), expected = CASES[name], R[name]
    X, y = load()
    result, rows = analysed(name, rule=rule), expected["rows"]
    assert_allclose(result.model.posteriors(np.asarray(X))[rows], expected[key], rtol=1e-9)
    left_out = bb.leave_one_out(X, y, rule=rule, **options)
    assert_allclose(left_out.posteriors[rows], expected[f"{key}_cv"], rtol=1e-9)
    assert left_out.n_errors == result.validation.n_errors == expected[f"{key}_cv_errors"]


def test_scores_follow_from_the_printed_coefficients_with_unit_variance():
    result, (X, y) = analysed("growth"), crabs()
    table = result.tables["coefficients"]
    scores = np.log(X) @ table.iloc[:-1] + table.iloc[-1]
    assert_allclose(result.scores, scores, atol=1e-9)
    residuals = scores - scores.groupby(y).transform("mean")
    assert_allclose(residuals.T @ residuals / 196, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("name", UNESTIMATED)
def test_manova_and_boxs_m(name):
    tables, expected = analysed(name).tables, R[name]
    for test, (*values, p) in expected["manova"].items():
        assert_allclose(tables["manova"].loc[test].iloc[:4], values, rtol=1e-9)
        tails = np.maximum([tables["manova"].loc[test, "p"], p], 1e-300)  # R's go subnormal
        assert_allclose(*np.log(tails), rtol=1e-9)
    assert_allclose(tables["box_m"][["chi2", "df", "p_chi2"]].iloc[0], expected["box"], rtol=1e-9)
