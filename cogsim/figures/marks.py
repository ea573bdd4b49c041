"""Marks, which are the elements that every figure is made of: points, lines, shapes, bars, matrices and so on.

Coordinates are in the axes' units.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

# What a mark's colour means. A whole number is the id of a cluster or feature. "ink" is the foreground and "paper" the
# background, "focus" is the current item, and "alert" is what is selected or differs.
Tone = int | Literal["ink", "muted", "faint", "accent", "focus", "alert", "paper"]
# How a matrix's values become colours. "amount" and the paler "wash" run from the background to a colour, "grey" from
# black to white, and "signed" diverges from the middle. "ids" are tones, and "colour" is RGB. In "regions", a value's
# whole part is a tone, and its fraction is how deep a wash of that colour to use.
ColourScale = Literal["amount", "wash", "grey", "signed", "ids", "regions", "colour"]
BAND_OPACITY = 0.2
ERROR_BARS = "error bars"  # the name of their layer


@dataclass(frozen=True, eq=False)
class Mark:
    """Something that is drawn in a figure, such as a line, with a label for the legend and a tone.

    A tone is a name such as "muted", or the id of a cluster or feature. A palette turns it into a colour.
    """

    _: KW_ONLY
    tone: Tone = "ink"
    label: str = ""  # shown in the legend
    layer: str = ""  # the name under which the user can hide it with others of its kind, if that is not its label
    meaning: str = ""  # a sentence for the caption of an exported figure, such as what a band covers

    @property
    def empty(self) -> bool:
        """Whether there is nothing to draw, which is so if the first field that is an array, such as `x`, is empty."""
        return not next(value for value in vars(self).values() if isinstance(value, np.ndarray)).size


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """A set of points, as in a scatter plot."""

    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None  # a cluster's id for each point, which colours it in place of the tone
    items: np.ndarray | None = None  # the row of the data that each point stands for
    size: float = 5.0  # in printer's points
    hollow: bool = False
    hover_texts: Sequence[str] = ()  # the text to show on hovering over each point, in place of its item's description
    # For each point, what a click on it does: a function from the table of stimuli to the changed table.
    edits: Sequence[Callable[[Any], Any]] = ()

    def by_tone(self) -> Iterator[tuple[Tone, np.ndarray, np.ndarray]]:
        """Yield the points in groups of one colour, as the cluster's id or other key into the palette, then x and y."""
        if self.groups is None:
            yield self.tone, self.x, self.y
            return
        for group in np.unique(self.groups):
            members = self.groups == group
            yield int(group), self.x[members], self.y[members]


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A line through the points in order. A NaN makes a break in it, so one `Line` can hold many separate strokes."""

    x: np.ndarray
    y: np.ndarray
    width: float = 1.0
    dashed: bool = False
    are_error_bars: bool = False  # whether it is one upright stroke after another, as `error_bars` makes them


@dataclass(frozen=True, eq=False)
class Shapes(Mark):
    """A set of filled polygons that all have the same number of corners."""

    outlines: np.ndarray  # shapes × corners × 2
    opacity: float = 1.0  # of the fill
    edge: bool = True
    items: np.ndarray | None = None  # the row of the data that each shape stands for


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """The shaded region between two curves, such as a credible interval."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def as_shapes(self) -> Shapes:
        outline = np.column_stack([np.r_[self.x, self.x[::-1]], np.r_[self.low, self.high[::-1]]])
        return Shapes(
            outline[None], opacity=BAND_OPACITY, edge=False, tone=self.tone, label=self.label, layer=self.layer
        )


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Vertical bars that rise from zero, centred on `x`."""

    x: np.ndarray
    heights: np.ndarray
    width: float = 0.8
    places: np.ndarray | None = None  # the x that each stands for, if it has been moved aside for other bars

    def as_shapes(self) -> Shapes:
        outlines = boxes(self.x - self.width / 2, 0 * self.heights, self.x + self.width / 2, self.heights)
        return Shapes(outlines, edge=False, tone=self.tone, label=self.label, layer=self.layer)


@dataclass(frozen=True, eq=False)
class Matrix(Mark):
    """A grid of coloured cells, such as a heat map or an image.

    Cell (row, column) is centred on x = column, y = row, unless `extent` says otherwise. A NaN is left blank. On the
    scale "colour", `values` has a third axis for red, green and blue.
    """

    values: np.ndarray
    scale: ColourScale = "amount"
    limits: tuple[float, float] = (0.0, 1.0)  # the values at the two ends of the colour scale
    # the outer edges: x of the first and last column, then y likewise
    extent: tuple[float, float, float, float] | None = None
    row_items: np.ndarray | None = None  # the row of the data that each row stands for
    column_items: np.ndarray | None = None  # the row of the data that each column stands for
    column_features: np.ndarray | None = None  # the id of each column's feature
    tiles: Sequence[tuple[slice, slice]] = ()  # areas of equal size whose order means nothing, such as features' images
    hover_values: np.ndarray | None = None  # the values to show on hovering, if `values` were rescaled for display

    @property
    def edges(self) -> tuple[float, float, float, float]:
        """The outer edges of the grid: x at the first and the last column, then y at the first and the last row."""
        rows, columns = self.values.shape[:2]
        return self.extent or (-0.5, columns - 0.5, -0.5, rows - 0.5)


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Texts that are placed at points. They are drawn as they are, and never read as markup."""

    x: np.ndarray
    y: np.ndarray
    texts: Sequence[str]
    anchor: Literal["centre", "left", "right", "above", "below"] = "centre"  # the side of the point it lies on
    # The width and height that each text must shrink to fit. If that makes them too small, the screen omits them.
    max_size: tuple[float, float] | None = None
    # whether it is drawn on a patch of the background colour, to stand clear of other marks.
    has_background: bool = False

    def font_size(self, x_unit: float, y_unit: float, usual_size: float) -> float:
        """Return the font size at which the longest text fits within `max_size`, but no more than `usual_size`.

        `x_unit` and `y_unit` are the lengths of one unit along each axis, measured in the same units as the font size.
        """
        if self.max_size is None or not self.texts:
            return usual_size
        longest = max(1, *map(len, self.texts))
        return min(usual_size, self.max_size[0] * x_unit / (0.62 * longest), self.max_size[1] * y_unit)


def error_bars(x: np.ndarray, low: ArrayLike, high: ArrayLike, tone: Tone, meaning: str = "") -> Line:
    """Return a line that draws a vertical bar from `low` to `high` at each x."""
    ends = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
    return Line(np.repeat(x, 3), ends, are_error_bars=True, tone=tone, layer=ERROR_BARS, meaning=meaning)


def boxes(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> np.ndarray:
    """Return the outlines of rectangles with these edges, for `Shapes`. The arguments are broadcast together."""
    left, bottom, right, top = np.broadcast_arrays(*np.atleast_1d(left, bottom, right, top))
    return np.stack([np.stack([left, right, right, left], 1), np.stack([bottom, bottom, top, top], 1)], 2)


def discs(x: np.ndarray, y: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
    """Return the outlines of circles with these centres and radii, for `Shapes`."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([x, y])[:, None, :] + np.reshape(radius, (-1, 1, 1)) * circle
