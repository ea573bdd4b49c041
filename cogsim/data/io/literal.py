"""A table written out in full, as a script or a study's file holds it. Nothing about it is guessed."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt

from cogsim.data.table import Column, Table, from_images, pixel_names
from cogsim.errors import InputError, validated


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class WrittenColumn(Strict):
    name: str
    discrete: bool = False
    purpose: Literal["", "label", "outcome"] = ""
    levels: tuple[str, ...] = ()


class Written(Strict):
    source: str = "the data"
    image_shape: tuple[PositiveInt, PositiveInt] | None = None
    columns: list[WrittenColumn] = []  # images need none
    names: list[str] = []
    names_heading: str = ""
    rows: list[list[float | None]]


def written_out(table: Table, gap: float | None = None) -> dict[str, Any]:
    """`gap` stands for a missing cell."""
    columns = [
        WrittenColumn(name=c.name, discrete=c.discrete, purpose=c.purpose, levels=c.levels) for c in table.columns
    ]
    usual = table.image_shape and table.columns == as_images(table.values[:, : table.pixel_count], table.image_shape)
    fields = {
        "source": table.source,
        "image_shape": table.image_shape and list(table.image_shape),
        "columns": [] if usual else [column.model_dump(mode="json", exclude_defaults=True) for column in columns],
        "names": list(table.names),
        "names_heading": table.names_heading,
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
    columns = tuple(Column(c.name, c.discrete or bool(c.levels), c.purpose, c.levels) for c in given.columns)
    columns = columns or (as_images(values, given.image_shape) if given.image_shape else ())
    reading = {"row_names": [given.names_heading]} if given.names_heading else {}
    table = Table(values, columns, tuple(given.names), given.image_shape, given.source, reading)
    if given.image_shape and table.pixel_count / np.prod(given.image_shape, dtype=float) not in (1, 3):
        raise InputError(f"The rows of {given.source} do not have as many pixels as its image_shape.")
    for column, cells in zip(columns, values.T, strict=True):
        if column.levels and not np.isin(cells[~np.isnan(cells)], np.arange(len(column.levels))).all():
            raise InputError(f"In {given.source}, column '{column.name}' must hold places in its levels, from 0.")
    return table
