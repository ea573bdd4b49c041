"""A table written out in full, as a script or a study's file holds it. Nothing about it is guessed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, PositiveInt

from cogsim.data.columns import NUMERIC_KINDS, Column, Kind, Role, categorical_if
from cogsim.data.io.report import parsing
from cogsim.data.origin import Origin
from cogsim.data.table import Table, from_images, pixel_names
from cogsim.errors import InputError, validated


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class WrittenColumn(Strict):
    name: str
    kind: Kind | None = None
    discrete: bool = False  # with no kind, it is then categorical
    role: Role = Field("", validation_alias=AliasChoices("role", "purpose"))
    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column) -> "WrittenColumn":
        """A kind that was only inferred must not come back as if it had been declared."""
        said = column.kind_is_declared or column.kind not in ("categorical", "continuous")
        kind = {"kind": column.kind} if said else {"discrete": column.is_categorical}
        return cls.model_validate({"name": column.name, "role": column.role, "levels": column.levels, **kind})

    def column(self) -> Column:
        if self.levels and self.kind in NUMERIC_KINDS:
            raise InputError(f"Column '{self.name}' has levels, so it cannot be {self.kind}.")
        kind = self.kind or categorical_if(self.discrete or bool(self.levels))
        return Column(self.name, kind, self.role, self.levels, kind_is_declared=self.kind is not None)


class Written(Strict):
    source: str = "the data"
    image_shape: tuple[PositiveInt, PositiveInt] | None = None
    columns: list[WrittenColumn] = []  # images need none
    names: list[str] = []
    names_heading: str = ""
    origin: dict[str, Any] = {}  # with a digest, so that it lapses if other cells are put in
    rows: list[list[float | None]]


def written_out(table: Table, gap: float | None = None) -> dict[str, Any]:
    """`gap` stands for a missing cell."""
    columns = list(map(WrittenColumn.of, table.columns))
    usual = table.image_shape and table.columns == as_images(table.values[:, : table.pixel_count], table.image_shape)
    fields = {
        "source": table.source,
        "image_shape": table.image_shape and list(table.image_shape),
        "columns": [] if usual else [column.model_dump(mode="json", exclude_defaults=True) for column in columns],
        "names": list(table.names),
        "names_heading": table.names_heading,
        "origin": table.origin.to_json() | {"digest": table.digest},
        "rows": [[briefly(cell) if cell == cell else gap for cell in row] for row in table.values.tolist()],
    }
    return {key: value for key, value in fields.items() if value}


def briefly(cell: float) -> float:
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell


def as_images(values: np.ndarray, shape: tuple[int, int]) -> tuple[Column, ...]:
    """The columns that images of this size have, or none if these cells are not such images."""
    for picture in (shape, (*shape, 3)):
        if values.shape[1] == np.prod(picture, dtype=float) == len(pixel_names(picture)):
            return from_images(values.reshape(-1, *picture)).columns
    return ()


def from_written(fields: Mapping[str, Any]) -> Table:
    given = validated(Written, fields, "the table")
    if len({len(row) for row in given.rows}) != 1:
        raise InputError(f"The rows of {given.source} must all be equally long.")
    values = np.array(given.rows, dtype=float)
    columns = tuple(each.column() for each in given.columns)
    columns = columns or (as_images(values, given.image_shape) if given.image_shape else ())
    reading = {"row_names": [given.names_heading]} if given.names_heading else {}
    table = Table(values, columns, tuple(given.names), given.image_shape, given.source, reading)
    if given.image_shape and table.pixel_count / np.prod(given.image_shape, dtype=float) not in (1, 3):
        raise InputError(f"The rows of {given.source} do not have as many pixels as its image_shape.")
    for column, cells in zip(columns, values.T, strict=True):
        if column.levels and not np.isin(cells[~np.isnan(cells)], np.arange(len(column.levels))).all():
            raise InputError(f"In {given.source}, column '{column.name}' must hold places in its levels, from 0.")
    if given.origin.get("digest") != table.digest:
        return replace(table, origin=Origin("array"))
    with parsing(f"The origin of {given.source}", "one that cogsim wrote"):
        return replace(table, origin=Origin.from_json(given.origin))
