"""What an analysis of landmarks says about shape: distances, shares of variance and changes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints, project_off, row_basis, squared_norms
from burnaby.core.procrustes import superimposed
from burnaby.data.rows import Rows
from burnaby.model.fitting import Fit
from burnaby.spec.alignment import Alignment

LEAST_SPREAD = 0.003  # the SD of log size within groups, under which sizes were equalised
REACH = 2  # SDs within groups, along a direction that has no units


@dataclass(frozen=True)
class Effect:
    """Of a covariate or a factor within groups, with the others held constant."""

    name: str
    is_factor: bool
    values: list[object]  # the levels, or the covariate's least and greatest
    shifts: Floats  # from the mean shape, one k × d for each value


class Shapes:
    """Shapes are tangent coordinates: shifts from the mean, once semilandmarks have slid."""

    def __init__(self, fit: Fit, alignment: Alignment, rows: Rows) -> None:
        self.fit, self.alignment, self.rows = fit, alignment, rows
        directions = alignment.directions(alignment.width)
        self._basis = row_basis(directions)
        known = fit.nuisance.known
        self.alignment_rows = slice(len(known) - len(directions), len(known))  # among those of B
        self._given = known[: self.alignment_rows.start]

    def _tangent(self, changes: Floats) -> Floats:
        """A landmark that was left out, for its many gaps, stays where the mean has it."""
        width = self.alignment.width
        changes = np.where(self.fit.has_moments[:width], changes[:, :width], 0)
        return project_off(changes, self._basis)

    def _from_mean(self, aligned: Floats) -> Floats:
        return self._tangent(aligned[:, : self.alignment.width] - self.alignment.mean.ravel())

    def _folded(self, rows: Floats) -> Floats:
        return rows.reshape(-1, *self.alignment.mean.shape)

    @cached_property
    def _specimens(self) -> Floats:
        return self._from_mean(self.fit.summary.filled(self.rows))

    @property
    def specimens(self) -> Floats:
        """n × k × d, with NaN for a lost landmark."""
        is_lost = np.isnan(self.alignment.shapes(self.rows.values))
        return np.where(is_lost, np.nan, self._folded(self._specimens))

    @property
    def group_means(self) -> Floats:
        return self._folded(self._from_mean(self.fit.moments.means))

    @property
    def table(self) -> pd.DataFrame:
        """The distance is Riemannian: the angle whose sine is the length of the tangent."""
        rows, sines = self.rows, np.sqrt(squared_norms(self._specimens))
        columns = {
            "group": rows.layout.labels[rows.codes],
            "centroid_size": np.nan if rows.sizes is None else rows.sizes,
            "distance_to_mean": np.arcsin(np.minimum(sines, 1)),
        }
        return pd.DataFrame(columns, rows.index)

    @cached_property
    def distances(self) -> pd.DataFrame:
        """Riemannian, between the groups' mean shapes."""
        shifts, labels = self.group_means, self.rows.layout.labels
        cosines = np.sqrt(np.maximum(1 - (shifts**2).sum(axis=(1, 2), keepdims=True), 0))
        means = shifts + cosines * self.alignment.mean
        chords = [np.linalg.norm(superimposed(means, one)[0] - one, axis=(1, 2)) for one in means]
        angles = np.triu(2 * np.arcsin(np.array(chords) / 2), 1)
        return pd.DataFrame(angles + angles.T, pd.Index(labels, name="group"), labels)

    @cached_property
    def log_sizes(self) -> Floats | None:
        """None unless sizes are known, and vary within groups."""
        if self.rows.sizes is None:
            return None
        logs = np.log(self.rows.sizes)
        spread = pd.Series(_within(logs[:, None], self.rows.codes)[:, 0]).std()
        return logs if spread > LEAST_SPREAD else None

    def _sized(self) -> tuple[Floats, Floats]:
        """Shape and then any log size, about the overall mean and about each group's."""
        rows, codes = self._specimens, self.rows.codes
        if (logs := self.log_sizes) is not None:
            has_size = ~np.isnan(logs)
            rows, codes = np.column_stack([rows, logs])[has_size], codes[has_size]
        return rows - rows.mean(axis=0), _within(rows, codes)

    @cached_property
    def variance(self) -> pd.DataFrame:
        """Shares of the Procrustes sum of squares, each with what a shuffled term would get."""
        (total, within), width = self._sized(), self.alignment.width
        whole, left = ((rows[:, :width] ** 2).sum() for rows in (total, within))
        frame = pd.DataFrame(index=pd.Index([], name="term"), columns=["df", "alone"], dtype=float)
        frame.loc["group"] = len(self.rows.layout.labels) - 1, 1 - left / whole
        frame["by_chance"] = frame["df"] / (len(total) - 1)
        if self.log_sizes is not None:
            size, inner = (
                ((rows[:, -1] @ rows[:, :width]) ** 2).sum() / (rows[:, -1] ** 2).sum() / whole
                for rows in (total, within)
            )
            frame.loc["size"] = 1, size, 1 / (len(total) - 1)
            other_df, other = frame[["df", "alone"]].to_numpy()[::-1].T
            frame["after_the_other"] = 1 - left / whole + inner - other
            frame["its_chance"] = (1 - other) * frame["df"] / (len(total) - 1 - other_df)
        return frame.astype({"df": int})

    @cached_property
    def size_slope(self) -> Floats:
        """Of shape on log size, pooled within groups."""
        within = self._sized()[1]
        return np.asarray(within[:, -1] @ within[:, :-1] / (within[:, -1] @ within[:, -1]))

    @property
    def regression_scores(self) -> Floats:
        """Each shape's place along that slope."""
        return np.asarray(self._specimens @ self.size_slope / np.linalg.norm(self.size_slope))

    @cached_property
    def _slopes(self) -> Floats:
        """Of the measurements on each column of the covariates, within groups."""
        return self.fit.nuisance.regressors.T @ self.fit.nuisance.all_slopes

    def along_axis(self, axis: int) -> Floats:
        """The regression of shape on canonical scores, at the two outermost centroids.

        Covariates are held constant, and other ignored directions are projected out.
        """
        canonical, width = self.fit.rule.canonical, self.alignment.width
        adjusting = np.vstack([np.eye(len(canonical.coefficients)), -self._slopes])
        weights = adjusting @ canonical.coefficients[:, [axis]]
        products = self.fit.moments.overall.times(weights)
        slope = self._tangent(products.T @ adjusting) / ((weights * products).sum() or 1)
        slope = project_off(slope, row_basis(self._unnamed[:, :width]))
        centroids = canonical.centroids[:, axis]
        return self._folded(np.outer([centroids.min(), centroids.max()], slope))

    @property
    def effects(self) -> list[Effect]:
        effects, start = [], 0
        centre = self.fit.moments.centre[len(self.rows.layout.columns) :]
        for regressor, values in zip(
            self.rows.layout.regressors, self.rows.covariates, strict=True
        ):
            own, start = slice(start, start + regressor.width), start + regressor.width
            if (levels := regressor.levels) is None:
                at = np.array([[np.nanmin(values)], [np.nanmax(values)]])
            else:
                at = np.eye(len(levels))
            shifts = self._folded(self._tangent((at - centre[own]) @ self._slopes[own]))
            named = (at[:, 0] if levels is None else levels).tolist()
            effects.append(Effect(regressor.name, levels is not None, named, shifts))
        return effects

    @cached_property
    def _unnamed(self) -> Floats:
        return self._tangent(np.vstack([self._given, self.fit.nuisance.growth.directions]))

    @property
    def given_share(self) -> float:
        """Of the variance in shape within groups, along the directions given in advance."""
        within = _within(self._specimens, self.rows.codes)
        return float(
            ((within @ row_basis(self._tangent(self._given)).T) ** 2).sum() / (within**2).sum()
        )

    @property
    def directions(self) -> list[Floats]:
        """The two ends of each ignored direction that is no covariate's effect."""
        moments, lengths = self.fit.moments, np.linalg.norm(self._unnamed, axis=1, keepdims=True)
        units = self._unnamed / np.where(lengths, lengths, 1)
        squares = moments.within.subset(slice(self.alignment.width)).among(units.T).diagonal()
        steps = REACH * np.sqrt(squares / moments.dof)[:, None] * units
        return [self._folded(np.array([-step, step])) for step in steps]


def _within(rows: Floats, codes: Ints) -> Floats:
    return np.asarray(rows - pd.DataFrame(rows).groupby(codes).transform("mean"))
