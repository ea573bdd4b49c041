"""Fitting one model to several participants by a study's method, and recording each fit as plain JSON.

A *fit* has these keys:
    params, rule, rule_params: the model's fitted values, the response rule's name, and its values, held or fitted.
    estimates: for each free number, its value, its 95% interval and what else the table "parameters" says of it.
    free, agreeing: how many numbers were free, and how many of the searches reached the best likelihood.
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

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cogsim.engine.convergence import convergence_of, largest_rhat
from cogsim.engine.response_rules import ChoiceRule
from cogsim.errors import InputError, plural, quoted_list
from cogsim.fitting.baseline import Baseline
from cogsim.fitting.identifiability import parameters_that_trade_off
from cogsim.fitting.learners import MAX_LEARNERS
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.maximum_likelihood import Maximum, cross_validate, fitted_rule, maximise
from cogsim.fitting.posteriors import Posteriors
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.predictive_checks import SIMULATED_RESPONSE_SETS, sum_scores_by_bin
from cogsim.fitting.priors import ResponseScale, priors_of_model, priors_of_rule
from cogsim.fitting.profile_intervals import maximum_with_intervals
from cogsim.fitting.settings import FitSettings
from cogsim.fitting.trial_table import trial_tables

BOUND_TOLERANCE = 0.002  # a fitted parameter is "at a bound" if it is within this fraction of its range from one
UNKNOWN_SHARE = 0.9  # the data say little about a parameter if its interval covers this much of its range
MIN_GROUP_SIZE = 3
MONTE_CARLO_REPEATS = 10  # fresh sets of learners, from whose likelihoods the Monte Carlo error is found
Fit = dict[str, Any]


@dataclass
class Subject:
    """The responses that get one set of parameters, with the model or the baseline that is being fitted to them."""

    predictor: Predictor
    likelihood: ResponseLikelihood  # under the model of `predictor`, or under the baseline
    starts: int

    @classmethod
    def of(cls, predictor: Predictor, answers: np.ndarray) -> "Subject":
        """Raise InputError if there are too few `answers` to fit the model to."""
        folds = predictor.settings.folds
        free = len(predictor.space.free) + len(predictor.rule.free)
        if len(answers) * (1 - 1 / folds if folds else 1) <= free:
            in_folds = ", in folds" if folds else ""
            raise InputError(f"{len(answers)} responses are too few to fit {free} parameters to{in_folds}.")
        return cls(predictor, ResponseLikelihood(predictor, answers), predictor.settings.starts)

    def under_baseline(self) -> "Subject":
        answers = self.likelihood.answers
        options = max(len(self.predictor.options), 2) if isinstance(self.predictor.rule, ChoiceRule) else 0
        return Subject(self.predictor, ResponseLikelihood(Baseline(len(answers), options), answers), starts=1)

    @cached_property
    def maximum(self) -> Maximum:
        return maximise(self.likelihood, self.likelihood.answers, self._scan, self.starts)

    @property
    def _scan(self) -> list[Any]:
        return self.likelihood.space.scan(self.starts, self.predictor.settings.seed)

    def folds_and_generator(self) -> tuple[np.ndarray, np.random.Generator]:
        """Return each response's fold, and a generator for simulating responses.

        The seed is the same for every model, so that their folds are paired, but differs between participants.
        """
        settings, participant = self.predictor.settings, self.predictor.sessions[0].participant
        rng = np.random.default_rng([settings.seed, *participant.encode(errors="replace")])
        return rng.permutation(len(self.likelihood.answers)) % max(settings.folds, 1), rng

    def scores(self) -> Fit:
        """Return what models are compared on: the keys "free", "pointwise", "held_out" and "counts" of a fit."""
        likelihood, predictor = self.likelihood, self.predictor
        predictions, rule_values = fitted_rule(likelihood, likelihood.answers, self.maximum.point)
        held_out = None
        if predictor.settings.folds:
            held_out = cross_validate(likelihood, self.folds_and_generator()[0], self._scan, starts=1).tolist()
        return {
            "free": len(likelihood.space.free) + len(likelihood.rule.free),
            "pointwise": likelihood.rule.log_likelihoods(predictions, likelihood.answers, rule_values).tolist(),
            "held_out": held_out,
            "counts": [
                [each.participant, len(rows)] for each, rows in zip(predictor.sessions, predictor.rows, strict=True)
            ],
        }


@dataclass(frozen=True)
class Fitter:
    """Fits one of a study's models by the study's method."""

    settings: FitSettings
    stated_priors: Mapping[str, str]  # of the model's parameters
    scale: ResponseScale
    with_baseline: bool
    with_trials: bool  # whether to record every trial, which is only for real responses
    report: Callable[[int, int], None]  # is told how many of so many steps are done

    def fit(self, subjects: Sequence[Callable[[], Subject]]) -> dict[str, Any]:
        """Fit each subject that these functions give. Return the "fits" and, if hierarchical, their "group"."""
        fits: list[Fit] = [{} for _ in subjects]
        ready = {}
        for index, subject_of in enumerate(subjects):
            try:
                subject = subject_of()
                if self.settings.method == "ml":
                    fits[index] = self._fit_by_maximum_likelihood(subject)
                else:
                    fits[index] = subject.scores()
                    ready[index] = subject
            except InputError as refusal:
                fits[index] = {"error": str(refusal)}
        if not ready:
            return {"fits": fits}
        completed, group = self._fit_by_sampling(list(ready.values()))
        for index, fit in zip(ready, completed, strict=True):
            fits[index] |= fit
        return {"fits": fits, "group": group}

    def _fit_by_maximum_likelihood(self, subject: Subject) -> Fit:
        likelihood = subject.likelihood
        subject.maximum, intervals = maximum_with_intervals(likelihood, subject.maximum)
        point = subject.maximum.point
        predictions, rule_values = fitted_rule(likelihood, likelihood.answers, point)
        values = [*likelihood.space.numbers_at(point), *(rule_values[name] for name in likelihood.rule.free)]
        at_bound = [min(fraction, 1 - fraction) < BOUND_TOLERANCE for fraction in point]
        at_bound += [rule_values[name] in bounds for name, bounds in likelihood.rule.free.items()]
        estimates = [
            {"value": value, "low": min(low, value), "high": max(high, value), "at_bound": is_at_bound}
            for value, (low, high), is_at_bound in zip(values, intervals, at_bound, strict=True)
        ]
        _, rng = subject.folds_and_generator()
        simulated = likelihood.rule.simulate(predictions, rule_values, rng, SIMULATED_RESPONSE_SETS)
        fit = subject.scores() | self._describe(subject, estimates, simulated)
        return fit | {"baseline": subject.under_baseline().scores()} if self.with_baseline else fit

    def _fit_by_sampling(self, subjects: Sequence[Subject]) -> tuple[list[Fit], list[dict[str, Any]]]:
        """Return what sampling adds to each subject's fit, and a row for each parameter of any group."""
        if len(rules := {each.predictor.rule_name for each in subjects}) > 1:
            raise InputError(f"The participants need the rules {quoted_list(sorted(rules))}. Name one rule for all.")
        if self.settings.method == "hierarchical" and len(subjects) < MIN_GROUP_SIZE:
            raise InputError(too_few_for_a_group(len(subjects)))
        stages = 2 if self.with_baseline else 1

        def report(stage: int, done: int, total: int) -> None:
            self.report(stage * total + done, stages * total)

        posteriors = self._sample(subjects, self.stated_priors, self.settings.responses.priors, partial(report, 0))
        group = []
        if self.settings.method == "hierarchical":
            summaries = posteriors.group_summaries()
            group = [name | each for name, each in zip(names_of(subjects[0].likelihood), summaries, strict=True)]
        fits = [self._fit_from_draws(subject, posteriors, index, group) for index, subject in enumerate(subjects)]
        if self.with_baseline:
            # A participant who never met some category has fewer options, but the group needs the same for all.
            most = max(subjects, key=lambda each: len(each.predictor.options)).under_baseline().likelihood.predictor
            assert isinstance(most, Baseline)
            baselines = [
                Subject(each.predictor, ResponseLikelihood(replace(most, response_count=len(answers)), answers), 1)
                for each in subjects
                for answers in [each.likelihood.answers]
            ]
            evidences = self._sample(baselines, {}, {}, partial(report, 1)).log_evidences.tolist()
            for fit, baseline, log_evidence in zip(fits, baselines, evidences, strict=True):
                fit["baseline"] = baseline.scores() | {"log_evidence": log_evidence}
        return fits, group

    def _sample(
        self,
        subjects: Sequence[Subject],
        of_model: Mapping[str, str],
        of_rule: Mapping[str, str],
        report: Callable[[int, int], None],
    ) -> Posteriors:
        """Sample the subjects' posteriors, under the priors stated `of_model` and `of_rule`, or the defaults."""
        settings, first = self.settings, subjects[0]
        priors = priors_of_model(first.likelihood.space, of_model) + priors_of_rule(
            first.likelihood.rule, of_rule, self.scale
        )
        if not priors:
            raise InputError(
                f"Nothing is free, so method = '{settings.method}' has no posterior to sample. Fit a parameter."
            )
        likelihoods, maxima = [each.likelihood for each in subjects], [each.maximum for each in subjects]
        group_spread = settings.group_spread if settings.method == "hierarchical" else None
        _, rng = first.folds_and_generator()
        return Posteriors.sample(likelihoods, maxima, priors, group_spread, settings.draws, rng, report)

    def _fit_from_draws(self, subject: Subject, posteriors: Posteriors, index: int, group: Sequence[Fit]) -> Fit:
        """Return the record of the subject that has this index among the `posteriors`."""
        likelihood = subject.likelihood
        priors = posteriors.participants.priors
        estimates = [
            each | {"prior_distribution": str(prior)}
            for each, prior in zip(posteriors.summaries(index), priors, strict=True)
        ]
        draws = posteriors.evenly_spaced(index, SIMULATED_RESPONSE_SETS)
        _, rng = subject.folds_and_generator()
        simulated = []
        for draw in draws.tolist():
            numbers, rule_values = split_values(likelihood, draw)
            simulated.append(likelihood.rule.simulate(likelihood.predictions_at(numbers), rule_values, rng)[0])
        fit = self._describe(subject, estimates, np.array(simulated))
        return fit | {
            "rhat": largest_rhat([fit["rhat"], *(each["rhat"] for each in (*estimates, *group))]),
            "log_evidence": float(posteriors.log_evidences[index]),
            "evidence_error": float(posteriors.evidence_errors[index]),
            "draws_kept": len(posteriors.draws.scores),
            "draws": draws.T.tolist(),
        }

    def _describe(self, subject: Subject, estimates: Sequence[Fit], simulated: np.ndarray) -> Fit:
        """Return the part of a fit that all methods share, given its `estimates` and `simulated` responses."""
        predictor, likelihood = subject.predictor, subject.likelihood
        numbers, rule_values = split_values(likelihood, [each["value"] for each in estimates])
        params = likelihood.space.as_params(numbers)
        named = [name | each for name, each in zip(names_of(likelihood), estimates, strict=True)]
        for free, estimate in zip(likelihood.space.free, named, strict=False):
            estimate["is_unknown"] = (
                free.fraction_at(estimate["high"]) - free.fraction_at(estimate["low"]) > UNKNOWN_SHARE
            )
        for indices in parameters_that_trade_off(likelihood, numbers, rule_values):
            for index in indices:
                named[index]["trades_off_with"] = [named[other]["parameter"] for other in indices if other != index]
        learners = predictor.first_learners(params)
        chains = [each.run.chains for each in learners if not each.run.algorithm.one_pass]
        is_random = predictor.simulator.orders != "all" and predictor.leaves_something_to_chance(learners[0])
        return {
            "params": params,
            "rule": predictor.rule_name,
            "rule_params": rule_values,
            "estimates": named,
            "agreeing": subject.maximum.agreeing,
            "basis": predictor.describe_measure(),
            "rhat": largest_rhat(convergence_of(each).rhat for each in chains),
            "monte_carlo_error": monte_carlo_error(subject, params, rule_values) if is_random else None,
            "check": sum_scores_by_bin(predictor, np.vstack([likelihood.answers, simulated])),
            "trials": trial_tables(predictor, learners, params, rule_values) if self.with_trials else [],
        }


def too_few_for_a_group(count: int) -> str:
    return (
        f"A hierarchical fit needs at least {MIN_GROUP_SIZE} participants who can each be fitted, and this has "
        f"{plural(count, 'participant')}. Use method = 'bayes'."
    )


def names_of(likelihood: ResponseLikelihood) -> list[dict[str, Any]]:
    """Return the name of each free number, and whether it is "of" the "model" or of its response "rule"."""
    of_model = [{"of": "model", "parameter": each.name} for each in likelihood.space.free]
    return [*of_model, *({"of": "rule", "parameter": name} for name in likelihood.rule.free)]


def split_values(likelihood: ResponseLikelihood, values: Sequence[float]) -> tuple[list[float], dict[str, float]]:
    """Split a value for each free number into those of the model, and all the response rule's by name."""
    count, rule = len(likelihood.space.free), likelihood.rule
    return list(values[:count]), rule.by_name(rule.as_numbers(dict(zip(rule.free, values[count:], strict=True))))


def monte_carlo_error(subject: Subject, params: Mapping[str, Any], rule_values: Mapping[str, float]) -> float:
    """Return the standard deviation of the log likelihood at the fitted values, over fresh sets of learners."""
    predictor, likelihood = subject.predictor, subject.likelihood
    totals = []
    for repeat in range(1, MONTE_CARLO_REPEATS + 1):
        first_learner = MAX_LEARNERS - repeat * min(
            predictor.settings.learners, MAX_LEARNERS // (2 * MONTE_CARLO_REPEATS)
        )
        predictions = replace(predictor, first_learner=first_learner).predict(params)
        totals.append(likelihood.rule.log_likelihoods(predictions, likelihood.answers, rule_values).sum())
    return float(np.std(totals, ddof=1))
