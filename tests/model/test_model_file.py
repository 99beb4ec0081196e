import json
import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import DATA, frame, groups

import burnaby as bb

CASES = {
    "plain": ({}, 5),
    "quadratic": ({"rule": "quadratic", "ignore": bb.Covariate("age", 1)}, 5),
    "selected": ({"select_most": 3, "ignore": bb.Size(), "log": False}, 8),
    "wide": ({"ignore": bb.Growth(), "log": False}, 90),
    "wide quadratic": ({"rule": "quadratic", "folds": 5}, 90),
}


@pytest.mark.parametrize("name", CASES)
def test_a_reloaded_model_gives_identical_output(tmp_path, name):
    (options, p), rng = CASES[name], np.random.default_rng(0)
    X, y = groups(rng, p=p)
    table = frame(X, y, age=rng.normal(size=75))
    model = bb.analyze(table, group="group", columns=f"x0:x{p - 1}", **options).model
    model.save(tmp_path / "m.json")
    new = table.mask(rng.random(table.shape) < 0.1 / p)
    loaded = bb.load(tmp_path / "m.json")
    pd.testing.assert_frame_equal(loaded.classify(new), model.classify(new), check_exact=True)
    saved = np.array(json.loads((tmp_path / "m.json").read_text())["within"]["values"])
    residuals = X - model.rule.moments.means[y]
    assert np.abs(saved[:, None] - residuals).max(axis=2).min() > 0.1


@pytest.mark.filterwarnings("ignore:This model was saved by an earlier")
@pytest.mark.parametrize("name", ["linear", "shrunk", "shrunk_growth"])
def test_version_1_files_give_the_results_they_always_gave(tmp_path, name):
    expected, old = pd.read_csv(DATA / f"model_v1_{name}.csv"), DATA / f"model_v1_{name}.json"
    bb.load(old).save(migrated := tmp_path / "m.json")
    assert [json.loads(path.read_text())["version"] for path in (old, migrated)] == [1, 2]
    for path in old, migrated:
        found = bb.load(path).classify(expected)
        assert found["predicted"].tolist() == expected["predicted"].tolist()
        assert_allclose(found.iloc[:, 4:], expected[found.columns[4:]], rtol=1e-8)


@pytest.mark.parametrize("name", ["linear", "shrunk", "shrunk_growth"])
def test_only_a_version_1_file_that_overflags_says_so(recwarn, name):
    bb.load(DATA / f"model_v1_{name}.json").classify(bb.datasets.crabs())
    warned = any("Fit it again" in str(each.message) for each in recwarn)
    assert warned == (name == "shrunk_growth")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3, "new": 1}, "newer burnaby"),
        ({"format": "other"}, "not a burnaby model"),
        ({"means": [[1.0]]}, "wrong size"),
        ({"priors": [0.5, 0.5]}, "disagree"),
        ({"priors": [1, 1, 1, 1]}, "sum to 1"),
        ({"used": [0, 9]}, "out of order"),
        ({"counts": [0, 0, 0, 0]}, "too small"),
        ({"within": {"rooted": False, "values": (-np.eye(5)).tolist()}}, "negative"),
        ({"within": {"rooted": False, "values": np.zeros((5, 5)).tolist()}}, "damaged"),
        ({"log": "yes"}, "Expected `bool`"),
    ],
)
def test_a_damaged_file(run, tmp_path, change, cause):
    record = json.loads((DATA / "model_v1_linear.json").read_text())
    (tmp_path / "m.json").write_text(json.dumps(record | change))
    code, _, error = run("classify", tmp_path / "m.json", bb.datasets.CRABS)
    assert code == 2
    assert cause in error


@pytest.mark.parametrize("length", [0, 200])
def test_a_file_cut_short(tmp_path, length):
    (tmp_path / "m.json").write_bytes((DATA / "model_v1_linear.json").read_bytes()[:length])
    with pytest.raises(bb.BurnabyError, match="damaged"):
        bb.load(tmp_path / "m.json")


def test_an_interrupted_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "m.json").write_text("earlier")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bb.load(DATA / "model_v1_linear.json").save(tmp_path / "m.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_input_is_never_overwritten(run, tmp_path):
    table, link = tmp_path / "t.csv", tmp_path / "link.csv"
    table.write_bytes(before := bb.datasets.CRABS.read_bytes())
    link.symlink_to(table)
    assert run("analyze", table, "--group", "group", "--save", link)[0] == 2
    assert run("classify", DATA / "model_v1_linear.json", table, "--output", link)[0] == 2
    with pytest.raises(ValueError, match="already an input"):
        bb.analyze(table, group="group").model.save(table)
    assert table.read_bytes() == before
