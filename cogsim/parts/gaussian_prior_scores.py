"""Given a partition of the rows, the prior on Gaussian clusters that suits it best, and how probable the two are.

The score is log P(partition) + log p(data | partition, prior), without the constants that all partitions share. The
partition has the CRP's prior with α = 1. gaussian_prior_search.py compares these scores.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.analysis.quick_clustering import means_and_deviations, resolution

USUAL_NU0 = 4.0
USUAL_KAPPA0 = 0.1
MIN_KAPPA0, MAX_KAPPA0 = 1e-8, 1.0
MAX_OUTLIERS = 2  # a cluster of no more rows than this says nothing of how far apart clusters usually lie
NU0_VALUES = USUAL_NU0 * 2 ** np.arange(7)  # these are tried, up to about twice the number of columns
WIDTH_FACTORS = 2 ** (-np.arange(11) / 2)  # σ₀ is tried at these multiples of each column's sd within clusters


class GaussianPrior(NamedTuple):
    """The parameters of a prior on Gaussian clusters, with σ₀ as a multiple of each column's standard deviation."""

    sigma0: np.ndarray
    nu0: float = USUAL_NU0
    kappa0: float = USUAL_KAPPA0
    covariance: str = "diagonal"
    correlations: np.ndarray | None = None  # those that are expected within a cluster, if `covariance` is 'similar'
    ignores_correlations: bool = False  # whether it is 'diagonal' only because missing cells cannot be sampled


class ScoredPrior(NamedTuple):
    """A partition, the prior that suits it best, and their log joint probability with the data."""

    log_joint: float
    prior: GaussianPrior
    partition: np.ndarray


class PriorScorer:
    """Scores partitions of `x`, whose columns are standardised and have no missing cells."""

    def __init__(self, x: np.ndarray) -> None:
        self.x = x
        # A value that was rounded is uncertain by this variance. Without it, each point of a rating scale would be
        # taken for a cluster with no width at all.
        self.rounding_variance = resolution(x) ** 2 / 12
        self.nu0_values = NU0_VALUES[: np.searchsorted(NU0_VALUES, 2 * x.shape[1]) + 1]

    def whitened(self, partition: np.ndarray, covariance: str) -> np.ndarray:
        """Return the rows in coordinates in which this partition's clusters have a variance of 1, on average.

        Unless `covariance` is 'diagonal', the coordinates are also uncorrelated within clusters.
        """
        _, deviations = means_and_deviations(self.x, partition)
        variances = (deviations**2).mean(0) + self.rounding_variance
        if covariance == "diagonal":
            return np.asarray(self.x / np.sqrt(variances))
        row_count, column_count = self.x.shape
        shrinkage = column_count / (row_count + column_count)  # since few rows cannot fix many correlations
        pooled = deviations.T @ deviations / row_count + np.diag(self.rounding_variance + shrinkage * variances)
        return np.linalg.solve(np.linalg.cholesky(pooled), self.x.T).T

    def kappa0_for(self, partition: np.ndarray, covariance: str) -> float:
        """Estimate κ₀, which is the variance within a cluster divided by the variance of the clusters' means.

        A high κ₀ makes clusters cheap. Where columns may be correlated it is kept low, or else the slices of one tilted
        cloud would be a cheaper account of it than its many correlations.
        """
        means, _ = means_and_deviations(self.whitened(partition, covariance), partition)
        if len(means) == 1:
            return MAX_KAPPA0
        means = means[np.bincount(partition) > MAX_OUTLIERS]
        if len(means) < 2:
            return USUAL_KAPPA0
        highest = MAX_KAPPA0 if covariance == "diagonal" else USUAL_KAPPA0
        variance_of_means = (means**2).sum() / ((len(means) - 1) * means.shape[1])  # about μ₀, which is 0
        return 1 / float(np.clip(variance_of_means, 1 / highest, 1 / MIN_KAPPA0))

    def scatters(
        self, partition: np.ndarray, widths: np.ndarray, kappa0: float, covariance: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what the rows add to the prior's scatter for each covariance matrix, and how many rows each has.

        A cluster adds S + (κ₀ n / κ) x̄ x̄ᵀ, with each column in units of its entry in `widths`. Under 'similar' all
        the clusters add to one matrix, and under 'diagonal' only the diagonals are returned.
        """
        sizes = np.bincount(partition)
        means, deviations = means_and_deviations(self.x / widths, partition)
        weighted_means = np.sqrt(kappa0 * sizes / (kappa0 + sizes))[:, None] * means
        vectors = [np.vstack([deviations[partition == k], mean]) for k, mean in enumerate(weighted_means)]
        if covariance == "similar":
            vectors, sizes = [np.vstack(vectors)], sizes.sum(keepdims=True)
        rounding = sizes[:, None] * self.rounding_variance / widths**2
        if covariance == "diagonal":
            return np.array([(each**2).sum(0) for each in vectors]) + rounding, sizes
        return np.array([each.T @ each for each in vectors]) + rounding[:, None] * np.eye(len(widths)), sizes

    def scored(self, partition: np.ndarray, covariance: str) -> ScoredPrior:
        """Return the partition with the prior that suits it best, among those with this form of covariance.

        'similar' is scored as if all the clusters had one covariance matrix, which is summed out.
        """
        row_count, column_count = self.x.shape
        sizes = np.bincount(partition)
        _, deviations = means_and_deviations(self.x, partition)
        widths = np.sqrt((deviations**2).sum(0) / (row_count - len(sizes)) + self.rounding_variance)
        kappa0 = self.kappa0_for(partition, covariance)

        scatters, counts = self.scatters(partition, widths, kappa0, covariance)
        eigenvalues = scatters if covariance == "diagonal" else np.maximum(np.linalg.eigvalsh(scatters), 0)

        log_fits = np.array([log_fit_by_width(eigenvalues, counts, covariance, nu0) for nu0 in self.nu0_values])
        nu0_index, factor_index = np.unravel_index(log_fits.argmax(), log_fits.shape)
        nu0, factor = float(self.nu0_values[nu0_index]), WIDTH_FACTORS[factor_index]
        log_likelihood = (
            log_fits.max()
            + column_count / 2 * np.log(kappa0 / (kappa0 + sizes)).sum()  # from summing out the means
            - row_count * np.log(widths).sum()
            - column_count / 2 * math.log(len(counts))  # BIC's price for fitting each σ₀ to this many covariances
        )
        if len(sizes) == 1:  # one cluster says nothing of how far apart clusters lie
            kappa0 = USUAL_KAPPA0
        prior = GaussianPrior(factor * widths, nu0, kappa0, covariance)
        if covariance == "similar":
            posterior_scatter = scatters[0] + nu0 * factor**2 * np.eye(column_count)
            pooled = posterior_scatter / (nu0 + column_count - 1 + row_count)
            # The sampler gives each cluster a matrix of its own. The highest ν₀ keeps them closest to the shared one.
            prior = prior_centred_on(pooled * np.outer(widths, widths), float(self.nu0_values[-1]), kappa0)
        return ScoredPrior(float(sum(map(math.lgamma, sizes)) + log_likelihood), prior, partition)


def prior_centred_on(covariance_matrix: np.ndarray, nu0: float, kappa0: float) -> GaussianPrior:
    """Return the prior under which a cluster's expected precision matrix is the inverse of `covariance_matrix`."""
    widths = np.sqrt(np.diag(covariance_matrix))
    sigma0 = widths * math.sqrt((nu0 + len(widths) - 1) / nu0)
    correlations = covariance_matrix / np.outer(widths, widths)
    np.fill_diagonal(correlations, 1.0)
    return GaussianPrior(sigma0, nu0, kappa0, "similar", correlations)


def log_fit_by_width(eigenvalues: np.ndarray, counts: np.ndarray, covariance: str, nu0: float) -> np.ndarray:
    """Return the terms of the log marginal likelihood that come from summing out covariances, at each `WIDTH_FACTORS`.

    Each covariance matrix has a row of `eigenvalues`, those of its scatter matrix, and serves `counts` rows. The
    formula is that of `log_marginal` in compiled/likelihoods/normal_inv_wishart.py. A diagonal covariance is its case
    for one column, multiplied over the columns.
    """
    from scipy.special import gammaln

    column_count = eigenvalues.shape[1]
    half_degrees = (nu0 + (np.zeros(column_count) if covariance == "diagonal" else np.arange(column_count))) / 2
    log_gammas = (gammaln(half_degrees + counts[:, None] / 2) - gammaln(half_degrees)).sum()
    prior_scatters = nu0 * WIDTH_FACTORS**2
    log_prior_determinants = eigenvalues.size * np.log(prior_scatters)
    log_determinants = np.log(prior_scatters[:, None, None] + eigenvalues).sum(2)  # widths × covariance matrices
    return np.asarray(
        log_gammas + half_degrees[-1] * log_prior_determinants - log_determinants @ (half_degrees[-1] + counts / 2)
    )
