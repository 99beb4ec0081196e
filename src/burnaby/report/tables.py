"""The one definition of each table, which the terminal, JSON, workbook and page all draw on."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, Ints
from burnaby.data.layout import Labels
from burnaby.errors import counted
from burnaby.inference import description
from burnaby.inference.companions import REGROUPINGS
from burnaby.inference.findings import Findings
from burnaby.inference.reliability import thresholds
from burnaby.inference.testing import MOST_COMPARED
from burnaby.model.identification import for_groups
from burnaby.model.model import Model
from burnaby.model.predictor import Predictor, axis_names
from burnaby.report import characters, effects, formats, landmarks
from burnaby.report.equations import digits
from burnaby.report.key import couplet_table, key_table
from burnaby.report.table import Format, Table

TEST_FORMATS: dict[str, Format] = {
    **dict.fromkeys(("df", "df1", "df2"), formats.degrees_of_freedom),
    **dict.fromkeys(
        ("p", "p_rao", "p_pooled", "p_chi2", "p_normal", "p_holm", "typicality"), formats.p_value
    ),
}
TOO_LITTLE = "(too little measured)"


def rough_percent(value: float) -> str:
    """For an estimate that is good to a point or two, and so is never certain."""
    return "" if np.isnan(value) else "> 99%" if value > 0.99 else f"{value:.0%}"


def _table(
    title: str,
    frame: pd.DataFrame | None,
    default: Format = formats.number,
    floors: Mapping[str, Floats | float] | None = None,
) -> Table | None:
    if frame is None or frame.empty:
        return None
    return Table(title, frame, default, TEST_FORMATS, floors or {})


def _groups(found: Findings) -> Table:
    columns = {"n": found.model.counts.astype(int), "prior": found.model.priors}
    return Table("Groups", pd.DataFrame(columns, pd.Index(found.model.labels, name="group")))


def _ignored(found: Findings) -> Table | None:
    frame = found.ignored.loadings
    if found.shapes:
        frame = frame.drop(columns=frame.columns[found.shapes.alignment_rows])
    return _table("Directions ignored", landmarks.with_growth(found, frame), formats.decimals)


def _tests(found: Findings) -> Table | None:
    title = "Are this many dimensions enough to hold the groups' differences? A small p says no"
    tests = found.dimensionality
    return _table(title, tests.table, floors={"p": tests.floors}) if tests else None


def _growth(found: Findings) -> Table | None:
    title = "The p-values under each definition of growth. The largest decides"
    floors = dict.fromkeys(found.tests.by_definition, found.tests.floor)
    return _table(title, found.tests.definitions, floors=floors)


def _box_m(found: Findings) -> Table | None:
    title = "Test that the groups' covariances are equal. Prefer p: outlying specimens can "
    title += "mislead p_normal, and p_chi2, which other programs give, also needs many specimens"
    return _table(title, found.tests.box_m, floors={"p": 1 / (1 + REGROUPINGS)})


def _normality(found: Findings) -> Table | None:
    if (test := found.normality) is None:
        return None
    title = f"Test that the groups are normal apart from what is ignored, on {test.n:,} specimens"
    if test.is_reduced:
        title += f" and {counted(test.n_dimensions, 'leading principal component')}"
    return _table(title, test.table)


def _which_p(found: Findings) -> str:
    if found.tests.assumes_equal:
        return ", assuming equal covariances"
    return ". p allows unequal spreads; F and p_pooled do not"


def _variables(found: Findings) -> Table | None:
    what = "logged measurement" if found.model.log else "measurement"
    title = f"F tests of each {what}, with nothing ignored{_which_p(found)}"
    return _table(title, found.tests.variables)


def _pairwise(found: Findings) -> Table | None:
    kind = "Unbiased" if found.tests.squared_distances else "Cross-validated"
    title, floor = f"{kind} squared distances (D²), with 95% intervals", 0.0
    if found.dimensionality:
        title += f", and tests of each pair{_which_p(found)}"
        floor = found.dimensionality.floors[0] if len(found.model.labels) == 2 else 0.0
    return _table(title, found.pairwise, floors={"p": floor, "p_holm": floor})


def _permuted_pairs(found: Findings) -> Table | None:
    floors = {"p": found.tests.permutation.floor} if found.tests.permutation else None
    return _table("Permutation tests of each pair", found.tests.permuted_pairs, floors=floors)


def _axes(found: Findings) -> Table:
    how = ", with cross-validated correlations" if found.model.rule.shrinkage else ""
    return Table(f"Canonical axes{how}", found.axes, special={"share": formats.percent})


def _distances(found: Findings) -> Table:
    title = "Mahalanobis distances (D) between the sample means. Small samples exaggerate them"
    if found.model.rule.shrinkage:
        title = "Cross-validated distances (D) between groups"
    return Table(title, found.distances, formats.decimals)


def _of_model(
    title: str, frame: Callable[[Model], pd.DataFrame], default: Format = formats.decimals
) -> Callable[[Findings], Table]:
    return lambda found: Table(title, frame(found.model), default)


def _accuracy(found: Findings) -> Table:
    title = "Cross-validated accuracy, with 95% intervals; chance is "
    title += formats.percent(found.validation.chance)
    return Table(title, found.validation.rates, formats.percent)


def _thresholds(found: Findings) -> Table | None:
    if not found.validation.n_assessed:
        return None
    title = "If a specimen is named only when its posterior reaches min_posterior: the share "
    title += "that are named, and their cross-validated accuracy, with 95% intervals"
    return Table(title, thresholds(found), formats.percent)


def _doubtful(found: Findings) -> Table | None:
    title = "Specimens misclassified in cross-validation, or atypical of their own group"
    return _table(title, found.validation.doubtful, formats.decimals)


def _functions(found: Findings) -> Table | None:
    if found.model.rule.is_quadratic or found.shapes:
        return None
    title = "Classification functions" + (" of the natural logs" if found.model.log else "")
    return Table(
        f"{title}: a specimen goes to the group that scores highest",
        found.model.functions(),
        digits(found.model),
    )


def _shapes(found: Findings) -> Table | None:
    title = "Each specimen's centroid size, and its Procrustes distance from the mean shape"
    if not found.dataset.is_whole:
        title += ", for a sample of them"
    return Table(title, found.shapes.table) if found.shapes else None


def _procrustes(found: Findings) -> Table | None:
    if found.shapes is None or len(found.model.labels) > MOST_COMPARED:
        return None
    title = "Procrustes distances between the groups' mean shapes. Small samples exaggerate them"
    return Table(title, found.shapes.distances, formats.rate)


def _shape_variance(found: Findings) -> Table | None:
    title = "Shares of the variance in shape. Size is log centroid size"
    return Table(title, found.shapes.variance, formats.percent) if found.shapes else None


def verdict_table(model: Predictor, frame: pd.DataFrame, title: str = "") -> Table:
    """Classified specimens, narrow enough to read: the group called and its nearest rival.

    An indeterminate specimen has the figures of its likeliest group.
    """
    chances: Floats = frame[for_groups(model, "posterior")].to_numpy()
    typical: Floats = frame[for_groups(model, "typicality")].to_numpy()
    rows, codes = np.arange(len(frame)), frame["predicted"].cat.codes.to_numpy()
    first, second = np.argsort(-chances, axis=1, kind="stable").T[:2]
    best: Ints = np.where(codes < 0, first, codes)
    rival: Ints = np.where(best == first, second, first)
    labels: Labels = model.labels.astype(object)
    calls, known = np.where(codes < 0, TOO_LITTLE, labels[best]), ~np.isnan(chances[:, 0])
    is_weak = frame["indeterminate"].to_numpy()
    calls[is_weak] = [f"(indeterminate: {label}?)" for label in labels[best[is_weak]]]
    columns = {
        "predicted": calls,
        "posterior": chances[rows, best],
        "typicality": typical[rows, best],
        "next": np.where(known, labels[rival], ""),
        "its posterior": chances[rows, rival],
    }
    kept = [*axis_names(min(model.axes.shape[1], 2)), "n_missing", "atypical"]
    columns |= {name: frame[name].to_numpy() for name in kept}
    columns["accuracy"] = frame["expected_accuracy"].to_numpy()
    if frame["measure_next"].notna().any():
        wanted = frame["measure_next"].to_numpy(object, na_value="")
        columns["measure"] = np.array(landmarks.spoken(model, wanted), object)
    special = TEST_FORMATS | {"accuracy": rough_percent}
    return Table(title, pd.DataFrame(columns, frame.index), formats.decimals, special)


def composition_table(shares: pd.DataFrame) -> Table:
    what = "the unlabelled sample" if shares.index.nlevels == 1 else "each sample"
    title = f"Composition of {what}: each group's estimated share, with 95% intervals"
    return Table(title, shares, formats.percent)


TABLES: dict[str, Callable[[Findings], Table | None]] = {
    "groups": _groups,
    "measured": lambda found: _table("Specimens that have each measurement", found.measured),
    "ignored": _ignored,
    "angles": lambda found: _table(
        "Angle between each group's own direction and the one that is ignored",
        landmarks.with_growth(found, found.ignored.angles),
        formats.degrees,
    ),
    "shared": lambda found: _table(
        "Test that what is ignored acts alike in every group; p allows unequal spreads",
        found.tests.shared,
    ),
    "tests": _tests,
    "growth": _growth,
    "manova": lambda found: _table(
        "MANOVA, assuming equal covariances (Roy's F is an upper bound)", found.tests.manova
    ),
    "box_m": _box_m,
    "pairwise": _pairwise,
    "permuted_pairs": _permuted_pairs,
    "axes": _axes,
    "coefficients": _of_model("Raw coefficients", description.coefficients, formats.number),
    "standardised": _of_model("Standardised coefficients", description.standardised),
    "structure": _of_model("Correlations with the axes, within groups", description.structure),
    "total_structure": _of_model(
        "Correlations with the axes, over all specimens",
        lambda model: description.structure(model, total=True),
    ),
    "centroids": _of_model(
        "Group centroids: each group's mean score on each axis", description.centroids
    ),
    "means": lambda found: Table(
        "Geometric means" if found.model.log else "Means", description.means(found.fit)
    ),
    "variables": _variables,
    "distances": _distances,
    "confusion": lambda found: Table(
        "Cross-validated assignments (rows are the true groups)", found.validation.confusion
    ),
    "accuracy": _accuracy,
    "levels": lambda found: _table(
        "Accuracy on each level of the ignored factor, by a rule that has not seen that level",
        found.by_level,
        formats.percent,
    ),
    "doubtful": _doubtful,
    "functions": _functions,
    "unknowns": lambda found: _table("Specimens without a group", found.unknowns, formats.decimals),
    "composition": lambda found: (
        None if found.composition is None else composition_table(found.composition)
    ),
    "thresholds": _thresholds,
    "shapes": _shapes,
    "procrustes": _procrustes,
    "shape_variance": _shape_variance,
    "effects": effects.table,
    "characters": characters.table,
    "differences": characters.differences,
    "character_effects": characters.by_effect,
    "descriptives": characters.descriptives,
    "normality": _normality,
    "key": lambda found: key_table(found.key) if found.key else None,
    "couplets": lambda found: couplet_table(found.key) if found.key else None,
}


def all_tables(found: Findings) -> dict[str, Table]:
    """Every table that applies to this analysis, by name."""
    return {name: table for name, build in TABLES.items() if (table := build(found))}
