"""Delimited files: every way of saving a table reads the same, or is refused with the cause."""

import numpy as np
import pytest

from burnaby.errors import InputError, Option
from burnaby.io import delimited
from burnaby.io.options import ReadOptions
from burnaby.io.reading import read_training
from burnaby.io.table import MOST_VARIABLES

CLEAN = """id,species,length,depth
S1,Adélie,51.4,-1.8
S2,Gentoo,38.1,0.25
S3,Adélie,47.7,4
S4,Gentoo,44.4,1.5
"""
VALUES = [[51.4, -1.8], [38.1, 0.25], [47.7, 4], [44.4, 1.5]]
ROWS = [line.split(",") for line in CLEAN.splitlines()]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", columns=None, **options):
        path = tmp_path / "table[1].csv"
        path.write_bytes(text.encode(saved_as))
        table = read_training(
            path, group="species", columns=columns, options=ReadOptions.of(**options)
        )
        return table, list(table.batches())

    return read


def with_row_names(separator, corner):
    header, *body = ([f'"{row[0]}"', f'"{row[1]}"', *row[2:]] for row in ROWS)
    rows = [corner + header] + [[f'"{i}"', *row] for i, row in enumerate(body, 1)]
    return "\n".join(separator.join(row) for row in rows)


FORMS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "\n".join("".join(cell.rjust(10) for cell in row) for row in ROWS),
    "space after comma": CLEAN.replace(",", ", "),
    "quotes after spaces": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    "decimal commas": GERMAN,
    "spreadsheet": f"Stand, 2024;;;\n;;;\n{GERMAN};;;\n;;;\n".replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "title": "Birds by species and site\n\n" + CLEAN,
    "title among spaces": "All the birds by species and by site\n" + CLEAN.replace(",", " "),
    "blank rows": CLEAN.replace("S3", "\n,,,\nS3"),
    "trailing commas": CLEAN.replace("\n", ",\n").replace("depth,", "depth"),
    "typographic minus": CLEAN.replace("-", "−"),
    "header case": CLEAN.replace("species", " Species "),
    "write.csv": with_row_names(",", ['""']),
    "write.table": with_row_names(" ", []),
    "write.table with commas": with_row_names(",", []),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_reads_the_same(read, text):
    table, (batch,) = read(text)
    assert table.columns == ("length", "depth")
    assert batch.values.tolist() == VALUES
    assert list(batch.group) == ["Adélie", "Gentoo"] * 2
    assert batch.ids.to_pylist() == ["S1", "S2", "S3", "S4"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_are_stated_unless_utf8(read, encoding):
    table, (batch,) = read(CLEAN, encoding)
    assert (table.id, batch.group[0]) == ("id", "Adélie")
    assert len(table.notices) == (not encoding.startswith("utf-8"))


def test_ascii_needs_no_notice(read):
    assert read(CLEAN.replace("é", "e"))[0].notices == []


def test_encoding_option(read):
    assert read(CLEAN, "mac_roman", encoding="mac_roman")[1][0].group[0] == "Adélie"
    with pytest.raises(InputError, match="not all utf-8"):
        read(CLEAN, "cp1252", encoding="utf-8")
    with pytest.raises(InputError, match="not known"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    "cell", ["", "NA", " NaN", "?", ".", "-", "--", "---", "n.d.", "#DIV/0!", "0.0", "lost"]
)
def test_missing_cells(read, cell):
    _, (batch,) = read(CLEAN.replace("38.1", cell), missing=("0", "lost"))
    np.testing.assert_array_equal(batch.values[:, 0], [51.4, np.nan, 47.7, 44.4])


REFUSED = {
    r"Row 3, column 'length': '38\.l' is not a number": CLEAN.replace("38.1", "38.l"),
    "Row 3, column 'length': 'inf' is infinite": CLEAN.replace("38.1", "inf"),
    "Row 3, column 'length': '1e999' is infinite": CLEAN.replace("38.1", "1e999"),
    "Row 3 has 5 cells": CLEAN.replace("38.1", "38,1"),
    "Row 3 has 3 cells": CLEAN.replace("38.1,", ""),
    "Row 2 has 5 cells": "id,species,length\n1,a,1,5,7\n2,b,2,5,7\n",
    "Row 2 has 4 cells": "id,species,length\n1,a,1,5\n2,b,2,5\n",
    "Row 3 has an unclosed quote": CLEAN.replace("S2", '"S2'),
    "Row 2 has an unclosed quote": CLEAN.replace("S1", '"S1').replace("S3", 'S3"'),
    "Row 4 has an unclosed quote": CLEAN.replace(",4\n", ',"4\n'),
    "duplicate name: columns 3, 4": CLEAN.replace("depth", "length"),
    r"'38\.123' does not fit the decimal mark ','": GERMAN.replace("38,1", "38.123"),
    "'3,741' is ambiguous.*decimal=','": "species;mass\na;3,741\nb;3,941\nb;950\n",
    "Row 6, column 'id'.*totals": CLEAN + "Total,,181.6,3.95\n",
    "Row 6, column 'species'.*totals": CLEAN + ",Mean,45.4,0.99\n",
    "Row 6.*repeats the header": CLEAN + CLEAN,
    "is empty": "\n",
    "no rows": "id,species,length\n",
    "Did you mean 'specie'": CLEAN.replace("species", "specie"),
}


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=list(REFUSED))
def test_faults_are_named(read, message, text):
    with pytest.raises(InputError, match=message):
        read(text)


def test_absent_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_training(tmp_path / "absent.csv", group="species")


@pytest.mark.parametrize(("mark", "mass"), [(",", 3.741), (".", 3741)])
def test_decimal_option_settles_an_ambiguous_comma(read, mark, mass):
    _, (batch,) = read("species;mass\na;3,741\nb;950\n", decimal=mark)
    assert batch.values[:, 0].tolist() == [mass, 950]


def test_rows_are_lines_of_the_file(read):
    _, (batch,) = read('Title\nspecies,x,note\na,1.5,"two\nlines"\n\nb,2.5,5" long\nb,3.5,\n')
    assert batch.rows.tolist() == [3, 6, 7]
    assert read("species,x\na,1.5\n\nb,2.5\n")[1][0].rows.tolist() == [2, 4]


@pytest.mark.parametrize("separator", [",", " "])
def test_batches_agree_with_the_first(read, monkeypatch, separator):
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 60)
    lines = [f'{"Aa" if i < 40 else "Aa."},{i}.5,"x\ny"' for i in range(100)]
    text = "\n".join(["species,x,note", *lines]).replace(",", separator)
    table, batches = read(text)
    assert len(batches) > 3
    assert np.vstack([batch.values for batch in batches])[:, 0].tolist() == [
        i + 0.5 for i in range(100)
    ]
    assert np.concatenate([batch.rows for batch in batches]).tolist() == list(range(2, 202, 2))

    fractions = []
    table.progress = fractions.append
    assert {label for batch in table.batches() for label in batch.group} == {"Aa"}
    assert len(table.notices) == 1
    assert (len(fractions), fractions[-1]) == (len(batches), 1)
    with pytest.raises(InputError, match=r"Row 182, column 'x'.*decimal mark"):
        read(text.replace("90.5", '"90,5"'))


@pytest.mark.parametrize(
    ("encoding", "label"), [("cp932", "赤、白"), ("cp932", "アカ"), ("cp850", "Müller")]
)
def test_advice_on_encodings_can_be_followed(read, encoding, label):
    text = CLEAN.replace("Adélie", label)
    try:
        advice = read(text, encoding)[0].notices[0]
    except InputError as error:
        advice = error.remedy
    assert Option("encoding", encoding) in advice.parts
    assert Option("encoding", "cp1252") not in advice.parts
    assert read(text, encoding, encoding=encoding)[1][0].group[0] == label


def test_a_garbled_header_names_the_encoding(tmp_path):
    (tmp_path / "t.csv").write_text("種,長さ\nアカ,1.5\nシロ,2.5\n", encoding="cp932")
    with pytest.raises(InputError, match="encoding='cp932'"):
        read_training(tmp_path / "t.csv", group="種")


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_too_many_variables_are_refused_from_the_header(read, separator):
    names = ["species", *(f'"x {j}"' for j in range(MOST_VARIABLES + 1))]
    with pytest.raises(InputError, match="500,002 columns, and the limit is 500,000 variables"):
        read(separator.join(names) + "\nnot a row\n")
