"""Landmarks, from coordinates to calls."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize
from shape_checks import OneShape, analysed, outline, scattered, table_of
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import burnaby as bb
from burnaby.core import procrustes

SLIDERS = [[2, 3, 4], [4, 5, 6]]


def sample(d=2, n=80, k=8, seed=0, gap=0.12):
    rng, groups = np.random.default_rng(seed), np.arange(n) % 2
    mixing = np.eye(k * d) + 0.3 * rng.normal(size=(k * d, k * d))
    shapes = outline(k, d) + 0.025 * (rng.normal(size=(n, k * d)) @ mixing).reshape(n, k, d)
    shapes[:, :3, 1] += gap * groups[:, None] * [1, -0.5, 0.3]
    return scattered(shapes, rng), groups


def chances(model, shapes):
    return model.classify(table_of(shapes)).filter(like="posterior_").to_numpy()


def shape_variance(rule):
    tangent = linalg.null_space(rule.known)
    return np.trace(tangent.T @ rule.moments.within.matrix() @ tangent)


def cautions(result):
    return " ".join(result.to_dict()["cautions"])


def test_the_mean_in_a_plane_is_the_leading_complex_eigenvector():
    shapes = sample()[0]
    z = shapes @ [1, 1j]
    z -= z.mean(axis=1, keepdims=True)
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    expected = np.linalg.eigh(z.T @ z.conj())[1][:, -1]
    assert abs(np.vdot(procrustes.mean_shape(shapes) @ [1, 1j], expected)) == pytest.approx(
        1, 1e-12
    )


def test_each_rotation_in_space_is_the_best_one():
    shapes = sample(3)[0][:5]
    mean = procrustes.mean_shape(shapes)
    for shape, found, size in zip(shapes, *procrustes.superimposed(shapes, mean), strict=True):
        centred = shape - shape.mean(axis=0)
        assert size == pytest.approx(np.linalg.norm(centred))
        turn = linalg.orthogonal_procrustes(centred, mean)[0]
        np.testing.assert_allclose(found, centred @ turn / size, atol=1e-12)


@pytest.mark.parametrize(("d", "rank"), [(2, 12), (3, 17)])
def test_the_rank_is_that_of_shape_space(d, rank):
    assert analysed(*sample(d), shrinkage=0).model.rule.space.rank == rank
    assert analysed(*sample(d), sliders=SLIDERS, shrinkage=0).model.rule.space.rank == rank - 2
    assert analysed(*sample(d), with_size=True, shrinkage=0).model.rule.space.rank == rank + 1


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("options", [{}, {"sliders": SLIDERS, "shrinkage": 0.3}])
def test_moving_turning_and_scaling_change_no_posterior(d, options):
    shapes, groups = sample(d)
    shapes[3, 2] = np.nan
    moved = scattered(shapes, np.random.default_rng(1))
    first, second = (analysed(each, groups, **options).model for each in (shapes, moved))
    np.testing.assert_allclose(chances(first, shapes), chances(first, moved), atol=1e-9)
    np.testing.assert_allclose(chances(first, shapes), chances(second, shapes), atol=1e-6)


def test_the_rule_is_that_of_tangent_coordinates():
    shapes, groups = sample()
    alignment = bb.Procrustes().fit(shapes)
    tangent = alignment.transform(shapes) - alignment.mean_.ravel()
    scores = tangent @ linalg.orth(tangent.T, 1e-8)
    plain = bb.InvariantLDA(shrinkage=0).fit(scores, groups)
    model = analysed(shapes, groups, shrinkage=0).model
    assert scores.shape[1] == 12
    np.testing.assert_allclose(chances(model, shapes), plain.predict_proba(scores), atol=1e-9)
    np.testing.assert_allclose(model.posteriors(table_of(shapes)), chances(model, shapes))


def test_sliding_is_by_least_procrustes_distance():
    shapes = sample()[0]
    fixed, slid = (bb.Procrustes(sliders=each).fit(shapes) for each in (None, SLIDERS))
    mean, start = fixed.mean_, fixed.transform(shapes[:1]).reshape(8, 2)

    def distance(steps):
        moved = start.copy()
        moved[[2, 4]] += steps[:, None] * (mean[[3, 5]] - mean[[1, 3]])
        return procrustes.misfits(moved[None], mean)[0] ** 2

    least = np.sqrt(optimize.minimize(distance, [0, 0], tol=1e-12).fun)
    assert np.linalg.norm(slid.transform(shapes[:1]) - mean.ravel()) == pytest.approx(least, 0.01)


def test_a_broken_unknown_is_called_as_by_a_model_of_its_landmarks():
    shapes, groups = sample(n=400)
    kept, broken = [0, 1, 3, 4, 5, 7], shapes.copy()
    broken[:, 2], broken[:, 6, 0] = np.nan, np.nan
    model, refitted = (analysed(each, groups).model for each in (shapes, shapes[:, kept]))
    expected = chances(refitted, shapes[:, kept])
    assert np.mean(chances(model, broken).argmax(axis=1) == expected.argmax(axis=1)) >= 0.98
    np.testing.assert_allclose(model.posteriors(table_of(broken)), chances(model, broken))


def test_lost_landmarks_in_the_reference_keep_the_variance_and_the_difference():
    shapes, groups = sample(n=600)
    broken = shapes.copy()
    broken[np.random.default_rng(1).random(len(shapes)) < 0.4, 0] = np.nan
    whole, found = (analysed(each, groups) for each in (shapes, broken))
    assert found.model.counts.sum() == 600
    assert found.eigenvalues[0] == pytest.approx(whole.eigenvalues[0], 0.1)
    assert shape_variance(found.model.rule) == pytest.approx(shape_variance(whole.model.rule), 0.05)


@pytest.mark.parametrize("design", [OneShape(), OneShape(slides=True)])
def test_one_shape_with_unequal_noise_seldom_differs(design):
    rng = np.random.default_rng(0)
    assert sum(design.differ(rng) for _ in range(30)) <= 5  # 6 has a chance of 0.003


def test_growth_is_the_slope_on_log_centroid_size():
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    logs = rng.normal(0.5 * groups, 0.2)
    shapes = outline(8) + rng.normal(0, 0.02, (200, 8, 2))
    shapes[..., 1] *= 1 + 0.3 * logs[:, None]
    shapes = scattered(shapes, rng, np.exp(logs))
    assert analysed(shapes, groups).tests.p_value < 0.001
    result = analysed(shapes, groups, ignore=bb.Growth())
    assert result.tests.p_value > 0.01
    sizes = np.log(np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2)))
    design = np.column_stack([sizes, groups, 1 - groups])
    slope = np.linalg.lstsq(design, bb.Procrustes().fit_transform(shapes))[0][0]
    np.testing.assert_allclose(slope @ result.model.axes, 0, atol=1e-8)


def test_ignoring_size_changes_nothing_and_says_why():
    plain, result = analysed(*sample()), analysed(*sample(), ignore=bb.Size())
    np.testing.assert_array_equal(plain.eigenvalues, result.eigenvalues)
    assert "Alignment has removed size already" in " ".join(result.notices)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"log": True}, "not logged"),
        ({"select": True}, "cannot be selected"),
        ({"ignore": bb.Growth(2)}, "one slope"),
        ({"ignore": bb.Growth(), "with_size": True}, "both a measurement and ignored"),
    ],
)
def test_options_that_make_no_sense_for_landmarks(options, text):
    with pytest.raises(bb.InputError, match=text):
        analysed(*sample(), **options)


def test_options_that_need_landmarks():
    with pytest.raises(bb.InputError, match="reflect= is for landmarks"):
        bb.analyze(bb.datasets.crabs(), group="group", reflect=True)


@pytest.mark.parametrize("d", [2, 3])
def test_slips_in_digitising_are_named(d):
    shapes, groups = sample(d)
    assert "mirror" not in (clean := cautions(analysed(shapes, groups)))
    assert "swapped" not in clean
    assert "far from" not in clean
    shapes[4] = procrustes.mirror_images(shapes[4])
    shapes[10, [1, 2]] = shapes[10, [2, 1]]
    shapes[20, 0] += 0.6 * (shapes[20, 0] - shapes[20].mean(axis=0))
    result = analysed(shapes, groups)
    assert "was left out: 5." in cautions(result)
    assert "swapped in 11 (2 and 3)." in cautions(result)
    assert "far from the mean shape: 21." in cautions(result)
    assert result.model.counts.sum() == 79


def test_specimens_that_were_digitised_twice_draw_a_caution():
    shapes, groups = sample()
    rng = np.random.default_rng(1)
    again = scattered(shapes + rng.normal(0, 0.03, shapes.shape), rng)
    assert "near copies" not in cautions(analysed(shapes, groups))
    assert "near copies" in cautions(analysed(np.vstack([shapes, again]), np.tile(groups, 2)))


def test_left_and_right_are_pooled_only_on_request():
    shapes, groups = sample()
    mixed = np.concatenate([shapes[:50], procrustes.mirror_images(shapes[50:])])
    with pytest.raises(bb.InputError, match=r"30 specimen.* mirror images.*reflect=True"):
        analysed(mixed, groups)
    plain, pooled = analysed(shapes, groups).model, analysed(mixed, groups, reflect=True).model
    np.testing.assert_allclose(chances(pooled, mixed), chances(plain, shapes), atol=1e-8)
    with pytest.warns(bb.BurnabyWarning, match="mirror images.*: 2\\."):
        found = plain.classify(table_of(mixed[49:51]))
    assert found["predicted"].isna().tolist() == [False, True]


def test_unknowns_in_the_table_play_no_part_in_the_model():
    shapes, groups = sample()
    result = analysed(shapes, np.where(np.arange(80) < 60, groups.astype(str), None))
    expected = chances(analysed(shapes[:60], groups[:60]).model, shapes[60:])
    np.testing.assert_allclose(result.unknowns.filter(like="posterior_"), expected, atol=1e-10)


def test_a_saved_model_replays_the_alignment(tmp_path):
    shapes, groups = sample(3)
    model = analysed(shapes, groups, sliders=SLIDERS, reflect=True, with_size=True).model
    model.save(path := tmp_path / "model.json")
    unknowns = table_of(procrustes.mirror_images(shapes))
    pd.testing.assert_frame_equal(bb.load(path).classify(unknowns), model.classify(unknowns))
    record = json.loads(path.read_text())
    for key, value in ("mean", [[1, 2]] * 3), ("mean", [[]] * 3), ("sliders", [[0, 1, 8]]):
        path.write_text(json.dumps(record | {"landmarks": record["landmarks"] | {key: value}}))
        with pytest.raises(bb.InputError, match="damaged"):
            bb.load(path)


def test_the_transformer_takes_arrays_and_frames_in_a_pipeline():
    shapes, groups = sample(3)
    expected = bb.Procrustes().fit_transform(shapes)
    frame = table_of(shapes).iloc[:, ::-1].assign(centroid_size=1.0)
    found = clone(bb.Procrustes()).set_output(transform="pandas").fit_transform(frame)
    np.testing.assert_allclose(found[list(table_of(shapes))], expected)
    np.testing.assert_allclose(bb.Procrustes().fit(table_of(shapes)).transform(frame), expected)
    np.testing.assert_allclose(bb.Procrustes(3).fit_transform(shapes.reshape(80, -1)), expected)
    pipeline = make_pipeline(bb.Procrustes(), bb.InvariantLDA())
    assert cross_val_score(pipeline, shapes, groups).mean() > 0.9
    with pytest.raises(bb.InputError, match="n_dimensions"):
        bb.Procrustes().fit(shapes.reshape(80, -1))
    shapes[6] = 1
    with pytest.raises(bb.InputError, match="Row 7 of X has no shape"):
        bb.Procrustes().fit(shapes)


def test_the_transformer_places_a_lost_landmark_better_than_the_mean_does():
    shapes = sample(n=300)[0]
    alignment, broken = bb.Procrustes().fit(shapes[:200]), shapes[200:].copy()
    broken[:, 0] = np.nan
    truth, found = alignment.transform(shapes[200:]), alignment.transform(broken)
    errors = [((truth - each)[:, :2] ** 2).mean() for each in (found, alignment.mean_.ravel())]
    assert errors[0] < 0.7 * errors[1]


def test_raw_coordinates_taken_for_measurements_draw_advice_that_works():
    table = table_of(*sample(n=400))
    with pytest.raises(bb.InputError, match="add landmarks='x1:y8'"):
        bb.analyze(table, group="group")
    assert "add landmarks='x1:y8'" in cautions(bb.analyze(table, group="group", columns="x1:y8"))
    assert bb.analyze(table, group="group", landmarks="x1:y8").model.rule.space.rank == 12
    assert "landmarks" not in cautions(bb.analyze(table, group="group", landmarks="none"))


def write_tps(path, shapes, scale=""):
    with path.open("w") as file:
        for i, shape in enumerate(shapes):
            points = "".join(f"{x!r} {y!r}\n" for x, y in shape.tolist())
            file.write(f"LM={len(shape)}\n{points}ID={'ab'[i % 2]}{i}\n{scale}")
    return path


def test_a_model_of_size_never_compares_pixels_with_lengths(tmp_path):
    shapes = sample()[0]
    scaled = write_tps(tmp_path / "scaled.tps", shapes, "SCALE=0.01\n")
    pixels = write_tps(tmp_path / "pixels.tps", shapes)
    model = bb.analyze(scaled, group_from_id="^.", with_size=True, shrinkage=0).model
    with pytest.raises(bb.InputError, match="These specimens have no scale") as caught:
        model.classify(pixels)
    found = model.classify(pixels, exclude=caught.value.options[0].value)
    expected = bb.analyze(scaled, group_from_id="^.", shrinkage=0).model.classify(pixels)
    np.testing.assert_allclose(found["posterior_a"], expected["posterior_a"], atol=1e-9)


def test_the_command_line_goes_from_a_tps_file_to_calls(tmp_path, run):
    shapes, groups = sample()
    write_tps(tmp_path / "s.tps", shapes)
    info = pd.DataFrame({"id": [f"{'ab'[i % 2]}{i}" for i in range(80)], "site": groups})
    info.iloc[::-1].to_csv("info.csv", index=False)
    command = "analyze s.tps --info info.csv --group site --ignore growth --save"
    assert run(*command.split(), "model.json")[0] == 0
    assert run("classify", "model.json", "s.tps", "--output", "calls.csv")[0] == 0
    expected = chances(analysed(shapes, groups, ignore=bb.Growth()).model, shapes)
    np.testing.assert_allclose(
        pd.read_csv("calls.csv").filter(like="posterior_"), expected, atol=1e-6
    )
    assert run(*command.split(), "info.csv")[0] == 2
    assert pd.read_csv("info.csv").shape == (80, 2)
