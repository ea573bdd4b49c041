"""A study of fits: every model to every participant or to the group, and the models compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed, plural
from cogsim.fitting import predictive_checks
from cogsim.fitting.maximum_likelihood import fitted
from cogsim.fitting.responses import Sitting
from cogsim.studies.fits import fit_figures
from cogsim.studies.fits.fit_tables import CRITERIA, compared, doubts_about, parameters_of, summarised, verdict
from cogsim.studies.fits.participants import GROUP, check_before_fitting, fitted_setup, predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered
from cogsim.studies.study import Study
from cogsim.studies.tidy import tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class Fits:
    study: Study
    subjects: Mapping[str, Sequence[Sitting]]
    notes: Sequence[str]

    @classmethod
    def of(cls, study: Study) -> "Fits":
        if not study.declared.responses.data:
            raise InputError("A fit needs a table of responses: give 'data' under [responses].")
        subjects, notes = subjects_in(study)
        check_before_fitting(study, next(iter(subjects.values())))
        return cls(study, subjects, notes)

    @cached_property
    def pieces(self) -> list[tuple[str, str]]:
        return list(product(self.subjects, self.study.declared.models))

    def compute(self, piece: tuple[str, str]) -> dict[str, Any]:
        predictor = predictor_of(self.study, piece[1], self.subjects[piece[0]])
        return fitted(predictor, predictor.observed(), self.study.declared.folds_in_force)

    def output_names(self) -> OutputNames:
        learners = self.study.declared.models.values()
        tables, figures = (
            ["fits", "parameters", "checks"],
            numbered("parameter", sum(len(each.fit) for each in learners)),
        )
        if len(learners) > 1:
            return OutputNames([*tables, "comparison"], ["check", *CRITERIA, *figures])
        return OutputNames(tables, ["check", *figures])

    def results(self, done: Sequence[Any]) -> Results:
        labels = [{"cell": n, "participant": who, "model": model} for n, (who, model) in enumerate(self.pieces, 1)]
        failures = [
            key | {"error": each.message} for key, each in zip(labels, done, strict=True) if isinstance(each, Failure)
        ]
        found = [key | each for key, each in zip(labels, done, strict=True) if not isinstance(each, Failure)]
        fits = tidy(map(summarised, found))
        parameters = tidy(row for each in found for row in parameters_of(each))
        tables, notes = {"fits": fits, "parameters": parameters}, [*self.notes, *doubts_about(found)]
        if comparison := compared(found):
            tables = {"comparison": tidy(comparison), **tables}
            notes.insert(0, verdict(comparison))
            if failures:
                notes.append("The comparison leaves out any participant for whom some model's fit failed.")
        if failures:
            whose = list(dict.fromkeys(str(each["participant"]) for each in failures))
            notes.append(
                f"{plural(len(failures), 'fit')} failed, of {listed(whose)}. The first: {failures[0]['error']}"
            )
        tables["checks"] = tidy(predictive_checks.pooled(found))

        def setup_of(cell: int, learner: int) -> Setup:
            who, model = self.pieces[cell - 1]
            return fitted_setup(predictor_of(self.study, model, self.subjects[who]), done[cell - 1], learner)

        is_named = self.study.declared.name_participants or list(self.subjects) == [GROUP]
        called = {who: who if is_named else str(number) for number, who in enumerate(self.subjects, 1)}
        figures = fit_figures.figures_of(tables, called)
        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps, notes)
