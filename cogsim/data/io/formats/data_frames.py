"""Data frames, whether they are in memory or come from a file of R, SPSS, Stata or Parquet."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import is_number, to_text
from cogsim.data.headings import PARTICIPANT, bare
from cogsim.data.io.grid import Grid
from cogsim.errors import InputError

LARGEST_EXACT = 1e15  # whole numbers beyond this would lose digits as floating point


def is_frame(data: Any) -> bool:
    """A pandas DataFrame or Series. pandas is slow to import, so it is known by its attributes."""
    return hasattr(data, "iloc")


def grid_of_frame(frame: Any, source: str) -> Grid:
    """Typed as its CSV file would be. Its index names the rows, unless it only counts them."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    limits.check_cells(source, *frame.shape)
    if not frame.size:
        raise InputError(f"{source[0].upper()}{source[1:]} has no cells.")
    headings, columns = texts_of(frame.columns), [column for _, column in frame.items()]
    factors = [heading for heading, each in zip(headings, columns, strict=True) if is_factor(each)]
    declared = {heading: "categorical" for heading in factors if bare(heading) not in PARTICIPANT}
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    names: list[str] = []
    if all(level.name is not None for level in levels):  # they are columns that were set aside
        headings, columns = [*(to_text(level.name) for level in levels), *headings], [*levels, *columns]
        if not any(bare(to_text(level.name)) in PARTICIPANT and level.has_duplicates for level in levels):
            declared |= {to_text(level.name): "name" for level in levels}
    elif list(frame.index) != list(range(len(frame))):
        names = texts_of(frame.index)
    if all(map(holds_plain_numbers, columns)):
        cells = np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])
    else:
        cells = np.column_stack(list(map(texts_in, columns)))
    grid = Grid(cells, headings, declared=declared)
    if frame.index.dtype.kind in "iu" and grid.column_of_names() is not None:  # numbers that are left from filtering
        return grid
    return replace(grid, names=names)


def is_factor(column: Any) -> bool:
    """One whose levels are numbers, and so would not be known for categories. With 0 and 1 they would be."""
    levels = set(map(to_text, column.dtype.categories)) if column.dtype.name == "category" else set()
    return any(map(is_number, levels)) and not levels <= {"0", "1"}


def holds_plain_numbers(column: Any) -> bool:
    if column.dtype.kind in "iu":
        return not (np.abs(column.to_numpy(float, na_value=0)) >= LARGEST_EXACT).any()
    return column.dtype.kind in "bf" and column.dtype.name != "category"


def texts_in(column: Any) -> np.ndarray:
    """Each distinct value is worded once."""
    if column.dtype == object:  # it may hold lists, which cannot be compared
        cells = zip(column, column.isna(), strict=True)
        return np.array(["" if is_missing else to_text(cell) for cell, is_missing in cells], dtype=object)
    places, distinct = column.factorize()
    return np.array([*map(to_text, distinct), ""], dtype=object)[places]


def texts_of(index: Any) -> list[str]:
    """Several levels are joined, as a file's header rows and columns of names are."""
    return [" ".join(filter(None, map(to_text, key if index.nlevels > 1 else [key]))) for key in index]
