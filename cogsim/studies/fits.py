"""A study of fits: every model to every participant or to the group, and the models compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim import models
from cogsim.analysis.uncertainty import total_and_error
from cogsim.data.table import Table
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed, plural
from cogsim.studies import fit_checks, fit_figures
from cogsim.studies.declaration import Condition
from cogsim.studies.fitting import fitted
from cogsim.studies.predicting import Predictor
from cogsim.studies.response_columns import ResponseColumns
from cogsim.studies.responses import Sitting, sittings_in
from cogsim.studies.results import Results
from cogsim.studies.rules import follows
from cogsim.studies.search import Box
from cogsim.studies.study import Study, for_model
from cogsim.studies.tidy import grouped, tidy
from cogsim.studies.workers import Failure

GROUP = "all"
AS_MET = {"blocks": 1, "shuffle": 0}  # a participant's own trials are shown once, in their order
CRITERIA = {"aic": 1, "bic": 1, "held_out": -1}  # with the sign that makes less better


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
        for model in study.declared.models:
            predictor_of(study, model, next(iter(subjects.values())))  # a slip in the file is no cell's failure
        return cls(study, subjects, notes)

    @cached_property
    def pieces(self) -> list[tuple[str, str]]:
        return list(product(self.subjects, self.study.declared.models))

    @property
    def folds(self) -> int:
        """One model has nothing to be compared with."""
        folds = self.study.declared.folds
        return folds if len(self.study.declared.models) > 1 and folds > 1 else 0

    def compute(self, piece: tuple[str, str]) -> dict[str, Any]:
        predictor = predictor_of(self.study, piece[1], self.subjects[piece[0]])
        return fitted(predictor, predictor.observed(), self.folds)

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
            if failures:
                notes.append("The comparison leaves out any participant for whom some model's fit failed.")
        tables["checks"] = tidy(fit_checks.pooled(found))

        def setup_of(cell: int, learner: int) -> Setup:
            who, model = self.pieces[cell - 1]
            return fitted_setup(predictor_of(self.study, model, self.subjects[who]), done[cell - 1], learner)

        figures = fit_figures.figures_of(tables)
        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps, notes)


def columns_in(study: Study) -> ResponseColumns:
    declared = study.declared
    learners = [models.find(each.model) for each in declared.models.values()]
    return ResponseColumns(study.tables[declared.responses.data], declared.responses, learners, not declared.conditions)


def subjects_in(study: Study) -> tuple[dict[str, list[Sitting]], list[str]]:
    """Those who are fitted as one: each participant, or the group."""
    (sittings, notes), subjects = sittings_in(columns_in(study), list(study.declared.conditions)), defaultdict(list)
    for sitting in sittings:
        subjects[(study.declared.responses.by == "participant" and sitting.participant) or GROUP].append(sitting)
    return dict(subjects), notes


def predictor_of(study: Study, name: str, sittings: Sequence[Sitting]) -> Predictor:
    declared, learner = study.declared, study.declared.models[name]
    bases = {
        each: study.setup(name, declared.conditions.get(each, Condition())) for each in {s.condition for s in sittings}
    }
    for condition, base in bases.items():
        if (
            sittings[0].items and "test" in base.model.inputs and base.model.stimuli != "pairs"
        ):  # or else, those it learnt
            bases[condition] = replace(base, inputs={"test": base.data, **base.inputs})
    designs = [bases[s.condition] if s.stimuli is None else shown(bases[s.condition], s.stimuli) for s in sittings]
    box = Box.of(learner.fit, designs[0].params)
    middle = box.values(np.full(len(learner.fit), 0.5))
    for idle in learner.fit.keys() - {each for design in set(designs) for each in design.changed(middle).in_force()}:
        raise InputError(f"In {name}, {idle} has no effect with these stimuli and settings, so it cannot be fitted.")
    return Predictor(declared, designs, sittings, box)


def shown(design: Setup, trials: Table) -> Setup:
    data = trials.labelled() if design.model.family == "Categories" else trials
    return replace(design, data=data).changed(for_model(design.model.name, AS_MET))


def fitted_setup(predictor: Predictor, found: Any, learner: int) -> Setup:
    """Of the first sitting. A cell that failed has the parameters that its fit began with."""
    design = predictor.designs[0].changed({} if isinstance(found, Failure) else found["params"])
    return predictor.schooling.setup(design, learner)[0]


def summarised(fit: Mapping[str, Any]) -> dict[str, Any]:
    log_likelihood, n, k = (
        float(np.sum(fit["pointwise"])),
        len(fit["pointwise"]),
        len(fit["params"]) + len(fit["rule_params"]),
    )
    held_out = {} if np.isnan(fit["held_out"]).any() else {"held_out": float(np.sum(fit["held_out"]))}
    return {
        **{key: fit[key] for key in ("cell", "participant", "model", "rule")},
        **{"responses": n, "free": k, "log_likelihood": log_likelihood},
        **{"aic": 2 * k - 2 * log_likelihood, "bic": float(k * np.log(n)) - 2 * log_likelihood, **held_out},
        "starts_agreeing": fit["agreeing"],
    }


def parameters_of(fit: Mapping[str, Any]) -> list[dict[str, Any]]:
    keys = {key: fit[key] for key in ("cell", "participant", "model")}
    return [
        keys
        | {"of": whose, "parameter": name, "value": value, "at_bound": whose == "model" and name in fit["at_bound"]}
        for whose, values in (("model", fit["params"]), ("rule", fit["rule_params"]))
        for name, value in values.items()
    ]


def doubts_about(found: Sequence[Mapping[str, Any]]) -> list[str]:
    bounded = [fit for fit in found if fit["at_bound"]]
    names = list(dict.fromkeys(name for fit in bounded for name in fit["at_bound"]))
    said = [f"{plural(len(bounded), 'fit')} ended at a bound of {listed(names)}."] * bool(bounded)
    if deaf := [fit for fit in found if not follows(fit["rule_params"])]:
        said.append(
            f"In {plural(len(deaf), 'fit')} of {listed(list(grouped(deaf, 'model')))}, the responses ignore the "
            "predictions or go against them, so the parameters mean little. Check 'level', and how responses are coded."
        )
    bases = [f"{basis} for {listed(list(grouped(fits, 'model')))}" for basis, fits in grouped(found, "basis").items()]
    return [f"The responses were predicted by {'; '.join(bases)}."] * bool(bases) + said


def by_unit(fits: Sequence[Mapping[str, Any]], criterion: str) -> np.ndarray:
    """One model's criterion, shared out among its participants or, of a lone one, among the responses."""
    if len(fits) > 1:
        return np.array([summarised(fit)[criterion] for fit in fits])
    (fit,) = fits
    logs = np.array(fit["held_out"]) if criterion == "held_out" else -2 * np.array(fit["pointwise"])
    logs += (summarised(fit)[criterion] - logs.sum()) / len(logs)
    names, counts = zip(*fit["counts"], strict=True)
    participants = np.repeat(np.unique(names, return_inverse=True)[1], counts)
    return np.bincount(participants, logs) if participants.any() else logs


def compared(found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Differences from the best model are paired, so their errors are far less than the totals'."""
    names, by_participant = list(dict.fromkeys(fit["model"] for fit in found)), defaultdict(list)
    for fit in found:
        by_participant[fit["participant"]].append(fit)
    complete = [fits for fits in by_participant.values() if len(fits) == len(names)]
    rows = []
    for criterion, sign in CRITERIA.items() if names[1:] and complete else ():
        if criterion in summarised(complete[0][0]):
            units = np.array([by_unit(fits, criterion) for fits in zip(*complete, strict=True)])
            wins = [int(np.argmin([sign * summarised(fit)[criterion] for fit in fits])) for fits in complete]
            best = np.argmin(sign * units.sum(1))
            for index, model in enumerate(names):
                (total, se), (gap, error) = total_and_error(units[index]), total_and_error(units[index] - units[best])
                row = {"criterion": criterion, "model": model, "total": total, "se": se}
                rows.append(row | {"difference": gap, "difference_se": error, "best_for": wins.count(index)})
    return rows
