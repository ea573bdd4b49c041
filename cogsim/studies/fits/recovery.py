"""Recovery: participants are simulated from each model, with parameters drawn within its bounds, and then fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.analysis.dependence import correlation
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, unknown
from cogsim.fitting import maximum_likelihood
from cogsim.fitting.learners import Schooling
from cogsim.fitting.optimiser import is_wide
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.responses import Sitting
from cogsim.studies.declaration import MOST_LEARNERS
from cogsim.studies.fits import fit_figures
from cogsim.studies.fits.fit_tables import summarised
from cogsim.studies.fits.participants import check_before_fitting, fitted_setup, predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered
from cogsim.studies.study import Study
from cogsim.studies.tidy import columns_of, grouped, tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class Recovery:
    study: Study
    subjects: Sequence[Sequence[Sitting]]  # whose trials the simulated participants meet, in turn

    @classmethod
    def of(cls, study: Study) -> "Recovery":
        declared = study.declared
        if declared.responses.data:
            subjects = list(subjects_in(study)[0].values())
        elif declared.conditions:
            subjects = [[Sitting("", name) for name in declared.conditions]]
        else:
            raise InputError("Recovery needs trials to simulate: give data, or a table of responses.")
        check_before_fitting(study, subjects[0])
        return cls(study, subjects)

    @cached_property
    def pieces(self) -> list[tuple[str, int, str]]:
        models = self.study.declared.models
        return list(product(models, range(1, self.study.declared.participants + 1), models))

    def fit(self, model: str, participant: int) -> Predictor:
        """With shuffled orders, each participant has one of their own, which the fit knows."""
        declared, sittings = self.study.declared, self.subjects[(participant - 1) % len(self.subjects)]
        fit = predictor_of(self.study, model, sittings)
        if declared.responses.data or declared.orders == "given":
            return fit
        designs = [Schooling(declared.orders, seed=declared.seed).setup(each, participant)[0] for each in fit.designs]
        return replace(fit, designs=designs, sittings=[replace(each, order=participant) for each in sittings])

    def compute(self, piece: tuple[str, int, str]) -> dict[str, Any]:
        (source, participant, model), declared = piece, self.study.declared
        rng = np.random.default_rng([declared.seed, list(declared.models).index(source), participant])
        # A stochastic model's participant must not share the random numbers of the learners that it is fitted with.
        truth = replace(
            self.fit(source, participant), first_learner=MOST_LEARNERS // 2 + participant * declared.learners
        )
        values, given = truth.box.values(rng.random(len(truth.box.bounds))), declared.responses.rule_params
        for name in given.keys() - truth.rule.usual.keys():
            raise unknown(f"parameter of the rule '{truth.rule_name}'", name, truth.rule.usual)
        answers = truth.rule.simulated(truth.predicted(values), {**truth.rule.usual, **given}, rng)
        fit = self.fit(model, participant)
        if (fit.options, fit.rule_name, sum(map(len, fit.rows))) != (truth.options, truth.rule_name, len(answers)):
            raise InputError(f"{source} and {model} do not predict the same responses. Name a measure that both have.")
        return maximum_likelihood.fitted(fit, answers, 0) | {"true": values}

    def output_names(self) -> OutputNames:
        learners = self.study.declared.models.values()
        confusion = ["confusion"] if len(learners) > 1 else []
        figures = numbered("recovery", sum(len(each.fit) for each in learners))
        return OutputNames(["recovery", "parameters", "fits", *confusion], [*figures, *confusion])

    def results(self, done: Sequence[Any]) -> Results:
        failures, fits, values = [], [], []
        for cell, ((source, participant, model), each) in enumerate(zip(self.pieces, done, strict=True), 1):
            keys = {"cell": cell, "generated_by": source, "participant": participant, "model": model}
            if isinstance(each, Failure):
                failures.append(keys | {"error": each.message})
                continue
            fits.append(keys | summarised(keys | each))
            for name, true in each["true"].items() if source == model else ():
                own = {key: keys[key] for key in ("cell", "participant", "model")}
                values.append(own | {"parameter": name, "true": true, "fitted": each["params"][name]})
        agreement, figures = list[dict[str, Any]](), {}
        for (model, name), rows in grouped(values, "model", "parameter").items():
            (true, fitted), log = (
                columns_of(rows, "true", "fitted"),
                is_wide(*self.study.declared.models[model].fit[name]),
            )
            true, fitted = np.log([true, fitted]) if log else (true, fitted)
            r = correlation(true, fitted)
            errors = {"bias": float(np.mean(fitted - true)), "rmse": float(np.sqrt(np.mean((fitted - true) ** 2)))}
            agreement.append({"model": model, "parameter": name, "scale": "log" if log else "linear", "r": r, **errors})
            figures[f"recovery-{len(agreement)}"] = fit_figures.recovered(rows, r, log)
        tables = {"recovery": tidy(agreement), "parameters": tidy(values), "fits": tidy(fits)}
        if fits and len(self.study.declared.models) > 1:
            tables["confusion"] = tidy(picks := self.confusion(fits))
            figures["confusion"] = fit_figures.confusion(picks)

        def setup_of(cell: int, learner: int) -> Setup:
            _, participant, model = self.pieces[cell - 1]
            return fitted_setup(self.fit(model, participant), done[cell - 1], learner)

        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps)

    def confusion(self, fits: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """How many of each model's participants each model fits best, of those that all could fit."""
        models = list(self.study.declared.models)
        complete = [rows for rows in grouped(fits, "generated_by", "participant").values() if len(rows) == len(models)]
        picks = {
            criterion: [(rows[0]["generated_by"], models[columns_of(rows, criterion).argmin()]) for rows in complete]
            for criterion in ("aic", "bic")
        }
        return [
            {"generated_by": pair[0], "model": pair[1], **{name: each.count(pair) for name, each in picks.items()}}
            for pair in product(models, models)
        ]
