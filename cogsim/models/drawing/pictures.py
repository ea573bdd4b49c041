"""Figures made of small pictures, such as of images or their features. Other data are drawn as rows of cells."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim.data.table import Table
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Text, Tone
from cogsim.figures.marks import ColourScale
from cogsim.models.drawing.shared_views import best_grid, box_outlines, item_areas, named_axis


def colour_limits(cells: np.ndarray) -> tuple[float, float]:
    """Return limits for a colour scale that covers these values and 0. They are (0, 1) if the values nearly fill it."""
    low = min(np.nanmin(cells, initial=0), 0.0)
    high = np.nanmax(cells, initial=0)
    if low >= 0 and 0.5 < high <= 1:
        return 0.0, 1.0
    return float(low), float(high if high > low else low + 1)


def message_figure(words: str) -> Figure:
    """Return a figure that shows only a message, for a view that has nothing to draw."""
    return Figure("", Axis("", (-1, 1)), Axis("", (-1, 1)), [Text(np.zeros(1), np.zeros(1), [words], tone="muted")])


def gallery(
    data: Table,
    cells: np.ndarray,
    labels: Sequence[str],
    tones: Sequence[Tone],
    noun: str,
    items: np.ndarray | None = None,
) -> Figure:
    """Draw a set of entries, such as features or items, each of which is one or more pictures shaped like the data's.

    `cells` is entries × pictures in an entry × pixels. Each entry has a label, and `tones` picks its frame's colour
    from the palette. If the entries are items, `items` gives their rows in the data, so that they can be selected. If
    the data are not images, each picture is drawn as a row of a matrix, whose vertical axis is labelled with `noun`.
    """
    if not len(cells):
        return message_figure("This sample has no features.")
    if data.picture_shape is None:
        return gallery_as_matrix(data, cells, labels, noun, items)
    return gallery_as_pictures(data, cells, labels, tones, items)


def gallery_as_matrix(
    data: Table, cells: np.ndarray, labels: Sequence[str], noun: str, items: np.ndarray | None
) -> Figure:
    """Draw entries, such as features or items, as the rows of one heat map, for data that are not images.

    `cells` is entries × rows in an entry × columns. An entry with two rows has a label of the form 'first | second',
    which is split to name them.
    """
    rows_per_entry = cells.shape[1]
    names = labels if rows_per_entry == 1 else [part for label in labels for part in label.rsplit(" | ", 1)]
    values = cells.reshape(len(names), -1)
    low, high = colour_limits(cells)
    if low < 0:
        largest = max(-low, high)
        matrix = Matrix(values, "signed", (-largest, largest), label="value")
    else:
        matrix = Matrix(values, limits=(low, high), label="value")
    marks: list[Mark]
    if items is None:
        tiles = [np.s_[top : top + rows_per_entry, :] for top in range(0, len(values), rows_per_entry)]
        marks = [replace(matrix, tiles=tiles)]
    else:
        tops = rows_per_entry * np.arange(len(items)) - 0.5
        marks = [matrix, item_areas(items, -0.5, tops, len(data.columns) - 0.5, tops + rows_per_entry)]
    return Figure("", named_axis("column", data.column_names), named_axis(noun, list(names), downward=True), marks)


def gallery_as_pictures(
    data: Table, cells: np.ndarray, labels: Sequence[str], tones: Sequence[Tone], items: np.ndarray | None
) -> Figure:
    """Draw entries, such as features or items, as a grid of framed and labelled pictures. The axes count pixels."""
    assert data.picture_shape is not None
    height, width = data.picture_shape
    pictures_per_entry = cells.shape[1]
    gap = math.ceil(max(height, width) / 8)
    entry_width = pictures_per_entry * (width + gap) - gap
    step_x = entry_width + (1 + pictures_per_entry) * gap
    step_y = height + 3 * gap
    column, row, columns, rows = best_grid(len(cells), step_x / step_y, 1.5 if pictures_per_entry > 1 else 1.35)
    left = column * step_x
    top = row * step_y

    # All the pictures are pasted into one array, which is blank between them.
    limits = colour_limits(cells)
    if data.in_colour:
        mosaic = np.full((rows * step_y, columns * step_x, 3), np.nan)
        matrix = Matrix(mosaic, "colour", (0, limits[1]))
    else:
        mosaic = np.full((rows * step_y, columns * step_x), np.nan)
        matrix = Matrix(
            mosaic, "grey", limits, label="" if np.isin(cells[np.isfinite(cells)], (0, 1)).all() else "pixel value"
        )
    if items is None:
        tiles = [np.s_[y : y + height, x : x + entry_width] for x, y in zip(left, top, strict=True)]
        matrix = replace(matrix, tiles=tiles)
    marks: list[Mark] = [matrix]
    margin = 0.3 * gap
    for entry, x, y, tone in zip(cells, left, top, tones, strict=True):
        for index, picture in enumerate(entry):
            start = x + index * (width + gap)
            mosaic[y : y + height, start : start + width] = data.as_pictures(picture)
            marks.append(Line(*box_outlines(*np.array([start, y, start + width, y + height]) - 0.5), tone="muted"))
        box = np.array([x - 0.5 - margin, y - 0.5 - margin, x + entry_width - 0.5 + margin, y + height - 0.5 + margin])
        marks.append(Line(*box_outlines(*box), width=2, tone=tone))
    marks.append(Text(left + entry_width / 2 - 0.5, top - 0.5 - 1.35 * gap, labels, max_size=(step_x, 1.9 * gap)))
    if items is not None:
        room = 0.5 + 0.5 * gap
        marks.append(item_areas(items, left - room, top - room, left + entry_width - 1 + room, top + height - 1 + room))
    x_axis = Axis("", (-0.5 - gap, columns * step_x - 0.5 - pictures_per_entry * gap))
    y_axis = Axis("", (rows * step_y - 0.5 - 2.3 * gap, -0.5 - 2.6 * gap))
    return Figure("", x_axis, y_axis, marks, square=True)


class PictureRow(NamedTuple):
    """A row of pictures under one heading, as drawn by `picture_rows_figure`."""

    heading: str
    cells: np.ndarray  # pictures × pixels
    signed: bool = False  # whether the values run from −1 to 1, and so need a diverging colour scale
    labels: Sequence[str] = ()  # a text to write under each picture
    tones: Sequence[Tone] = ()  # the colour of each picture's frame


def picture_rows_figure(title: str, data: Table, rows: Sequence[PictureRow], caption: str, room: int = 3) -> Figure:
    """Draw rows of pictures that are shaped like the data's, each row centred under its heading.

    There is `room` for at least so many pictures in a row, by which several figures can have pictures of one size.
    """
    shape = data.picture_shape or (1, 3)
    across = max(room, *(len(row.cells) for row in rows))
    height = shape[0] / shape[1]  # each picture is 1 wide
    step = 1.12  # from one picture's left edge to the next
    line = 0.075 * across  # the height of a line of text
    middle = (step * across - 0.12) / 2
    top = 0.0
    marks: list[Mark] = []
    for row in rows:
        left = step * (np.arange(len(row.cells)) + (across - len(row.cells)) / 2)
        if row.heading:
            top += (1.45 if top else 1.1) * line
            place = np.array([middle]), np.array([top - 0.5 * line])
            marks.append(Text(*place, [row.heading], max_size=(step * across, line)))
        limits = (-1.0, 1.0) if row.signed else colour_limits(row.cells)
        scale: ColourScale = "signed" if row.signed else "grey"
        if data.in_colour:
            scale = "colour"
        for index, (x, picture) in enumerate(zip(left, data.as_pictures(row.cells), strict=True)):
            key = "weight, scaled to its largest" if scale == "signed" else ""
            marks.append(Matrix(picture, scale, limits, (x, x + 1, top, top + height), label=key))
            outline = box_outlines(x, top, x + 1, top + height)
            marks.append(Line(*outline, 2.5, tone=row.tones[index]) if row.tones else Line(*outline, 1, tone="muted"))
        top += height
        if row.labels:
            marks.append(Text(left + 0.5, np.full(len(left), top + 0.6 * line), row.labels, max_size=(step, line)))
            top += 1.2 * line
    x_axis = Axis("", (-0.06, step * across - 0.06))
    y_axis = Axis("", (top + 0.06, -0.03))
    return Figure(title, x_axis, y_axis, marks, caption, square=True)
