"""Each caution, word for word, and its absence from a sound analysis."""

import numpy as np
import pytest
from samples import frame, groups

import burnaby as bb


def cautions(table, **options):
    return bb.analyze(table, group="group", **options).to_dict()["cautions"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    return frame(*groups(rng, (30, 30), 4, spread=2))


def test_a_sound_analysis_has_none(table):
    assert cautions(table) == []


def test_a_label_that_may_be_a_group(table):
    labels = np.where(table.index % 10, np.array(["EU", "SA"])[table["group"]], "NA")
    assert cautions(table.assign(group=labels)) == [
        "Rows labelled 'NA' in 'group' were not given a group of their own. If they are groups, "
        "give exact_labels=True."
    ]


def test_groups_that_are_lost(table):
    table.loc[:1, ["group", "x0"]] = 2, np.nan
    table.loc[2:3] = np.nan, np.nan, np.nan, np.nan, 3
    assert cautions(table, incomplete="drop") == [
        "These groups were left out, as they have no measurements: 3.",
        "These groups were left out, as they have no complete row: 2.",
    ]


def test_a_column_computed_from_the_group(table, rng):
    mass = table["x0"] + table["x1"] + 0.3 * table["group"] + 0.01 * rng.normal(size=60)
    assert cautions(table.assign(mass=mass)) == [
        "Within groups, mass can be computed almost exactly from the other columns, and the small "
        "remainder separates the groups almost perfectly. If a formula that depends on the group "
        "was used, the result is circular: add exclude=['mass']."
    ]


def test_a_wild_value(table):
    table["x3"] = np.append(np.linspace(0, 1, 59), 50)
    assert cautions(table) == [
        "Row 60, column x3 is 50, which is 50 times the range of the other values away from them. "
        "If it is a code, give missing=50.0. Otherwise correct it, take logs, or leave out the "
        "column."
    ]


def test_a_covariate_with_no_effect(table, rng):
    assert cautions(table.assign(age=rng.normal(size=60)), ignore=bb.Covariate("age")) == []


def test_a_factor_nested_in_the_groups(table):
    site = np.arange(60) // 15
    table["x0"] += 5 * (site % 2)
    assert cautions(table.assign(site=site), ignore=bb.Factor("site")) == [
        "Each level of site lies within one group. If the levels are sites or animals, give it as "
        "the unit (unit=) instead of ignoring it."
    ]


def test_slopes_that_differ(table, rng):
    table["age"] = rng.normal(size=60)
    table["x0"] += 4 * table["age"] * table["group"]
    assert cautions(table, ignore=bb.Covariate("age")) == [
        "The effect of age is not the same in every group (p < 0.0001), so some of it remains in "
        "the comparison."
    ]


def test_accuracy_that_comes_from_the_nuisance(rng):
    y = np.arange(60) % 2
    age = rng.normal(size=60) + 10 * y
    table = frame(rng.normal(size=(60, 8)) + age[:, None], y, age=age)
    assert cautions(table, ignore=bb.Covariate("age")) == [
        "The accuracy may come from age itself, which can never be removed exactly. The test "
        "allows for that, and the accuracy does not."
    ]


def test_few_specimens(rng):
    assert cautions(frame(*groups(rng, (12, 12), 15, spread=2))) == [
        "There are few specimens for so many measurements, so the test may miss real dimensions. "
        "Fewer measurements would give it more power."
    ]


def test_accuracy_at_chance(rng):
    assert cautions(frame(*groups(rng, spread=0))) == [
        "Identification is not clearly better than chance. Do not rely on the rule."
    ]


def test_many_incomplete_rows(table):
    table.loc[::6, "x0"] = np.nan
    assert cautions(table, incomplete="drop") == [
        "10 incomplete rows were left out. The rest may not represent them."
    ]


def test_a_small_group(rng):
    assert cautions(frame(*groups(rng, (30, 30, 4), spread=3))) == [
        "These groups have fewer than five specimens: 2. min_group=5 leaves them out."
    ]
