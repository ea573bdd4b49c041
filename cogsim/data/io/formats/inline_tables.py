"""Inline tables, which a script or a study's file spells out in full. Nothing about them has to be guessed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat, PositiveInt

from cogsim.data.columns import NUMERIC_KINDS, Column, Kind, Role, categorical_if
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.origin import Origin
from cogsim.data.table import Table, from_images, pixel_names
from cogsim.errors import InputError, validated


class InlineSchema(BaseModel):
    """The base of the schemas for inline tables, which are immutable and refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class InlineColumn(InlineSchema):
    """The schema for one column's description in an inline table."""

    name: str
    kind: Kind | None = None
    discrete: bool = False  # if true and no kind is given, the column is categorical
    role: Role = Field("", validation_alias=AliasChoices("role", "purpose"))
    levels: tuple[str, ...] = ()
    span: tuple[FiniteFloat, FiniteFloat] | None = None

    @classmethod
    def of(cls, column: Column) -> "InlineColumn":
        """Return a column's description in the form that a script or a study's file spells out.

        If the column was only inferred to be categorical or continuous, that is written as the flag `discrete` instead
        of `kind`, so that it is not read back as if the user had declared it.
        """
        is_explicit = column.kind_is_declared or column.kind not in ("categorical", "continuous")
        kind = {"kind": column.kind} if is_explicit else {"discrete": column.is_categorical}
        fields = {"name": column.name, "role": column.role, "levels": column.levels, "span": column.span}
        return cls.model_validate(fields | kind)

    def column(self) -> Column:
        if self.levels and self.kind in NUMERIC_KINDS:
            raise InputError(f"Column '{self.name}' has levels, so it cannot be {self.kind}.")
        if self.span and self.span[0] >= self.span[1]:
            raise InputError(f"The span of column '{self.name}' must have its lower end first.")
        kind = self.kind or categorical_if(self.discrete or bool(self.levels))
        return Column(self.name, kind, self.role, self.levels, span=self.span, kind_is_declared=self.kind is not None)


class InlineTable(InlineSchema):
    """The schema for an inline table. In `rows`, None is a missing cell, and a text is its index among the levels."""

    source: str = "the data"
    image_shape: tuple[PositiveInt, PositiveInt] | None = None
    columns: list[InlineColumn] = []  # images need none
    names: list[str] = []
    names_heading: str = ""
    origin: dict[str, Any] = {}  # includes the table's digest, so that the origin is ignored if the table is edited
    rows: list[list[float | None]]


def to_inline_table(table: Table, missing: float | None = None) -> dict[str, Any]:
    """Return a table as a dictionary of plain values for a script or a study's file, with `missing` for
    missing cells.
    """
    columns = list(map(InlineColumn.of, table.columns))
    pixels = table.values[:, : table.pixel_count]
    is_plain_images = table.image_shape and table.columns == image_columns(pixels, table.image_shape)
    if is_plain_images:  # their columns follow from image_shape
        columns = []
    fields = {
        "source": table.source,
        "image_shape": table.image_shape and list(table.image_shape),
        "columns": [column.model_dump(mode="json", exclude_defaults=True) for column in columns],
        "names": list(table.names),
        "names_heading": table.names_heading,
        "origin": table.origin.to_json() | {"digest": table.digest},
        "rows": [[int_if_whole(cell) if cell == cell else missing for cell in row] for row in table.values.tolist()],
    }
    return {key: value for key, value in fields.items() if value}


def int_if_whole(cell: float) -> float:
    """Return a whole number as an int, so that it is written without ".0", and any other number unchanged."""
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell


def image_columns(values: np.ndarray, shape: tuple[int, int]) -> tuple[Column, ...]:
    """Return the pixel columns for `values` as grey or colour images of this shape, or () if the sizes do not match."""
    for picture in (shape, (*shape, 3)):
        if values.shape[1] == np.prod(picture, dtype=float) == len(pixel_names(picture)):
            return from_images(values.reshape(-1, *picture)).columns
    return ()


def from_inline_table(fields: Mapping[str, Any]) -> Table:
    """Validate a dictionary such as `to_inline_table` returns, and make a table from it."""
    given = validated(InlineTable, fields, "the table")
    if len({len(row) for row in given.rows}) != 1:
        raise InputError(f"The rows of {given.source} must all be equally long.")
    values = np.array(given.rows, dtype=float)
    columns = tuple(each.column() for each in given.columns)
    if not columns and given.image_shape:
        columns = image_columns(values, given.image_shape)
    reading = {"row_names": [given.names_heading]} if given.names_heading else {}
    table = Table(values, columns, tuple(given.names), given.image_shape, given.source, reading)
    if given.image_shape and table.pixel_count / np.prod(given.image_shape, dtype=float) not in (1, 3):
        raise InputError(f"The rows of {given.source} do not have as many pixels as its image_shape.")
    for column, cells in zip(columns, values.T, strict=True):
        if column.levels and not np.isin(cells[~np.isnan(cells)], np.arange(len(column.levels))).all():
            raise InputError(f"In {given.source}, column '{column.name}' must hold places in its levels, from 0.")
    if given.origin.get("digest") != table.digest:
        return replace(table, origin=Origin("array"))
    with translating_parse_errors(f"The origin of {given.source}", "one that cogsim wrote"):
        return replace(table, origin=Origin.from_json(given.origin))
