import json

import numpy as np
import pandas as pd
import pytest
from samples import CRAB_COLUMNS, DATA

import burnaby as bb
from burnaby.datasets import CRABS

MAIN = ["analyze", CRABS, "--group", "group", "--columns", "FL:BD"]


def test_the_answer_comes_first_and_fits_a_screen(run):
    code, out, err = run(*MAIN, "--log", "--ignore", "growth")
    assert (code, err) == (0, "")
    assert out.startswith("The 4 groups differ apart from growth, in 3 dimensions")
    assert "10 errors in 200" in out
    assert "equal priors" in out
    assert len(out.splitlines()) < 45


def test_json_is_what_python_gives(run):
    record = json.loads(run(*MAIN, "--log", "--ignore", "size", "--json")[1])
    result = bb.analyze(
        bb.datasets.crabs(), group="group", columns=CRAB_COLUMNS, log=True, ignore=bb.Size()
    )
    assert record == result.to_dict()
    assert (record["n"], record["rank"], record["cv_errors"]) == (200, 4, 13)
    assert record["groups"] == {"BF": 50, "BM": 50, "OF": 50, "OM": 50}


def test_directions_from_a_file(run, tmp_path):
    (tmp_path / "b.csv").write_text("BD,CW,CL,RW,FL\n1,1,1,1,1\n")
    given = json.loads(run(*MAIN, "--log", "--ignore", f"directions:{tmp_path}/b.csv", "--json")[1])
    size = json.loads(run(*MAIN, "--log", "--ignore", "size", "--json")[1])
    np.testing.assert_allclose(given["eigenvalues"], size["eigenvalues"])


def test_incomplete_rows_are_counted(run):
    options = ["--group", "species", "--exclude", "year", "--ignore", "factor:sex"]
    code, out, err = run("analyze", DATA / "penguins.csv", *options, "--incomplete", "drop")
    assert code == 0
    assert "333 specimens of 344 rows" in " ".join(out.split())
    assert "9 incomplete rows. By group: Adelie 5, Gentoo 4. Gaps by column: sex 9" in err


def test_advice_on_gaps_works_when_followed(run, tmp_path):
    table = bb.datasets.crabs()
    table.loc[table["group"] == "OM", "RW"] = np.nan
    table.loc[3, "FL"] = np.nan
    table.to_csv(tmp_path / "gaps.csv", index=False)
    command = ["analyze", tmp_path / "gaps.csv", "--group", "group", "--incomplete", "drop"]
    code, _, err = run(*command)
    assert code == 2
    assert 'the whole of OM. To keep most of every group, add --exclude "RW"' in err
    assert json.loads(run(*command, "--exclude", "RW", "--json")[1])["n"] == 199


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ignore", "size"], "--no-log"),
        (["--ignore", "shape"], "--ignore takes"),
        (["--ignore", "growth"], "--no-log"),
        (["--log", "--ignore", "growth:9"], "only 5 dimension"),
        (["--log", "--ignore", "growth:first"], "growth:principal"),
        (["--ignore", "factor:sex"], "constant within every group"),
        (["--priors", "BF=1"], "name each group once"),
        (["--test", "t"], "must be one of"),
        (["--alpha", "5"], "between 0 and 1"),
        (["--id", "nothing"], "nothing"),
    ],
)
def test_bad_options_exit_2_with_the_cause(run, options, cause):
    code, out, err = run(*MAIN, *options)
    assert (code, out) == (2, "")
    assert cause in err


def test_control_characters_in_labels_do_not_reach_the_terminal(run, tmp_path):
    table = pd.read_csv(CRABS).replace({"BF": "\x1b[31m[red]"})
    table.to_csv(tmp_path / "t.csv", index=False)
    out = run("analyze", tmp_path / "t.csv", "--group", "group")[1]
    assert "\x1b" not in out
    assert r"\x1b[31m[red]" in out


def crabs_with(tmp_path, change):
    change(bb.datasets.crabs()).to_csv(path := tmp_path / "t.csv", index=False)
    return "analyze", path, "--group", "sex", "--columns", "FL:BD"


@pytest.mark.parametrize(("code", "status"), [(500, 0), (-999, 2), (999999, 2)])
def test_a_wild_value_is_named(run, tmp_path, code, status):
    command = crabs_with(tmp_path, lambda t: t.assign(RW=t["RW"].mask(t.index % 70 == 3, code)))
    found, out, err = run(*command)
    assert found == status
    assert (out + err).count(f"Row 5, column RW is {code}") == 1
    assert run(*command, "--missing", code)[0] == 0


def test_cautions_reach_the_terminal_and_scripts(run, tmp_path):
    command = crabs_with(tmp_path, lambda t: t.assign(site=t["group"], odd=t.index % 2))
    assert "Caution  Each level of site lies within" in run(*command, "--ignore", "factor:site")[1]
    record = json.loads(run(*command, "--ignore", "factor:site", "--json")[1])
    assert record["cautions"][0].startswith("Each level of site lies within")
    assert "It is held constant" in " ".join(
        run(*command, "--ignore", "factor:odd", "--report", "r.html")[1].split()
    )
    assert "made invariant" not in (tmp_path / "r.html").read_text()


def test_a_name_that_starts_with_a_tilde(run):
    assert run("analyze", "~$book.xlsx", "--group", "g")[0] == 2


def test_a_suspect_value_does_not_hide_an_absurd_one_in_a_later_batch(run, tmp_path, monkeypatch):
    def spoil(table):
        table.loc[[3, 190], "RW"] = 500, 999999
        return table

    monkeypatch.setattr("burnaby.io.delimited.CHUNK_CELLS", 600)
    status, _, err = run(*crabs_with(tmp_path, spoil))
    assert status == 2
    assert "column RW is 999999" in err


def test_dropped_rows_are_those_of_a_spreadsheet_and_are_named_in_the_methods(run, tmp_path):
    crabs = bb.datasets.crabs().assign(tag=[f"c{j}" for j in range(200)]).astype({"FL": object})
    crabs.loc[6, "FL"] = "broken"
    crabs.to_csv(tmp_path / "t.csv", index=False)
    command = "analyze", "t.csv", "--group", "sex", "--columns", "FL:BD", "--json"
    record = json.loads(run(*command, "--drop-rows", "8,21", "--report", "r.html")[1])
    expected = bb.analyze(bb.datasets.crabs().drop([6, 19]), group="sex", columns="FL:BD")
    assert record["eigenvalues"] == pytest.approx(expected.eigenvalues)
    methods = (tmp_path / "r.html").read_text().partition('id="methods"')[2]
    assert "by choice: c6 (row 8 of the table), c19 (row 21 of the table)." in methods
    assert "no specimen in row 1." in run(*command, "--drop-rows", "1,8")[2]
    assert "takes numbers" in run(*command, "--drop-rows", "c6")[2]


def test_names_and_labels_may_hold_commas(run, tmp_path):
    crabs = bb.datasets.crabs().rename(columns={"FL": "FL, mm"}).replace({"BM": "blue, male"})
    crabs.to_csv(tmp_path / "t.csv", index=False)
    command = "analyze", "t.csv", "--group", "group", "--where", 'group!="blue, male",OF'
    record = json.loads(run(*command, "--columns", "FL, mm", "--columns", "RW,CL", "--json")[1])
    assert (list(record["groups"]), record["columns"]) == (["BF", "OM"], ["FL, mm", "RW", "CL"])
