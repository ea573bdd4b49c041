"""The equations of elimination by aspects (Tversky 1972), on plain arrays.

To choose among some options, draw an aspect that some of them have and some lack, with probability in proportion to its
weight. Drop the options that lack it, and repeat. If no aspect tells the remaining options apart, they are equally
likely to be chosen.

Throughout, `ownership` is options × aspects and says which option has which aspect, `weights` holds each aspect's
weight, and `lapse` is the probability ε of choosing at random instead.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from cogsim import progress

OPTIMISER_STARTS = 5  # how many starting points the search for the maximum likelihood tries
# The bound on a log weight, in both directions; beyond it an aspect is as good as absent or decisive.
MAX_LOG_WEIGHT = 25.0


def pair_choice_probabilities(ownership: np.ndarray, weights: np.ndarray, lapse: np.ndarray | float) -> np.ndarray:
    """Return the probability pᵢⱼ that option i is chosen over option j, by elimination by aspects.

        pᵢⱼ = (1 − ε) aᵢⱼ / (aᵢⱼ + aⱼᵢ) + ε / 2,   aᵢⱼ = Σₖ wₖ zᵢₖ (1 − zⱼₖ)

    Source: Tversky (1972). z is `ownership` (options × aspects), w is `weights` and ε is `lapse`. So aᵢⱼ is the total
    weight of the aspects that i has and j lacks. If the two options have the same aspects, pᵢⱼ is 1/2. The arguments
    may all have a first axis of draws, and then so does the result.
    """
    advantage = (ownership * weights[..., None, :]) @ np.swapaxes(1.0 - ownership, -1, -2)
    total = advantage + np.swapaxes(advantage, -1, -2)
    without_lapse = np.divide(advantage, total, out=np.full(total.shape, 0.5), where=total > 0)
    lapse = np.asarray(lapse)[..., None, None]
    return np.asarray((1 - lapse) * without_lapse + lapse / 2)


def distinguishing_aspects(ownership: np.ndarray, remaining: np.ndarray) -> np.ndarray:
    """Return the indices of the aspects that some of the remaining options have and some lack.

    `ownership` is options × aspects, and `remaining` has a boolean for each option.
    """
    return np.flatnonzero(ownership[remaining].any(0) & ~ownership[remaining].all(0))


def set_choice_probabilities(
    ownership: np.ndarray, weights: np.ndarray, lapse: np.ndarray, sets: np.ndarray
) -> np.ndarray:
    """Return the probability of choosing each option from each set, by elimination by aspects, as sets × options.

        P(i | A) = Σₖ wₖ P(i | Aₖ) / Σₖ wₖ

    Source: Tversky (1972). The sums are over the aspects that some options in the set A have and some lack, and Aₖ is
    the options in A that have aspect k. `ownership` is options × aspects, and `sets` has a row of booleans for each
    set, marking its options. The result is averaged over draws: `weights` is draws × aspects, and `lapse` has each
    draw's probability of choosing at random.
    """

    @cache
    def probabilities_among(remaining_as_bytes: bytes) -> np.ndarray:
        """Return P(option | the remaining options), as draws × options. The mask is passed as bytes to be cached."""
        progress.report()
        remaining = np.frombuffer(remaining_as_bytes, dtype=bool)
        aspects = distinguishing_aspects(ownership, remaining)
        if not len(aspects):
            return np.tile(remaining / remaining.sum(), (len(weights), 1))
        total = sum(weights[:, [k]] * probabilities_among((remaining & ownership[:, k]).tobytes()) for k in aspects)
        return np.asarray(total / weights[:, aspects].sum(1, keepdims=True))

    lapses = lapse[:, None]
    by_set = []
    for offered in sets:
        by_draw = (1 - lapses) * probabilities_among(offered.tobytes()) + lapses * offered / offered.sum()
        by_set.append(by_draw.mean(0))
    return np.array(by_set)


class EliminationRound(NamedTuple):
    """One round of a simulated choice, in which an aspect is drawn and the options that lack it are dropped."""

    aspect: int  # the aspect that was drawn
    probability: float  # the probability that it had of being drawn
    remaining: np.ndarray  # for each option, whether it remains after this round


def eliminate_by_aspects(
    ownership: np.ndarray, weights: np.ndarray, offered: np.ndarray, rng: np.random.Generator
) -> Iterator[EliminationRound]:
    """Simulate one choice by elimination by aspects, yielding each round until no aspect tells the options left apart.

    `ownership` is options × aspects, `weights` holds each aspect's weight, and `offered` marks the options on offer.
    """
    remaining = offered
    while len(aspects := distinguishing_aspects(ownership, remaining)):
        probabilities = weights[aspects] / weights[aspects].sum()
        drawn = rng.choice(len(aspects), p=probabilities)
        remaining = remaining & ownership[:, aspects[drawn]]
        yield EliminationRound(int(aspects[drawn]), float(probabilities[drawn]), remaining)


def maximum_likelihood_weights(ownership: np.ndarray, wins: np.ndarray, lapse: float) -> np.ndarray:
    """Return the aspects' weights that make the paired choices most probable, scaled so that the largest is 1.

    `ownership` is options × aspects, `wins[i, j]` is how often option i was chosen over option j, and `lapse` is the
    probability of choosing at random. The log weights are optimised by L-BFGS-B, from several starting points.
    """
    from scipy.optimize import minimize

    options_differ = (ownership[:, None] != ownership).any(2)
    winner, loser = np.nonzero((wins > 0) & options_differ)
    counts = wins[winner, loser]
    # These are pairs × aspects. A pair's choice probability is (favouring @ weights) / (differing @ weights).
    differing = ownership[winner] != ownership[loser]
    only_winner_has = ownership[winner] & ~ownership[loser]
    favouring = (1 - lapse) * only_winner_has + lapse / 2 * differing
    choice_count = max(counts.sum(), 1)

    def loss_and_gradient(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log likelihood per choice, and its gradient with respect to the log weights."""
        progress.report("Finding the likeliest weights")
        weights = np.exp(log_weights)
        numerator = favouring @ weights
        denominator = differing @ weights
        gradient = (counts / denominator @ differing - counts / numerator @ favouring) * weights
        return counts @ np.log(denominator / numerator) / choice_count, gradient / choice_count

    aspect_count = ownership.shape[1]
    starts = np.random.default_rng(0).normal(size=(OPTIMISER_STARTS, aspect_count))
    starts[0] *= 0  # the first search starts from equal weights
    settings = {"bounds": [(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT)] * aspect_count, "options": {"ftol": 1e-15, "gtol": 1e-10}}
    fits = [minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", **settings) for start in starts]
    lowest_loss = min(fit.fun for fit in fits)
    best = next(fit.x for fit in fits if fit.fun < lowest_loss + 1e-12)  # the first of any that tie
    return np.exp(best - best.max())
