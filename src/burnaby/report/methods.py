"""A methods paragraph for a paper, and the call that repeats the analysis."""

from ast import literal_eval
from dataclasses import fields
from pathlib import PurePath

from burnaby import __version__
from burnaby.errors import counted
from burnaby.inference.findings import Findings
from burnaby.report import characters, effects, landmarks
from burnaby.report.formats import joined
from burnaby.report.key import key_methods
from burnaby.report.sentences import name_of, powers_of_length, shrinkage, units
from burnaby.spec.checks import Given
from burnaby.spec.ignore import Allometry, Covariate, Directions, Factor, Growth, Size, Slope, Term

REFERENCES = {
    "Bartlett 1947": "Bartlett, M. S. (1947). Multivariate analysis. Supplement to the Journal of "
    "the Royal Statistical Society 9, 176–197.",
    "Bookstein 1989": "Bookstein, F. L. (1989). Principal warps: thin-plate splines and the "
    "decomposition of deformations. IEEE Transactions on Pattern Analysis and Machine "
    "Intelligence 11, 567–585.",
    "Burnaby 1966": "Burnaby, T. P. (1966). Growth-invariant discriminant functions and "
    "generalized distances. Biometrics 22, 96–110.",
    "Chen et al. 2010": "Chen, Y., Wiesel, A., Eldar, Y. C. & Hero, A. O. (2010). Shrinkage "
    "algorithms for MMSE covariance estimation. IEEE Transactions on Signal Processing 58, "
    "5016–5029.",
    "Dempster et al. 1977": "Dempster, A. P., Laird, N. M. & Rubin, D. B. (1977). Maximum "
    "likelihood from incomplete data via the EM algorithm. Journal of the Royal Statistical "
    "Society B 39, 1–38.",
    "Freedman & Lane 1983": "Freedman, D. & Lane, D. (1983). A nonstochastic interpretation of "
    "reported significance levels. Journal of Business & Economic Statistics 1, 292–298.",
    "Friedman 1989": "Friedman, J. H. (1989). Regularized discriminant analysis. Journal of the "
    "American Statistical Association 84, 165–175.",
    "Glynn & Muirhead 1978": "Glynn, W. J. & Muirhead, R. J. (1978). Inference in canonical "
    "correlation analysis. Journal of Multivariate Analysis 8, 468–478.",
    "Klingenberg 2016": "Klingenberg, C. P. (2016). Size, shape, and form: concepts of allometry "
    "in geometric morphometrics. Development Genes and Evolution 226, 113–137.",
    "Perez et al. 2006": "Perez, S. I., Bernal, V. & Gonzalez, P. N. (2006). Differences between "
    "sliding semi-landmark methods in geometric morphometrics, with an application to human "
    "craniofacial and dental variation. Journal of Anatomy 208, 769–784.",
    "Rao 1965": "Rao, C. R. (1965). Linear Statistical Inference and its Applications. Wiley.",
    "Rao 1966": "Rao, C. R. (1966). Discriminant function between composite hypotheses and "
    "related problems. Biometrika 53, 339–345.",
    "Rohlf & Slice 1990": "Rohlf, F. J. & Slice, D. (1990). Extensions of the Procrustes method "
    "for the optimal superimposition of landmarks. Systematic Zoology 39, 40–59.",
    "Wilson 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association 22, 209–212.",
    "Wu 1986": "Wu, C. F. J. (1986). Jackknife, bootstrap and other resampling methods in "
    "regression analysis. Annals of Statistics 14, 1261–1295.",
}
_FILES = "info", "sliders", "wireframe"  # the options that may be paths
_TESTS = {
    "hwang": "the likelihood-ratio chi-square",
    "bartlett": "the chi-square approximation of Bartlett (Bartlett 1947)",
    "rao": "Rao's F approximation (Rao 1965)",
    "calibrated": "its simulated distribution given the larger roots (Glynn & Muirhead 1978), or "
    "to Rao's F (Rao 1965) for no difference at all",
    "bootstrap": "a wild bootstrap (Wu 1986)",
}
_DEFINITIONS: dict[object, str] = {
    "factor": "the factor axis",
    "standardised": "the principal axis of the correlations",
    "principal": "the principal axis of the covariances",
    "size": "the regression on mean size (and its square, unless shown to be needless)",
    "rival factor": "a second maximum of the factor model's likelihood",
    "curved factor": "the factor axis with the square of size held constant",
}


def _described(term: Term) -> str:
    if isinstance(term, Allometry):
        return (
            "growth (allometry: the pooled within-group regression of shape on log centroid size; "
            "Klingenberg 2016)"
        )
    if isinstance(term, Growth):
        count = "first" if term.n_axes == 1 else f"first {term.n_axes}"
        axes = "axis" if term.n_axes == 1 else "axes"
        if term.axis in (None, "factor"):
            return f"growth (the {count} maximum-likelihood factor {axes} within groups)"
        matrix = "covariances" if term.axis == "principal" else "correlations"
        return f"growth (the {count} principal {axes} of the pooled within-group {matrix})"
    if isinstance(term, Size | Directions):
        return "isometric size" if isinstance(term, Size) else "directions given in advance"
    return f"the pooled within-group effect of {term.name}"


def paragraph(found: Findings) -> str:
    model, spec, tests = found.model, found.fit.spec, found.tests
    rule, logs = model.rule, "the natural logarithms of " if model.log else ""
    measured, alignment = counted(len(found.fit.columns), "measurement"), model.transform.alignment
    text = [
        f"We analysed {logs}{landmarks.extent(model, alignment) if alignment else measured} on "
        f"{counted(model.counts.sum(), 'specimen')} "
        f"in {len(model.labels)} groups with burnaby {__version__}.",
        *(text.replace("Used the", "We used the", 1) for text in found.provenance.chosen),
        *(landmarks.methods(alignment) if alignment else []),
    ]
    if found.fit.summary.gaps:
        text.append(
            "Means and covariances were estimated from all the values that were present, by the EM "
            "algorithm (Dempster et al. 1977), assuming that the others were missing at random. "
            "For each test, the gaps were filled under the hypothesis that it tested."
        )
    unremoved = [] if found.ignored.n_slopes else spec.terms(Slope)
    if terms := [_described(term) for term in spec.ignore if term not in unremoved]:
        text.append(
            f"The analysis was made invariant to {joined(terms)} by restricting it to the "
            f"complement of {counted(model.n_ignored, 'direction')} "
            "(Burnaby 1966; Rao 1966)."
        )
    if powers := powers_of_length(found):
        text.append(f"These measurements were given powers of length other than 1: {powers}.")
    if found.fit.search.slopes:
        text.append(
            "The number of directions removed for the factor was that with the fewest errors when "
            "whole levels were held out."
        )
    elif spec.tests_slopes:
        text.append(
            "Directions of the covariates' effects were removed if a sequential test at 5% "
            "established them, or if that test could not be run."
        )
    if found.ignored.n_slopes < found.ignored.n_regressors:
        text.append(
            f"Effects of {joined([name_of(term) for term in spec.terms(Slope)])} that were not "
            "removed were held constant, as in analysis of covariance, in the tests and the rule."
        )
    if tests.units:
        text.append(f"Tests used {units(found)}.")
    if found.dimensionality:
        how = _TESTS[found.dimensionality.method]
        if found.dimensionality.from_moments:
            how += " in its large-sample form"
        text.append(
            f"The number of dimensions was tested sequentially at the {tests.alpha * 100:g}% "
            f"level, referring Wilks' lambda to {how}."
        )
    if tests.permutation:
        text.append(
            f"Equality of the groups was tested with up to {tests.permutation.permutations:,} "
            "permutations of residuals (Freedman & Lane 1983)."
        )
    if tests.is_combined:
        text.append("For no difference at all, the smaller of the two p-values was doubled.")
    if tests.definitions is not None:
        text.append(
            "Each p-value is the largest under these definitions of growth: "
            f"{joined([_DEFINITIONS[name] for name in tests.definitions])}."
        )
    if found.ignored.is_estimated and (found.dimensionality or tests.permutation):
        text.append("The tests allowed for the sampling error of the estimated directions.")
    text += effects.methods(found) + characters.methods(found)
    if spec.select_most:
        text.append(
            f"Forward selection by partial Wilks' lambda, at 5% to enter, kept "
            f"{counted(len(model.used), 'measurement')} for the rule; the tests used them all."
        )
    text += _regularised(found)
    steps = "every step"
    kept = {"the tuning": found.fit.search, "the filling of gaps": found.fit.summary.gaps}
    once = [step for step, is_taken in kept.items() if is_taken and found.scheme.held_moments]
    if once := ["the estimation of the mean shape", *once] if alignment else once:
        steps += f" but {joined(once)}"
    priors = spec.priors if isinstance(spec.priors, str) else "given"
    text.append(
        f"Specimens were assigned by the {rule.kind} rule with "
        f"{priors} priors. Accuracy was cross-validated ({found.validation.method}), with "
        f"{steps} repeated in each fold. It is the mean of the groups' accuracies weighted by "
        "the priors, with 95% score intervals (Wilson 1927) on an effective sample size that "
        "allows for correlated errors."
    )
    if found.key:
        text.append(key_methods(found.key))
    if alignment:
        text.append(
            "Canonical axes were drawn as the regression of shape on their scores, with "
            "thin-plate splines (Bookstein 1989)."
        )
    return " ".join(text)


def _regularised(found: Findings) -> list[str]:
    rule, search, text = found.model.rule, found.fit.search, []
    how = ", chosen by cross-validation"
    if rule.kind == "blended":
        text.append(
            "Each group's covariance was mixed with the pooled one (Friedman 1989), with the "
            f"weight {rule.blend:g} on its own in a group of average size"
            f"{how if search.blend else ''}."
        )
    if rule.shrinkage:
        if rule.requested == "auto":
            how = ", chosen as in Chen et al. 2010"
        text.append(
            "For the rule and the axes, correlations were shrunk towards zero, by mixing the "
            "standardised covariance with that of uncorrelated variables of equal variance "
            f"(weight {shrinkage(found)}{how if found.fit.spec.shrinkage == 'auto' else ''})."
        )
    if rule.power != 1:
        text.append(
            f"The likelihoods were raised to the power {rule.power:.3g}, fitted to cross-validated "
            "specimens, to calibrate the posteriors."
        )
    return text


def references(text: str) -> list[str]:
    return [entry for key, entry in REFERENCES.items() if key in text]


def source_of(value: Given) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(source_of, value))}]"
    if isinstance(value, Size | Growth | Covariate | Factor | Directions):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        file = getattr(given.get("B"), "attrs", {}).get("file")
        rows = f"bb.read_directions({file!r})" if file else "B"
        parts = [rows if k == "B" else f"{k}={v!r}" for k, v in given.items() if v is not None]
        return f"bb.{type(value).__name__}({', '.join(parts)})"
    if isinstance(value, PurePath):
        return repr(str(value))
    if getattr(value, "ndim", 0) == 2 and hasattr(value, "to_numpy"):
        return source_of(value.to_numpy())
    if hasattr(value, "to_dict"):
        return repr(value.to_dict())
    return repr(value.tolist() if hasattr(value, "tolist") else value)


def python_call(found: Findings) -> str:
    """Names files without their folders, which are no business of a reader's."""
    options, inputs = found.options, found.model.inputs
    paths = [name for name in _FILES if options.get(name, "").startswith(("'", '"'))]
    files = {name: repr(PurePath(literal_eval(options[name])).name) for name in paths}
    if "info" in options:
        files.setdefault("info", "info")  # a frame, like the table
    table = repr(inputs[0].name) if len(inputs) > len(paths) else "table"
    lines = [table, *(f"{name}={source}" for name, source in (options | files).items())]
    return "import burnaby as bb\n\nbb.analyze(\n" + "".join(f"    {x},\n" for x in lines) + ")"
