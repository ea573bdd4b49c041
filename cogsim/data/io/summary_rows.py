"""Rows of means, standard deviations and totals, which people add at the foot of a table."""

from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.cells import as_texts, is_number, is_word, numbers_in, to_number
from cogsim.data.headings import bare
from cogsim.data.io.grid import Grid
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError, Question, listed

SUMMARY_NAMES = {"mean", "average", "total", "sum", "all", "sd", "std", "stdev", "se", "sem", "median", "min", "max"}
UNMISTAKABLE_NAMES = {"mean", "average", "total", "sum"}  # whereas SD may be South Dakota, and Max a person
MOST_SUMMARY_ROWS, FEWEST_ITEMS = 8, 2
MOST_COLUMNS, MOST_ROWS = 12, 100_000  # that are compared; nobody adds a row by hand below more
COINCIDENCE = 1e-4  # a match that is less likely than this is not put down to chance
STATISTICS: tuple[Any, ...] = (np.mean, np.sum, np.std, partial(np.std, ddof=1))


def rows_of_data(grid: Grid, report: ReadReport) -> np.ndarray:
    """Marks all but the footer. Rows are left out unasked only if both their names and their numbers give them away."""
    count = report.options.footer
    if count is not None and count >= len(grid.cells):
        raise InputError(f"With a footer of {count} rows, none of {report.source} is left.")
    if count is None:
        count = count_summary_rows(grid, report)
    is_data = np.arange(len(grid.cells)) < len(grid.cells) - count
    grid.report_left_out(~is_data, "summary rows" if report.options.footer is None else "footer", report)
    if count:
        report.found["footer"] = count
    return is_data


def count_summary_rows(grid: Grid, report: ReadReport) -> int:
    size = len(grid.cells)
    if size > MOST_ROWS or not (grid.cells.dtype == object or grid.names):
        return 0
    foot = range(max(size - MOST_SUMMARY_ROWS, FEWEST_ITEMS), size)
    names = {row: name_of(grid, row) for row in foot}
    named = [row for row in foot if all(bare(names[below]) in SUMMARY_NAMES for below in range(row, size))]
    columns = columns_of_numbers(grid, foot.start, report)
    for first in foot:
        if first in named and any(chance_of_match(grid, columns, first, row) < 1 for row in range(first, size)):
            return size - first
        by_name = first in named and any(bare(names[row]) in UNMISTAKABLE_NAMES for row in range(first, size))
        if by_name or chance_of_match(grid, columns, first, first) < COINCIDENCE:
            rows = [names[row] or grid.place_of(row) for row in range(first, size)]
            raise Question(
                f"In {report.source}, {listed(rows)} may summarise the rows above, or may be data. "
                f"Read it with footer={size - first} to leave that many out, or with footer=0 to keep all.",
                "footer",
            )
    return 0


def name_of(grid: Grid, row: int) -> str:
    if grid.names:
        return grid.names[row]
    return next((cell for cell in grid.cells[row, :MOST_COLUMNS] if is_word(cell)), "")


def columns_of_numbers(grid: Grid, foot: int, report: ReadReport) -> dict[int, np.ndarray]:
    """Those that hold only numbers above the foot, by their places. A word in the foot is NaN."""
    found = {}
    for index in range(min(grid.cells.shape[1], MOST_COLUMNS)):
        if (above := numbers_in(grid.cells[:foot, index], report.options.missing)) is not None:
            below = [to_number(text) for text in as_texts(grid.cells[foot:, index])]
            found[index] = np.r_[above, np.array(below, dtype=float)]
    return found


def chance_of_match(grid: Grid, columns: dict[int, np.ndarray], items: int, row: int) -> float:
    """1 unless the row's numbers are, to their last digit, one statistic of the first `items` rows.

    If they are, it is roughly the chance that an item's numbers would come so close.
    """
    texts = as_texts(grid.cells[row, :MOST_COLUMNS])
    given = {at: values for at, values in columns.items() if is_number(texts[at]) and np.isfinite(values[row])}
    chances = [1.0]
    for statistic in STATISTICS:
        chance = 1.0
        for index, values in given.items():
            above = values[:items][np.isfinite(values[:items])]
            if len(above) < FEWEST_ITEMS:
                break
            with np.errstate(all="ignore"):  # vast numbers overflow, and then match nothing
                error, spread = abs(statistic(above) - values[row]), np.std(above)
            rounding = max(last_place(texts[index]) / 2, 1e-12 * abs(values[row]))
            if not error <= rounding * 1.01:
                break
            chance *= min(0.99, rounding / spread) if spread else 1.0
        else:
            chances.append(chance)
    return min(chances)


def last_place(text: str) -> float:
    """What one more in its last digit is worth: 0.01 for 1.25."""
    digits = text.replace("−", "-")
    return float(Decimal(10) ** int(Decimal(digits).as_tuple().exponent)) if digits[-1].isdigit() else 1.0
