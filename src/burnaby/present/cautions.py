"""What should worry the reader, and what ignoring the nuisance changed."""

from burnaby.errors import listing
from burnaby.inference.findings import Findings
from burnaby.present.formats import p_statement, percent
from burnaby.present.sentences import nuisance_names

SURE = 0.01  # a check of an assumption is a caution below this p-value


def cautions(found: Findings) -> list[str]:
    checked, census, tests = found.validation, found.collection.census, found.tests
    texts = found.training.separators + found.training.suspects
    if checked.n_assessed and checked.rates["low"].iloc[-1] <= checked.chance:
        texts.append("Identification is not clearly better than chance. Do not rely on the rule.")
    if (lost := census.incomplete.total()) > 0.1 * census.complete.total():
        texts.append(f"{lost:,} incomplete rows were left out. The rest may not represent them.")
    if small := listing(found.model.labels[found.model.rule.moments.weights < 5]):
        texts.append(f"These groups have fewer than five specimens: {small}.")
    if tests.shared is not None and tests.shared["p"].iloc[0] < SURE:
        texts.append(
            f"The effect of {nuisance_names(found)} is not the same in every group "
            f"({p_statement(tests.shared['p'].iloc[0])}), so some of it remains in the comparison."
        )
    if tests.box_m is not None and tests.box_m["p"].iloc[0] < SURE and not found.model.rule.own:
        texts.append(
            "The groups' covariances differ, or the data are not normal. Posteriors and the MANOVA "
            "and pairwise tests assume otherwise. The quadratic rule may identify better."
        )
    if found.plain and found.plain.accuracy > checked.accuracy + 0.05:
        texts.append(
            f"Ignoring {nuisance_names(found)} costs accuracy in this sample. It pays only if new "
            "specimens may differ from these in that respect."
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
    return texts
