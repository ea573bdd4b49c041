"""A study of kind "fit", which fits every model to each participant or to the whole group, and compares the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

from cogsim.errors import InputError, plural, quoted_list
from cogsim.fitting import predictive_checks
from cogsim.fitting.fit_record import Fit
from cogsim.fitting.priors import ResponseScale
from cogsim.fitting.problem import FittingProblem
from cogsim.fitting.responses import Session
from cogsim.fitting.search_space import SearchSpace
from cogsim.studies.fits import fit_comparison, fit_figures, fit_tables
from cogsim.studies.fits.fit_notes import note_on_predictions, warnings_on_fits
from cogsim.studies.fits.fitted_participant import FittedCell, FittedCells
from cogsim.studies.fits.fitting_work import (
    batches_of,
    checked_search_spaces,
    count_free_numbers,
    fits_in,
    fitter_of,
    scale_of_responses,
)
from cogsim.studies.fits.participants import WHOLE_GROUP, predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered_names
from cogsim.studies.study import Study
from cogsim.studies.tidy import Tidy, tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class FitPlan:
    """The work of fitting every model to every *subject*: a participant, or the group if it is fitted as one."""

    study: Study
    subjects: Mapping[str, Sequence[Session]]  # each subject's sessions
    notes: Sequence[str]  # on how the table of responses was read
    scale: ResponseScale
    spaces: Mapping[str, SearchSpace]  # each model's free numbers

    @classmethod
    def of(cls, study: Study) -> "FitPlan":
        """Plan a study's fits, after checking that its responses suit its models."""
        if not study.declared.responses.data:
            raise InputError("A fit needs a table of responses: give 'data' under [responses].")
        subjects, notes = subjects_in(study)
        first, scale = next(iter(subjects.values())), scale_of_responses(study)
        return cls(study, subjects, notes, scale, checked_search_spaces(study, first, len(subjects), scale))

    @cached_property
    def cells(self) -> list[tuple[str, str]]:
        """The fits to be made, each as the name of a participant (or "all" for the group) and the name of a model."""
        return list(product(self.subjects, self.study.declared.models))

    @cached_property
    def pieces(self) -> list[tuple[tuple[str, ...], str]]:
        """Each piece of work fits one model to some subjects. The first model's pieces also fit the baseline."""
        declared = self.study.declared
        return list(product(batches_of(list(self.subjects), declared.method), declared.models))

    def cost_group(self, piece: tuple[tuple[str, ...], str]) -> str:
        return piece[1]

    def compute(self, piece: tuple[tuple[str, ...], str]) -> dict[str, Any]:
        names, model = piece

        def problem_of(name: str) -> FittingProblem:
            predictor = predictor_of(self.study, model, self.subjects[name])
            return FittingProblem.of(predictor, predictor.observed())

        fitter = fitter_of(self.study, model, self.scale, with_baseline=model == self.pieces[0][1])
        return fitter.fit([partial(problem_of, name) for name in names])

    def output_names(self) -> OutputNames:
        declared = self.study.declared
        tables = ["fits", "parameters", "checks", "baseline", "trials"]
        figures = ["check", "calibration", *numbered_names("parameter", count_free_numbers(self.spaces))]
        splits = {label for own in self.subjects.values() for session in own for label in session.split_labels}
        figures += numbered_names("split-check", len(splits))
        if declared.method != "ml":
            tables += ["draws", "group"] if declared.method == "hierarchical" else ["draws"]
        if len(declared.models) > 1:
            return OutputNames([*tables, "comparison", "selection"], [*figures, *fit_comparison.CRITERIA, "selection"])
        return OutputNames(tables, figures)

    def results(self, done: Sequence[Any]) -> Results:
        """Make the study's tables, figures and notes from what each piece of work returned."""
        outcomes: dict[tuple[str, str], Fit | Failure] = {}
        group = []
        for (names, model), outcome in zip(self.pieces, done, strict=True):
            outcomes |= {(name, model): fit for name, fit in zip(names, fits_in(outcome, len(names)), strict=True)}
            if not isinstance(outcome, Failure):
                group += [{"model": model} | row for row in outcome.get("group", ())]
        fits, failures = [], []
        for cell, (subject, model) in enumerate(self.cells, 1):
            keys, outcome = {"cell": cell, "participant": subject, "model": model}, outcomes[subject, model]
            if isinstance(outcome, Failure):
                failures.append(keys | {"error": outcome.message})
            else:
                fits.append(keys | outcome)
        tables = self._tables(fits, group)
        verdict = fit_comparison.verdict(tables)
        notes = [*filter(None, [verdict]), *warnings_on_fits(fits), *self.notes, *note_on_predictions(fits)]
        if failures:
            if "comparison" in tables:
                notes.append("The comparison leaves out any participant for whom some model's fit failed.")
            whose = list(dict.fromkeys(str(each["participant"]) for each in failures))
            notes.append(
                f"{plural(len(failures), 'fit')} failed, of {quoted_list(whose)}. The first: {failures[0]['error']}"
            )
        cells = [
            FittedCell(
                model,
                self.subjects[who],
                outcomes[who, model],
                partial(predictor_of, self.study, model, self.subjects[who]),
            )
            for who, model in self.cells
        ]
        runs, sweeps = FittedCells(self.study, cells), self.study.declared.sweeps
        is_named = self.study.declared.name_participants or list(self.subjects) == [WHOLE_GROUP]
        labels = {subject: subject if is_named else str(number) for number, subject in enumerate(self.subjects, 1)}
        figures = fit_figures.draw_fit_figures(tables, labels, self.study.declared)
        return Results(tables, figures, failures, runs.setup_of, len(cells), sweeps, notes, fitted_runs=runs)

    def _tables(self, fits: Sequence[Fit], group: Sequence[Mapping[str, Any]]) -> dict[str, Tidy]:
        """Return the tables that have any rows, in the order in which they are shown."""
        tables = {
            "comparison": tidy(fit_comparison.compare_models(fits)),
            "selection": tidy(fit_comparison.selection_rows(fits, self.study.declared.selection_prior)),
            "group": tidy(group),
            "fits": tidy(map(fit_tables.summarise_fit, fits)),
            "parameters": tidy(row for fit in fits for row in fit_tables.parameter_rows(fit)),
            "baseline": tidy(fit_comparison.compare_with_baseline(fits)),
            "checks": tidy(predictive_checks.pool_checks(fits)),
            "trials": fit_tables.trials_table(fits),
            "draws": fit_tables.draws_table(fits),
        }
        return {name: table for name, table in tables.items() if table or name in ("fits", "parameters", "checks")}
