"""The functions that `cogsim` exports."""

from collections.abc import Mapping
from typing import Any

from cogsim import models
from cogsim.data.reading import as_table
from cogsim.data.table import nothing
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

    A prior on its own takes no data.
    """
    declared = models.find(model)
    tables = {role: as_table(table) for role, table in (inputs or {}).items()}
    return Run(
        Setup(
            declared, nothing() if data is None else as_table(data), declared.params.parse(params), tables, seed, chains
        )
    )


def load(path: AnyPath) -> Run:
    """Resume a project's run where it was saved. Of several, it is the one that was on show."""
    saved = project.read(path, models.find)
    return Run.from_file(saved.entries[saved.active], path)
