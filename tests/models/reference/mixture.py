"""A slow, textbook implementation of the mixture for tests to compare with. It uses none of cogsim's inference."""

from functools import cache

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

from cogsim.data.columns import Column
from cogsim.data.table import Table


def table(*columns):
    """Return a table of these columns, each given as its kind, such as "count", and its values."""
    return Table(
        np.array([values for _, values in columns], float).T,
        tuple(Column(f"c{i}", kind) for i, (kind, _) in enumerate(columns)),
    )


def partitions(items):
    """Return every partition of this many items, as tuples of clusters that are numbered by first appearance."""
    found = [()]
    for _ in range(items):
        found = [(*labels, k) for labels in found for k in range(max(labels, default=-1) + 2)]
    return found


def relabelled(labels):
    """Return the same partition as a tuple, with its clusters numbered by first appearance."""
    first = {}
    return tuple(first.setdefault(label, len(first)) for label in labels)


def log_crp(labels, alpha):
    """Return the log probability of a partition under the CRP, by assigning its items one at a time."""
    return sum(np.log(labels[:n].count(k) or alpha) - np.log(n + alpha) for n, k in enumerate(labels))


def log_gaussian(x, mu0, kappa0, nu0, sigma0, correlations=None):
    """Return log p(the rows of x) under a normal-inverse-Wishart prior, as a product of multivariate t predictions."""
    mu, kappa, nu = np.broadcast_to(mu0, x.shape[1]), kappa0, nu0
    psi = nu0 * sigma0**2 * (np.eye(x.shape[1]) if correlations is None else correlations)
    total = 0.0
    for row in x:
        total += stats.multivariate_t(mu, psi * (kappa + 1) / (kappa * nu), df=nu).logpdf(row)
        psi = psi + kappa / (kappa + 1) * np.outer(row - mu, row - mu)
        mu, kappa, nu = (kappa * mu + row) / (kappa + 1), kappa + 1, nu + 1
    return total


def log_counts(x, shape, mean):
    """Return log p(the counts x) under a Gamma-Poisson model, as a product of negative binomial predictions."""
    total, rate = 0.0, shape / mean
    for count in x:
        total += stats.nbinom.logpmf(count, shape, rate / (rate + 1))
        shape, rate = shape + count, rate + 1
    return total


def log_block(data, rows, beta=1.0, covariance="diagonal", count_shape=1.0, count_mean=1.0, **prior):
    """Return the log marginal likelihood of these rows of the data, if they form one cluster."""
    total = 0.0
    continuous = []
    for index, column in enumerate(data.columns):
        everything = data.values[:, index]
        seen = everything[list(rows)][~np.isnan(everything[list(rows)])]
        if column.kind == "time":
            continue
        if column.kind == "count":
            total += log_counts(seen, count_shape, count_mean)
        elif column.is_categorical:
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
    grid, spacing = np.linspace(-5, 5, 101, retstep=True)  # the one missing cell is integrated over the sinh of this
    terms = [log_gaussian(np.where(np.isnan(x), np.sinh(u), x), **prior) + np.log(np.cosh(u)) for u in grid]
    return total + logsumexp(terms) + np.log(spacing)


def log_joints(data, alpha=1.0, **prior):
    """Return log p(data, partition) for every partition of the data's rows, by partition."""
    block = cache(lambda rows: log_block(data, rows, **prior))
    return {
        labels: log_crp(labels, alpha) + sum(block(tuple(np.flatnonzero(np.equal(labels, k)))) for k in set(labels))
        for labels in partitions(len(data))
    }


def by_quadrature(log_joints_at, values, log_density):
    """Integrate out a hyperparameter, and return each partition's log joint and the hyperparameter's posterior mean.

    `values` must be evenly spaced in their log or logit, and `log_density` is the log prior of each on that scale.
    """
    each = [log_joints_at(value) for value in values]
    grid = np.array([list(joints.values()) for joints in each]) + (log_density - logsumexp(log_density))[:, None]
    return dict(zip(each[0], logsumexp(grid, 0), strict=True)), np.exp(logsumexp(grid, 1) - logsumexp(grid)) @ values
