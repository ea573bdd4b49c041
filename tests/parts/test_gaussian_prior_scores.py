"""The scores by which a prior on Gaussian clusters is estimated, against the textbook's marginal likelihoods."""

import numpy as np
import pytest
from scipy.special import multigammaln

from cogsim.analysis.quick_clustering import with_nearest_values, with_neighbours_merged
from cogsim.parts.gaussian_prior_scores import NU0_VALUES, WIDTH_FACTORS, PriorScorer
from tests.models.reference.mixture import log_crp, log_gaussian

ROWS, COLUMNS = 15, 3
PARTITION = np.arange(ROWS) % 3
X = np.random.default_rng(1).standard_normal((ROWS, COLUMNS)) + 4 * (PARTITION[:, None] - 1) * [1, -1, 0]


def scored(covariance):
    """Return the scored partition, and its score with the constants and the penalty that the scorer leaves out."""
    scorer = PriorScorer(X)
    scorer.rounding_variance = np.zeros(COLUMNS)
    found = scorer.scored(PARTITION, covariance)
    penalty = 0 if covariance == "similar" else COLUMNS / 2 * np.log(3)
    constants = np.log(np.arange(1, ROWS + 1)).sum() + X.size / 2 * np.log(np.pi)
    return found.prior, found.log_joint + penalty - constants - log_crp(tuple(PARTITION), 1.0)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_the_score_is_the_log_joint_under_the_prior_that_is_returned(covariance):
    prior, log_likelihood = scored(covariance)
    blocks = [list(range(COLUMNS))] if covariance == "full" else [[column] for column in range(COLUMNS)]
    expected = sum(
        log_gaussian(X[k == PARTITION][:, block], 0.0, prior.kappa0, prior.nu0, prior.sigma0[block])
        for k in range(3)
        for block in blocks
    )
    assert log_likelihood == pytest.approx(expected)


def test_similar_clusters_are_scored_by_the_matrix_t_density():
    prior, log_likelihood = scored("similar")
    among_rows = np.eye(ROWS) + (PARTITION[:, None] == PARTITION) / prior.kappa0
    deviations = X - np.array([X[k == PARTITION].mean(0) for k in PARTITION])
    variances = (deviations**2).sum(0) / (ROWS - 3)

    def matrix_t(nu0, factor):
        degrees, scatter = nu0 + COLUMNS - 1, np.diag(nu0 * factor**2 * variances)
        return (
            multigammaln((degrees + ROWS) / 2, COLUMNS)
            - multigammaln(degrees / 2, COLUMNS)
            - X.size / 2 * np.log(np.pi)
            - COLUMNS / 2 * np.linalg.slogdet(among_rows)[1]
            + degrees / 2 * np.linalg.slogdet(scatter)[1]
            - (degrees + ROWS) / 2 * np.linalg.slogdet(scatter + X.T @ np.linalg.solve(among_rows, X))[1]
        )

    assert log_likelihood == pytest.approx(max(matrix_t(nu0, each) for nu0 in NU0_VALUES[:2] for each in WIDTH_FACTORS))


def test_the_halves_of_a_cloud_are_merged_and_a_distant_cloud_is_not():
    x = np.random.default_rng(1).standard_normal((200, 2)) + 10 * (np.arange(200) >= 150)[:, None]
    halves = np.where(np.arange(200) >= 150, 2, x[:, 0] > 0)
    assert with_neighbours_merged(x, halves).tolist() == [0] * 150 + [1] * 50


def test_a_missing_cell_is_copied_from_the_nearest_row():
    x = np.array([[-1, -1.1], [1, 1.2], [0.9, np.nan], [np.nan, -1]])
    assert with_nearest_values(x)[2:].tolist() == [[0.9, 1.2], [-1, -1]]
