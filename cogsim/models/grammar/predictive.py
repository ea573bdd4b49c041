"""The predictive density of a new row of a matrix, by which the grammar's structures are scored.

The density is a mixture of components. In each component, a row is a mean plus a Gaussian. The mean is made from the
rows of a matrix of loadings: one of them for clusters, or a sum of several for binary features.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp

MEAN_FIELD_ROUNDS = 8


class PredictiveComponent(NamedTuple):
    """One component of the predictive distribution of a new row: a mean taken from `loadings`, plus a Gaussian.

    `selection` says how the mean is made from the rows of `loadings`:

        "one"      Row k is chosen with `probabilities[k]`, as with clusters.
        "some"     Each row k is added with `probabilities[k]`, independently, as with binary features.
        "its own"  The i-th new row has row i as its mean, as with a random walk.
    """

    selection: Literal["one", "some", "its own"]
    probabilities: np.ndarray
    loadings: np.ndarray
    covariance: np.ndarray

    def with_added_covariance(self, covariance: np.ndarray) -> "PredictiveComponent":
        """Return this component with independent Gaussian variation of the given covariance added to it."""
        return self._replace(covariance=self.covariance + covariance)

    def times_matrix(self, factor: np.ndarray) -> "PredictiveComponent":
        """Return the distribution of u @ `factor`, where this component is the distribution of the row vector u."""
        return self._replace(loadings=self.loadings @ factor, covariance=factor.T @ self.covariance @ factor)


def zero_mean_gaussian(covariance: np.ndarray, probability: float = 1.0) -> PredictiveComponent:
    """Return a component that is a zero-mean Gaussian, and has the weight `probability` in its mixture."""
    return PredictiveComponent("one", np.array([probability]), np.zeros((1, len(covariance))), covariance)


def predictive_log_densities(
    components: Sequence[PredictiveComponent], noise_variance: float, rows: np.ndarray
) -> np.ndarray:
    """Return the log density of each of `rows` under a mixture of `components`, plus independent noise in each cell.

    Missing cells (NaN) are marginalised out. For binary features, the result is a lower bound.
    """
    from scipy.linalg import solve_triangular

    by_component = np.zeros((len(components), len(rows)))
    # Rows that have the same cells observed share a Cholesky factor.
    patterns, pattern_of_row = np.unique(~np.isnan(rows), axis=0, return_inverse=True)
    for pattern, observed in enumerate(patterns):
        members = pattern_of_row == pattern
        for index, component in enumerate(components):
            covariance = component.covariance[np.ix_(observed, observed)] + noise_variance * np.eye(observed.sum())
            cholesky = np.linalg.cholesky(covariance)
            loadings = component.loadings[members] if component.selection == "its own" else component.loadings
            x = solve_triangular(cholesky, rows[members][:, observed].T, lower=True).T
            means = solve_triangular(cholesky, loadings[:, observed].T, lower=True).T
            log_normaliser = np.log(cholesky.diagonal()).sum() + observed.sum() * math.log(2 * math.pi) / 2
            by_component[index, members] = (
                log_likelihood_ratio(component, x, means) - np.square(x).sum(1) / 2 - log_normaliser
            )
    return log_sum_exp(by_component, 0)


def log_likelihood_ratio(component: PredictiveComponent, x: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return log[p(x | component) / N(x; 0, I)] for each row of `x`.

    `x` and the component's loadings `means` must be whitened, so that its covariance is the identity. For binary
    features the sum over all their combinations is too large, so the result is a mean-field lower bound.
    """
    from scipy.special import expit, logit, rel_entr

    half_squared_norms = np.square(means).sum(1) / 2
    if component.selection == "its own":
        return np.asarray((x * means).sum(1) - half_squared_norms)
    log_ratios = x @ means.T - half_squared_norms
    if component.selection == "one":
        return log_sum_exp(log_ratios + np.log(component.probabilities), 1)
    overlap = means @ means.T
    feature_probabilities = np.linalg.solve(overlap + np.eye(len(means)), means @ x.T).T.clip(0, 1)
    np.fill_diagonal(overlap, 0)
    for _, k in np.ndindex(MEAN_FIELD_ROUNDS, len(means)):
        feature_probabilities[:, k] = expit(
            logit(component.probabilities[k]) + log_ratios[:, k] - feature_probabilities @ overlap[k]
        )
    kl_divergence = rel_entr(feature_probabilities, component.probabilities) + rel_entr(
        1 - feature_probabilities, 1 - component.probabilities
    )
    return np.asarray(
        (feature_probabilities * (log_ratios - feature_probabilities @ overlap / 2) - kl_divergence).sum(1)
    )
