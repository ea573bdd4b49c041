"""The posterior predictive probability of one more row x, under the Indian buffet process.

    p(x | a draw) = Σ over z and n of  P(z) · Poisson(n; α β / (N + β)) · p(x | z, n)

Here z says which of the draw's features the row owns, and n is how many new features it has. A feature that m of the N
earlier rows own is in z with probability m / (N + 1).
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.engine.series import Arrays
from cogsim.models.features.draws import evenly_spaced_draws

BEAM_SIZE = 1024  # about how many choices of old features are weighed at once
MIN_BEAM_WIDTH = 32  # however many ways there are to own a feature, this many choices are kept
NEGLIGIBLE = 25.0  # a term this many log units below the largest can be ignored


def weigh_new_features(log_likelihoods: Callable[[np.ndarray], np.ndarray], rate: float) -> np.ndarray:
    """Return log [Poisson(n; rate) × likelihood] for n = 0, 1, 2… new features, as far as the terms are not negligible.

    `log_likelihoods` takes an array of values of n. In what it returns, and in the result, n is the last axis.
    """
    limit = 8 + int(2 * rate)
    while True:
        counts = np.arange(limit)
        log_factorials = np.cumsum(np.log(np.maximum(counts, 1)))
        log_weights = log_likelihoods(counts) + counts * math.log(rate) - rate - log_factorials
        if not (log_weights[..., -1] > log_weights.max(-1) - NEGLIGIBLE).any():
            return log_weights
        limit *= 2


def log_predictive_of_row(
    draw: Arrays, ways: int, log_likelihoods: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> float:
    """Return the log probability of one more row given one draw, summed over the features that the row might have.

    A choice gives each of the draw's features a number: 0 if the row lacks it, or from 1 to `ways` for how the row owns
    it, such as where it is placed. `log_likelihoods` takes an array of choices and an array of numbers of new features,
    and returns the row's log likelihood for each pair of them.

    The sum is a beam search. Features are decided one at a time, the commonest first, and when the choices grow too
    many only the best are kept. The result is then a lower bound.
    """
    beta = float(draw.get("beta", 1.0))
    customers = len(draw["ownership"]) + beta
    probabilities = draw["ownership"].sum(0) / customers
    rate = float(draw["alpha"]) * beta / customers
    beam_width = max(MIN_BEAM_WIDTH, BEAM_SIZE // (ways + 1))
    choices = np.zeros((1, len(probabilities)), int)
    log_priors = np.zeros(1)

    def log_joints() -> np.ndarray:
        """Return each choice's log prior × likelihood, summed over the number of new features."""
        by_new_count = weigh_new_features(lambda new_counts: log_likelihoods(choices, new_counts), rate)
        return log_priors + log_sum_exp(by_new_count, -1)

    for k in np.argsort(-probabilities, kind="stable"):
        if len(choices) > beam_width:
            kept = np.argsort(-log_joints(), kind="stable")[:beam_width]
            choices, log_priors = choices[kept], log_priors[kept]
        prior_of_each_way = [1 - probabilities[k], *[probabilities[k] / ways] * ways]
        log_priors = np.add.outer(log_priors, np.log(prior_of_each_way)).ravel()
        choices = np.repeat(choices, ways + 1, axis=0)
        choices[:, k] = np.arange(len(choices)) % (ways + 1)
    return float(log_sum_exp(log_joints()))


def average_log_predictive(
    draws: Arrays, max_draws: int, log_predictives: Callable[[Arrays], Sequence[float]]
) -> np.ndarray:
    """Return the log of each test row's probability, averaged over up to `max_draws` evenly spaced draws.

    `log_predictives` gives the test rows' log probabilities under one draw.
    """
    by_draw = [log_predictives(draw) for draw in evenly_spaced_draws(draws, max_draws, "Weighing the test rows")]
    return log_sum_exp(np.array(by_draw), 0) - math.log(len(by_draw))
