"""Hwang's study, and planning. hwang_levels.csv holds his designs at 400,000 replicates."""

import json

import numpy as np
import pandas as pd
import pytest
from designs import Design
from samples import DATA
from scipy import stats

import burnaby as bb
from burnaby.core.wishart import draw_roots


def test_all_108_levels_agree_with_an_independent_simulation():
    found = bb.hwang_tables(n_replicates=40_000)
    expected = pd.read_csv(DATA / "hwang_levels.csv", index_col=found.index.names).loc[found.index]
    for level, n in ("unconditional", 400_000), ("conditional", 400_000 * expected["reached"]):
        variance = found[f"{level}_se"] ** 2 + expected[level] * (1 - expected[level]) / n
        assert (abs(found[level] - expected[level]) < 4 * np.sqrt(variance)).all()
        assert found[f"printed_{level}"].tolist() == expected[f"printed_{level}"].tolist()


def test_theorem_1():
    """Under H_2, T_2 becomes independent of T_0 and T_1 as the error df grow."""
    rng, correlations = np.random.default_rng(0), []
    for n2 in 20, 200, 20_000:
        tails = draw_roots(rng, np.array([0.8, 0.4]) * n2, 4, 5, n2, 40_000).tails
        correlations.append(np.corrcoef(tails.T)[2, :2])
    assert (np.diff(correlations, axis=0) < 0).all()
    assert np.abs(correlations[-1]).max() < 0.04 < 0.2 < correlations[0].min()
    cells = [tails[:, d] > np.quantile(tails[:, d], q) for d, q in ((1, 0.5), (2, 0.95))]
    assert cells[1][cells[0]].mean() == pytest.approx(0.05, abs=0.007)


@pytest.mark.parametrize("theta", [[0.2], [0.4, 0.2, 0.1]])
def test_calibrated_holds_its_level_where_hwangs_statistic_does_not(theta):
    design = {"n_variables": 4, "n_groups": 6, "error_df": 50, "n_replicates": 6_000}
    assert bb.simulate_size(theta, **design).unconditional < 0.025
    assert 0.035 < bb.simulate_size(theta, method="calibrated", **design).unconditional < 0.065


def test_power_for_two_groups_is_the_noncentral_f():
    plan = bb.plan_study([0.2], n_variables=5, n_groups=2, group_size=30, n_replicates=40_000)
    exact = stats.ncf.sf(stats.f.isf(0.05, 5, 54), 5, 54, 0.2 * 60)
    assert abs(plan.power - exact) < 4 * plan.power_se


def test_a_planned_study_has_its_power_on_real_rows():
    plan = bb.plan_study([0.6, 0.2], n_variables=4, n_groups=4)
    design, rng = Design("", (plan.group_size,) * 4, 4, (0.6, 0.2)), np.random.default_rng(0)
    found = [bb.dimensionality(*design.sample(rng)[:2]).n_dimensions >= 2 for _ in range(400)]
    assert np.mean(found) == pytest.approx(plan.power, abs=0.07)
    assert 0.8 <= plan.power < 0.85


def test_a_pilots_roots_are_freed_of_their_bias():
    design, rng = Design("", (15,) * 3, 10, (2,)), np.random.default_rng(0)
    pilots = [bb.dimensionality(*design.sample(rng)[:2], method="rao") for _ in range(300)]
    pilots = [pilot for pilot in pilots if pilot.n_dimensions == 1]
    roots = [bb.plan_study(pilot, group_size=20, n_replicates=1).roots for pilot in pilots]
    assert np.mean([pilot.roots.values[0] for pilot in pilots]) > 2.8
    assert np.mean(roots) == pytest.approx(2, abs=0.15)


def test_a_hypothesis_that_is_hardly_ever_reached(run):
    design = "--theta", "1e-3,1e-3,1e-3", "--variables", 4, "--groups", 6, "--error-df", 50
    assert "too few to estimate" in " ".join(
        run("simulate", *design, "--replicates", 2000)[1].split()
    )
    assert json.loads(run("simulate", *design, "--json")[1])["conditional"] is None


def test_the_commands(run):
    assert "0.159" in run("simulate", "--hwang", "--replicates", 500)[1]
    assert "specimens a group" in run("plan", "--roots", 0.3, "--variables", 4, "--groups", 2)[1]
    pilot = bb.datasets.CRABS, "--group", "sex", "--columns", "FL:BD", "--plan", 0.9, "--json"
    assert json.loads(run("analyze", *pilot)[1])["plan"]["power"] >= 0.9
    for bad in [], ["--theta", "1,1", "--variables", 2, "--groups", 3, "--error-df", 9]:
        assert run("simulate", *bad)[0] == 2
