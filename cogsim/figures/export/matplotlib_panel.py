"""Drawing one figure on matplotlib's axes. Lengths are in printer's points."""

import math
import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text as MatplotlibText

from cogsim.figures.figure import Figure
from cogsim.figures.marks import Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.palette import Palette
from cogsim.figures.short_names import shortened
from cogsim.figures.tick_labels import fit_x_labels, fit_y_labels

FONT_SIZE, MIN_FONT_SIZE = 7.5, 3.5
TICK_FONT_SIZES = (FONT_SIZE, 6.5, 5.5, 4.5, MIN_FONT_SIZE)
PANEL_LETTER_WIDTH = 14  # kept clear of a title, for the panel's letter
MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "pentagon": "p"}
LEGEND_STYLE: dict[str, Any] = {"frameon": False, "columnspacing": 1.2, "handletextpad": 0.5}
LINE_PATTERNS = ("-", "-.", ":")
ANCHORS = {  # horizontal and vertical alignment, then the offset in points
    "centre": ("center", "center_baseline", (0, 0)),
    "left": ("right", "center_baseline", (-6, 0)),
    "right": ("left", "center_baseline", (6, 0)),
    "above": ("center", "bottom", (0, 1)),
    "below": ("center", "top", (0, -1)),
}


class MatplotlibPanel:
    """One figure, drawn in a matplotlib figure or subfigure.

    The constructor draws the points, lines, shapes and matrices. How texts fit depends on the room that the layout
    leaves, so `fit_labels` and `draw_text_marks` add them afterwards.
    """

    def __init__(self, figure: Figure, container: MatplotlibFigure | SubFigure, titled: bool, palette: Palette) -> None:
        self.figure = figure
        self.container = container
        self.palette = palette
        axes = self.axes = container.add_subplot()
        for depth, mark in enumerate(figure.drawable_marks):
            draw_mark(mark, figure, axes, 1 + depth / len(figure.marks), palette)
        axes.set_anchor("N" if isinstance(container, SubFigure) else "C")  # so that the titles of a row are level
        axes.set(xlim=figure.x.limits, ylim=figure.y.limits, aspect="equal" if figure.square else "auto")
        for axis, side, spec in ((axes.xaxis, "bottom", figure.x), (axes.yaxis, "left", figure.y)):
            axis.set_visible(bool(spec.label))
            axes.spines[side].set_visible(bool(spec.label))
        self._horizontal_texts: list[tuple[MatplotlibText, str]] = [(axes.xaxis.label, figure.x.label)]
        self._vertical_texts: list[tuple[MatplotlibText, str]] = [(axes.yaxis.label, figure.y.label)]
        if titled:
            caption = axes.set_title("", fontsize=FONT_SIZE - 0.5, color=palette.colour("muted"))
            title = axes.annotate("", (0.5, 1), (0, 3), caption, "offset points", annotation_clip=False)
            title.set(ha="center", va="bottom", fontweight="bold", fontsize=FONT_SIZE + 1)
            self._horizontal_texts += [(caption, figure.caption), (title, figure.title)]
        if key := figure.colour_key:
            shades = ScalarMappable(Normalize(*key.limits), ListedColormap(palette.ramp(key.scale) / 255))
            bar = container.colorbar(shades, cax=axes.inset_axes((1.03, 0.15, 0.03, 0.7)))
            bar.outline.set_linewidth(0.4)
            self._vertical_texts.append((bar.ax.yaxis.label, key.label))

    def fit_labels(self) -> None:
        """Fit the title, caption, axis labels, ticks and legend to the size that the axes now have."""
        axes = self.axes
        figure = self.figure
        left, _, width, height = self._bounds(axes.get_window_extent())
        panel_left, _, panel_width, panel_height = self._bounds()
        middle = left + width / 2 - panel_left
        if entries := figure.legend:
            self.container.legends.clear()
            add_legend(self.container, [legend_handle(mark, self.palette) for mark in entries])
        for artist, text in self._horizontal_texts:
            set_wrapped_text(
                artist, text, max(2 * min(middle - PANEL_LETTER_WIDTH, panel_width - middle - 2), panel_width / 2)
            )
        for artist, text in self._vertical_texts:
            set_wrapped_text(artist, text, max(height, panel_height / 3))
        for axis, spec, (ticks, size, rotated) in (
            (axes.xaxis, figure.x, fit_x_labels(figure.x, width, panel_height, TICK_FONT_SIZES)),
            (axes.yaxis, figure.y, fit_y_labels(figure.y, height, panel_width, TICK_FONT_SIZES)),
        ):
            if spec.ticks is not None:
                axis.set_ticks([at for at, _ in ticks], [text for _, text in ticks])
                axis.set_tick_params(labelsize=size, labelrotation=90 if rotated else 0)

    def draw_text_marks(self) -> None:
        """Draw the texts that are placed inside the plot, leaving out any that would have to be too small to read."""
        spans = np.abs([np.ptp(self.figure.x.limits), np.ptp(self.figure.y.limits)])
        x_unit, y_unit = self._bounds(self.axes.get_window_extent())[2:] / spans
        for mark in self.figure.marks:
            if isinstance(mark, Text) and (size := mark.font_size(x_unit, y_unit, FONT_SIZE)) >= MIN_FONT_SIZE:
                self._draw_text_mark(mark, size)

    def _draw_text_mark(self, mark: Text, size: float) -> None:
        """Draw one set of texts inside the plot at this font size, shifting any that would run off the panel's side."""
        horizontal, vertical, offset = ANCHORS[mark.anchor]
        panel_left, _, panel_width, _ = self._bounds()
        for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
            label = self.axes.annotate(text, (x, y), offset, textcoords="offset points", annotation_clip=False)
            label.set(ha=horizontal, va=vertical, fontsize=size, color=self.palette.colour(mark.tone), in_layout=False)
            if mark.has_background:
                label.set(fontweight="bold", bbox={"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 1})
            if len(text) > 3 and np.isfinite(x + y):  # shorter ones cannot reach the page's edge
                left, _, width, _ = self._bounds(label.get_window_extent())
                shift = max(panel_left + 1 - left, min(panel_left + panel_width - 1 - left - width, 0))
                label.xyann = offset[0] + shift, offset[1]

    def _bounds(self, box: Any = None) -> np.ndarray:
        """Return the left, bottom, width and height, in points, of a box given in pixels or else of the whole panel."""
        return np.asarray((self.container.bbox if box is None else box).bounds) * 72 / self.container.dpi


def set_wrapped_text(artist: MatplotlibText, text: str, max_length: float) -> None:
    """Set a matplotlib text, wrapped into lines of about `max_length` points and shortened to about three lines.

    matplotlib's own wrapping reads dollar signs as mathematics, and does not know where a panel ends.
    """
    artist.set_text(text)
    assert artist.figure is not None
    width, height = artist.get_window_extent().size
    length = (height if artist.get_rotation() == 90 else width) * 72 / artist.figure.dpi
    if length > max_length:
        letters = max(int(0.93 * len(text) * max_length / length), 4)
        artist.set_text(textwrap.fill(shortened(text, 3 * letters), letters))


def add_legend(container: MatplotlibFigure | SubFigure, handles: list[Any]) -> None:
    """Add a legend below the plot, in the fewest rows that let it fit the width."""
    column_counts = dict.fromkeys(math.ceil(len(handles) / rows) for rows in range(1, len(handles) + 1))
    for columns in column_counts:
        legend = container.legend(handles=handles, loc="outside lower center", ncols=columns, **LEGEND_STYLE)
        if columns == 1 or legend.get_window_extent().width <= 0.98 * container.bbox.width:
            return
        legend.remove()


def draw_mark(mark: Mark, figure: Figure, axes: Axes, depth: float, palette: Palette) -> None:
    """Draw one element of a figure, such as a line or a matrix but not a text. A greater `depth` is drawn on top."""
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        for tone, x, y in mark.by_tone():
            seen = figure.x.contains(x) & figure.y.contains(y)
            style = point_style(mark, palette.colour(tone), palette.symbol(tone))
            # Clipping is off so that a point on the edge of the axes is drawn whole.
            axes.plot(x[seen], y[seen], zorder=depth, clip_on=False, in_layout=False, **style)
    elif isinstance(mark, Line):
        axes.plot(mark.x, mark.y, zorder=depth, **line_style(mark, palette))
    elif isinstance(mark, Shapes):
        face = to_rgba(colour, mark.opacity)
        edge = colour if mark.edge else "none"
        shapes = PolyCollection(list(mark.outlines), facecolors=face, edgecolors=edge, linewidths=0.6, zorder=depth)
        axes.add_collection(shapes)
    elif isinstance(mark, Matrix) and not mark.empty:
        pixels = palette.pixels(mark)
        # Viewers draw a dark fringe round transparent cells. Nothing lies under the first mark, so it can be opaque.
        if mark is figure.marks[0]:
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
    """Return matplotlib's settings for a line. Greys are hard to tell apart, so grey lines also differ in pattern."""
    if mark.dashed:
        style = "--"
    elif palette.grey and mark.label and isinstance(mark.tone, int):
        style = LINE_PATTERNS[mark.tone // 2 % len(LINE_PATTERNS)]
    else:
        style = "-"
    return {"color": palette.colour(mark.tone), "linewidth": 0.7 * mark.width, "linestyle": style}


def legend_handle(mark: Mark, palette: Palette) -> Line2D | Patch:
    colour = palette.colour(mark.tone)
    if isinstance(mark, Points):
        style = point_style(replace(mark, size=max(mark.size, 5)), colour, palette.symbol(mark.tone))
        return Line2D([], [], label=mark.label, **style)
    if isinstance(mark, Line):
        return Line2D([], [], label=mark.label, **line_style(mark, palette))
    return Patch(facecolor=to_rgba(colour, mark.opacity if isinstance(mark, Shapes) else 1), label=mark.label)
