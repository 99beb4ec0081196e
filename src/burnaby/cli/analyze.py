"""`burnaby analyze`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Context, Option

from burnaby.cli.options import (
    Alpha,
    BelowLimit,
    Decimal,
    Encoding,
    Id,
    Json,
    Landmarks,
    Missing,
    Seed,
    Sheet,
    TextAsMissing,
    Transpose,
)
from burnaby.cli.streams import tell
from burnaby.errors import InputError, Message

_NOT_KEYWORDS = {
    "file",
    "plan",
    "report",
    "tables",
    "figures",
    "figure_format",
    "save",
    "save_scores",
    "equations",
    "json",
}


def analyze(
    context: Context,
    file: Annotated[
        str, Argument(help="A table of specimens, a file of landmarks, or - for standard input.")
    ],
    group: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The column of group labels. Give it twice to cross two."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(metavar="A,B,C:F", help="The measurements. Default: numeric columns."),
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="A,B,C:F", help="Columns to leave out.")
    ] = None,
    id: Id = None,
    unit: Annotated[
        str | None, Option(metavar="COLUMN", help="The animal or site that several rows share.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=A,B", help="Use only these rows. It takes !=, < and > too."),
    ] = None,
    drop_rows: Annotated[
        list[str] | None,
        Option(metavar="8,21", help="Leave out these rows, numbered as in a spreadsheet."),
    ] = None,
    merge: Annotated[
        list[str] | None, Option(metavar="NEW=A,B", help="Make one group of several.")
    ] = None,
    min_group: Annotated[
        int | None, Option(metavar="N", help="Leave out groups with fewer specimens.")
    ] = None,
    incomplete: Annotated[str, Option(help="use or drop the rows with gaps.")] = "use",
    log: Annotated[bool | None, Option("--log/--no-log", help="Take natural logs.")] = None,
    ignore: Annotated[
        list[str] | None,
        Option(
            metavar="KIND",
            help="size, growth, growth:principal, covariate:COLUMN, factor:COLUMN or "
            "directions:FILE. All but size take :AXES too. Repeat it to ignore several.",
        ),
    ] = None,
    power: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=3", help="A column's power of length, for --ignore size."),
    ] = None,
    rule: Annotated[str, Option(help="linear, quadratic, or auto for the best blend.")] = "linear",
    priors: Annotated[str, Option(help="equal, proportional, or A=0.7,B=0.3.")] = "equal",
    shrinkage: Annotated[str, Option(help="auto, or a number from 0 to 1.")] = "auto",
    calibrate: Annotated[
        bool | None,
        Option(
            "--calibrate/--no-calibrate",
            help="Make posteriors as sure as they are right. Default: where shrinkage is tuned.",
        ),
    ] = None,
    select: Annotated[
        bool, Option("--select", help="Choose a few measurements by forward selection.")
    ] = False,
    select_most: Annotated[
        int | None, Option(metavar="N", help="Select, keeping at most N. Default: 10.")
    ] = None,
    key: Annotated[
        bool, Option("--key", help="Find measurements and ratios to tell the groups apart by hand.")
    ] = False,
    folds: Annotated[
        int | None, Option(metavar="K", help="Validate in K folds. Default: leave one out.")
    ] = None,
    test: Annotated[
        str, Option(metavar="METHOD", help="auto, calibrated, bootstrap, rao, bartlett or hwang.")
    ] = "auto",
    alpha: Alpha = 0.05,
    permutations: Annotated[
        int | None, Option(metavar="N", help="Add permutation tests, overall and of each pair.")
    ] = None,
    plan: Annotated[
        float | None,
        Option(metavar="POWER", help="Take this as a pilot, and find the group size for POWER."),
    ] = None,
    seed: Seed = 0,
    missing: Missing = None,
    below_limit: BelowLimit = None,
    text_as_missing: TextAsMissing = False,
    unknown: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label that means no group.")
    ] = None,
    exact_labels: Annotated[
        bool, Option("--exact-labels", help="Every spelling is a group of its own, even NA.")
    ] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    transpose: Transpose = False,
    info: Annotated[
        str | None, Option(metavar="FILE", help="A table of groups and covariates, joined by id.")
    ] = None,
    group_from_id: Annotated[
        str | None, Option(metavar="PATTERN", help="Take the group from the id, such as ^[A-Z]+.")
    ] = None,
    landmarks: Landmarks = None,
    sliders: Annotated[
        str | None, Option(metavar="FILE", help="Semilandmarks, each between its neighbours.")
    ] = None,
    wireframe: Annotated[
        str | None, Option(metavar="FILE", help="Pairs of landmarks to join in pictures.")
    ] = None,
    reflect: Annotated[
        bool, Option("--reflect", help="Allow mirror images, to pool left and right.")
    ] = False,
    with_size: Annotated[
        bool, Option("--with-size", help="Add log centroid size to shape.")
    ] = False,
    report: Annotated[
        str | None, Option(metavar="FILE.html", help="Write a report with figures.")
    ] = None,
    tables: Annotated[
        str | None, Option(metavar="FILE.xlsx", help="Write every table to a workbook.")
    ] = None,
    figures: Annotated[str | None, Option(metavar="FOLDER", help="Save every figure.")] = None,
    figure_format: Annotated[str, Option(help="svg, pdf or png.")] = "svg",
    save: Annotated[
        str | None, Option(metavar="MODEL.json", help="Save the model, for classify.")
    ] = None,
    save_scores: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Write each specimen's scores, call and adjusted measurements."
        ),
    ] = None,
    equations: Annotated[
        bool, Option("--equations", help="Print the classification functions.")
    ] = False,
    json: Json = False,
) -> None:
    """Test whether groups differ apart from a nuisance, and how well they can be told apart."""
    from burnaby import analysis, arguments
    from burnaby.cli.sharing import shareable
    from burnaby.io.writing import check_output, paths_among
    from burnaby.report.equations import classification_equations
    from burnaby.report.flags import as_flag
    from burnaby.report.records import dumps
    from burnaby.report.simulations import plan_record, plan_text
    from burnaby.report.spreadsheets import output_suffix
    from burnaby.report.summary import further_notices, summary
    from burnaby.report.terminal import printable
    from burnaby.simulation.planning import plan_study
    from burnaby.spec.checks import require_choice, require_probability

    taken = [*paths_among(file, info, sliders, wireframe, *arguments.direction_files(ignore or ()))]
    for path in filter(None, [save, report, tables, save_scores]):
        taken.append(check_output(path, taken))
    if tables and not tables.lower().endswith(".xlsx"):
        raise InputError(f"--tables writes a workbook, so the name must end in .xlsx: {tables}.")
    if save_scores:
        output_suffix(save_scores)
    require_choice(figure_format, "--figure-format", analysis.FIGURE_FORMATS)
    if figures and paths_among(figures)[0].is_file():
        raise InputError(f"--figures takes a folder, and {figures} is a file.")
    given = {name: value for name, value in context.params.items() if name not in _NOT_KEYWORDS}
    result = analysis.analyze(file, **arguments.keywords(given))
    result = replace(result, wording=as_flag)
    study, notices = None, result.notices if json else further_notices(result)
    if plan is not None:
        require_probability(plan, "--plan")
        try:
            study = plan_study(result, power=plan, alpha=alpha, rng=seed)
        except InputError as error:  # the analysis stands without it
            notices = [*notices, Message("There is no plan. ", error.message)]
    if save:
        result.model.save(save)
    if report:
        result.to_html(report, command=shareable(context))
    if tables:
        result.to_excel(tables)
    if figures:
        from burnaby.report.figures.files import write_figures  # Matplotlib is slow to import

        notices = [*notices, *write_figures(result, figures, figure_format)]
    if json:
        print(dumps(result.to_dict() | ({"plan": plan_record(study)} if study else {})), flush=True)
    else:
        print(summary(result))
        if equations:
            print("", *map(printable, classification_equations(result.model)), sep="\n")
        print(f"\n{plan_text(study)}\n" if study else "", end="", flush=True)
    for notice in notices:
        tell(notice)
    if save_scores:  # last, as a long file is refused, and its analysis should not be lost
        result.save_scores(save_scores)
