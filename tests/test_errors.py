"""An error carries its cause, its cell and its remedy, which each interface words."""

import ast
import pickle
import re
from pathlib import Path

import pytest
from samples import crabs

import burnaby as bb
from burnaby.errors import Cell, Option


@pytest.fixture
def table():
    X, y = crabs()
    return X.assign(RW=X["RW"].mask(X.index == 3, 0), group=y)


@pytest.mark.parametrize("route", ["analyze", "fit", "predict", "classify"])
def test_every_route_names_one_cell_in_pythons_terms(table, route):
    model = bb.InvariantLDA(log=True).fit(*crabs()).model_
    routes = {
        "analyze": lambda: bb.analyze(table, group="group", log=True),
        "fit": lambda: bb.InvariantLDA(log=True).fit(table.iloc[:, :5], table["group"]),
        "predict": lambda: model.predict(table),
        "classify": lambda: model.classify(table),
    }
    with pytest.raises(bb.InputError) as caught:
        routes[route]()
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.cause == "Row 4, column RW is 0, which has no logarithm."
    assert (error.cell, error.options) == (
        Cell(4, "RW"),
        [Option("missing", 0), Option("below_limit", 0)],
    )
    assert str(error) == f"{error.cause} {error.remedy}"
    assert "missing=0" in error.remedy


def test_the_command_line_names_the_flag(run, table):
    table.to_csv("t.csv", index=False)
    assert "say so (--missing 0)" in run("analyze", "t.csv", "--group", "group", "--log")[2]


def test_no_text_outside_the_command_line_names_a_flag():
    source = Path(bb.__file__).parent
    for path in source.rglob("*.py"):
        tree = ast.parse(path.read_text())
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = [
            n.value for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in docstrings
        ]
        flags = [text for text in texts if re.search("--[a-z]{3}", str(text))]
        assert path.parent.name == "cli" or flags == []


def test_predict_and_classify_match_names_alike():
    X, y = crabs()
    model, lower = bb.InvariantLDA().fit(X, y).model_, X.rename(columns=str.lower).iloc[:, ::-1]
    assert model.predict(lower).tolist() == model.classify(lower)["predicted"].tolist()
    assert model.predict(lower).tolist() == model.predict(X).tolist()
    cased = bb.InvariantLDA().fit(X.rename(columns={"FL": "d", "RW": "D"}), y).model_
    for method in cased.predict, cased.classify:
        with pytest.raises(bb.InputError, match=r"no column '?d"):
            method(X.rename(columns={"RW": "D"}))


def test_select_is_not_a_count(table):
    with pytest.raises(bb.InputError, match="select_most=1"):
        bb.analyze(table, group="group", select=1)


def test_arguments_that_are_no_numbers_get_our_own_error():
    options = {"group": "sex", "columns": "FL:BD"}
    for wrong in {"priors": None}, {"ignore": bb.Directions([list("abcde")])}:
        with pytest.raises(bb.InputError, match="numbers"):
            bb.analyze(bb.datasets.CRABS, **options, **wrong)
    with pytest.raises(bb.InputError, match="2 × 2"):
        bb.analyze(bb.datasets.CRABS, **options).model.predict([1] * 5, costs=[[0, 1], [1]])
