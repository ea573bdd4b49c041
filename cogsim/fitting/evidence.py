"""Each participant's log evidence, or marginal likelihood, by bridge sampling (Meng & Wong 1996).

    p(responses) = ∫ p(responses | z) p(z) dz

For a participant alone, p(z) is the stated prior. In a hierarchical fit it is what the *other* participants lead one to
expect of a new one, so that nobody's responses are scored under a group distribution that was fitted to them.
"""

import math

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.fitting.posterior_sampling import Draws, Participants

MAX_DRAWS_PER_CHAIN = 500
GROUP_DRAWS = 400  # the distribution of a new participant is a mixture over this many draws of the group
BRIDGE_ITERATIONS = 30
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def log_evidences(
    participants: Participants, draws: Draws, is_hierarchical: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each participant's log evidence, and its Monte Carlo error as judged from the differences between chains.

    A Gaussian is fitted to the first half of a participant's draws, and is bridged with the second half.
    """
    half, count, chains, parameters = len(draws.scores) // 2, *draws.scores.shape[1:]
    kept = np.unique(np.linspace(half, len(draws.scores) - 1, MAX_DRAWS_PER_CHAIN).astype(int))
    earlier = draws.scores[:half].swapaxes(0, 1).reshape(count, half * chains, parameters)
    centres = earlier.mean(1, keepdims=True)
    covariances = (earlier - centres).swapaxes(1, 2) @ (earlier - centres) / (half * chains)
    factors = np.linalg.cholesky(covariances + 1e-14 * np.eye(parameters))
    proposals = centres + rng.standard_normal(draws.scores[kept].shape) @ factors.swapaxes(1, 2)
    # These begin with an axis for the posterior's draws and the Gaussian's.
    scores = np.array([draws.scores[kept], proposals])
    log_likelihoods = np.array([draws.log_likelihoods[kept], list(map(participants.log_likelihoods, proposals))])
    estimates, errors = np.empty(count), np.empty(count)
    for index in range(count):
        own = scores[:, :, index]
        whitened = (own - centres[index]) @ np.linalg.inv(factors[index]).T
        log_gaussian = log_standard_normal(whitened) - np.log(np.diag(factors[index])).sum()
        log_prior = log_density_given_others(own, draws, index) if is_hierarchical else log_standard_normal(own)
        log_ratios = log_likelihoods[:, :, index] + log_prior - log_gaussian
        estimates[index] = bridge(log_ratios.reshape(2, -1, 1))[0]
        errors[index] = bridge(log_ratios).std(ddof=1) / math.sqrt(chains)
    return estimates, errors


def log_standard_normal(scores: np.ndarray) -> np.ndarray:
    return np.asarray(-(0.5 * np.square(scores) + LOG_ROOT_TWO_PI).sum(-1))


def log_density_given_others(scores: np.ndarray, draws: Draws, participant: int) -> np.ndarray:
    """Return the log density of these scores for a new participant, given the responses of all but one participant.

    Each draw of the group is weighted by the inverse of the density that it gives to that participant's scores, which
    takes their influence out. The largest weights are cut down to keep the estimate steady (Ionides 2008).
    """
    parameters = scores.shape[-1]
    means, sds = draws.means.reshape(-1, parameters), draws.sds.reshape(-1, parameters)
    own = draws.scores[:, participant].reshape(-1, parameters)
    log_weights = np.log(sds).sum(1) - log_standard_normal((own - means) / sds)
    weights = np.exp(log_weights - log_weights.max())
    weights = np.minimum(weights, weights.mean() * math.sqrt(len(weights)))
    chosen = np.searchsorted(weights.cumsum(), (np.arange(GROUP_DRAWS) + 0.5) / GROUP_DRAWS * weights.sum())
    means, sds = means[chosen], sds[chosen]
    at_zero = log_standard_normal(means / sds) - np.log(sds).sum(1)
    log_densities = at_zero + scores @ (means / sds**2).T - 0.5 * np.square(scores) @ (sds**-2).T
    return np.asarray(log_sum_exp(log_densities, -1) - math.log(GROUP_DRAWS))


def bridge(log_ratios: np.ndarray) -> np.ndarray:
    """Return the log of the constant that normalises a posterior, once for each entry of the last axis.

    `log_ratios` is 2 × draws × estimates: the log of the unnormalised posterior over the proposal's density, first at
    draws from the posterior and then at as many from the proposal.
    """
    from scipy.special import expit

    at_posterior, at_proposal = log_ratios
    estimate = np.median(at_posterior, axis=0)
    for _ in range(BRIDGE_ITERATIONS):
        overlap = np.maximum(expit(at_proposal - estimate).mean(0), 1e-300)
        estimate = estimate + np.log(overlap / expit(estimate - at_posterior).mean(0))
    return np.asarray(estimate)
