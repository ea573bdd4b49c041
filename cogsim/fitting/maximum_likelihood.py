"""Fitting one model to a set of responses by maximum likelihood, and cross-validating the fit."""

from functools import cache
from typing import Any

import numpy as np

from cogsim.errors import InputError
from cogsim.fitting.optimiser import Optimum, minimise_in_unit_cube
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.predictive_checks import SIMULATED_RESPONSE_SETS, sum_scores_by_bin

BOUND_TOLERANCE = 0.002  # a fitted parameter is "at a bound" if it is within this fraction of its range from one
Selection = slice | np.ndarray  # picks the responses that a fit is to
ALL_RESPONSES = slice(None)


class ResponseLikelihood:
    """The likelihood of a set of responses as a function of a model's free parameters.

    A *point* gives each free parameter as a fraction of its range (see `SearchSpace`). At each point, the response
    rule's own parameters are set to their maximum-likelihood values, so this is a profile likelihood.
    """

    def __init__(self, predictor: Predictor, answers: np.ndarray) -> None:
        self._predictor = predictor
        self._answers = answers
        self._predict = cache(lambda point: predictor.predict(predictor.space.values(np.frombuffer(point))))
        self._scan = predictor.space.scan(predictor.settings.starts, predictor.settings.seed)
        self._refusals: list[InputError] = []

    def predictions_at(self, point: np.ndarray) -> np.ndarray:
        """Return the model's prediction of every response at `point`, running the model only the first time.

        `point` gives each free parameter as a fraction of its range.
        """
        return self._predict(point.tobytes())

    def log_likelihoods(self, point: np.ndarray, training: Selection) -> tuple[np.ndarray, dict[str, float]]:
        """Fit the response rule to the `training` responses. Return every response's log likelihood, and that fit."""
        predictions = self.predictions_at(point)
        rule_values = self._predictor.rule.fit(predictions[training], self._answers[training])
        return self._predictor.rule.log_likelihoods(predictions, self._answers, rule_values), rule_values

    def maximise(self, training: Selection, starts: int) -> Optimum:
        """Find the parameters at which the `training` responses are likeliest, from `starts` starting points."""

        def cost(point: np.ndarray) -> float:
            try:
                return -float(self.log_likelihoods(point, training)[0][training].sum())
            except InputError as refusal:  # the model cannot run here, so the search looks elsewhere
                self._refusals.append(refusal)
                return np.inf

        best = minimise_in_unit_cube(cost, self._scan, starts)
        if not np.isfinite(best.cost):
            raise self._refusals[0] if self._refusals else InputError("The likelihood is 0 wherever it was tried.")
        return best

    def cross_validate(self, folds: int, rng: np.random.Generator) -> np.ndarray:
        """Return each response's log likelihood under a fit to the other folds. With 0 folds, they are all NaN.

        The model still meets every trial in each fold: only the participant's responses are held out.
        """
        held_out = np.full(len(self._answers), np.nan)
        fold_of = rng.permutation(len(self._answers)) % max(folds, 1)
        for fold in range(min(folds, len(self._answers))):
            training = fold_of != fold
            log_likelihoods, _ = self.log_likelihoods(self.maximise(training, 1).point, training)
            held_out[~training] = log_likelihoods[~training]
        return held_out


def fit_responses(predictor: Predictor, answers: np.ndarray, folds: int) -> dict[str, Any]:
    """Fit a model and its response rule to `answers` by maximum likelihood, and cross-validate in `folds` (0 for none).

    The result is plain JSON, with these keys:
        params, rule, rule_params: the model's fitted values, the response rule's name, and its fitted values.
        at_bound: the model's parameters that ended at a bound.
        agreeing: how many of the searches reached the best likelihood.
        pointwise, held_out: each response's log likelihood under the whole fit, and when it is held out.
        counts: each session's participant and number of responses.
        basis: which of the model's results predicted the responses, in words.
        rhat: the largest R-hat of the model's Markov chains at the fitted values, or None if it has none.
        check: the sums that the predictive check is made from.
    """
    settings, space = predictor.settings, predictor.space
    free = len(space.bounds) + len(predictor.rule.defaults)
    training_fraction = 1 - 1 / folds if folds else 1
    if len(answers) * training_fraction <= free:
        in_folds = ", in folds" if folds else ""
        raise InputError(f"{len(answers)} responses are too few to fit {free} parameters to{in_folds}.")
    likelihood = ResponseLikelihood(predictor, answers)
    # The seed is the same for every model, so that their folds are paired, but differs between participants.
    rng = np.random.default_rng([settings.seed, *predictor.sessions[0].participant.encode(errors="replace")])
    best = likelihood.maximise(ALL_RESPONSES, settings.starts)
    pointwise, rule_values = likelihood.log_likelihoods(best.point, ALL_RESPONSES)
    held_out = likelihood.cross_validate(folds, rng)
    predictions = likelihood.predictions_at(best.point)
    simulated = [predictor.rule.simulate(predictions, rule_values, rng) for _ in range(SIMULATED_RESPONSE_SETS)]
    return {
        "params": space.values(best.point),
        "rule": predictor.rule_name,
        "rule_params": rule_values,
        "at_bound": [
            name for name, at in zip(space.bounds, best.point, strict=True) if min(at, 1 - at) < BOUND_TOLERANCE
        ],
        "agreeing": best.agreeing,
        "pointwise": pointwise.tolist(),
        "held_out": held_out.tolist(),
        "counts": [
            [session.participant, len(rows)] for session, rows in zip(predictor.sessions, predictor.rows, strict=True)
        ],
        "basis": predictor.describe_measure(),
        "rhat": predictor.largest_rhat(space.values(best.point)),
        "check": sum_scores_by_bin(predictor, np.array([answers, *simulated])),
    }
