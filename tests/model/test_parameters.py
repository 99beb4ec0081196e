import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import crabs

import burnaby as bb


@pytest.mark.parametrize("kind", [bb.InvariantLDA, bb.InvariantQDA])
def test_a_summary_table_gives_the_fitted_rule_in_any_order(kind):
    X, y = crabs()
    by_group = np.log(X).groupby(y)
    each = {label: rows.iloc[:, ::-1].cov() for label, rows in by_group}
    covariance = each if kind is bb.InvariantQDA else sum(each.values()) / 4
    options = {"ignore": bb.Growth(), "log": True}
    model = bb.from_parameters(by_group.mean()[::-1], covariance, counts=by_group.size(), **options)
    fitted = kind(**options).fit(X, y).model_
    assert_allclose(model.posteriors(X.iloc[:, ::-1]), fitted.posteriors(X), atol=1e-9)
    pd.testing.assert_frame_equal(model.distances(), fitted.distances())


@pytest.mark.parametrize("costs", [None, [[0, 1], [5, 0]]])
def test_exact_error_rates_hold_wherever_specimens_lie_along_the_nuisance(costs):
    rng = np.random.default_rng(0)
    means, covariance, B = np.array([[0, 0, 0], [2, 1, 0]]), np.eye(3) + 0.5, np.ones((1, 3))
    model = bb.from_parameters(means, covariance, ignore=bb.Directions(B), priors=[0.7, 0.3])
    for group, rate in enumerate(model.error_rates(costs)):
        X = rng.multivariate_normal(means[group], covariance, 200_000)
        X += rng.exponential(10, (len(X), 1)) @ B
        assert abs(np.mean(model.predict(X, costs) != group) - rate) < 4 * np.sqrt(rate / len(X))


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [
        ([[1, 2], [2, 1]], "negative variance"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        (np.eye(3), "2 × 2"),
        ([np.eye(2)] * 3, "2 means but 3"),
    ],
)
def test_unusable_covariances(covariance, cause):
    with pytest.raises(bb.BurnabyError, match=cause):
        bb.from_parameters([[0, 0], [1, 2]], covariance)
