"""Detecting the rows of means, standard deviations and totals that people add to a table, which are not data."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from cogsim.data.cells import as_texts, is_number, is_word, numbers_in, to_number
from cogsim.data.headings import normalised_heading
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError, Question, quoted_list

UNMISTAKABLE_NAMES = {"mean", "average", "total", "sum"}  # whereas SD may be South Dakota, and Max a person
SUMMARY_NAMES = {
    *UNMISTAKABLE_NAMES,
    "m",
    "sd",
    "std",
    "stdev",
    "stddev",
    "se",
    "sem",
    "median",
    "min",
    "max",
    "n",
    "all",
}
STATISTICS: tuple[Any, ...] = (np.mean, np.sum, np.std, partial(np.std, ddof=1))
MAX_SUMMARY_ROWS = 8
MIN_ITEMS = 2  # that a row can summarise
MAX_COLUMNS_COMPARED = 12  # only the first columns are compared
MAX_NAMES_COMPARED = 200  # a last row's name is looked for in this many rows above it
MAX_ROWS_CHECKED = 100_000  # a longer table is not checked, as nobody adds a row to one by hand
# Rows are suspected of being summaries if their numbers match a statistic with a coincidence probability below this.
COINCIDENCE_THRESHOLD = 1e-4
NAMED_COINCIDENCE_THRESHOLD = 0.02  # weaker evidence is enough if a row is also named like a summary


def data_row_mask(grid: CellGrid, report: ReadReport) -> np.ndarray:
    """Return a mask that is true for the rows of data, and false for the footer or any summary rows at the end.

    Unless the option `footer` gives their number, rows are left out only if both their names and their numbers show
    them to be summaries. In doubtful cases a Question is raised for the user.
    """
    count = report.options.footer
    if count is not None and count >= len(grid.cells):
        raise InputError(f"With a footer of {count} rows, none of {report.source} is left.")
    if count is None and len(grid.cells) <= MAX_ROWS_CHECKED and (grid.cells.dtype == object or grid.names):
        summaries = SummaryRowDetector(grid, report)
        count = summaries.count_at_foot()
        summaries.check_above(len(grid.cells) - count)
    is_data = np.arange(len(grid.cells)) < len(grid.cells) - (count or 0)
    grid.report_left_out(~is_data, "summary rows" if report.options.footer is None else "footer", report)
    if count:
        report.found["footer"] = count
    return is_data


class SummaryRowDetector:
    """Finds the rows of a grid that summarise other rows, by their names (such as "Mean") and by their numbers."""

    def __init__(self, grid: CellGrid, report: ReadReport) -> None:
        self.grid = grid
        self.report = report
        self.size = len(grid.cells)
        self.cells = as_texts(grid.cells[:, :MAX_COLUMNS_COMPARED])
        self.numbers = np.empty(self.cells.shape)  # NaN where a cell is a word or is missing
        self.has_words = np.zeros(self.cells.shape[1], dtype=bool)
        for index, column in enumerate(self.cells.T):
            values = numbers_in(column, report.options.missing)
            self.has_words[index] = values is None
            if values is None:
                meanings = {text: to_number(text) for text in set(column) - set(report.options.missing)}
                values = np.array([meanings.get(text) for text in column], dtype=float)
            self.numbers[:, index] = values

    def name_of(self, row: int) -> str:
        """Return a row's name. If rows have none, return one of its words, preferring one such as
        "mean", or else "".
        """
        words = [self.grid.names[row]] if self.grid.names else list(filter(is_word, self.cells[row]))
        return next((word for word in words if normalised_heading(word) in SUMMARY_NAMES), words[0] if words else "")

    def count_at_foot(self) -> int:
        """Return how many of the last rows are certainly summaries, or raise a Question if some only might be."""
        for first in range(max(self.size - MAX_SUMMARY_ROWS, MIN_ITEMS), self.size):
            rows = range(first, self.size)
            names = [normalised_heading(self.name_of(row)) for row in rows]
            if names[0] not in SUMMARY_NAMES and self.coincidence_probability(range(first), first) == 1:
                continue
            probabilities = [self.coincidence_probability(range(first), row) for row in rows]
            are_all_named = set(names) <= SUMMARY_NAMES
            if are_all_named and names[0] in UNMISTAKABLE_NAMES and min(probabilities) < 1:
                return len(rows)
            is_named = names[0] in UNMISTAKABLE_NAMES and (len(rows) <= 3 or names[1] in SUMMARY_NAMES)
            limit = (
                NAMED_COINCIDENCE_THRESHOLD if len(rows) > 1 and SUMMARY_NAMES & set(names) else COINCIDENCE_THRESHOLD
            )
            is_matched = probabilities[0] < 1 and (
                self.joint_probability(rows, probabilities) < limit or (are_all_named and len(rows) > 1)
            )
            are_several_named = are_all_named and len(rows) > 1 and min(map(len, names)) > 1  # not the letters M and N
            if is_named or is_matched or are_several_named:
                called = [self.name_of(row) or self.grid.place_of(row) for row in rows]
                raise Question(
                    f"In {self.report.source}, {quoted_list(called)} may summarise the rows above, or may be data. "
                    f"Read it with footer={len(rows)} to leave that many out, or with footer=0 to keep all.",
                    "footer",
                )
        return 0

    def joint_probability(self, rows: range, probabilities: Sequence[float]) -> float:
        """Return roughly the probability of these last rows' matches by coincidence, given that of each row's own.

        Among several rows of data, some will lie at the mean or the standard deviation, so their product overstates the
        evidence. Rows with the same numbers count once. A row that is called as rows above it are, such as 'Male', does
        not add to the others. Each row that matches nothing, and is not named as a summary, was a further chance for
        every match after the first.
        """
        names_above = {self.name_of(row) for row in range(max(0, rows.start - MAX_NAMES_COMPARED), rows.start)} - {""}
        matches: dict[bytes, float] = {}
        chances = 1
        for row, probability in zip(rows, probabilities, strict=True):
            is_named = normalised_heading(self.name_of(row)) in SUMMARY_NAMES
            if probability < 1 and (is_named or self.name_of(row) not in names_above):
                matches[self.numbers[row].tobytes()] = probability
            elif not is_named:
                chances += 1
        together = np.prod(list(matches.values())) * chances ** max(0, len(matches) - 1)
        return min(float(together), *probabilities)

    def check_above(self, end: int) -> None:
        """Raise a Question if any row before `end` is named like a summary and has the numbers of one.

        A row of means may stand at the top, or after each participant's trials. Its name alone is not enough, since a
        list of words may include "mean".
        """
        options = self.report.options
        text_columns = {
            self.grid.unique_headings[index]: self.cells[:, index] for index in np.flatnonzero(self.has_words)
        }
        if self.grid.names:
            text_columns = {"": np.array(self.grid.names, dtype=object)}
        for heading, column in text_columns.items():
            texts = {text for text in set(column[:end]) if text.casefold().rstrip(":") in UNMISTAKABLE_NAMES}
            if heading in options.keep or not (texts := texts - set(options.drop.get(heading, ()))):
                continue
            row = next(row for row in range(end) if column[row] in texts)
            items = (
                range(row)
                if row >= MIN_ITEMS
                else [at for at in range(end) if normalised_heading(column[at]) not in SUMMARY_NAMES]
            )
            if self.coincidence_probability(items, row) < NAMED_COINCIDENCE_THRESHOLD * 10:
                raise Question(
                    f"In {self.report.source}, '{column[row]}' in {self.grid.place_of(row)} seems to summarise other "
                    "rows. Leave such rows out with the option drop, or read it with footer=0 to keep them.",
                    "footer",
                )

    def coincidence_probability(self, items: Sequence[int], row: int) -> float:
        """Return roughly the probability that `row` matches a statistic of the rows `items` by coincidence.

        The result is 1 unless the row's numbers are, to their last digit, the mean, sum or standard deviation of those
        rows. If they are, it is the product over columns of (rounding error / standard deviation), which estimates how
        often an ordinary item would come so close. Where some of the items have the very same value, their share is
        used if it is larger. A small result suggests a summary row.
        """
        columns = [
            index
            for index, text in enumerate(self.cells[row])
            if is_number(text) and np.isfinite(self.numbers[row, index])
        ]
        above = self.numbers[items.start : items.stop] if isinstance(items, range) else self.numbers[items]

        @cache
        def values_and_spread(index: int) -> tuple[np.ndarray, float]:
            values = above[np.isfinite(above[:, index]), index]
            with np.errstate(all="ignore"):
                return values, float(np.std(values)) if len(values) else 0.0

        probabilities = [1.0]
        for statistic in STATISTICS:
            probability = 1.0
            for index in columns:
                values, spread = values_and_spread(index)
                value = self.numbers[row, index]
                if len(values) < MIN_ITEMS:
                    break
                with np.errstate(all="ignore"):  # vast numbers overflow, and then match nothing
                    error = abs(statistic(values) - value)
                if not spread and value == values[0]:  # a constant column, such as the participant's number
                    continue
                rounding = max(last_digit_value(self.cells[row, index]) / 2, 1e-12 * abs(value))
                if not error <= rounding * 1.01:
                    break
                if spread:
                    share_with_this_value = float(np.mean(values == value))
                    probability *= min(0.99, max(rounding / spread, share_with_this_value))
            else:
                probabilities.append(probability)
        return min(probabilities)


def last_digit_value(text: str) -> float:
    """Return the place value of the last digit of a written number, such as 0.01 for "1.25"."""
    digits = text.replace("−", "-")
    return float(f"1e{Decimal(digits).as_tuple().exponent}") if digits[-1].isdigit() else 1.0
