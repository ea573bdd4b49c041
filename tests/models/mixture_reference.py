"""The mixture written again from the textbook, slowly, with none of cogsim's code."""

from functools import cache

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

from cogsim.data.columns import Column, categorical_if
from cogsim.data.table import Table


def table(*columns):
    """Each column is (role, values)."""
    return Table(
        np.array([v for _, v in columns], float).T,
        tuple(Column(f"c{i}", categorical_if(r == "categorical")) for i, (r, _) in enumerate(columns)),
    )


def partitions(items):
    found = [()]
    for _ in range(items):
        found = [(*labels, k) for labels in found for k in range(max(labels, default=-1) + 2)]
    return found


def relabelled(labels):
    first = {}
    return tuple(first.setdefault(label, len(first)) for label in labels)


def log_crp(labels, alpha):
    """Customer by customer."""
    return sum(np.log(labels[:n].count(k) or alpha) - np.log(n + alpha) for n, k in enumerate(labels))


def log_gaussian(x, mu0, kappa0, nu0, sigma0):
    """Rows × columns under the normal-inverse-Wishart, as a chain of multivariate t predictions."""
    total, mu, kappa, nu, psi = 0.0, np.broadcast_to(mu0, x.shape[1]), kappa0, nu0, nu0 * sigma0**2 * np.eye(x.shape[1])
    for row in x:
        total += stats.multivariate_t(mu, psi * (kappa + 1) / (kappa * nu), df=nu).logpdf(row)
        psi = psi + kappa / (kappa + 1) * np.outer(row - mu, row - mu)
        mu, kappa, nu = (kappa * mu + row) / (kappa + 1), kappa + 1, nu + 1
    return total


def log_block(data, rows, beta=1.0, covariance="diagonal", **prior):
    total, continuous = 0.0, []
    for index, column in enumerate(data.columns):
        everything = data.values[:, index]
        seen = everything[list(rows)][~np.isnan(everything[list(rows)])]
        if column.is_categorical:
            levels, counts = max(len(np.unique(everything[~np.isnan(everything)])), 2), np.unique_counts(seen).counts
            total += (
                np.sum(gammaln(counts + beta) - gammaln(beta))
                + gammaln(levels * beta)
                - gammaln(levels * beta + len(seen))
            )
        elif covariance == "diagonal":
            total += log_gaussian(seen[:, None], **prior)
        else:
            continuous.append(index)
    if not continuous:
        return total
    x = data.values[np.ix_(rows, continuous)]
    if not np.isnan(x).any():
        return total + log_gaussian(x, **prior)
    assert np.isnan(x).sum() == 1
    grid, spacing = np.linspace(-5, 5, 101, retstep=True)  # the one missing cell, as sinh of this
    terms = [log_gaussian(np.where(np.isnan(x), np.sinh(u), x), **prior) + np.log(np.cosh(u)) for u in grid]
    return total + logsumexp(terms) + np.log(spacing)


def log_joints(data, alpha=1.0, **prior):
    block = cache(lambda rows: log_block(data, rows, **prior))
    return {
        labels: log_crp(labels, alpha) + sum(block(tuple(np.flatnonzero(np.equal(labels, k)))) for k in set(labels))
        for labels in partitions(len(data))
    }


def by_quadrature(log_joints_at, values, log_density):
    """Integrate a hyperparameter out, on an even grid of its log or logit. Returns log weights and its mean."""
    each = [log_joints_at(value) for value in values]
    grid = np.array([list(joints.values()) for joints in each]) + (log_density - logsumexp(log_density))[:, None]
    return dict(zip(each[0], logsumexp(grid, 0), strict=True)), np.exp(logsumexp(grid, 1) - logsumexp(grid)) @ values
