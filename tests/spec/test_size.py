"""Size, where some columns are masses or were computed from others."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import DATA, crabs, iris, penguins, trained

import burnaby as bb
from burnaby.spec.powers import power_of

SIZE = "--group", "taxon", "--log", "--ignore", "size", "--json"
LENGTHS = ["leaf_l", "leaf_w", "bract_l", "bract_w"]


def test_a_mass_has_the_power_3(run):
    record = json.loads(run("analyze", DATA / "mass_column.csv", *SIZE)[1])
    assert record["n_dimensions"] == 0
    assert_allclose(np.ravel(record["tables"]["ignored"]["data"]), np.r_[1, 1, 1, 1, 3] / 13**0.5)
    assert "Powers of length: mass_g 3" in run("analyze", DATA / "mass_column.csv", *SIZE[:-1])[1]


def test_a_difference_that_growth_predicts_is_said_to_be(run):
    record = json.loads(run("analyze", DATA / "mass_column.csv", *SIZE, "--power", "MASS_g=1")[1])
    assert record["n_dimensions"] == 1
    assert "no more than growth predicts" in record["answer"][0]
    X, y = crabs()
    answer = bb.analyze(X.assign(g=y), group="g", log=True, ignore=bb.Size()).to_dict()["answer"]
    assert "growth" not in answer[0]


def test_scaling_a_specimen_changes_nothing():
    X, y = penguins()
    for size, names in (bb.Size(), X.columns), (bb.Size([1, 1, 1, 3]), list("abcd")):
        model = trained(X.set_axis(names, axis=1), y, size, log=True).model
        assert_allclose(model.posteriors(X.to_numpy() * [2, 2, 2, 8]), model.posteriors(X.values))


@pytest.mark.parametrize(
    ("power", "names"),
    [
        (3, ["body_mass_g", "Body Mass (g)", "bodyWeight", "liver_g", "vol (ml)", "V cm³", "Wt"]),
        (2, ["LeafArea", "section_mm2", "S [cm^2]"]),
        (0, ["cephalic index", "L/W", "n_petals", "angle (°)", "petal.number", "Fe %"]),
        (1, ["femur_ml", "M3Left", "UM2", "index finger length", "leaf_l", "Mg", "Tooth G", "rad"]),
        (1, ["ramus angle width", "NO3", "length (mm/10)", "masseter", "depth_mm_2"]),
    ],
)
def test_powers_from_names(power, names):
    assert {name: power_of(name) for name in names} == dict.fromkeys(names, power)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([*SIZE, "--power", "mas=3"], "no column 'mas'"),
        ([*SIZE, "--power", "mass_g"], "COLUMN=NUMBER"),
        ([*SIZE, "--power", "mass_g=nan"], "must be a number"),
        ([*SIZE, "--power", "leaf_l:mass_g=0"], "Every power"),
        (["--group", "taxon", "--power", "mass_g=3"], "goes with --ignore size"),
    ],
)
def test_bad_powers(run, options, cause):
    code, _, error = run("analyze", DATA / "mass_column.csv", *options)
    assert code == 2
    assert cause in error


@pytest.mark.parametrize("columns", [[*LENGTHS, "leaf_lw"], ["leaf_lw", *LENGTHS]])
def test_a_ratio_is_left_out_wherever_it_stands(columns):
    table = pd.read_csv(DATA / "ratio_column.csv")
    options = {"group": "taxon", "log": True, "ignore": bb.Size()}
    result = bb.analyze(table, columns=columns, **options)
    assert result.notices == [
        "Left out leaf_lw: it is computed from leaf_l, leaf_w, to within rounding."
    ]
    assert result.dimensionality.n_dimensions == 0
    assert_allclose(result.eigenvalues, bb.analyze(table, columns=LENGTHS, **options).eigenvalues)


@pytest.mark.parametrize("decimals", [3, 15])
def test_the_estimators_leave_out_a_ratio_too(decimals):
    X, y = crabs()
    more = X.assign(shape=(X["RW"] / X["CL"]).round(decimals))
    found, expected = (bb.InvariantLDA(bb.Size(), log=True).fit(Z, y) for Z in (more, X))
    assert_allclose(found.predict_proba(more), expected.predict_proba(X))


def test_percentages_have_one_dimension_fewer():
    result = bb.analyze(DATA / "percentages.csv", group="region")
    assert result.to_dict()["rank"] == 3
    assert "its sum with oleic, palmitic, linoleic is constant" in result.notices[0]


def test_rounded_aligned_coordinates_lose_four_dimensions():
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    mean = np.exp(2j * np.pi * np.sort(rng.random(8)))
    shapes = mean + 0.03 * rng.normal(size=(120, 8, 2)) @ [1, 1j]
    mean, shapes = mean - mean.mean(), shapes - shapes.mean(axis=1, keepdims=True)
    aligned = shapes / (shapes @ mean.conj())[:, None]
    assert trained(aligned.view(float).round(4), y).model.rule.space.rank == 12


@pytest.mark.parametrize("log", [True, False])
@pytest.mark.parametrize("load", [crabs, iris, penguins])
def test_no_real_column_is_taken_for_computed(load, log):
    X, y = load()
    assert trained(X, y, log=log).model.used == list(X)
    assert trained(X[::5], y[::5], log=log).model.used == list(X)


@pytest.mark.parametrize(
    "powers",
    [
        np.array([1, 1, 1, 3, 0]),
        pd.Series([1, 1, 1, 3, 0]),
        pd.Series({"d": 3, "a": 1, "b": 1, "c": 1, "spot": 0}),
        pd.Series({"d": 3}),
    ],
)
def test_powers_in_an_array_or_a_series(powers):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(3, 0.1, (40, 4)), columns=list("abcd"))
    options = {"group": "g", "log": True, "ignore": bb.Size(powers), "test": "rao"}
    table = table.assign(spot=rng.choice(["yes", "no"], 40), g=["A", "B"] * 20)
    found = bb.analyze(table, columns=[*"abcd", "spot"], **options)
    assert_allclose(found.model.rule.known, [[1, 1, 1, 3, 0]])
