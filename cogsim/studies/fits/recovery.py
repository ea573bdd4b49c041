"""A study of kind "recover", which checks whether fitting can recover known parameters and the model behind them.

Participants are simulated from each model, with parameters drawn within its bounds, and every model is fitted to each.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from statistics import median
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.dependence import correlation
from cogsim.engine.response_rules import RuleValues
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.fitting.learners import MAX_LEARNERS, LearnerSimulator
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.priors import ResponseScale
from cogsim.fitting.problem import FittingProblem
from cogsim.fitting.responses import Session
from cogsim.fitting.search_space import SearchSpace
from cogsim.studies.fits import fit_figures
from cogsim.studies.fits.fit_comparison import CRITERIA, leading_criterion
from cogsim.studies.fits.fit_tables import summarise_fit
from cogsim.studies.fits.fitted_participant import FittedCell, FittedCells
from cogsim.studies.fits.fitting_work import (
    batches_of,
    checked_search_spaces,
    count_free_numbers,
    fits_in,
    fitter_of,
    scale_of_responses,
)
from cogsim.studies.fits.participants import predictor_of, subjects_in
from cogsim.studies.results import OutputNames, Results, numbered_names
from cogsim.studies.study import Study
from cogsim.studies.tidy import Rows, columns_of, group_rows, rows_of, tidy
from cogsim.studies.workers import Failure


@dataclass(frozen=True)
class Recovery:
    """The plan of a recovery study, in which every model is fitted to each participant simulated from each model."""

    study: Study
    subjects: Sequence[Sequence[Session]]  # the simulated participants take these lists of sessions in rotation
    scale: ResponseScale
    spaces: Mapping[str, SearchSpace]  # each model's free numbers
    real_rules: Mapping[str, RuleValues]  # by model, its response rule's values for the median real participant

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
        scale = scale_of_responses(study)
        spaces = checked_search_spaces(study, subjects[0], declared.participants, scale)
        real_rules = {}
        if declared.responses.data and not study.first_release_defaults:
            real_rules = {model: median_rule(study, model, subjects) for model in declared.models}
        return cls(study, subjects, scale, spaces, real_rules)

    @cached_property
    def cells(self) -> list[tuple[str, int, str]]:
        """The fits to be made. Each is the generating model, the number of its participant, and the model to fit."""
        models = self.study.declared.models
        return list(product(models, range(1, self.study.declared.participants + 1), models))

    @cached_property
    def pieces(self) -> list[tuple[str, tuple[int, ...], str]]:
        """Each piece of work simulates some participants from the first model, and fits the second to them."""
        declared = self.study.declared
        batches = batches_of(range(1, declared.participants + 1), declared.method)
        return list(product(declared.models, batches, declared.models))

    def cost_group(self, piece: tuple[str, tuple[int, ...], str]) -> str:
        return piece[2]

    def sessions_of(self, participant: int) -> Sequence[Session]:
        """Return the sessions whose trials the simulated participant with this number meets."""
        return self.subjects[(participant - 1) % len(self.subjects)]

    def predictor_for(self, model: str, participant: int) -> Predictor:
        """Return a model, set up to predict the responses on the trials that one simulated participant meets.

        With shuffled orders, each participant has an order of their own, and the fitted model meets the same order.
        """
        declared = self.study.declared
        sessions = self.sessions_of(participant)
        predictor = predictor_of(self.study, model, sessions)
        if declared.responses.data or declared.orders == "given":
            return predictor
        simulator = LearnerSimulator(declared.orders, seed=declared.seed)
        designs = [simulator.setup(design, participant)[0] for design in predictor.designs]
        return replace(predictor, designs=designs, sessions=[replace(each, order=participant) for each in sessions])

    def compute(self, piece: tuple[str, tuple[int, ...], str]) -> dict[str, Any]:
        """Simulate some participants and fit one model to them. Each fit gains its "true" and "true_rule" values."""
        source, participants, model = piece
        truths: dict[int, dict[str, Any]] = {}

        def problem_of(participant: int) -> FittingProblem:
            problem, truths[participant] = self.simulate(source, participant, model)
            return problem

        outcome = fitter_of(self.study, model, self.scale).fit([partial(problem_of, each) for each in participants])
        return {"fits": [fit | truths.get(each, {}) for each, fit in zip(participants, outcome["fits"], strict=True)]}

    def simulate(self, source: str, participant: int, model: str) -> tuple[FittingProblem, dict[str, Any]]:
        """Simulate a participant from `source`. Return their responses, ready for `model` to fit, and the truth."""
        declared = self.study.declared
        rng = np.random.default_rng([declared.seed, list(declared.models).index(source), participant])
        # A stochastic model's participant must not share the random numbers of the learners that it is fitted with.
        first_learner = MAX_LEARNERS // 2 + participant * declared.learners
        truth = replace(self.predictor_for(source, participant), first_learner=first_learner)
        numbers = truth.space.numbers_at(rng.random(len(truth.space.free)).tolist())
        rule_values = {
            **truth.rule.defaults,
            **self.real_rules.get(source, {}),
            **truth.rule.held,
            **declared.responses.rule_params,
        }
        (answers,) = truth.rule.simulate(truth.predict(truth.space.as_params(numbers)), rule_values, rng)
        fit = self.predictor_for(model, participant)
        if (fit.options, fit.rule_name, sum(map(len, fit.rows))) != (truth.options, truth.rule_name, len(answers)):
            raise InputError(f"{source} and {model} do not predict the same responses. Name a measure that both have.")
        return FittingProblem.of(fit, answers), {"true": numbers, "true_rule": rule_values}

    def output_names(self) -> OutputNames:
        confusion = ["confusion"] if len(self.study.declared.models) > 1 else []
        figures = numbered_names("recovery", count_free_numbers(self.spaces))
        return OutputNames(["recovery", "parameters", "fits", "rules", *confusion], [*figures, *confusion])

    def results(self, done: Sequence[Any]) -> Results:
        """Make the tables and figures of parameter recovery and model recovery from what the pieces returned."""
        outcomes = {}
        for (source, participants, model), outcome in zip(self.pieces, done, strict=True):
            for participant, fit in zip(participants, fits_in(outcome, len(participants)), strict=True):
                outcomes[source, participant, model] = fit
        failures, fits, values, rules = [], [], [], {}
        for cell, (source, participant, model) in enumerate(self.cells, 1):
            keys = {"cell": cell, "generated_by": source, "participant": participant, "model": model}
            fit = outcomes[source, participant, model]
            if isinstance(fit, Failure):
                failures.append(keys | {"error": fit.message})
                continue
            fits.append(keys | summarise_fit(keys | fit))
            rules[source] = {"generated_by": source, "rule": fit["rule"], **fit["true_rule"]}
            if source == model:
                labels = {"cell": cell, "participant": participant, "model": model}
                for true, each in zip(fit["true"], fit["estimates"], strict=False):  # the rule's estimates come last
                    found = {"fitted": each["value"], "low": each["low"], "high": each["high"]}
                    prior = {"prior_distribution": each["prior_distribution"]} if "prior_distribution" in each else {}
                    values.append(labels | {"parameter": each["parameter"], "true": true, **found, **prior})
        agreement, figures = self._parameter_recovery(values)
        tables = {"recovery": tidy(agreement), "parameters": tidy(values), "fits": tidy(fits)}
        if fits and len(self.study.declared.models) > 1:
            counts = self.confusion_counts(fits)
            tables["confusion"] = tidy(counts)
            figures["confusion"] = fit_figures.draw_confusion_matrix(counts)
        tables["rules"] = tidy(rules.values())
        cells = [
            FittedCell(
                model, self.sessions_of(who), outcomes[source, who, model], partial(self.predictor_for, model, who)
            )
            for source, who, model in self.cells
        ]
        runs, sweeps = FittedCells(self.study, cells), self.study.declared.sweeps
        notes = [verdict_on_confusion(rows_of(tables["confusion"]))] if "confusion" in tables else []
        if any(self.real_rules.values()):
            notes.append("The simulated participants responded as the median real one did, as the table 'rules' shows.")
        return Results(tables, figures, failures, runs.setup_of, len(cells), sweeps, notes, fitted_runs=runs)

    def _parameter_recovery(self, values: Rows) -> tuple[Rows, dict[str, Figure]]:
        """Compare true and fitted `values`. Return a row and a figure for each parameter.

        A row has their correlation, bias and root mean squared error, and the share of intervals that cover the truth.
        """
        agreement = []
        figures = {}
        for (model, name), rows in group_rows(values, "model", "parameter").items():
            true, fitted, low, high = columns_of(rows, "true", "fitted", "low", "high")
            coverage = float(np.mean((low <= true) & (true <= high)))
            free = next(each for each in self.spaces[model].free if each.name == name)
            log = free.is_log
            if log:
                true, fitted = np.log([true, fitted])
            r = correlation(true, fitted)
            errors = {"bias": float(np.mean(fitted - true)), "rmse": float(np.sqrt(np.mean((fitted - true) ** 2)))}
            labels = {"model": model, "parameter": name, "scale": "log" if log else "linear"}
            agreement.append(labels | {"r": r, **errors, "coverage": coverage})
            figures[f"recovery-{len(agreement)}"] = fit_figures.draw_parameter_recovery(rows, r, log)
        return agreement, figures

    def confusion_counts(self, fits: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        """Count, for each pair of models, the first's participants that the second fits best by each criterion.

        A participant for whom any fit failed is left out.
        """
        models = list(self.study.declared.models)
        complete = [
            rows for rows in group_rows(fits, "generated_by", "participant").values() if len(rows) == len(models)
        ]
        picks = {
            name: [(rows[0]["generated_by"], models[(sign * columns_of(rows, name)).argmin()]) for rows in complete]
            for name, (_, sign) in CRITERIA.items()
            if name in fits[0]
        }
        return [
            {"generated_by": pair[0], "model": pair[1], **{name: each.count(pair) for name, each in picks.items()}}
            for pair in product(models, models)
        ]


def verdict_on_confusion(counts: Rows) -> str:
    """Say how many of each model's simulated participants were fitted best by that model."""
    criterion = leading_criterion(counts[0])
    shares = []
    for name, rows in group_rows(counts, "generated_by").items():
        picks = {row["model"]: row[criterion] for row in rows}
        shares.append(f"{picks[name]} of {sum(picks.values())} from '{name}'")
    return f"By {CRITERIA[criterion].label}, the true model was picked for {', '.join(shares)}."


def median_rule(study: Study, model: str, subjects: Sequence[Sequence[Session]]) -> dict[str, float]:
    """Fit a model to the real participants, and return the median of each of its response rule's parameters.

    Simulated responses then have the scale and the noise of the real ones. Nothing is fitted if the study gives all
    those parameters, and a participant who cannot be fitted is passed over.
    """
    responses = study.declared.responses
    fitted = []
    for index, sessions in enumerate(subjects):
        progress.report(f"Fitting {model} to the real responses", index, len(subjects))
        with suppress(InputError), progress.watching(progress.hiding_subtasks()):
            predictor = predictor_of(study, model, sessions)
            if predictor.rule.free.keys() <= responses.rule_params.keys():
                return {}
            problem = FittingProblem.of(predictor, predictor.observed())
            fitted.append(problem.fit_at_maximum()[1])
    names = fitted[0] if fitted else ()
    return {name: median(values[name] for values in fitted if name in values) for name in names}
