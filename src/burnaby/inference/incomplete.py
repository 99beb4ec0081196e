"""Tests on rows with gaps: fill them under a hypothesis, then test it as if they were complete.

That is a score test. Rows filled under the fitted model would repeat its chance differences as if
they were data, and reject far too often.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from burnaby.core.arrays import Floats, Ints
from burnaby.core.constrained import Constraint
from burnaby.core.definitions import growth_definitions
from burnaby.core.effects import Effect
from burnaby.core.em import Em
from burnaby.core.filling import Normals
from burnaby.core.moments import Moments
from burnaby.core.sample import Sample
from burnaby.data.dataset import Dataset
from burnaby.data.gaps import expectation
from burnaby.errors import InputError, NotTestableError
from burnaby.inference.hypotheses import Hypotheses, of_effect, of_fit, of_rows, size_score_of
from burnaby.model.fitting import Fit

MOST_PAIRED_SINGLY = 6  # groups. With more, one filling serves pairs that share no group
SETTLED = 1e-3  # looser than the fit's: a statistic is flat where the likelihood is greatest


@dataclass(frozen=True)
class Fillings:
    fit: Fit
    dataset: Dataset
    effect: Effect | None = None  # the one whose dimensions are tested
    _last: dict[str, Em] = field(default_factory=dict)  # each hypothesis starts from the one before

    @cached_property
    def _scores(self) -> dict[str, Floats]:
        """By definition, the p × k coefficients of growth's scores."""
        fit, growth = self.fit, self.fit.spec.growth
        if growth is None:
            return {"": fit.nuisance.growth.scores}
        models = growth_definitions(of_fit(fit), growth.axis)
        scores = {name: model.nuisance.growth.scores for name, model in models.items()}
        size = size_score_of(fit)
        return scores if size is None else scores | {"size": size[:, None]}

    def of_dimensions(self, d: int) -> Hypotheses:
        """On rows filled as if only d dimensions separated the groups."""
        if not d:
            self._last.clear()
        contrasts = Sample(self.fit.moments, effect=self.effect).contrasts
        return of_effect(self._under(contrasts[None], d, self._last), self.effect)

    def of_pairs(self) -> Iterator[tuple[Ints, Hypotheses]]:
        """Places among the pairs, each with hypotheses on rows filled as if those were alike."""
        g, contrasts = len(self.fit.priors), Sample(self.fit.moments).pair_contrasts()[0]
        rounds = np.add(*np.triu_indices(g, 1)) % g
        if g <= MOST_PAIRED_SINGLY:
            rounds = np.arange(len(contrasts))
        for each in np.unique(rounds):
            places = np.flatnonzero(rounds == each)
            with suppress(NotTestableError):
                yield places, self._under(contrasts[places, None], 0, {})

    def as_fitted(self) -> tuple[Hypotheses, Moments]:
        """On rows filled under the fitted model, with their moments. Not for tests as they are."""
        assert self.fit.summary.gaps is not None
        filled = self.dataset.filled(self.fit.summary.gaps.em.normals)
        return self._on(filled), filled.summary.moments

    def _under(self, contrasts: Floats, d: int, last: dict[str, Em]) -> Hypotheses:
        """Each definition of growth gets a filling of its own, as only one need be true."""
        models: Hypotheses = {}
        for name, scores in self._scores.items():
            try:
                last[name] = self._search(last.get(name), scores, contrasts, d)
                found = self._on(self.dataset.filled(last[name].normals))
            except InputError as error:
                if not models:
                    raise NotTestableError(error.cause, error.remedy) from None
                continue
            models |= {
                key: each for key, each in found.items() if key.removeprefix("curved ") == name
            }
        return models

    def _search(self, start: Em | None, scores: Floats, contrasts: Floats, d: int) -> Em:
        fit, gaps = self.fit, self.fit.summary.gaps
        assert gaps is not None
        nuisance, regressors = fit.nuisance, fit.nuisance.regressors_with(scores)
        constrain = Constraint(
            nuisance.known, fit.columns, regressors, nuisance.n_slopes, contrasts, d
        )
        start = start or replace(gaps.em, is_quadratic=False)
        start = start if d else replace(start, normals=start.maximised(constrain(fit.moments)))
        complete = replace(fit.summary, moments=gaps.complete.pooled())
        expect = expectation(replace(self.dataset, summary=complete), gaps.is_used)
        return start.converged(lambda normals: constrain(expect(normals)), SETTLED)[0]

    def _on(self, filled: Dataset) -> Hypotheses:
        fit = self.fit
        covariates = (
            filled.summary.varying(fit.spec.transform)[1] if len(fit.covariates) else fit.covariates
        )
        nuisance = fit.nuisance_of(filled.summary.moments, fit.columns, covariates)
        models = of_rows(replace(fit, summary=filled.summary, nuisance=nuisance), filled)
        if filled.rows.units is not None or not (lone := self._lone_roots(filled.rows.filling)):
            return models
        return {k: replace(m, sample=replace(m.sample, lone=lone)) for k, m in models.items()}

    def _lone_roots(self, normals: Normals | None) -> dict[int, Floats]:
        moments = self.fit.moments
        if normals is None or moments.seen is None or not len(normals.covariances):
            return {}
        groups = np.flatnonzero(moments.weights == 1).tolist()
        root = moments.covariance_root()
        return {k: normals.root_once_filled(root, moments.seen[k] == 0) for k in groups}
