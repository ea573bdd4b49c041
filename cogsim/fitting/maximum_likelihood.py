"""Finding the parameters at which a set of responses is likeliest, and cross-validating that fit."""

from dataclasses import dataclass

import numpy as np

from cogsim import progress
from cogsim.errors import InputError
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.optimiser import Optimum, search_from_best
from cogsim.fitting.search_space import Point

AGREEMENT_TOLERANCE = 0.1  # two searches agree if their log likelihoods differ by less than this


@dataclass(frozen=True)
class Maximum:
    """Where the searches for the maximum of a likelihood ended. A cost is minus a log likelihood."""

    searches: list[Optimum]  # the end of each, with the best first
    scanned: list[Optimum]  # the points that were tried before searching

    @property
    def point(self) -> Point:
        return self.searches[0].point

    @property
    def cost(self) -> float:
        return self.searches[0].cost

    @property
    def agreeing(self) -> int:
        """How many of the searches ended with nearly the best likelihood."""
        return sum(search.cost < self.cost + AGREEMENT_TOLERANCE for search in self.searches)


def maximise(likelihood: ResponseLikelihood, answers: np.ndarray, scan: list[Point], starts: int) -> Maximum:
    """Search for the parameters at which the `answers` are likeliest, from the best `starts` points of a `scan`.

    Answers that are NaN are not counted. A point that the model refuses is passed over.
    """
    progress.report()
    cost = likelihood.cost_function(answers, likelihood.rule_bounds)
    scanned = [Optimum(point, cost(point)) for point in scan]
    searches = search_from_best(cost, scanned, starts)
    if not searches:
        likelihood.predictor.predict(likelihood.space.values(scan[0]))  # raises the model's own reason, if it has one
        raise InputError("The likelihood is 0 wherever it was tried.")
    return Maximum(searches if likelihood.space.free else searches * starts, scanned)


def fitted_rule(
    likelihood: ResponseLikelihood, answers: np.ndarray, point: Point
) -> tuple[np.ndarray, dict[str, float]]:
    """Return the model's predictions at a point, and the response rule's values that then fit the `answers` best."""
    predictions = likelihood.predictions_at(likelihood.space.numbers_at(point))
    return predictions, likelihood.rule.fit(predictions, answers)


def cross_validate(likelihood: ResponseLikelihood, fold_of: np.ndarray, scan: list[Point], starts: int) -> np.ndarray:
    """Return each response's log likelihood under a fit to the other folds. `fold_of` gives each response's fold.

    The model still meets every trial in each fold: only the participant's responses are held out.
    """
    answers = likelihood.answers
    held_out = np.empty(len(answers))
    for fold in np.unique(fold_of):
        is_held_out = fold_of == fold
        training = np.where(is_held_out, np.nan, answers)
        predictions, rule_values = fitted_rule(likelihood, training, maximise(likelihood, training, scan, starts).point)
        held_out[is_held_out] = likelihood.rule.log_likelihoods(predictions, answers, rule_values)[is_held_out]
    return held_out
