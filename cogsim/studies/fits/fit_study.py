"""A study of kind "fit", which fits every model to each participant or to the whole group, and compares the models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from cogsim.engine.setup import Setup
from cogsim.errors import InputError, plural, quoted_list
from cogsim.fitting import predictive_checks
from cogsim.fitting.maximum_likelihood import fit_responses
from cogsim.fitting.responses import Session
from cogsim.studies.fits import fit_figures
from cogsim.studies.fits.fit_tables import (
    CRITERIA,
    compare_models,
    notes_on_fits,
    parameter_rows,
    summarise_fit,
    verdict,
)
from cogsim.studies.fits.participants import WHOLE_GROUP, check_before_fitting, fitted_setup, predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered_names
from cogsim.studies.study import Study
from cogsim.studies.tidy import tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class FitPlan:
    """The work of fitting every model to every *subject*: a participant, or the group if it is fitted as one."""

    study: Study
    subjects: Mapping[str, Sequence[Session]]  # each subject's sessions
    notes: Sequence[str]  # on how the table of responses was read

    @classmethod
    def of(cls, study: Study) -> "FitPlan":
        """Plan a study's fits, after checking that its responses suit its models."""
        if not study.declared.responses.data:
            raise InputError("A fit needs a table of responses: give 'data' under [responses].")
        subjects, notes = subjects_in(study)
        check_before_fitting(study, next(iter(subjects.values())))
        return cls(study, subjects, notes)

    @cached_property
    def pieces(self) -> list[tuple[str, str]]:
        """The fits to be made, each as the name of a participant (or "all" for the group) and the name of a model."""
        return list(product(self.subjects, self.study.declared.models))

    def compute(self, piece: tuple[str, str]) -> dict[str, Any]:
        """Fit one model to the responses of one participant or the group, and return what `fit_responses` gives."""
        subject, model = piece
        predictor = predictor_of(self.study, model, self.subjects[subject])
        return fit_responses(predictor, predictor.observed(), self.study.declared.folds_in_force)

    def output_names(self) -> OutputNames:
        declared_models = self.study.declared.models.values()
        tables = ["fits", "parameters", "checks"]
        figures = numbered_names("parameter", sum(len(model.fit) for model in declared_models))
        if len(declared_models) > 1:
            return OutputNames([*tables, "comparison"], ["check", *CRITERIA, *figures])
        return OutputNames(tables, ["check", *figures])

    def results(self, done: Sequence[Any]) -> Results:
        """Make the study's tables, figures and notes from what each fit returned."""
        fits, failures = [], []
        for cell, ((subject, model), outcome) in enumerate(zip(self.pieces, done, strict=True), 1):
            keys = {"cell": cell, "participant": subject, "model": model}
            if isinstance(outcome, Failure):
                failures.append(keys | {"error": outcome.message})
            else:
                fits.append(keys | outcome)
        tables = {
            "fits": tidy(map(summarise_fit, fits)),
            "parameters": tidy(row for fit in fits for row in parameter_rows(fit)),
        }
        notes = [*self.notes, *notes_on_fits(fits)]
        if comparison := compare_models(fits):
            tables = {"comparison": tidy(comparison), **tables}
            notes.insert(0, verdict(comparison))
            if failures:
                notes.append("The comparison leaves out any participant for whom some model's fit failed.")
        if failures:
            whose = list(dict.fromkeys(str(each["participant"]) for each in failures))
            notes.append(
                f"{plural(len(failures), 'fit')} failed, of {quoted_list(whose)}. The first: {failures[0]['error']}"
            )
        tables["checks"] = tidy(predictive_checks.pool_checks(fits))

        def setup_of(cell: int, learner: int) -> Setup:
            subject, model = self.pieces[cell - 1]
            return fitted_setup(predictor_of(self.study, model, self.subjects[subject]), done[cell - 1], learner)

        is_named = self.study.declared.name_participants or list(self.subjects) == [WHOLE_GROUP]
        labels = {subject: subject if is_named else str(number) for number, subject in enumerate(self.subjects, 1)}
        figures = fit_figures.draw_fit_figures(tables, labels)
        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps, notes)
