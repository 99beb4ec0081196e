"""From moments to a rule: the steps that every fit and every fold goes through."""

from dataclasses import dataclass

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.computed import Computed, computed_columns
from burnaby.core.moments import Moments
from burnaby.core.nuisance import Nuisance, Plan, estimate_nuisance
from burnaby.core.rule import Form, NormalRule, build_rule
from burnaby.core.selection import select_columns
from burnaby.errors import InputError


@dataclass(frozen=True)
class Recipe:
    """Every choice that a fit depends on."""

    plan: Plan
    form: Form
    logged: bool
    resolution: float  # relative precision of the input
    steps: Floats  # to which the measurements are rounded
    select: int | None  # the most measurements that stepwise selection may keep


@dataclass(frozen=True)
class Fit:
    recipe: Recipe
    moments: Moments  # of the measurements, then the covariates
    columns: Ints  # the measurements that vary within groups, and are not computed
    computed: list[Computed]
    covariates: Ints  # those that vary, counted from the first covariate
    nuisance: Nuisance
    rule: NormalRule


def varying(moments: Moments, recipe: Recipe) -> tuple[Ints, Ints]:
    """The measurements, and the covariates, that vary within groups by more than rounding."""
    p = recipe.plan.known.shape[1]
    measured = np.arange(moments.means.shape[1]) < p
    squares = moments.within.diagonal()
    steady = moments.is_constant(squares, recipe.resolution * measured, measured & recipe.logged)
    if moments.dof <= 0 or steady[:p].all():
        raise InputError(
            "There is no variation within groups, so nothing to judge their differences by: "
            "every group has a single specimen, or identical ones. Check the group column. "
            "Weights, if given, count specimens and must not be scaled down."
        )
    return np.flatnonzero(~steady[:p]), np.flatnonzero(~steady[p:])


def fit_moments(moments: Moments, recipe: Recipe) -> Fit:
    p = recipe.plan.known.shape[1]
    columns, covariates = varying(moments, recipe)
    computed = computed_columns(moments, columns, recipe.steps, recipe.plan.known, recipe.logged)
    if computed:
        columns = np.setdiff1d(columns, [each.column for each in computed])
    nuisance = estimate_nuisance(moments, recipe.plan, columns, covariates)
    measured = moments if recipe.form.quadratic else moments.pooled()
    if moments.means.shape[1] > p:
        measured = measured.subset(slice(p))
    used = columns
    if recipe.select:
        used = select_columns(measured, nuisance.directions, columns, recipe.select)
    rule = build_rule(measured, nuisance.known, nuisance.estimated, used, recipe.form)
    return Fit(recipe, moments, columns, computed, covariates, nuisance, rule)
