"""Elimination by aspects (Tversky 1972), on plain arrays. `has` is options × aspects.

An aspect that some of the options left have, and some lack, is drawn in proportion to its weight, and those that
lack it are dropped. Options that nothing tells apart are equally likely.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from cogsim import progress

STARTS = 5
WIDEST = 25.0  # log weight, beyond which an aspect is as good as absent or overwhelming


def pairwise(has: np.ndarray, weights: np.ndarray, lapse: np.ndarray | float) -> np.ndarray:
    """P(row over column). All may have an axis of draws first."""
    ahead = (has * weights[..., None, :]) @ np.swapaxes(1.0 - has, -1, -2)
    both, lapse = ahead + np.swapaxes(ahead, -1, -2), np.asarray(lapse)[..., None, None]
    return np.asarray((1 - lapse) * np.divide(ahead, both, out=np.full(both.shape, 0.5), where=both > 0) + lapse / 2)


def telling(has: np.ndarray, left: np.ndarray) -> np.ndarray:
    return np.flatnonzero(has[left].any(0) & ~has[left].all(0))


def from_sets(has: np.ndarray, weights: np.ndarray, lapse: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """sets × options, averaged over the rows of `weights`. `sets` says which options each offers."""

    @cache
    def among(key: bytes) -> np.ndarray:
        progress.report()
        left = np.frombuffer(key, dtype=bool)
        if not len(aspects := telling(has, left)):
            return np.tile(left / left.sum(), (len(weights), 1))
        total = sum(weights[:, [k]] * among((left & has[:, k]).tobytes()) for k in aspects)
        return np.asarray(total / weights[:, aspects].sum(1, keepdims=True))

    slips = lapse[:, None]
    return np.array([((1 - slips) * among(left.tobytes()) + slips * left / left.sum()).mean(0) for left in sets])


class Round(NamedTuple):
    aspect: int
    chance: float
    left: np.ndarray  # after it


def play_out(has: np.ndarray, weights: np.ndarray, left: np.ndarray, rng: np.random.Generator) -> Iterator[Round]:
    while len(aspects := telling(has, left)):
        chances = weights[aspects] / weights[aspects].sum()
        drawn = rng.choice(len(aspects), p=chances)
        left = left & has[:, aspects[drawn]]
        yield Round(int(aspects[drawn]), float(chances[drawn]), left)


def deviance(wins: np.ndarray, chances: np.ndarray) -> float:
    """G², against a model with a free probability for each pair."""
    seen = wins > 0
    return float(2 * wins[seen] @ np.log(wins[seen] / ((wins + wins.T) * chances)[seen]))


def likeliest(has: np.ndarray, wins: np.ndarray, lapse: float) -> np.ndarray:
    """The maximum-likelihood weights, with the largest at 1."""
    from scipy.optimize import minimize

    winner, loser = np.nonzero((wins > 0) & (has[:, None] != has).any(2))
    counts, ahead, either = wins[winner, loser], has[winner] & ~has[loser], has[winner] != has[loser]
    tops = (1 - lapse) * ahead + lapse / 2 * either

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        progress.report("Finding the likeliest weights")
        top, bottom = tops @ np.exp(logs), either @ np.exp(logs)
        slope = (counts / bottom @ either - counts / top @ tops) * np.exp(logs)
        return counts @ np.log(bottom / top) / max(counts.sum(), 1), slope / max(counts.sum(), 1)

    starts = np.random.default_rng(0).normal(size=(STARTS, has.shape[1])) * (np.arange(STARTS) > 0)[:, None]
    settings = {"bounds": [(-WIDEST, WIDEST)] * has.shape[1], "options": {"ftol": 1e-15, "gtol": 1e-10}}
    fits = [minimize(loss, start, jac=True, method="L-BFGS-B", **settings) for start in starts]
    logs = next(fit.x for fit in fits if fit.fun < min(each.fun for each in fits) + 1e-12)
    return np.exp(logs - logs.max())
