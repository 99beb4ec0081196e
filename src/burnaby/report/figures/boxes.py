"""Box plots of a few characters by group, in the user's units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from burnaby.core.arrays import Floats
from burnaby.inference.descriptives import characters
from burnaby.inference.findings import Findings
from burnaby.report.figures import style

FEWEST_BOXED = 5  # values. Fewer have no quartiles worth drawing
REACH = 1.5  # of a whisker at most, in lengths of its box
ACROSS = 2  # panels
TICK_ROOM = 44  # characters, for the numbers under a row of panels
LINE, TICKS, SPACE = 0.13, 0.45, 0.04  # inches: a line of text, below a panel, between labels


def _sizes(found: Findings, names: Sequence[str]) -> tuple[int, float, float]:
    """The rows of panels; then in inches, the height of a panel and of the text below it."""
    of_groups, of_names = (
        max(text.count("\n") + 1 for text in style.names(each))
        for each in (found.model.labels, names)
    )
    panel = max(len(found.model.labels) * (LINE * of_groups + SPACE), 0.8)
    return math.ceil(len(names) / ACROSS), panel, TICKS + LINE * of_names


def boxes_height(found: Findings, names: Sequence[str]) -> float:
    """In inches."""
    rows, panel, text = _sizes(found, names)
    return rows * (panel + text) + 0.1


def _boxes(ax: Axes, groups: list[Floats], looks: list[dict[str, Any]]) -> None:
    """A box for each group's values. Their lines are drawn together, which is much quicker."""
    lines: list[list[tuple[float, float]]] = []
    colours, widths = [], []
    for y, (values, look) in enumerate(zip(groups, looks, strict=True)):
        if is_boxed := len(values) >= FEWEST_BOXED and np.ptp(values) > 0:
            low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
            is_near = np.abs(values - np.clip(values, low, high)) <= REACH * (high - low)
            least, most = values[is_near].min(initial=low), values[is_near].max(initial=high)
            paint = {"fc": to_rgba(look["color"], 0.3), "ec": look["color"], "lw": 0.9}
            ax.add_patch(Rectangle((low, y - 0.3), high - low, 0.6, **paint))
            lines += [[(least, y), (low, y)], [(most, y), (high, y)]]
            lines += [[(median, y - 0.3), (median, y + 0.3)]]
            colours += [look["color"]] * 3
            widths += [0.9, 0.9, 1.8]
            values = values[~is_near]
        if len(values):
            size = 3 if is_boxed else 4.5
            ax.plot(values, np.full(len(values), y), linestyle="", ms=size, mew=0, **look)
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=widths, zorder=1.9))


def _rows(ax: Axes, labels: list[str], is_named: bool) -> None:
    """A pale line for each group, and its name. Ticks would cost several times as much."""
    across = ax.get_yaxis_transform()
    lines = [[(0, y), (1, y)] for y in range(len(labels))]
    pale = LineCollection(lines, colors="0.92", linewidths=0.8, zorder=0.5, transform=across)
    ax.add_collection(pale, autolim=False)
    ax.set(yticks=[], ylim=(len(labels) - 0.4, -0.6))
    beside = across + ScaledTranslation(-SPACE, 0, ax.figure.dpi_scale_trans)
    for y, label in enumerate(labels if is_named else []):
        ax.text(0, y, label, style.LITERAL, ha="right", va="center", transform=beside)


def _ticks(ax: Axes, room: int) -> None:
    """Numbers in full, as many as fit in so many characters."""
    low, high = ax.get_xlim()
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high))
    between = room * (ticks[1] - ticks[0]) / (high - low)
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    texts = [f"{tick:,.10g}".replace("-", "−") for tick in ticks]
    step = int(np.ceil((max(map(len, texts)) + 1) / between))
    ax.set_xticks(ticks[::step], texts[::step])


def boxes(found: Findings, ax: Axes, names: Sequence[str]) -> None:
    """A panel for each character. The groups are named once in each row of panels."""
    rows, labels = found.dataset.rows, style.names(found.model.labels)
    values, across = characters(rows), min(len(names), ACROSS)
    down, height, text = _sizes(found, names)
    total, gap = down * (height + text) - text, 0.08
    width = (1 - gap * (across - 1)) / across
    ax.set_axis_off()
    for place, (name, title) in enumerate(zip(names, style.names(names), strict=True)):
        row, column = divmod(place, across)
        bottom = (down - 1 - row) * (height + text) / total
        panel = ax.inset_axes((column * (width + gap), bottom, width, height / total))
        cells = values[:, found.model.columns.index(name)]
        is_known = ~np.isnan(cells)
        groups = [cells[(rows.codes == j) & is_known] for j in range(len(labels))]
        _boxes(panel, groups, style.looks(found))
        style.finish(panel, title)
        _rows(panel, labels, is_named=not column)
        _ticks(panel, TICK_ROOM // across)
