"""The table of stimuli or responses, with one row for each item. A set of images has one column for each pixel."""

import hashlib
import json
import math
import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cogsim.data.columns import Column, Role, categorical_if, distinct_if_at_most_two
from cogsim.data.headings import LABEL_HEADINGS
from cogsim.data.origin import Origin
from cogsim.errors import InputError

MAX_LINE_LIST_LENGTH = 80  # characters, in the note that lists a file's omitted lines


@dataclass(frozen=True, eq=False)
class Table:
    """A matrix of items × columns, with a description of each column and a record of where it came from.

    A table is immutable: every edit returns a new one, which makes undo simple.
    """

    values: np.ndarray  # rows × columns; NaN is missing
    columns: tuple[Column, ...]
    names: tuple[str, ...] = ()  # empty where the rows are only numbered
    image_shape: tuple[int, int] | None = None  # height and width, if each row is an image
    source: str = "the data"  # what messages call the table, such as its file's name
    reading: dict[str, Any] = field(default_factory=dict)  # the options, guesses and omissions of reading its file
    origin: Origin = field(default_factory=Origin)

    def __post_init__(self) -> None:
        values = np.array(self.values, dtype=float, order="C")
        values.flags.writeable = False
        object.__setattr__(self, "values", values)
        if values.ndim != 2 or values.shape[1] != len(self.columns) or len(self.names) not in (0, len(values)):
            raise InputError(f"The cells of {self.source} do not match its rows and columns.")
        if np.isinf(values).any():
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(f"{self.cell_name(row, column)} is infinite. Give a number, or leave it empty.")

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the cells, headings, row names and levels.

        An exported figure that withholds its data stores this instead, to recognise the table when it is recomputed.
        """
        texts = json.dumps([len(self), self.names, [(column.name, column.levels) for column in self.columns]])
        cells = np.where(np.isnan(self.values), np.inf, self.values + 0.0)  # so all NaNs hash alike, as do 0 and -0
        return hashlib.sha256(texts.encode() + cells.astype("<f8").tobytes()).hexdigest()

    @cached_property
    def row_names(self) -> tuple[str, ...]:
        """The name of each row or, if the rows have no names, its number from 1."""
        return self.names or tuple(str(row + 1) for row in range(len(self)))

    @cached_property
    def with_row_names(self) -> Self:
        """This table with its row numbers stored as names, so that rows keep them when they are
        reordered or dropped.
        """
        return replace(self, names=self.row_names)

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def pixel_count(self) -> int:
        """The number of columns that are pixels, if the rows are images: all but a last column that is a label."""
        last = self.columns[-1] if self.columns else Column("")
        has_label_heading = last.is_categorical and last.name.lower() in LABEL_HEADINGS
        if last.role == "label" or last.levels or has_label_heading:
            return len(self.columns) - 1
        return len(self.columns)

    @cached_property
    def picture_shape(self) -> tuple[int, int] | None:
        """The height and width at which a row can be shown as an image, or None if the rows are not images.

        It is `image_shape` if that is known. Otherwise it comes from headings such as "pixel 3,4", or is a square if
        there is a square number of columns, at least 16, whose headings differ only by a number.
        """
        if self.image_shape or self.pixel_count < 2:
            return self.image_shape
        names = self.column_names[: self.pixel_count]
        if last := re.fullmatch(r"pixel (\d{1,9}),(\d{1,9})( blue)?", names[-1]):
            height, width = int(last[1]), int(last[2])
            shape = (height, width, 3) if last[3] else (height, width)
            return (height, width) if math.prod(shape) == len(names) and names == pixel_names(shape) else None
        side = math.isqrt(self.pixel_count)
        numbered = side >= 4 and side * side == len(names) and len({re.sub(r"\d+", "0", name) for name in names}) == 1
        return (side, side) if numbered else None

    def as_pictures(self, rows: np.ndarray) -> np.ndarray:
        """Reshape rows of pixels into images: the last axis becomes height × width and, for colour, × 3."""
        shape: tuple[int, ...] = self.picture_shape or (1, self.pixel_count)
        if self.in_colour:
            shape = (*shape, 3)
        return rows[..., : self.pixel_count].reshape(*rows.shape[:-1], *shape)

    @property
    def in_colour(self) -> bool:
        return self.picture_shape is not None and self.pixel_count == 3 * math.prod(self.picture_shape)

    @property
    def label(self) -> int | None:
        """The index of the first column that is marked as holding category labels, or None if there is none."""
        return next((index for index, column in enumerate(self.columns) if column.role == "label"), None)

    @property
    def names_heading(self) -> str:
        """The heading of the file's column that gave the row names, or "" unless exactly one column did."""
        headings = self.reading.get("row_names")
        return headings[0] if self.names and isinstance(headings, list) and len(headings) == 1 else ""

    def with_names_as_column(self) -> Self:
        """Return the table with its row names added as a last, categorical column under their original heading.

        The reader takes a first column of distinct texts for row names, even when a model needs it as data, such as a
        column of cues. If the table already has a column with that heading, it is returned unchanged.
        """
        if self.names_heading in self.column_names:
            return self
        column, codes = categorical_column(self.names_heading, self.names)
        return self.with_new_column(column).with_cells(slice(None), -1, codes)

    def with_inferred_label(self) -> Self:
        """Return the table with its last column marked as the label, for a model that needs one.

        That column must be categorical or have a heading such as "category", and must not be declared a stimulus.
        Otherwise, or if there is a label already, the table is returned unchanged.
        """
        last = self.columns[-1] if self.columns else Column("")
        if self.label is not None or last.role == "stimulus":
            return self
        if not (last.is_categorical or last.name.lower() in LABEL_HEADINGS):
            return self
        return self.with_column(len(self.columns) - 1, last.as_label())

    def item(self, row: int, noun: str = "item") -> str:
        """Return what to call a row in a sentence: its name or, if that is only a number, a phrase such as "item 3"."""
        name = self.row_names[row]
        return f"{noun} {name}" if name.isdigit() else name

    def cell_name(self, row: int, column: int) -> str:
        """Return the opening of a message about one cell, such as "In a.csv, row 3 of column 'size'"."""
        return f"In {self.source}, row {self.row_names[row]} of column '{self.columns[column].name}'"

    def text(self, row: int, column: int) -> str:
        """Return a cell as it is displayed: a level's name, a number, or "" if it is missing."""
        return self.columns[column].text(self.values[row, column])

    def texts(self, column: int) -> list[str]:
        """Return every cell of a column as it is displayed."""
        distinct, places = np.unique(self.values[:, column], return_inverse=True)
        texts = list(map(self.columns[column].text, distinct))
        return [texts[place] for place in places.tolist()]

    def refuse_cells(self, wrong: np.ndarray, but: str) -> None:
        """Raise an InputError about the first cell that the mask `wrong` marks, if it marks any.

        The message says what the cell holds, and ends with `but`, the requirement that the cell fails.
        """
        marked = np.argwhere(wrong)
        if len(marked):
            row, column = marked[0]
            holds = f"holds {text}" if (text := self.text(row, column)) else "is empty"
            raise InputError(f"{self.cell_name(row, column)} {holds}, but {but}.")

    def numbers(self, model: str) -> np.ndarray:
        """Return the cells for a model that takes only numbers, or raise an InputError naming `model` if
        any is text.
        """
        for index, column in enumerate(self.columns):
            if column.levels and len(filled := np.flatnonzero(~np.isnan(self.values[:, index]))):
                raise InputError(
                    f"{self.cell_name(filled[0], index)} holds '{self.text(filled[0], index)}', but {model} needs "
                    f"numbers. Remove the column, or give it the role 'ignore'."
                )
        return self.values

    def codes(self, column: int) -> tuple[np.ndarray, int]:
        """Return each row's index among a column's distinct values (-1 if missing), and the number of those values."""
        values, levels = self.values[:, column].copy(), self.levels(column)
        codes = values == levels[1] if len(levels) == 2 else np.searchsorted(levels, values)
        return np.where(np.isnan(values), -1, codes), len(levels)

    def levels(self, column: int) -> list[float]:
        """Return a column's distinct values in ascending order.

        A numeric column that holds nothing but 0 or 1 always has both as levels, even if one never occurs.
        """
        values = self.values[:, column].copy()
        levels = distinct_if_at_most_two(values) or np.unique(values[~np.isnan(values)]).tolist()
        return [0.0, 1.0] if not self.columns[column].levels and set(levels) <= {0, 1} else levels

    def describe(self) -> dict[str, Any]:
        """Return the table's source, size and columns, and how it was read, as a dictionary for a report."""
        description: dict[str, Any] = {
            "source": self.source,
            "rows": len(self),
            "missing": int(np.isnan(self.values).sum()),
            "reading": {name: value for name, value in self.reading.items() if name not in ("doubts", "axis_names")},
        }
        if self.image_shape:
            return description | {"image_shape": list(self.image_shape)}
        columns = [{"name": column.name, "role": column.role_or_kind, "kind": column.kind} for column in self.columns]
        return description | {"columns": columns}

    def doubts(self) -> list[str]:
        """Return warnings for the user: what the reader guessed or left out, and levels that look like typos."""
        warnings = [*self.reading.get("doubts", ()), *self.left_out_notes()]
        if self.reading.get("lines"):  # lines of running text may well differ only in case or a full stop
            return warnings
        for column in self.columns:
            first_spellings: dict[str, str] = {}
            for level in column.levels:
                first = first_spellings.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
                if first != level:
                    warnings.append(f"In column '{column.name}', '{first}' and '{level}' count as different levels.")
                    break
        return warnings

    def left_out_notes(self) -> list[str]:
        """Return a list of one sentence that says which lines of the file were left out and why, or [] if none were.

        Long lists of lines are shortened. `reading["left_out"]` has them in full.
        """
        parts = [
            f"{textwrap.shorten(lines, MAX_LINE_LIST_LENGTH, placeholder=' …')} ({why})"
            for why, lines in self.reading.get("left_out", {}).items()
        ]
        return [f"Left out of {self.source}: {'; '.join(parts)}."] if parts else []

    def with_doubt(self, doubt: str) -> Self:
        """Return the table with one more warning for the user about how it was read."""
        return replace(self, reading=self.reading | {"doubts": [*self.reading.get("doubts", ()), doubt]})

    def with_roles(self, roles: Mapping[int, Role]) -> Self:
        columns = (replace(each, role=roles[at]) if at in roles else each for at, each in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    def columns_with(self, *roles: Role) -> list[int]:
        """Return the indices of the columns that have any of these roles, such as "stimulus" or "response"."""
        return [index for index, column in enumerate(self.columns) if column.role in roles]

    def with_cells(self, rows: Any, columns: Any, values: Any) -> Self:
        """Return a copy with `values` assigned to the cells at `[rows, columns]`, which are any NumPy indices."""
        cells = self.values.copy()
        cells[rows, columns] = values
        return replace(self, values=cells)

    def with_column(self, index: int, column: Column) -> Self:
        """Return the table with one column's description replaced, and its cells unchanged."""
        changed = replace(self, columns=(*self.columns[:index], column, *self.columns[index + 1 :]))
        return changed if changed.pixel_count == self.pixel_count else replace(changed, image_shape=None)

    def with_name(self, row: int, name: str) -> Self:
        return replace(self, names=(*self.row_names[:row], name, *self.row_names[row + 1 :]))

    def with_new_rows(self, values: np.ndarray) -> Self:
        """Return the table with these rows appended. If its rows have names, the new ones are given unused numbers."""
        first = max([len(self), *(int(name) for name in self.names if name.isdecimal())]) + 1
        names = (*self.names, *(str(first + row) for row in range(len(values)))) if self.names else ()
        return replace(self, values=np.vstack([self.values, values]), names=names)

    def with_new_column(self, column: Column) -> Self:
        """Return the table with a column appended, all of whose cells are missing."""
        cells = np.column_stack([self.values, np.full(len(self), np.nan)])
        return replace(self, values=cells, columns=(*self.columns, column), image_shape=None)

    def with_labels(self, heading: str, texts: Sequence[str]) -> Self:
        """Return the table with a label column appended, which holds one of `texts` for each row."""
        column, codes = categorical_column(heading, texts)
        return self.with_new_column(replace(column, role="label")).with_cells(slice(None), -1, codes)

    def with_rows(self, kept: np.ndarray) -> Self:
        """Return a table of the rows whose indices are in `kept`, in that order."""
        names = tuple(map(self.names.__getitem__, np.asarray(kept).tolist())) if self.names else ()
        return replace(self, values=self.values[kept], names=names)

    def without_rows(self, rows: Sequence[int] | np.ndarray) -> Self:
        return self.with_rows(np.delete(np.arange(len(self)), rows))

    def with_columns(self, kept: Sequence[int] | np.ndarray) -> Self:
        """Return a table of the columns whose indices are in `kept`, in that order."""
        return replace(self, values=self.values[:, kept], columns=tuple(self.columns[index] for index in kept))

    def without_columns(self, columns: Sequence[int]) -> Self:
        return replace(self.with_columns(np.delete(np.arange(len(self.columns)), columns)), image_shape=None)


def categorical_column(heading: str, texts: Sequence[str]) -> tuple[Column, list[int]]:
    """Return a categorical column for these texts, and each text's index among its levels.

    The levels are in order of first appearance.
    """
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return Column(heading, "categorical", levels=tuple(codes)), [codes[text] for text in texts]


def pixel_names(shape: tuple[int, ...]) -> tuple[str, ...]:
    """Return the column headings for images of this shape: "pixel 1,1" and so on or, in colour, "pixel 1,1 red"."""
    channels = (" red", " green", " blue") if len(shape) == 3 else ("",)
    return tuple(f"pixel {y + 1},{x + 1}{each}" for y in range(shape[0]) for x in range(shape[1]) for each in channels)


def from_images(pixels: np.ndarray, names: Sequence[str] = (), source: str = "the images") -> Table:
    """Return a table with one row for each image. `pixels` is images × height × width and, for colour, × 3."""
    binary = bool(np.isin(pixels[~np.isnan(pixels)], (0, 1)).all())
    columns = tuple(Column(name, categorical_if(binary)) for name in pixel_names(pixels.shape[1:]))
    return Table(pixels.reshape(len(pixels), len(columns)), columns, tuple(names), pixels.shape[1:3], source)


def empty_table() -> Table:
    return Table(np.empty((0, 0)), (), source="no stimuli")


def blank_canvas() -> Table:
    """Return a table with no rows and the columns x and y, each from 0 to 10, for the user to draw points in."""
    span = (0.0, 10.0)
    return Table(np.empty((0, 2)), (Column("x", span=span), Column("y", span=span)), source="your drawing")
