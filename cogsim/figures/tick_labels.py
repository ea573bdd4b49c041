"""Fitting an axis's tick labels into the room that it has. All lengths are in the same units as font sizes."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cogsim.figures.figure import Axis, Ticks
from cogsim.figures.short_names import shortened_distinctly

LETTER_WIDTH = 0.63  # as a multiple of the font size
LINE_HEIGHT = 1.15  # as a multiple of the font size
MAX_LABEL_FRACTION = 0.3  # the fraction of a figure's width or height that tick labels may take up
MIN_LETTERS = 6


class TickLabels(NamedTuple):
    """The ticks to draw on an axis, with their font size and whether their labels are rotated by 90°."""

    ticks: Ticks
    size: float
    rotated: bool = False


def fit_y_labels(axis: Axis, length: float, figure_width: float, sizes: Sequence[float]) -> TickLabels:
    """Fit tick labels one above another, along an axis of this length.

    `sizes` are the font sizes to try, largest first. Names are made smaller if all of them then fit. Otherwise, and
    for numbers, only every n-th label is kept. Long names are shortened to suit the figure's width.
    """
    ticks = axis.ticks or ()
    gap = smallest_tick_gap(axis, length)
    if axis.has_names:
        size = next((size for size in sizes if LINE_HEIGHT * size <= gap), sizes[0])
        max_length = max(MIN_LETTERS, int(MAX_LABEL_FRACTION * figure_width / (0.55 * size)))
    else:
        size = sizes[0]
        max_length = 99
    stride = math.ceil(LINE_HEIGHT * size / gap)
    return TickLabels(with_short_names(ticks, max_length)[::stride], size)


def fit_x_labels(axis: Axis, length: float, figure_height: float, sizes: Sequence[float]) -> TickLabels:
    """Fit tick labels side by side, along a horizontal axis of this length.

    `sizes` are the font sizes to try, largest first. Names that do not fit are broken into two lines, made smaller,
    and finally rotated or shortened. If numbers do not fit, only every n-th is kept.
    """
    ticks = axis.ticks or ()
    gap = smallest_tick_gap(axis, length)
    may_rotate = axis.has_names and any(len(text) > 2 for _, text in ticks)
    if may_rotate:
        sizes_to_try = sizes[:2]
    elif axis.has_names:
        sizes_to_try = sizes
    else:
        sizes_to_try = sizes[:1]
    two_line_ticks = [(position, in_two_lines(text)) for position, text in ticks]
    for size in sizes_to_try:
        for candidate in (ticks, two_line_ticks):
            if size * gap_needed(candidate) <= gap:
                return TickLabels(candidate, size)
    if not may_rotate:
        stride = math.ceil(sizes[0] * gap_needed(ticks) / gap)
        return TickLabels(ticks[::stride], sizes[0])
    if gap < MAX_LABEL_FRACTION * figure_height:
        labels = fit_y_labels(axis, length, figure_height, sizes)
        return TickLabels(labels.ticks, labels.size, rotated=True)
    max_length = max(MIN_LETTERS, int(gap / (LETTER_WIDTH * sizes[0])) - 1)
    return TickLabels(with_short_names(ticks, max_length), sizes[0])


def with_short_names(ticks: Ticks, max_length: int) -> Ticks:
    names = shortened_distinctly((text for _, text in ticks), max_length)
    return [(position, name) for (position, _), name in zip(ticks, names, strict=True)]


def smallest_tick_gap(axis: Axis, length: float) -> float:
    """Return the distance between the two closest ticks, when the axis is drawn at this length."""
    span = abs(axis.limits[1] - axis.limits[0])
    closest = min((abs(second - first) for (first, _), (second, _) in pairwise(axis.ticks or ())), default=span)
    return max(length * closest / span, 1e-9)


def gap_needed(ticks: Ticks) -> float:
    """Return the distance between ticks that keeps neighbouring labels apart, as a multiple of the font size."""
    letters = [max(map(len, text.split("\n"))) for _, text in ticks]
    return LETTER_WIDTH * max((sum(pair) / 2 for pair in pairwise(letters)), default=sum(letters)) + 0.6


def in_two_lines(text: str) -> str:
    """Break a text into two lines at the space nearest its middle. A text with no space is returned as it is."""
    spaces = [at for at, letter in enumerate(text) if letter == " "]
    at = min(spaces, key=lambda at: abs(2 * at + 1 - len(text)), default=None)
    return text if at is None else f"{text[:at]}\n{text[at + 1 :]}"
