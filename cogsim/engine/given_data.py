"""Turning the data that a program gives to a model, such as arrays and paths, into tables."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from cogsim.data.reading import as_table
from cogsim.data.table import Table, empty_table
from cogsim.engine.protocol import Model


def stimuli_from(model: Model, data: Any) -> Table:
    """Return `data` as the model's stimuli. None gives an empty table, for a model that only draws from a prior."""
    return empty_table() if data is None else as_table(data, wants_text=model.takes_text)


def inputs_from(model: Model, inputs: Mapping[str, Any]) -> dict[str, Table]:
    """Return the model's further inputs as tables. One that the model accepts several times may be a list."""
    tables: dict[str, Table] = {}
    for role, given in inputs.items():
        sources = given if role in model.repeatable and is_list_of_tables(given) else [given]
        for source in sources:
            tables = model.with_input(tables, role, as_table(source))
    return tables


def is_list_of_tables(given: Any) -> bool:
    """True if `given` is a list of several tables or paths, rather than the rows of one table."""
    table_or_path = Table | Mapping | str | os.PathLike
    return isinstance(given, list | tuple) and all(
        isinstance(each, table_or_path) or np.ndim(each) > 1 for each in given
    )
