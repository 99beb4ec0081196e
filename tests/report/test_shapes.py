"""Shapes' tables and pictures, against complex arithmetic and least squares."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import special_ortho_group

import burnaby as bb
from burnaby.report.equations import classification_equations
from burnaby.report.figures.catalogue import catalogue
from burnaby.report.methods import paragraph, python_call

K, N = 6, 90
GROUPS, SEXES = np.arange(N) % 3, np.arange(N) % 2


def specimens(d=2, noise=0.02, turned=True):
    """The table and its shapes. Groups move landmark 1, growth moves 3, and sex moves 5."""
    rng, turns = np.random.default_rng(0), 2 * np.pi * np.arange(K) / K
    mean = np.c_[np.cos(turns) + 0.3 * np.cos(2 * turns), 2 * np.sin(turns), np.cos(3 * turns) / 3]
    shapes, logs = mean[:, :d] + rng.normal(0, noise, (N, K, d)), rng.normal(0.3 * GROUPS, 0.2)
    shapes[:, 0, 0] += 0.1 * GROUPS
    shapes[:, 2, 1] += 0.3 * logs
    shapes[:, 4, 0] += 0.1 * SEXES
    if turned:
        shapes = shapes @ special_ortho_group.rvs(d, N, random_state=rng)
    shapes = np.exp(logs)[:, None, None] * shapes + rng.normal(0, 5, (N, 1, d))
    names = [f"{axis}{j + 1}" for j in range(K) for axis in "xyz"[:d]]
    table = pd.DataFrame(shapes.reshape(N, -1), columns=names)
    return table.assign(group=np.array([*"abc"])[GROUPS], sex=np.array([*"fm"])[SEXES]), shapes


def analysed(table, **options):
    last = f"z{K}" if "z1" in table else f"y{K}"
    return bb.analyze(table, group="group", landmarks=f"x1:{last}", **options)


def drawn(result, name, **options):
    return result.plot(name, ax=Figure().subplots(), **options)


def preshapes(shapes):
    z = shapes @ [1, 1j]
    z = z - z.mean(axis=-1, keepdims=True)
    return z / np.linalg.norm(z, axis=-1, keepdims=True)


def mean_of(z):
    """In the plane, the full Procrustes mean is an eigenvector."""
    return np.linalg.eigh(z.T @ z.conj())[1][:, -1]


def tangents(shapes, mean):
    z, mean = preshapes(shapes), mean @ [1, 1j]
    products = (z @ mean.conj())[:, None]
    z = z * np.exp(-1j * np.angle(products)) - np.abs(products) * mean
    return np.stack([z.real, z.imag], axis=2).reshape(len(z), -1)


def least_squares(rows, *terms):
    """The coefficients, and the residuals."""
    design = np.column_stack([*terms, np.ones(N)])
    coefficients = np.linalg.lstsq(design, rows)[0]
    return coefficients, rows - design @ coefficients


def test_sizes_and_distances_are_those_of_complex_arithmetic():
    table, shapes = specimens()
    tables, z = analysed(table).tables, preshapes(shapes)
    sizes = np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))
    assert tables["shapes"]["group"].tolist() == table["group"].tolist()
    assert_allclose(tables["shapes"]["centroid_size"], sizes)
    assert_allclose(tables["shapes"]["distance_to_mean"], np.arccos(abs(z @ mean_of(z).conj())))
    means = np.array([mean_of(z[j == GROUPS]) for j in range(3)])
    expected = np.arccos(np.minimum(abs(means @ means.conj().T), 1)) * (1 - np.eye(3))
    # Means in the tangent space differ from these by the square of the spread, about 0.03².
    assert_allclose(tables["procrustes"], expected, rtol=1e-3)


def test_shares_of_variance_are_those_of_least_squares():
    table, shapes = specimens()
    result = analysed(table)
    rows = tangents(shapes, result.shapes.alignment.mean)
    size, group = np.log(result.tables["shapes"]["centroid_size"]), np.eye(3)[GROUPS]
    models = (), (group,), (size,), (group, size)
    total, by_group, by_size, both = ((least_squares(rows, *m)[1] ** 2).sum() for m in models)
    shares = result.tables["shape_variance"]
    assert_allclose(shares["alone"] * total, [total - by_group, total - by_size])
    assert_allclose(shares["after_the_other"] * total, [by_size - both, by_group - both])
    rng, left = np.random.default_rng(0), least_squares(rows, group)[1]
    gains = [
        by_group - (least_squares(left, group, x)[1] ** 2).sum() for x in rng.normal(size=(999, N))
    ]
    error = np.std(gains) / np.sqrt(len(gains))
    assert abs(shares.loc["size", "its_chance"] * total - np.mean(gains)) < 4 * error
    slope = least_squares(rows, size, group)[0][0]
    assert_allclose(result.shapes.regression_scores, rows @ slope / np.linalg.norm(slope))


@pytest.mark.parametrize("ignores", [False, True])
def test_an_axis_is_the_regression_of_shape_on_its_scores(ignores):
    table, shapes = specimens()
    result = analysed(table, ignore=bb.Growth() if ignores else None)
    rows, scores = tangents(shapes, result.shapes.alignment.mean), result.scores["CV1"]
    if ignores:
        size = np.log(result.tables["shapes"]["centroid_size"])
        rows = rows - np.outer(size, least_squares(rows, size, np.eye(3)[GROUPS])[0][0])
    ends = scores.groupby(GROUPS).mean().agg(["min", "max"])
    expected = np.outer(ends, least_squares(rows, scores)[0][0])
    assert_allclose(result.shapes.along_axis(0).reshape(2, -1), expected, atol=1e-10)


def test_each_ignored_effect_is_drawn_with_the_others_held_constant():
    table, shapes = specimens()
    result = analysed(table, ignore=[bb.Growth(), bb.Factor("sex")])
    rows = tangents(shapes, result.shapes.alignment.mean)
    size = np.log(result.tables["shapes"]["centroid_size"])
    slopes = least_squares(rows, size, SEXES, np.eye(3)[GROUPS])[0]
    changes = {each.name: np.diff(each.shifts, axis=0).ravel() for each in result.shapes.effects}
    assert_allclose(changes["log_centroid_size"], slopes[0] * np.ptp(size), atol=1e-10)
    assert_allclose(changes["sex"], slopes[1], atol=1e-10)
    names = [name for name in catalogue(result) if name.startswith("shape_ignored")]
    titles = [text.get_text() for name in names for text in drawn(result, name).texts]
    assert len(names) == 2
    assert {"sex = f", "sex = m"} < set(titles)


def test_the_stated_magnification_is_the_one_drawn():
    result = analysed(specimens()[0])
    for options in {}, {"magnify": 7}:
        ax = drawn(result, "shape_cv1", **options)
        stated = float(re.search(r"×(\d+)", ax.get_xlabel())[1])
        mean, low = (line.get_xydata() for line in ax.lines[:2])
        true = np.linalg.norm(result.shapes.along_axis(0)[0], axis=1)
        assert_allclose(np.linalg.norm(low - mean, axis=1), stated * true)
    assert stated == 7
    with pytest.raises(bb.InputError, match="above 0"):
        drawn(result, "mean_shapes", magnify=0)


def test_shapes_lie_as_they_were_digitised():
    table, shapes = specimens(turned=False)
    mean = drawn(analysed(table), "aligned").lines[-1].get_xydata()
    assert (preshapes(mean) @ preshapes(shapes[0]).conj()).real > 0.95


@pytest.mark.parametrize("d", [2, 3])
def test_every_picture_has_equal_aspect_and_fits_its_frame(d):
    table = specimens(d)[0]
    table.loc[:5, "x2"] = np.nan
    result = analysed(table, ignore=[bb.Growth(), bb.Directions(np.eye(K * d)[7])])
    for name in "aligned", "mean_shapes", "shape_cv1", "shape_ignored1", "shape_ignored2":
        ax = drawn(result, name)
        points = np.vstack([line.get_xydata() for line in ax.lines])
        low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
        assert ax.get_aspect() == 1
        assert not ((points < low) | (points > high)).any()
        assert d == 2 or sum("–z" in text.get_text() for text in ax.texts) >= 2
    assert len(result.tables["shapes"].dropna()) == N


def test_no_text_lists_coordinates():
    table = specimens()[0].query("group != 'c'").copy()
    table.loc[:5, "x2"] = np.nan
    table["group"] = table["group"].replace({"a": "$a_{$ <b>"}).mask(table.index == 0)
    result = analysed(table, ignore=bb.Growth())
    page = result.to_html().split("To repeat the analysis")[0]
    with pytest.warns(bb.BurnabyWarning, match="lost"):
        cases = bb.case_report(result.model, table[:3])
    for text in str(result), page, cases, *classification_equations(result.model):
        assert not re.search(r"\b[xy]\d\b|log_centroid_size", re.sub(r"<[^>]*>", " ", text))
    assert "6 landmarks in 2D" in str(result)
    assert "apart from growth" in str(result)
    assert "lacks landmark 2." in cases
    assert result.tables["ignored"].columns.tolist() == ["growth"]
    assert "complement of 1 direction " in page
    assert "Systematic Zoology" in page
    assert "ignore=bb.Growth(n_axes=1)" in python_call(result)


def test_alignment_is_not_called_ignoring():
    result = analysed(specimens()[0])
    assert "Nothing about shape, which has 8 dimensions" in str(result)
    assert "when it is not" not in result.to_html()
    assert "ignored" not in result.tables
    assert "The rule ignores" not in bb.case_report(result.model, specimens()[0][:1])
    assert not {"loadings", "after", "shape_ignored1"} & set(catalogue(result))


def test_shapes_of_one_size_have_no_allometry():
    table, shapes = specimens()
    z = preshapes(shapes)
    table.iloc[:, : 2 * K] = np.stack([z.real, z.imag], axis=2).reshape(N, -1)
    result = analysed(table)
    assert "allometry" not in catalogue(result)
    assert result.tables["shape_variance"].index.tolist() == ["group"]


def test_the_call_names_files_without_their_folders(tmp_path):
    table, links = specimens()[0].assign(id=[f"s{j}" for j in range(N)]), tmp_path / "links.csv"
    links.write_text("1,2\n2,3\n")
    result = analysed(table.drop(columns="group"), info=table[["id", "group"]], wireframe=links)
    call = python_call(result)
    assert "    table,\n" in call
    assert "info=info," in call
    assert "wireframe='links.csv'," in call


def test_a_change_that_no_test_establishes_says_so():
    table = specimens()[0][GROUPS == 0].assign(group=np.arange(N // 3) // 2 % 2)
    result = analysed(table, alpha=1e-6, test="rao")
    assert "not established" in drawn(result, "shape_cv1").texts[0].get_text()
    assert "not established" not in drawn(analysed(specimens()[0]), "shape_cv1").texts[0].get_text()


def test_semilandmarks_are_drawn_after_sliding():
    result = analysed(specimens()[0], sliders=[[1, 2, 3]])
    mean = result.shapes.alignment.mean
    assert_allclose(result.shapes.specimens[:, 1] @ (mean[2] - mean[0]), 0, atol=1e-12)
    assert "6 landmarks in 2D (1 sliding)" in str(result)
    assert "Perez et al. 2006" in paragraph(result)
