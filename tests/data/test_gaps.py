"""Fitting on specimens with gaps."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from samples import DATA, crabs, frame, groups, penguins
from scipy import optimize, stats

import burnaby as bb
from burnaby.core.em import Em
from burnaby.core.filling import IncompleteRows, Normals
from burnaby.data.arrays import rows_of
from burnaby.data.dataset import Dataset
from burnaby.data.gaps import completed
from burnaby.spec.model_spec import ModelSpec


def with_gaps(X, rng, share=0.2):
    """Every row keeps a measurement."""
    is_gap = rng.random(np.shape(X)) < share
    is_gap[is_gap.all(axis=1), 0] = False
    return np.where(is_gap, np.nan, X)


@pytest.fixture
def broken():
    rng = np.random.default_rng(0)
    X, y = groups(rng, (40, 50, 60), 4)
    return with_gaps(X, rng), y


def summary_of(X, y, **options):
    spec = ModelSpec.of(None, None, **options)
    return completed(Dataset.of(rows_of(X, y, spec), spec), spec.is_quadratic).summary


def direct_maximum(X, y, penalty):
    """Of the likelihood of the cells that are present, by a general search."""
    g, p = y.max() + 1, X.shape[1]
    patterns, kinds = np.unique(~np.isnan(X), axis=0, return_inverse=True)

    def unpacked(values):
        root = np.zeros((p, p))
        root[np.tril_indices(p)] = values[g * p :]
        return values[: g * p].reshape(g, p), root @ root.T

    def loss(values):
        means, covariance = unpacked(values)
        return penalty(covariance) - sum(
            stats.multivariate_normal(cov=covariance[np.ix_(seen, seen)])
            .logpdf((X - means[y])[kinds == k][:, seen])
            .sum()
            for k, seen in enumerate(patterns)
        )

    start = np.append(np.zeros(g * p), np.eye(p)[np.tril_indices(p)])
    return unpacked(optimize.minimize(loss, start, method="BFGS").x)


def test_em_finds_the_maximum_of_the_likelihood():
    """The penalty is the diagonal prior, and the step from n to n - g degrees of freedom."""
    rng = np.random.default_rng(1)
    X, y = groups(rng, (14, 16), 3)
    summary = summary_of(X := with_gaps(X, rng, 0.25), y)
    em = summary.gaps.em
    prior = np.diag(em.prior * em.normals.scale**2)

    def penalty(covariance):
        return (np.trace(np.linalg.solve(covariance, prior)) - np.linalg.slogdet(covariance)[1]) / 2

    means, covariance = direct_maximum(X, y, penalty)
    np.testing.assert_allclose(summary.moments.means, means, atol=2e-3)
    found = (summary.moments.within.matrix() + prior) / (summary.moments.dof + 1)
    np.testing.assert_allclose(found, covariance, atol=4e-3)


def test_the_prior_hardly_moves_a_sample_of_ordinary_size():
    rng = np.random.default_rng(2)
    X, y = groups(rng, (100, 100), 3)
    moments = summary_of(X := with_gaps(X, rng, 0.25), y).moments
    means, covariance = direct_maximum(X, y, lambda _: 0)
    errors = np.sqrt(covariance.diagonal() / 100)  # of a mean
    assert (np.abs(moments.means - means) < errors / 20).all()
    np.testing.assert_allclose(moments.within.matrix() / 200, covariance, atol=0.01)


def test_complete_rows_never_meet_em():
    X, y = crabs()
    table = X.assign(group=y)
    used, dropped = (bb.analyze(table, group="group", incomplete=how) for how in ("use", "drop"))
    assert used.fit.summary.gaps is None
    assert used.to_dict() == dropped.to_dict()


def test_drop_gives_the_analysis_of_the_complete_rows():
    rng = np.random.default_rng(0)
    X, y = groups(rng)
    table = frame(with_gaps(X, rng, 0.05), y)
    dropped = bb.analyze(table, group="group", incomplete="drop")
    alone = bb.analyze(table.dropna(), group="group")
    np.testing.assert_array_equal(dropped.eigenvalues, alone.eigenvalues)
    assert bb.analyze(table, group="group").model.counts.sum() == len(table)


def test_gaps_that_depend_on_size_leave_the_means_unbiased():
    """Small crabs lose a measurement, so the mean of those that have it is too large."""
    X, y = crabs()
    X = np.log(X.to_numpy())
    broken = X.copy()
    broken[X[:, 2] < np.median(X[:, 2]), 0] = np.nan
    truth = pd.Series(X[:, 0]).groupby(y).mean()
    assert (pd.Series(broken[:, 0]).groupby(y).mean() - truth).min() > 0.1
    np.testing.assert_allclose(bb.InvariantLDA().fit(broken, y).means_[:, 0], truth, atol=0.015)


@pytest.mark.parametrize("kind", [bb.InvariantLDA, bb.InvariantQDA, bb.InvariantRDA])
@pytest.mark.parametrize("ignore", [None, bb.Size(), bb.Growth()])
def test_every_rule_is_nearly_as_good_as_on_whole_crabs(kind, ignore):
    X, y = crabs()
    broken = with_gaps(X, np.random.default_rng(3), 0.15)
    whole, found = (kind(ignore, log=True).fit(each, y) for each in (X.to_numpy(), broken))
    assert found.score(X.to_numpy(), y) > whole.score(X.to_numpy(), y) - 0.03


def test_a_broken_row_gets_the_rule_of_the_columns_that_it_has():
    X, y = crabs()
    X = X.to_numpy()
    broken = X.copy()
    broken[:, [0, 3]] = np.nan
    whole, fewer = (bb.InvariantLDA(shrinkage=0).fit(each, y) for each in (X, X[:, [1, 2, 4]]))
    np.testing.assert_allclose(whole.predict_proba(broken), fewer.predict_proba(X[:, [1, 2, 4]]))
    np.testing.assert_allclose(whole.predict_proba(np.full((1, 5), np.nan)), [whole.priors_])


def test_a_missing_covariate_or_level_keeps_its_row():
    table = pd.read_csv(DATA / "penguins.csv").dropna(subset="body_mass_g")
    assert table["sex"].isna().sum() == 9
    table.loc[table.index[::7], "body_mass_g"] = np.nan
    options = {"group": "species", "columns": list(penguins()[0].columns[:3])}
    options["ignore"] = [bb.Factor("sex"), bb.Covariate("body_mass_g")]
    found, dropped = (bb.analyze(table, incomplete=how, **options) for how in ("use", "drop"))
    assert found.model.counts.sum() == len(table) > dropped.model.counts.sum()
    assert found.ignored.loadings.iloc[:, 0] @ dropped.ignored.loadings.iloc[:, 0] > 0.99


def test_columns_that_cannot_be_estimated_are_named_and_cost_no_rows(broken):
    X, y = broken
    rng = np.random.default_rng(4)
    lacking = np.where(y == 1, np.nan, rng.normal(size=len(y)))
    sparse = np.where(np.arange(len(y)) % 25, np.nan, rng.normal(size=len(y)))
    found = bb.analyze(frame(X, y, lacking=lacking, sparse=sparse), group="group")
    assert found.provenance.unused == {
        "too seldom measured": ["sparse"],
        "not measured in a whole group": ["lacking"],
    }
    expected = bb.analyze(frame(X, y), group="group")
    np.testing.assert_allclose(found.eigenvalues, expected.eigenvalues, rtol=1e-3)
    assert found.model.used == expected.model.used


def test_a_tiny_group_does_not_cost_a_column_and_draws_a_caution(broken):
    X, y = broken
    table = frame(np.vstack([X, [[np.nan, 1, 2, 3], [np.nan, 2, 2, 1]]]), np.append(y, [3, 3]))
    found = bb.analyze(table, group="group")
    assert len(found.model.used) == 4
    assert "never taken in 3" in " ".join(found.to_dict()["cautions"])


def test_a_search_that_does_not_settle_names_the_sparse_columns(broken, monkeypatch):
    X, y = broken
    X[::2, 2] = np.nan
    monkeypatch.setattr("burnaby.core.em.MOST_STEPS", 2)
    with pytest.raises(bb.InputError, match=r"do not settle.*x2") as error:
        bb.analyze(frame(X, y), group="group")
    assert error.value.options[0].value == ["x2"]


def test_batches_and_dask_give_the_fit_of_all_the_rows(broken):
    X, y = broken
    expected = bb.InvariantLDA(shrinkage=0).fit(X, y)
    batched = bb.InvariantLDA(shrinkage=0)
    for part in np.array_split(np.arange(len(y)), 4):
        batched.partial_fit(X[part], y[part])
    lazy = bb.InvariantLDA(shrinkage=0).fit(da.from_array(X, (40, 4)), da.from_array(y, 40))
    for found in batched, lazy:
        np.testing.assert_allclose(found.coef_, expected.coef_, rtol=1e-8)


def test_a_streamed_file_gives_the_results_of_memory(tmp_path, monkeypatch):
    rng = np.random.default_rng(5)
    X, y = groups(rng, (300, 350, 400), 4)
    frame(with_gaps(X, rng), y).sample(frac=1, random_state=0).to_csv(
        path := tmp_path / "long.csv", index=False
    )
    held = bb.analyze(path, group="group", test="rao")
    monkeypatch.setattr("burnaby.io.delimited.CHUNK_CELLS", 2_000)
    monkeypatch.setattr("burnaby.data.table.MOST_CELLS_HELD", 1_000)
    streamed = bb.analyze(path, group="group", test="rao")
    path.unlink()
    streamed = pickle.loads(pickle.dumps(streamed))
    assert streamed.gathered
    np.testing.assert_allclose(streamed.eigenvalues, held.eigenvalues, rtol=1e-8)
    for name in "tests", "pairwise":
        pd.testing.assert_frame_equal(streamed.tables[name], held.tables[name], rtol=1e-6)
    assert streamed.validation.accuracy == pytest.approx(held.validation.accuracy, abs=0.01)


def test_leave_one_out_runs_em_again():
    rng = np.random.default_rng(6)
    X, y = groups(rng, (15, 15), 3)
    X = with_gaps(X, rng)
    found = bb.leave_one_out(X, y, priors="equal", shrinkage=0).posteriors
    refits = [
        bb.InvariantLDA(priors="equal", shrinkage=0)
        .fit(np.delete(X, i, axis=0), np.delete(y, i))
        .predict_proba(X[i : i + 1])[0]
        for i in range(len(y))
    ]
    fitted = bb.InvariantLDA(priors="equal", shrinkage=0).fit(X, y).predict_proba(X)
    # A fold keeps the prior of the whole, so it is not quite a fit from nothing.
    assert np.abs(found - refits).max() < np.abs(fitted - refits).max() / 10


def test_the_model_and_the_result_keep_the_gaps(broken, tmp_path):
    table = frame(*broken)
    found = pickle.loads(pickle.dumps(bb.analyze(table, group="group")))
    found.model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(
        bb.load(tmp_path / "model.json").classify(table), found.model.classify(table)
    )
    counts = table.groupby("group").count().T
    np.testing.assert_array_equal(found.tables["measured"], counts)
    page = found.to_html()
    assert all(text in page for text in ("figure-gaps", "EM algorithm", "That assumes"))


def test_each_measurement_is_tested_on_the_specimens_that_have_it(broken):
    X, y = broken
    found = bb.analyze(frame(X, y), group="group").tables["variables"]
    expected = stats.f_oneway(*(X[y == k] for k in range(3)), nan_policy="omit")
    np.testing.assert_allclose(found["F"], expected.statistic)


@pytest.mark.parametrize("n_covariances", [1, 3])
def test_rows_with_few_gaps_or_many_get_their_conditional_moments(n_covariances):
    rng, q = np.random.default_rng(0), 7
    roots = rng.normal(size=(n_covariances, 12, q))
    normals = Normals(rng.normal(size=(3, q)), np.ones(q), roots.mT @ roots, np.zeros((0, q)))
    rows, codes, weights = rng.normal(size=(60, q)), np.arange(60) % 3, rng.random(60)
    rows[rng.random(rows.shape) < rng.random((60, 1))] = np.nan
    filled, unseen = IncompleteRows(rows, codes, weights).filled(normals, 3)
    expected = np.zeros((3, q, q))
    for row, found, k, weight in zip(rows, filled, codes, weights, strict=True):
        gap, covariance = np.isnan(row), normals.covariances[k % n_covariances]
        slopes = np.linalg.solve(covariance[~gap][:, ~gap], covariance[~gap])
        mean = normals.means[k] + (row - normals.means[k])[~gap] @ slopes
        np.testing.assert_allclose(found, mean, atol=1e-10)
        expected[k] += weight * (covariance - covariance[:, ~gap] @ slopes)
    np.testing.assert_allclose(unseen, expected, atol=1e-9)


def test_one_group_of_many_does_not_cost_a_column():
    X, y = groups(np.random.default_rng(0), (6,) * 25)
    X[y == 0, 0] = np.nan
    assert len(bb.analyze(frame(X, y), group="group").model.used) == X.shape[1]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_search_that_runs_away_stops_before_it_overflows():
    rows = np.random.default_rng(0).normal(size=(8, 2))
    rows[:6, 0] = np.nan
    incomplete = IncompleteRows(rows, np.arange(8))  # groups of one leave no degrees of freedom
    first = Em.first(np.zeros((8, 2)), np.ones(2), False, False)
    with pytest.raises(bb.InputError, match="do not settle"):
        first.converged(lambda normals: incomplete.expected(normals, False))
