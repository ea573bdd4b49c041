"""Estimating the prior on Gaussian clusters from the data, which is empirical Bayes.

A column's own spread says little about the width of its clusters. With that as σ₀, clusters that lie ten standard
deviations apart are fused, and with a diagonal covariance one tilted cloud is cut into pieces. So cogsim proposes some
partitions by Ward's method, finds the prior that suits each (gaussian_prior_scores.py), and keeps the prior of the most
probable pair. The partition is then thrown away.

The search uses no random numbers, and does not depend on the order of the rows. A saved run records the word 'estimate'
and not the numbers, so a change to the search changes saved runs too.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from cogsim.analysis import quick_clustering
from cogsim.parts.gaussian_prior_scores import USUAL_KAPPA0, GaussianPrior, PriorScorer, ScoredPrior

MAX_ROWS = 1000  # the search looks at this many, evenly spaced
MAX_CORRELATED_COLUMNS = 100  # with more, sampling is too slow for correlations to be chosen unasked
SINGLE_COLUMNS_TRIED = 3
REFINEMENTS = 3

# It takes the standardised columns, each of which varies, and the setting of the parameter `covariance`.
PriorEstimator = Callable[[np.ndarray, str], GaussianPrior]


def estimate_prior(x: np.ndarray, covariance: str) -> GaussianPrior:
    """Return the best prior for the standardised columns `x` that has this `covariance`, or any if it is 'estimate'."""
    rows = distinct_rows(x)
    best = search_rows(rows.tobytes(), rows.shape)
    if covariance != "estimate":
        return best.get(covariance, best["diagonal"]).prior._replace(covariance=covariance)
    # With one cluster, 'similar' scores the same as 'full', which assumes less.
    choices = [each for form, each in best.items() if form != "similar" or each.partition.any()]
    return max(choices, key=lambda each: each.log_joint).prior


def estimate_prior_without_imputing(x: np.ndarray, covariance: str) -> GaussianPrior:
    """As `estimate_prior`, for an algorithm that cannot sample missing cells. With any, it chooses 'diagonal'."""
    return estimate_prior(x, "diagonal" if covariance == "estimate" and np.isnan(x).any() else covariance)


def estimate_prior_column_by_column(x: np.ndarray, covariance: str) -> GaussianPrior:
    """Return a diagonal prior for CrossCat, in which each column may cluster the rows in a way of its own.

    Each column's σ₀ is estimated from that column alone, and κ₀ from the columns that have clusters far apart.
    """
    priors = [estimate_prior(column[:, None], covariance) for column in x.T]
    kappa0_values = [prior.kappa0 for prior in priors if prior.kappa0 < USUAL_KAPPA0]
    kappa0 = float(np.median(kappa0_values)) if kappa0_values else USUAL_KAPPA0
    return GaussianPrior(np.concatenate([prior.sigma0 for prior in priors]), kappa0=kappa0)


def distinct_rows(x: np.ndarray) -> np.ndarray:
    """Return the different rows of `x` in sorted order, thinned to `MAX_ROWS`, without any that are wholly missing.

    A stimulus that is shown again says nothing new about how wide clusters are, so each counts once.
    """
    rounded = x[~np.isnan(x).all(1)].round(quick_clustering.DECIMALS) + 0.0  # adding 0 turns −0 into 0
    rows = np.unique(np.nan_to_num(rounded, nan=np.inf), axis=0)
    if len(rows) > MAX_ROWS:
        rows = rows[np.linspace(0, len(rows) - 1, MAX_ROWS).astype(int)]
    return np.where(np.isinf(rows), np.nan, rows)


@lru_cache(maxsize=1024)  # every change of a parameter builds the model again, and CrossCat searches each column
def search_rows(cells: bytes, shape: tuple[int, int]) -> dict[str, ScoredPrior]:
    """Return the best prior under each form of covariance, for the array of this shape whose bytes are `cells`."""
    x = quick_clustering.with_nearest_values(np.frombuffer(cells).reshape(shape))
    search = PriorSearch(x)
    search.try_ward_partitions(x)
    if x.shape[1] == 1:
        return search.best
    # Clusters that differ in one column are hidden by the noise in the others, unless that column is looked at alone.
    for column in quick_clustering.columns_by_clumpiness(x)[:SINGLE_COLUMNS_TRIED]:
        search.try_ward_partitions(x[:, [column]])
    # Ward's method looks for round clusters, so it is repeated in coordinates where the best so far are round.
    if search.may_correlate:
        search.try_whitened(np.zeros(len(x), dtype=int), "full")
    for _ in range(REFINEMENTS):
        for covariance, best in list(search.best_with_clusters.items()):
            search.try_whitened(best.partition, "diagonal" if covariance == "diagonal" else "full")
    return search.best


class PriorSearch:
    """Keeps the best partition and prior that have been tried, under each form of covariance."""

    def __init__(self, x: np.ndarray) -> None:
        self.scorer = PriorScorer(x)
        self.may_correlate = 1 < x.shape[1] <= MAX_CORRELATED_COLUMNS
        self.best: dict[str, ScoredPrior] = {}
        self.best_with_clusters: dict[str, ScoredPrior] = {}  # of those that have more than one cluster
        self._tried: set[tuple[str, bytes]] = set()

    def is_new(self, trial: str, partition: np.ndarray) -> bool:
        """Return True the first time that this kind of trial is asked about for this partition."""
        key = trial, partition.tobytes()
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def try_whitened(self, partition: np.ndarray, covariance: str) -> None:
        """Try Ward's method in the coordinates in which this partition's clusters are round."""
        if self.is_new(f"whitening {covariance}", partition):
            self.try_ward_partitions(self.scorer.whitened(partition, covariance))

    def try_ward_partitions(self, coordinates: np.ndarray) -> None:
        """Score the partitions that Ward's method finds when the rows are placed at these coordinates."""
        for partition in quick_clustering.ward_partitions(coordinates):
            if not self.is_new("proposal", partition):
                continue
            # Slices of one tilted cloud fit a diagonal covariance well, so there only clusters with gaps between count.
            merged = quick_clustering.with_neighbours_merged(self.scorer.whitened(partition, "diagonal"), partition)
            if self.is_new("merged", merged):
                self.keep_if_best(self.scorer.scored(merged, "diagonal"))
            if self.may_correlate:
                self.keep_if_best(self.scorer.scored(partition, "full"))
                self.keep_if_best(self.scorer.scored(partition, "similar"))

    def keep_if_best(self, scored: ScoredPrior) -> None:
        covariance = scored.prior.covariance
        for records in (self.best, self.best_with_clusters) if scored.partition.any() else (self.best,):
            if covariance not in records or scored.log_joint > records[covariance].log_joint:
                records[covariance] = scored
