"""Figures made of small pictures. Where the data are a table, a picture is a row of its cells."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim.data.table import Table
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Text, Tone
from cogsim.models.drawing.shared_views import frames, grid, item_areas, listed_axis


def limits_of(cells: np.ndarray) -> tuple[float, float]:
    low, high = min(np.nanmin(cells, initial=0), 0.0), np.nanmax(cells, initial=0)
    return (0.0, 1.0) if low >= 0 and 0.5 < high <= 1 else (float(low), float(high if high > low else low + 1))


def words_alone(words: str) -> Figure:
    return Figure("", Axis("", (-1, 1)), Axis("", (-1, 1)), [Text(np.zeros(1), np.zeros(1), [words], tone="muted")])


def gallery(
    data: Table,
    cells: np.ndarray,
    labels: Sequence[str],
    tones: Sequence[Tone],
    noun: str,
    items: np.ndarray | None = None,
) -> Figure:
    """`cells` is entries × pictures in an entry × pixels. `items` are the entries' rows, if they are items."""
    if not len(cells):
        return words_alone("This sample has no features.")
    if data.picture_shape is None:
        names = labels if cells.shape[1] == 1 else [part for label in labels for part in label.rsplit(" | ", 1)]
        (low, high), values = limits_of(cells), cells.reshape(len(names), -1)
        reach, each = max(-low, high), cells.shape[1]
        shades = Matrix(values, "signed", (-reach, reach)) if low < 0 else Matrix(values, limits=(low, high))
        tiles = [np.s_[top : top + each, :] for top in range(0, len(values), each)]
        rows: list[Mark] = [replace(shades, tiles=tiles * (items is None), label="value")]
        if items is not None:
            tops = cells.shape[1] * np.arange(len(items)) - 0.5
            rows.append(item_areas(items, -0.5, tops, len(data.columns) - 0.5, tops + cells.shape[1]))
        return Figure("", listed_axis("column", data.column_names), listed_axis(noun, list(names), True), rows)

    (height, width), across = data.picture_shape, cells.shape[1]
    gap = math.ceil(max(height, width) / 8)
    entry_width = across * (width + gap) - gap
    pitch_x, pitch_y = entry_width + (1 + across) * gap, height + 3 * gap
    column, row, columns, rows_needed = grid(len(cells), pitch_x / pitch_y, 1.5 if across > 1 else 1.35)
    left, top = column * pitch_x, row * pitch_y
    mosaic = np.full((rows_needed * pitch_y, columns * pitch_x, *(3,) * data.in_colour), np.nan)
    shades = Matrix(mosaic, "grey", limits_of(cells), label="pixel value" * (limits_of(cells) != (0, 1)))
    shades = Matrix(mosaic, "colour", (0, limits_of(cells)[1])) if data.in_colour else shades
    tiles = [np.s_[y : y + height, x : x + entry_width] for x, y in zip(left, top, strict=True)]
    marks: list[Mark] = [replace(shades, tiles=tiles * (items is None))]
    for entry, x, y, tone in zip(cells, left, top, tones, strict=True):
        for index, picture in enumerate(entry):
            start = x + index * (width + gap)
            mosaic[y : y + height, start : start + width] = data.as_pictures(picture)
            marks.append(Line(*frames(*np.array([start, y, start + width, y + height]) - 0.5), tone="muted"))
        margin = 0.3 * gap
        edges = np.array(
            [x - 0.5 - margin, y - 0.5 - margin, x + entry_width - 0.5 + margin, y + height - 0.5 + margin]
        )
        marks.append(Line(*frames(*edges), width=2, tone=tone))
    marks.append(Text(left + entry_width / 2 - 0.5, top - 0.5 - 1.35 * gap, labels, room=(pitch_x, 1.9 * gap)))
    if items is not None:
        room = 0.5 + 0.5 * gap
        marks.append(item_areas(items, left - room, top - room, left + entry_width - 1 + room, top + height - 1 + room))
    x_axis = Axis("", (-0.5 - gap, columns * pitch_x - 0.5 - across * gap))
    y_axis = Axis("", (rows_needed * pitch_y - 0.5 - 2.3 * gap, -0.5 - 2.6 * gap))
    return Figure("", x_axis, y_axis, marks, square=True)


class Shelf(NamedTuple):
    heading: str
    cells: np.ndarray  # pictures × pixels
    signed: bool = False  # from -1 to 1
    labels: Sequence[str] = ()  # under each
    tones: Sequence[Tone] = ()


def shelves(title: str, data: Table, rows: Sequence[Shelf], caption: str) -> Figure:
    """A row of pictures under each heading. Each picture is 1 wide."""
    shape, across = data.picture_shape or (1, 3), max(3, *(len(shelf.cells) for shelf in rows))
    height, pitch, line, top = shape[0] / shape[1], 1.12, 0.075 * across, 0.0
    marks: list[Mark] = []
    for shelf in rows:
        left = pitch * (np.arange(len(shelf.cells)) + (across - len(shelf.cells)) / 2)
        middle, top = (pitch * across - 0.12) / 2, top + 1.3 * line
        marks.append(
            Text(np.array([middle]), np.array([top - 0.6 * line]), [shelf.heading], room=(pitch * across, line))
        )
        limits = (-1.0, 1.0) if shelf.signed else limits_of(shelf.cells)
        for index, (x, picture) in enumerate(zip(left, data.as_pictures(shelf.cells), strict=True)):
            extent, tone = (x, x + 1, top, top + height), shelf.tones[index] if shelf.tones else "muted"
            marks.append(
                Matrix(picture, "colour" if data.in_colour else "signed" if shelf.signed else "grey", limits, extent)
            )
            marks.append(Line(*frames(*np.array(extent)[[0, 2, 1, 3]]), 2.5 if shelf.tones else 1, tone=tone))
        top += height
        if shelf.labels:
            marks.append(Text(left + 0.5, np.full(len(left), top + 0.6 * line), shelf.labels, room=(pitch, line)))
            top += 1.2 * line
    x_axis, y_axis = Axis("", (-0.06, pitch * across - 0.06)), Axis("", (top + 0.06, 0))
    return Figure(title, x_axis, y_axis, marks, caption, square=True)
