"""The main job: from a table of specimens to an answer."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from burnaby.core.metric import Shrinkage
from burnaby.data.opening import opened
from burnaby.data.shapes import aligned_spec, refuse_without_landmarks
from burnaby.data.table import read_table
from burnaby.errors import BurnabyWarning
from burnaby.inference.dimensionality import check_test
from burnaby.inference.findings import Findings
from burnaby.inference.key import key_of
from burnaby.inference.running import run_tests
from burnaby.inference.streamed import gather
from burnaby.io.landmarks import read_links, read_sliders
from burnaby.io.options import Choices
from burnaby.io.writing import PathLike, paths_among, whole_file
from burnaby.model.composition import identify_unknowns
from burnaby.model.fitting import fit_rule
from burnaby.progress import progress
from burnaby.report.cautions import cautions
from burnaby.report.methods import python_call, source_of
from burnaby.report.records import Json, analysis_record
from burnaby.report.sentences import answer
from burnaby.report.spreadsheets import write_specimens, write_xlsx
from burnaby.report.summary import further_notices, summary
from burnaby.report.tables import all_tables
from burnaby.report.terminal import paragraph
from burnaby.spec.checks import Given, Seed, require_choice, require_count
from burnaby.spec.ignore import Ignore
from burnaby.spec.model_spec import ModelSpec, Priors, require_log
from burnaby.validation.accuracy import Tally
from burnaby.validation.calibration import calibrated, held_out_sample
from burnaby.validation.folds import choose_scheme
from burnaby.validation.tuning import tuned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_FORMATS = ("svg", "pdf", "png")


class Analysis(Findings):
    """The result of `analyze`. It prints as a summary, and renders in a notebook.

    It is a finished value: it pickles, and no longer needs its table.

    Attributes:
        model: The fitted `Model`.
        validation: The cross-validated accuracy, as a `Validation`.
        key: The `Key`, if it was asked for.
    """

    # Matplotlib and Jinja are imported on first use, as they would double the start-up time.

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that applies, by name."""
        return {name: table.frame for name, table in all_tables(self).items()}

    def to_dict(self) -> Json:
        """What `burnaby analyze --json` prints."""
        return analysis_record(self)

    def plot(self, figure: str = "canonical", *, ax: Axes | None = None, **options: object) -> Axes:
        """Draw a figure, and return its Matplotlib axes.

        Args:
            figure: "canonical", "characters", "boxes", "loadings", "before", "after",
                "eigenvalues", "confusion", "reliability", "dendrogram", "qq" or "gaps"; for
                spectra, also "spectra", "differences" or "coefficients"; for landmarks, also
                "aligned", "mean_shapes", "shape_cv1", "shape_ignored1" and so on, or "allometry".
            ax: The axes to draw on. By default, those of a new pyplot figure.
            **options: For the canonical plot, `axes=(1, 3)` or `axes=(1,)`, and `arrows=False`.
                For a picture of shapes, `magnify=3`.
        """
        from burnaby.report.figures.catalogue import plot_named
        from burnaby.report.figures.fonts import add_fallbacks

        plot = plot_named(self, figure)
        if ax is None:
            from matplotlib import pyplot

            ax = plot.blank(pyplot.figure)
        plot.draw(self, ax, **options)
        add_fallbacks(ax)
        return ax

    def save_figures(self, folder: PathLike, format: str = "svg") -> None:
        """Save every figure in a folder, as "svg", "pdf" or "png"."""
        from burnaby.report.figures.files import write_figures

        require_choice(format, "The format of figures", FIGURE_FORMATS)
        for notice in write_figures(self, folder, format):
            warnings.warn(notice, BurnabyWarning, stacklevel=2)

    def to_html(self, path: PathLike | None = None, *, command: str | None = None) -> str:
        """The report as one self-contained page, written to `path` if that is given.

        `command` replaces the Python call that the page gives for repeating the analysis.
        """
        from burnaby.report.page import page

        text = page(self, command)
        if path is not None:
            with whole_file(path, self.model.inputs) as file:
                file.write(text.encode(errors="replace"))
        return text

    def to_excel(self, path: PathLike) -> None:
        """Write every table to an XLSX workbook, one to a sheet."""
        tables = all_tables(self)
        titles = [(name, table.title) for name, table in tables.items()]
        texts = {"answer": answer(self), "caution": cautions(self), "note": self.notices}
        lines = [(kind, text) for kind, each in texts.items() for text in each]
        contents = pd.DataFrame(
            [*lines, ("call", python_call(self)), *titles], columns=["item", "text"]
        )
        sheets = {"contents": [contents]} | {name: [each.flat()] for name, each in tables.items()}
        with whole_file(path, self.model.inputs) as file:
            write_xlsx(file, sheets)

    def save_scores(self, path: PathLike) -> None:
        """Write `specimens` as CSV, TSV, XLSX or JSON, by the name's ending."""
        write_specimens(path, self.specimens, self.model.inputs)

    def _repr_html_(self) -> str:
        from burnaby.report.page import notebook_cell

        return notebook_cell(self)

    def __repr__(self) -> str:
        notices = "\n".join(paragraph(notice, "Note: ") for notice in further_notices(self))
        return f"{summary(self)}\n\n{notices}".rstrip()


def analyze(
    table: Given,
    *,
    group: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    id: str | None = None,
    unit: str | None = None,
    where: Choices = (),
    drop_rows: Sequence[int] = (),
    merge: Choices = (),
    min_group: int | None = None,
    incomplete: str = "use",
    log: bool | None = None,
    ignore: Ignore = None,
    rule: str = "linear",
    priors: Priors = "equal",
    shrinkage: Shrinkage = "auto",
    calibrate: bool | None = None,
    select: bool = False,
    select_most: int | None = None,
    key: bool = False,
    folds: int | None = None,
    test: str = "auto",
    alpha: float = 0.05,
    permutations: int | None = None,
    rng: Seed = 0,
    missing: object = (),
    below_limit: object = (),
    text_as_missing: bool = False,
    unknown: object = (),
    exact_labels: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    transpose: bool = False,
    info: Given = None,
    group_from_id: str | None = None,
    landmarks: str | Sequence[str] | None = None,
    sliders: Given = None,
    wireframe: Given = None,
    reflect: bool = False,
    with_size: bool = False,
) -> Analysis:
    """Ask whether groups differ apart from a nuisance, in how many dimensions, and how clearly.

    Args:
        table: A pandas or polars frame, or the path of a text table, workbook or Parquet file.
            Landmarks come as a TPS file, or a folder or zip of 3D Slicer files.
        group: The column of group labels, or a list of two to cross. Rows without a label are
            classified, and not fitted.
        columns: The measurements, as names or as text such as "FL,CL:BD". By default, the
            numeric columns that are not identifiers, counters or codes.
        exclude: Columns to leave out, in the same form.
        id: The column that names the specimens.
        unit: The column of the animal or site that several rows share.
        where: Use only the rows that meet every condition, such as "tooth=M1,M2", "site!=B" or
            "length>20". A mapping gives each column's values to keep.
        drop_rows: Rows to leave out: a file's as a spreadsheet numbers them, or a frame's from 1.
        merge: Groups to make one, as "NEW=A,B" or {"NEW": ["A", "B"]}.
        min_group: Leave out groups with fewer specimens than this.
        incomplete: "use" fits every measurement that was taken. "drop" leaves out rows with gaps.
        log: Take natural logs, of new specimens too. It must be given with `Size` or `Growth`.
        ignore: `Size`, `Growth`, `Covariate`, `Factor`, `Directions`, or a list of them.
        rule: "linear", "quadratic", or "auto" for the blend of them that cross-validates best.
        priors: "equal", "proportional", or a mapping by label.
        shrinkage: From 0 to 1. "auto" tunes it where specimens are few for the measurements.
        calibrate: Make the posteriors as sure as they are right. By default, where "auto" tunes.
        select: Choose measurements by forward selection.
        select_most: Select, and keep at most this many. By default, 10.
        key: Find single measurements and ratios that tell the groups apart, for use by hand.
        folds: The number of folds in cross-validation. By default, one row is left out at a time.
        test: A `method` of `dimensionality`.
        alpha: The level of the tests.
        permutations: Add permutation tests with this many draws.
        rng: The seed of the simulated tests.
        missing: One or more codes for a missing value.
        below_limit: One or more codes, such as 0, for an amount too small to detect.
        text_as_missing: Read any text among the measurements as a gap.
        unknown: One or more labels that mean no group.
        exact_labels: Every spelling is a group of its own, and only an empty cell is no label.
        sheet: A workbook's sheet, by name or by number from 1.
        encoding: A text file's encoding.
        decimal: Its decimal mark, "." or ",".
        transpose: The specimens are in columns, and the first column names the variables.
        info: A second table, of groups and covariates, which is joined by id.
        group_from_id: In the place of `group`, a regular expression that finds it in the id.
        landmarks: The columns that hold coordinates, such as "x1:y8", or "x,y" where each
            landmark has a row. "none" takes aligned coordinates for ordinary measurements.
        sliders: A file or an array with a row for each semilandmark: the landmarks before, at and
            after it, numbered from 1.
        wireframe: The same, with the two landmarks of each line to draw.
        reflect: Allow mirror images, to pool left and right.
        with_size: Add log centroid size to shape, as a measurement.
    """
    given, defaults = dict(locals()), analyze.__kwdefaults__ or {}
    changed = (k for k, v in given.items() if k != "table" and repr(v) != repr(defaults.get(k)))
    options = {name: source_of(given[name]) for name in changed}
    check_test(test, alpha)
    require_choice(incomplete, "incomplete", ("use", "drop"))
    if min_group is not None:
        require_count(min_group, "The least size of a group")
    choices = rule, priors, shrinkage, None, select, select_most, calibrate
    spec = ModelSpec.of(ignore, log or False, *choices)
    specimens = opened(table, spec, given)
    links = None
    if shapes := specimens.shapes:
        links = None if wireframe is None else read_links(wireframe, shapes.k)
        sliding = shapes.sliders if sliders is None else read_sliders(sliders, shapes.k)
        spec = aligned_spec(specimens, spec, sliding, reflect)
    else:
        refuse_without_landmarks(sliders=sliders, wireframe=wireframe, reflect=reflect)
        require_log(spec.ignore, log)
    with progress("Reading") as specimens.progress:
        dataset, provenance, unlabelled = read_table(
            specimens, spec, min_group, incomplete == "use"
        )
    provenance, inputs = (
        replace(provenance, links=links),
        paths_among(table, info, sliders, wireframe),
    )
    cell_rules, unit = specimens.numbers.rules, provenance.unit
    spec = spec.with_powers(dict.fromkeys(cell_rules.states, 0))
    fit = tuned(fit_rule(dataset.summary, spec), dataset)
    scheme = choose_scheme(fit, dataset, folds, unit)
    tests = run_tests(fit, dataset, test, alpha, permutations, rng, provenance.crossing)
    tally, gathered = Tally(fit, scheme), None
    if dataset.reread:
        with progress("Cross-validating") as specimens.progress:
            dataset, gathered = gather(fit, dataset, scheme, tests, tally)
    else:
        tally.add(dataset.rows)
    validation, sample = tally.validation(), tally.sample()
    held = validation.sample
    if sample.is_whole and dataset.is_whole:  # one copy of the rows is enough
        sample = dataset
    if fit.search or (scheme.folds and not (folds or unit or sample.is_whole)):
        held = held_out_sample(fit, sample)  # an estimator has no more, and must get this model
    model = replace(calibrated(fit, held, provenance.id, inputs), cell_rules=cell_rules)
    unknowns = identify_unknowns(model, unlabelled, provenance.n_unlabelled)
    parts = tests, scheme, validation, unknowns, gathered, options
    searched = dataset if dataset.is_whole else sample
    lines = key_of(fit, searched, scheme, cell_rules.states) if key else None
    return Analysis(model, fit, dataset, sample, provenance, *parts, key=lines)
