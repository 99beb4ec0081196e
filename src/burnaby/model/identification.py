"""Identify new specimens, each on the measurements that it has."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.core.blocks import block_rows, in_blocks
from burnaby.core.expected_accuracy import ExpectedAccuracy
from burnaby.core.next_measurement import next_columns
from burnaby.core.patterns import alike, expected_scores, rule_without
from burnaby.core.rule import NormalRule, posteriors
from burnaby.core.typicality import inflations, position_coefficients, typicalities
from burnaby.data.arrays import column_names, in_order
from burnaby.data.extremes import spread_over
from burnaby.errors import InputError, Message, Option, listing
from burnaby.io.names import Header
from burnaby.io.options import ReadOptions
from burnaby.io.reading import read_unknowns
from burnaby.io.shape_columns import LOG_SIZE
from burnaby.io.specimens import Batch, Specimens
from burnaby.io.writing import paths_among
from burnaby.model.decision import Decision
from burnaby.model.predictor import Predictor, axis_names
from burnaby.model.units import FAR, MOST_KEPT, far_outside, unit_factors, wrong_units
from burnaby.spec.checks import Given, require_probability

ATYPICAL = 0.01
MOST_RESULT_CELLS = 2_000_000  # in one frame of results
MOST_CACHED_CELLS = 3_000_000  # in the rules for patterns of gaps
LARGEST_VALUE = 1e150  # whose square is still finite


class Identifier:
    """Applies a model to rows with gaps. The rule for each pattern of gaps is built once."""

    @staticmethod
    def of_table(
        model: Predictor,
        table: Given,
        id: str | None,
        default_id: str | None,
        exclude: str | Sequence[str],
        options: ReadOptions,
        decision: Decision,
        by: str | None = None,
    ) -> Identifier:
        """Open a table for the columns that the rule uses. Unnamed columns go by position."""
        unnamed = model.columns == column_names(None, len(model.columns))
        if isinstance(table, dict | pd.Series):
            is_one = not any(np.ndim(value) for _, value in table.items())
            table = pd.DataFrame([table] if is_one else table)
        named = hasattr(table, "columns") and (not unnamed or {*model.columns} & {*table.columns})
        if not (named or paths_among(table)):
            table = pd.DataFrame(in_order(table, model.columns), columns=list(model.columns))
        skipped = {model.columns[j] for j in Header(model.columns).select(exclude, "exclude")}
        if not (wanted := [name for name in model.needed if name not in skipped]):
            raise InputError("Every measurement that the model uses is excluded.")
        alignment = model.transform.alignment
        found = read_unknowns(
            table,
            columns=wanted,
            id=id,
            default_id=default_id,
            by=by,
            mean=alignment.mean if alignment else None,
            coordinates=model.columns[: alignment.width] if alignment else (),
            options=options,
        )
        if alignment and found.shapes and LOG_SIZE in wanted:
            _require_same_scale(alignment.is_scaled, found.shapes.is_scaled)
        identifier = Identifier(model, wanted, found.batches, decision)
        identifier.specimens = found
        return identifier

    def __init__(
        self,
        model: Predictor,
        given: Sequence[str],
        batches: Callable[[], Iterable[Batch]],
        decision: Decision | None = None,
    ) -> None:
        self.decision = decision or Decision.of(model)
        self.model, self.columns, self.batches = model, model.rule.space.columns, batches
        self.specimens: Specimens | None = None
        self._given = pd.Index(given).get_indexer(pd.Index(model.needed))  # -1 where not given
        moments = model.rule.moments
        size = moments.within.array.size * len(model.rule.metrics)
        self._rule = lru_cache(max(MOST_CACHED_CELLS // max(size, 1000), 1))(self._build)
        self._expected = ExpectedAccuracy(model.rule, self.decision.priors)
        self._accuracies: dict[bytes, float] = {}  # by the columns that a specimen has
        self._kept = np.zeros((0, len(self.columns)))  # a sample of the specimens
        self._n_seen = self._n_atypical = 0
        self._mirrored: dict[str, None] = {}  # ids, in order

    @property
    def notices(self) -> list[str]:
        """How the table was read, and what stands in the way of trusting the typicalities."""
        rule, reference = self.model.rule, self.model.reference
        notices = [*self.specimens.cautions, *self.specimens.notices] if self.specimens else []
        if not rule.has_exact_distances and reference is None:
            notices.append(
                "Typicality cannot be judged, so no specimen is flagged as atypical: the rule is "
                "shrunk and has no cross-validated distances. Fit it with analyze, on more "
                "specimens."
            )
        if reference and not reference.deflated and len(rule.estimated):
            notices.append(
                "This model was saved by an earlier burnaby, and flags too many specimens that lie "
                "far along what it ignores, such as very large ones. Fit it again with analyze."
            )
        if self._mirrored:
            text = (
                "These specimens are mirror images of the reference, and get no call: "
                f"{listing(self._mirrored)}. Flip them, or fit the model with "
            )
            notices.append(Message(text, Option("reflect", True), "."))
        return notices + self._of_units()

    def _of_units(self) -> list[str]:
        """Columns whose unit looks wrong, and any others far outside the model's range."""
        counts = np.isfinite(self._kept).sum(axis=0)
        if alignment := self.model.transform.alignment:  # coordinates have lost their unit
            counts[self.columns < alignment.width] = 0
        if not len(at := np.flatnonzero(counts)):
            return []
        moments, columns = self.model.rule.moments, self.columns[at]
        ordered, n = np.sort(self._kept[:, at], axis=0), counts[at]  # gaps sort last
        medians = np.take_along_axis(ordered, np.array([(n - 1) // 2, n // 2]), 0).mean(axis=0)
        centre, means = moments.centre[columns], moments.means[moments.weights > 0][:, columns]
        shifts = np.abs(medians - centre) / np.sqrt(
            moments.overall.diagonal()[columns] / moments.total
        )
        invert, names = self.model.transform.invert, np.array(self.model.used)[at]
        factors = unit_factors(invert(medians), n, invert(centre), invert(means), shifts)
        is_wrong = np.isfinite(factors)
        is_far = ~is_wrong & (shifts > FAR) & (self._n_atypical > self._n_seen / 2)
        notices = (
            [wrong_units(names[is_wrong].tolist(), factors[is_wrong])] if is_wrong.any() else []
        )
        return [*notices, far_outside(names[is_far].tolist())] if is_far.any() else notices

    def _build(self, pattern: bytes) -> tuple[NormalRule, Floats] | None:
        gaps = np.unpackbits(np.frombuffer(pattern, np.uint8), count=len(self.columns)) > 0
        rule = rule_without(self.model.rule, gaps)
        return None if rule is None else (rule, position_coefficients(rule))

    def measured(self, batch: Batch) -> Floats:
        """The columns in use, on the scale of the analysis, with NaN for a gap."""
        values = np.where(self._given < 0, np.nan, batch.values[:, self._given])
        transform = self.model.transform
        gaps, measured = transform.gaps(values), transform.apply(values)
        if not (gaps | (np.abs(measured) < LARGEST_VALUE)).all():
            transform.refuse(np.where(gaps, 1, values), self.model.needed, batch.rows)
        if not transform.alignment:
            return measured
        is_mirrored = transform.alignment.is_mirrored(values)
        self._mirrored |= dict.fromkeys(batch.ids.filter(is_mirrored).to_pylist())
        return np.where(is_mirrored[:, None], np.nan, measured[:, self.columns])

    def patterns(self, measured: Floats) -> Iterator[tuple[Ints, Floats, NormalRule, Floats]]:
        """Blocks of rows that share a rule: their places, values, rule and its positions."""
        gaps, width = np.isnan(measured), len(self.model.columns)
        step = block_rows(width + len(self.model.labels))
        for run in alike(gaps):
            if built := self._rule(np.packbits(gaps[run[0]]).tobytes()):
                for index in in_blocks(run, step):
                    rows = np.zeros((len(index), width))  # the rule gives a gap no weight
                    present = np.where(gaps[run[0]], 0, measured[index])
                    rows[:, self.columns] = present
                    yield index, rows, *built

    def _accuracy(self, rule: NormalRule) -> float:
        if (key := rule.space.columns.tobytes()) not in self._accuracies:
            if len(self._accuracies) * len(self.columns) > MOST_CACHED_CELLS:
                self._accuracies.clear()
            self._accuracies[key] = self._expected.of(rule)
        return self._accuracies[key]

    def _typicalities(self, rule: NormalRule, distances: Floats, inflation: Floats) -> Floats:
        reference = self.model.reference
        if rule.has_exact_distances:
            return typicalities(rule, distances, inflation)
        if reference is None:
            return distances * np.nan
        rank, full_rank = rule.space.rank, self.model.rule.space.rank
        if (whole := self.model.rule).power != 1:
            # Under a faint shrinkage, distances are far from proportional to the rank.
            ratio = whole.stretch.new_distances / rule.stretch.new_distances
            distances = distances * (ratio * rank / full_rank)
        if reference.deflated:
            distances = reference.as_if_complete(distances / inflation, rank, full_rank)
        else:  # a file of format 1 keeps the results that it always gave
            distances = distances * (full_rank / rank)
        return reference.tail(distances, np.arange(len(distances))[:, None])

    def frames(self, atypical: float = ATYPICAL) -> Iterator[pd.DataFrame]:
        """The results, in pieces of bounded size."""
        return (frame for _, frame in self.results(atypical))

    def results(self, atypical: float = ATYPICAL) -> Iterator[tuple[Floats, pd.DataFrame]]:
        """The same, each after what was `measured`."""
        require_probability(atypical, "The level for atypical specimens")
        step = max(MOST_RESULT_CELLS // (4 * len(self.model.labels)), 1)
        for batch in self.batches():
            for start in range(0, n := len(batch.rows), step):
                part = batch if n <= step else batch.take(range(start, min(start + step, n)))
                measured = self.measured(part)
                yield measured, self._frame(part, measured, atypical)

    def _frame(self, batch: Batch, measured: Floats, atypical: float) -> pd.DataFrame:
        model, priors, n = self.model, self.decision.priors, len(measured)
        g, n_axes = len(model.labels), model.axes.shape[1]
        values, wanted = np.full((3 * g + n_axes + 1, n), np.nan), np.full(n, -1)
        chances, typical, scores, lengths, accuracy = np.split(values, np.cumsum([g, g, n_axes, g]))
        for index, rows, rule, positions in self.patterns(measured):
            chances[:, index] = found = posteriors(rule.log_densities(rows), priors)
            squares, inflation = rule.distances(rows), inflations(rule, rows, positions)
            typical[:, index] = self._typicalities(rule, squares, inflation)
            scores[:, index] = expected_scores(model.rule, rule, rows, priors).T[:n_axes]
            lengths[:, index], accuracy[:, index] = np.sqrt(squares), self._accuracy(rule)
            wanted[index] = next_columns(model.rule, rule, found)
        lengths[model.counts == 0] = np.nan
        codes, is_weak = self.decision.calls(chances)
        outside = typical[self.decision.candidates & (model.counts > 0)].max(axis=0) < atypical
        if room := MOST_KEPT - len(self._kept):
            self._kept = np.vstack([self._kept, measured[spread_over(n, room)]])
        self._n_seen += n
        self._n_atypical += int(outside.sum())
        verdicts = {
            "id": batch.ids.to_pandas(),
            "predicted": pd.Categorical.from_codes(codes, pd.Index(model.labels.tolist())),
            "atypical": outside,
            "n_missing": np.isnan(measured).sum(axis=1),
        }
        names = [*for_groups(model, "posterior"), *for_groups(model, "typicality")]
        names += [*axis_names(n_axes), *for_groups(model, "distance"), "expected_accuracy"]
        advice = {
            "measure_next": pd.Categorical.from_codes(wanted, pd.Index(model.columns)),
            "indeterminate": is_weak,
        }
        numbers = pd.DataFrame(values.T, columns=names, copy=False)
        return pd.concat([pd.DataFrame(verdicts), numbers, pd.DataFrame(advice)], axis=1)


def _require_same_scale(reference: bool | None, unknowns: bool | None) -> None:
    if {reference, unknowns} == {True, False}:
        lacking = "These specimens have" if reference else "Its reference had"
        raise InputError(
            f"The model uses size, and cannot compare pixels with lengths. {lacking} no scale.",
            "Add the scales, or classify by shape alone with ",
            Option("exclude", [LOG_SIZE]),
            ".",
        )


def for_groups(model: Predictor, kind: str) -> list[str]:
    """The names of the results' columns of one kind."""
    return [f"{kind}_{label}" for label in model.labels]
