"""A study of kind "recover", which checks whether fitting can recover known parameters and the model behind them.

Participants are simulated from each model, with parameters drawn within its bounds, and every model is fitted to each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cogsim.analysis.dependence import correlation
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, unknown_name_error
from cogsim.figures import Figure
from cogsim.fitting import maximum_likelihood
from cogsim.fitting.learners import MAX_LEARNERS, LearnerSimulator
from cogsim.fitting.optimiser import uses_log_scale
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.responses import Session
from cogsim.studies.fits import fit_figures
from cogsim.studies.fits.fit_tables import summarise_fit
from cogsim.studies.fits.participants import check_before_fitting, fitted_setup, predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered_names
from cogsim.studies.study import Study
from cogsim.studies.tidy import Rows, columns_of, group_rows, tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class Recovery:
    """The plan of a recovery study, in which every model is fitted to each participant simulated from each model."""

    study: Study
    subjects: Sequence[Sequence[Session]]  # the simulated participants take these lists of sessions in rotation

    @classmethod
    def of(cls, study: Study) -> "Recovery":
        """Plan a recovery on the trials of a study's table of responses or, if it has none, on its conditions."""
        declared = study.declared
        if declared.responses.data:
            subjects = list(subjects_in(study)[0].values())
        elif declared.conditions:
            subjects = [[Session("", name) for name in declared.conditions]]
        else:
            raise InputError("Recovery needs trials to simulate: give data, or a table of responses.")
        check_before_fitting(study, subjects[0])
        return cls(study, subjects)

    @cached_property
    def pieces(self) -> list[tuple[str, int, str]]:
        """The fits to be made. Each is the generating model, the number of its participant, and the model to fit."""
        models = self.study.declared.models
        return list(product(models, range(1, self.study.declared.participants + 1), models))

    def predictor_for(self, model: str, participant: int) -> Predictor:
        """Return a model, set up to predict the responses on the trials that one simulated participant meets.

        With shuffled orders, each participant has an order of their own, and the fitted model meets the same order.
        """
        declared = self.study.declared
        sessions = self.subjects[(participant - 1) % len(self.subjects)]
        predictor = predictor_of(self.study, model, sessions)
        if declared.responses.data or declared.orders == "given":
            return predictor
        simulator = LearnerSimulator(declared.orders, seed=declared.seed)
        designs = [simulator.setup(design, participant)[0] for design in predictor.designs]
        return Predictor(
            predictor.settings, designs, [replace(each, order=participant) for each in sessions], predictor.space
        )

    def compute(self, piece: tuple[str, int, str]) -> dict[str, Any]:
        """Simulate one participant's responses and fit one model to them. Return the fit, with the "true" values."""
        source, participant, model = piece
        declared = self.study.declared
        rng = np.random.default_rng([declared.seed, list(declared.models).index(source), participant])
        # A stochastic model's participant must not share the random numbers of the learners that it is fitted with.
        first_learner = MAX_LEARNERS // 2 + participant * declared.learners
        truth = replace(self.predictor_for(source, participant), first_learner=first_learner)
        true_values = truth.space.values(rng.random(len(truth.space.bounds)))
        rule_values = declared.responses.rule_params
        if unknown_names := rule_values.keys() - truth.rule.defaults.keys():
            raise unknown_name_error(
                f"parameter of the rule '{truth.rule_name}'", next(iter(unknown_names)), truth.rule.defaults
            )
        answers = truth.rule.simulate(truth.predict(true_values), {**truth.rule.defaults, **rule_values}, rng)
        fit = self.predictor_for(model, participant)
        if (fit.options, fit.rule_name, sum(map(len, fit.rows))) != (truth.options, truth.rule_name, len(answers)):
            raise InputError(f"{source} and {model} do not predict the same responses. Name a measure that both have.")
        return maximum_likelihood.fit_responses(fit, answers, 0) | {"true": true_values}

    def output_names(self) -> OutputNames:
        declared_models = self.study.declared.models.values()
        confusion = ["confusion"] if len(declared_models) > 1 else []
        figures = numbered_names("recovery", sum(len(model.fit) for model in declared_models))
        return OutputNames(["recovery", "parameters", "fits", *confusion], [*figures, *confusion])

    def results(self, done: Sequence[Any]) -> Results:
        """Make the tables and figures of parameter recovery and model recovery from what each fit returned."""
        failures, fits, values = [], [], []
        for cell, ((source, participant, model), outcome) in enumerate(zip(self.pieces, done, strict=True), 1):
            keys = {"cell": cell, "generated_by": source, "participant": participant, "model": model}
            if isinstance(outcome, Failure):
                failures.append(keys | {"error": outcome.message})
                continue
            fits.append(keys | summarise_fit(keys | outcome))
            if source == model:
                labels = {"cell": cell, "participant": participant, "model": model}
                for name, true in outcome["true"].items():
                    values.append(labels | {"parameter": name, "true": true, "fitted": outcome["params"][name]})
        agreement, figures = self._parameter_recovery(values)
        tables = {"recovery": tidy(agreement), "parameters": tidy(values), "fits": tidy(fits)}
        if fits and len(self.study.declared.models) > 1:
            counts = self.confusion_counts(fits)
            tables["confusion"] = tidy(counts)
            figures["confusion"] = fit_figures.draw_confusion_matrix(counts)

        def setup_of(cell: int, learner: int) -> Setup:
            _, participant, model = self.pieces[cell - 1]
            return fitted_setup(self.predictor_for(model, participant), done[cell - 1], learner)

        return Results(tables, figures, failures, setup_of, len(done), self.study.declared.sweeps)

    def _parameter_recovery(self, values: Rows) -> tuple[Rows, dict[str, Figure]]:
        """Compare true and fitted `values`. Return a row (correlation, bias, RMSE) and a figure for each parameter."""
        agreement = []
        figures = {}
        for (model, name), rows in group_rows(values, "model", "parameter").items():
            true, fitted = columns_of(rows, "true", "fitted")
            log = uses_log_scale(*self.study.declared.models[model].fit[name])
            if log:
                true, fitted = np.log([true, fitted])
            r = correlation(true, fitted)
            errors = {"bias": float(np.mean(fitted - true)), "rmse": float(np.sqrt(np.mean((fitted - true) ** 2)))}
            agreement.append({"model": model, "parameter": name, "scale": "log" if log else "linear", "r": r, **errors})
            figures[f"recovery-{len(agreement)}"] = fit_figures.draw_parameter_recovery(rows, r, log)
        return agreement, figures

    def confusion_counts(self, fits: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """Count, for each pair of models, the first's simulated participants that the second fits best by AIC and BIC.

        A participant for whom any fit failed is left out.
        """
        models = list(self.study.declared.models)
        complete = [
            rows for rows in group_rows(fits, "generated_by", "participant").values() if len(rows) == len(models)
        ]
        picks = {
            criterion: [(rows[0]["generated_by"], models[columns_of(rows, criterion).argmin()]) for rows in complete]
            for criterion in ("aic", "bic")
        }
        return [
            {"generated_by": pair[0], "model": pair[1], **{name: each.count(pair) for name, each in picks.items()}}
            for pair in product(models, models)
        ]
