"""The posteriors of several participants under one model, and their summaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cogsim.analysis.diagnostics import diagnose
from cogsim.engine.convergence import chains_disagree
from cogsim.fitting.evidence import log_evidences
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.maximum_likelihood import Maximum, fitted_rule
from cogsim.fitting.posterior_sampling import CHAINS, Draws, JointLikelihood, PosteriorSampler
from cogsim.fitting.priors import Prior

QUANTILES = (0.5, 0.025, 0.975)  # an estimate, and the ends of its interval
MAX_LENGTHENING = 4  # chains that have not mixed go on, to this many times the draws that were asked for
MIN_EFFECTIVE_DRAWS = 100  # with fewer, the ends of a 95% interval are rough
MAX_FALL_OF_START = 10  # a peak whose log likelihood is lower by more than this starts no chain
QUADRATURE_POINTS = 41  # for the mean and sd of a parameter over the group


@dataclass(frozen=True)
class Posteriors:
    """The draws from several participants' posteriors, and each one's log evidence with its Monte Carlo error."""

    likelihood: JointLikelihood
    draws: Draws
    log_evidences: np.ndarray
    evidence_errors: np.ndarray

    @classmethod
    def sample(
        cls,
        likelihoods: Sequence[ResponseLikelihood],
        maxima: Sequence[Maximum],
        priors: Sequence[Prior],
        group_spread: float | None,
        count: int,
        rng: np.random.Generator,
        report: Callable[[int, int], None],
    ) -> "Posteriors":
        """Run chains that keep `count` draws each, after as many of warm-up, and more if they have not yet mixed.

        They start where the searches for the `maxima` ended. `report` is told how many of so many sweeps are done.
        """
        likelihood = JointLikelihood(likelihoods, priors)
        starts = np.array([starting_scores(*pair, priors) for pair in zip(likelihoods, maxima, strict=True)])
        sampler = PosteriorSampler(likelihood, starts, group_spread, rng)

        def further_draws(done: int, total: int) -> Draws:
            return sampler.sample(count, lambda sweep: report(done + sweep, total))

        sampler.warm_up(count, lambda sweep: report(sweep, 2 * count))
        draws = further_draws(count, 2 * count)
        while len(draws.scores) < MAX_LENGTHENING * count and not have_mixed(draws):
            # From here the progress is reckoned against the longest that the chains might go on.
            draws = draws.followed_by(further_draws(count + len(draws.scores), (1 + MAX_LENGTHENING) * count))
        return cls(likelihood, draws, *log_evidences(likelihood, draws, group_spread, rng))

    @cached_property
    def values(self) -> np.ndarray:
        """The parameters' values, as participants × chains × draws × parameters."""
        return self.likelihood.values_at(self.draws.scores).transpose(1, 2, 0, 3)

    def evenly_spaced(self, participant: int, count: int) -> np.ndarray:
        """Return `count` of one participant's draws, from all the chains, as draws × parameters."""
        chains, draws, parameters = self.values.shape[1:]
        pooled = self.values[participant].reshape(chains * draws, parameters)
        return np.asarray(pooled[np.arange(count) * len(pooled) // count])

    def likeliest_draw(self, participant: int) -> list[float]:
        """Return the values in whichever of one participant's draws had the highest likelihood."""
        by_chain = self.draws.log_likelihoods[:, participant].T
        return list(self.values[participant][np.unravel_index(by_chain.argmax(), by_chain.shape)].tolist())

    def summaries(self, participant: int) -> list[dict[str, Any]]:
        """Return the median, the central 95% interval and the diagnostics of each of one participant's parameters."""
        summaries = []
        for index in range(len(self.likelihood.priors)):
            value, low, high = np.quantile(self.values[participant, ..., index], QUANTILES).tolist()
            diagnostics = worst_diagnostics(self.draws.scores[:, participant, :, index])
            summaries.append({"value": value, "low": low, "high": high, **diagnostics})
        return summaries

    def group_summaries(self) -> list[dict[str, Any]]:
        """Return, for each parameter in its own units, its mean, median and sd over the population of participants.

        Each is given as the median of its posterior, with a central 95% interval.
        """
        nodes, weights = np.polynomial.hermite_e.hermegauss(QUADRATURE_POINTS)
        weights /= weights.sum()
        summaries = []
        for index, prior in enumerate(self.likelihood.priors):
            means, sds = self.draws.means[..., index], self.draws.sds[..., index]
            values = prior.values_at(means[..., None] + sds[..., None] * nodes)
            mean = values @ weights
            sd = np.sqrt(np.square(values - mean[..., None]) @ weights)
            median = np.quantile(prior.values_at(means), QUANTILES)
            summaries.append(
                {
                    **dict(zip(("mean", "low", "high"), np.quantile(mean, QUANTILES).tolist(), strict=True)),
                    **dict(zip(("median", "median_low", "median_high"), median.tolist(), strict=True)),
                    **dict(zip(("sd", "sd_low", "sd_high"), np.quantile(sd, QUANTILES).tolist(), strict=True)),
                    **worst_diagnostics(means, sds),
                }
            )
        return summaries


def have_mixed(draws: Draws) -> bool:
    """Return whether the chains agree, and have enough effective draws, on the group and on every participant."""
    sweeps, _, chains, _ = draws.scores.shape
    of_participants = draws.scores.transpose(1, 3, 0, 2).reshape(-1, sweeps, chains)
    traces = [*draws.means.transpose(2, 0, 1), *draws.sds.transpose(2, 0, 1), *of_participants]
    diagnoses = (diagnose(trace.T) for trace in traces)
    return not any(chains_disagree(each.rhat) or (each.ess or np.inf) < MIN_EFFECTIVE_DRAWS for each in diagnoses)


def starting_scores(likelihood: ResponseLikelihood, maximum: Maximum, priors: Sequence[Prior]) -> list[list[float]]:
    """Return where each chain starts, in standard scores. The highest few peaks start a chain each."""
    starts, peaks = [], [peak for peak in maximum.peaks if peak.cost < maximum.cost + MAX_FALL_OF_START]
    for chain in range(CHAINS):
        point = peaks[chain % len(peaks)].point
        _, rule_values = fitted_rule(likelihood, likelihood.answers, point)
        values = [*likelihood.space.numbers_at(point), *(rule_values[name] for name in likelihood.rule.free)]
        starts.append(list(map(Prior.score_at, priors, values)))
    return starts


def worst_diagnostics(*traces: np.ndarray) -> dict[str, float | None]:
    """Return the largest R-hat and the smallest effective sample size of some traces, which are draws × chains."""
    diagnoses = [diagnose(trace.T) for trace in traces]
    return {
        "rhat": max((each.rhat for each in diagnoses if each.rhat), default=None),
        "ess": min((each.ess for each in diagnoses if each.ess), default=None),
    }
