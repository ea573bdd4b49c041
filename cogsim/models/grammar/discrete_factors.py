"""Finding the clusters, or the binary features, of a matrix's rows.

The matrix is modelled as Y = Z V + Gaussian noise. Z, called the memberships, is a matrix of 0s and 1s with a column
for each cluster or feature. V is Gaussian, and is integrated out when a Z is scored. This module also holds the
truncated singular value decomposition that both these searches and the low-rank rule start from.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cogsim import progress
from cogsim.silencing import ignoring_warnings

MIN_RELATIVE_NOISE = 1e-5  # the smallest noise variance allowed, as a fraction of the cells' mean square
# A matrix with at most this many of the data's columns is not reduced to its leading components.
MAX_UNREDUCED_COLUMNS = 10
# A singular value is kept if its square is more than this many times the largest that noise would give.
NOISE_EDGE_MARGIN = 1.02


class TruncatedSvd(NamedTuple):
    """The leading singular vectors and values of a matrix, and the variance per cell of the noise that is left."""

    left: np.ndarray  # rows × components
    values: np.ndarray
    right: np.ndarray  # components × columns
    noise_variance: float


def min_noise_variance(cells: np.ndarray) -> float:
    """Return the smallest noise variance that a fit to these cells may have, which keeps its density finite."""
    return MIN_RELATIVE_NOISE * (float(np.square(cells).mean()) or 1.0)


def spectrum(cells: np.ndarray, max_components: int) -> TruncatedSvd:
    """Return the matrix's singular value decomposition, cut to the components that stand out of the noise.

    The largest singular value of N × D noise with standard deviation σ is about σ (√N + √D). The rank and σ are
    estimated in turn until the rank stops growing. At least one component is kept, and at most `max_components`.
    """
    left, values, right = np.linalg.svd(cells, full_matrices=False)
    rows, columns = cells.shape
    rank = 0
    while True:
        noise = max(
            np.square(values[rank:]).sum() / max((rows - rank) * (columns - rank), 1), min_noise_variance(cells)
        )
        above_noise = int((values**2 > NOISE_EDGE_MARGIN * noise * (rows**0.5 + columns**0.5) ** 2).sum())
        new_rank = max(1, min(above_noise, max_components, len(values) - 1))
        if new_rank <= rank:
            return TruncatedSvd(left[:, :rank], values[:rank], right[:rank], noise)
        rank = new_rank


def least_squares_fit(memberships: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """Fit cells = memberships @ V + noise by least squares.

    Returns V, the noise variance, and the covariance of the estimation error in any one column of V.
    """
    inverse_gram = np.linalg.pinv(memberships.T @ memberships, hermitian=True)
    factor = inverse_gram @ (memberships.T @ cells)
    degrees_of_freedom = max(len(cells) - memberships.shape[1], 1) * cells.shape[1]
    noise = max(np.square(cells - memberships @ factor).sum() / degrees_of_freedom, min_noise_variance(cells))
    return factor, noise, noise * inverse_gram


def log_evidence(memberships: np.ndarray, cells: np.ndarray) -> float:
    """Return log p(cells | memberships) up to a constant, where cells = memberships @ V + noise.

    The Gaussian matrix V is integrated out. The variances of V and of the noise are fixed at their estimates.
    """
    factor, noise, errors = least_squares_fit(memberships, cells)
    factor_variance = max(np.square(factor).mean() - errors.diagonal().mean(), 0.01 * noise)
    regularised_gram = memberships.T @ memberships + noise / factor_variance * np.eye(len(factor))
    projections = memberships.T @ cells
    misfit = np.square(cells).sum() - (projections * np.linalg.solve(regularised_gram, projections)).sum()
    log_determinant = len(cells) * math.log(noise) + np.linalg.slogdet(regularised_gram * factor_variance / noise)[1]
    return float(-(cells.shape[1] * log_determinant + misfit / noise) / 2)


def reduce_to_signal(cells: np.ndarray, max_components: int, latent_columns: bool) -> np.ndarray:
    """Return each row's coordinates on the singular vectors that stand out of the noise.

    The cells are returned unchanged if the columns are very few, or are at most `max_components` latent dimensions of
    an earlier fit, since no direction is then only noise.
    """
    max_columns = max_components if latent_columns else MAX_UNREDUCED_COLUMNS
    if cells.shape[1] <= max_columns:
        return cells
    return cells @ spectrum(cells, max_components).right.T


def find_clusters(cells: np.ndarray, points: np.ndarray, max_components: int) -> np.ndarray:
    """Cluster the rows of `cells`, and return the memberships as a matrix of 0s and 1s (rows × clusters).

    `points` holds the same rows in fewer dimensions. Ward's hierarchical clustering of them is cut into 1, 2, 3…
    clusters, and each cut is refined by k-means. The most probable is kept, under a Chinese restaurant process prior
    with α = 1.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.special import gammaln

    best_score = -np.inf
    best = np.ones((len(cells), 1))
    tree = linkage(points, "ward") if len(cells) > 1 else None
    for count in range(1, min(max_components, len(cells) - 1) + 1):
        progress.report()
        labels = fcluster(tree, count, "maxclust")
        for _ in range(4):
            memberships = (labels[:, None] == np.unique(labels)).astype(float)
            centres = memberships.T @ points / memberships.sum(0)[:, None]
            labels = (points @ centres.T - np.square(centres).sum(1) / 2).argmax(1)
        score = log_evidence(memberships, cells) + gammaln(memberships.sum(0)).sum()
        if score > best_score:
            best_score = score
            best = memberships
        elif count > best.shape[1] + 5:
            break
    return best


def find_binary_features(cells: np.ndarray, points: np.ndarray, max_components: int) -> np.ndarray:
    """Find binary features of the rows of `cells`, and return them as a matrix of 0s and 1s (rows × features).

    `points` holds the same rows in fewer dimensions. The search starts from their independent components, each split
    into on and off. It then drops, inverts or adds one feature at a time, while that raises the log posterior by more
    than 1.
    """

    def refine_and_score(memberships: np.ndarray) -> tuple[float, np.ndarray]:
        from scipy.special import betaln

        memberships = refine_features(memberships, points)
        counts = memberships.sum(0)
        return log_evidence(memberships, cells) + betaln(counts + 1, len(cells) - counts + 1).sum(), memberships

    score, memberships = refine_and_score(
        np.column_stack([binarise(independent_components(points)), np.ones(len(cells))])
    )
    while True:
        progress.report()
        neighbours = map(refine_and_score, neighbouring_feature_sets(memberships, points, max_components))
        best_score, best = max(neighbours, key=lambda neighbour: neighbour[0], default=(-np.inf, memberships))
        if best_score <= score + 1:
            return memberships
        score = best_score
        memberships = best


def independent_components(points: np.ndarray) -> np.ndarray:
    """Return the independent components of the points, found by FastICA, as points × components."""
    from sklearn.decomposition import FastICA

    centred = points - points.mean(0)
    rank = np.linalg.matrix_rank(centred, 1e-6 * np.linalg.norm(points))
    if rank == 0:
        return centred[:, :0]
    with ignoring_warnings():  # FastICA warns on Gaussian data, where it has nothing to converge on
        return np.asarray(FastICA(rank, max_iter=60, random_state=0).fit_transform(centred))


def binarise(sources: np.ndarray) -> np.ndarray:
    """Turn each column of `sources` into 0s and 1s, at the threshold that leaves the least variance within the two
    groups.

    The smaller group gets the 1s.
    """
    sorted_values = np.sort(sources - sources.mean(0), axis=0)
    count_below = np.arange(1, len(sources))[:, None]
    cut = (
        (sorted_values.cumsum(0)[:-1] ** 2 / (count_below * (len(sources) - count_below))).argmax(0)
        if len(count_below)
        else []
    )
    is_above = sources - sources.mean(0) > sorted_values[cut, np.arange(len(cut))]
    return np.asarray(is_above != (is_above.mean(0) > 0.5), float)


def refine_features(memberships: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return an improved matrix of binary features (rows × features) for these points.

    It alternates between fitting the features' values by least squares, and setting each entry to whichever of 0 and 1
    is more probable. Features that no row has are dropped.
    """
    for _ in range(6):
        previous = memberships[:, memberships.any(0)] if memberships.any() else np.ones((len(memberships), 1))
        factor, noise, _ = least_squares_fit(previous, points)
        memberships = previous.copy()
        overlap = factor @ factor.T
        projections = points @ factor.T
        counts = memberships.sum(0)
        # Both these prior log odds and the log likelihood ratios below are multiplied by the noise variance.
        prior_odds = noise * np.log((counts + 1) / (len(memberships) - counts + 1))
        for k in range(len(factor)):
            fit = projections[:, k] - memberships @ overlap[k] + (memberships[:, k] - 0.5) * overlap[k, k]
            memberships[:, k] = fit + prior_odds[k] > 0
        if np.array_equal(memberships, previous):
            break
    return memberships[:, memberships.any(0)] if memberships.any() else previous


def neighbouring_feature_sets(memberships: np.ndarray, points: np.ndarray, max_components: int) -> Iterator[np.ndarray]:
    """Yield the matrices of binary features that are one move away from `memberships`.

    A move drops a feature, swaps a feature's 0s and 1s, or adds a feature made from the largest component of the
    residuals.
    """
    factor = least_squares_fit(memberships, points)[0]
    for k in range(len(factor)):
        yield np.delete(memberships, k, 1)
        yield np.where(np.arange(len(factor)) == k, 1 - memberships, memberships)
    if len(factor) < min(max_components, len(memberships) - 1):
        residual_vectors = np.linalg.svd(points - memberships @ factor, full_matrices=False)[0]
        yield np.column_stack([memberships, binarise(residual_vectors[:, :1])])
