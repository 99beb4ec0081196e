"""Groups and covariates that come by the specimens' ids."""

import numpy as np
import pandas as pd
import pytest

from burnaby.errors import InputError
from burnaby.io.options import ReadOptions
from burnaby.io.reading import read_training

TABLE = pd.DataFrame({"name": ["ab_1", "ab_2", "cd_1", "x"], "length": [1.5, 2.5, 3.1, 4.2]})
INFO = pd.DataFrame(
    {
        "group": ["Q", "P", "P", "Q"],
        "photo": ["CD_1.jpg", "ab_2", "ab_1", "zz"],
        "age": [3, 2, 1, 9],
    }
)


def read(table=TABLE, info=None, pattern=None, **roles):
    options = ReadOptions(info=info, group_from_id=pattern)
    found = read_training(table, group="group", options=options, **roles)
    return found, next(found.batches())


@pytest.mark.parametrize("id", [None, "name", "photo"])
def test_ids_are_matched_and_the_rest_reported(tmp_path, id):
    INFO.to_csv(tmp_path / "info.csv", index=False)
    for info in INFO, tmp_path / "info.csv":
        found, batch = read(info=info, id=id, covariates=["age"])
        assert (found.id, found.columns) == ("name", ("length",))
        assert batch.group.codes.tolist() == [0, 0, 1, -1]
        np.testing.assert_array_equal(batch.covariates["age"], [1, 2, 3, np.nan])
        assert "no row for 'x'" in found.notices[0]
        assert "matches no specimen: 'zz'" in found.notices[1]


def test_joined_numbers_are_measurements_only_when_named():
    assert read(info=INFO)[0].unused["part of the joined table"] == ["age"]
    assert read(info=INFO, columns="length,age")[0].columns == ("length", "age")


def test_numbers_are_joined_to_the_column_named_as_an_id():
    table = TABLE.assign(name=["01", "02", "03", "04"]).rename(columns={"name": "id"})
    info = INFO.assign(age=[1, 2, 3, 4], specimen=[4, 3, 2, 8])
    assert read(table, info)[1].group.codes.tolist() == [-1, 0, 0, 1]


def test_counting_from_0_and_from_1_is_refused():
    table, info = TABLE.assign(id=range(4)), INFO.assign(id=range(1, 5))
    with pytest.raises(InputError, match="numbered from 0"):
        read(table, info)
    assert read(table, info, id="id")[1].group.codes[0] == -1


@pytest.mark.parametrize(
    ("info", "fault"),
    [
        (INFO.assign(photo=["ab_1", "ab_1", "ab_2", "x"]), "several rows for 'ab_1'"),
        (INFO.assign(photo=list("klmn")), "No id matches.*'ab_1'.*'k'"),
        (INFO[:0], "In info=: .* no rows"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(info, fault):
    with pytest.raises(InputError, match=fault):
        read(info=info)


@pytest.mark.parametrize("pattern", ["^..", "(.+)_"])
def test_the_group_comes_from_the_id(pattern):
    found, batch = read(pattern=pattern)
    assert list(batch.group.categories) == ["ab", "cd"]
    assert "does not match 'x'" in found.notices[0]


@pytest.mark.parametrize(("pattern", "fault"), [("(", "not a regular"), ("q", "matches no id")])
def test_a_bad_pattern_is_refused(pattern, fault):
    with pytest.raises(InputError, match=fault):
        read(pattern=pattern)
