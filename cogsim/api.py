"""The functions that `cogsim` exports."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from cogsim import models
from cogsim.data.reading import as_table
from cogsim.data.table import Table, nothing
from cogsim.engine import project
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.files import AnyPath


def start(
    model: str,
    data: Any = None,
    *,
    seed: int = 1,
    chains: int = 4,
    inputs: Mapping[str, Any] | None = None,
    **params: Any,
) -> Run:
    """Start a run. `data`, and each further input, is what `read` returns, an array, a DataFrame or a path.

    A prior on its own takes no data. An input that can be repeated may be a list of them.
    """
    declared = models.find(model)
    tables: dict[str, Table] = {}
    for role, given in (inputs or {}).items():
        for each in given if role in declared.repeatable and is_several(given) else [given]:
            tables = declared.with_input(tables, role, as_table(each))
    return Run(
        Setup(
            declared, nothing() if data is None else as_table(data), declared.params.parse(params), tables, seed, chains
        )
    )


def is_several(given: Any) -> bool:
    """A list of tables or paths, rather than one table's rows."""
    whole = Table | str | os.PathLike
    return isinstance(given, list | tuple) and all(isinstance(each, whole) or np.ndim(each) > 1 for each in given)


def load(path: AnyPath) -> Run:
    """Resume a project's run where it was saved. Of several, it is the one that was on show."""
    saved = project.read(path, models.find)
    return Run.from_file(saved.entries[saved.active], path)
