"""Fitting one model to the responses of several participants, by a study's method. fit_record.py describes a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cogsim.engine.convergence import largest_rhat
from cogsim.errors import InputError, plural, quoted_list
from cogsim.fitting.baseline import Baseline
from cogsim.fitting.fit_record import Fit, names_of, record_of, split_values
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.optimiser import search_from
from cogsim.fitting.posteriors import Posteriors
from cogsim.fitting.predictive_checks import SIMULATED_RESPONSE_SETS
from cogsim.fitting.priors import ResponseScale, priors_of_model, priors_of_rule
from cogsim.fitting.problem import FittingProblem
from cogsim.fitting.profile_intervals import BETTER_BY, NEAR_SIMPLEX_SIZE, maximum_with_intervals
from cogsim.fitting.search_space import FreeNumber, Point
from cogsim.fitting.settings import FitSettings

BOUND_TOLERANCE = 0.002  # a fitted parameter is "at a bound" if it is within this fraction of its range from one
MIN_GROUP_SIZE = 3


@dataclass(frozen=True)
class Fitter:
    """Fits one of a study's models by the study's method."""

    settings: FitSettings
    stated_priors: Mapping[str, str]  # of the model's parameters
    scale: ResponseScale
    with_baseline: bool
    with_trials: bool  # whether to record every trial, which is only for real responses
    report: Callable[[int, int], None]  # is told how many of so many steps are done

    def fit(self, problems: Sequence[Callable[[], FittingProblem]]) -> dict[str, Any]:
        """Fit each problem that these functions give. Return the "fits" and, if hierarchical, their "group"."""
        fits: list[Fit] = [{} for _ in problems]
        ready = {}
        for index, problem_of in enumerate(problems):
            try:
                problem = problem_of()
                if self.settings.method == "ml":
                    fits[index] = self._fit_by_maximum_likelihood(problem)
                else:
                    self._check_before_sampling(problem)
                    ready[index] = problem
            except InputError as refusal:
                fits[index] = {"error": str(refusal)}
        if not ready:
            return {"fits": fits}
        completed, group = self._fit_by_sampling(list(ready.values()))
        for index, fit in zip(ready, completed, strict=True):
            fits[index] = fit
        return {"fits": fits, "group": group}

    def _fit_by_maximum_likelihood(self, problem: FittingProblem) -> Fit:
        likelihood = problem.likelihood
        problem.maximum, intervals = maximum_with_intervals(likelihood, problem.maximum)
        point = problem.maximum.point
        predictions, rule_values = problem.fit_at_maximum()
        values = [*likelihood.space.numbers_at(point), *(rule_values[name] for name in likelihood.rule.free)]
        at_bound = [is_at_bound(likelihood, point, index) for index in range(len(point))]
        at_bound += [rule_values[name] in bounds for name, bounds in likelihood.rule.free.items()]
        estimates = [
            {"value": value, "low": min(low, value), "high": max(high, value), "at_bound": is_stopped}
            for value, (low, high), is_stopped in zip(values, intervals, at_bound, strict=True)
        ]
        _, rng = problem.folds_and_generator()
        simulated = likelihood.rule.simulate(predictions, rule_values, rng, SIMULATED_RESPONSE_SETS)
        fit = record_of(problem, estimates, simulated, self.with_trials)
        if self.with_baseline:
            fit["baseline"] = problem.under(Baseline.for_answers(likelihood.answers, problem.option_count)).scores()
        return fit

    def _check_before_sampling(self, problem: FittingProblem) -> None:
        """Raise InputError if these responses cannot be fitted, before they can spoil the sampling of the others."""
        likelihood = problem.likelihood
        if (
            self.settings.method == "hierarchical"
            and "noise" in likelihood.rule.free
            and not np.ptp(likelihood.answers)
        ):
            raise InputError(
                "Every response is the same, so its noise would be 0 and would distort the whole group's. "
                "This participant is left out."
            )
        _ = problem.maximum  # the search raises the error of a model that refuses these trials

    def _fit_by_sampling(self, problems: Sequence[FittingProblem]) -> tuple[list[Fit], list[dict[str, Any]]]:
        """Return each problem's fit, and a row for each parameter of any group."""
        if len(rules := {each.predictor.rule_name for each in problems}) > 1:
            raise InputError(f"The participants need the rules {quoted_list(sorted(rules))}. Name one rule for all.")
        if self.settings.method == "hierarchical" and len(problems) < MIN_GROUP_SIZE:
            raise InputError(too_few_for_a_group(len(problems)))
        stages = 2 if self.with_baseline else 1

        def report(stage: int, done: int, total: int) -> None:
            self.report(stage * total + done, stages * total)

        group = []
        if names := names_of(problems[0].likelihood):
            posteriors = self._sample(problems, self.stated_priors, self.settings.responses.priors, partial(report, 0))
            if self.settings.method == "hierarchical":
                group = [name | each for name, each in zip(names, posteriors.group_summaries(), strict=True)]
            fits = [self._fit_from_draws(problem, posteriors, index, group) for index, problem in enumerate(problems)]
        else:  # nothing is free, so the evidence is just the likelihood
            fits = [
                fit | {"log_evidence": sum(fit["pointwise"])} for fit in map(self._fit_by_maximum_likelihood, problems)
            ]
        if self.with_baseline:
            all_answers = np.concatenate([each.likelihood.answers for each in problems])
            shared = Baseline.for_answers(all_answers, max(each.option_count for each in problems))
            baselines = [each.under(shared) for each in problems]
            evidences = self._sample(baselines, shared.priors, {}, partial(report, 1)).log_evidences.tolist()
            for fit, baseline, log_evidence in zip(fits, baselines, evidences, strict=True):
                fit["baseline"] = baseline.scores() | {"log_evidence": log_evidence}
        return fits, group

    def _sample(
        self,
        problems: Sequence[FittingProblem],
        of_model: Mapping[str, str],
        of_rule: Mapping[str, str],
        report: Callable[[int, int], None],
    ) -> Posteriors:
        """Sample the problems' posteriors, under the priors stated `of_model` and `of_rule`, or the defaults."""
        settings, first = self.settings, problems[0]
        priors = priors_of_model(first.likelihood.space, of_model)
        priors += priors_of_rule(first.likelihood.rule, of_rule, self.scale)
        likelihoods, maxima = [each.likelihood for each in problems], [each.maximum for each in problems]
        group_spread = settings.group_spread if settings.method == "hierarchical" else None
        _, rng = first.folds_and_generator()
        return Posteriors.sample(likelihoods, maxima, priors, group_spread, settings.draws, rng, report)

    def _fit_from_draws(self, problem: FittingProblem, posteriors: Posteriors, index: int, group: Sequence[Fit]) -> Fit:
        """Return the record of the problem that has this index among the `posteriors`."""
        likelihood = problem.likelihood
        priors = posteriors.likelihood.priors
        estimates = [
            each | {"prior_distribution": str(prior)}
            for each, prior in zip(posteriors.summaries(index), priors, strict=True)
        ]
        draws = posteriors.evenly_spaced(index, SIMULATED_RESPONSE_SETS)
        _, rng = problem.folds_and_generator()
        simulated = []
        for draw in draws.tolist():
            numbers, rule_values = split_values(likelihood, draw)
            simulated.append(likelihood.rule.simulate(likelihood.predictions_at(numbers), rule_values, rng)[0])
        # The chains roam further than the searches did, and may have found a higher peak for AIC and BIC.
        likeliest = map(FreeNumber.fraction_at, likelihood.space.free, posteriors.likeliest_draw(index))
        cost = likelihood.cost_function(likelihood.answers, likelihood.rule_bounds)
        if (end := search_from(cost, list(likeliest), NEAR_SIMPLEX_SIZE)).cost < problem.maximum.cost - BETTER_BY:
            problem.maximum = problem.maximum.with_search(end)
        fit = record_of(problem, estimates, np.array(simulated), self.with_trials)
        return fit | {
            "rhat": largest_rhat([fit["rhat"], *(each["rhat"] for each in (*estimates, *group))]),
            "log_evidence": float(posteriors.log_evidences[index]),
            "evidence_error": float(posteriors.evidence_errors[index]),
            "draws_kept": len(posteriors.draws.scores),
            "draws": draws.T.tolist(),
        }


def is_at_bound(likelihood: ResponseLikelihood, point: Point, index: int) -> bool:
    """Return whether one of a model's parameters is next to a bound, or to values that the model refuses."""
    for step in (-BOUND_TOLERANCE, BOUND_TOLERANCE):
        moved = [*point[:index], point[index] + step, *point[index + 1 :]]
        if not 0 <= moved[index] <= 1 or np.isnan(likelihood.predictions_at(likelihood.space.numbers_at(moved))[0, 0]):
            return True
    return False


def too_few_for_a_group(count: int) -> str:
    return (
        f"A hierarchical fit needs at least {MIN_GROUP_SIZE} participants who can each be fitted, and this has "
        f"{plural(count, 'participant')}. Use method = 'bayes'."
    )
