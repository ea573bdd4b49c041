"""A figure: two axes and a list of marks."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from cogsim.errors import InputError
from cogsim.figures.marks import Band, Bars, Mark, Matrix, Text
from cogsim.figures.page import MILLIMETRES, Page

Ticks = Sequence[tuple[float, str]]
MOST_PANELS = 12
NUMBER, PATTERN = re.compile(r"[-+.e0-9]+"), re.compile("[01]{3,}")


@dataclass(frozen=True)
class Axis:
    """Limits that run from high to low turn the axis round. No label hides it."""

    label: str
    limits: tuple[float, float]
    ticks: Ticks | None = None

    @property
    def named(self) -> bool:
        """Whether the ticks are names, which include patterns such as 0110, rather than numbers."""
        texts = [text for _, text in self.ticks or ()]
        return bool(texts) and (not all(map(NUMBER.fullmatch, texts)) or all(map(PATTERN.fullmatch, texts)))

    def holds(self, places: np.ndarray) -> np.ndarray:
        """To within rounding."""
        low, high = sorted(self.limits)
        return np.asarray(np.abs(places - (low + high) / 2) <= 0.5001 * (high - low))

    def centres(self, cells: int) -> np.ndarray:
        """Of so many equal cells between the limits."""
        return np.asarray(np.interp((np.arange(cells) + 0.5) / cells, (0, 1), self.limits))


class Packable(Protocol):
    @property
    def has_stimuli(self) -> bool: ...

    @property
    def has_private_data(self) -> bool: ...

    def packed(self, page: Page) -> tuple[bytes, str]:
        """With anything that the user should be told."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Exportable:
    recipe: Packable | None = None  # for a file to carry, so that it can be made again

    @property
    def page(self) -> Page:
        """One that suits it."""
        return Page()


@dataclass(frozen=True, eq=False)
class Figure(Exportable):
    """One view of a run, as data."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""  # says whether this is one sample or the posterior
    square: bool = False  # one unit is as long on both axes
    names: Sequence[str] = ()  # of the items that marks refer to
    canvas: tuple[int, int | None] | None = None  # the data's columns on the axes, where points can be drawn
    live: bool = False  # its groups are the current sample's clusters, so that items can be dragged between them

    def with_texts(self, change: Callable[[str], str]) -> "Figure":
        """With every text that is drawn passed through `change`."""
        x, y = (
            Axis(change(axis.label), axis.limits, axis.ticks and [(place, change(text)) for place, text in axis.ticks])
            for axis in (self.x, self.y)
        )
        marks = [replace(mark, label=change(mark.label)) for mark in self.marks]
        marks = [replace(m, texts=list(map(change, m.texts))) if isinstance(m, Text) else m for m in marks]
        return replace(self, title=change(self.title), caption=change(self.caption), x=x, y=y, marks=marks)

    @property
    def text(self) -> str:
        """All that is drawn as text, run together."""
        texts: list[str] = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        self.with_texts(collect)
        return "".join(texts)

    @property
    def drawn(self) -> list[Mark]:
        """The marks, with bands and bars as the shapes that a renderer draws."""
        return [mark.as_shapes() if isinstance(mark, Band | Bars) else mark for mark in self.marks]

    @property
    def legend(self) -> list[Mark]:
        return [mark for mark in self.drawn if mark.label and not isinstance(mark, Matrix)]

    @property
    def colour_key(self) -> Matrix | None:
        return next((mark for mark in self.marks if mark.label and isinstance(mark, Matrix)), None)


@dataclass(frozen=True, eq=False)
class Plate(Exportable):
    """Lettered figures on one page, in rows."""

    title: str
    panels: Sequence[Figure]
    columns: int = 0  # 0 leaves it to the number of panels

    @property
    def shape(self) -> tuple[int, int]:
        count = len(self.panels)
        columns = min(self.columns or (2 if count == 4 else 3), count)
        return math.ceil(count / columns), columns

    @property
    def text(self) -> str:
        return self.title + "".join(panel.text for panel in self.panels)

    @property
    def page(self) -> Page:
        """One that gives each panel room."""
        rows, columns = self.shape
        return Page((120, 183, 240)[min(columns, 3) - 1], min(20 + 70 * rows, MILLIMETRES[1]))


def composed(panels: Sequence[Figure], columns: int = 0) -> Figure | Plate:
    """With no recipe, as its panels' are not the whole's."""
    if not 0 < len(panels) <= MOST_PANELS:
        raise InputError(f"A figure takes from 1 to {MOST_PANELS} views.")
    return Plate("", panels, columns) if panels[1:] else replace(panels[0], recipe=None)


def padded(values: np.ndarray, margin: float = 0.08, span: tuple[float, float] | None = None) -> tuple[float, float]:
    """Limits that show all the values: the span if they lie within it, else their range and a margin."""
    values = values[np.isfinite(values)]
    if not values.size:
        return span or (0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    room = margin * (high - low) or max(abs(low) * 1e-6, 1.0)
    if span:
        return span[0] if low >= span[0] else low - room, span[1] if high <= span[1] else high + room
    return low - room, high + room


def round_step(least: float) -> float:
    """The next that is 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= least)


def named_ticks(names: Sequence[str]) -> Ticks:
    return list(enumerate(names))


def whole_ticks(low: int, high: int) -> Ticks:
    """Whole numbers at a round spacing."""
    spacing = round(round_step(max((high - low) / 12, 1)))
    return [(value, str(value)) for value in range(-(-low // spacing) * spacing, high + 1, spacing)]
