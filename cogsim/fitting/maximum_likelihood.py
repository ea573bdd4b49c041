"""Finding the parameters at which a set of responses is likeliest, and cross-validating that fit.

The bounds are first scanned with a Halton sequence. Searches then start from the scan's peaks, which are the points
that beat all their neighbours, so that they do not all climb the same hill.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

import numpy as np

from cogsim import progress
from cogsim.errors import InputError
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.optimiser import FIRST_SIMPLEX_SIZE, TOLERANCE, Cost, Optimum, search_from
from cogsim.fitting.search_space import Point

AGREEMENT_TOLERANCE = 0.1  # two searches agree if their log likelihoods differ by less than this
FINAL_COST_TOLERANCE = 1e-7  # in log likelihood, for the best search
SAME_PEAK_DISTANCE = 0.03  # two searches ended on one peak if no parameter differs by more than this share of its range
# A model that is fitted in compiled code can afford a dense scan, of this many points times the square of the number of
# parameters, and a search from every peak of it, up to a multiple of the starts that the study asks for.
DENSE_SCAN_POINTS, MAX_DENSE_SCAN_POINTS = 64, 1024
MAX_MULTIPLE_OF_STARTS = 3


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

    @property
    def peaks(self) -> list[Optimum]:
        """The ends of the searches, with the best first, leaving out any that is in the same place as a better one."""
        peaks: list[Optimum] = []
        for end in self.searches:
            if all(math.dist(end.point, peak.point) > SAME_PEAK_DISTANCE for peak in peaks):
                peaks.append(end)
        return peaks

    def with_search(self, end: Optimum) -> "Maximum":
        return Maximum(sorted([*self.searches, end], key=attrgetter("cost")), self.scanned)


def maximise(likelihood: ResponseLikelihood, answers: np.ndarray, starts: int, seed: int) -> Maximum:
    """Search for the parameters at which the `answers` are likeliest, from at least `starts` points.

    Answers that are NaN are not counted. A point that the model refuses is passed over.
    """
    progress.report()
    space, is_compiled = likelihood.space, likelihood.predictor.is_compiled
    cost, dimensions = likelihood.cost_function(answers, likelihood.rule_bounds), len(space.free)
    at_least = max(min(DENSE_SCAN_POINTS * dimensions**2, MAX_DENSE_SCAN_POINTS) if is_compiled else 0, 2 * starts)
    scanned = [Optimum(point, cost(point)) for point in space.scan(at_least, seed)]
    if all(each.cost == math.inf for each in scanned):
        likelihood.predictor.predict(space.values(scanned[0].point))  # raises the model's own reason, if it has one
        raise InputError("The likelihood is 0 wherever it was tried.")
    if not dimensions:
        return Maximum(scanned * starts, scanned)
    peaks, others = peaks_and_others(scanned)
    chosen = peaks[: starts * MAX_MULTIPLE_OF_STARTS if is_compiled else starts]
    chosen += others[: max(starts - len(chosen), 0)]
    size = min(FIRST_SIMPLEX_SIZE, len(scanned) ** (-1 / dimensions))  # so that each search keeps to its own hill
    return Maximum(search_from_each(cost, [each.point for each in chosen], size), scanned)


def search_from_each(cost: Cost, starts: Sequence[Point], size: float) -> list[Optimum]:
    """Search from each start with a first simplex of this size, and return the ends, with the best first.

    The best search is begun again where it ended, and taken further. In several dimensions that is with a wide simplex,
    since one can collapse before it reaches the peak.
    """
    ends = sorted((search_from(cost, start, size) for start in starts), key=attrgetter("cost"))
    last_size = FIRST_SIMPLEX_SIZE if len(starts[0]) > 1 else TOLERANCE
    further = search_from(cost, ends[0].point, last_size, cost_tolerance=FINAL_COST_TOLERANCE)
    ends[0] = min(ends[0], further, key=attrgetter("cost"))
    return ends


def peaks_and_others(scanned: Sequence[Optimum]) -> tuple[list[Optimum], list[Optimum]]:
    """Split the scanned points into those that beat all their neighbours and the others, each with the best first.

    Points that the model refused are left out.
    """
    costs = np.array([each.cost for each in scanned])
    order = costs.argsort(kind="stable")[: np.isfinite(costs).sum()]
    ranks = np.full(len(costs), len(costs))
    ranks[order] = np.arange(len(order))
    is_peak = ranks <= ranks[nearest_neighbours(tuple(each.point for each in scanned))].min(1)
    return [scanned[index] for index in order[is_peak[order]]], [scanned[index] for index in order[~is_peak[order]]]


@lru_cache(maxsize=16)  # every participant's scan has the same points
def nearest_neighbours(points: tuple[Point, ...]) -> np.ndarray:
    """Return the indices of each point and of its nearest few neighbours, as points × neighbours."""
    from scipy.spatial import KDTree

    return np.asarray(KDTree(points).query(points, min(2 * len(points[0]) + 3, len(points)))[1])


def fitted_rule(
    likelihood: ResponseLikelihood, answers: np.ndarray, point: Point
) -> tuple[np.ndarray, dict[str, float]]:
    """Return the model's predictions at a point, and the response rule's values that then fit the `answers` best."""
    predictions = likelihood.predictions_at(likelihood.space.numbers_at(point))
    return predictions, likelihood.rule.fit(predictions, answers)


def cross_validate(likelihood: ResponseLikelihood, fold_of: np.ndarray, starts: int, seed: int) -> np.ndarray:
    """Return each response's log likelihood under a fit to the other folds. `fold_of` gives each response's fold.

    The model still meets every trial in each fold: only the participant's responses are held out. Each fold has a whole
    search of its own, since starting from the maximum for all the responses would let the held-out ones guide it.
    """
    answers = likelihood.answers
    held_out = np.empty(len(answers))
    for fold in np.unique(fold_of):
        is_held_out = fold_of == fold
        training = np.where(is_held_out, np.nan, answers)
        best = maximise(likelihood, training, starts, seed)
        predictions, rule_values = fitted_rule(likelihood, training, best.point)
        held_out[is_held_out] = likelihood.rule.log_likelihoods(predictions, answers, rule_values)[is_held_out]
    return held_out
