"""A result is a value, and every entry point gives one model."""

import json
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import frame, groups

import burnaby as bb
from burnaby.validation import folds


def growing(sizes, p):
    X, y = groups(rng := np.random.default_rng(0), sizes, p, spread=0.4)
    return frame(X + 4 * rng.normal(size=(len(y), 1)), y)


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("unit", [None, "site"])
def test_a_result_pickles_and_outlives_its_file(tmp_path, monkeypatch, is_streamed, unit):
    if is_streamed:
        monkeypatch.setattr("burnaby.io.delimited.CHUNK_CELLS", 1_000)
        monkeypatch.setattr("burnaby.data.table.MOST_CELLS_HELD", 1_000)
    table = growing((200, 250, 300), 4).assign(site=np.arange(750) % 25)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    options = {"columns": "x0:x3", "ignore": bb.Growth(), "log": False, "unit": unit}
    first, second = (bb.analyze(path, group="group", **options) for _ in range(2))
    assert (first.gathered is not None) == is_streamed
    expected = first.to_html(), first.to_dict()
    path.unlink()
    again = pickle.loads(pickle.dumps(second))
    assert (again.to_html(), again.to_dict()) == expected
    assert_allclose(again.scores, again.model.scores(table))


def test_a_later_change_to_the_frame_changes_nothing():
    table = growing((20, 25, 30), 4)
    expected = bb.analyze(table, group="group").to_html()
    result = bb.analyze(table, group="group")
    table.iloc[:, :4] *= -3
    assert result.to_html() == expected


def test_a_file_that_grows_between_passes_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("burnaby.io.delimited.CHUNK_CELLS", 1_000)
    monkeypatch.setattr("burnaby.data.table.MOST_CELLS_HELD", 1_000)
    growing((300, 300), 4).to_csv(path := tmp_path / "t.csv", index=False)

    def choose_after_a_change(*arguments):
        path.write_text(path.read_text() + "1,2,3,4,0\n")
        return folds.choose_scheme(*arguments)

    monkeypatch.setattr("burnaby.analysis.choose_scheme", choose_after_a_change)
    with pytest.raises(bb.InputError, match="changed while"):
        bb.analyze(path, group="group")


@pytest.mark.parametrize("kind", [bb.InvariantLDA, bb.InvariantQDA])
@pytest.mark.parametrize(
    ("sizes", "p", "budget"),
    [((30, 40), 4, 5e10), ((12, 15), 60, 5e10), ((3_000, 4_000), 4, 5e10), ((3_000, 4_000), 4, 0)],
    ids=["ample", "wide", "long", "too slow for leave-one-out"],
)
def test_every_entry_point_gives_the_same_model(run, monkeypatch, kind, sizes, p, budget):
    monkeypatch.setattr(folds, "BUDGET", budget)
    table, rule = growing(sizes, p), "linear" if kind is bb.InvariantLDA else "quadratic"
    table["group"] = table["group"].map({0: "a", 1: "b"})
    X, y, options = table.iloc[:, :p], table["group"], {"log": False, "priors": "equal"}
    table.to_parquet("t.parquet")
    command = "--group", "group", "--no-log", "--ignore", "growth", "--rule", rule
    assert run("analyze", "t.parquet", *command, "--save", "m.json")[0] == 0
    models = [
        bb.analyze(table, group="group", ignore=bb.Growth(), rule=rule, **options).model,
        kind(bb.Growth(), **options).fit(X, y).model_,
    ]
    if len(y) < 100:  # of more rows, batches keep another sample
        halves = (
            kind(bb.Growth(), **options).partial_fit(X[:20], y[:20]).partial_fit(X[20:], y[20:])
        )
        lazy = dd.from_pandas(table, npartitions=3)
        on_dask = kind(bb.Growth(), **options).fit(lazy[list(X)], lazy["group"])
        models += [halves.model_, on_dask.model_]
    new, saved = X[:: len(X) // 20].copy(), bb.load("m.json")
    new.iloc[0, 0] = np.nan
    assert saved.classify(new)["typicality_a"].notna().all()
    for model in models:
        pd.testing.assert_frame_equal(model.classify(new), saved.classify(new), rtol=1e-6)
        assert_allclose(model.correction.values, saved.correction.values, rtol=1e-6, atol=1e-9)


def test_the_file_holds_the_shrinkage_and_loading_does_not_choose_it_again(tmp_path):
    model = bb.analyze(growing((12, 15), 20), group="group", rule="quadratic").model
    model.save(path := tmp_path / "m.json")
    record = json.loads(path.read_text())
    assert max(record["group_shrinkages"]) == model.rule.shrinkage
    path.write_text(json.dumps(record | {"shrinkage": 0.25, "group_shrinkages": [0.5, 0.75]}))
    rule = bb.load(path).rule
    assert [each.shrinkage for each in (rule.pooled, *rule.by_group)] == [0.25, 0.5, 0.75]


def test_a_weighted_fit_has_typicalities():
    table = growing((12, 15), 30)
    lda = bb.InvariantLDA().fit(table.iloc[:, :30], table["group"], np.arange(27) % 3)
    assert lda.model_.classify(table)["typicality_0"].notna().all()
