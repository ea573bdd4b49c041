"""Replicated data for predictive checks: each cluster's parameters are drawn given its items, then new items."""

import numpy as np

from cogsim.parts.column_likelihoods import Likelihood


def replica(likelihood: Likelihood, assignment: np.ndarray, prior: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    data, (beta, kappa0, nu0, width) = likelihood.data, prior[:4]
    cells, used = data.values.copy(), np.flatnonzero(likelihood.used)
    blocks = [used] if likelihood.correlated else used[:, None]
    for members in (np.flatnonzero(assignment == k) for k in np.unique(assignment)):
        for index, column in enumerate(data.columns):
            if column.is_categorical and (levels := data.levels(index)):
                imagined = beta * (likelihood.label_scale if column.role == "label" else 1)
                chances = rng.dirichlet(imagined + (data.values[members, index, None] == levels).sum(0))
                cells[members, index] = rng.choice(levels, len(members), p=chances)
        for block in blocks:
            x, sigma0 = likelihood.x[np.ix_(members, block)], width * likelihood.sigma0[block]
            drawn = gaussian_items(x, likelihood.mu0[block], kappa0, nu0, sigma0, rng)
            columns = np.take(likelihood.continuous, block)
            cells[np.ix_(members, columns)] = likelihood.centre[block] + likelihood.unit[block] * drawn
    return cells


def gaussian_items(
    x: np.ndarray, mu0: np.ndarray, kappa0: float, nu0: float, sigma0: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """As many as x has, under the normal-inverse-Wishart posterior of its complete rows."""
    from scipy.stats import invwishart

    seen, size = x[~np.isnan(x).any(1)] - mu0, len(mu0)
    kappa, total = kappa0 + len(seen), seen.sum(0)
    scatter = np.diag(nu0 * sigma0**2) + seen.T @ seen - np.outer(total, total) / kappa
    if size == 1:  # the same, and far quicker
        root = np.sqrt(scatter / rng.chisquare(nu0 + len(seen)))
    else:
        root = np.linalg.cholesky(invwishart.rvs(nu0 + size - 1 + len(seen), scatter, random_state=rng))
    centre = mu0 + total / kappa + root @ rng.standard_normal(size) / np.sqrt(kappa)
    return np.asarray(centre + rng.standard_normal(x.shape) @ root.T)
