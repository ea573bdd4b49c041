"""The numbers behind each panel of a figure, as CSV files of the kind that journals ask for."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.io.writing import write_csv
from cogsim.figures.composition import Composition
from cogsim.figures.figure import Axis
from cogsim.figures.layers import NAMES_OF_KINDS, Layers
from cogsim.figures.marks import ERROR_BARS, Band, Bars, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.plots import Plot, plots_of
from cogsim.output_folder import Writers

Row = dict[str, Any]
FIELDS = (
    "layer",
    "drawn as",
    "part",
    "item",
    "with item",
    "group",
    "x",
    "x name",
    "y",
    "y name",
    "low",
    "high",
    "value",
)
CHANNELS = ("red", "green", "blue")


def number_files(composition: Composition, prefix: str = "") -> Writers:
    """Return a function to write each panel's file, by the file's name, which begins with `prefix`."""
    return {
        f"{prefix}panel-{composition.name_of(index)}.csv": partial(write_csv, rows=table_of(plot))
        for index, plot in enumerate(plots_of(composition))
    }


def table_of(plot: Plot) -> list[Sequence[Any]]:
    """Return a heading, and a row for each point, bar, cell or corner that is drawn. Unused columns are left out."""
    figure = plot.figure
    layers, renamed = Layers(figure), dict(plot.style.legend)
    x_names, y_names = names_along(figure.x), names_along(figure.y)
    rows = []
    for mark in figure.marks:
        name = layers.of(mark)[-1]
        of_mark = {"layer": renamed.get(name) or name, "drawn as": NAMES_OF_KINDS[type(mark)]}
        for row in rows_of(mark):
            names = {"x name": name_at(row.get("x"), x_names), "y name": name_at(row.get("y"), y_names)}
            rows.append(of_mark | row | names)
    used = [field for field in FIELDS if any(not is_blank(row.get(field)) for row in rows)]
    labels = {"x": figure.x.label, "y": figure.y.label, "value": plot.words["keylabel"]}
    heading = [f"{field}: {labels[field]}" if labels.get(field) else field for field in used]
    return [heading, *(["" if is_blank(row.get(field)) else row[field] for field in used] for row in rows)]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def names_along(axis: Axis) -> dict[float, str]:
    return {} if axis.is_scale else dict(axis.ticks or ())


def name_at(position: float | None, names: dict[float, str]) -> str | None:
    """Return the name of the tick at a position. Bars that stand in a group have the name of the group's tick."""
    if not names or position is None or not math.isfinite(position):
        return None
    return names.get(position, names.get(round(position)))


def rows_of(mark: Mark) -> Iterator[Row]:
    """Yield the numbers of one mark. Items are numbered from 1, since their names may be private."""

    def items(rows: np.ndarray | None) -> np.ndarray | None:
        return None if rows is None else rows + 1

    if isinstance(mark, Points):
        groups = None if mark.groups is None else mark.groups + 1
        yield from zipped({"x": mark.x, "y": mark.y, "item": items(mark.items), "group": groups})
    elif isinstance(mark, Line) and mark.are_error_bars:
        bars = zipped({"x": mark.x[::3], "low": mark.y[::3], "high": mark.y[1::3]})
        yield from (bar | {"drawn as": ERROR_BARS} for bar in bars if not is_blank(bar["low"]))
    elif isinstance(mark, Line):
        is_break = np.isnan(mark.x + mark.y)
        strokes = np.cumsum(np.r_[True, is_break[:-1]][: len(is_break)] & ~is_break)
        columns = {"x": mark.x, "y": mark.y, "part": strokes if strokes.max(initial=0) > 1 else None}
        yield from (row for row, skipped in zip(zipped(columns), is_break, strict=True) if not skipped)
    elif isinstance(mark, Band):
        yield from zipped({"x": mark.x, "low": mark.low, "high": mark.high})
    elif isinstance(mark, Bars):
        yield from zipped({"x": mark.x if mark.places is None else mark.places, "y": mark.heights})
    elif isinstance(mark, Text):
        yield from zipped({"x": mark.x, "y": mark.y, "value": np.array(mark.texts, dtype=object)})
    elif isinstance(mark, Shapes):
        for part, corners in enumerate(mark.outlines.tolist(), 1):
            yield from ({"part": part, "x": x, "y": y} for x, y in corners)
    elif isinstance(mark, Matrix) and not mark.empty:
        yield from cells_of(mark, items(mark.row_items), items(mark.column_items))


def cells_of(matrix: Matrix, row_items: np.ndarray | None, column_items: np.ndarray | None) -> Iterator[Row]:
    """Yield each cell that is not blank, at its centre, with its value as it was before any rescaling for display."""
    values = (matrix.values if matrix.hover_values is None else matrix.hover_values).astype(float)
    left, right, first, last = matrix.edges
    y = Axis("", (first, last)).centres(values.shape[0]).round(10).tolist()
    x = Axis("", (left, right)).centres(values.shape[1]).round(10).tolist()
    for row, column, *channel in np.argwhere(~np.isnan(values)).tolist():
        value = float(values[row, column, *channel]) + (matrix.scale == "ids")  # clusters are numbered from 1
        cell = {"x": x[column], "y": y[row], "value": value, "part": CHANNELS[channel[0]] if channel else None}
        if row_items is not None and row < len(row_items):
            cell["item"] = int(row_items[row])
        if column_items is not None and column < len(column_items):
            cell["with item" if "item" in cell else "item"] = int(column_items[column])
        yield cell


def zipped(columns: dict[str, np.ndarray | None]) -> Iterator[Row]:
    lists = {name: np.asarray(values).tolist() for name, values in columns.items() if values is not None}
    return (dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True))
