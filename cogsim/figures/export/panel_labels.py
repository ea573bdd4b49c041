"""The words around one panel of an exported figure, fitted to its size, and the margins that they need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cogsim.figures.export.axis_ticks import AxisTicks, fitted_ticks
from cogsim.figures.export.looks import LegendEntry
from cogsim.figures.export.typesetting import Block, Typesetter
from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Matrix

# Lengths, as multiples of the font size.
TICK_LENGTH, TICK_GAP, LABEL_GAP, PADDING = 0.35, 0.3, 0.35, 0.45
KEY_GAP, KEY_WIDTH = 0.8, 0.8
LEGEND_GAP = 0.8  # above a legend
HANDLE_LENGTH, HANDLE_GAP, COLUMN_GAP, ROW_GAP = 1.9, 0.5, 1.2, 0.3  # in a legend
MAX_KEY_LENGTH = 14


class Margins(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Legend(NamedTuple):
    """A legend's entries with their texts wrapped, and the room that they take in so many columns."""

    entries: Sequence[LegendEntry] = ()
    columns: int = 1
    width: float = 0
    height: float = 0


class PanelParts(NamedTuple):
    """What is drawn for one panel, once the parts that it shares with its neighbours have been taken away."""

    figure: Figure
    letter: str
    title: str
    subtitle: str
    legend: Sequence[LegendEntry]
    key: Matrix | None  # the matrix whose colour bar it has
    key_label: str
    labels_x: bool  # whether its horizontal axis has a label and tick labels
    labels_y: bool
    has_chosen_ticks: tuple[bool, bool]  # whether the user has chosen those of x, and of y


@dataclass(frozen=True)
class PanelLabels:
    """Everything that is written around a panel's axes."""

    letter: Block
    title: Block
    subtitle: Block
    x_label: Block
    y_label: Block
    key_label: Block
    x_ticks: AxisTicks
    y_ticks: AxisTicks
    key_ticks: AxisTicks
    legend: Legend
    size: float  # of the figure's ordinary text

    def depth_of(self, ticks: AxisTicks) -> float:
        """Return the room that an axis's ticks and their labels take, across the axis."""
        if not ticks.labels.ticks:
            return 0
        return TICK_LENGTH * self.size + (TICK_GAP * self.size + ticks.depth if ticks.depth else 0)

    def room_for(self, block: Block | Legend) -> float:
        gap = LEGEND_GAP if isinstance(block, Legend) else LABEL_GAP
        return gap * self.size + block.height if block.height else 0

    @property
    def header_height(self) -> float:
        return max(self.letter.height, self.title.height) + self.subtitle.height

    @property
    def margins(self) -> Margins:
        """The room that is needed on each side of the axes."""
        has_key = bool(self.key_ticks.labels.ticks)
        key = (KEY_GAP + KEY_WIDTH) * self.size + self.depth_of(self.key_ticks) + self.room_for(self.key_label)
        left = max(self.depth_of(self.y_ticks) + self.room_for(self.y_label), *self.x_ticks.overhangs[:1])
        right = max(key if has_key else 0, self.x_ticks.overhangs[1])
        above = max(self.y_ticks.overhangs[1], LABEL_GAP * self.size)
        below = max(self.depth_of(self.x_ticks) + self.room_for(self.x_label), self.y_ticks.overhangs[0])
        needed = left, self.header_height + above, right, below + self.room_for(self.legend)
        return Margins(*(each + PADDING * self.size for each in needed))


def fitted_labels(
    parts: PanelParts, axes_size: tuple[float, float], cell_size: tuple[float, float], type_: Typesetter
) -> PanelLabels:
    """Fit a panel's words to axes of this width and height, within a cell of the page's grid of this size."""
    size = type_.size
    cell_width, cell_height = (max(each - 2 * PADDING * size, size) for each in cell_size)
    letter = type_.block(parts.letter, 1.33 * size, is_bold=True)
    title = type_.wrapped(parts.title, 1.07 * size, cell_width - letter.width - bool(parts.letter) * size, is_bold=True)
    subtitle = type_.wrapped(parts.subtitle, 0.93 * size, max(cell_width - size, size))
    tallest_label = max(cell_height - max(letter.height, title.height) - subtitle.height, 4 * size)
    x_ticks, x_label = axis_labels(parts, True, axes_size[0], cell_height, type_)
    y_ticks, y_label = axis_labels(parts, False, axes_size[1], cell_width, type_)
    key_ticks = AxisTicks()
    if parts.key:
        key_ticks = fitted_ticks(key_axis(parts.key), False, key_length(axes_size[1], size), cell_width, type_)
    return PanelLabels(
        letter,
        title,
        subtitle,
        type_.wrapped(x_label, size, cell_width),
        type_.wrapped(y_label, size, tallest_label),
        type_.wrapped(parts.key_label, size, tallest_label),
        x_ticks,
        y_ticks,
        key_ticks,
        fitted_legend(parts.legend, cell_width, type_),
        size,
    )


def axis_labels(
    parts: PanelParts, is_horizontal: bool, length: float, room: float, type_: Typesetter
) -> tuple[AxisTicks, str]:
    """Return an axis's ticks and its label, which says so if there is no room for all the names along it."""
    axis = parts.figure.x if is_horizontal else parts.figure.y
    if not axis.is_drawn:
        return AxisTicks(), ""
    ticks = fitted_ticks(axis, is_horizontal, length, room, type_, parts.has_chosen_ticks[not is_horizontal])
    if not (parts.labels_x if is_horizontal else parts.labels_y):
        return AxisTicks(ticks.labels._replace(ticks=[(at, "") for at, _ in ticks.labels.ticks])), ""
    return ticks, f"{axis.label} (1 in {ticks.stride} named)".strip() if ticks.stride > 1 else axis.label


def is_binary(matrix: Matrix) -> bool:
    """Return whether a matrix has only the two values at the ends of its colour scale, so that a key needs no more."""
    return bool(np.isin(matrix.values[~np.isnan(matrix.values)], matrix.limits).all())


def key_axis(matrix: Matrix) -> Axis:
    """Return the axis of a matrix's colour bar."""
    low, high = matrix.limits
    if high > low and not is_binary(matrix):
        return Axis("", (low, high))
    half_step = (high - low) / 2 or max(abs(low), 0.5)
    return Axis("", (low - half_step, high + half_step), [(at, f"{at:z.6g}") for at in dict.fromkeys((low, high))])


def key_length(axes_height: float, size: float) -> float:
    return min(0.8 * axes_height, MAX_KEY_LENGTH * size)


def fitted_legend(entries: Sequence[LegendEntry], max_width: float, type_: Typesetter) -> Legend:
    """Return a legend in the fewest rows that fit this width. Its entries run down each column in turn."""
    if not entries:
        return Legend()
    size = type_.size
    handle = (HANDLE_LENGTH + HANDLE_GAP) * size
    blocks = [type_.wrapped(entry.text, size, max_width - handle) for entry in entries]
    for count in dict.fromkeys(math.ceil(len(blocks) / rows) for rows in range(1, len(blocks) + 1)):
        columns = [[blocks[index] for index in each] for each in np.array_split(np.arange(len(blocks)), count)]
        width = (
            sum(handle + max(block.width for block in column) for column in columns) + (count - 1) * COLUMN_GAP * size
        )
        if width <= max_width:
            break
    height = max(sum(block.height + ROW_GAP * size for block in column) for column in columns) - ROW_GAP * size
    wrapped = [entry._replace(text=block.text) for entry, block in zip(entries, blocks, strict=True)]
    return Legend(wrapped, count, width, height)
