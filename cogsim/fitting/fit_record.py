"""The record of one fit, as plain JSON.

A *fit* has these keys:
    params, rule, rule_params: the model's fitted values, the response rule's name, and its values, held or fitted.
    estimates: for each free number, its value, its 95% interval and what else the table "parameters" says of it.
    free, searches, agreeing: how many numbers were free, searches were made, and reached the best likelihood.
    pointwise, held_out: each response's log likelihood at the maximum, and when it is held out (or None).
    counts: each session's participant and number of responses.
    basis: which of the model's results predicted the responses, in words.
    rhat: the largest R-hat of any Markov chain, of the model's own or of the posterior's, or None.
    monte_carlo_error: that of the log likelihood, or None if the model leaves nothing to chance.
    check: the sums that the predictive check is made from.
    trials: each session's columns of the table "trials", if the responses are real.
    log_evidence, evidence_error, draws_kept (by each chain), draws (a few of them): under the Bayesian methods.
    baseline: if it was asked for, the baseline's keys "free", "pointwise", "held_out", "counts" and any "log_evidence".
A fit that failed has only the key "error".
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.engine.convergence import convergence_of, largest_rhat
from cogsim.fitting.identifiability import parameters_that_trade_off
from cogsim.fitting.learners import MAX_LEARNERS
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.predictive_checks import sum_scores_by_bin
from cogsim.fitting.problem import FittingProblem
from cogsim.fitting.trial_table import trial_tables

UNKNOWN_SHARE = 0.9  # the data say little about a parameter if its interval covers this much of its range
MONTE_CARLO_REPEATS = 10  # fresh sets of learners, from whose likelihoods the Monte Carlo error is found
Fit = dict[str, Any]


def record_of(problem: FittingProblem, estimates: Sequence[Fit], simulated: np.ndarray, with_trials: bool) -> Fit:
    """Return the keys that all methods share, given a fit's `estimates` and the responses `simulated` from it."""
    predictor, likelihood = problem.predictor, problem.likelihood
    numbers, rule_values = split_values(likelihood, [each["value"] for each in estimates])
    params = likelihood.space.as_params(numbers)
    named = [name | each for name, each in zip(names_of(likelihood), estimates, strict=True)]
    for free, estimate in zip(likelihood.space.free, named, strict=False):
        estimate["is_unknown"] = free.fraction_at(estimate["high"]) - free.fraction_at(estimate["low"]) > UNKNOWN_SHARE
    for indices in parameters_that_trade_off(likelihood, numbers, rule_values):
        for index in indices:
            named[index]["trades_off_with"] = [named[other]["parameter"] for other in indices if other != index]
    learners = predictor.first_learners(params)
    chains = [each.run.chains for each in learners if not each.run.algorithm.one_pass]
    is_random = predictor.simulator.orders != "all" and predictor.leaves_something_to_chance(learners[0])
    return problem.scores() | {
        "params": params,
        "rule": predictor.rule_name,
        "rule_params": rule_values,
        "estimates": named,
        "agreeing": problem.maximum.agreeing,
        "searches": len(problem.maximum.searches),
        "basis": predictor.describe_measure(),
        "rhat": largest_rhat(convergence_of(each).rhat for each in chains),
        "monte_carlo_error": monte_carlo_error(problem, params, rule_values) if is_random else None,
        "check": sum_scores_by_bin(predictor, np.vstack([likelihood.answers, simulated])),
        "trials": trial_tables(predictor, learners, params, rule_values) if with_trials else [],
    }


def names_of(likelihood: ResponseLikelihood) -> list[dict[str, Any]]:
    """Return the name of each free number, and whether it is "of" the "model" or of its response "rule"."""
    of_model = [{"of": "model", "parameter": each.name} for each in likelihood.space.free]
    return [*of_model, *({"of": "rule", "parameter": name} for name in likelihood.rule.free)]


def split_values(likelihood: ResponseLikelihood, values: Sequence[float]) -> tuple[list[float], dict[str, float]]:
    """Split a value for each free number into those of the model, and all the response rule's by name."""
    count, rule = len(likelihood.space.free), likelihood.rule
    return list(values[:count]), rule.by_name(rule.as_numbers(dict(zip(rule.free, values[count:], strict=True))))


def monte_carlo_error(problem: FittingProblem, params: Mapping[str, Any], rule_values: Mapping[str, float]) -> float:
    """Return the standard deviation of the log likelihood at the fitted values, over fresh sets of learners."""
    predictor, likelihood = problem.predictor, problem.likelihood
    totals = []
    for repeat in range(1, MONTE_CARLO_REPEATS + 1):
        first_learner = MAX_LEARNERS - repeat * min(
            predictor.settings.learners, MAX_LEARNERS // (2 * MONTE_CARLO_REPEATS)
        )
        predictions = replace(predictor, first_learner=first_learner).predict(params)
        totals.append(likelihood.rule.log_likelihoods(predictions, likelihood.answers, rule_values).sum())
    return float(np.std(totals, ddof=1))
