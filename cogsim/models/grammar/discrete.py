"""Finding the clusters, or the binary features, of a matrix's rows: Y = Z V + noise, with V integrated out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.silencing import ignoring_warnings

QUIETEST = 1e-5  # the least noise, as a share of the variance
FEW = 10  # columns
EDGE = 1.02  # a singular value counts if its square is this far beyond the noise's largest


class Spectrum(NamedTuple):
    left: np.ndarray
    values: np.ndarray
    right: np.ndarray  # components × columns
    noise: float


def floor_for(cells: np.ndarray) -> float:
    return QUIETEST * (float(np.square(cells).mean()) or 1.0)


def spectrum(cells: np.ndarray, most: int) -> Spectrum:
    """The components that stand out of the noise, whose largest singular value is σ (√N + √D), and at least one."""
    (left, values, right), (rows, columns), rank = np.linalg.svd(cells, full_matrices=False), cells.shape, 0
    while True:
        noise = max(np.square(values[rank:]).sum() / max((rows - rank) * (columns - rank), 1), floor_for(cells))
        found = int((values**2 > EDGE * noise * (rows**0.5 + columns**0.5) ** 2).sum())
        if (found := max(1, min(found, most, len(values) - 1))) <= rank:
            return Spectrum(left[:, :rank], values[:rank], right[:rank], noise)
        rank = found


def regressed(owned: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """V by least squares, the noise, and the covariance of a column of V's errors."""
    spread = np.linalg.pinv(owned.T @ owned, hermitian=True)
    factor, free = spread @ (owned.T @ cells), max(len(cells) - owned.shape[1], 1) * cells.shape[1]
    noise = max(np.square(cells - owned @ factor).sum() / free, floor_for(cells))
    return factor, noise, noise * spread


def log_evidence(owned: np.ndarray, cells: np.ndarray) -> float:
    """With the variances of V and of the noise at their estimates."""
    factor, noise, errors = regressed(owned, cells)
    size = max(np.square(factor).mean() - errors.diagonal().mean(), 0.01 * noise)
    inner, pulls = owned.T @ owned + noise / size * np.eye(len(factor)), owned.T @ cells
    misfit = np.square(cells).sum() - (pulls * np.linalg.solve(inner, pulls)).sum()
    volume = len(cells) * math.log(noise) + np.linalg.slogdet(inner * size / noise)[1]
    return float(-(cells.shape[1] * volume + misfit / noise) / 2)


def signal_in(cells: np.ndarray, most: int, latent: bool) -> np.ndarray:
    """Few coordinates for each row. Latent columns, or very few, have none to spare for noise alone."""
    return cells if cells.shape[1] <= (most if latent else FEW) else cells @ spectrum(cells, most).right.T


def clusters(cells: np.ndarray, points: np.ndarray, most: int) -> np.ndarray:
    """Each cut of Ward's tree is refined by k-means, and the likeliest under a CRP(1) prior is kept."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.special import gammaln

    best = -np.inf, np.ones((len(cells), 1))
    tree = linkage(points, "ward") if len(cells) > 1 else None
    for count in range(1, min(most, len(cells) - 1) + 1):
        progress.report()
        labels = fcluster(tree, count, "maxclust")
        for _ in range(4):
            owned = (labels[:, None] == np.unique(labels)).astype(float)
            centres = owned.T @ points / owned.sum(0)[:, None]
            labels = (points @ centres.T - np.square(centres).sum(1) / 2).argmax(1)
        if (score := log_evidence(owned, cells) + gammaln(owned.sum(0)).sum()) > best[0]:
            best = score, owned
        elif count > best[1].shape[1] + 5:
            break
    return best[1]


def binary_features(cells: np.ndarray, points: np.ndarray, most: int) -> np.ndarray:
    """From independent components, each cut in two. A feature is then dropped, turned over or added while that pays."""

    def scored(owned: np.ndarray) -> tuple[float, np.ndarray]:
        from scipy.special import betaln

        owned = settled(owned, points)
        counts = owned.sum(0)
        return log_evidence(owned, cells) + betaln(counts + 1, len(cells) - counts + 1).sum(), owned

    score, owned = scored(np.column_stack([halved(independent(points)), np.ones(len(cells))]))
    while True:
        progress.report()
        found = max(map(scored, variations(owned, points, most)), key=lambda each: each[0], default=(-np.inf, owned))
        if found[0] <= score + 1:
            return owned
        score, owned = found


def independent(points: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import FastICA

    centred = points - points.mean(0)
    if not (rank := np.linalg.matrix_rank(centred, 1e-6 * np.linalg.norm(points))):
        return centred[:, :0]
    with ignoring_warnings():  # of Gaussian data, where it has nothing to converge on
        return np.asarray(FastICA(rank, max_iter=60, random_state=0).fit_transform(centred))


def halved(sources: np.ndarray) -> np.ndarray:
    """Each column is cut where its two sides are tightest, and the smaller side is on."""
    ranked, below = np.sort(sources - sources.mean(0), axis=0), np.arange(1, len(sources))[:, None]
    cut = (ranked.cumsum(0)[:-1] ** 2 / (below * (len(sources) - below))).argmax(0) if len(below) else []
    on = sources - sources.mean(0) > ranked[cut, np.arange(len(cut))]
    return np.asarray(on != (on.mean(0) > 0.5), float)


def settled(owned: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Refit the features' values and flip each cell that gains by it, in turn."""
    for _ in range(6):
        before = owned = owned[:, owned.any(0)] if owned.any() else np.ones((len(owned), 1))
        (factor, noise, _), owned = regressed(owned, points), owned.copy()
        overlap, pulls, counts = factor @ factor.T, points @ factor.T, owned.sum(0)
        odds = noise * np.log((counts + 1) / (len(owned) - counts + 1))
        for k in range(len(factor)):
            owned[:, k] = pulls[:, k] - owned @ overlap[k] + (owned[:, k] - 0.5) * overlap[k, k] + odds[k] > 0
        if np.array_equal(owned, before):
            break
    return owned[:, owned.any(0)] if owned.any() else before


def variations(owned: np.ndarray, points: np.ndarray, most: int) -> Iterator[np.ndarray]:
    factor = regressed(owned, points)[0]
    for k in range(len(factor)):
        yield np.delete(owned, k, 1)
        yield np.where(np.arange(len(factor)) == k, 1 - owned, owned)
    if len(factor) < min(most, len(owned) - 1):
        left = np.linalg.svd(points - owned @ factor, full_matrices=False)[0]
        yield np.column_stack([owned, halved(left[:, :1])])
