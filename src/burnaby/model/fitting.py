"""The one fitting path, which every interface and every fold of a validation goes through.

moments → the columns that vary and are not computed → the nuisance B → selection → the rule
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.computed import Computed, computed_columns
from burnaby.core.mixture import Correction
from burnaby.core.moments import Moments
from burnaby.core.nuisance import Nuisance, estimate_slopes
from burnaby.core.rule import NormalRule, SingularGroupError, build_rule
from burnaby.core.selection import select_columns
from burnaby.data.moments import GroupMoments
from burnaby.errors import InputError, Option, listing
from burnaby.model.predictor import Predictor
from burnaby.spec.ignore import Term
from burnaby.spec.model_spec import ModelSpec, priors_of


@dataclass(frozen=True)
class Fit:
    """A rule, with what its tests and its validation need."""

    spec: ModelSpec
    summary: GroupMoments
    priors: Floats
    columns: Ints  # the measurements that vary within groups, and are not computed
    computed: list[Computed]
    covariates: Ints  # those that vary, counted from the first covariate
    nuisance: Nuisance
    rule: NormalRule

    @property
    def moments(self) -> Moments:
        """Of the measurements, then the covariates."""
        return self.summary.moments

    @property
    def common_scale(self) -> Floats:
        """Of the `columns`. Logs share one; other measurements may be in any units."""
        sds = np.sqrt(self.moments.within.diagonal()[self.columns] / self.moments.dof)
        return np.ones(len(sds)) if self.spec.transform.takes_logs else sds

    @cached_property
    def predictor(self) -> Predictor:
        """The rule for the user's own columns and labels, not yet calibrated."""
        layout, none = self.summary.layout, Correction.none(len(self.priors))
        transform = self.spec.transform
        return Predictor(layout.columns, layout.labels, transform, self.rule, self.priors, none)

    def refitted(self, moments: Moments) -> "Fit | None":
        """The same steps on a fold's moments, if they still support a rule."""
        if np.count_nonzero(moments.weights) < 2:
            return None
        summary = replace(self.summary, moments=moments)
        try:
            return _fit(summary, self.spec, self.nuisance.known, self.priors)
        except InputError:
            return None

    def ignoring(self, *terms: Term) -> "Fit | None":
        """The fit of the same data with another nuisance, if there is one."""
        try:
            return fit_rule(self.summary, replace(self.spec, ignore=terms))
        except InputError:
            return None

    def ignoring_nothing(self) -> "Fit | None":
        """None if this fit removed nothing either."""
        return self.ignoring() if len(self.rule.space.removed) else None


def fit_rule(summary: GroupMoments, spec: ModelSpec) -> Fit:
    labels, weights = summary.layout.labels, summary.moments.weights
    if np.count_nonzero(weights) < 2:
        present = listing(labels[weights > 0]) or "every weight is zero"
        raise InputError(f"There is only one class or none ({present}).", "Two groups are needed.")
    priors = priors_of(spec.priors, labels.tolist(), weights)
    require_varying_covariates(summary, spec)
    try:
        return _fit(summary, spec, spec.known(summary.layout.columns), priors)
    except SingularGroupError as error:
        raise InputError(
            f"Group {labels[error.group]}, with {weights[error.group]:g} specimen(s), {error}, so "
            "it has no covariance of its own.",
            "Leave shrinkage at 'auto', or use the linear rule.",
        ) from None


def _fit(summary: GroupMoments, spec: ModelSpec, known: Floats, priors: Floats) -> Fit:
    moments, p = summary.moments, known.shape[1]
    columns, covariates = summary.varying(spec.transform)
    computed = computed_columns(moments, columns, summary.steps, known, spec.transform.takes_logs)
    if computed:
        columns = np.setdiff1d(columns, [each.column for each in computed])
    nuisance = estimate_nuisance(moments, spec, known, columns, covariates)
    measured = moments if spec.is_quadratic else moments.pooled()
    if moments.means.shape[1] > p:
        measured = measured.subset(slice(p))
    used = columns
    if spec.select_most:
        used = select_columns(measured, nuisance.directions, columns, spec.select_most)
    rule = build_rule(measured, known, nuisance.estimated, used, spec.shrinkage, spec.n_components)
    return Fit(spec, summary, priors, columns, computed, covariates, nuisance, rule)


def estimate_nuisance(
    moments: Moments,
    spec: ModelSpec,
    known: Floats,
    columns: Ints,
    covariates: Ints,
    n_slopes: int | None = None,
) -> Nuisance:
    """B: the known directions, then slopes, then growth. `n_slopes` overrides the spec's."""
    count = (spec.least_slopes, spec.tests_slopes) if n_slopes is None else (n_slopes, False)
    nuisance = estimate_slopes(moments, known, columns, covariates, *count)
    if (growth := spec.growth) is None:
        return nuisance
    return nuisance.with_growth(moments.within, columns, growth.axis or "factor", growth.n_axes)


def require_varying_covariates(summary: GroupMoments, spec: ModelSpec) -> None:
    if not (regressors := summary.layout.regressors):
        return
    owners = np.repeat([each.name for each in regressors], [each.width for each in regressors])
    varying = set(owners[summary.varying(spec.transform)[1]])
    if fixed := [each.name for each in regressors if each.name not in varying]:
        raise InputError(
            f"Cannot ignore {listing(fixed)}: it is constant within every group, so its effect "
            "cannot be told from the groups' own differences.",
            "If it names the site or animal that several rows share, give it as the unit (",
            Option("unit"),
            ").",
        )
