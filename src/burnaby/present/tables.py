"""The one definition of each table, which the terminal, JSON, workbook and page all draw on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from burnaby.inference import description, ignored
from burnaby.inference.findings import Findings
from burnaby.model.fitted import Model
from burnaby.present import formats

Format = Callable[[Any], str]


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame
    default: Format = formats.number  # for columns of fractional numbers
    special: Mapping[str, Format] = field(default_factory=dict)
    floor: float = 0.0  # of the simulated p-values in column p

    def header(self) -> list[str]:
        return [str(name or "") for name in self.frame.index.names] + [str(c) for c in self.frame]

    def cells(self) -> Iterator[list[str]]:
        """Each row as text, its labels first."""
        special = {**self.special}
        if self.floor:  # a p-value below the floor is not a simulated one
            special["p"] = lambda p: formats.p_value(p, self.floor * (p > 0.999 * self.floor))
        styles = [special.get(str(name), self._plain) for name in self.frame]
        for label, *values in self.frame.itertuples(name=None):
            labels = label if isinstance(self.frame.index, pd.MultiIndex) else [label]
            yield [*map(str, labels), *(style(v) for style, v in zip(styles, values, strict=True))]

    def _plain(self, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return (
            self.default(value) if isinstance(value, float) else "" if value is None else str(value)
        )


TEST_FORMATS: dict[str, Format] = {
    **dict.fromkeys(("df", "df1", "df2"), formats.degrees_of_freedom),
    **dict.fromkeys(("p", "p_rao", "p_holm"), formats.p_value),
}


def _groups(found: Findings) -> Table:
    model = found.model
    columns = {"n": model.rule.moments.weights.astype(int), "prior": model.priors}
    if found.training.fit.nuisance.n_growth:
        columns["growth_angle"] = ignored.growth_angles(found.training)
    frame = pd.DataFrame(columns, pd.Index(model.labels, name="group"))
    return Table("Groups", frame, formats.decimals, {"growth_angle": formats.degrees_of_freedom})


def _ignored(found: Findings) -> Table | None:
    frame = ignored.loadings(found.training)
    return None if frame.empty else Table("Directions ignored", frame, formats.decimals)


def _tests(found: Findings) -> Table | None:
    if (tests := found.dimensionality) is None:
        return None
    return Table(
        "Tests that only this many dimensions separate the groups",
        tests.table,
        special=TEST_FORMATS,
        floor=tests.floors.max(),
    )


def _of_tests(title: str, name: str) -> Callable[[Findings], Table | None]:
    def build(found: Findings) -> Table | None:
        frame = getattr(found.tests, name)
        return None if frame is None else Table(title, frame, special=TEST_FORMATS)

    return build


def _permuted_pairs(found: Findings) -> Table | None:
    if (test := found.tests.permutation) is None or (frame := found.tests.permuted_pairs) is None:
        return None
    floor = 1 / (1 + test.n_permutations)
    return Table("Permutation tests of each pair", frame, special=TEST_FORMATS, floor=floor)


def _of_model(
    title: str,
    frame: Callable[[Any], pd.DataFrame],
    default: Format = formats.decimals,
    **special: Format,
) -> Callable[[Findings], Table]:
    return lambda found: Table(title, frame(found.model), default, special)


TABLES: dict[str, Callable[[Findings], Table | None]] = {
    "groups": _groups,
    "ignored": _ignored,
    "tests": _tests,
    "manova": _of_tests("MANOVA, on equal covariances (Roy's F is an upper bound)", "manova"),
    "box_m": _of_tests("Test that the groups' covariances are equal", "box_m"),
    "pairwise": _of_tests("Tests of each pair, on the pooled covariance", "pairwise"),
    "permuted_pairs": _permuted_pairs,
    "axes": _of_model("Canonical axes", description.axes, formats.number, share=formats.percent),
    "coefficients": _of_model("Raw coefficients", description.coefficients, formats.number),
    "standardised": _of_model("Standardised coefficients", description.standardised),
    "structure": _of_model("Correlations with the axes, within groups", description.structure),
    "total_structure": _of_model(
        "Correlations with the axes, over all specimens",
        lambda model: description.structure(model, total=True),
    ),
    "centroids": _of_model("Group centroids", description.centroids),
    "distances": _of_model("Mahalanobis distances (D) between groups", Model.distances),
    "confusion": lambda found: Table(
        "Cross-validated assignments (rows are the true groups)", found.validation.confusion
    ),
}


def all_tables(found: Findings) -> dict[str, Table]:
    """Every table that applies to this analysis, by name."""
    return {name: table for name, build in TABLES.items() if (table := build(found))}
