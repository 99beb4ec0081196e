import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import groups, trained
from scipy import linalg

import burnaby as bb

seeds = st.integers(0, 2**32 - 1)
rules = st.sampled_from(["linear", "quadratic"])


@given(seeds, st.integers(1, 3), rules)
def test_shifts_along_known_directions_change_no_posterior(seed, k, rule):
    """Rao's Lemmas 4c and 4d, on samples."""
    rng = np.random.default_rng(seed)
    (X, y), B = groups(rng), rng.normal(size=(k, 5))

    def shifted():
        return X + 20 * rng.exponential(size=(len(X), k)) * (1 + y[:, None]) @ B

    plain, moved = (trained(Z, y, bb.Directions(B), rule=rule).model for Z in (X, shifted()))
    assert_allclose(moved.posteriors(shifted()), plain.posteriors(X), atol=1e-8)


@given(seeds, rules, st.sampled_from([5, 20, 90]))
def test_shrunk_predictions_are_invariant_too(seed, rule, p):
    rng = np.random.default_rng(seed)
    (X, y), B = groups(rng, p=p, spread=0.2), rng.normal(size=(2, p))
    model = trained(X, y, bb.Directions(B), rule=rule, shrinkage=0.3).model
    moved = X + 20 * rng.normal(size=(len(X), 2)) @ B
    assert_allclose(model.posteriors(moved), model.posteriors(X), atol=1e-8)
    assert_allclose(model.scores(moved), model.scores(X), atol=1e-8)


@given(seeds, rules, st.sampled_from([5, 30, 90]))
def test_units_and_offsets_change_nothing(seed, rule, p):
    rng = np.random.default_rng(seed)
    (X, y), B, age = groups(rng, p=p, spread=0.3), rng.normal(size=(1, p)), rng.normal(size=75)
    X += np.outer(age, rng.normal(size=p))
    units = 10.0 ** rng.integers(-6, 7, size=p)
    other = (X + 1000 * rng.normal(size=p)) * units
    one = trained(X, y, [bb.Directions(B), bb.Covariate()], age, rule=rule).model
    two = trained(other, y, [bb.Directions(B * units), bb.Covariate()], 7 * age + 1e4, rule=rule)
    assert_allclose(two.model.posteriors(other), one.posteriors(X), atol=1e-7)
    assert_allclose(two.model.scores(other), one.scores(X), atol=1e-7)


@given(seeds)
def test_on_logs_units_change_neither_growth_nor_its_tests(seed):
    rng = np.random.default_rng(seed)
    X, y = groups(rng)
    X = np.exp((X + 5 * rng.normal(size=(75, 1))) / 20)
    one, two = (
        bb.dimensionality(Z, y, ignore=bb.Growth(), log=True, method="rao")
        for Z in (X, X * 10.0 ** rng.integers(-3, 4, size=5))
    )
    assert_allclose(one.p_values, two.p_values, rtol=1e-7)


def test_the_kinds_combine_in_order():
    """Known directions, then within-group slopes, then growth in what those leave."""
    rng = np.random.default_rng(0)
    (X, y), age, batch = groups(rng, p=8), rng.normal(size=75), rng.integers(3, size=75)
    Z = np.column_stack([age, batch == 1, batch == 2])
    X += 3 * Z @ rng.normal(size=(3, 8))
    ignore = [bb.Growth(axis="principal"), bb.Factor("batch"), bb.Size(), bb.Covariate("age")]
    model = trained(X, y, ignore, {"age": age, "batch": batch}, log=False).model

    indicators = np.eye(3)[y]
    B = np.vstack([np.ones(8), linalg.lstsq(np.hstack([Z, indicators]), X)[0][:3]])
    C = linalg.null_space(B)
    residuals = X - indicators @ linalg.lstsq(indicators, X)[0]
    C = C @ linalg.svd(residuals @ C)[2][1:].T
    assert_allclose(model.posteriors(X), trained(X @ C, y).model.posteriors(X @ C), atol=1e-9)


def test_directions_keep_their_leading_singular_vectors_and_match_by_name():
    rng = np.random.default_rng(0)
    (X, y), B = groups(rng), rng.normal(size=(4, 5))
    named = pd.DataFrame(B).add_prefix("x").iloc[:, ::-1]
    found = trained(X, y, bb.Directions(named, n_axes=2)).model
    expected = trained(X, y, bb.Directions(linalg.svd(B)[2][:2])).model
    assert_allclose(found.posteriors(X), expected.posteriors(X), atol=1e-10)
    with pytest.raises(bb.BurnabyError, match="no column x0"):
        trained(X, y, bb.Directions(named.drop(columns="x0")))


def test_a_covariate_without_effect_removes_nothing_unless_told_to():
    rng = np.random.default_rng(0)
    X, y = groups(rng)
    kept = [
        trained(X, y, bb.Covariate(), rng.normal(size=75)).fit.nuisance.n_slopes for _ in range(200)
    ]
    assert 0.01 < np.mean(kept) < 0.1
    assert trained(X, y, bb.Covariate(n_axes=1), rng.normal(size=75)).model.rule.space.rank == 4


def test_a_covariate_that_only_names_the_groups_is_refused():
    X, y = groups(np.random.default_rng(0))
    for term in bb.Covariate("depth"), bb.Factor("depth"):
        with pytest.raises(bb.BurnabyError, match="depth: it is constant within every group"):
            trained(X, y, term, {"depth": 0.1 * y})
