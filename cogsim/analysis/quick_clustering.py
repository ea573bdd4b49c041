"""Quick, rough ways to cluster the rows of an array. They use no random numbers, and only propose partitions to score.

A partition gives each row's cluster, numbered from 0 in order of first appearance.
"""

from collections.abc import Iterator

import numpy as np

from cogsim.analysis.partitions import relabel_by_first_appearance

CLUSTER_COUNTS = (*range(1, 11), 12, 14, 16, 18, 20, 22, 25, 28, 32, 36, 42, 49, 56, 64)
MIN_MEAN_CLUSTER_SIZE = 3
MIN_SEPARATION = 4.0  # standard deviations between two clusters' means, for there to be a gap between them
DECIMALS = 8  # values are rounded before they are compared, so that rounding error cannot break a tie


def ward_partitions(x: np.ndarray) -> Iterator[np.ndarray]:
    """Yield partitions of the rows into more and more clusters, by cutting the tree that Ward's method builds."""
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(x.round(DECIMALS), "ward")
    for count in CLUSTER_COUNTS:
        if count == 1 or count * MIN_MEAN_CLUSTER_SIZE <= len(x):
            yield relabel_by_first_appearance(fcluster(tree, count, "maxclust"))


def means_and_deviations(x: np.ndarray, partition: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each cluster's mean, and each row's deviation from the mean of its cluster."""
    membership = np.eye(partition.max() + 1)[partition]
    means = membership.T @ x / membership.sum(0)[:, None]
    return means, x - means[partition]


def with_neighbours_merged(x: np.ndarray, partition: np.ndarray) -> np.ndarray:
    """Merge the clusters whose means are less than `MIN_SEPARATION` standard deviations apart.

    The standard deviation is that within the two clusters, along the line through their means. By this measure the two
    halves of one Gaussian are 2.7 apart, and slices of a uniform distribution 3.5.
    """
    from scipy.sparse.csgraph import connected_components

    means, deviations = means_and_deviations(x, partition)
    sizes = np.bincount(partition)
    squared_distances = ((means[:, None] - means) ** 2).sum(2)
    projections = deviations @ means.T
    # Each row's deviation along the line to each other cluster, multiplied by the distance between their means.
    along_lines = projections - np.take_along_axis(projections, partition[:, None], axis=1)
    scatter = np.eye(len(means))[partition].T @ along_lines**2
    scaled_variances = (scatter + scatter.T) / np.maximum(sizes[:, None] + sizes - 2, 1)
    are_neighbours = squared_distances**2 < MIN_SEPARATION**2 * scaled_variances
    _, merged = connected_components(are_neighbours, directed=False)
    return relabel_by_first_appearance(merged[partition])


def resolution(x: np.ndarray) -> np.ndarray:
    """Return the usual step between each column's different values, such as one point of a rating scale."""
    steps = [np.diff(np.unique(column)) for column in x.T]
    return np.array([np.median(each) if len(each) else 1.0 for each in steps])


def clumpiness(x: np.ndarray) -> np.ndarray:
    """Return how far each standardised column's entropy is below a Gaussian's, which is high if it has tight clusters.

    Entropy is estimated from the gaps between the sorted values (Vasicek 1976).
    """
    from scipy.special import ndtri

    stride = max(1, round(np.sqrt(len(x)) / 2))
    ordered, gaussian = np.sort(x, axis=0), ndtri((np.arange(len(x)) + 0.5) / len(x))
    gaps = np.maximum(ordered[stride:] - ordered[:-stride], resolution(x))
    return np.asarray(np.log(gaussian[stride:] - gaussian[:-stride]).mean() - np.log(gaps).mean(0)).round(DECIMALS)


def with_nearest_values(x: np.ndarray) -> np.ndarray:
    """Return the standardised columns `x` with each missing cell copied from the most similar row that has it.

    Filling in a column's mean would put rows in the gaps between clusters, and would hide correlations.
    """
    is_observed = ~np.isnan(x)
    if is_observed.all():
        return x
    filled, weights = np.nan_to_num(x), is_observed.astype(float)
    squares = filled**2 @ weights.T
    # Each pair's mean squared difference over the columns that both have. One imagined column with the usual squared
    # difference, 2, keeps rows that share few columns from seeming alike.
    distances = (squares + squares.T - 2 * filled @ filled.T + 2) / (weights @ weights.T + 1)
    for column in np.flatnonzero(is_observed.any(0)):
        donors, gaps = np.flatnonzero(is_observed[:, column]), np.flatnonzero(~is_observed[:, column])
        nearest = distances[np.ix_(gaps, donors)].round(DECIMALS).argmin(1)
        filled[gaps, column] = x[donors[nearest], column]
    return filled
