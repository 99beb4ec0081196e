"""Workbooks, Parquet and standard input."""

import gc
import gzip
import io
import os
import sys
import tempfile
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from samples import crabs

from burnaby import InvariantLDA
from burnaby.errors import InputError
from burnaby.io import table as tables
from burnaby.io import workbook
from burnaby.io.options import ReadOptions
from burnaby.io.reading import read_training, read_unknowns

HEADER = ["id", "g", "x", "y"]
ROWS = [HEADER, [11.0, 1.0, 3.741, 2], [12.0, 2.0, 0.1 + 0.7, 7]]
FRAME = pd.DataFrame({"g": ["a", "b", "a"], "x": [1.5, 2.5, 3.5]})


def read(path, **options):
    table = read_training(path, group="g", options=ReadOptions.of(**options))
    (batch,) = table.batches()
    return table, batch


@pytest.fixture
def book(tmp_path):
    def book(rows=None, edit=lambda sheets: None, **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, content in (sheets or {"Data": rows}).items():
            sheet = made.create_sheet(name)
            for row in content:
                sheet.append(row)
        edit(made)
        made.save(tmp_path / "book[1].xlsx")
        return tmp_path / "book[1].xlsx"

    return book


def with_cell(cell):
    return [*ROWS, [13, 1, cell, 4]]


@pytest.mark.parametrize(
    ("above", "margin"), [([], 0), ([[], []], 2), ([["Crabs of 1974"], ["g"], []], 1)]
)
def test_a_sheet_reads_wherever_the_table_starts(book, above, margin):
    table, batch = read(book(above + [[None] * margin + row for row in ROWS] + [[" "]]))
    assert (table.columns, table.id) == (("x", "y"), "id")
    np.testing.assert_allclose(batch.values, [[3.741, 2], [0.8, 7]], rtol=1e-15)
    assert (list(batch.group), batch.ids.to_pylist()) == (["1", "2"], ["11", "12"])
    assert batch.rows.tolist() == [len(above) + 2, len(above) + 3]


@pytest.mark.parametrize(
    ("cell", "value"), [(" 8.5", 8.5), ("#DIV/0!", np.nan), (None, np.nan), (1e-20, 1e-20)]
)
def test_cells(book, cell, value):
    np.testing.assert_equal(read(book(with_cell(cell)))[1].values[2, 0], value)


@pytest.mark.parametrize(
    ("cell", "message"),
    [(date(2024, 5, 3), "'2024-05-03' is a date"), (True, "'True' is not a number")],
)
def test_cells_that_are_not_measurements(book, cell, message):
    with pytest.raises(InputError, match=f"Row 4, column 'x': {message}"):
        read(book(with_cell(cell)))


def test_a_decimal_comma_applies_only_to_text(book):
    frame = pd.DataFrame(with_cell("8,5")[1:], columns=HEADER)
    for source in book(with_cell("8,5")), frame:
        assert read(source, decimal=",")[1].values[[0, 2], 0].tolist() == [3.741, 8.5]


def test_boolean_and_merged_labels(book):
    rows = [["g", "x"], [True, 1.5], [None, 2.5], [False, 3.5]]
    path = book(rows, edit=lambda made: made["Data"].merge_cells("A2:A3"))
    assert list(read(path)[1].group) == ["True", "True", "False"]


def test_formulas(book, tmp_path):
    table, batch = read(book(with_cell("=C2*2")))
    assert np.isnan(batch.values[2, 0])
    assert "without being calculated" in table.notices[0]
    for result in 0, 7.5:
        with xlsxwriter.Workbook(tmp_path / "f.xlsx") as made:
            sheet = made.add_worksheet()
            sheet.write_row(0, 0, ["g", "x"])
            sheet.write(1, 0, "a")
            sheet.write_formula(1, 1, "=15/2", None, result)
        table, batch = read(tmp_path / "f.xlsx")
        assert (batch.values[0, 0], len(table.notices)) == (result, result == 0)


def test_the_header_settles_the_sheet(book):
    path = book(Notes=[["Measured in", "mm"]], Empty=[], Data=ROWS)
    assert read(path)[0].notices[0].startswith("Read the sheet 'Data'")
    assert next(read_unknowns(path, columns=["y"]).batches()).values.tolist() == [[2], [7]]
    with pytest.raises(InputError, match=r"No sheet.*'sex'.*'Notes', 'Data'"):
        read_training(path, group="sex")
    with pytest.raises(InputError, match=r"Sheet 'Empty'.* is empty"):
        read(path, sheet=2)


def test_rival_sheets_need_the_option(book):
    path = book(**{"Old": ROWS, "New": with_cell(1), "1": ROWS[:2]})
    with pytest.raises(InputError, match=r"'Old', 'New', '1'\. Give sheet="):
        read(path)
    sizes = [len(read(path, sheet=sheet)[1].rows) for sheet in ("new", "2", "1", 1)]
    assert sizes == [3, 3, 1, 2]
    with pytest.raises(InputError, match=r"no sheet '4'.*1 to 3"):
        read(path, sheet="4")


def test_opendocument(tmp_path):
    def row(*cells):
        inner = "".join(
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p>'
            "</table:table-cell>"
            for cell in cells
        )
        return f"<table:table-row>{inner}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        rows = row("g", "x") + row("a", 1.5)
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert read(tmp_path / "t.ods")[1].values.tolist() == [[1.5]]


@pytest.mark.parametrize(("limit", "message"), [("MOST_BYTES", "MB"), ("MOST_CELLS", "cells")])
def test_workbook_limits(book, monkeypatch, limit, message):
    monkeypatch.setattr(workbook, limit, 10)
    with pytest.raises(InputError, match=f"{message}. Save the table as CSV"):
        read(book(ROWS))


def test_damaged_files(book, tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet")
    for path in book(ROWS), tmp_path / "t.parquet":
        path.write_bytes(path.read_bytes()[:-100])
        with pytest.raises(InputError, match="damaged"):
            read(path)


def test_parquet_types(tmp_path):
    columns = {
        "g": pa.array(["a", "b", None]).dictionary_encode(),
        "single": pa.array([1.5, -99.9, None], pa.float32()),
        "exact": [Decimal("8.10"), Decimal("0.25"), None],
        "nothing": pa.nulls(3),
        "text": pa.array(["1.5", "NA", "2"], pa.large_string()).dictionary_encode(),
        "day": [date(2024, 5, 3)] * 3,
        "outline": [[1.5], [2.5], []],
    }
    pq.write_table(pa.table(columns), tmp_path / "t[1].parquet")
    table, batch = read(tmp_path / "t[1].parquet", missing=("-99.9",))
    assert table.columns == ("single", "exact", "text")
    assert table.notices == ["Left out as empty: nothing."]
    np.testing.assert_allclose(
        batch.values, [[1.5, 8.1, 1.5], [np.nan, 0.25, np.nan], [np.nan, np.nan, 2]]
    )
    assert batch.group.codes.tolist() == [0, 1, -1]


@pytest.mark.parametrize("name", [None, "tag"])
def test_a_pandas_index_names_the_rows(tmp_path, name):
    FRAME.set_axis(pd.Index([70, 20, 35], name=name)).to_parquet(tmp_path / "t.parquet")
    table, batch = read(tmp_path / "t.parquet")
    assert (table.columns, table.id, batch.ids.to_pylist()) == (("x",), name, ["70", "20", "35"])


def test_parquet_is_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 4)
    FRAME.to_parquet(tmp_path / "t.parquet")
    batches = read_training(tmp_path / "t.parquet", group="g").batches()
    assert [(b.rows.tolist(), b.values[:, 0].tolist()) for b in batches] == [
        ([1, 2], [1.5, 2.5]),
        ([3], [3.5]),
    ]


def test_text_may_start_like_parquet(tmp_path):
    (tmp_path / "t.csv").write_text("PAR1,g\n1.5,a\n")
    assert read(tmp_path / "t.csv")[0].columns == ("PAR1",)


@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_standard_input_is_read_twice_and_leaves_nothing(tmp_path, monkeypatch, write):
    data = io.BytesIO()
    getattr(FRAME, write)(data, index=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data.getvalue())))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tables, "CHUNK_CELLS", 4)
    table = read_training("-", group="g")
    for _ in range(2):
        assert [x for batch in table.batches() for x in batch.values[:, 0]] == [1.5, 2.5, 3.5]
    del table
    gc.collect()
    assert list(tmp_path.iterdir()) == []


def test_empty_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    with pytest.raises(InputError, match="standard input is empty"):
        read("-")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_a_pipe_given_by_path():
    source, sink = os.pipe()
    os.write(sink, b"g,x\na,1.5\n")
    os.close(sink)
    assert read(f"/dev/fd/{source}")[1].values.tolist() == [[1.5]]
    os.close(source)


@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet"])
def test_gzip_is_known_by_its_content(tmp_path, write):
    data, path = io.BytesIO(), tmp_path / "table"
    getattr(FRAME, write)(data, index=False)
    path.write_bytes(gzip.compress(data.getvalue()))
    assert read(path)[1].values.tolist() == [[1.5], [2.5], [3.5]]
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    ("write", "settings"),
    [
        ("write_sav", {}),
        ("write_sav", {"compress": True}),
        ("write_dta", {}),
        ("write_dta", {"version": 10}),
        ("write_xport", {}),
        ("write_xport", {"file_format_version": 5}),
    ],
)
def test_statistical_formats(tmp_path, write, settings):
    path = tmp_path / "table"
    getattr(pyreadstat, write)(FRAME.assign(g=[1.0, 2.0, 1.0]), path, **settings)
    _, batch = read(path)
    assert (list(map(str, batch.group)), batch.values[:, 0].tolist()) == (
        ["1", "2", "1"],
        [1.5, 2.5, 3.5],
    )
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="Export it as CSV"):
        read(path)


@pytest.mark.parametrize(
    ("write", "code", "settings"),
    [
        ("write_sav", 99, {"missing_ranges": {"g": [99], "x": [99]}}),
        ("write_dta", "a", {"missing_user_values": {"g": ["a"], "x": ["a"]}}),
    ],
)
def test_value_labels_and_declared_missing_values(tmp_path, write, code, settings):
    frame = pd.DataFrame({"g": [1, 2, 3, code], "x": [0.0, code, 2.5, 3.5]})
    labels = {"g": {1: "alba", 2: "nigra", code: "lost"}, "x": {0: "none", code: "lost"}}
    getattr(pyreadstat, write)(frame, tmp_path / "t", variable_value_labels=labels, **settings)
    _, batch = read(tmp_path / "t")
    assert (list(batch.group[:3]), batch.group.codes[3]) == (["alba", "nigra", "3"], -1)
    np.testing.assert_array_equal(batch.values[:, 0], [0, np.nan, 2.5, 3.5])


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(3), pd.RangeIndex(10, 4, -2), pd.RangeIndex(3, name="tag")]
)
def test_a_range_index_names_the_rows_as_in_the_frame(tmp_path, index):
    frame = FRAME.set_axis(index)
    frame.to_parquet(tmp_path / "t.parquet")
    table, batch = read(tmp_path / "t.parquet")
    assert (table.columns, table.id, batch.ids) == (("x",), index.name, read(frame)[1].ids)


def test_the_home_folder(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    assert read("~/t.csv")[1].values.tolist() == [[1.5], [2.5], [3.5]]


def test_reordered_polars_columns_are_refused():
    X, y = crabs()
    frame = pl.from_pandas(X)
    estimator = InvariantLDA().fit(frame, y)
    assert estimator.predict(frame).tolist() == estimator.predict(X).tolist()
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(frame.select(frame.columns[::-1]))
    with pytest.raises(ValueError, match="same order"):
        estimator.partial_fit(frame.select(frame.columns[::-1]), y)
