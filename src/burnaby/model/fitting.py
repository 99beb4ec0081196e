"""The one fitting path: every interface turns its summary into a model here."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Mask, squared_norms
from burnaby.core.complement import dependencies
from burnaby.core.fit import Fit, Recipe, fit_moments, varying
from burnaby.core.mixture import Correction
from burnaby.core.rule import SingularGroupError
from burnaby.data.moments import GroupMoments
from burnaby.errors import InputError, listing
from burnaby.model.ignore import plan_of
from burnaby.model.model import Model
from burnaby.model.spec import Settings, priors_of


@dataclass(frozen=True)
class Training:
    """A model, with what its tests and its validation need."""

    summary: GroupMoments
    settings: Settings
    fit: Fit
    model: Model

    @cached_property
    def _left_out(self) -> tuple[Mask, Mask]:
        """The columns that never vary within groups, and those of them that differ between."""
        moments = self.fit.rule.moments
        out = np.ones(len(self.model.columns), dtype=bool)
        out[[*self.fit.columns, *(each.column for each in self.fit.computed)]] = False
        if not out.any():
            return out, out
        between = squared_norms(moments.between.T)
        return out, out & ~moments.is_constant(between, self.summary.resolution, self.settings.log)

    @property
    def separators(self) -> list[str]:
        """A notice of the columns that were left out although they tell the groups apart."""
        if not (separates := self._left_out[1]).any():
            return []
        return [
            f"Left out {listing(np.array(self.model.columns)[separates])}: constant within each "
            "group but different between them. Such a perfect separator is probably a code for "
            "the group."
        ]

    @cached_property
    def suspects(self) -> list[str]:
        """A notice of columns whose near-perfect separation looks computed, and not measured."""
        rule, names = self.fit.rule, list[str]()
        spreads = np.sqrt(np.maximum(rule.moments.within.diagonal(), 0) / rule.moments.dof)
        while not rule.shrinkage and rule.space.rank > 1 and len(names) < 5:
            standardised = np.abs(rule.canonical.coefficients[:, 0]) * spreads
            if rule.canonical.eigenvalues[0] < 30 or standardised.max() < 15:
                break
            names.append(self.model.columns[worst := standardised.argmax()])
            rule = rule.restricted(np.delete(np.arange(len(spreads)), worst))
        return [
            f"Within groups, {listing(names)} can be computed almost exactly from the other "
            "columns, and the small remainder separates the groups almost perfectly. If a formula "
            "that depends on the group was used, the result is circular: add "
            f'--exclude "{",".join(names)}".'
        ] * bool(names)

    @property
    def notices(self) -> list[str]:
        """What the fit left out or found among the columns."""
        names, space = np.array(self.model.columns), self.fit.rule.space
        out, separates = self._left_out
        notices = self.separators + self.suspects
        if (constant := out & ~separates).any():
            notices.append(f"Left out {listing(names[constant])}: the same in every specimen.")
        for each in self.fit.computed:
            name, parts = names[each.column], listing(names[each.parts])
            how = f"its sum with {parts} is constant"
            how = how if each.is_constant_sum else f"it is computed from {parts}"
            notices.append(f"Left out {name}: {how}, to within rounding.")
        rank = len(space.roots)
        if rank + len(space.removed) < min(len(space.columns), self.fit.moments.dof):
            sets = "; ".join(listing(names[columns]) for columns in dependencies(space)[:8])
            ignored = ", apart from what is ignored" * bool(len(space.removed))
            notices.append(
                f"These columns depend exactly on one another within groups: {sets}. "
                + (
                    "That combination differs between groups, so it separates them perfectly."
                    if space.singular
                    else f"The analysis uses the true rank, {rank}{ignored}."
                )
            )
        return notices


def recipe_of(summary: GroupMoments, settings: Settings) -> Recipe:
    """The recipe for these data. Refuses a covariate that cannot be told from the groups."""
    layout = summary.layout
    plan = plan_of(settings.terms, layout.columns)
    recipe = Recipe(
        plan, settings.form, settings.log, summary.resolution, summary.steps, settings.select
    )
    if layout.regressors:
        owners = np.repeat(
            [r.name for r in layout.regressors], [r.width for r in layout.regressors]
        )
        varies = set(owners[varying(summary.moments, recipe)[1]])
        if fixed := [r.name for r in layout.regressors if r.name not in varies]:
            raise InputError(
                f"Cannot ignore {listing(fixed)}: it is constant within every group, so its "
                "effect cannot be told from the groups' own differences. If it names the site "
                "or animal that several rows share, give it as the unit (--unit)."
            )
    return recipe


def train(summary: GroupMoments, settings: Settings) -> Training:
    layout, moments = summary.layout, summary.moments
    if np.count_nonzero(moments.weights) < 2:
        present = listing(layout.labels[moments.weights > 0]) or "every weight is zero"
        raise InputError(f"There is only one class or none ({present}). Two groups are needed.")
    priors = priors_of(settings.priors, layout.labels.tolist(), moments.weights)
    try:
        fit = fit_moments(moments, recipe_of(summary, settings))
    except SingularGroupError as error:
        raise InputError(
            f"Group {layout.labels[error.group]}, with {moments.weights[error.group]:g} "
            f"specimen(s), {error}, so it has no covariance of its own. Leave shrinkage at "
            "'auto', or use the linear rule."
        ) from None
    model = Model(
        layout.columns, layout.labels, settings.log, fit.rule, priors, Correction.none(len(priors))
    )
    return Training(summary, settings, fit, model)
