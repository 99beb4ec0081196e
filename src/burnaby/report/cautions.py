"""What should worry the reader, and what ignoring the nuisance changed."""

from burnaby.errors import Message, Option, counted, listing, worded
from burnaby.inference.findings import Findings
from burnaby.report.formats import p_statement, percent
from burnaby.report.sentences import nuisance_names
from burnaby.spec.ignore import Slope

SURE = 0.01  # a check of an assumption is a caution below this p-value


def cautions(found: Findings) -> list[str]:
    checked, tests = found.validation, found.tests
    texts = found.column_cautions + found.provenance.cautions + _of_nuisance(found)
    if tests.is_weak:
        texts.append(
            f"There are few {'units' if tests.units else 'specimens'} for so many measurements, "
            "so the test may miss real dimensions. Fewer measurements would give it more power."
        )
    if checked.n_assessed and checked.rates["low"].iloc[-1] <= checked.chance:
        texts.append("Identification is not clearly better than chance. Do not rely on the rule.")
    if (normal := found.normality) and normal.logs_help and normal.p < SURE:
        text = f"The groups are not normal ({p_statement(normal.p)}), and their logs are nearer "
        texts.append(Message(text, "to it. Try ", Option("log", True), "."))
    if (lost := found.provenance.n_incomplete) > 0.1 * found.model.counts.sum():
        rows = counted(lost, "incomplete row was", "incomplete rows were")
        texts.append(
            f"{rows} left out. The rest may not represent {'it' if lost == 1 else 'them'}."
        )
    if small := listing(found.model.labels[found.model.counts < 5]):
        text = f"These groups have fewer than five specimens: {small}."
        can_spare = (found.model.counts >= 5).sum() > 1
        texts.append(
            Message(text, " ", Option("min_group", 5), " leaves them out.") if can_spare else text
        )
    if (counts := found.measured) is not None and (lacking := (counts == 0).any()).any():
        texts.append(
            f"Some measurements were never taken in {listing(counts.columns[lacking])}. Their "
            "means there are predicted from the other measurements."
        )
    return [worded(text, found.wording) for text in texts]


def _of_nuisance(found: Findings) -> list[str]:
    ignored, tests, checked, texts = found.ignored, found.tests, found.validation, list[str]()
    slopes = found.fit.spec.terms(Slope)
    if nested := listing(ignored.nested_factors):
        text = f"Each level of {nested} lies within one group. If the levels are sites or animals, "
        texts.append(
            Message(text, "give it as the unit (", Option("unit"), ") instead of ignoring it.")
        )
    if tests.shared is not None and tests.shared["p"].iloc[0] < SURE:
        texts.append(
            f"The effect of {nuisance_names(found)} is not the same in every group "
            f"({p_statement(tests.shared['p'].iloc[0])}), so some of it remains in the comparison."
        )
    alike = tests.p_value is not None and not tests.differ
    if (slopes or ignored.n_growth) and alike and checked.rates["low"].iloc[-1] > checked.chance:
        texts.append(
            f"The accuracy may come from {nuisance_names(found)} itself, which can never be "
            "removed exactly. The test allows for that, and the accuracy does not."
        )
    return texts


def effect_of_ignoring(found: Findings) -> list[str]:
    if found.plain is None:
        return []
    (accuracy, lost), texts = found.plain, []
    if lost is not None:
        texts.append(
            f"Ignoring it discards {percent(lost)} of the separation between the groups (the sum "
            "of the eigenvalues)."
        )
    if found.validation.n_assessed:
        texts.append(
            f"Cross-validated accuracy is {percent(found.validation.accuracy)} when it is ignored, "
            f"and {percent(accuracy)} when it is not."
        )
    if accuracy > found.validation.accuracy + 0.05:
        texts.append(
            "That loss is worth taking only if new specimens may differ from these in what is "
            "ignored."
        )
    return texts
