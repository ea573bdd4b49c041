"""One figure on matplotlib's axes. Lengths are in printer's points."""

import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure as Sheet
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text as Words

from cogsim.figures.figure import Figure
from cogsim.figures.lettering import side_by_side, stacked
from cogsim.figures.marks import Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.palette import Palette
from cogsim.figures.short_names import shortened

FONT_SIZE, SMALLEST_FONT = 7.5, 3.5
NAME_SIZES = (FONT_SIZE, 6.5, 5.5, 4.5, SMALLEST_FONT)
CORNER = 14  # kept clear of a title, for the panel's letter
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "pentagon": "p"}
LEGEND: dict[str, Any] = {"frameon": False, "columnspacing": 1.2, "handletextpad": 0.5}
PATTERNS = ("-", "-.", ":")
ANCHORS = {  # horizontal and vertical alignment, then the offset in points
    "centre": ("center", "center_baseline", (0, 0)),
    "left": ("right", "center_baseline", (-6, 0)),
    "right": ("left", "center_baseline", (6, 0)),
    "above": ("center", "bottom", (0, 1)),
    "below": ("center", "top", (0, -1)),
}


class Panel:
    """Its marks are drawn at once. Its words depend on the room that the layout leaves, so they come later."""

    def __init__(self, figure: Figure, sheet: Sheet | SubFigure, titled: bool, palette: Palette) -> None:
        self.figure, self.sheet, self.palette = figure, sheet, palette
        axes = self.axes = sheet.add_subplot()
        for depth, mark in enumerate(figure.drawn):
            draw(mark, figure, axes, 1 + depth / len(figure.marks), palette)
        axes.set_anchor("N" if isinstance(sheet, SubFigure) else "C")  # so that the titles of a row are level
        axes.set(xlim=figure.x.limits, ylim=figure.y.limits, aspect="equal" if figure.square else "auto")
        for axis, side, spec in ((axes.xaxis, "bottom", figure.x), (axes.yaxis, "left", figure.y)):
            axis.set_visible(bool(spec.label))
            axes.spines[side].set_visible(bool(spec.label))
        self._across: list[tuple[Words, str]] = [(axes.xaxis.label, figure.x.label)]
        self._upward: list[tuple[Words, str]] = [(axes.yaxis.label, figure.y.label)]
        if titled:
            caption = axes.set_title("", fontsize=FONT_SIZE - 0.5, color=palette.colour("muted"))
            title = axes.annotate("", (0.5, 1), (0, 3), caption, "offset points", annotation_clip=False)
            title.set(ha="center", va="bottom", fontweight="bold", fontsize=FONT_SIZE + 1)
            self._across += [(caption, figure.caption), (title, figure.title)]
        if key := figure.colour_key:
            shades = ScalarMappable(Normalize(*key.limits), ListedColormap(palette.ramp(key.scale) / 255))
            bar = sheet.colorbar(shades, cax=axes.inset_axes((1.03, 0.15, 0.03, 0.7)))
            bar.outline.set_linewidth(0.4)
            self._upward.append((bar.ax.yaxis.label, key.label))

    def fit_words(self) -> None:
        """Titles, labels, ticks and the legend, for the axes as they now stand."""
        axes, figure = self.axes, self.figure
        (left, _, width, height), (edge, _, wide, high) = self._bounds(axes.get_window_extent()), self._bounds()
        middle = left + width / 2 - edge
        if entries := figure.legend:
            self.sheet.legends.clear()
            add_legend(self.sheet, [legend_handle(mark, self.palette) for mark in entries])
        for words, text in self._across:
            wrap(words, text, max(2 * min(middle - CORNER, wide - middle - 2), wide / 2))
        for words, text in self._upward:
            wrap(words, text, max(height, high / 3))
        for axis, spec, (ticks, size, upright) in (
            (axes.xaxis, figure.x, side_by_side(figure.x, width, high, NAME_SIZES)),
            (axes.yaxis, figure.y, stacked(figure.y, height, wide, NAME_SIZES)),
        ):
            if spec.ticks is not None:
                axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks])
                axis.set_tick_params(labelsize=size, labelrotation=90 * upright)

    def write_texts(self) -> None:
        spans = np.abs([np.ptp(self.figure.x.limits), np.ptp(self.figure.y.limits)])
        x_unit, y_unit = self._bounds(self.axes.get_window_extent())[2:] / spans
        for mark in self.figure.marks:
            if isinstance(mark, Text) and (size := mark.font_size(x_unit, y_unit, FONT_SIZE)) >= SMALLEST_FONT:
                self._write(mark, size)

    def _write(self, mark: Text, size: float) -> None:
        (across, down, offset), (edge, _, wide, _) = ANCHORS[mark.anchor], self._bounds()
        for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
            label = self.axes.annotate(text, (x, y), offset, textcoords="offset points", annotation_clip=False)
            label.set(ha=across, va=down, fontsize=size, color=self.palette.colour(mark.tone), in_layout=False)
            if mark.backed:
                label.set(fontweight="bold", bbox={"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 1})
            if len(text) > 3 and np.isfinite(x + y):  # shorter ones cannot reach the page's edge
                left, _, width, _ = self._bounds(label.get_window_extent())
                label.xyann = offset[0] + max(edge + 1 - left, min(edge + wide - 1 - left - width, 0)), offset[1]

    def _bounds(self, box: Any = None) -> np.ndarray:
        """The left, bottom, width and height of a box in pixels, or of the whole panel."""
        return np.asarray((self.sheet.bbox if box is None else box).bounds) * 72 / self.sheet.dpi


def wrap(words: Words, text: str, room: float) -> None:
    """Into a few lines at most. matplotlib's own wrapping reads dollars as mathematics, and knows no panel's edge."""
    words.set_text(text)
    assert words.figure is not None
    length = words.get_window_extent().size[int(words.get_rotation() == 90)] * 72 / words.figure.dpi
    if length > room:
        letters = max(int(0.93 * len(text) * room / length), 4)
        words.set_text(textwrap.fill(shortened(text, 3 * letters), letters))


def add_legend(sheet: Sheet | SubFigure, handles: list[Any]) -> None:
    """In the fewest rows that fit."""
    for columns in dict.fromkeys(-(-len(handles) // rows) for rows in range(1, len(handles) + 1)):
        legend = sheet.legend(handles=handles, loc="outside lower center", ncols=columns, **LEGEND)
        if columns == 1 or legend.get_window_extent().width <= 0.98 * sheet.bbox.width:
            return
        legend.remove()


def draw(mark: Mark, figure: Figure, axes: Axes, depth: float, palette: Palette) -> None:
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        for tone, x, y in mark.by_tone():
            seen = figure.x.holds(x) & figure.y.holds(y)
            style = point_style(mark, palette.colour(tone), palette.symbol(tone))
            axes.plot(x[seen], y[seen], zorder=depth, clip_on=False, in_layout=False, **style)  # whole, on an edge
    elif isinstance(mark, Line):
        axes.plot(mark.x, mark.y, zorder=depth, **line_style(mark, palette))
    elif isinstance(mark, Shapes):
        face, edge = to_rgba(colour, mark.opacity), colour if mark.edge else "none"
        shapes = PolyCollection(list(mark.outlines), facecolors=face, edgecolors=edge, linewidths=0.6, zorder=depth)
        axes.add_collection(shapes)
    elif isinstance(mark, Matrix) and not mark.empty:
        pixels = palette.pixels(mark)
        if mark is figure.marks[0]:  # viewers draw a dark fringe round clear cells, and these have nothing to hide
            pixels[..., 3] = 255
        axes.imshow(pixels, extent=mark.edges, origin="lower", interpolation="nearest", zorder=depth)


def point_style(mark: Points, colour: str, symbol: str) -> dict[str, Any]:
    return {
        "linestyle": "none",
        "marker": MARKERS[symbol],
        "markersize": 0.8 * mark.size,
        "markerfacecolor": "none" if mark.hollow else colour,
        "markeredgecolor": colour if mark.hollow else "white",
        "markeredgewidth": 0.8 if mark.hollow else 0.04 * mark.size,
    }


def line_style(mark: Line, palette: Palette) -> dict[str, Any]:
    """Greys are hard to tell apart, so the lines in the legend differ in pattern too."""
    solid = (
        PATTERNS[mark.tone // 2 % len(PATTERNS)] if palette.grey and mark.label and isinstance(mark.tone, int) else "-"
    )
    style = "--" if mark.dashed else solid
    return {"color": palette.colour(mark.tone), "linewidth": 0.7 * mark.width, "linestyle": style}


def legend_handle(mark: Mark, palette: Palette) -> Line2D | Patch:
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        style = point_style(replace(mark, size=max(mark.size, 5)), colour, palette.symbol(mark.tone))
        return Line2D([], [], label=mark.label, **style)
    if isinstance(mark, Line):
        return Line2D([], [], label=mark.label, **line_style(mark, palette))
    return Patch(facecolor=to_rgba(colour, mark.opacity if isinstance(mark, Shapes) else 1), label=mark.label)
