"""Folds, units, intervals and stepwise selection."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import frame, groups, trained
from scipy import linalg, stats

import burnaby as bb


def test_k_fold_equals_refitting():
    X, y = groups(np.random.default_rng(0), (20, 25, 30), spread=0.4)
    result = bb.analyze(frame(X, y), group="group", folds=5, ignore=bb.Growth(), log=False)
    wrong = []
    for fold in range(5):
        out = np.arange(75) % 5 == fold
        model = trained(X[~out], y[~out], bb.Growth(), priors="equal").model
        wrong += list(np.flatnonzero(out)[model.predict(X[out]) != y[out]] + 1)
    doubtful = result.validation.doubtful
    assert result.validation.method == "5-fold"
    assert sorted(wrong) == [int(id) for id in doubtful.index[doubtful["misclassified"]]]


def test_intervals_are_wilsons():
    X, y = groups(np.random.default_rng(0), spread=0.4)
    for _, row in bb.analyze(frame(X, y), group="group").tables["accuracy"].iterrows():
        expected = stats.binomtest(int(row["correct"]), int(row["n"])).proportion_ci(
            method="wilson"
        )
        assert_allclose(row[["low", "high"]], expected)


def test_replicated_rows_count_once():
    X, y = groups(np.random.default_rng(0), spread=0.3)
    once = bb.analyze(table := frame(X, y), group="group", test="rao")
    table = table.assign(animal=[f"a{i}" for i in range(75)]).loc[np.tile(table.index, 4)]
    found = bb.analyze(table, group="group", unit="animal", test="rao")
    assert_allclose(found.dimensionality.p_values, once.dimensionality.p_values)
    assert_allclose(found.tests.pairwise, once.tests.pairwise)
    assert found.validation.n_errors == 4 * once.validation.n_errors
    assert_allclose(found.tables["accuracy"]["low"], once.tables["accuracy"]["low"], atol=0.01)


@pytest.mark.parametrize("ignore", [None, bb.Covariate("age")])
def test_units_keep_accuracy_at_chance_and_the_test_at_its_level(ignore):
    rng, unit, found = np.random.default_rng(0), np.repeat(np.arange(20), 5), []
    for _ in range(100):
        age = rng.normal(size=20)[unit]
        X = rng.normal(size=(20, 5))[unit] + 0.3 * rng.normal(size=(100, 5))
        table = frame(X + 5 * age[:, None] * bool(ignore), unit % 2, site=unit, age=age)
        options = {"group": "group", "columns": "x0:x4", "ignore": ignore, "test": "rao"}
        results = bb.analyze(table, **options), bb.analyze(table, unit="site", folds=5, **options)
        found.append([(r.validation.accuracy, r.dimensionality.n_dimensions) for r in results])
    naive, whole = np.mean(found, axis=0)
    assert (naive > [0.6, 0.6]).all()
    assert (whole < [0.53, 0.12]).all()


@pytest.mark.parametrize("k", [0, 1, 2])
def test_each_step_takes_the_column_with_the_least_wilks_lambda(k):
    X, y = groups(rng := np.random.default_rng(0), (40, 40, 40), 8, spread=0.7)
    B = rng.normal(size=(k, 8))

    def chosen(count):
        model = trained(X, y, bb.Directions(B) if k else None, select=count).model
        return set(model.rule.space.columns)

    def wilks(columns):
        Y = X[:, columns] @ (linalg.null_space(B[:, columns]) if k else np.eye(len(columns)))
        within = sum(np.cov(Y[y == j].T) * 39 for j in range(3))
        return linalg.det(within) / linalg.det(np.cov(Y.T) * 119)

    for count in k + 1, k + 2:
        before = chosen(count)
        best = min(set(range(8)) - before, key=lambda j, before=before: wilks([*before, j]))
        assert chosen(count + 1) == before | {best}


def test_selection_scores_at_chance_on_noise_and_leaves_the_tests_alone():
    rng, y, accuracies = np.random.default_rng(0), np.arange(60) % 2, []
    for _ in range(100):
        table = frame(rng.normal(size=(60, 40)), y)
        result = bb.analyze(table, group="group", select=True, folds=10, test="rao")
        accuracies.append([result.validation.accuracy, np.mean(result.model.predict(table) == y)])
    assert np.mean(accuracies, axis=0)[0] == pytest.approx(0.5, abs=0.06)
    assert np.mean(accuracies, axis=0)[1] > 0.65
    everything = bb.dimensionality(table.iloc[:, :40], y, method="rao")
    assert_allclose(result.dimensionality.p_values, everything.p_values)
    assert result.model.classify(table[result.model.used])["n_missing"].sum() == 0
