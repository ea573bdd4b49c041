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

from cogsim import progress
from cogsim.analysis import quick_clustering
from cogsim.parts.gaussian_prior_scores import USUAL_KAPPA0, GaussianPrior, PriorScorer, ScoredPrior

MAX_ROWS = 1000  # the search looks at this many, evenly spaced
MAX_CORRELATED_COLUMNS = 100  # with more, sampling is too slow for correlations to be chosen unasked
SINGLE_COLUMNS_TRIED = 3
REFINEMENTS = 3
MIN_CLUMPINESS = 0.25  # two equal clusters reach this when they are about five standard deviations apart

# It takes the standardised columns, each of which varies, and the setting of the parameter `covariance`.
PriorEstimator = Callable[[np.ndarray, str], GaussianPrior]


def estimate_prior(x: np.ndarray, covariance: str) -> GaussianPrior:
    """Return the best prior for the standardised columns `x` that has this `covariance`, or any if it is 'estimate'."""
    rows, showings = without_repeats(x)
    best = search_rows(rows.tobytes(), rows.shape)
    if covariance == "estimate":
        # With one cluster, 'similar' scores the same as 'full', which assumes less.
        choices = [each for form, each in best.items() if form != "similar" or each.partition.any()]
        prior = max(choices, key=lambda each: each.log_joint).prior
    else:
        prior = best.get(covariance, best["diagonal"]).prior._replace(covariance=covariance)
    # The sampler counts every showing, so the prior must weigh as much more, or chance clumps would become clusters.
    return prior._replace(nu0=prior.nu0 * showings)


def estimate_prior_without_imputing(x: np.ndarray, covariance: str) -> GaussianPrior:
    """As `estimate_prior`, for an algorithm that cannot sample missing cells. With any, it chooses 'diagonal'."""
    prior = estimate_prior(x, covariance)
    if covariance == "estimate" and prior.covariance != "diagonal" and np.isnan(x).any():
        return estimate_prior(x, "diagonal")._replace(ignores_correlations=True)
    return prior


def estimate_prior_column_by_column(x: np.ndarray, covariance: str) -> GaussianPrior:
    """Return a diagonal prior for CrossCat, in which each column may cluster the rows in a way of its own.

    A column that falls into tight clumps gets the σ₀ that is estimated from it alone, and any other keeps its own sd.
    κ₀ comes from the columns whose clusters lie far apart.
    """
    sigma0, kappa0_values = np.ones(x.shape[1]), []
    for column in range(x.shape[1]):
        rows, _ = without_repeats(x[:, [column]])
        if len(rows) > 1 and quick_clustering.clumpiness(rows)[0] > MIN_CLUMPINESS:
            prior = estimate_prior(x[:, [column]], covariance)
            sigma0[column] = prior.sigma0[0]
            if prior.kappa0 < USUAL_KAPPA0:
                kappa0_values.append(prior.kappa0)
    return GaussianPrior(sigma0, kappa0=float(np.median(kappa0_values)) if kappa0_values else USUAL_KAPPA0)


def without_repeats(x: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the rows that one block of the experiment would show, and how many times `x` shows them.

    A stimulus that is shown again says nothing new about how wide clusters are. Rows that are equal by chance, as
    rounded measurements can be, do count. So the number of showings is the number that three quarters of the different
    rows reach. The rows are sorted, thinned to `MAX_ROWS`, and without any that are wholly missing.
    """
    rounded = x[~np.isnan(x).all(1)].round(quick_clustering.DECIMALS) + 0.0  # adding 0 turns −0 into 0
    rows, counts = np.unique(np.nan_to_num(rounded, nan=np.inf), axis=0, return_counts=True)
    showings = int(np.quantile(counts, 0.25, method="lower"))
    rows = np.repeat(rows, np.maximum(np.round(counts / showings), 1).astype(int), axis=0)
    if len(rows) > MAX_ROWS:
        rows = rows[np.linspace(0, len(rows) - 1, MAX_ROWS).astype(int)]
    return np.where(np.isinf(rows), np.nan, rows), showings


@lru_cache(maxsize=1024)  # every change of a parameter builds the model again, and CrossCat searches each column
def search_rows(cells: bytes, shape: tuple[int, int]) -> dict[str, ScoredPrior]:
    """Return the best prior under each form of covariance, for the array of this shape whose bytes are `cells`."""
    x = quick_clustering.with_nearest_values(np.frombuffer(cells).reshape(shape))
    search = PriorSearch(x)
    search.try_ward_partitions(x)
    if x.shape[1] == 1:
        return search.best
    # Clusters that differ in one column are hidden by the noise in the others, unless that column is looked at alone.
    for column in np.argsort(-quick_clustering.clumpiness(x), kind="stable")[:SINGLE_COLUMNS_TRIED]:
        search.try_ward_partitions(x[:, [column]])
    # Ward's method looks for round clusters, so it is repeated in coordinates where the best so far are round.
    if search.may_correlate:
        search.try_ward_partitions(search.scorer.whitened(np.zeros(len(x), dtype=int), "full"))
    for _ in range(REFINEMENTS):
        for covariance, best in list(search.best_with_clusters.items()):
            search.try_ward_partitions(search.scorer.whitened(best.partition, covariance))
    return search.best


class PriorSearch:
    """Keeps the best partition and prior that have been tried, under each form of covariance."""

    def __init__(self, x: np.ndarray) -> None:
        self.scorer = PriorScorer(x)
        self.may_correlate = 1 < x.shape[1] <= MAX_CORRELATED_COLUMNS
        self.best: dict[str, ScoredPrior] = {}
        self.best_with_clusters: dict[str, ScoredPrior] = {}  # of those that have more than one cluster
        # The bytes of the coordinates and of the partitions that have been tried, so that no work is done twice.
        self._coordinates_tried: set[bytes] = set()
        self._partitions_tried: set[bytes] = set()
        self._merged_partitions_tried: set[bytes] = set()

    def try_ward_partitions(self, coordinates: np.ndarray) -> None:
        """Score the partitions that Ward's method finds when the rows are placed at these coordinates."""
        if not is_new(coordinates, self._coordinates_tried):
            return
        progress.report("Estimating the prior")
        for partition in quick_clustering.ward_partitions(coordinates):
            if not is_new(partition, self._partitions_tried):
                continue
            # Slices of one tilted cloud fit a diagonal covariance well, so there only clusters with gaps between count.
            merged = quick_clustering.with_neighbours_merged(self.scorer.whitened(partition, "diagonal"), partition)
            if is_new(merged, self._merged_partitions_tried):
                self.keep_if_best(self.scorer.scored(merged, "diagonal"))
            if self.may_correlate:
                self.keep_if_best(self.scorer.scored(partition, "full"))
                self.keep_if_best(self.scorer.scored(partition, "similar"))

    def keep_if_best(self, scored: ScoredPrior) -> None:
        covariance = scored.prior.covariance
        for records in (self.best, self.best_with_clusters) if scored.partition.any() else (self.best,):
            if covariance not in records or scored.log_joint > records[covariance].log_joint:
                records[covariance] = scored


def is_new(array: np.ndarray, seen: set[bytes]) -> bool:
    """Return whether the array is not yet among those `seen`, and add it to them."""
    was_seen = array.tobytes() in seen
    seen.add(array.tobytes())
    return not was_seen
