"""Reading pandas data frames, whether they are in memory or come from an R, SPSS, Stata or Parquet file."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import is_number, to_text
from cogsim.data.headings import PARTICIPANT_HEADINGS, normalised_heading
from cogsim.data.io.grid import CellGrid
from cogsim.errors import InputError

MAX_EXACT_INTEGER = 1e15  # whole numbers beyond this would lose digits as floating point


def is_frame(data: Any) -> bool:
    """Return whether `data` is a pandas DataFrame or Series, without importing pandas, which is slow."""
    return hasattr(data, "iloc")


def grid_of_frame(frame: Any, source: str) -> CellGrid:
    """Return a data frame's cells as a grid, whose columns will be parsed as they would be from a CSV file.

    The frame's index gives the row names, unless it only counts the rows.
    """
    frame = frame.to_frame() if frame.ndim == 1 else frame
    limits.check_cells(source, *frame.shape)
    if not frame.size:
        raise InputError(f"{source[0].upper()}{source[1:]} has no cells.")
    headings = index_texts(frame.columns)
    columns = [column for _, column in frame.items()]
    factors = [heading for heading, each in zip(headings, columns, strict=True) if is_numeric_factor(each)]
    declared = {
        heading: "categorical" for heading in factors if normalised_heading(heading) not in PARTICIPANT_HEADINGS
    }
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    names: list[str] = []
    if all(level.name is not None for level in levels):  # a named index was made from columns, so they are put back
        headings = [*(to_text(level.name) for level in levels), *headings]
        columns = [*levels, *columns]
        if not any(
            normalised_heading(to_text(level.name)) in PARTICIPANT_HEADINGS and level.has_duplicates for level in levels
        ):
            declared |= {to_text(level.name): "name" for level in levels}
    elif list(frame.index) != list(range(len(frame))):
        names = index_texts(frame.index)
    if all(map(holds_plain_numbers, columns)):
        cells = np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])
    else:
        cells = np.column_stack(list(map(column_texts, columns)))
    grid = CellGrid(cells, headings, declared=declared)
    if frame.index.dtype.kind in "iu" and grid.column_of_names() is not None:
        return grid  # a column names the rows, and the index is only row numbers left over from filtering
    return replace(grid, names=names)


def is_numeric_factor(column: Any) -> bool:
    """Return whether a pandas column is categorical with numbers as levels, and so would be mistaken for a quantity.

    Levels of only 0 and 1 do not count, since such a column is inferred to be categorical anyway.
    """
    levels = set(map(to_text, column.dtype.categories)) if column.dtype.name == "category" else set()
    return any(map(is_number, levels)) and not levels <= {"0", "1"}


def holds_plain_numbers(column: Any) -> bool:
    """Return whether a pandas column holds numbers or booleans that can be converted to floats without
    losing digits.
    """
    if column.dtype.kind in "iu":
        return not (np.abs(column.to_numpy(float, na_value=0)) >= MAX_EXACT_INTEGER).any()
    return column.dtype.kind in "bf" and column.dtype.name != "category"


def column_texts(column: Any) -> np.ndarray:
    """Return a pandas column's cells as text, with "" where one is missing.

    For speed, each distinct value is converted only once where that is possible.
    """
    if column.dtype == object:  # it may hold lists, which cannot be compared
        cells = zip(column, column.isna(), strict=True)
        return np.array(["" if is_missing else to_text(cell) for cell, is_missing in cells], dtype=object)
    places, distinct = column.factorize()
    return np.array([*map(to_text, distinct), ""], dtype=object)[places]


def index_texts(index: Any) -> list[str]:
    """Return the entries of a pandas index as text. The levels of a MultiIndex are joined with spaces."""
    return [" ".join(filter(None, map(to_text, key if index.nlevels > 1 else [key]))) for key in index]
