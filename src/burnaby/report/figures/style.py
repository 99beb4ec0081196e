"""Colours, markers and text that the figures share."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from rich.cells import cell_len

from burnaby.inference.findings import Findings
from burnaby.report.terminal import printable

# Okabe and Ito's colours for colour-blind readers. With 8 markers, 56 groups differ in one or both.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
MARKERS = "o^sDvPX*"
DASHES = "-", "--", ":"
INK, GREY = "#222222", "#999999"
MOST_NAMED = 56  # groups
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 8.5}


def look(group: int) -> dict[str, Any]:
    return {"color": COLOURS[group % len(COLOURS)], "marker": MARKERS[group % len(MARKERS)]}


def looks(found: Findings) -> list[dict[str, Any]]:
    """Of each group. Two crossed factors get the colours and the markers, if those suffice."""
    crossing = found.provenance.crossing
    codes = crossing.codes if crossing else None
    if codes is not None and codes[:, 0].max() >= len(COLOURS):
        codes = codes[:, ::-1]
    if codes is None or codes[:, 0].max() >= len(COLOURS) or codes[:, 1].max() >= len(MARKERS):
        return [look(group) for group in range(len(found.model.labels))]
    return [{"color": COLOURS[first], "marker": MARKERS[second]} for first, second in codes]


def dashes(found: Findings) -> list[Any]:
    """Of each group's lines, so that those of one colour differ."""
    colours = [each["color"] for each in looks(found)]
    return [DASHES[colours[:j].count(x) % len(DASHES)] for j, x in enumerate(colours[:MOST_NAMED])]


def names(labels: Iterable[object], width: int = 22) -> list[str]:
    """Users' labels, wrapped so that they leave room for the plot."""
    return [_wrapped(printable(str(label)), width) for label in labels]


def _wrapped(text: str, width: int) -> str:
    if cell_len(text) > len(text):  # Japanese characters, say, are twice as wide
        width = width * len(text) // cell_len(text)
    return textwrap.fill(text, width, max_lines=3, placeholder="…") or text


def finish(ax: Axes, xlabel: str = "", ylabel: str = "") -> None:
    ax.set_xlabel(xlabel, fontdict=LITERAL | {"fontsize": 9.5})
    ax.set_ylabel(ylabel, fontdict=LITERAL | {"fontsize": 9.5})
    ax.tick_params(labelsize=LITERAL["fontsize"])
    ax.spines[["top", "right"]].set_visible(False)


def legend_columns(texts: list[str]) -> int:
    longest = max(cell_len(line) for text in texts for line in text.splitlines() or [""])
    rows = math.ceil(len(texts) / max(66 // (longest + 5), 1))
    return math.ceil(len(texts) / rows)


def legend_height(texts: list[str]) -> float:
    """In inches."""
    lines = max(text.count("\n") + 1 for text in texts)
    return 0.16 * lines * math.ceil(len(texts) / legend_columns(texts))


def legend(ax: Axes, texts: list[str], looks: list[dict[str, Any]]) -> None:
    """Above the plot, where it hides nothing."""
    dot: dict[str, Any] = {"linestyle": "", "markersize": 5}
    box = ax.legend(
        [Line2D([], [], **(dot | each)) for each in looks],
        ["x"] * len(texts),  # Matplotlib would drop a label that starts with an underscore
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=legend_columns(texts),
        frameon=False,
        fontsize=LITERAL["fontsize"],
        handletextpad=0.4 if "linestyle" in looks[0] else 0.1,
        columnspacing=0.9,
        labelspacing=0.25,
    )
    for text, label in zip(box.get_texts(), texts, strict=True):
        text.update(LITERAL | {"text": label})
