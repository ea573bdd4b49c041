"""Each participant's log evidence, or marginal likelihood, by bridge sampling (Meng & Wong 1996).

    p(responses) = ∫ p(responses | z) p(z) dz

For a participant alone, p(z) is the stated prior. In a hierarchical fit it is what the *other* participants lead one to
expect of a new one, so that nobody's responses are scored under a group distribution that was fitted to them.
"""

import math

import numpy as np

from cogsim.analysis.log_weights import log_sum_exp
from cogsim.fitting.posterior_sampling import Draws, JointLikelihood

MAX_DRAWS_PER_CHAIN = 400
PRIOR_DRAWS_PER_CHAIN = 250  # from which is found the share of the prior that the model does not refuse
DRAWS_OF_OTHERS = 100  # from each chain. The distribution of a new participant is a mixture over them
SCORE_GRID_POINTS = 48  # at which that distribution is computed for each parameter, to be interpolated between
# The group's sd is integrated over these numbers of standard errors from its estimate, on a log scale. They reach far
# above it, which is where an unusual participant is explained.
SD_GRID = np.sinh(np.linspace(-3, 4.2, 56))
BRIDGE_ITERATIONS = 30


def log_evidences(
    likelihood: JointLikelihood, draws: Draws, group_spread: float | None, rng: np.random.Generator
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
    log_likelihoods = np.array([draws.log_likelihoods[kept], list(map(likelihood.log_likelihoods, proposals))])
    everyone = draws.scores[kept[:: math.ceil(len(kept) / DRAWS_OF_OTHERS)]]
    estimates, errors = np.empty(count), np.empty(count)
    for index in range(count):
        own = scores[:, :, index]
        whitened = (own - centres[index]) @ np.linalg.inv(factors[index]).T
        log_gaussian = log_standard_normal(whitened) - np.log(np.diag(factors[index])).sum()
        if group_spread is None:
            log_prior = log_standard_normal(own)
        else:
            others = np.delete(everyone, index, axis=1)
            by_chain = [
                log_density_given_others(own[:, :, each], others[:, :, each], group_spread) for each in range(chains)
            ]
            log_prior = np.stack(by_chain, axis=-1)
        log_ratios = log_likelihoods[:, :, index] + log_prior - log_gaussian
        estimates[index] = bridge(log_ratios.reshape(2, -1, 1))[0]
        errors[index] = bridge(log_ratios).std(ddof=1) / math.sqrt(chains)
    return estimates - log_share_allowed(likelihood, draws, rng), errors


def log_share_allowed(likelihood: JointLikelihood, draws: Draws, rng: np.random.Generator) -> np.ndarray:
    """Return, for each participant, the log of the share of their prior at which the model can be run.

    The prior is cut off there as it is at the bounds, so that bounds with unstable values in them cost nothing.
    """
    sweeps = rng.integers(len(draws.scores), size=PRIOR_DRAWS_PER_CHAIN)
    from_prior = (draws.means[each] + draws.sds[each] * rng.standard_normal(draws.scores.shape[1:]) for each in sweeps)
    are_allowed = np.isfinite(list(map(likelihood.log_likelihoods, from_prior)))
    return np.asarray(np.log((are_allowed.sum((0, 2)) + 1) / (are_allowed[:, 0].size + 1)))


def log_standard_normal(scores: np.ndarray) -> np.ndarray:
    return np.asarray(-0.5 * (np.square(scores) + math.log(2 * math.pi)).sum(-1))


def log_density_given_others(scores: np.ndarray, others: np.ndarray, group_spread: float) -> np.ndarray:
    """Return the log density of one participant's scores, given the responses of all the other participants.

    `scores` is 2 × draws × parameters: first from the participant's posterior, and then from the Gaussian. `others` has
    the other participants' scores in some draws, as draws × participants × parameters.

    Those draws were pulled a little towards this participant's responses. So each is weighted by the inverse of the
    probability that it gives to those responses.
    """
    by_parameter = (
        log_density_of_new_score(scores[..., index], others[..., index], group_spread)
        for index in range(scores.shape[-1])
    )
    log_densities = sum(by_parameter, np.zeros(1))  # 2 × draws × draws of the others
    # Dividing the posterior's draws by the unweighted mixture leaves, near enough, draws from the likelihood.
    at_posterior = log_densities[0]
    log_weights = -log_sum_exp(at_posterior - log_sum_exp(at_posterior, -1)[:, None], 0)
    return log_sum_exp(log_densities + log_weights - log_sum_exp(log_weights), -1)


def log_density_of_new_score(scores: np.ndarray, others: np.ndarray, group_spread: float) -> np.ndarray:
    """Return the log density of each of a new participant's `scores` on one parameter, given each draw of the others'.

    `others` is draws × participants, and the result has the shape of `scores` with a last axis for those draws. The
    group's mean is integrated out exactly, and its sd over a grid.
    """
    count = others.shape[1]
    average, squares = others.mean(1, keepdims=True), count * others.var(1, keepdims=True) + 1e-24
    variances = squares / count * np.exp(2 * SD_GRID / math.sqrt(2 * count))  # draws × sds
    of_average = 1 + variances / count  # the variance of the others' average, under the prior on the group's mean
    log_weights = np.log(np.gradient(SD_GRID)) - 0.5 * (
        variances / group_spread**2
        + (count - 2) * np.log(variances)
        + squares / variances
        + np.log(of_average)
        + average**2 / of_average
    )
    log_weights -= log_sum_exp(log_weights, 1)[:, None]
    spreads = variances + variances / count / of_average
    # Each draw's grid is finest near the others' average, where the density may have a narrow peak.
    width = np.sqrt(squares / count)
    places = np.arcsinh((scores.reshape(1, -1) - average) / width)  # draws × scores
    first, step = places.min(1, keepdims=True), (np.ptp(places, axis=1, keepdims=True) + 1e-9) / (SCORE_GRID_POINTS - 1)
    grid = average + width * np.sinh(first + step * np.arange(SCORE_GRID_POINTS))
    deviations = grid.T[..., None] - average / of_average  # points × draws × sds
    on_grid = log_sum_exp(log_weights - 0.5 * (deviations**2 / spreads + np.log(2 * math.pi * spreads)), 2)
    interpolated = [
        np.interp(own, np.arange(SCORE_GRID_POINTS), known)
        for own, known in zip((places - first) / step, on_grid.T, strict=True)
    ]
    return np.transpose(interpolated).reshape(*scores.shape, len(others))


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
