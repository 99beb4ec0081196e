"""What a fit left out, or found suspect, among the columns."""

import numpy as np

from burnaby.core.arrays import Mask, squared_norms
from burnaby.core.complement import dependencies
from burnaby.data.moments import GroupMoments
from burnaby.errors import Message, Option, listing
from burnaby.model.fitting import Fit

# Groups some ten SDs apart, along an axis whose columns all but cancel, are rarely nature's work.
SUSPECT_EIGENVALUE, SUSPECT_COEFFICIENT = 30, 15
MOST_SUSPECTS = 5
MOST_EXPLAINED = 8  # computed columns, each with a notice of its parts


def _constant(fit: Fit) -> tuple[Mask, Mask]:
    """The columns that never vary within groups, and those of them that differ between."""
    moments, is_logged = fit.rule.moments, fit.spec.transform.takes_logs
    out = fit.is_original
    out[fit.columns] = False
    if not out.any():
        return out, out
    between = squared_norms(moments.between.T)
    return out, out & ~moments.is_constant(between, fit.summary.resolution, is_logged)


def separators(fit: Fit) -> list[str]:
    """A notice of the columns that were left out although they tell the groups apart."""
    if not (separates := _constant(fit)[1]).any():
        return []
    return [
        f"Left out {listing(np.array(fit.summary.layout.columns)[separates])}: constant within "
        "each group but different between them. Such a perfect separator is a diagnostic "
        "character, or a code for the group."
    ]


def unestimated(summary: GroupMoments) -> list[str]:
    """Notices of the columns that had too many gaps."""
    return [f"Left out as {why}: {listing(names)}." for why, names in summary.left_out.items()]


def diagnostic_characters(fit: Fit) -> dict[str, dict[float, list[object]]]:
    """For each of the `separators`, the groups that have each of its values."""
    layout, means = fit.summary.layout, fit.spec.transform.invert(fit.rule.moments.means)
    found: dict[str, dict[float, list[object]]] = {}
    for j in np.flatnonzero(_constant(fit)[1]):
        for label, value in zip(layout.labels.tolist(), means[:, j], strict=True):
            found.setdefault(layout.columns[j], {}).setdefault(float(f"{value:.12g}"), []).append(
                label
            )
    return found


def suspects(fit: Fit) -> list[str]:
    """A notice of columns whose near-perfect separation looks computed, and not measured."""
    rule, names = fit.rule, list[str]()
    spreads = rule.moments.sds
    while not rule.shrinkage and rule.space.rank > 1 and len(names) < MOST_SUSPECTS:
        sizes = np.abs(rule.canonical.coefficients[:, 0]) * spreads
        if rule.canonical.eigenvalues[0] < SUSPECT_EIGENVALUE or sizes.max() < SUSPECT_COEFFICIENT:
            break
        names.append(fit.summary.layout.columns[sizes.argmax()])
        rule = rule.restricted(np.delete(np.arange(len(spreads)), sizes.argmax()))
    text = (
        f"Within groups, {listing(names)} can be computed almost exactly from the other columns, "
        "and the small remainder separates the groups almost perfectly. If a formula that depends "
        "on the group was used, the result is circular: add "
    )
    return [Message(text, Option("exclude", names), ".")] if names else []


def redundant(fit: Fit) -> list[str]:
    """Notices of the columns that are constant, or that depend on others."""
    names, space = np.array(fit.summary.layout.columns), fit.rule.space
    (out, separates), notices = _constant(fit), []
    if (out & ~separates).any():
        notices.append(f"Left out {listing(names[out & ~separates])}: the same in every specimen.")
    if len(fit.computed) > MOST_EXPLAINED:
        computed = listing(names[[each.column for each in fit.computed]], 60)
        notices.append(f"Left out, as computed from other columns to within rounding: {computed}.")
    else:
        for each in fit.computed:
            how = (
                "its sum with {} is constant" if each.is_constant_sum else "it is computed from {}"
            )
            how = how.format(listing(names[each.parts]))
            notices.append(f"Left out {names[each.column]}: {how}, to within rounding.")
    if len(space.roots) + len(space.removed) < min(len(space.columns), fit.moments.dof):
        each_set = dependencies(space)[:MOST_EXPLAINED]
        if max(map(len, each_set), default=0) > MOST_EXPLAINED:  # long ones would all read alike
            each_set = [np.unique(np.concatenate(each_set))]
        sets = "; ".join(listing(names[columns]) for columns in each_set)
        apart = ", apart from what is ignored" if len(space.removed) else ""
        result = f"The analysis uses the true rank, {len(space.roots)}{apart}."
        if space.singular:
            result = "That combination differs between groups, so it separates them perfectly."
        notices.append(
            f"These columns depend exactly on one another within groups: {sets}. {result}"
        )
    return notices
