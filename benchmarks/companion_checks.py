"""Do the tests beside the headline hold their level, and do the distances' intervals cover?"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import real_tables
from checks import Check
from designs import UNEVEN, WIDER, Design

import burnaby as bb


def analysed(X, y, covariates=None, **options):
    table = pd.DataFrame(X).add_prefix("x").assign(group=y, **covariates or {})
    columns = f"x0:x{X.shape[1] - 1}"
    return bb.analyze(table, group="group", columns=columns, folds=2, **options)


@dataclass(frozen=True)
class Groups:
    """Normal groups, or real tables' rows. The first is `distance` from the rest."""

    sizes: tuple
    columns: int | str
    spreads: tuple = ()
    distance: float = 0

    def noise(self, rng, n):
        if isinstance(self.columns, str):
            return real_tables.resampled(self.columns, rng, n)
        return rng.normal(size=(n, self.columns))

    @property
    def covariance(self):
        is_real = isinstance(self.columns, str)
        return real_tables.covariance(self.columns) if is_real else np.eye(self.columns)

    def step(self):
        """In units of the covariance that the pooled one estimates."""
        spreads = np.array(self.spreads or np.ones(len(self.sizes)))
        pooled = np.average(spreads**2, weights=np.array(self.sizes) - 1) * self.covariance
        return self.distance * np.linalg.cholesky(pooled).sum(axis=1) / np.sqrt(len(pooled))

    def sample(self, rng):
        y = np.repeat(np.arange(len(self.sizes)), self.sizes)
        X = self.noise(rng, len(y)) * np.array(self.spreads or np.ones(len(self.sizes)))[y, None]
        return X + np.outer(y == 0, self.step()), y, {}


def rejects(design, table, column, rng, alpha=0.05):
    """Whether the first row of a table rejects; for Holm's p, whether any row does."""
    X, y, options = design.sample(rng)
    if (frame := getattr(analysed(X, y, **options).tests, table)) is None:
        return np.nan
    return (frame[column].min() if column == "p_holm" else frame[column].iloc[0]) <= alpha


def covers(design, truth, rng):
    X, y, options = design.sample(rng)
    pair = analysed(X, y, **options).pairwise.iloc[0]
    return pair["d2_low"] <= truth <= pair["d2_high"]


def covers_held_out(design, rng):
    """The truth is the distance that the fitted rule puts between new specimens."""
    result = analysed(*design.sample(rng)[:2])
    rule, pair = result.model.functions().to_numpy()[:-1] @ [1, -1], result.pairwise.iloc[0]
    truth = max(rule @ design.step(), 0) ** 2 / (rule @ design.covariance @ rule)
    return pair["d2_low"] <= truth <= pair["d2_high"]


@dataclass(frozen=True)
class Sites:
    """Sites whose own effects dwarf the groups' difference. Each holds some of the groups."""

    held: tuple  # for each site, its groups
    difference: float = 0  # of the first group from the rest, in SDs of a specimen
    spreads: tuple = (1, 1, 1)
    rows: int = 4  # of each group at each site
    growth: bool = False
    repeats: int = 1  # of the pattern of four variables

    def result(self, rng):
        site, y = np.array([(j, g) for j, groups in enumerate(self.held) for g in groups]).T
        site, y, p = site.repeat(self.rows), y.repeat(self.rows), 4 * self.repeats
        effects = rng.normal(size=(len(self.held), p)) * np.resize([4, 3, 1, 0.3], p)
        X = effects[site] + rng.normal(size=(len(y), p)) * np.array(self.spreads)[y, None]
        X += np.outer(y == 0, np.resize([0.5, -0.5], p)) * self.difference
        if self.growth:  # mostly between sites, and the first group is larger
            size = rng.normal(size=len(self.held))[site] + 0.2 * rng.normal(size=len(y)) + (y == 0)
            X += 30 * size[:, None]
        ignore = bb.Growth() if self.growth else None
        return analysed(X, y, {"site": site}, unit="site", ignore=ignore, log=False)

    def differ(self, rng):
        tests = self.result(rng).tests
        return np.nan if tests.p_value is None else tests.differ

    def pair_differs(self, rng):
        return self.result(rng).tests.pairwise["p"].iloc[1] <= 0.05


def level(name, design, table, column="p", samples=1_000, alpha=0.05):
    columns = getattr(design, "columns", None)
    needs = columns if isinstance(columns, str) else "crabs"
    return Check(name, alpha, partial(rejects, design, table, column, alpha=alpha), samples, needs)


def coverage(name, design, truth=None):
    needs = columns if isinstance(columns := getattr(design, "columns", None), str) else "crabs"
    trial = partial(covers, design, design.distance**2 if truth is None else truth)
    return Check(f"D² interval covers: {name}", 0.95, trial, table=needs)


SPREAD = Groups(UNEVEN, 5, WIDER)
GROWING = Design("", UNEVEN, 5, (), "growth", 3, spreads=WIDER, noises=3)
AGEING = Design("", UNEVEN, 5, (), "covariate", 3, spreads=WIDER)
MANY = Groups((6, 8, 12, 20) * 3, 6, (2, 1.5, 1, 1) * 3)
PAIRED = Sites(((0, 1),) * 12)
PARTLY = Sites(((0, 1), (1, 2), (0, 2), (0,), (1,), (2,)) * 4)
NESTED = Sites(((0, 1),) * 10 + ((2,),) * 5)

CHECKS = [
    level("A pair differs: unequal sizes and spreads", SPREAD, "pairwise"),
    level("A pair differs: the same, 25 variables", replace(SPREAD, columns=25), "pairwise"),
    level("A pair differs: the same, crabs", replace(SPREAD, columns="crabs"), "pairwise"),
    level("A pair differs: the same, with growth", GROWING, "pairwise"),
    level("A pair differs: the same, with a covariate", AGEING, "pairwise"),
    level("A pair differs: a wide group of 4", Groups((4, 20, 40), 4, (2, 1, 1)), "pairwise"),
    level("Any pair differs, by Holm: 12 unequal groups", MANY, "pairwise", "p_holm"),
    level("A measurement differs: unequal sizes and spreads", SPREAD, "variables"),
    level("A measurement differs: 12 unequal groups", MANY, "variables"),
    level("Slopes differ: unequal spreads, a covariate", AGEING, "shared"),
    level("Slopes differ: unequal spreads, growth", GROWING, "shared"),
    level(
        "Slopes differ: wide, a covariate",
        Design("", (10, 15, 20), 100, (), "covariate", 3, spreads=WIDER),
        "shared",
        samples=500,
    ),
    level(
        "Slopes differ: wide, growth",
        Design("", (15,) * 3, 100, (), "growth", 3, effect=20, noises=4),
        "shared",
        samples=500,
    ),
    level("Covariances differ: 55 + 55 by 46", Groups((55, 55), 46), "box_m", "p", 500, 0.01),
    level("Covariances differ: skulls", Groups((55, 55), "Howells 46"), "box_m", "p", 500, 0.01),
    level("Covariances differ: crabs", Groups((15, 60), "crabs"), "box_m", "p", 500, 0.01),
    coverage("D = 1, 20 + 20 by 10", Groups((20, 20), 10, distance=1)),
    coverage("D = 0, unequal sizes and spreads", SPREAD),
    coverage("D = 2, unequal sizes and spreads", replace(SPREAD, distance=2)),
    coverage("D = 5, penguins", Groups((30, 50), "penguins", distance=5)),
    coverage("D = 3, skulls", Groups((50, 50), "Howells", distance=3)),
    coverage("3 SD apart in growth", Design("", (40, 40), 6, (0.5,), "growth", 3), 2.0),
    Check("D² interval covers: wide noise", 0.95, partial(covers_held_out, Groups((15, 15), 100))),
    Check(
        "D² interval covers: wide, D = 4",
        0.95,
        partial(covers_held_out, Groups((12, 20), 100, distance=4)),
    ),
    Check("Groups differ: 12 sites, each with both", 0.05, PAIRED.differ),
    Check("Groups differ: the same, with growth", 0.05, replace(PAIRED, growth=True).differ),
    Check("Groups differ: the same, wide", 0.05, replace(PAIRED, repeats=15).differ),
    Check("Groups differ: sites partly crossed", 0.05, PARTLY.differ),
    Check("Groups differ: sites partly crossed, wide", 0.05, replace(PARTLY, repeats=15).differ),
    Check("Groups differ: one group has sites of its own", 0.05, NESTED.differ),
    Check(
        "A pair differs: sites, one group spread wider",
        0.05,
        Sites(((0, 1, 2),) * 15, spreads=(2.5, 1, 1)).pair_differs,
    ),
    Check("Power: 12 sites, each with both", None, replace(PAIRED, difference=1.3).differ),
    Check("Power: sites partly crossed", None, replace(PARTLY, difference=1.3).differ),
    Check("Power: one group has sites of its own", None, replace(NESTED, difference=1.3).differ),
]
