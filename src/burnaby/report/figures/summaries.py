"""Figures of variables, axes and groups."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from rich.cells import cell_len

from burnaby.inference.findings import Findings
from burnaby.inference.reliability import reliability
from burnaby.inference.views import distance_quantiles, group_tree
from burnaby.report.figures import style
from burnaby.report.landmarks import spoken

MOST_NAMED_VARIABLES = 50
MOST_DIRECTIONS = 4


def loadings(found: Findings, ax: Axes) -> None:
    frame = found.ignored.loadings.iloc[:, :MOST_DIRECTIONS]
    looks, places = [style.look(j) for j in range(frame.shape[1])], np.arange(len(frame))
    named = len(frame) <= MOST_NAMED_VARIABLES
    for values, look in zip(frame.to_numpy().T, looks, strict=True):
        if named:
            ax.plot(values, places, linestyle="", markersize=5, **look)
        else:
            ax.plot(places + 1, values, lw=0.5, markersize=2.5 if len(frame) < 500 else 0, **look)
    if named:
        ax.axvline(0, color=style.GREY, lw=0.8)
        ax.set_yticks(places, style.names(frame.index), **style.LITERAL)
        ax.set_ylim(len(frame) - 0.5, -0.5)
        ax.grid(axis="y", color="0.92")
        style.finish(ax, "Loading")
    else:
        ax.axhline(0, color=style.GREY, lw=0.8)
        style.finish(ax, "Measurement, in the table's order", "Loading")
    style.legend(ax, style.names(frame.columns), looks)


def eigenvalues(found: Findings, ax: Axes) -> None:
    roots, tests = found.eigenvalues[:60], found.dimensionality
    real = np.arange(len(roots)) < (tests.n_dimensions if tests else 0)
    faces = np.where(real, style.COLOURS[0], "white").tolist()
    ax.bar(np.arange(len(roots)) + 1, roots, 0.7, color=faces, edgecolor=style.COLOURS[0])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlim(0.3, len(roots) + 0.7)
    style.finish(ax, "Canonical axis", "Eigenvalue")


def crowded(names: list[str]) -> bool:
    """Whether names are too long to stand side by side."""
    return (len(names) + 1) * max(map(cell_len, names)) > 60


def confusion(found: Findings, ax: Axes) -> None:
    counts = found.validation.confusion.to_numpy()
    g, shares = len(counts), counts / counts.sum(axis=1, keepdims=True).clip(1)
    ax.pcolormesh(*[np.arange(g)] * 2, shares, cmap="Blues", vmin=0, vmax=1)
    names = style.names(found.model.labels)
    font: dict[str, Any] = style.LITERAL | {"fontsize": min(8.5, 215 / g)}
    ax.set(ylim=(g - 0.5, -0.5))
    style.finish(ax, "Assigned to", "True group")
    ax.set_yticks(range(g), names, **font)
    ax.set_xticks(range(g), names, rotation=90 if crowded(names) else 0, **font)
    ax.tick_params(length=0)
    font["fontsize"] = min(9, 400 / g / max(len(str(counts.max())), 2))
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.55 else style.INK
        ax.text(column, row, str(counts[row, column]), font, color=colour, ha="center", va="center")


def calls(found: Findings, ax: Axes) -> None:
    """The reliability diagram."""
    counts, stated, right, low, high = reliability(found).to_numpy(float).T
    start, colour = np.floor(10 * stated.min(initial=0.55) - 0.1) / 10, style.COLOURS[0]
    ax.plot([start, 1], [start, 1], color=style.GREY, lw=0.9, linestyle="--")
    ax.vlines(stated, low, high, color=colour, lw=1.1)
    ax.plot(stated, right, "o", color=colour, markersize=5, mew=0)
    ax.set(xlim=(start, 1 + 0.04 * (1 - start)), ylim=(-0.02, 1.02))
    place, places = np.inf, []
    for posterior in stated[::-1]:  # a count moves left rather than touch its neighbour
        places.append(place := min(posterior, place - 0.08 * (1 - start)))
    for place, count in zip(places[::-1], counts, strict=True):
        ax.text(place, 1.04, f"{count:,.0f}", style.LITERAL, color=colour, ha="center")
    ax.set_title("Number of calls", style.LITERAL, color=colour, pad=18)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1, 0))
    style.finish(ax, "Posterior probability of the call", "Calls that are right")


def dendrogram(found: Findings, ax: Axes) -> None:
    assert found.pairwise is not None
    leaves, places, heights = group_tree(found.pairwise["d2"].to_numpy())
    ax.plot(heights.T, places.T, color=style.COLOURS[0], lw=1.1)
    style.finish(ax, "Mahalanobis distance D")
    ax.set_yticks(range(len(leaves)), style.names(found.model.labels[leaves]), **style.LITERAL)
    ax.set(xlim=0, ylim=(len(leaves) - 0.5, -0.5))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)


def qq(found: Findings, ax: Axes) -> None:
    expected, observed = distance_quantiles(found.validation, found.model)
    step = math.ceil(len(expected) / 400)
    shown = np.union1d(np.arange(0, len(expected), step), np.arange(len(expected))[-50:])
    ax.plot(expected[[0, -1]], expected[[0, -1]], color=style.GREY, lw=0.9)
    ax.plot(expected[shown], observed[shown], "o", color=style.COLOURS[0], markersize=3, mew=0)
    style.finish(ax, "Expected squared distance", "Observed")


def gap_rows(found: Findings) -> dict[str, int]:
    """The measurements or the landmarks, each with a column that shows its gaps."""
    columns = found.fit.columns.tolist()
    return dict(
        zip(spoken(found.model, (found.model.columns[j] for j in columns)), columns, strict=True)
    )


def gaps(found: Findings, ax: Axes) -> None:
    rows, names = found.sample.rows, gap_rows(found)
    is_gap = np.isnan(rows.values[:, list(names.values())]).T
    order = np.lexsort([*is_gap[::-1], is_gap.sum(axis=0), rows.codes])
    ax.imshow(is_gap[:, order], "Greys", vmin=-0.15, aspect="auto", interpolation="nearest")
    style.finish(ax, "Specimens")
    if len(names) <= MOST_NAMED_VARIABLES:
        ax.set_yticks(range(len(names)), style.names(names), **style.LITERAL)
    else:
        ax.set_ylabel("Measurement, in the table's order")
    if len(found.model.labels) <= style.MOST_NAMED:
        sizes = np.bincount(rows.codes, minlength=len(found.model.labels))
        ends, groups = sizes.cumsum() - 0.5, style.names(found.model.labels)
        ax.vlines(ends[:-1], -0.5, len(names) - 0.5, color=style.COLOURS[1], lw=0.8)
        turn = 90 if crowded(groups) else 0
        ax.set_xticks(ends - sizes / 2, groups, rotation=turn, **style.LITERAL)
    ax.tick_params(length=0)
