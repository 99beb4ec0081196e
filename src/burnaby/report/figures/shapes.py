"""Figures of landmarks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from burnaby.core.arrays import Floats, Ints
from burnaby.errors import InputError
from burnaby.inference.findings import Findings
from burnaby.inference.shapes import Shapes
from burnaby.report.figures import sheet, specimens, style
from burnaby.report.figures.sheet import Sheet

MOST_NUMBERED = 60  # landmarks
MOST_MARKS = 4_000  # more are drawn as an image, to keep the file small
MOST_DRAWN = 200_000
LAYERS = 6  # in which specimens are drawn, so that no group buries the others
PALE = "#b4b4b4"


@dataclass(frozen=True, eq=False)
class Drawing:
    """An analysis's shapes, turned to lie as the specimens were digitised."""

    found: Findings
    shapes: Shapes

    @cached_property
    def turn(self) -> Floats:
        alignment = self.shapes.alignment
        return sheet.as_digitised(alignment.mean, alignment.shapes(self.shapes.rows.values[:200]))

    @property
    def mean(self) -> Floats:
        return self.moved(np.zeros(1))

    @property
    def views(self) -> dict[str, list[int]]:
        return sheet.VIEWS[self.mean.shape[1]]

    @property
    def has_wireframe(self) -> bool:
        return self.found.provenance.links is not None

    @property
    def links(self) -> Ints:
        """Without a wireframe, the curves that the semilandmarks lie on."""
        if (given := self.found.provenance.links) is not None:
            return given
        sliders = self.shapes.alignment.sliders
        return np.unique(np.sort(np.vstack([sliders[:, :2], sliders[:, 1:]])), axis=0)

    @property
    def dot(self) -> float:
        return 4 if len(self.mean) <= 30 else 3 if len(self.mean) <= 100 else 1.8

    def moved(self, shifts: Floats) -> Floats:
        return (self.shapes.alignment.mean + shifts) @ self.turn

    def magnified(self, shifts: Floats, magnify: float | None) -> tuple[Floats, str]:
        """The shapes, and the words that state their magnification."""
        if magnify is None:
            magnify = sheet.magnification(self.shapes.alignment.mean, shifts)
        elif not (isinstance(magnify, int | float) and 0 < magnify < np.inf):
            raise InputError(f"magnify must be a number above 0, not {magnify!r}.")
        note = "at true scale (×1)" if magnify == 1 else f"magnified ×{magnify:g}"
        return self.moved(magnify * shifts), f"Differences from the mean shape {note}"

    def each_view(self, points: Floats) -> Sheet:
        contents = [points[..., view] for view in self.views.values()]
        return Sheet.of(contents, list(self.views), min(len(contents), 2))


@dataclass(frozen=True, eq=False)
class Aligned:
    drawing: Drawing

    @property
    def stride(self) -> int:
        return math.ceil(len(self.drawing.shapes.rows) * len(self.drawing.mean) / MOST_DRAWN)

    @cached_property
    def points(self) -> Floats:
        return self.drawing.moved(self.drawing.shapes.specimens[:: self.stride])

    @property
    def sheet(self) -> Sheet:
        return self.drawing.each_view(self.points)

    def draw(self, found: Findings, ax: Axes) -> None:
        drawing, page, (n, k, _) = self.drawing, self.sheet, self.points.shape
        codes = drawing.shapes.rows.codes[:: self.stride]
        is_many = n * k * len(page.offsets) > MOST_MARKS
        look: dict[str, Any] = {"markersize": 2.2, "alpha": 0.6, "rasterized": is_many, "zorder": 1}
        fixed = np.setdiff1d(np.arange(k), drawing.shapes.alignment.sliders[:, 1])
        for view, offset in zip(drawing.views.values(), page.offsets, strict=True):
            mean, points = drawing.mean[:, view] + offset, self.points[..., view] + offset
            for layer in range(LAYERS):
                marks = points[layer::LAYERS].reshape(-1, 2), np.repeat(codes[layer::LAYERS], k)
                specimens.marks(ax, found, *marks, **look)
            sheet.wireframe(ax, mean, drawing.links, 2.6, "black")
            if len(fixed) <= MOST_NUMBERED:
                wires = np.linspace(mean[drawing.links[:, 0]], mean[drawing.links[:, 1]], 20)
                ink = np.vstack([points.reshape(-1, 2), wires.reshape(-1, 2)])
                _number(ax, mean, ink, fixed, 1 / 72 / page.scale)
        page.prepare(ax, "")


def _number(ax: Axes, mean: Floats, marks: Floats, chosen: Ints, point: float) -> None:
    """Each number goes where it hides least. One that has no place of its own is left out."""
    from scipy.spatial.distance import cdist  # slow to import, and only landmarks need it

    angles = np.arange(12) * np.pi / 6
    steps = np.vstack([reach * np.c_[np.cos(angles), np.sin(angles)] for reach in (7, 10, 13)])
    marks, taken = marks[:: math.ceil(len(marks) / MOST_MARKS)], mean[:0]
    for j in chosen:
        places = mean[j] + steps * point
        is_free = cdist(places, mean).argmin(axis=1) == j
        is_free &= (cdist(places, taken, "chebyshev") > 9 * point).all(axis=1)
        if is_free.any():
            hidden = (cdist(places[is_free], marks) < 5 * point).sum(axis=1)
            x, y = place = places[is_free][hidden.argmin()]
            ax.text(x, y, str(j + 1), style.LITERAL, fontsize=7, ha="center", va="center")
            taken = np.vstack([taken, place])


@dataclass(frozen=True, eq=False)
class Means:
    drawing: Drawing

    @property
    def sheet(self) -> Sheet:
        return self.drawing.each_view(self._magnified(None)[0])

    def _magnified(self, magnify: float | None) -> tuple[Floats, str]:
        return self.drawing.magnified(self.drawing.shapes.group_means, magnify)

    def draw(self, found: Findings, ax: Axes, magnify: float | None = None) -> None:
        drawing, (means, note) = self.drawing, self._magnified(magnify)
        page, (g, k, _), looks = drawing.each_view(means), means.shape, style.looks(found)
        for view, offset in zip(drawing.views.values(), page.offsets, strict=True):
            points = means[..., view] + offset
            for group, each in enumerate(points[: style.MOST_NAMED]):
                colour = looks[group]["color"]
                sheet.lines(ax, each[drawing.links], colour, 1 if g <= 4 else 0.5)
                if not drawing.has_wireframe:
                    sheet.lines(ax, np.stack([drawing.mean[:, view] + offset, each], 1), PALE, 0.6)
            codes = np.repeat(np.arange(g), k)
            specimens.marks(
                ax, found, points.reshape(-1, 2), codes, markersize=drawing.dot + 0.5, zorder=3
            )
        page.prepare(ax, note)


class Panel(NamedTuple):
    title: str
    shape: Floats
    mean: Floats | None
    grid: list[Floats]


@dataclass(frozen=True, eq=False)
class Change:
    """Two shapes beside the mean. In 2D their grids have panels of their own."""

    drawing: Drawing
    names: list[str]
    shifts: Floats

    def _panels(self, targets: Floats, bends: bool = True) -> tuple[list[Panel], Sheet]:
        mean, panels = self.drawing.mean, list[Panel]()
        named = list(zip(style.names(self.names, 30), targets, strict=True))
        for label, view in self.drawing.views.items():
            row = [
                Panel(
                    f"{name}: {label}" if label else name,
                    target[:, view],
                    mean[:, view],
                    sheet.grid(mean, target if bends else None, view),
                )
                for name, target in named
            ]
            if not label:
                panels += [each._replace(grid=[]) for each in row]
                row = [each._replace(mean=None) for each in row]
            panels += row
        contents = [np.vstack([each.shape, *each.grid]) for each in panels]
        return panels, Sheet.of(contents, [each.title for each in panels], len(targets))

    @property
    def sheet(self) -> Sheet:
        """Near enough to size a figure, without the cost of the splines."""
        return self._panels(self.drawing.magnified(self.shifts, None)[0], bends=False)[1]

    def draw(self, found: Findings, ax: Axes, magnify: float | None = None) -> None:
        drawing, (targets, note) = self.drawing, self.drawing.magnified(self.shifts, magnify)
        panels, page = self._panels(targets)
        for (_, shape, mean, grid), offset in zip(panels, page.offsets, strict=True):
            tone = "0.55" if mean is None else "0.76"
            sheet.lines(ax, [line + offset for line in grid], tone, 0.45, zorder=0)
            if mean is not None:
                sheet.wireframe(ax, mean + offset, drawing.links, drawing.dot * 0.75, color=PALE)
                if not drawing.has_wireframe:
                    sheet.lines(ax, np.stack([mean, shape], 1) + offset, style.INK, 0.7, zorder=2)
            sheet.wireframe(ax, shape + offset, drawing.links, drawing.dot, color=style.COLOURS[0])
        page.prepare(ax, note)


def allometry(found: Findings, ax: Axes) -> None:
    shapes = found.shapes
    assert shapes is not None
    assert shapes.log_sizes is not None
    has_size = ~np.isnan(shapes.log_sizes)
    points = np.c_[shapes.log_sizes, shapes.regression_scores][has_size]
    codes, slope = shapes.rows.codes[has_size], np.linalg.norm(shapes.size_slope)
    specimens.marks(ax, found, points, codes, rasterized=len(points) > MOST_MARKS)
    for group in np.unique(codes)[: style.MOST_NAMED]:
        x, y = points[codes == group].T
        ends, colour = np.array([x.min(), x.max()]), style.looks(found)[group]["color"]
        ax.plot(ends, y.mean() + slope * (ends - x.mean()), color=colour, lw=0.9)
    style.finish(ax, "Log centroid size", "Regression score of shape")
