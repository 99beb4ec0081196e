"""Identifying new specimens: gaps, typicality, composition and equations."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import CRAB_COLUMNS, crabs, frame, groups, trained
from scipy import stats

import burnaby as bb
from burnaby.model import composition

CRABS = bb.datasets.crabs()


def crab_model(**options):
    options = {"log": True, "ignore": bb.Growth(), "test": "rao"} | options
    return bb.analyze(CRABS, group="group", columns="FL:BD", **options).model


@pytest.mark.parametrize("rule", ["linear", "quadratic"])
def test_an_incomplete_specimen_equals_a_model_of_its_columns(rule):
    X, y = groups(rng := np.random.default_rng(0), p=6, spread=0.6)
    B, new = rng.normal(size=(2, 6)), rng.normal(size=(80, 6))
    new[rng.random(new.shape) < 0.35] = np.nan
    found = trained(X, y, bb.Directions(B), rule=rule).model.classify(new)
    assert found["n_missing"].tolist() == np.isnan(new).sum(axis=1).tolist()
    assert found["predicted"].isna().tolist() == (found["n_missing"] > 3).tolist()
    assert found["CV1"].isna().tolist() == (found["n_missing"] > 3).tolist()
    for row in np.flatnonzero(found["n_missing"] <= 3):
        has = ~np.isnan(new[row])
        alone = trained(X[:, has], y, bb.Directions(B[:, has]), rule=rule).model
        assert_allclose(
            found.filter(like="posterior").iloc[row], alone.posteriors(new[row, has])[0]
        )


@pytest.mark.parametrize("kind", ["plain", "gap", "quadratic", "growth", "covariate"])
@pytest.mark.slow
def test_true_members_have_uniform_typicalities(kind):
    rng, y, values = np.random.default_rng(0), np.repeat([0, 1], 18), []
    ignore = {"growth": bb.Growth(), "covariate": bb.Covariate()}.get(kind)
    for _ in range(600):
        size = np.append(rng.normal(size=36), 4)  # the new specimen is far larger than the rest
        X = rng.normal(size=(37, 4)) + (8 * size[:, None] if ignore else 0)
        X[-1, 0] *= np.nan if kind == "gap" else 1
        rule = "quadratic" if kind == "quadratic" else "linear"
        model = trained(X[:-1], y, ignore, size[:-1], rule=rule).model
        values.append(model.classify(X[-1:])["typicality_0"][0])
    assert stats.kstest(values, "uniform").pvalue > 0.001


@pytest.mark.slow
def test_a_shrunk_rule_ranks_among_cross_validated_distances():
    rng, values = np.random.default_rng(0), []
    for _ in range(20):
        X, y = groups(rng, (60, 60), 70)
        model = bb.analyze(frame(X[::2], y[::2]), group="group", folds=10).model
        found = model.classify(X[1::2])
        values += found.filter(like="typicality").to_numpy()[np.arange(60), y[1::2]].tolist()
    assert_allclose(np.quantile(values, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.06)
    with pytest.warns(UserWarning, match="far outside"):
        assert model.classify(X[:1] + 30)["atypical"][0]


def test_columns_match_by_name():
    model, new = crab_model(), CRABS.iloc[::20]
    expected = model.classify(new[CRAB_COLUMNS])
    assert expected.index.equals(new.index)
    shuffled = model.classify(new.iloc[:, ::-1].rename(columns=str.lower))
    pd.testing.assert_frame_equal(shuffled.drop(columns="id"), expected.drop(columns="id"))
    with pytest.raises(ValueError, match="no column 'CW'"):
        model.classify(new.drop(columns="CW"))
    assert model.classify(new.drop(columns="CW"), exclude="CW")["n_missing"].eq(1).all()
    assert model.classify(dict(new.iloc[0]))["predicted"][0] == expected["predicted"][0]


def test_a_specimen_from_no_group_is_flagged_and_a_wrong_unit_is_named():
    with pytest.warns(UserWarning, match=r"unit looks wrong for RW \(about 1e\+30 times"):
        found = crab_model().classify(CRABS.assign(RW=CRABS["RW"] * 1e30))
    assert found["atypical"].all()
    assert_allclose(found.filter(like="posterior").sum(axis=1), 1)
    assert crab_model().classify(CRABS)["atypical"].mean() < 0.03


def test_unlabelled_rows_are_classified_and_not_fitted(run, tmp_path):
    table = CRABS.assign(group=CRABS["group"].mask(CRABS.index % 10 == 0))
    table.to_csv(tmp_path / "t.csv", index=False)
    record = json.loads(run("analyze", tmp_path / "t.csv", "--group", "group", "--json")[1])
    assert (record["n"], len(record["groups"])) == (180, 4)
    expected = bb.analyze(table.dropna(), group="group").model.predict(table[::10])
    assert [row[0] for row in record["tables"]["unknowns"]["data"]] == expected.tolist()
    assert sum(row[0] for row in record["tables"]["composition"]["data"]) == pytest.approx(1)


def test_groups_that_differ_in_size_keep_their_difference_in_shape():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 200)
    size = rng.normal(size=400) + 6 * y
    X = size[:, None] + np.outer(y, [1.5, -1.5, 0]) + 0.5 * rng.normal(size=(400, 3))
    result = bb.analyze(frame(X, y, length=size), group="group", ignore=bb.Covariate("length"))
    assert result.tables["distances"].iloc[0, 1] == pytest.approx(np.sqrt(4.5) / 0.5, rel=0.1)


def test_a_mixture_is_estimated_without_the_bias_of_counting(monkeypatch):
    monkeypatch.setattr(composition, "DRAWS", 60)
    rng, means, found = np.random.default_rng(0), np.array([[0, 0], [1.5, 0]]), []
    for _ in range(40):
        y = np.repeat([0, 1], 150)
        model = trained(means[y] + rng.normal(size=(300, 2)), y, priors="equal").model
        catch = means[(rng.random(1000) < 0.1).astype(int)] + rng.normal(size=(1000, 2))
        found.append(model.composition(catch).iloc[1])
    found = pd.DataFrame(found)
    assert found["share"].mean() == pytest.approx(0.1, abs=0.02)
    assert found["assigned"].mean() > 250
    assert ((found["low"] < 0.1) & (found["high"] > 0.1)).mean() >= 0.85


def test_a_widely_spread_group_keeps_its_share(monkeypatch):
    monkeypatch.setattr(composition, "DRAWS", 2)
    rng = np.random.default_rng(0)

    def sample(*sizes):
        y = np.repeat([0, 1], sizes)
        return frame(rng.normal(size=(len(y), 2)) * (1 + y[:, None]) + 1.5 * y[:, None], y)

    model = bb.analyze(sample(6000, 3000), group="group").model
    assert model.composition(sample(4000, 2000))["share"][1] == pytest.approx(1 / 3, abs=0.025)


def evaluate(formula, table):
    return eval(formula, {"LN": np.log}, dict(table.items()))


@pytest.mark.parametrize("priors", ["equal", "F=0.8,M=0.2"])
def test_the_printed_equation_and_cutoff_reproduce_the_predictions(run, tmp_path, priors):
    options = "--columns", "FL:BD", "--log", "--ignore", "growth", "--priors", priors
    saved = tmp_path / "m.json"
    out = run("analyze", bb.datasets.CRABS, "--group", "sex", *options, "--save", saved)[1]
    scores = evaluate(re.search("Score = (.*)", out)[1], CRABS)
    high, cutoff, low = re.search(r"to (\w) if the score is above (\S+), .* to (\w)", out).groups()
    assert (np.where(scores > float(cutoff), high, low) == bb.load(saved).predict(CRABS)).all()


def test_the_printed_functions_reproduce_the_posteriors_despite_an_offset(run, tmp_path):
    X, y = crabs()
    (table := X + 1e6).assign(g=y).to_csv(tmp_path / "t.csv")
    out = run("analyze", tmp_path / "t.csv", "--group", "g", "--equations")[1]
    values = np.exp([evaluate(each, table) for each in re.findall(r"(?m)^[BO][FM] = (.*)", out)])
    expected = trained(table, y).model.posteriors(table)
    assert_allclose((values / values.sum(axis=0)).T, expected, atol=1e-3)


def test_every_output_has_a_row_for_each_row_and_text_stays_text(run, tmp_path):
    ids = ["=1+1", "{=A1}", "@x", "-1", "<r>é</r>", "http://a.example"]
    labels = CRABS["group"].replace("BM", "=2+2")
    model, new = tmp_path / "m.json", tmp_path / "new.csv"
    bb.analyze(CRABS.assign(group=labels), group="group").model.save(model)
    table = CRABS[CRAB_COLUMNS][20:26].assign(id=ids)
    table.iloc[1, :5] = np.nan
    table.to_csv(new, index=False)
    records = json.loads(run("classify", model, new, "--json")[1])
    assert [each["id"] for each in records] == ids
    assert [each["predicted"] for each in records[:3]] == ["=2+2", None, "=2+2"]
    assert (records[1]["n_missing"], records[1]["posterior"]["BF"]) == (5, None)
    for suffix in "csv", "xlsx", "json":
        assert run("classify", model, new, "--output", tmp_path / f"out.{suffix}")[0] == 0
    assert json.loads((tmp_path / "out.json").read_text()) == records
    text = pd.read_csv(tmp_path / "out.csv")
    assert text["id"].tolist() == ["'=1+1", "{=A1}", "'@x", *ids[3:]]
    assert text["predicted"][0] == "'=2+2"
    assert text["posterior_BF"][0] == pytest.approx(records[0]["posterior"]["BF"])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx")["specimens"]["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(id, "s") for id in ids]
    assert "too little measured" in run("classify", model, new)[1]
    assert "=2+2" in run("classify", model, new, "--composition")[1]


def test_a_column_computed_from_the_group_is_named():
    X, y = groups(rng := np.random.default_rng(0), (50, 50))
    table = frame(X, y, mass=X[:, :3].sum(axis=1) + 0.3 * y + 0.01 * rng.normal(size=100))
    assert "exclude=['mass']" in " ".join(bb.analyze(table, group="group").notices)
