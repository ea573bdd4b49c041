"""From a study to its results."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from platformdirs import user_state_path

from cogsim import kernels
from cogsim.engine import recipe
from cogsim.engine.project import table_to_json
from cogsim.engine.setup import whole
from cogsim.errors import InputError
from cogsim.studies.comparison import Comparison
from cogsim.studies.fits import Fits
from cogsim.studies.methods import methods
from cogsim.studies.recovery import Recovery
from cogsim.studies.results import UNPRINTED, Results
from cogsim.studies.simulation import Simulation
from cogsim.studies.study import Study
from cogsim.studies.workers import Plan, carried_out, cores

MOST_WORKERS = 256


class Planned(Plan, Protocol):
    def results(self, done: Sequence[Any]) -> Results: ...


KINDS: dict[str, Callable[[Study], Planned]] = {
    "simulate": Simulation.of,
    "fit": Fits.of,
    "recover": Recovery.of,
    "compare": Comparison.of,
}


def run_study(study: Study, workers: int | None = None, scheduler: str | None = None) -> Results:
    """If every cell fails, the fault is the study's, and is raised."""
    plan = KINDS[study.declared.kind](study)
    count = cores() if workers is None else whole("workers", workers, 1, MOST_WORKERS)
    results = plan.results(carried_out(plan, count, scheduler, journal_of(study)))
    if results.failures and not any(results.tables.values()):
        raise InputError(f"Every cell of the study failed. The first: {results.failures[0]['error']}")

    def recipe_of(names: Sequence[str], columns: int) -> recipe.Packer:
        layout = {"views": list(names), "columns": columns}
        # How the responses were read names columns, files and people that the figure does not use.
        tables = {
            key: replace(each, reading={}) for key, each in study.tables.items() if key == study.declared.responses.data
        }
        shared = replace(study, tables={**study.tables, **tables})
        return recipe.packer(lambda how: shared.to_json(how) | {"layout": layout, "results": sketches_of(results)})

    figures = {name: replace(figure, recipe=recipe_of([name], 0)) for name, figure in results.figures.items()}
    doubts = [
        doubt for key, table in study.tables.items() if key != study.declared.responses.data for doubt in table.doubts()
    ]
    return replace(
        results,
        figures=figures,
        recipe_of=recipe_of,
        title=study.declared.title,
        methods=methods(study, results),
        notes=[*results.notes, *dict.fromkeys(doubts)],
    )


def sketches_of(results: Results) -> recipe.Sketches:
    return {
        f"{name}: {heading}": recipe.sketch(column)
        for name, table in results.tables.items()
        for heading, column in table.items()
        if name not in UNPRINTED and any(isinstance(cell, float) for cell in column)
    }


def journal_of(study: Study) -> Path:
    """Named after all that the results depend on, so that only the very same study resumes from it."""
    packed = io.BytesIO()
    recipe.RECIPE.pack(packed, study.to_json(table_to_json) | {"kernels": kernels.cache_folder().name})
    return (
        user_state_path("cogsim", appauthor=False)
        / "studies"
        / f"{hashlib.sha256(packed.getvalue()).hexdigest()[:24]}.jsonl"
    )
