"""The density of a new row: a mixture of parts, each some loadings' rows, chosen or summed, plus a Gaussian."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from cogsim.analysis.logs import log_sum

ROUNDS = 8  # of mean field


class Part(NamedTuple):
    takes: Literal["one", "some", "its own"]  # of the loadings' rows
    chances: np.ndarray  # of each row's being taken
    loadings: np.ndarray
    covariance: np.ndarray

    def widened(self, covariance: np.ndarray) -> "Part":
        return self._replace(covariance=self.covariance + covariance)

    def through(self, factor: np.ndarray) -> "Part":
        """Of u V, where it was of u."""
        return self._replace(loadings=self.loadings @ factor, covariance=factor.T @ self.covariance @ factor)


def gaussian(covariance: np.ndarray, chance: float = 1.0) -> Part:
    return Part("one", np.array([chance]), np.zeros((1, len(covariance))), covariance)


def log_densities(parts: Sequence[Part], noise: float, rows: np.ndarray) -> np.ndarray:
    """Missing cells are summed out."""
    from scipy.linalg import solve_triangular

    found = np.zeros((len(parts), len(rows)))
    patterns, group = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    for seen, own in ((seen, group == at) for at, seen in enumerate(patterns)):
        for at, part in enumerate(parts):
            root = np.linalg.cholesky(part.covariance[np.ix_(seen, seen)] + noise * np.eye(seen.sum()))
            loadings = part.loadings[own] if part.takes == "its own" else part.loadings
            x, means = (solve_triangular(root, each[:, seen].T, lower=True).T for each in (rows[own], loadings))
            scale = np.log(root.diagonal()).sum() + seen.sum() * math.log(2 * math.pi) / 2
            found[at, own] = log_gain(part, x, means) - np.square(x).sum(1) / 2 - scale
    return log_sum(found, 0)


def log_gain(part: Part, x: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Over a standard normal about 0. For binary features, a mean-field lower bound."""
    from scipy.special import expit, logit, rel_entr

    sizes = np.square(means).sum(1) / 2
    if part.takes == "its own":
        return np.asarray((x * means).sum(1) - sizes)
    pulls = x @ means.T - sizes
    if part.takes == "one":
        return log_sum(pulls + np.log(part.chances), 1)
    overlap = means @ means.T
    on = np.linalg.solve(overlap + np.eye(len(means)), means @ x.T).T.clip(0, 1)
    np.fill_diagonal(overlap, 0)
    for _, k in np.ndindex(ROUNDS, len(means)):
        on[:, k] = expit(logit(part.chances[k]) + pulls[:, k] - on @ overlap[k])
    surprise = rel_entr(on, part.chances) + rel_entr(1 - on, 1 - part.chances)
    return np.asarray((on * (pulls - on @ overlap / 2) - surprise).sum(1))
