"""The main job: from a table of specimens to an answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from burnaby.core.metric import Shrinkage
from burnaby.errors import InputError
from burnaby.inference.dimensionality import check_test
from burnaby.inference.findings import Findings
from burnaby.inference.folds import choose_scheme
from burnaby.inference.testing import run_tests
from burnaby.inference.unknowns import identify_unknowns
from burnaby.inference.validation import validate
from burnaby.io.options import ReadOptions
from burnaby.io.specimens import read_training
from burnaby.io.writing import paths_among
from burnaby.model.collection import Collection
from burnaby.model.fitting import train
from burnaby.model.ignore import Factor, Ignore, Slope
from burnaby.model.settings import Priors, settings_of
from burnaby.present.records import analysis_record
from burnaby.present.summary import summary
from burnaby.present.tables import all_tables
from burnaby.present.terminal import paragraph
from burnaby.progress import progress


class Analysis(Findings):
    """The result of `analyze`. It prints as a summary."""

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by name."""
        return {name: table.frame for name, table in all_tables(self).items()}

    def to_dict(self) -> dict[str, Any]:
        """What `burnaby analyze --json` prints."""
        return analysis_record(self)

    def __repr__(self) -> str:
        notices = "\n".join(paragraph(notice, "Note: ") for notice in self.notices)
        return f"{summary(self)}\n\n{notices}".rstrip()


def analyze(
    table: Any,
    *,
    group: str,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    id: str | None = None,
    unit: str | None = None,
    log: bool | None = None,
    ignore: Ignore = None,
    rule: str = "linear",
    priors: Priors = "equal",
    shrinkage: Shrinkage = "auto",
    select: bool | int = False,
    folds: int | None = None,
    test: str = "auto",
    alpha: float = 0.05,
    permutations: int | None = None,
    rng: Any = 0,
    missing: object = (),
    unknown: object = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Analysis:
    """Ask whether groups differ apart from a nuisance, in how many dimensions, and how clearly."""
    check_test(test, alpha)
    settings = settings_of(ignore, log, rule, priors, shrinkage, select=select)
    slopes = [term for term in settings.terms if isinstance(term, Slope)]
    if unnamed := [term for term in slopes if term.name is None]:
        raise InputError(f"Give {type(unnamed[0]).__name__} the name of a column of the table.")
    names: Any = {term.name: isinstance(term, Factor) for term in slopes}
    specimens = read_training(
        table,
        group=group,
        columns=columns,
        exclude=exclude,
        id=id,
        unit=unit,
        covariates=[name for name in names if not names[name]],
        factors=[name for name in names if names[name]],
        options=ReadOptions.of(sheet, encoding, decimal, missing, unknown),
    )
    with progress("Reading") as specimens.progress:
        collection = Collection(specimens, settings, unit)
    training = train(collection.summary, settings)
    scheme = choose_scheme(training.fit, collection, folds)
    tests = run_tests(training, collection, test, alpha, permutations, rng)
    with progress("Cross-validating") as specimens.progress:
        validation = validate(training, collection, scheme)
    model = replace(
        training.model,
        rule=training.model.rule.without_rows(),
        reference=validation.reference,
        power=validation.power,
        id_column=specimens.id,
        inputs=paths_among(table),
    )
    unknowns = identify_unknowns(model, collection)
    return Analysis(training, collection, tests, validation, model, unknowns)
