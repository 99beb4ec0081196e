"""What should worry the reader, and what ignoring the nuisance changed."""

from burnaby.errors import listing
from burnaby.inference import ignored
from burnaby.inference.findings import Findings
from burnaby.inference.testing import is_weak
from burnaby.report.formats import p_statement, percent
from burnaby.report.sentences import nuisance_names

SURE = 0.01  # a check of an assumption is a caution below this p-value


def cautions(found: Findings) -> list[str]:
    checked, census, tests = found.validation, found.collection.census, found.tests
    texts = found.training.separators + found.training.suspects
    texts += filter(None, [found.collection.wild])
    texts += _of_nuisance(found)
    if tests.dimensionality and is_weak(tests.dimensionality):
        texts.append(
            f"There are few {'units' if tests.n_units else 'specimens'} for so many measurements, "
            "so the test may miss real dimensions. Fewer measurements would give it more power."
        )
    if checked.n_assessed and checked.rates["low"].iloc[-1] <= checked.chance:
        texts.append("Identification is not clearly better than chance. Do not rely on the rule.")
    if (lost := census.incomplete.total()) > 0.1 * census.complete.total():
        texts.append(f"{lost:,} incomplete rows were left out. The rest may not represent them.")
    if small := listing(found.model.labels[found.model.rule.moments.weights < 5]):
        texts.append(f"These groups have fewer than five specimens: {small}.")
    return texts


def _of_nuisance(found: Findings) -> list[str]:
    fit, tests, checked, texts = found.training.fit, found.tests, found.validation, []
    regressors = found.training.summary.layout.regressors
    if regressors and not fit.nuisance.n_slopes:
        kind = "covariate" if regressors[0].levels is None else "factor"
        texts.append(
            f"Nothing was removed for {listing(each.name for each in regressors)}, as no effect is "
            "established. The tests hold it constant, but the rule does not. To remove a direction "
            f"anyway, give --ignore {kind}:{regressors[0].name}:1 (n_axes=1)."
        )
    if nested := listing(ignored.nested_factors(found.training)):
        texts.append(
            f"Each level of {nested} lies within one group. If the levels are sites or animals, "
            "give it as the unit (--unit) instead of ignoring it."
        )
    if tests.shared is not None and tests.shared["p"].iloc[0] < SURE:
        texts.append(
            f"The effect of {nuisance_names(found)} is not the same in every group "
            f"({p_statement(tests.shared['p'].iloc[0])}), so some of it remains in the comparison."
        )
    alike = tests.p_value is not None and not tests.differ
    estimated = regressors or fit.nuisance.growth.count
    if estimated and alike and checked.rates["low"].iloc[-1] > checked.chance:
        texts.append(
            f"The accuracy may come from {nuisance_names(found)} itself, whose direction is "
            "estimated with error. The test allows for that error, and the rule cannot."
        )
    return texts


def effect_of_ignoring(found: Findings) -> list[str]:
    if (plain := found.plain) is None:
        return []
    texts = []
    if plain.separation_lost is not None:
        texts.append(
            f"{percent(plain.separation_lost)} of the separation between the groups (the sum of "
            "the eigenvalues) went with it."
        )
    if found.validation.n_assessed:
        texts.append(
            f"Cross-validated accuracy is {percent(found.validation.accuracy)} when it is ignored, "
            f"and {percent(plain.accuracy)} when it is not."
        )
    if plain.accuracy > found.validation.accuracy + 0.05:
        texts.append("That cost pays only if new specimens may differ from these in this respect.")
    return texts
