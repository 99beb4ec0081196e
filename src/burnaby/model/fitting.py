"""The one fitting path, which every interface and every fold of a validation goes through.

moments → the columns that vary and are not computed → the nuisance B → selection → the rule
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.computed import Computed, computed_columns
from burnaby.core.metric import Shrinkage
from burnaby.core.mixture import Correction
from burnaby.core.moments import Moments
from burnaby.core.nuisance import Nuisance, estimate_slopes
from burnaby.core.rule import NormalRule, SingularGroupError, build_rule
from burnaby.core.scatter import RANK_TOLERANCE, SHRUNK_TOLERANCE
from burnaby.core.selection import select_columns
from burnaby.data.limits import check_blend
from burnaby.data.moments import GroupMoments
from burnaby.errors import InputError, Option, counted, listing
from burnaby.model.predictor import Predictor
from burnaby.spec.ignore import Slope, Term
from burnaby.spec.model_spec import ModelSpec, priors_of
from burnaby.spec.transform import Transform


@dataclass(frozen=True)
class Setting:
    """The choices that cross-validation can make. The moments alone give a first guess."""

    shrinkage: Shrinkage
    blend: float
    power: float = 1.0
    most_slopes: float = np.inf
    growth_scale: Floats | None = field(default=None, compare=False)  # if not to be estimated
    computed: list[Computed] | None = field(default=None, compare=False)  # if not to be sought

    @staticmethod
    def first(spec: ModelSpec) -> Setting:
        return Setting(spec.shrinkage, 0.0 if spec.blend == "auto" else spec.blend)


@dataclass(frozen=True)
class Search:
    """What cross-validation chose, and so what a fold of the validation must choose again."""

    shrinkage: bool = False
    blend: bool = False
    power: bool = False
    slopes: bool = False

    def __bool__(self) -> bool:
        return any(vars(self).values())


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
    setting: Setting
    search: Search = field(default_factory=Search)

    @property
    def moments(self) -> Moments:
        """Of the measurements, then the covariates."""
        return self.summary.moments

    @property
    def common_scale(self) -> Floats:
        """Of the `columns`. Logs share one, as do coordinates; others may be in any units."""
        sds = self.moments.sds[self.columns]
        transform = self.spec.transform
        return np.ones(len(sds)) if transform.takes_logs or transform.alignment else sds

    @property
    def has_moments(self) -> Mask:
        """For each measurement: False if it was left out for its many gaps."""
        p, gaps = len(self.summary.layout.columns), self.summary.gaps
        return gaps.is_used[:p].copy() if gaps else np.ones(p, bool)

    @property
    def is_original(self) -> Mask:
        """Which measurements have moments and are not computed from others. Some may not vary."""
        found = self.has_moments
        found[[each.column for each in self.computed]] = False
        return found

    @cached_property
    def predictor(self) -> Predictor:
        """The rule for the user's own columns and labels, not yet calibrated."""
        layout, none = self.summary.layout, Correction.none(len(self.priors))
        transform = self.spec.transform
        return Predictor(layout.columns, layout.labels, transform, self.rule, self.priors, none)

    def refitted(self, moments: Moments) -> Fit | None:
        """The same steps and setting on a fold's moments, if they still support a rule."""
        if np.count_nonzero(moments.weights) < 2:
            return None
        summary = replace(self.summary, moments=moments)
        # Without shrinkage, a fold may lack an inverse that the whole has.
        for shrinkage in dict.fromkeys([self.setting.shrinkage, self.spec.shrinkage]):
            setting = replace(self.setting, shrinkage=shrinkage)
            with suppress(InputError):
                return _fit(summary, self.spec, self.nuisance.known, self.priors, setting)
        return None

    def nuisance_of(self, moments: Moments, columns: Ints, covariates: Ints) -> Nuisance:
        """B estimated again from other moments, with as many slopes as this fit removes."""
        known, n_slopes = self.nuisance.known, self.nuisance.n_slopes
        return estimate_nuisance(moments, self.spec, known, columns, covariates, n_slopes)

    def set_to(self, setting: Setting) -> Fit:
        if setting.most_slopes != self.setting.most_slopes:
            return _fit(self.summary, self.spec, self.nuisance.known, self.priors, setting)
        measured = _measured(self.moments, self.nuisance, setting)
        rule = _rule(measured, self.spec, self.nuisance, self.rule.space.columns, setting)
        return replace(self, rule=rule, setting=setting)

    def ignoring(self, *terms: Term) -> Fit | None:
        """The fit of the same data with another nuisance, if there is one."""
        try:
            return fit_rule(self.summary, replace(self.spec, ignore=terms))
        except InputError:
            return None

    def ignoring_nothing(self) -> Fit | None:
        """None if this fit removed nothing either, beyond what alignment does."""
        return self.ignoring() if self.predictor.n_ignored else None


def fit_rule(summary: GroupMoments, spec: ModelSpec) -> Fit:
    labels, weights = summary.layout.labels, summary.moments.weights
    if np.count_nonzero(weights) < 2:
        present = listing(labels[weights > 0]) or "every weight is zero"
        raise InputError(f"There is only one class or none ({present}).", "Two groups are needed.")
    priors = priors_of(spec.priors, labels.tolist(), weights)
    require_varying_covariates(summary, spec)
    try:
        return _fit(summary, spec, spec.known(summary.layout.columns), priors, Setting.first(spec))
    except SingularGroupError as error:
        raise InputError(
            f"Group {labels[error.group]}, with {counted(weights[error.group], 'specimen')}, "
            f"{error}, so it has no covariance of its own.",
            "Leave shrinkage at 'auto', or use the linear rule.",
        ) from None


def _fit(
    summary: GroupMoments, spec: ModelSpec, known: Floats, priors: Floats, setting: Setting
) -> Fit:
    moments = summary.moments
    columns, covariates = summary.varying(spec.transform)
    if not spec.terms(Slope):  # a fit for comparison, on the same moments
        covariates = covariates[:0]
    if (computed := setting.computed) is None:
        computed = _computed(summary, columns, known, spec.transform)
    if computed:
        columns = np.setdiff1d(columns, [each.column for each in computed])
    # Many levels may differ in every direction, and then one dimension is kept for the groups.
    spared = 0
    if summary.layout.main_factor is not None:
        spared = 1 + spec.growth.n_axes if spec.growth else 1
    nuisance = estimate_nuisance(moments, spec, known, columns, covariates, None, setting, spared)
    measured, used = _measured(moments, nuisance, setting), columns
    if spec.select_most:
        used = select_columns(measured, nuisance.directions, columns, spec.select_most)
    rule = _rule(measured, spec, nuisance, used, setting)
    return Fit(spec, summary, priors, columns, computed, covariates, nuisance, rule, setting)


def _computed(
    summary: GroupMoments, columns: Ints, known: Floats, transform: Transform
) -> list[Computed]:
    """Filled cells blur an exact relation, so only complete rows can show one."""
    if transform.alignment:  # the ties among coordinates are known, and are removed
        return []
    moments = summary.gaps.complete if summary.gaps else summary.moments
    if summary.gaps and not (moments.dof > 0 and moments.within.diagonal()[columns].all()):
        return []
    return computed_columns(moments, columns, summary.steps, known, transform.takes_logs)


def _measured(moments: Moments, nuisance: Nuisance, setting: Setting) -> Moments:
    """The rule's moments: of the measurements alone, with the covariates held constant."""
    measured, p = moments if setting.blend else moments.pooled(), nuisance.known.shape[1]
    if moments.means.shape[1] == p:
        return measured
    return replace(measured.subset(slice(p)), means=nuisance.at_common_level(moments))


def _rule(
    measured: Moments, spec: ModelSpec, nuisance: Nuisance, used: Ints, setting: Setting
) -> NormalRule:
    if 0 < setting.blend < 1:
        check_blend(len(measured.weights), measured.total, measured.means.shape[1])
    tolerance = RANK_TOLERANCE if setting.shrinkage in (0, "auto") else SHRUNK_TOLERANCE
    choices = setting.shrinkage, spec.n_components, setting.blend, setting.power, tolerance
    return build_rule(measured, nuisance.known, nuisance.estimated, used, *choices)


def estimate_nuisance(
    moments: Moments,
    spec: ModelSpec,
    known: Floats,
    columns: Ints,
    covariates: Ints,
    n_slopes: int | None = None,
    setting: Setting | None = None,
    spared: int = 0,
) -> Nuisance:
    """B: the known directions, then slopes, then growth. `n_slopes` overrides the spec's."""
    setting = setting or Setting.first(spec)
    least, most = spec.least_slopes, setting.most_slopes if spec.tests_slopes else 0
    if n_slopes is not None:
        least = most = n_slopes
    nuisance = estimate_slopes(moments, known, columns, covariates, least, most, spared)
    if (growth := spec.growth) is None:
        return nuisance
    axis, scale = growth.axis or "factor", setting.growth_scale
    return nuisance.with_growth(moments.within, columns, axis, growth.n_axes, scale=scale)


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
