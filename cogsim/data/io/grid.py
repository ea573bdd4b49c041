"""The intermediate form that every reader of a table produces: raw cells under headings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cogsim.data.cells import FORMATTED_NUMBER, is_number, is_word
from cogsim.data.headings import ROW_NAME_HEADINGS
from cogsim.data.io.report import ReadReport
from cogsim.data.io.writing import unescape_formula


@dataclass(frozen=True, eq=False)
class CellGrid:
    """A rectangle of raw cells with their headings, before it is decided what each column holds and is for."""

    cells: np.ndarray  # rows × columns, either all numbers or all stripped text
    headings: Sequence[str] = ()
    names: Sequence[str] = ()  # the row names, if the source keeps them separately from the cells
    noun: str = "column"  # what to call a column that has no heading, as in "column 3"
    declared: Mapping[str, str] = field(default_factory=dict)  # kinds and roles that the file itself gives
    lines: np.ndarray | None = None  # each row's line in its file or sheet, if that has lines
    parts: np.ndarray | None = None  # each row's file or sheet, where several were read together
    depends_on_columns: bool = False  # whether its reader looked at the option `columns`

    @cached_property
    def unique_headings(self) -> list[str]:
        """A distinct heading for each column. An empty one becomes "column 3", say, and a repeated one "size (2)"."""
        headings = self.headings or [""] * self.cells.shape[1]
        labels = [unescape_formula(heading) or f"{self.noun} {index + 1}" for index, heading in enumerate(headings)]
        taken = set(labels)
        seen = Counter[str]()
        for index, label in enumerate(labels):
            seen[label] += 1
            if seen[label] > 1:
                while f"{label} ({seen[label]})" in taken:
                    seen[label] += 1
                labels[index] = f"{label} ({seen[label]})"
        return labels

    @cached_property
    def row_numbers(self) -> np.ndarray:
        """The number by which the user can find each row: its line in the file if known, or else its
        position from 1.
        """
        return np.arange(1, len(self.cells) + 1) if self.lines is None else self.lines

    def column_of_names(self) -> int | None:
        """Guess which column holds the row names, and return its index, or None if none does.

        It is the first column if that has a heading such as "id", or else a column headed "name", or else the first
        column if its cells are mostly words, include no numbers and all differ.
        """
        if self.cells.shape[1] == 1:
            return None
        headings = [heading.lower() for heading in self.headings]
        first = self.cells[:, 0]
        if headings and headings[0] in ROW_NAME_HEADINGS:
            return 0
        if "name" in headings:
            return headings.index("name")
        if first.dtype != object or len(set(first)) < len(first):
            return None
        has_numbers = any(is_number(cell) or FORMATTED_NUMBER.fullmatch(cell) for cell in first)
        return 0 if not has_numbers and 2 * sum(map(is_word, first)) > len(first) else None

    def place_of(self, row: int) -> str:
        """Return how a message refers to a row: "line 12" if its line in the file is known, and otherwise "row 11"."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def with_rows(self, kept: np.ndarray) -> "CellGrid":
        """Return a grid of some of the rows. `kept` is a mask, or their indices in the new order."""
        return replace(
            self,
            cells=self.cells[kept],
            names=np.array(self.names, dtype=object)[kept].tolist() if self.names else (),
            lines=self.row_numbers[kept],
            parts=None if self.parts is None else self.parts[kept],
        )

    def report_left_out(self, rows: np.ndarray, why: str, report: ReadReport) -> None:
        """Record in `report` that the rows which the mask `rows` marks were left out for the reason `why`."""
        noun = "row" if self.lines is None else "line"
        if self.parts is None:
            report.leave_out(why, self.row_numbers[rows].tolist(), noun)
            return
        for part in dict.fromkeys(self.parts[rows]):
            report.leave_out(why, self.row_numbers[rows & (self.parts == part)].tolist(), noun, part)
