"""Codes, false zeros, slipped decimals, wrong units and near copies, and their lookalikes."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from samples import CRAB_COLUMNS, DATA, crabs, frame, iris, penguins

import burnaby as bb
from burnaby.data.arrays import rows_of
from burnaby.data.copies import near_copies
from burnaby.data.outliers import wild_value
from burnaby.errors import Cell, InputError, Option
from burnaby.spec.model_spec import ModelSpec

CASES = DATA / "cases"
Y = np.repeat([0, 1], 40)
needs_howells = pytest.mark.skipif("HOWELLS" not in os.environ, reason="needs Howells' crania")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def lengths(rng):
    return (rng.normal(50, 3, (80, 8)) + 4 * Y[:, None]).round(1)


def rows(X, y=Y, log=False):
    X = np.asarray(X, dtype=float)
    names = [f"x{j}" for j in range(X.shape[1])]
    return rows_of(X, y, ModelSpec.of(None, log), columns=names)


def followed(table, **options):
    """The error, and the analysis that its advice gives."""
    with pytest.raises(InputError) as caught:
        bb.analyze(table, **options)
    for option in caught.value.options:
        values = option.value if isinstance(option.value, list) else [option.value]
        options[option.name] = options.get(option.name, []) + values
    return caught.value, bb.analyze(table, **options)


def n_gaps(result):
    return (result.model.counts - result.tables["measured"]).sum(axis=None)


def test_a_code_among_counts():
    error, result = followed(CASES / "12_code_among_counts.csv", group="species")
    assert (error.cell, error.options) == (Cell(5, "rays"), [Option("missing", 9999)])
    assert n_gaps(result) == 1
    assert result.validation.accuracy > 0.9


def test_two_codes_do_not_hide_each_other():
    error, result = followed(CASES / "12_two_codes.csv", group="group")
    assert {option.value for option in error.options} == {99999, 999999}
    assert "Row 5, column FL is 999999." in error.cause
    assert "Row 72, column FL is 99999." in error.cause
    assert n_gaps(result) == 2
    assert result.validation.accuracy > 0.9


def test_codes_in_several_columns_are_one_error(lengths, rng):
    lengths[:, 0], lengths[:, 1] = rng.lognormal(3, 1, 80), rng.integers(0, 2, 80)
    lengths[3, 0], lengths[4:20, 1], lengths[21, 2], lengths[22, 2] = -9, 99, -999, 9999
    error, result = followed(frame(lengths, Y), group="group")
    assert {option.value for option in error.options} == {-9, 99, -999, 9999}
    assert n_gaps(result) == 19


def test_a_code_that_is_real_in_another_column_says_so(lengths):
    lengths[:, 1] += 47
    lengths[5, :2] = 99
    with pytest.raises(InputError, match="also blanks the same number in x1"):
        wild_value(rows(lengths))


def test_a_code_is_found_anywhere_in_a_long_batch(rng):
    X = rng.poisson(12, (60_000, 4)).astype(float)
    X[31_234, 2] = 999
    with pytest.raises(InputError) as caught:
        wild_value(rows(X, np.arange(60_000) % 3))
    assert caught.value.cell == Cell(31_235, "x2")


def test_two_absurd_values_that_are_not_known_codes(lengths):
    lengths[[3, 50], 0] = 123456, 654321
    error, result = followed(frame(lengths, Y), group="group")
    assert {option.value for option in error.options} == {123456, 654321}
    assert n_gaps(result) == 2


def test_a_few_rows_of_false_zeros_become_gaps(lengths):
    lengths[[2, 9, 60], 3:] = 0
    error, result = followed(frame(lengths, Y), group="group")
    assert (error.cell, error.options) == (Cell(3, "x3"), [Option("missing", 0)])
    assert n_gaps(result) == lengths[:3, 3:].size


@pytest.mark.parametrize("has_real_zeros", [False, True])
def test_false_zeros_cost_their_columns_rather_than_a_group_or_real_zeros(lengths, has_real_zeros):
    lengths[: 3 if has_real_zeros else 45, 4:] = 0
    if has_real_zeros:
        lengths[:, 0] = np.arange(80) * 7 % 5
    error, result = followed(frame(lengths, Y), group="group")
    assert error.options == [Option("exclude", ["x4", "x5", "x6", "x7"])]
    assert result.to_dict()["n"] == 80


def test_zeros_that_may_be_an_absent_structure_are_only_a_caution(lengths):
    lengths[::9, :2] = 0
    (caution,) = wild_value(rows(lengths))
    assert "9 rows, from row 1, there is a 0 in x0, x1" in caution


@needs_howells
def test_howells_unmeasured_radii_and_angles():
    error, result = followed(os.environ["HOWELLS"], group="Population", columns="GOL:TBA")
    assert len(error.options[0].value) == 11
    assert result.to_dict()["n"] == 2524
    assert 0.7 < result.validation.accuracy < 0.9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.poisson(2, (80, 30)),
        lambda rng: rng.integers(0, 2, (80, 30)),
        lambda rng: rng.integers(-1, 2, (80, 30)),
        lambda rng: rng.binomial(1, 0.02, (80, 30)),
        lambda rng: rng.negative_binomial(0.05, 0.003, (80, 3000)),
        lambda rng: rng.lognormal(0, 1.5, (80, 30)),
        lambda rng: np.where((x := rng.lognormal(0, 0.4, (80, 30))) < 0.8, 0, x),
        lambda rng: rng.normal(20, 1, (80, 6)) * Y[:, None],
    ],
    ids=["counts", "binary", "scores", "rare", "reads", "skewed", "trace", "lacking"],
)
def test_real_zeros_and_long_tails_are_not_refused(draw, rng):
    refusals = []
    for _ in range(10):
        try:
            wild_value(rows(draw(rng)))
        except InputError as error:
            refusals.append(error.cause)
    assert refusals == []


def test_a_group_with_zeros_in_many_columns_is_a_caution(lengths):
    lengths[:40, 2:] = 0
    (caution,) = wild_value(rows(lengths))
    assert Option("exclude", [f"x{j}" for j in range(2, 8)]) in caution.parts


def test_a_character_that_one_group_lacks_draws_nothing(lengths):
    lengths[:40, 0] = 0
    assert wild_value(rows(lengths)) == []


@pytest.mark.parametrize("log", [False, True])
def test_a_slipped_decimal(log):
    result = bb.analyze(CASES / "12_decimal_slip.csv", group="taxon", log=log)
    assert result.to_dict()["cautions"][0] == (
        "Row 10, column width is 1.884, about ten times too small. "
        "Check for a slipped decimal point."
    )


@pytest.mark.parametrize(
    ("factor", "words"), [(10, "ten times too large"), (0.01, "a hundred times too small")]
)
def test_a_slip_is_named_once_with_its_size(factor, words):
    X, y = crabs()
    X = X.to_numpy().copy()
    X[120, 2] *= factor
    (caution,) = wild_value(rows(X, y))
    assert caution.startswith("Row 121, column x2")
    assert words in caution


def test_a_juveniles_mass_is_no_slip(lengths):
    lengths[7] *= 0.46
    lengths[:, 0] = lengths[:, 1:].mean(axis=1) ** 3
    assert wild_value(rows(lengths)) == []


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("sample", [crabs, iris, penguins])
def test_clean_tables_draw_nothing(sample, log):
    assert wild_value(clean := rows(*sample(), log)) == []
    assert near_copies(clean) == []


def notices(X, y, new, **options):
    model = bb.analyze(X.assign(group=y), group="group", test="rao", **options).model
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.classify(new)
    return " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize("log", [False, True])
def test_every_wrong_unit_is_named_with_its_factor(log):
    X, y = crabs()
    found = notices(X, y, X.assign(FL=X["FL"] / 10, BD=X["BD"] * 1000), log=log)
    assert "FL (about 10 times too small); BD (about 1,000 times too large)" in found
    assert "exclude=['FL', 'BD']" in found
    assert f"exclude={CRAB_COLUMNS}" in notices(X, y, X / 10, log=log)
    assert "RW (about 2.5 times too small)" in notices(X, y, X.assign(RW=X["RW"] / 2.54), log=log)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("size", [0.45, 1.3, 1.8, 2.15, 2.54])
def test_animals_of_another_size_are_not_blamed_on_units(size, log):
    X, y = penguins()
    assert "unit" not in notices(X, y, X * size ** np.array([1, 1, 1, 3]), log=log)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("species", ["setosa", "versicolor", "virginica"])
def test_another_species_is_not_blamed_on_units(species, log):
    X, y = iris()
    assert "unit" not in notices(X[y != species], y[y != species], X[y == species], log=log)


@needs_howells
def test_howells_test_crania_have_two_wrong_units():
    table = pd.read_csv(path := os.environ["HOWELLS"])
    new = Path(path).with_name("howells_test.csv")
    if not new.exists():
        pytest.skip("needs Howells' test crania")
    found = notices(table.loc[:, "GOL":"OCF"], table["Population"], new)
    assert "wrong for WNB, SIS (about 10 times too large)." in found
    assert "far outside" not in found


def test_replicates_are_named_and_the_advice_removes_the_false_difference(rng):
    specimen = rng.permutation(np.repeat(np.arange(20), 4))
    X, y = rng.normal(20, 1, (20, 8))[specimen] + rng.normal(0, 0.05, (80, 8)), specimen % 2
    ids = pa.array([f"s{each}" for each in specimen])
    (caution,) = near_copies(replace(rows(X, y), ids=ids))
    assert caution.count(f"(s{specimen[0]})") >= 2
    assert Option("unit") in caution.parts
    table = frame(X, y, specimen=ids.to_pylist())
    plain = bb.analyze(table.drop(columns="specimen"), group="group")
    assert bb.analyze(table, group="group", unit="specimen").tests.p_value > plain.tests.p_value


def test_pasted_duplicates(lengths):
    again = np.r_[:80, 10:20]
    (caution,) = near_copies(rows(lengths[again], Y[again]))
    assert "row 11 and row 81; row 12 and row 82" in caution


@pytest.mark.parametrize("length", [2, 3, 5])
def test_noisy_replicates_are_betrayed_by_their_rhythm(length, rng):
    X = rng.normal(size=(80, 20)).repeat(length, axis=0) + rng.normal(0, 0.7, (80 * length, 20))
    (caution,) = near_copies(rows(X, Y.repeat(length)))
    assert "row 1 and row 2" in caution


@pytest.mark.parametrize("p", [1, 2, 3, 6, 200])
@pytest.mark.parametrize("n", [4, 14, 80, 600])
def test_distinct_specimens_are_no_copies(n, p, rng):
    for _ in range(5):
        sized = np.sort(rng.normal(size=n))[:, None] + rng.normal(0, 0.05, (n, p))
        for X in sized, rng.poisson(1, (n, p)), rng.lognormal(size=(n, p)), np.ones((n, p)):
            assert near_copies(rows(X, np.arange(n) * 2 // n)) == []


def test_one_group_that_was_entered_twice_draws_a_caution():
    table = pd.DataFrame(np.random.default_rng(0).normal(20, 1, (206, 6)), columns=list("abcdef"))
    table["group"] = np.repeat(["A", "B", "C"], [6, 100, 100])
    table = pd.concat([table.head(6), table], ignore_index=True)
    assert "near copies" in " ".join(bb.analyze(table, group="group").provenance.cautions)


def test_sources_that_each_vary_in_a_few_elements_are_no_copies(rng):
    source = np.arange(6).repeat(20)
    is_rich = (np.arange(8) - source[:, None]) % 8 < 3
    for _ in range(10):
        X = rng.normal(20, np.where(is_rich, 1, 0.1))
        assert near_copies(rows(X, source)) == []
    again = np.arange(120) // 2 * 2
    assert near_copies(rows(X[again] + rng.normal(0, 0.01, X.shape), source))


def test_one_of_very_many_signed_columns_may_end_on_minus_one():
    values = np.random.default_rng(0).normal(size=(12, 2_000)).round(3)
    values[:, 0] = np.append(-1, np.linspace(0.1, 2, 11))
    table = pd.DataFrame(values).add_prefix("v").assign(group=np.arange(12) % 2)
    assert len(bb.analyze(table, group="group", shrinkage=0.5).model.used) == 2_000
    table.loc[0, "v0"] = -99
    with pytest.raises(bb.InputError, match="v0 is -99"):
        bb.analyze(table, group="group")


def test_means_typed_under_the_table_are_refused(tmp_path):
    table = pd.read_csv(bb.datasets.CRABS)[["group", "FL", "RW", "CL", "CW", "BD"]]
    below = [table.groupby("group", as_index=False).agg(how).round(2) for how in ("mean", "std")]
    pd.concat([table, *below]).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(bb.InputError, match="rows above them: 202, 203, 204, 205"):
        bb.analyze(path, group="group")
    assert bb.analyze(path, group="group", drop_rows=range(202, 210)).model.counts.sum() == 200
