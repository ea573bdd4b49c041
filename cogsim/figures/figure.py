"""A figure and its axes, with helpers for choosing limits and ticks."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cogsim.figures.marks import Band, Bars, Mark, Matrix, Text

Ticks = Sequence[tuple[float, str]]  # the position and text of each tick
NOT_CONVERGED = "Not converged"  # begins the caption of a posterior from chains that disagree
NUMBER = re.compile(r"[-+.e0-9]+")
BINARY_PATTERN = re.compile("[01]{3,}")


@dataclass(frozen=True)
class Axis:
    """One axis of a figure. Limits that run from high to low reverse it, and an empty label hides it."""

    label: str
    limits: tuple[float, float]
    ticks: Ticks | None = None  # None leaves the choice of ticks to the renderer
    # These two are the user's choices for an exported figure.
    is_log: bool = False
    is_drawn_unlabelled: bool = False

    @property
    def is_drawn(self) -> bool:
        return bool(self.label) or self.is_drawn_unlabelled

    @property
    def is_scale(self) -> bool:
        """Whether each tick just gives its own position, so that other positions could have ticks instead."""
        return not self.has_names and all(is_number_at(position, text) for position, text in self.ticks or ())

    @property
    def has_names(self) -> bool:
        """Whether the ticks are names rather than numbers. Binary patterns such as 0110 count as names."""
        texts = [text for _, text in self.ticks or ()]
        return bool(texts) and (not all(map(NUMBER.fullmatch, texts)) or all(map(BINARY_PATTERN.fullmatch, texts)))

    def contains(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the values that lie within the axis's limits, allowing for rounding."""
        low, high = sorted(self.limits)
        return np.asarray(np.abs(values - (low + high) / 2) <= 0.5001 * (high - low))

    def share_along(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 at its first limit to 1 at its second."""
        first, second, at = np.log([*self.limits, max(value, 1e-300)]) if self.is_log else (*self.limits, value)
        return float((at - first) / (second - first))

    def value_at(self, share: float) -> float:
        """Return the value that lies this far along the axis. It is the inverse of `share_along`."""
        first, second = self.limits
        return float(first ** (1 - share) * second**share if self.is_log else first + share * (second - first))

    def centres(self, cells: int) -> np.ndarray:
        """Divide the axis into this many equal cells, and return the centre of each."""
        return np.asarray(np.interp((np.arange(cells) + 0.5) / cells, (0, 1), self.limits))


@dataclass(frozen=True, eq=False)
class Figure:
    """One plot as plain data: a title, two axes, and the marks (points, lines and so on) to be drawn in order."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    caption: str = ""  # says whether this is one sample or the posterior
    square: bool = False  # whether one unit has the same length on both axes
    names: Sequence[str] = ()  # the names of the items (rows of the data) that marks refer to
    # If the user can add stimuli by drawing on the figure, the columns of the data that are on its x and y axes.
    canvas: tuple[int, int | None] | None = None
    # whether its groups are the current sample's clusters, so that items can be dragged between them
    draggable: bool = False
    # What the user may choose about this view, such as the column on an axis: a title, and the choices under it.
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def with_texts(self, change: Callable[[str], str]) -> "Figure":
        """Return a copy in which every text that is drawn has been passed through `change`."""

        def changed_axis(axis: Axis) -> Axis:
            label = change(axis.label)
            ticks = axis.ticks and [(position, change(text)) for position, text in axis.ticks]
            return replace(axis, label=label, ticks=ticks)

        x, y = changed_axis(self.x), changed_axis(self.y)
        marks = [replace(mark, label=change(mark.label)) for mark in self.marks]
        marks = [
            replace(mark, texts=list(map(change, mark.texts))) if isinstance(mark, Text) else mark for mark in marks
        ]
        return replace(self, title=change(self.title), caption=change(self.caption), x=x, y=y, marks=marks)

    @property
    def text(self) -> str:
        """All the figure's texts joined into one string, for finding out which fonts it needs."""
        texts: list[str] = []

        def collect(text: str) -> str:
            texts.append(text)
            return text

        self.with_texts(collect)
        return "".join(texts)

    @property
    def aspect(self) -> float:
        """The height that its limits enclose, as a multiple of the width."""
        return abs((self.y.limits[1] - self.y.limits[0]) / (self.x.limits[1] - self.x.limits[0]))

    @property
    def drawable_marks(self) -> list[Mark]:
        """The figure's points, lines and other elements, ready to draw, with bands and bars converted to polygons."""
        return [mark.as_shapes() if isinstance(mark, Band | Bars) else mark for mark in self.marks]

    @property
    def legend(self) -> list[Mark]:
        """The figure's elements that have an entry in the legend, which are those with labels, other than matrices."""
        return [mark for mark in self.drawable_marks if mark.label and not isinstance(mark, Matrix)]

    @property
    def colour_key(self) -> Matrix | None:
        """The matrix whose scale is shown in a colour bar, which is the first that has a label, or None."""
        return next((mark for mark in self.marks if mark.label and isinstance(mark, Matrix)), None)


def on_shared_axes(panels: Sequence[Figure]) -> list[Figure]:
    """Return the panels with the same limits on each axis that is a scale of numbers, so that they can be compared."""
    if any(isinstance(mark, Matrix) for panel in panels for mark in panel.marks):
        return list(panels)
    shared_x, shared_y = shared_axis([panel.x for panel in panels]), shared_axis([panel.y for panel in panels])
    return [replace(panel, x=shared_x or panel.x, y=shared_y or panel.y) for panel in panels]


def shared_axis(axes: Sequence[Axis]) -> Axis | None:
    """Return one axis that spans all of these, or None unless they are rising scales of one quantity."""
    label = axes[0].label
    if all(axis == axes[0] for axis in axes):
        return axes[0]
    for axis in axes:
        if not (label and axis.label == label and axis.is_scale and axis.limits[0] < axis.limits[1]):
            return None
    low, high = min(axis.limits[0] for axis in axes), max(axis.limits[1] for axis in axes)
    if widest := next((axis for axis in axes if axis.limits == (low, high)), None):
        return widest
    counts = axes[0].ticks and all(position == round(position) for position, _ in axes[0].ticks)
    ticks = integer_ticks(math.ceil(low), math.floor(high)) if counts else None
    return replace(axes[0], limits=(low, high), ticks=ticks)


def is_number_at(position: float, text: str, tolerance: float = 1e-5) -> bool:
    """Return whether a tick's text is just its position, written as a number."""
    try:
        return math.isclose(float(text), position, rel_tol=tolerance)
    except ValueError:
        return False


def padded_limits(
    values: np.ndarray, margin: float = 0.08, span: tuple[float, float] | None = None
) -> tuple[float, float]:
    """Return limits for an axis that shows all the finite values, with a margin that is a fraction of their range.

    If a `span` is given, each of its ends is used as the limit unless values lie beyond it.
    """
    values = values[np.isfinite(values)]
    if not values.size:
        return span or (0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    padding = margin * (high - low) or max(abs(low) * 1e-6, 1.0)
    if span:
        lower = span[0] if low >= span[0] else low - padding
        upper = span[1] if high <= span[1] else high + padding
        return lower, upper
    return low - padding, high + padding


def round_step(minimum: float) -> float:
    """Return the smallest number that is at least `minimum`, and is 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(minimum))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= minimum)


def named_ticks(names: Sequence[str]) -> Ticks:
    """Return ticks that put the names at 0, 1, 2 and so on."""
    return list(enumerate(names))


def integer_ticks(low: int, high: int) -> Ticks:
    """Return up to about a dozen ticks at round whole numbers from `low` to `high`."""
    spacing = round(round_step(max((high - low) / 12, 1)))
    first = -(-low // spacing) * spacing  # `low`, rounded up to a multiple of the spacing
    return [(value, str(value)) for value in range(first, high + 1, spacing)]
