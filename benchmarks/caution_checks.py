"""What each caution rests on: how often it is given, and how real its danger is."""

from functools import partial

import numpy as np
from checks import Check
from companion_checks import Groups, analysed
from designs import Design

import burnaby as bb
from burnaby.report import cautions as wording


def cautions(result):
    return " ".join(wording.cautions(result))


def is_given(design, words, rng):
    X, y, options = design.sample(rng)
    return any(word in cautions(analysed(X, y, test="rao", **options)) for word in words)


def finds_a_difference(n_columns, rng):
    """The difference lies in the first three columns."""
    X, y, _ = Groups((15, 15), 3, distance=1.5).sample(rng)
    return analysed(np.c_[X, rng.normal(size=(30, n_columns - 3))], y).tests.differ


def accuracy_of_a_group(size, rng):
    design = Groups((size, 40), 8, distance=2)
    model = bb.InvariantLDA(priors="equal").fit(*design.sample(rng)[:2])
    return np.mean(model.predict(design.noise(rng, 200) + design.step()) == 0)


def differs_by_slopes_alone(rng):
    """At age 0 the groups are alike, and they grow apart."""
    y, age = np.arange(100) % 2, 2 + rng.normal(size=100)
    X = rng.normal(size=(100, 4)) + np.outer(age, [3, 3, 3, 3]) + np.outer(age * y, [1, -1, 0, 0])
    return analysed(X, y, {"age": age}, ignore=bb.Covariate("age")).tests.differ


def accuracy_at_equal_age(rng):
    """The groups differ only in age. NaN unless the caution is given."""
    y = np.arange(60) % 2
    age = rng.normal(size=60) + 8 * y
    X = rng.normal(size=(60, 8)) + age[:, None]
    result = analysed(X, y, {"age": age}, ignore=bb.Covariate("age"), test="rao")
    if "The accuracy may come from" not in cautions(result):
        return np.nan
    return np.mean(result.model.predict(rng.normal(size=(60, 8)) + 4) == y)


def _caution(name, trial, nominal=None):
    return Check(name, nominal, trial, 500)


CHECKS = [
    _caution(
        "Caution on chance is given: noise",
        partial(is_given, Groups((15, 85), "crabs"), ["better than chance"]),
        0.975,
    ),
    _caution(
        "Caution on slopes is given: they are shared",
        partial(is_given, Design("", (30, 50), 5, (), "growth", 2, noises=3), ["not the same"]),
        0.01,
    ),
    _caution("Caution on slopes: groups differ by slopes alone", differs_by_slopes_alone),
    _caution(
        "Caution on a wild or circular column is given: clean rows",
        partial(is_given, Groups((20, 20), "penguins", distance=4), ["Row ", "circular"]),
        0,
    ),
    _caution("Caution on few specimens: power with 3 measurements", partial(finds_a_difference, 3)),
    _caution("Caution on few specimens: power with 17 more", partial(finds_a_difference, 20)),
    _caution(
        "Caution on small groups: accuracy of a group of 40", partial(accuracy_of_a_group, 40)
    ),
    _caution("Caution on small groups: accuracy of a group of 4", partial(accuracy_of_a_group, 4)),
    _caution("Caution on the nuisance: accuracy at equal age", accuracy_at_equal_age, 0.5),
]
