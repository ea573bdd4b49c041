"""The probability of one more row, which may own any of a draw's features and have new ones of its own."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.engine.series import Arrays
from cogsim.models.features.draws import some_of

BEAM, NARROWEST_BEAM = 1024, 32
NEGLIGIBLE = 25.0  # log units
Fits = Callable[[np.ndarray], np.ndarray]


def with_new_features(log_fits: Fits, rate: float) -> np.ndarray:
    """log Poisson(n; rate) + log_fits(n) along the last axis, for n from 0 until more would be negligible."""
    most = 8 + int(2 * rate)
    while True:
        new = np.arange(most)
        logs = log_fits(new) + new * math.log(rate) - rate - np.cumsum(np.log(np.maximum(new, 1)))
        if not (logs[..., -1] > logs.max(-1) - NEGLIGIBLE).any():
            return logs
        most *= 2


def log_chance(draw: Arrays, ways: int, log_fits: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> float:
    """Each feature is lacked (choice 0), or owned in one of so many ways. `log_fits` takes choices, and new counts.

    Features are tried one at a time, the commonest first. Where the choices grow too many only the best are kept,
    which gives a lower bound.
    """
    customers = len(draw["ownership"]) + 1
    shares, rate = draw["ownership"].sum(0) / customers, float(draw["alpha"]) / customers
    choices, log_priors, width = np.zeros((1, len(shares)), int), np.zeros(1), max(NARROWEST_BEAM, BEAM // (ways + 1))

    def scores() -> np.ndarray:
        return log_priors + log_sum_exp(with_new_features(lambda new: log_fits(choices, new), rate), -1)

    for k in np.argsort(-shares, kind="stable"):
        if len(choices) > width:
            kept = np.argsort(-scores(), kind="stable")[:width]
            choices, log_priors = choices[kept], log_priors[kept]
        log_priors = np.add.outer(log_priors, np.log([1 - shares[k], *[shares[k] / ways] * ways])).ravel()
        choices = np.repeat(choices, ways + 1, axis=0)
        choices[:, k] = np.arange(len(choices)) % (ways + 1)
    return float(log_sum_exp(scores()))


def averaged(draws: Arrays, most: int, log_chances: Callable[[Arrays], Sequence[float]]) -> np.ndarray:
    """The log of the mean chance of each test row, over some of the draws."""
    found = [log_chances(draw) for draw in some_of(draws, most, "Weighing the test rows")]
    return log_sum_exp(np.array(found), 0) - math.log(len(found))
