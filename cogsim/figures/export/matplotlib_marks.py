"""Drawing what lies inside a panel's axes with matplotlib: its points, lines, shapes and matrices."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from cogsim.figures.export.looks import MAX_UNOUTLINED_LIGHTNESS, MIN_LINE_WIDTH, LegendEntry, Look, Looks
from cogsim.figures.figure import Figure
from cogsim.figures.marks import Band, Bars, Line, Matrix, Points, Shapes, boxes
from cogsim.figures.palette import darker, lightness

# matplotlib's name for each marker, and the size at which it looks as large as a circle of size 1.
MARKERS = {
    "circle": ("o", 1),
    "square": ("s", 0.88),
    "triangle": ("^", 1.1),
    "diamond": ("D", 0.82),
    "pentagon": ("p", 1.1),
    "cross": ("x", 1),
    "plus": ("+", 1.2),
}
MAX_RULED_CELLS = 30  # along either side of a matrix of clusters or features
MARKERS_OF_STROKES = ("cross", "plus")
LINE_PATTERNS = {"solid": "-", "dashed": "--", "dotted": ":", "dash-dot": "-."}


def draw_marks(figure: Figure, axes: Axes, looks: Looks, image_pixels: tuple[float, float]) -> None:
    """Draw a figure's marks in order, apart from its texts. Images get at least so many pixels across and down."""
    for index, mark in enumerate(figure.marks):
        depth = 1 + index / len(figure.marks)
        if mark.empty:
            continue
        if isinstance(mark, Points):
            for tone, x, y in sorted(mark.by_tone(), key=lambda group: -len(group[1])):  # small clusters lie on top
                seen = figure.x.contains(x) & figure.y.contains(y)
                # Clipping is off so that a point on the edge of the axes is drawn whole.
                style = line_style(looks.of(mark, tone))
                axes.add_line(Line2D(x[seen], y[seen], zorder=depth, clip_on=False, **style))
        elif isinstance(mark, Line):
            axes.add_line(Line2D(mark.x, mark.y, zorder=depth, **line_style(looks.of(mark))))
        elif isinstance(mark, Shapes | Band | Bars):
            outlines = (mark if isinstance(mark, Shapes) else mark.as_shapes()).outlines
            axes.add_collection(
                PolyCollection(list(outlines), zorder=depth, **fill_style(looks.of(mark))), autolim=False
            )
        elif isinstance(mark, Matrix):
            left, right, first, last = mark.edges
            shares = abs(right - left) / np.ptp(figure.x.limits), abs(last - first) / np.ptp(figure.y.limits)
            pixels = enlarged(looks.palette.pixels(mark), np.minimum(shares, 1) * image_pixels)
            image = draw_image(axes, pixels, mark.edges, depth)
            if index and np.isnan(mark.values).any():  # blank cells must not hide what lies under them
                image.set_clip_path(outline_of_filled_cells(mark), axes.transData)
            if mark.scale == "ids" and mark.extent is None and figure.x.is_drawn:
                draw_rules(axes, len(mark.values), mark.values.shape[1], depth)


def draw_rules(axes: Axes, rows: int, columns: int, depth: float) -> None:
    """Draw white lines between a matrix's cells, if they are few, so that those of one colour do not run together."""
    if max(rows, columns) <= MAX_RULED_CELLS:
        across = [[(-0.5, row - 0.5), (columns - 0.5, row - 0.5)] for row in range(1, rows)]
        down = [[(column - 0.5, -0.5), (column - 0.5, rows - 0.5)] for column in range(1, columns)]
        rules = LineCollection([*across, *down], colors="white", linewidths=0.75, zorder=depth + 1e-6)
        axes.add_collection(rules, autolim=False)


def enlarged(pixels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Repeat an image's pixels to at least this many across and down, so that no viewer blurs its cells."""
    across, down = (max(math.ceil(count / cells), 1) for count, cells in zip(wanted, pixels.shape[1::-1], strict=True))
    return pixels.repeat(down, 0).repeat(across, 1)


def draw_image(axes: Axes, pixels: np.ndarray, edges: tuple[float, float, float, float], depth: float) -> Any:
    """Draw an image that has no transparency, around which PDF viewers would draw a dark fringe."""
    return axes.imshow(pixels[..., :3], extent=edges, origin="lower", interpolation="none", aspect="auto", zorder=depth)


def outline_of_filled_cells(matrix: Matrix) -> Path:
    """Return a path around each run of cells, along a row, that are not blank."""
    is_blank = np.isnan(matrix.values).reshape(*matrix.values.shape[:2], -1).any(2)
    changes = np.diff(np.pad(~is_blank, ((0, 0), (1, 1))).astype(int))
    (rows, starts), (_, stops) = np.nonzero(changes > 0), np.nonzero(changes < 0)
    left, right, first, last = matrix.edges
    x, y = np.linspace(left, right, is_blank.shape[1] + 1), np.linspace(first, last, is_blank.shape[0] + 1)
    return Path.make_compound_path_from_polys(boxes(x[starts], y[rows], x[stops], y[rows + 1]))


def line_style(look: Look) -> dict[str, Any]:
    """Return matplotlib's settings for a line, or for points."""
    if not look.marker:
        casing = [withStroke(linewidth=look.width + 0.6, foreground=look.casing)] if look.casing else []
        pattern = LINE_PATTERNS[look.line]
        return {"color": look.colour, "linewidth": look.width, "linestyle": pattern, "path_effects": casing}
    marker, size = MARKERS[look.marker]
    is_outlined = look.is_hollow or look.marker in MARKERS_OF_STROKES
    style = {"linestyle": "none", "marker": marker, "markersize": size * look.size}
    if is_outlined:
        edge_width = float(np.clip(0.18 * look.size, 0.6, 1.4))
        return style | {"markerfacecolor": "none", "markeredgecolor": look.colour, "markeredgewidth": edge_width}
    is_pale = lightness(look.colour) > MAX_UNOUTLINED_LIGHTNESS and look.size >= 3
    edge = {"markeredgecolor": darker(look.colour), "markeredgewidth": MIN_LINE_WIDTH * is_pale}
    return style | edge | {"markerfacecolor": look.colour}


def fill_style(look: Look) -> dict[str, Any]:
    style = {"facecolor": to_rgba(look.colour, look.opacity), "linewidth": look.width}
    if look.hatch:
        return style | {"edgecolor": "white", "hatch": look.hatch}
    return style | {"edgecolor": look.colour if look.width else "none"}


def legend_handle(entry: LegendEntry, size: float) -> Line2D | Patch:
    """Return the sample that stands for a legend's entry. `size` is the font's, to which a tiny marker is enlarged."""
    look = entry.look
    if look.marker:
        return Line2D([], [], **line_style(look._replace(size=float(np.clip(look.size, 0.5 * size, size)))))
    if look.line:
        return Line2D([], [], **(line_style(entry.marker) if entry.marker else {}) | line_style(look))
    return Patch(**fill_style(look))
