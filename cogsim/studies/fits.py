"""A study of fits: every model to every participant or to the group, and the models compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed, plural
from cogsim.studies import fit_figures
from cogsim.studies.declaration import Condition
from cogsim.studies.fitting import Fit
from cogsim.studies.responses import Sitting, sittings_in
from cogsim.studies.results import Results, tidy
from cogsim.studies.search import Box
from cogsim.studies.study import Study
from cogsim.studies.workers import Failure

GROUP = "all"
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
        if study.declared.responses.by == "group":
            subjects = {GROUP: [sitting for each in subjects.values() for sitting in each]}
        for model in study.declared.models:
            fit_of(study, model, next(iter(subjects.values())))  # a slip in the file is no cell's failure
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
        fit = fit_of(self.study, piece[1], self.subjects[piece[0]])
        return fit.to(fit.observed(), self.folds)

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
        tables["checks"] = tidy(checks_of(found))

        def setup_of(cell: int, learner: int) -> Setup:
            who, model = self.pieces[cell - 1]
            return fitted_setup(fit_of(self.study, model, self.subjects[who]), done[cell - 1], learner)

        figures = fit_figures.figures_of(tables)
        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps, notes)


def subjects_in(study: Study) -> tuple[dict[str, list[Sitting]], list[str]]:
    declared, notes, subjects = study.declared, list[str](), defaultdict(list)
    for sitting in sittings_in(
        study.tables[declared.responses.data], declared.responses, list(declared.conditions), notes
    ):
        subjects[sitting.participant or GROUP].append(sitting)
    return dict(subjects), notes


def fit_of(study: Study, model: str, sittings: Sequence[Sitting]) -> Fit:
    declared = study.declared
    if declared.vary or declared.models[model].vary:
        raise InputError("In a fit nothing is varied. Give a parameter's bounds under 'fit', or hold it.")
    bases = {
        name: study.setup(model, declared.conditions.get(name, Condition())) for name in {s.condition for s in sittings}
    }
    designs = []
    for sitting in sittings:
        design = bases[sitting.condition]
        if sitting.stimuli is not None:
            design = replace(
                design, data=sitting.stimuli.labelled() if design.model.family == "Categories" else sitting.stimuli
            )
        designs.append(design)
    return Fit(declared, designs, sittings, Box.of(declared.models[model].fit, designs[0].params))


def fitted_setup(fit: Fit, found: Any, learner: int) -> Setup:
    """Of the first sitting. A cell that failed has the parameters that its fit began with."""
    design = fit.designs[0]
    params = design.params.changed({} if isinstance(found, Failure) else found["params"])
    return fit.schooling.setup(replace(design, params=params), learner)[0]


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
    return [f"{plural(len(bounded), 'fit')} ended at a bound of {listed(names)}."] * bool(bounded)


def by_unit(fits: Sequence[Mapping[str, Any]], criterion: str) -> np.ndarray:
    """One model's criterion, shared out among its participants or, of a lone one, among the responses."""
    if len(fits) > 1:
        return np.array([summarised(fit)[criterion] for fit in fits])
    (fit,) = fits
    logs = np.array(fit["held_out"]) if criterion == "held_out" else -2 * np.array(fit["pointwise"])
    logs += (summarised(fit)[criterion] - logs.sum()) / len(logs)
    sittings = np.repeat(np.arange(len(fit["counts"])), fit["counts"])
    return np.bincount(sittings, logs) if len(fit["counts"]) > 2 else logs


def total_and_error(units: np.ndarray) -> tuple[float, float]:
    return float(units.sum()), float(np.sqrt(len(units)) * units.std(ddof=1)) if len(units) > 1 else np.nan


def compared(found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Differences from the best model are paired, so their errors are far less than the totals'."""
    models, by_participant = list(dict.fromkeys(fit["model"] for fit in found)), defaultdict(list)
    for fit in found:
        by_participant[fit["participant"]].append(fit)
    complete = [fits for fits in by_participant.values() if len(fits) == len(models)]
    rows = []
    for criterion, sign in CRITERIA.items() if models[1:] and complete else ():
        if criterion in summarised(complete[0][0]):
            units = np.array([by_unit(fits, criterion) for fits in zip(*complete, strict=True)])
            wins = [int(np.argmin([sign * summarised(fit)[criterion] for fit in fits])) for fits in complete]
            best = np.argmin(sign * units.sum(1))
            for index, model in enumerate(models):
                (total, se), (gap, error) = total_and_error(units[index]), total_and_error(units[index] - units[best])
                row = {"criterion": criterion, "model": model, "total": total, "se": se}
                rows.append(row | {"difference": gap, "difference_se": error, "best_for": wins.count(index)})
    return rows


def checks_of(found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """People's mean beside the means of responses simulated at the fitted parameters."""
    sums: dict[tuple[str, ...], Any] = defaultdict(int)
    for fit in found:
        for name, values in fit["check"]["sums"].items():
            sums[fit["model"], fit["check"]["score"], fit["check"]["along"], name] += np.array(values)
    rows = []
    for keys, (count, observed, *replicas) in sums.items():
        low, high = np.quantile(replicas, (0.025, 0.975)) / count
        numbers = {"observed": observed / count, "expected": np.mean(replicas) / count, "low": low, "high": high}
        rows.append(
            dict(zip(("model", "score", "along", "bin"), keys, strict=True)) | {k: float(v) for k, v in numbers.items()}
        )
    return rows
