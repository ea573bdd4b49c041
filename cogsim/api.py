"""The functions that `cogsim` exports."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import models
from cogsim.data.reading import Source, as_table
from cogsim.data.table import Table, nothing
from cogsim.engine.reopening import reopened_from_file
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.engine.storage import project
from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe
from cogsim.files import AnyPath

if TYPE_CHECKING:
    from cogsim.studies.results import Results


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

    A model of text also takes a list of texts, and a prior no data. A repeatable input may be a list of tables.
    """
    declared = models.find(model)
    tables: dict[str, Table] = {}
    for role, given in (inputs or {}).items():
        for each in given if role in declared.repeatable and is_several(given) else [given]:
            tables = declared.with_input(tables, role, as_table(each))
    stimuli = nothing() if data is None else as_table(data, wants_text=declared.takes_text)
    return Run(Setup(declared, stimuli, declared.params.parse(params), tables, seed, chains))


def is_several(given: Any) -> bool:
    """A list of tables or paths, rather than one table's rows."""
    whole = Table | Mapping | str | os.PathLike
    return isinstance(given, list | tuple) and all(isinstance(each, whole) or np.ndim(each) > 1 for each in given)


def study(
    declaration: AnyPath | Mapping[str, Any], *, workers: int | None = None, scheduler: str | None = None
) -> "Results":
    """Carry out a study, from its TOML file or the same as a dict, on every core or on a Dask scheduler's workers."""
    from cogsim.studies.running import run_study
    from cogsim.studies.study import Study

    loaded = Study.load(declaration, Path()) if isinstance(declaration, Mapping) else Study.from_file(declaration)
    return run_study(loaded, workers, scheduler)


def load(path: AnyPath, data: Any = None) -> Run:
    """Resume the run that was on show when a project was saved, or make again the run that a figure shows.

    `data` is what the figure's recipe left out, in any form that `start` takes, or a list of several such tables.
    """
    if embed_recipe.is_figure(Path(path)):
        from cogsim.studies.rebuilding.left_out_data import DataLeftOut, Offered
        from cogsim.studies.rebuilding.rebuild import rebuild

        try:
            rebuilt = rebuild(path, {}, Offered(sources_of(data)))
        except DataLeftOut as problem:
            raise InputError(f"{problem} Give that with cogsim.load(path, data=…).") from None
        if rebuilt.run is None:
            raise InputError(f"{path} shows a study, not one run. Use the command 'cogsim rebuild'.")
        if rebuilt.differing:
            warnings.warn(rebuilt.verdict, stacklevel=2)
        return rebuilt.run
    saved = project.read(path, models.find)
    return reopened_from_file(saved.entries[saved.active], path)


def sources_of(data: Any) -> list[Source]:
    if data is None:
        return []
    if isinstance(data, list | tuple) and all(isinstance(each, str) and not os.access(each, os.F_OK) for each in data):
        return [Source.of(as_table(data, wants_text=True))]  # documents or utterances, rather than paths
    return list(map(Source.of, data if is_several(data) else [data]))
