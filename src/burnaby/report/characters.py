"""In what the groups differ, in words and as tables."""

from dataclasses import replace

import pandas as pd

from burnaby.errors import counted
from burnaby.inference.characters import MOST_DIFFERENCES
from burnaby.inference.findings import Findings
from burnaby.inference.spectra import channels_of
from burnaby.report import formats
from burnaby.report.channels import without_channels
from burnaby.report.formats import joined, number
from burnaby.report.table import Format, Table
from burnaby.spec.ignore import Directions, Size, Slope

MOST_NAMED = 3  # measurements in a sentence
MOST_WRITTEN = 200  # rows, as no page shows more
MOST_GROUPS = 6  # whose means fit beside each other in a terminal
_FORMATS: dict[str, Format] = {
    "p": formats.p_value,
    "p_holm": formats.p_value,
    "omega2": formats.decimals,
    "d": formats.decimals,
}


def at_common(found: Findings) -> str:
    """Such as "at a common size and sex". Empty if nothing is ignored."""
    spec = found.fit.spec
    names = ["size"] if spec.terms(Size) or spec.growth else []
    names += [str(term.name) for term in spec.terms(Slope)]
    if spec.terms(Directions):
        names.append("place along the given directions")
    return f"at a common {joined(names)}" if names else ""


def relative(found: Findings) -> str:
    """What an adjusted difference is relative to, where that is not a covariate."""
    spec = found.fit.spec
    if found.characters is None or len(spec.ignore) == len(spec.terms(Slope)):
        return ""
    return f"relative to {'the size' if spec.terms(Size) or spec.growth else 'what was'} removed"


def _by_effect(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("omega2", ascending=False, kind="stable")


def leading(found: Findings) -> list[str]:
    """The measurements, with the largest effect first."""
    return [] if found.characters is None else _by_effect(found.characters).index.tolist()


def _gap(found: Findings, name: str) -> str:
    assert found.differences is not None
    gap = found.differences.xs(name, level="variable").to_numpy(float)[0, 0]
    size = f"{abs(gap):.1f}%" if found.model.log else number(abs(gap))
    return f"{size} {'larger' if gap > 0 else 'smaller'} in {name}"


def sentences(found: Findings) -> list[str]:
    if (frame := found.characters) is None or not found.tests.differ or channels_of(found.model):
        return []
    names = list(_by_effect(frame[frame["p_holm"] <= found.tests.alpha]).index)
    if not names or len(frame) == 1:
        return ["No measurement differs clearly by itself."] if len(frame) > 1 else []
    most = ", most in" if len(names) > MOST_NAMED else ":"
    count = f"{len(names):,} of {counted(len(frame), 'measurement')}"
    text = f"{at_common(found)}, they differ in {count}".removeprefix(", ")
    text, names = text[0].upper() + text[1:], names[:MOST_NAMED]
    is_coded = found.model.cell_rules.states.keys() & set(names)
    if len(found.model.labels) == 2 and found.differences is not None and not is_coded:
        first, second = found.model.labels
        gaps = joined([_gap(found, name) for name in names])
        return [f"{text}: compared with {second}, {first} is {gaps}."]
    return [f"{text}{most} {joined(names)}."]


def _means(found: Findings) -> str:
    return f"{'Geometric means' if found.model.log else 'Means'} {at_common(found)}".strip()


def table(found: Findings) -> Table | None:
    if found.characters is None:
        return None
    title = f"{_means(found)}, with 95% intervals. omega2 is the share of variance due to group"
    return Table(title, found.characters, number, _FORMATS)


def readable(found: Findings, with_intervals: bool) -> Table | None:
    """A column for each group, and the largest effect first. Later rows are only to be counted."""
    if (whole := without_channels(found, table(found))) is None:
        return None
    ordered, labels = _by_effect(whole.frame), found.model.labels
    frame = ordered[:MOST_WRITTEN]
    means = frame[[f"mean_{label}" for label in labels]].set_axis(list(labels), axis=1)
    title, special = whole.title, _FORMATS
    if with_intervals:
        low, high = (
            frame[[f"{end}_{x}" for x in labels]].map(number).to_numpy() for end in ("low", "high")
        )
        means = (means.map(number) + "\n" + low + " to " + high).mask(means.isna(), "")
    else:
        title = f"{_means(found)}, largest effect first"
        title += f". Each is {what}" if (what := relative(found)) else ""
        means = means.map(number) if len(labels) <= MOST_GROUPS else means.iloc[:, :0]
    means = means.rename(columns={name: f"{name} " for name in special})  # a group may be called p
    frame = pd.concat([ordered[["omega2", "p_holm"]], means], axis=1)
    return replace(whole, title=title, frame=frame, numeric=True)


def differences(found: Findings) -> Table | None:
    if found.differences is None:
        return None
    what = "Percentage by which each group exceeds" if found.model.log else "Each group minus"
    title = f"{what} the other {at_common(found)}".strip()
    return Table(f"{title}, with 95% intervals. d is in SDs", found.differences, number, _FORMATS)


def by_effect(found: Findings) -> Table | None:
    if (frame := found.character_effects) is None:
        return None
    return Table(
        f"The factors' effects on each measurement {at_common(found)}".strip(),
        frame,
        number,
        _FORMATS,
    )


def methods(found: Findings) -> list[str]:
    if found.characters is None:
        return []
    how = "F tests on the pooled variance"
    if not found.tests.assumes_equal:
        how = "F tests that allow unequal variances"
    where = at_common(found)
    return [
        f"Each measurement was compared{f' {where}' if where else ''} by {how}, with Holm's "
        "adjustment."
    ]


def descriptives(found: Findings) -> Table | None:
    if found.shapes or len(found.model.labels) * len(found.model.columns) > MOST_DIFFERENCES:
        return None
    title = "The measurements as they were taken. p5 to p95 holds nine specimens in ten"
    if not found.dataset.is_whole:
        title += ", in a sample of them"
    return Table(title, found.descriptives)
