"""The one definition of each table, which the terminal, JSON, workbook and page all draw on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from burnaby.inference import description
from burnaby.inference.companions import REGROUPINGS
from burnaby.inference.findings import Findings
from burnaby.inference.resampling import draws_for
from burnaby.model.model import Model
from burnaby.report import formats
from burnaby.report.equations import digits
from burnaby.report.table import Format, Table

TEST_FORMATS: dict[str, Format] = {
    **dict.fromkeys(("df", "df1", "df2"), formats.degrees_of_freedom),
    **dict.fromkeys(
        ("p", "p_rao", "p_pooled", "p_chi2", "p_normal", "p_holm", "typicality"), formats.p_value
    ),
}


def _groups(found: Findings) -> Table:
    model = found.model
    columns = {"n": model.counts.astype(int), "prior": model.priors}
    return Table("Groups", pd.DataFrame(columns, pd.Index(model.labels, name="group")))


def _angles(found: Findings) -> Table | None:
    frame, title = found.ignored.angles, "Each group's angle to the shared direction"
    return None if frame.empty else Table(title, frame, formats.degrees)


def _variables(found: Findings) -> Table | None:
    what = "logged measurement" if found.model.log else "measurement"
    title = f"F tests of each {what}, with nothing ignored{_which_p(found)}"
    return _of_tests(title, "variables")(found)


def _ignored(found: Findings) -> Table | None:
    frame = found.ignored.loadings
    return None if frame.empty else Table("Directions ignored", frame, formats.decimals)


def _tests(found: Findings) -> Table | None:
    if (tests := found.dimensionality) is None:
        return None
    return Table(
        "Tests that only this many dimensions separate the groups",
        tests.table,
        special=TEST_FORMATS,
        floors={"p": tests.floors},
    )


def _of_tests(title: str, name: str) -> Callable[[Findings], Table | None]:
    def build(found: Findings) -> Table | None:
        frame = getattr(found.tests, name)
        return None if frame is None else Table(title, frame, special=TEST_FORMATS)

    return build


def _which_p(found: Findings) -> str:
    if found.tests.assumes_equal:
        return ", on equal covariances"
    return ". p allows unequal spreads; F and p_pooled do not"


def _growth(found: Findings) -> Table | None:
    if (frame := found.tests.definitions) is None:
        return None
    tests, permuted = found.dimensionality, found.tests.permutation
    floor = 1 / (1 + draws_for(tests.alpha)) if tests and tests.floors.any() else 0.0
    floor = permuted.floor if permuted and not tests else floor
    title = "The p-values under each definition of growth. The largest decides"
    return Table(title, frame, floors={str(name): float(floor) for name in frame})


def _box_m(found: Findings) -> Table | None:
    if (frame := found.tests.box_m) is None:
        return None
    title = "Test that the groups' covariances are equal. p_chi2 is as in other programs, and "
    title += "needs many specimens; it and p_normal take heavy tails for a difference"
    return Table(title, frame, special=TEST_FORMATS, floors={"p": 1 / (1 + REGROUPINGS)})


def _pairwise(found: Findings) -> Table | None:
    if (frame := found.pairwise) is None:
        return None
    kind = "Cross-validated" if found.tests.squared_distances is None else "Unbiased"
    title = f"{kind} squared distances (D²), with 95% intervals"
    if "p" not in frame:
        return Table(title, frame)
    floor = found.dimensionality.floors[0] if found.dimensionality and len(frame) == 1 else 0.0
    floors = dict.fromkeys(("p", "p_holm"), floor)
    title += f", and tests of each pair{_which_p(found)}"
    return Table(title, frame, special=TEST_FORMATS, floors=floors)


def _axes(found: Findings) -> Table:
    title = "Canonical axes"
    if found.model.rule.shrinkage:
        title += ", with cross-validated correlations"
    return Table(title, found.axes, special={"share": formats.percent})


def _distances(found: Findings) -> Table:
    title = "Mahalanobis distances (D) between the sample means, which noise lengthens"
    if found.model.rule.shrinkage:
        title = "Cross-validated distances (D) between groups"
    return Table(title, found.distances, formats.decimals)


def _permuted_pairs(found: Findings) -> Table | None:
    if (test := found.tests.permutation) is None or (frame := found.tests.permuted_pairs) is None:
        return None
    return Table(
        "Permutation tests of each pair", frame, special=TEST_FORMATS, floors={"p": test.floor}
    )


def _of_model(
    title: str,
    frame: Callable[[Model], pd.DataFrame],
    default: Format = formats.decimals,
    **special: Format,
) -> Callable[[Findings], Table]:
    return lambda found: Table(title, frame(found.model), default, special)


def _accuracy(found: Findings) -> Table:
    title = "Cross-validated accuracy, with 95% intervals; chance is "
    title += formats.percent(found.validation.chance)
    return Table(title, found.validation.rates, formats.percent)


def _doubtful(found: Findings) -> Table | None:
    frame = found.validation.doubtful
    title = "Specimens misclassified in cross-validation, or atypical of their own group"
    return Table(title, frame, formats.decimals, TEST_FORMATS) if len(frame) else None


def _functions(found: Findings) -> Table | None:
    if found.model.rule.is_quadratic:
        return None
    title = "Classification functions" + (" of the natural logs" if found.model.log else "")
    return Table(f"{title}: assign to the largest", found.model.functions(), digits(found.model))


def _unknowns(found: Findings) -> Table | None:
    frame = found.unknowns
    return None if frame is None else Table("Specimens without a group", frame, formats.decimals)


def verdict_table(model: Model, frame: pd.DataFrame, title: str = "") -> Table:
    """Classified specimens, narrow enough to read: the likeliest group and its nearest rival."""
    g, rows = len(model.labels), np.arange(len(frame))
    chances, typical = (np.asarray(frame.iloc[:, start : start + g]) for start in (3, 3 + g))
    best, rival = np.argsort(-chances, axis=1, kind="stable").T[:2]
    known, labels = frame["predicted"].notna().to_numpy(), model.labels.astype(object)
    columns = {
        "predicted": np.where(known, labels[best], "(too little measured)"),
        "posterior": chances[rows, best],
        "typicality": typical[rows, best],
        "next": np.where(known, labels[rival], ""),
        "its posterior": chances[rows, rival],
    }
    kept = [*frame.columns[3 + 2 * g : 5 + 2 * g], "n_missing", "atypical"]
    columns |= {name: frame[name].to_numpy() for name in kept}
    return Table(title, pd.DataFrame(columns, frame.index), formats.decimals, TEST_FORMATS)


def composition_table(shares: pd.DataFrame) -> Table:
    title = "Composition of the unlabelled sample: maximum likelihood, with 95% intervals"
    return Table(title, shares, formats.percent)


TABLES: dict[str, Callable[[Findings], Table | None]] = {
    "groups": _groups,
    "ignored": _ignored,
    "angles": _angles,
    "shared": _of_tests("Test that the groups share it; p allows unequal spreads", "shared"),
    "tests": _tests,
    "growth": _growth,
    "manova": _of_tests("MANOVA, on equal covariances (Roy's F is an upper bound)", "manova"),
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
    "centroids": _of_model("Group centroids", description.centroids),
    "means": lambda found: Table(
        "Geometric means" if found.model.log else "Means", description.means(found.model)
    ),
    "variables": _variables,
    "distances": _distances,
    "confusion": lambda found: Table(
        "Cross-validated assignments (rows are the true groups)", found.validation.confusion
    ),
    "accuracy": _accuracy,
    "doubtful": _doubtful,
    "functions": _functions,
    "unknowns": _unknowns,
    "composition": lambda found: (
        None if found.composition is None else composition_table(found.composition)
    ),
}


def all_tables(found: Findings) -> dict[str, Table]:
    """Every table that applies to this analysis, by name."""
    return {name: table for name, build in TABLES.items() if (table := build(found))}
