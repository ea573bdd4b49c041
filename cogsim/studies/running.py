"""Running a study: dividing it into independent jobs, having them computed, and gathering their results."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from platformdirs import user_state_path

from cogsim import compiled
from cogsim.analysis.blas import on_one_thread
from cogsim.engine.convergence import MAX_RHAT, RHAT_COLUMN, caveat_for, chains_disagree, largest_rhat
from cogsim.engine.exported import exported
from cogsim.engine.scenes import with_caveat
from cogsim.engine.setup import checked_integer
from cogsim.engine.storage import recipe
from cogsim.engine.storage.result_sums import ResultSums, sums_of
from cogsim.errors import InputError, plural, quoted_list
from cogsim.figures.composition import composition_of_views
from cogsim.studies.comparison import Comparison
from cogsim.studies.figure_sources import StudyFigures
from cogsim.studies.fits.fit_study import FitPlan
from cogsim.studies.fits.recovery import Recovery
from cogsim.studies.methods_paragraph import describe_study
from cogsim.studies.results import UNPRINTED_TABLES, OutputNames, Results
from cogsim.studies.simulation import Simulation
from cogsim.studies.study import Study
from cogsim.studies.workers import WorkPlan, compute_pieces

MAX_WORKERS = 256


class StudyPlan(WorkPlan, Protocol):
    """The work of one kind of study: its independent jobs (`pieces`), and how to turn what they return into results."""

    def output_names(self) -> OutputNames:
        """Return the names of all the tables and figures that the results might have, without doing the work."""

    def results(self, done: Sequence[Any]) -> Results:
        """Make the tables and figures from `done`, which holds each job's result or Failure, in order."""


MAX_CELLS_NAMED = 12  # in a note
PLANNERS: dict[str, Callable[[Study], StudyPlan]] = {
    "simulate": Simulation.of,
    "fit": FitPlan.of,
    "recover": Recovery.of,
    "compare": Comparison.of,
}


def run_study(
    study: Study,
    workers: int | None = None,
    scheduler: str | None = None,
    before_work: Callable[[OutputNames], object] | None = None,
) -> Results:
    """Run a study on `workers` local processes, or on a Dask scheduler's workers.

    By default it begins in this process, and moves to a process for each core if it turns out to be long.

    `before_work` is called first with the names of the possible outputs, and may raise an error to stop the study. If
    every fit or combination of settings fails, the fault is taken to be the study's, and an InputError is raised.
    """
    plan = PLANNERS[study.declared.kind](study)
    count = None if workers is None else checked_integer("workers", workers, 1, MAX_WORKERS)
    if before_work:
        before_work(plan.output_names())
    return results_of(study, plan, compute_pieces(plan, count, scheduler, journal_path(study)))


@on_one_thread()
def results_of(study: Study, plan: StudyPlan, done: Sequence[Any]) -> Results:
    """Return a study's results from what its jobs returned (`done`).

    It adds the methods paragraph, the notes, and the record from which each figure can be made again.
    """
    results = plan.results(done)
    if results.failures and not any(results.tables.values()):
        raise InputError(f"Every cell of the study failed. The first: {results.failures[0]['error']}")

    def with_participants_named(named: bool) -> Results:
        assert isinstance(plan, FitPlan)
        changed = replace(study, declared=study.declared.model_copy(update={"name_participants": named}))
        return results_of(changed, replace(plan, study=changed), done)

    caveat = caveat_for(largest_rhat(results.rhat_by_cell.values()))
    with_caveats = {name: with_caveat(figure, caveat) for name, figure in results.figures.items()}
    source = StudyFigures(study, with_caveats, study_result_sums(results))
    figures = {name: exported(composition_of_views(source, [name])) for name in with_caveats}
    doubts = [
        doubt for key, table in study.tables.items() if key != study.declared.responses.data for doubt in table.doubts()
    ]
    verdicts = int(results.has_verdict)
    return replace(
        results,
        figures=figures,
        source=source,
        files=study.files,
        with_participants_named=with_participants_named
        if isinstance(plan, FitPlan) and len(plan.subjects) > 1
        else None,
        title=study.declared.title,
        methods=describe_study(study, results),
        notes=[
            *results.notes[:verdicts],
            *convergence_notes(study, results),
            *results.notes[verdicts:],
            *dict.fromkeys(doubts),
        ],
    )


def convergence_notes(study: Study, results: Results) -> list[str]:
    """Return a note that names the cells whose Markov chains disagree, if there are any."""
    cells = [str(cell) for cell, rhat in sorted(results.rhat_by_cell.items()) if chains_disagree(rhat)]
    if not cells:
        return []
    listed = ", ".join(cells[:MAX_CELLS_NAMED]) + (", …" if len(cells) > MAX_CELLS_NAMED else "")
    where = f"{plural(len(cells), 'cell')} ({listed})"
    if fits := results.tables.get("fits"):
        models = [model for cell, model in zip(fits["cell"], fits["model"], strict=True) if str(cell) in cells]
        where = f"{plural(len(cells), 'fit')} of {quoted_list(list(dict.fromkeys(models)))}"
    return [
        f"The chains had not converged in {where}: R-hat is above {MAX_RHAT}, as the "
        f"column '{RHAT_COLUMN}' shows. Raise {'sweeps' if study.declared.method == 'ml' else 'draws'}."
    ]


def study_result_sums(results: Results) -> ResultSums:
    """Return a few sums of each numeric column of the tables, against which a rebuilt study can be checked."""
    return {
        f"{name}: {heading}": sums_of(column)
        for name, table in results.tables.items()
        for heading, column in table.items()
        if name not in UNPRINTED_TABLES and heading != RHAT_COLUMN and any(isinstance(cell, float) for cell in column)
    }


def journal_path(study: Study) -> Path:
    """Return the path of the file in which a study's finished jobs are recorded, so that it can resume if interrupted.

    Its name is a hash of all that the results depend on, so that only the very same study resumes from it.
    """
    packed = io.BytesIO()
    compiled_version = compiled.cache_location.cache_folder().name
    recipe.RECIPE_ARCHIVE.pack(packed, study.to_json(recipe.write_whole_table) | {"kernels": compiled_version})
    digest = hashlib.sha256(packed.getvalue()).hexdigest()[:24]
    return user_state_path("cogsim", appauthor=False) / "studies" / f"{digest}.jsonl"
