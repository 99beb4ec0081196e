"""Which repeated ids are taken for the unit."""

import numpy as np
import pandas as pd
import pytest

import burnaby as bb
from burnaby.io.reading import read_training
from burnaby.io.repeats import shared_id

N = 120


def unit(name, ids, shared):
    """`shared` is what each row has from its specimen, beside noise with an SD of 1."""
    values = np.random.default_rng(1).normal(20, 1, (N, 8)) + shared
    table = pd.DataFrame(values, columns=list("abcdefhi"))
    return read_training(table.assign(g=np.arange(N) // 60, **{name: ids}), group="g").unit


@pytest.mark.parametrize("name", ["Plant", "fish", "Tree no."])
def test_an_organism_measured_twice_is_the_unit(name):
    ids, rng = np.arange(N) // 2, np.random.default_rng(0)
    assert unit(name, ids, rng.normal(size=(N, 8))[ids]) == name
    assert unit(name, ids, rng.normal(size=(N, 8))) is None


def test_parts_under_one_catalogue_number_need_share_only_their_size():
    ids, rng = np.arange(N) * 3 // 4, np.random.default_rng(0)
    labels, sizes = [f"M {j}" for j in ids], rng.normal(size=(N, 1))
    assert unit("accession", labels, sizes[ids]) == "accession"
    assert unit("accession", labels, sizes) is None
    assert unit("sample", labels, sizes[ids]) is None


def test_an_id_that_repeats_on_unlike_rows_draws_a_caution():
    table = pd.DataFrame(np.random.default_rng(1).normal(20, 1, (N, 3)), columns=list("abc"))
    table["g"] = np.arange(N) // 60
    (caution,) = read_training(table.assign(ID=np.arange(N) // 10), group="g").cautions
    assert "unit='ID'" in caution
    assert not read_training(table.assign(ID=np.arange(N) % 60), group="g").cautions


def test_ponds_within_the_groups_draw_a_caution_if_their_fish_are_alike():
    rng, ponds = np.random.default_rng(0), np.arange(N) // 15

    def cautions(groups, spread):
        values = rng.normal(20, 1, (N, 4)) + spread * rng.normal(size=(8, 4))[ponds]
        table = pd.DataFrame(values, columns=list("abcd"))
        table = table.assign(g=groups, pond=[f"P{each}" for each in ponds])
        return read_training(table, group="g").cautions

    (caution,) = cautions(ponds % 2, 0.6)
    assert "unit='pond'" in caution
    assert not cautions(ponds % 2, 0)
    assert not cautions(np.arange(N) % 2, 0.6)


@pytest.mark.parametrize(
    ("name", "is_used"),
    [("Age (dph)", False), ("age in weeks", False), ("sd_a", False), ("SD", True), ("SD z", True)],
)
def test_ages_and_errors_are_known_in_other_spellings(name, is_used):
    table = pd.DataFrame(np.random.default_rng(0).normal(20, 1, (N, 3)), columns=["a", "b", name])
    assert (name in read_training(table.assign(g=np.arange(N) % 2), group="g").columns) == is_used


def test_eggs_of_one_female_are_the_unit_if_they_are_alike():
    ids, rng = np.arange(N) * 3 // 4, np.random.default_rng(0)
    rings = [f"C {j}" for j in ids]
    assert unit("Female", rings, rng.normal(size=(N, 8))[ids]) == "Female"
    assert unit("Female", rings, rng.normal(size=(N, 8))) is None


def test_a_parent_that_repeats_is_found_and_a_missing_id_is_no_repeat():
    table = pd.DataFrame(np.random.default_rng(1).normal(20, 1, (N, 3)), columns=list("abc"))

    def shared(female):
        found = read_training(table.assign(female=female, g=np.arange(N) // 60), group="g")
        return shared_id(found.chunks.table.names, found.chunks.first, [3], None, found.groups)

    assert shared([f"C {j * 5 // 6}" for j in range(N)]) == 3
    assert shared([f"C {j}" if j % 2 else "NA" for j in range(N)]) is None
    assert shared(np.arange(N) % 2) is None


def test_a_parent_draws_a_caution_and_rows_without_an_id_are_units_of_their_own():
    values = np.random.default_rng(1).normal(20, 1, (N, 8))
    table = pd.DataFrame(values, columns=list("abcdefhi")).assign(g=np.arange(N) // 60)
    rings = [f"C {j // 2}" if j % 10 > 1 else "NA" for j in range(N)]
    (caution,) = read_training(table.assign(Female=rings), group="g").cautions
    assert "unit='Female'" in caution
    twice = table.iloc[np.arange(N) // 2 * 2].reset_index(drop=True).assign(ID=rings)
    assert len(next(read_training(twice, group="g").batches()).unit.categories) == 48 + 24


def cautions_with(name, labels, shifts):
    values = np.random.default_rng(2).normal(20, 1, (N, 4)) + np.reshape(shifts, (-1, 1))
    table = pd.DataFrame(values, columns=list("abcd"))
    return read_training(table.assign(g=np.arange(N) // 60, **{name: labels}), group="g").cautions


def test_rows_of_unlike_kinds_in_each_group_draw_a_caution():
    kinds = np.random.default_rng(0).integers(3, size=N)
    teeth = np.array(["M1", "M2", "P4"])[kinds]
    (caution,) = cautions_with("tooth", teeth, 2 * kinds)
    assert "different tooth, which accounts for 7" in caution  # 8/3 of 11/3
    assert not cautions_with("tooth", teeth, 0.3 * kinds)


def test_sets_of_rows_without_an_id_draw_a_caution_if_they_are_alike():
    sides, sizes = ["left", "right"] * (N // 2), np.random.default_rng(0).normal(size=N)
    (caution,) = cautions_with("side", sides, sizes[np.arange(N) // 2])
    assert "sets of 2, one for each side" in caution
    assert not cautions_with("side", sides, sizes)
    assert not cautions_with("side", sides, np.sort(sizes) * 4)
    in_runs = np.repeat(["left", "right"] * 4, N // 8)
    assert not any("sets of" in each for each in cautions_with("side", in_runs, np.sort(sizes) * 4))


def test_the_teeth_of_a_jaw_are_alike_once_their_places_are_allowed_for():
    jaws, places, rng = np.arange(N) // 6, np.arange(N) % 6, np.random.default_rng(0)
    values = rng.normal(size=(N, 4)) + rng.normal(size=(20, 4))[jaws]
    table = pd.DataFrame(values + 9 * rng.normal(size=(6, 4))[places], columns=list("abcd"))
    table = table.assign(g=jaws % 2, Ind=jaws, tooth=[f"T{each}" for each in places])
    assert read_training(table, group="g").unit == "Ind"


def test_triplicates_that_stand_together_are_a_unit_under_any_name():
    ids, rng = np.arange(N) // 3, np.random.default_rng(0)
    labels = [f"N{each}" for each in ids]
    assert unit("nodule", labels, rng.normal(size=(N, 8))[ids]) == "nodule"
    assert unit("nodule", labels, rng.normal(size=(N, 8))) is None


def test_an_amount_that_rows_share_is_no_name_for_a_unit():
    ids, rng = np.arange(N) // 6, np.random.default_rng(0)
    assert unit("rainfall", rng.gamma(9, size=N)[ids], 3 * rng.normal(size=(N, 8))[ids]) is None


def test_an_empty_column_of_groups_is_refused():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 3)), columns=list("abc"))
    with pytest.raises(bb.InputError, match="group"):
        bb.analyze(table.assign(g="", pond=[f"P{j % 9}" for j in range(N)]), group="g")
