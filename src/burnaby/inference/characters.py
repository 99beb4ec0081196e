"""In what the groups differ: each measurement at a common size, age or level.

The estimates are under the rule's own definition of growth. An interval spans those of every
definition, and a p-value is the largest, or 1 if they disagree on the direction.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from burnaby.core.accuracy import UPPER
from burnaby.core.arrays import Floats, Ints, Mask
from burnaby.core.characters import Adjustment, Characters
from burnaby.core.effects import Effect
from burnaby.core.manova import holm
from burnaby.core.moments import Moments
from burnaby.core.tolerances import CANCELLED, TINY
from burnaby.inference.hypotheses import Hypotheses, of_fit, size_score_of
from burnaby.inference.permutation import pair_index
from burnaby.model.fitting import Fit
from burnaby.spec.ignore import Size

MOST_DIFFERENCES = 50_000  # pairs × measurements
MOST_MEANS = 1_000_000  # groups × measurements
LIKE_SIZE = 0.7  # the correlation from which growth is measured by the mean of the measurements
MOST_LOST = 0.98  # of a variance, to gaps


def sizes_of(fit: Fit) -> Floats:
    """p × k coefficients of a specimen's position along the known directions, and along growth."""
    known, growth = fit.nuisance.known, fit.nuisance.growth.scores
    weights = np.zeros(known.shape[1])
    weights[fit.columns] = 1 if fit.spec.terms(Size) else fit.common_scale**-2
    if (size := size_score_of(fit)) is not None:
        scatter = fit.moments.within.subset(slice(len(size))).among(np.column_stack([size, growth]))
        if scatter[0, 1] ** 2 > LIKE_SIZE**2 * scatter[0, 0] * scatter[1, 1]:
            growth = size[:, None]
    scores = np.hstack([(known * weights).T, growth])
    return np.asarray(scores / (np.linalg.norm(scores, axis=0) + TINY))


def _shares_of_gaps(fit: Fit, filled: Moments) -> tuple[Floats, Floats]:
    """As `Characters.gaps`, from the scatter that EM expects and that of the filled rows."""
    moments, model = fit.moments, of_fit(fit)
    adjust = Adjustment.of(model, fit.nuisance.known, sizes_of(fit))
    whole, weights = adjust.squares(moments.within), moments.weights[:, None]
    whole = np.where(whole > 0, whole, np.inf)  # a column that is not in use
    seen = np.ones((len(weights), len(whole)))
    if moments.seen is not None:
        seen = np.maximum(moments.seen[:, : len(whole)], 1) / weights
    lost = np.broadcast_to(1 - adjust.squares(filled.within) / whole, seen.shape)
    if moments.by_group and filled.by_group:
        each = zip(moments.by_group, filled.by_group, strict=True)
        lost = np.array([adjust.squares(a) - adjust.squares(b) for a, b in each])
        lost *= moments.dof / whole / weights
    # EM's regressions flatter themselves, by the share of the rows that their slopes use up.
    left = np.maximum(1 - (len(fit.columns) + len(weights)) / (seen * weights).sum(axis=0), TINY)
    most: Floats = np.maximum(lost, 1 - seen)
    return (lost.clip(0, most * left) / left).clip(0, MOST_LOST), seen


@dataclass(frozen=True)
class EachCharacter:
    fit: Fit
    _each: list[Characters]  # by definition of growth
    coded: tuple[str, ...] = ()  # two-state characters, whose means are shares even beside logs

    @staticmethod
    def of(
        fit: Fit, models: Hypotheses, is_pooled: bool, filled: Moments | None = None
    ) -> EachCharacter | None:
        """`filled` holds the moments of the rows once their gaps are filled, if they have any."""
        if min(model.n2 for model in models.values()) < 1:
            return None
        known, sizes = fit.nuisance.known, sizes_of(fit)
        gaps = None if filled is None else _shares_of_gaps(fit, filled)
        each = [
            Characters(m, Adjustment.of(m, known, sizes), is_pooled, gaps) for m in models.values()
        ]
        found = EachCharacter(fit, each)
        return found if 0 < len(fit.priors) * len(found.columns) <= MOST_MEANS else None

    @cached_property
    def columns(self) -> Ints:
        """Those that the nuisance does not use up."""
        own = self._each[0]
        raw = own.model.sample.moments.within.diagonal()[: own.model.p] / own.model.n2
        return own.model.columns[(own.pooled > CANCELLED * raw)[own.model.columns]]

    @property
    def names(self) -> pd.Index:
        return pd.Index(self.fit.summary.layout.columns, name="variable").take(self.columns)

    @property
    def _is_unseen(self) -> Mask:
        """Groups × columns: never measured, so that the mean is only a prediction."""
        seen = self.fit.moments.seen
        shape = len(self.fit.priors), len(self.columns)
        return np.zeros(shape, bool) if seen is None else seen[:, self.columns] == 0

    @property
    def sds(self) -> Floats:
        """Within groups, on the scale of the analysis."""
        own = self._each[0]
        lost = np.average(own.gaps[0], 0, self.fit.moments.weights) if own.gaps else 0
        return np.asarray(np.sqrt(own.pooled / (1 - lost))[self.columns])

    def tests(self, effect: Effect | None = None) -> pd.DataFrame:
        """Of any difference among the groups, or of one effect."""
        contrasts = replace(self._each[0].model.sample, effect=effect).contrasts
        found = np.array([each.test(contrasts) for each in self._each])[..., self.columns]
        gaps = np.array([contrasts @ each.between for each in self._each])
        agree = ((gaps * gaps[0]).sum(axis=1) > 0).all(axis=0)
        p = np.where(agree[self.columns], found[:, :2].max(axis=0), 1)
        p[:, self._is_unseen.any(axis=0)] = np.nan
        return pd.DataFrame({"omega2": found[0, 2], "p": p[0], "p_holm": holm(p[1])}, self.names)

    def _combined(self, weights: Floats) -> tuple[Floats, ...]:
        """Weighted sums of the centred means, their 95% limits, p-values and those to adjust."""
        found = [each.estimates(weights @ each.model.sample.to_means) for each in self._each]
        values, errors, dofs, fewer = (
            np.array([getattr(each, part)[:, self.columns] for each in found])
            for part in ("values", "errors", "dofs", "family_dofs")
        )
        margins = errors * special.stdtrit(dofs, UPPER)
        t = np.abs(values) / np.maximum(errors, TINY**0.5)
        p = 2 * special.stdtr([dofs, fewer], -t).max(axis=1)
        p = np.where((values * values[0] > 0).all(axis=0), p, 1)
        blank = np.where(np.abs(weights) @ self._is_unseen > 0, np.nan, 0)
        low, high = (values - margins).min(axis=0), (values + margins).max(axis=0)
        return values[0] + blank, low + blank, high + blank, *(p + blank)

    @cached_property
    def deviations(self) -> tuple[Floats, ...]:
        """Groups × columns: each mean less that of all specimens, with its 95% limits."""
        return self._combined(np.eye(len(self.fit.priors)))[:3]

    @cached_property
    def table(self) -> pd.DataFrame:
        labels, invert = self.fit.summary.layout.labels, self.fit.spec.transform.invert
        centre = self._each[0].model.sample.moments.centre[self.columns]
        with np.errstate(over="ignore"):
            values = np.stack(self.deviations, axis=1) + centre
            values = np.where(self.names.isin(self.coded), values, invert(values))
        names = [f"{part}_{label}" for label in labels for part in ("mean", "low", "high")]
        means = pd.DataFrame(values.reshape(len(names), -1).T, self.names, names)
        return pd.concat([means, self.tests()], axis=1)

    @cached_property
    def contrasted(self) -> tuple[Floats, ...]:
        """Pairs × columns: the first mean less the second, with its 95% limits and p-values."""
        members = np.eye(len(self.fit.priors))
        first, second = np.triu_indices(len(members), 1)
        return self._combined(members[first] - members[second])

    def in_percent(self, differences: Floats) -> Floats:
        """From differences of logs."""
        with np.errstate(over="ignore"):
            return 100 * np.where(self.names.isin(self.coded), differences, np.expm1(differences))

    @cached_property
    def differences(self) -> pd.DataFrame | None:
        pairs = pair_index(self.fit.summary.layout.labels)
        if len(pairs) * len(self.columns) > MOST_DIFFERENCES:
            return None
        difference, low, high, p, adjustable = self.contrasted
        columns = {"difference": difference, "low": low, "high": high}
        if self.fit.spec.transform.takes_logs:
            columns = dict(
                zip(["percent", "low", "high"], map(self.in_percent, columns.values()), strict=True)
            )
        columns |= {"d": difference / self.sds, "p": p, "p_holm": holm(adjustable.ravel())}
        index = pairs.repeat(len(self.columns)).to_frame(index=False)
        index["variable"] = np.tile(self.names, len(pairs))
        return pd.DataFrame(
            {k: v.ravel() for k, v in columns.items()}, pd.MultiIndex.from_frame(index)
        )
