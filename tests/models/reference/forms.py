"""Kemp and Tenenbaum's score, written plainly from its equations, with numerical derivatives."""

from itertools import product

import numpy as np
from scipy import optimize, special, stats

MEANS, STRENGTHS = np.arange(0.05, 1, 0.1), 2.0 ** np.arange(-4, 6)


def covariance(edges, lengths, sigma, objects):
    """Return the covariance of a feature over the objects, which are the graph's first nodes."""
    precision = np.zeros((np.max(edges) + 1,) * 2)
    for (a, b), length in zip(edges, lengths, strict=True):
        precision[[a, b, a, b], [a, b, b, a]] += np.array([1, 1, -1, -1]) / length
    precision[range(objects), range(objects)] += sigma**-2
    return np.linalg.inv(precision)[:objects, :objects]


def log_marginal(cells, edges, mean=0.4):
    """Return log P(features | graph) for objects × features, with the lengths integrated out by Laplace's method."""
    seen = ~np.isnan(cells)
    groups = [(own, cells[own][:, (own == seen.T).all(1)].T) for own in np.unique(seen.T, axis=0) if own.any()]

    def cost(v):
        full = covariance(edges, np.exp(-v[:-1]), np.exp(v[-1]), len(cells))
        fit = sum(stats.multivariate_normal(cov=full[own][:, own]).logpdf(x).sum() for own, x in groups)
        return -fit - (stats.expon(scale=mean).logpdf(np.exp(-v)) - v).sum()

    mode, h = optimize.minimize(cost, np.ones(len(edges) + 1)).x, 1e-3 * np.eye(len(edges) + 1)
    curvature = [
        [cost(mode + a + b) - cost(mode + a - b) - cost(mode - a + b) + cost(mode - a - b) for a in h] for b in h
    ]
    return -cost(mode) + (len(mode) * np.log(2 * np.pi) - np.linalg.slogdet(np.array(curvature) / 4e-6)[1]) / 2


def log_relation(cells, assignments, linked):
    """Return log P(relation | graph), given each object's cluster and a mask of the linked pairs of clusters."""
    blocks = {}
    for (i, j), value in np.ndenumerate(cells):
        if i != j and not np.isnan(value):
            blocks.setdefault((assignments[i], assignments[j]), []).append(value)
    totals, sizes = (np.array([measure(own) for own in blocks.values()]) for measure in (sum, len))
    on = np.array([linked[block] for block in blocks])
    if np.nanmax(cells) > 1:
        weights = [sizes * s * np.where(on, p, 1 - p) for p, s in product(MEANS[5:], STRENGTHS)]
        orders = special.gammaln(totals.sum() + 1) - special.gammaln(totals + 1).sum()
        logs = [
            stats.dirichlet_multinomial.logpmf(totals, w, totals.sum()) - orders - totals @ np.log(sizes)
            for w in weights
        ]
    else:
        pairs = [(high, low) for high in MEANS for low in MEANS if high >= low]
        priors = [(np.where(on, *p), np.where(on, *s)) for p in pairs for s in product(STRENGTHS, STRENGTHS)]
        a, b = np.array([p * s for p, s in priors]), np.array([(1 - p) * s for p, s in priors])
        logs = (special.betaln(a + totals, b + sizes - totals) - special.betaln(a, b)).sum(1)
    return special.logsumexp(logs) - np.log(len(logs))
