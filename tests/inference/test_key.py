"""What the search for a key finds, and how it is scored."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from keys import CRABS, LINE, first, keyed, noise, printed
from samples import CRAB_COLUMNS, frame, groups

import burnaby as bb
from burnaby.report.key import key_table


@pytest.mark.parametrize("priors", [(0.5, 0.5), (0.8, 0.2)])
def test_no_character_and_cutoff_does_better(priors):
    X, y = groups(np.random.default_rng(1), (30, 45), spread=0.5)
    X = (X + 10).round(1)
    weights = (np.array(priors) / np.bincount(y))[y]

    def best(values):
        values = values.round(10)
        right = [weights @ ((values > cut) == y) for cut in np.unique(values)[:-1]]
        return max(max(right), 1 - min(right))

    ratios = sorted((best(X[:, i] / X[:, j]) for i, j in combinations(range(5), 2)), reverse=True)
    expected = [max(map(best, X.T)), *ratios[:3]]
    for line in keyed(table := frame(X, y), priors=dict(enumerate(priors))).lines:
        asked = line.question
        values = table[asked.numerator] / table.get(asked.denominator, 1)
        calls = np.where(values > asked.cutoff, *asked.above, *asked.below)
        assert weights @ (calls == y) == pytest.approx(expected[line.rank])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (CRABS.sort_values("sex"), {"log": True, "ignore": bb.Growth()}),
        (noise(np.random.default_rng(0), (100, 100), 3).rename(columns={"group": "sex"}), {}),
    ],
)
def test_the_accuracy_is_that_of_keys_made_without_each_fold(table, options):
    """The nuisance is estimated again too. Each group's rows are dealt to the folds in turn."""
    by_rank, of_first = np.zeros(4), 0
    for fold in range(5):
        held = table.iloc[fold::5]
        for place, line in enumerate(keyed(table.drop(held.index), "sex", **options).lines):
            asked = line.question
            values = held[asked.numerator] / held.get(asked.denominator, 1)
            calls = np.where(values.round(10) > asked.cutoff, *asked.above, *asked.below)
            by_rank[line.rank] += (right := (calls == held["sex"]).sum())
            of_first += 0 if place else right
    lines = keyed(table, "sex", **options).lines
    expected = [of_first, *(by_rank[line.rank] for line in lines[1:])]
    assert [200 * line.score.accuracy for line in lines] == pytest.approx(expected)


def test_noise_scores_at_chance():
    rng = np.random.default_rng(0)
    keys = [keyed(noise(rng, (12, 12, 12))) for _ in range(25)]
    lines = [np.mean([line.score.accuracy for line in key.lines]) for key in keys]
    for found, chance in (lines, 1 / 2), ([key.score.accuracy for key in keys], 1 / 3):
        assert abs(np.mean(found) - chance) < 3 * np.std(found, ddof=1) / 5
    assert np.mean([key.score.correct / key.score.called for key in keys]) > 0.5


def test_replicates_are_held_out_together():
    animals = noise(np.random.default_rng(0), (15, 15), 30).rename_axis("animal").reset_index()
    table = animals.loc[animals.index.repeat(5)].reset_index(drop=True)
    whole = keyed(table, unit="animal").lines[0].score
    split = keyed(table.drop(columns="animal")).lines[0].score
    assert split.low > 0.5 > whole.low
    assert whole.accuracy * 30 == pytest.approx(round(whole.accuracy * 30))


def test_a_rarely_measured_column_does_not_win_by_luck():
    table = noise(np.random.default_rng(0), (40, 40), 2)
    table["x0"] += 0.15 * table["group"]
    table["x2"] = (table["x1"] * (1 + table["group"])).where(table.index % 8 == 0)
    assert "x2" not in first(keyed(table))


def test_size_is_left_out_where_it_can_be_and_owned_up_to_where_not():
    rng = np.random.default_rng(0)
    table = noise(rng, (60, 60, 60), 4)
    sizes = np.exp(0.2 * rng.normal(size=180) + table["group"])
    table.iloc[:, :4] = table.iloc[:, :4].mul(sizes, axis=0)
    key = keyed(table, log=True, ignore=bb.Size({"x3": 3, "x0": 1}))
    for asked in [each.question for each in key.couplets + key.lines if getattr(each, "rank", 1)]:
        assert {asked.numerator, asked.denominator} <= {"x0", "x1", "x2"}
        assert asked.drift == asked.confounded == 0
    single = keyed(table, log=True, ignore=bb.Size()).lines[3]
    assert single.rank == 0
    assert single.question.confounded == pytest.approx(1, abs=0.05)
    assert single.question.drift == pytest.approx(2 * np.hypot(0.2, 0.05), abs=0.05)


@pytest.mark.parametrize("log", [False, True])
def test_a_character_that_follows_a_covariate_gives_way(log):
    rng = np.random.default_rng(0)
    table = noise(rng, (100, 100), 3)
    table["age"] = rng.normal(size=200) + 4 * table["group"]
    table["x0"] += 5 + 0.3 * table["age"]
    table["x1"] += 0.25 * table["group"]
    assert "x0" in first(keyed(table, log=log))
    key = keyed(table, log=log, ignore=bb.Covariate("age"))
    assert "x0" not in first(key)
    assert "x1" in first(key)
    alone = keyed(table, log=log, ignore=bb.Covariate("age"), columns="x0,x2").lines
    asked = next(line.question for line in alone if line.rank)
    assert asked.confounded == pytest.approx(1, abs=0.25)
    assert "Depends on age, which can shift it by" in printed(key)


def test_columns_that_are_logs_already_are_subtracted():
    logs = CRABS.assign(**np.log(CRABS[CRAB_COLUMNS]))
    key = keyed(logs, "sex", log=False, ignore=bb.Size())
    assert "CL - RW above 0.90" in printed(key)
    assert "187 of 200" in printed(key)


@pytest.mark.parametrize("log", [False, True])
def test_a_character_that_never_varies_leads_and_text_keeps_its_states(log):
    table = CRABS.assign(keel=np.where(CRABS["sex"] == "M", "absent", "present"))
    key = keyed(table, "sex", columns="FL:BD,keel", log=log, ignore=bb.Size() if log else None)
    assert "- keel is 'present': F, otherwise M (100.0% right; F present, M absent;" in printed(key)
    assert first(key) == ("keel", None)
    assert printed(key).count("keel") == 1


def test_only_positive_columns_make_ratios():
    key = keyed(CRABS.assign(RW=CRABS["RW"] - CRABS["RW"].min()), "sex")
    assert all("RW" not in vars(line.question).values() for line in key.lines if line.rank)


def test_groups_of_one_key_out_but_are_not_scored():
    table = noise(np.random.default_rng(0), (10, 10, 2, 1))
    key = keyed(table.assign(group=table["group"].map(["007", "1e3", "=A1", "lone"].__getitem__)))
    assert key.labels == ("007", "1e3", "=A1", "lone")
    assert len(key.couplets) == 3
    assert key.score.unassessed == 1
    for line in key.lines:
        assert np.isnan(line.score.accuracy) == (
            "lone" in line.question.above + line.question.below
        )
    assert "too few to cross-validate" in printed(key)


def test_a_ratio_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    table = noise(rng, (30, 30), 600)
    table["x411"] *= 1.3 ** table["group"]
    table["x77"] /= 1.3 ** table["group"]
    table.iloc[:, :600] = table.iloc[:, :600].mul(np.exp(rng.normal(size=60)), axis=0)
    assert set(first(keyed(table, log=True, ignore=bb.Size(), test="auto"))) == {"x411", "x77"}


def test_the_limits_on_groups():
    rng = np.random.default_rng(0)
    key = keyed(noise(rng, (4,) * 31, 3), folds=2)
    assert key_table(key) is None
    assert len(key.couplets) == 30
    assert "at most 30 groups" in printed(key)
    with pytest.raises(bb.InputError, match="at most 100 groups"):
        keyed(noise(rng, (3,) * 101, 3), folds=2)


def test_landmarks_give_ratios_of_distances():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    points = np.array([0, 4, 4 + 3j, 3j, 2 + 5j]) + rng.normal(0, 0.05, (60, 5, 2)) @ [1, 1j]
    points[:, 4] += 0.5j * y
    points *= np.exp(rng.normal(0, 0.3, (60, 1)) + 1j * rng.uniform(0, 6, (60, 1)))
    names = [f"{axis}{i}" for i in range(1, 6) for axis in "xy"]
    table = pd.DataFrame(points.view(float), columns=names).assign(group=y)
    key = keyed(table, columns=None, landmarks="x1:y5", ignore=bb.Growth(), test="auto")
    lines = re.findall(LINE, printed(key))
    assert len(lines) == 3
    assert key.lines[0].score.accuracy > 0.9
    for character, cutoff, above, *_, correct, _ in lines:
        a, b, c, d = (points[:, int(i) - 1] for i in re.findall(r"\d", character))
        is_above = abs(a - b) / abs(c - d) > float(cutoff)
        assert (is_above == (y == int(above))).sum() == int(correct)
    assert 0 < key.lines[0].question.drift < 0.3


def test_one_measurement_and_groups_that_nothing_divides():
    table = pd.DataFrame({"x0": [1, 2, 3, 7, 7, 7, 7, 7, 7], "group": list("aaabbbccc")})
    key = keyed(table, folds=3)
    assert "1a x0 above 5: b or c 1b x0 5 or below: a" in printed(key)
    assert "could not call 6 specimens" in printed(key)
    assert len(key.lines) == 2


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_change_no_call(unit):
    scaled = CRABS.assign(**CRABS[CRAB_COLUMNS] * unit)
    for ours, theirs in zip(keyed(scaled, "sex").lines, keyed(CRABS, "sex").lines, strict=True):
        assert ours.score == theirs.score
        factor = 1 if ours.rank else unit
        assert ours.question.cutoff == pytest.approx(theirs.question.cutoff * factor)
