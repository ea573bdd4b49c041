"""The few kinds of mark that every figure is made of. Coordinates are in the axes' units."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

# A whole number is the id that a cluster or feature was given at birth; "focus" is the current item, and
# "alert" what is selected or differs.
Tone = int | Literal["ink", "muted", "faint", "accent", "focus", "alert", "paper"]
Scale = Literal["amount", "wash", "grey", "signed", "ids", "colour"]


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    tone: Tone = "ink"
    label: str = ""  # shown in the legend

    @property
    def empty(self) -> bool:
        """Whether its first array, whatever that is called, holds nothing."""
        return not next(value for value in vars(self).values() if isinstance(value, np.ndarray)).size


@dataclass(frozen=True, eq=False)
class Points(Mark):
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None  # an id for each point, in place of the tone
    items: np.ndarray | None = None  # the row of the data that each point stands for
    size: float = 5.0  # in printer's points
    hollow: bool = False
    about: Sequence[str] = ()  # what hovering tells of each point, where that is not simply its item
    edits: Sequence[Callable[[Any], Any]] = ()  # what a click on each does to the stimuli

    def by_tone(self) -> Iterator[tuple[Tone, np.ndarray, np.ndarray]]:
        if self.groups is None:
            yield self.tone, self.x, self.y
            return
        for group in np.unique(self.groups):
            members = self.groups == group
            yield int(group), self.x[members], self.y[members]


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """NaN lifts the pen."""

    x: np.ndarray
    y: np.ndarray
    width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Shapes(Mark):
    outlines: np.ndarray  # shapes × corners × 2
    opacity: float = 1.0  # of the fill
    edge: bool = True
    items: np.ndarray | None = None  # the row of the data that each shape stands for


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def as_shapes(self) -> Shapes:
        outline = np.column_stack([np.r_[self.x, self.x[::-1]], np.r_[self.low, self.high[::-1]]])
        return Shapes(outline[None], opacity=0.2, edge=False, tone=self.tone, label=self.label)


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    x: np.ndarray
    heights: np.ndarray
    width: float = 0.8

    def as_shapes(self) -> Shapes:
        outlines = boxes(self.x - self.width / 2, 0 * self.heights, self.x + self.width / 2, self.heights)
        return Shapes(outlines, edge=False, tone=self.tone, label=self.label)


@dataclass(frozen=True, eq=False)
class Matrix(Mark):
    """Cell (row, column) is centred on x = column, y = row, unless `extent` says otherwise. NaN is blank.

    On the scale "colour", a cell is its red, green and blue.
    """

    values: np.ndarray
    scale: Scale = "amount"
    limits: tuple[float, float] = (0.0, 1.0)
    extent: tuple[float, float, float, float] | None = None  # x of the first and last column's edge, then y
    row_items: np.ndarray | None = None
    column_items: np.ndarray | None = None
    column_parts: np.ndarray | None = None  # the id of each column's feature
    tiles: Sequence[tuple[slice, slice]] = ()  # equal areas whose order means nothing, such as features' pictures
    readings: np.ndarray | None = None  # what hovering tells, where the values were rescaled for show

    @property
    def edges(self) -> tuple[float, float, float, float]:
        rows, columns = self.values.shape[:2]
        return self.extent or (-0.5, columns - 0.5, -0.5, rows - 0.5)


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Plain text, never markup."""

    x: np.ndarray
    y: np.ndarray
    texts: Sequence[str]
    anchor: Literal["centre", "left", "right", "above", "below"] = "centre"  # the side of the point it lies on
    room: tuple[float, float] | None = None  # width and height to shrink into; too small, and it is left out
    backed: bool = False  # on a patch of paper, to stand clear of other marks

    def font_size(self, x_unit: float, y_unit: float, usual: float) -> float:
        """The units are the lengths of one step along each axis, measured as the font is."""
        if self.room is None or not self.texts:
            return usual
        longest = max(1, *map(len, self.texts))
        return min(usual, self.room[0] * x_unit / (0.62 * longest), self.room[1] * y_unit)


def boxes(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> np.ndarray:
    left, bottom, right, top = np.broadcast_arrays(*np.atleast_1d(left, bottom, right, top))
    return np.stack([np.stack([left, right, right, left], 1), np.stack([bottom, bottom, top, top], 1)], 2)


def discs(x: np.ndarray, y: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([x, y])[:, None, :] + np.reshape(radius, (-1, 1, 1)) * circle
