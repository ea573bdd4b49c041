"""A table of stimuli, one row an item. A set of images is a table with one column a pixel."""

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

from cogsim.data.columns import Column, Role, at_most_two, categorical_if
from cogsim.data.headings import LABELS
from cogsim.data.origin import Origin
from cogsim.errors import InputError

LONGEST_LIST_OF_LINES = 80  # characters


@dataclass(frozen=True, eq=False)
class Table:
    """Never changed in place: every edit returns a new table, which is what makes undo simple."""

    values: np.ndarray  # rows × columns; NaN is missing
    columns: tuple[Column, ...]
    names: tuple[str, ...] = ()  # empty where the rows are only numbered
    image_shape: tuple[int, int] | None = None
    source: str = "the data"
    reading: dict[str, Any] = field(default_factory=dict)  # how the file was understood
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
        """SHA-256 of the cells, headings, row names and levels, by which a recipe names a table that it leaves out."""
        texts = json.dumps([len(self), self.names, [(column.name, column.levels) for column in self.columns]])
        cells = np.where(np.isnan(self.values), np.inf, self.values + 0.0)  # with one kind of NaN, and no -0
        return hashlib.sha256(texts.encode() + cells.astype("<f8").tobytes()).hexdigest()

    @cached_property
    def row_names(self) -> tuple[str, ...]:
        return self.names or tuple(str(row + 1) for row in range(len(self)))

    @cached_property
    def named(self) -> Self:
        """With rows that keep their names, or their numbers, when they are moved."""
        return replace(self, names=self.row_names)

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def pixel_count(self) -> int:
        """Images may have a label after their pixels."""
        last = self.columns[-1] if self.columns else Column("")
        headed = last.is_categorical and last.name.lower() in LABELS
        return len(self.columns) - bool(last.role == "label" or last.levels or headed)

    @cached_property
    def picture_shape(self) -> tuple[int, int] | None:
        """How to show a row as an image: as read, as cogsim names pixels, or square where the columns are numbered."""
        if self.image_shape or self.pixel_count < 2:
            return self.image_shape
        names, side = self.column_names[: self.pixel_count], math.isqrt(self.pixel_count)
        if last := re.fullmatch(r"pixel (\d{1,9}),(\d{1,9})( blue)?", names[-1]):
            shape = int(last[1]), int(last[2]), *(3,) * bool(last[3])
            return (shape[0], shape[1]) if math.prod(shape) == len(names) and names == pixel_names(shape) else None
        numbered = side >= 4 and side * side == len(names) and len({re.sub(r"\d+", "0", name) for name in names}) == 1
        return (side, side) if numbered else None

    def as_pictures(self, rows: np.ndarray) -> np.ndarray:
        """With the last axis turned into height × width and, for colour, × 3."""
        shape = self.picture_shape or (1, self.pixel_count)
        return rows[..., : self.pixel_count].reshape(*rows.shape[:-1], *shape, *(3,) * self.in_colour)

    @property
    def in_colour(self) -> bool:
        return self.picture_shape is not None and self.pixel_count == 3 * math.prod(self.picture_shape)

    @property
    def label(self) -> int | None:
        """The first column with that role."""
        return next((index for index, column in enumerate(self.columns) if column.role == "label"), None)

    @property
    def names_heading(self) -> str:
        """Of the file's one column that names the rows, if it had one."""
        headings = self.reading.get("row_names")
        return headings[0] if self.names and isinstance(headings, list) and len(headings) == 1 else ""

    def with_names_as_column(self) -> Self:
        """A few texts that all differ pass for names, even where a model knows their heading."""
        if self.names_heading in self.column_names:
            return self
        column, codes = coded_texts(self.names_heading, self.names)
        return self.with_new_column(column).with_cells(slice(None), -1, codes)

    def labelled(self) -> Self:
        """For a model that needs a label: failing that role, a last column that is categorical, or headed as one."""
        last = self.columns[-1] if self.columns else Column("")
        if self.label is not None or last.role == "stimulus":
            return self
        if not (last.is_categorical or last.name.lower() in LABELS):
            return self
        return self.with_column(len(self.columns) - 1, last.as_label())

    def item(self, row: int, noun: str = "item") -> str:
        """What to call a row in a sentence."""
        name = self.row_names[row]
        return f"{noun} {name}" if name.isdigit() else name

    def cell_name(self, row: int, column: int) -> str:
        return f"In {self.source}, row {self.row_names[row]} of column '{self.columns[column].name}'"

    def text(self, row: int, column: int) -> str:
        return self.columns[column].text(self.values[row, column])

    def refuse(self, wrong: np.ndarray, but: str) -> None:
        """Name the first of the cells that `wrong` marks, if there is one."""
        for row, column in np.argwhere(wrong)[:1]:
            holds = f"holds {text}" if (text := self.text(row, column)) else "is empty"
            raise InputError(f"{self.cell_name(row, column)} {holds}, but {but}.")

    def numbers(self, model: str) -> np.ndarray:
        """The cells, for a model that takes only numbers."""
        for index, column in enumerate(self.columns):
            if column.levels and len(filled := np.flatnonzero(~np.isnan(self.values[:, index]))):
                raise InputError(
                    f"{self.cell_name(filled[0], index)} holds '{self.text(filled[0], index)}', but {model} needs "
                    f"numbers. Remove the column, or give it the role 'ignore'."
                )
        return self.values

    def codes(self, column: int) -> tuple[np.ndarray, int]:
        """Each row's level (-1 if missing) and the number of levels."""
        values, levels = self.values[:, column].copy(), self.levels(column)
        codes = values == levels[1] if len(levels) == 2 else np.searchsorted(levels, values)
        return np.where(np.isnan(values), -1, codes), len(levels)

    def levels(self, column: int) -> list[float]:
        """The values that occur, or 0 and 1."""
        values = self.values[:, column].copy()
        levels = at_most_two(values) or np.unique(values[~np.isnan(values)]).tolist()
        return [0.0, 1.0] if not self.columns[column].levels and set(levels) <= {0, 1} else levels

    def describe(self) -> dict[str, Any]:
        """How the data were read, for reports."""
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
        """What was guessed or left out in reading, and what was taken as it stands but looks like a slip."""
        said = [*self.reading.get("doubts", ()), *self.left_out_in_words()]
        for column in () if self.reading.get("lines") else self.columns:
            alike: dict[str, str] = {}
            for level in column.levels:
                first = alike.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
                if first != level:
                    said.append(f"In column '{column.name}', '{first}' and '{level}' count as different levels.")
                    break
        return said

    def left_out_in_words(self) -> list[str]:
        """One sentence, if any lines of the file were left out. The reading itself lists them all."""
        parts = [
            f"{textwrap.shorten(lines, LONGEST_LIST_OF_LINES, placeholder=' …')} ({why})"
            for why, lines in self.reading.get("left_out", {}).items()
        ]
        return [f"Left out of {self.source}: {'; '.join(parts)}."] if parts else []

    def with_doubt(self, doubt: str) -> Self:
        return replace(self, reading=self.reading | {"doubts": [*self.reading.get("doubts", ()), doubt]})

    def with_roles(self, roles: Mapping[int, Role]) -> Self:
        columns = (replace(each, role=roles[at]) if at in roles else each for at, each in enumerate(self.columns))
        return replace(self, columns=tuple(columns))

    def columns_with(self, *roles: Role) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.role in roles]

    def with_cells(self, rows: Any, columns: Any, values: Any) -> Self:
        cells = self.values.copy()
        cells[rows, columns] = values
        return replace(self, values=cells)

    def with_column(self, index: int, column: Column) -> Self:
        changed = replace(self, columns=(*self.columns[:index], column, *self.columns[index + 1 :]))
        return changed if changed.pixel_count == self.pixel_count else replace(changed, image_shape=None)

    def with_name(self, row: int, name: str) -> Self:
        return replace(self, names=(*self.row_names[:row], name, *self.row_names[row + 1 :]))

    def with_new_rows(self, values: np.ndarray) -> Self:
        first = max([len(self), *(int(name) for name in self.names if name.isdecimal())]) + 1
        names = (*self.names, *(str(first + row) for row in range(len(values)))) if self.names else ()
        return replace(self, values=np.vstack([self.values, values]), names=names)

    def with_new_column(self, column: Column) -> Self:
        cells = np.column_stack([self.values, np.full(len(self), np.nan)])
        return replace(self, values=cells, columns=(*self.columns, column), image_shape=None)

    def with_labels(self, heading: str, texts: Sequence[str]) -> Self:
        column, codes = coded_texts(heading, texts)
        return self.with_new_column(replace(column, role="label")).with_cells(slice(None), -1, codes)

    def with_rows(self, kept: np.ndarray) -> Self:
        names = tuple(map(self.names.__getitem__, np.asarray(kept).tolist())) if self.names else ()
        return replace(self, values=self.values[kept], names=names)

    def without_rows(self, rows: Sequence[int] | np.ndarray) -> Self:
        return self.with_rows(np.delete(np.arange(len(self)), rows))

    def with_columns(self, kept: Sequence[int] | np.ndarray) -> Self:
        return replace(self, values=self.values[:, kept], columns=tuple(self.columns[index] for index in kept))

    def without_columns(self, columns: Sequence[int]) -> Self:
        return replace(self.with_columns(np.delete(np.arange(len(self.columns)), columns)), image_shape=None)


def coded_texts(heading: str, texts: Sequence[str]) -> tuple[Column, list[int]]:
    """A column whose levels go by first appearance, and its cells."""
    codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    return Column(heading, "categorical", levels=tuple(codes)), [codes[text] for text in texts]


def pixel_names(shape: tuple[int, ...]) -> tuple[str, ...]:
    channels = (" red", " green", " blue") if len(shape) == 3 else ("",)
    return tuple(f"pixel {y + 1},{x + 1}{each}" for y in range(shape[0]) for x in range(shape[1]) for each in channels)


def from_images(pixels: np.ndarray, names: Sequence[str] = (), source: str = "the images") -> Table:
    """`pixels` is images × height × width and, for colour, × 3."""
    binary = bool(np.isin(pixels[~np.isnan(pixels)], (0, 1)).all())
    columns = tuple(Column(name, categorical_if(binary)) for name in pixel_names(pixels.shape[1:]))
    return Table(pixels.reshape(len(pixels), len(columns)), columns, tuple(names), pixels.shape[1:3], source)


def nothing() -> Table:
    return Table(np.empty((0, 0)), (), source="no stimuli")


def blank_canvas() -> Table:
    span = (0.0, 10.0)
    return Table(np.empty((0, 2)), (Column("x", span=span), Column("y", span=span)), source="your drawing")
