"""Two crossed factors."""

import json
import os
import pickle
from pathlib import Path

import effect_checks
import numpy as np
import pandas as pd
import pytest

import burnaby as bb
from burnaby.data import table as table_module

DATA = Path(__file__).parents[1] / "data"
CAR = json.loads((DATA / "two_factors.json").read_text())
CRABS = {"group": ["sp", "sex"], "columns": "FL:BD", "log": True}


def agrees_with_car(result, name):
    effects = result.tables["effects"]
    assert list(effects.index) == list(CAR[name])
    for effect, expected in CAR[name].items():
        assert effects["df"][effect] == expected["df"]
        assert effects["wilks"][effect] == pytest.approx(expected["wilks"], rel=1e-9)
        roots = result.tests.effects[effect].dimensionality.roots.values
        np.testing.assert_allclose(roots, expected["eigenvalues"], rtol=1e-9)


def test_the_crabs_agree_with_car():
    agrees_with_car(bb.analyze(bb.datasets.crabs(), **CRABS, test="rao"), "crabs_logs")


def test_unbalanced_penguins_agree_with_car_and_the_unsexed_are_unknowns():
    options = {"group": ["species", "sex"], "columns": "bill_length_mm:body_mass_g"}
    result = bb.analyze(DATA / "penguins.csv", **options, test="rao")
    agrees_with_car(result, "penguins_333_complete_rows")
    assert len(result.unknowns) == pd.read_csv(DATA / "penguins.csv")["sex"].isna().sum()


@pytest.mark.skipif("HOWELLS" not in os.environ, reason="HOWELLS gives the path of the table")
def test_howells_skulls_agree_with_car():
    options = {"columns": "GOL:ZYB", "where": "Population=NORSE,ZULU,BUSHMAN,AINU"}
    result = bb.analyze(os.environ["HOWELLS"], group=["Population", "Sex"], **options, test="rao")
    agrees_with_car(result, "howells_NORSE_ZULU_BUSHMAN_AINU_GOL_to_ZYB")


def residual_scatter(values, *designs):
    design = np.column_stack([pd.get_dummies(each).to_numpy(float) for each in designs])
    left = values - design @ np.linalg.lstsq(design, values)[0]
    return left.T @ left


def cells(sizes, rng, p=3):
    rows = [(a, b) for (a, b), n in sizes.items() for _ in range(n)]
    table = pd.DataFrame(rng.normal(size=(len(rows), p))).add_prefix("x")
    return table.assign(a=[a for a, _ in rows], b=[b for _, b in rows])


def test_an_empty_cell_is_named_and_the_tests_are_those_of_least_squares():
    sizes = {("p", "u"): 9, ("p", "v"): 14, ("q", "u"): 20, ("q", "v"): 7, ("r", "u"): 11}
    table = cells(sizes, np.random.default_rng(0))
    result = bb.analyze(table, group=["a", "b"], test="rao")
    X, a, b = table.iloc[:, :3].to_numpy(), table["a"], table["b"]
    error, additive = residual_scatter(X, a + b), residual_scatter(X, a, b)
    hypotheses = [residual_scatter(X, b) - additive, residual_scatter(X, a) - additive]
    wilks = [
        np.linalg.det(error) / np.linalg.det(error + h) for h in [*hypotheses, additive - error]
    ]
    np.testing.assert_allclose(result.effects["wilks"], wilks)
    assert list(result.effects["df"]) == [2, 1, 1]
    assert "There are no specimens of r:v." in " ".join(str(result).split())


def test_effects_that_the_cells_cannot_separate_are_named():
    rng = np.random.default_rng(0)
    nested = cells({("p", "u"): 9, ("p", "v"): 9, ("q", "w"): 9, ("q", "z"): 9}, rng)
    result = bb.analyze(nested, group=["a", "b"])
    assert list(result.effects["p"].notna()) == [False, True, False]
    answer = result.to_dict()["answer"][0]
    assert "The effect of a cannot be told from that of b" in answer
    claim = "the difference by a depends on b"
    assert f"Too many combinations have no specimens to tell whether {claim}" in answer
    assert "<h2" in result.to_html()


def test_the_answer_says_whether_one_difference_depends_on_the_other(run):
    run("demo", "--data", "crabs.csv")
    command = "analyze", "crabs.csv", "--group", "sp", "--group", "sex", "--columns", "FL:BD"
    code, out, _ = run(*command, "--log", "--ignore", "growth", "--json", "--report", "r.html")
    record = json.loads(out)
    assert (code, list(record["groups"])) == (0, ["B:F", "B:M", "O:F", "O:M"])
    assert "The difference by sp depends on sex (p <" in record["answer"][0]
    assert "--group sp --group sex" in Path("r.html").read_text()
    alone = bb.analyze("crabs.csv", **CRABS | {"group": "group"}, ignore=bb.Growth())
    np.testing.assert_allclose(record["eigenvalues"], alone.eigenvalues)


def test_a_strong_main_effect_changes_no_other_test():
    table = cells(
        {("p", "u"): 9, ("p", "v"): 30, ("q", "u"): 20, ("q", "v"): 7}, np.random.default_rng(1)
    )
    before = bb.analyze(table, group=["a", "b"]).effects
    table.loc[table["a"] == "p", "x0"] += 50
    after = bb.analyze(table, group=["a", "b"]).effects
    assert after["p"]["a"] < 0.001
    np.testing.assert_allclose(after["wilks"][1:], before["wilks"][1:])
    np.testing.assert_allclose(after["p"][1:], before["p"][1:], atol=0.1)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_streamed_file_gives_the_same_effects_and_characters(missing, monkeypatch, tmp_path):
    crabs = bb.datasets.crabs()
    crabs["RW"] = crabs["RW"].mask(np.random.default_rng(0).random(200) < missing)
    crabs.to_csv(path := tmp_path / "crabs.csv", index=False)
    held = bb.analyze(path, **CRABS, ignore=bb.Growth(), test="rao")
    monkeypatch.setattr(table_module, "MOST_CELLS_HELD", 10)
    streamed = pickle.loads(pickle.dumps(bb.analyze(path, **CRABS, ignore=bb.Growth(), test="rao")))
    for name in "effects", "characters", "differences":
        pd.testing.assert_frame_equal(streamed.tables[name], held.tables[name], rtol=1e-6)


def test_wide_data_get_permutation_tests_of_each_effect():
    sizes = {("p", "u"): 6, ("p", "v"): 9, ("q", "u"): 8, ("q", "v"): 7}
    table = cells(sizes, np.random.default_rng(0), 80)
    table.loc[table["b"] == "u", "x0":"x30"] += 2
    effects = bb.analyze(table, group=["a", "b"], folds=3).effects
    assert list(effects["p"] < 0.01) == [False, True, False]
    assert effects["wilks"].isna().all()


def test_merging_and_choosing_cells():
    crabs = bb.datasets.crabs()
    result = bb.analyze(crabs, **CRABS, merge=["blue=B", "male=M"], where="sp:sex!=O:F")
    assert list(result.model.labels) == ["O:male", "blue:F", "blue:male"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": ["sp", "sp"]}, "names 'sp' twice"),
        ({"group": ["sp", "sex", "group"]}, "one column or two, not 3"),
        ({"where": "sex=M"}, "has 'M' in 'sex'"),
        ({"merge": "x=Q,B"}, "No row has 'Q'"),
        ({"columns": "FL,RW,sex"}, "'sex' is the group"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(bb.InputError, match=message):
        bb.analyze(bb.datasets.crabs(), **CRABS | options)


def test_labels_that_would_be_confused_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(bb.InputError, match="would both be called 'p:q:r'"):
        bb.analyze(cells({("p:q", "r"): 9, ("p", "q:r"): 9}, rng), group=["a", "b"])
    table = cells({(a, b): 9 for a in "pqr" for b in "pv"}, rng)
    with pytest.raises(bb.InputError, match="'p' is a label in both"):
        bb.analyze(table, group=["a", "b"], merge="s=p,q")


def test_one_factor_gets_the_colours_and_the_other_the_markers():
    ax = bb.analyze(bb.datasets.crabs(), **CRABS).plot()
    looks = [(line.get_color(), line.get_marker()) for line in ax.get_legend().get_lines()]
    (blue, female), (orange, male) = looks[0], looks[3]
    assert looks == [(blue, female), (blue, male), (orange, female), (orange, male)]
    assert len(set(looks)) == 4


def test_levels_with_unbalanced_cells_unequal_spreads_and_growth():
    samples = 60
    *rejections, coverage = effect_checks.rates(
        effect_checks.Crossed(effect_checks.GROWING), samples
    )
    assert max(rejections) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / samples)
    assert coverage > 0.93
