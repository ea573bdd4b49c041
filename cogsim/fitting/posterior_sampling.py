"""Sampling the posterior of several participants' parameters by Markov chain Monte Carlo, alone or as a group.

All parameters are held as standard scores z (see priors.py). Participant n's score on parameter d has the prior

    z[n, d] ~ Normal(mean[d], sd[d]²)

Alone, each mean is 0 and each sd is 1, which gives the stated priors. In a hierarchical fit they are learnt as well:

    mean[d] ~ Normal(0, 1),   sd[d] ~ HalfNormal(group_spread)

So the group's median has the stated prior. Every move is a Metropolis or Gibbs step, and none needs a gradient, since
the likelihood of a model such as local MAP jumps. The moves adapt only during the warm-up, which is discarded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.priors import Prior

CHAINS = 4
FURTHEST_START = 2.5  # a chain starts no further than this from 0, although a maximum at a bound is infinitely far
SHARE_BEFORE_POOLING = 0.1  # of the warm-up, during which the participants find their own posteriors
SWEEPS_BETWEEN_ADAPTING = 25
# Multiples of the best step for a Gaussian posterior, among which each move chooses. The short ones suit curved ridges.
STEP_MULTIPLES = np.array([1.0, 1.0, 1.0, 0.5, 0.5, 0.2])
SHARE_OF_JUMPS = 0.1  # of the moves that take the whole difference between two past draws, and so can change peaks


class JointLikelihood:
    """Several participants' likelihoods under one model, as a function of the standard scores of their parameters."""

    def __init__(self, likelihoods: Sequence[ResponseLikelihood], priors: Sequence[Prior]) -> None:
        """`priors` are those of the model's free numbers, followed by those of the response rule's."""
        self.likelihoods = likelihoods
        self.priors = priors
        rule = likelihoods[0].rule
        self._rule_places = list(map(rule.place_of, rule.free))
        self._rule_numbers = np.tile(rule.as_numbers({}), (len(likelihoods), CHAINS, 1))
        self._totals = np.empty((len(likelihoods), CHAINS))
        self._numbers = np.empty((len(likelihoods), len(priors) - len(rule.free), CHAINS))
        functions = [each.function(CHAINS) for each in likelihoods]
        self._calls = list(zip(functions, map(list, self._numbers), self._rule_numbers, self._totals, strict=True))

    def values_at(self, scores: np.ndarray) -> np.ndarray:
        """Return the parameters' values at standard scores whose last axis runs over the parameters."""
        values = np.empty(scores.shape)
        for index, prior in enumerate(self.priors):
            values[..., index] = prior.values_at(scores[..., index])
        return values

    def log_likelihoods(self, scores: np.ndarray) -> np.ndarray:
        """Return participants × chains, at `scores` that are participants × chains × parameters."""
        values, in_model = self.values_at(scores), self._numbers.shape[1]
        self._numbers[:] = values[..., :in_model].swapaxes(1, 2)
        self._rule_numbers[..., self._rule_places] = values[..., in_model:]
        for function, numbers, rule_numbers, totals in self._calls:
            function(numbers, rule_numbers, totals)
        return self._totals.copy()


@dataclass(frozen=True)
class Draws:
    """The state of every chain after each of a run of sweeps."""

    scores: np.ndarray  # sweeps × participants × chains × parameters
    log_likelihoods: np.ndarray  # sweeps × participants × chains
    means: np.ndarray  # sweeps × chains × parameters, of the group
    sds: np.ndarray  # the same

    def between(self, first: int, last: int) -> "Draws":
        kept = slice(first, last)
        return Draws(self.scores[kept], self.log_likelihoods[kept], self.means[kept], self.sds[kept])

    def followed_by(self, later: "Draws") -> "Draws":
        return Draws(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))


@dataclass(frozen=True)
class GaussianLikelihoods:
    """A rough Gaussian form of each participant's likelihood in each parameter, which only guides proposals.

    Each array begins participants × 1, so as to apply to every chain.
    """

    precisions: np.ndarray  # × parameters
    weighted_means: np.ndarray  # × parameters: the precision times the mean
    regressions: np.ndarray  # × parameters × parameters: how far the second of each pair moves with the first

    @classmethod
    def from_draws(cls, draws: Draws) -> "GaussianLikelihoods":
        """Estimate them by dividing the group's distribution out of the participants' posteriors."""
        pooled = draws.scores.swapaxes(0, 1).reshape(draws.scores.shape[1], -1, draws.scores.shape[3])
        centres = pooled.mean(1, keepdims=True)
        covariances = (pooled - centres).swapaxes(1, 2) @ (pooled - centres) / pooled.shape[1]
        covariances += 1e-12 * np.eye(pooled.shape[2])
        variances = np.diagonal(covariances, axis1=1, axis2=2)[:, None]
        group_variance = np.square(draws.sds).mean((0, 1)) + draws.means.var((0, 1))
        precisions = np.maximum(1 / variances - 1 / group_variance, 0)
        weighted_means = centres * (precisions + 1 / group_variance) - draws.means.mean((0, 1)) / group_variance
        return cls(precisions, weighted_means, covariances[:, None] / variances[..., None])

    def posterior(self, parameter: int, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and sd of each participant's score, as participants × chains, given the group's."""
        precision = self.precisions[..., parameter] + sd**-2
        return (self.weighted_means[..., parameter] + mean / sd**2) / precision, precision**-0.5


def log_normal_density(scores: np.ndarray, means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Return the log density of independent normals, summed over the last axis, without the constant term."""
    return np.asarray(-0.5 * np.square((scores - means) / sds).sum(-1) - np.log(sds).sum(-1))


class PosteriorSampler:
    """The chains of one fit. With a `group_spread` it is hierarchical, and with None each participant is alone."""

    def __init__(
        self, likelihood: JointLikelihood, starts: np.ndarray, group_spread: float | None, rng: np.random.Generator
    ) -> None:
        """`starts` is participants × chains × parameters, in standard scores."""
        self.likelihood = likelihood
        self.group_spread = group_spread
        self.rng = rng
        self.scores = starts.clip(-FURTHEST_START, FURTHEST_START)
        self.log_likelihoods = likelihood.log_likelihoods(self.scores)
        self.means = np.zeros(starts.shape[1:])
        self.sds = np.ones(starts.shape[1:])
        self.past = self.blank_draws(0)  # the draws of the warm-up that steps are taken from
        self.guide: GaussianLikelihoods | None = None  # until the warm-up has made one, the group does not move

    def blank_draws(self, count: int) -> Draws:
        return Draws(
            *(np.empty((count, *each.shape)) for each in (self.scores, self.log_likelihoods, self.means, self.sds))
        )

    def record_in(self, draws: Draws, sweep: int) -> None:
        draws.scores[sweep], draws.log_likelihoods[sweep] = self.scores, self.log_likelihoods
        draws.means[sweep], draws.sds[sweep] = self.means, self.sds

    def warm_up(self, count: int, report: Callable[[int], None]) -> None:
        """Make `count` sweeps, in which the moves adapt to the latest half of the draws. `report` is told of each."""
        history = self.blank_draws(count)
        for sweep in range(count):
            report(sweep)
            self.record_in(history, sweep)
            self.past = history.between(sweep // 2, sweep + 1)
            is_due = sweep % SWEEPS_BETWEEN_ADAPTING == 0 or sweep == count - 1
            if self.group_spread and is_due and sweep >= SHARE_BEFORE_POOLING * count:
                self.guide = GaussianLikelihoods.from_draws(self.past)
            self.sweep()

    def sample(self, count: int, report: Callable[[int], None]) -> Draws:
        """Make `count` sweeps after the warm-up, and return their draws. `report` is told of each."""
        draws = self.blank_draws(count)
        for sweep in range(count):
            report(sweep)
            self.sweep()
            self.record_in(draws, sweep)
        return draws

    def sweep(self) -> None:
        """Make every kind of move."""
        parameters = self.scores.shape[2]
        self.redraw_one_parameter()
        self.step_in_one_parameter()
        for _ in range(2 * parameters):
            self.step_along_past_draws(self.past)
        if self.guide:
            self.draw_group_given_participants()
            for parameter in range(parameters):
                self.move_group_with_participants(parameter, self.past, self.guide)

    def accept_or_reject(self, proposed: np.ndarray, is_drawn_from_prior: bool = False) -> None:
        """Move each participant in each chain to the `proposed` scores, or not, by the Metropolis rule."""
        log_likelihoods = self.likelihood.log_likelihoods(proposed)
        threshold = self.log_likelihoods - self.rng.standard_exponential(log_likelihoods.shape)
        if not is_drawn_from_prior:
            threshold += log_normal_density(self.scores, self.means, self.sds)
            threshold -= log_normal_density(proposed, self.means, self.sds)
        accepted = log_likelihoods > threshold
        self.scores = np.where(accepted[..., None], proposed, self.scores)
        self.log_likelihoods = np.where(accepted, log_likelihoods, self.log_likelihoods)

    def one_parameter_each(self) -> np.ndarray:
        """Return a mask like `scores` that picks one parameter at random, for each participant and chain."""
        *shape, parameters = self.scores.shape
        return np.asarray(self.rng.integers(parameters, size=(*shape, 1)) == np.arange(parameters))

    def redraw_one_parameter(self) -> None:
        """Propose a value from the prior, which suits a parameter about which the data say little."""
        drawn = self.means + self.sds * self.rng.standard_normal(self.scores.shape)
        self.accept_or_reject(np.where(self.one_parameter_each(), drawn, self.scores), is_drawn_from_prior=True)

    def step_in_one_parameter(self) -> None:
        """Propose a step of any size from a thousandth of the prior's sd to all of it, which needs no past draws."""
        steps = self.sds * self.rng.standard_normal(self.scores.shape) * 1000 ** -self.rng.random(self.scores.shape)
        self.accept_or_reject(self.scores + self.one_parameter_each() * steps)

    def step_multiples(self, shape: tuple[int, ...], dimensions: int) -> np.ndarray:
        """Return random multiples of the difference between two past draws, for steps in so many dimensions."""
        multiples = STEP_MULTIPLES[self.rng.integers(len(STEP_MULTIPLES), size=shape)] * 2.38 / np.sqrt(2 * dimensions)
        return np.where(self.rng.random(shape) < SHARE_OF_JUMPS, 1.0, multiples)

    def step_along_past_draws(self, past: Draws) -> None:
        """Propose a step along the difference between two of the participant's past draws, from any chain.

        Such steps take on the posterior's own scale and shape (differential evolution; ter Braak & Vrugt 2008).
        """
        count, chains, parameters = self.scores.shape
        sweep, chain = np.divmod(self.rng.integers(len(past.scores) * chains, size=(2, count, chains)), chains)
        first, second = past.scores[sweep, np.arange(count)[:, None], chain]
        self.accept_or_reject(self.scores + self.step_multiples((count, chains, 1), parameters) * (first - second))

    def draw_group_given_participants(self) -> None:
        """Draw the group's means by Gibbs sampling, and propose each sd from its posterior under a flat prior."""
        assert self.group_spread
        count = len(self.scores)
        precision = 1 + count / self.sds**2
        noise = self.rng.standard_normal(precision.shape) / np.sqrt(precision)
        self.means = self.scores.sum(0) / self.sds**2 / precision + noise
        proposed = np.sqrt(np.square(self.scores - self.means).sum(0) / self.rng.chisquare(count - 1, precision.shape))
        log_ratio = (self.sds**2 - proposed**2) / (2 * self.group_spread**2)
        self.sds = np.where(
            (log_ratio > -self.rng.standard_exponential(precision.shape)) & (proposed > 0), proposed, self.sds
        )

    def move_group_with_participants(self, parameter: int, past: Draws, guide: GaussianLikelihoods) -> None:
        """Propose a new mean and sd of one parameter, and move every participant as far as their data allow.

        Where each participant's data say little, the group and the participants hold each other in place, and moving
        them in turn is very slow. Here each participant keeps their place within the posterior that the `guide` expects
        (a partly non-centred move; Papaspiliopoulos, Roberts & Sköld 2007). Other parameters follow by regression.
        """
        assert self.group_spread
        chains = len(self.means)
        sweep, chain = np.divmod(self.rng.integers(len(past.means) * chains, size=(2, chains)), chains)
        multiples = self.step_multiples((chains,), 2)
        past_means, past_sds = past.means[sweep, chain, parameter], past.sds[sweep, chain, parameter]
        multiples *= self.sds[:, parameter] + multiples * (past_sds[0] - past_sds[1]) > 0  # or else the chain stays
        means, sds = self.means.copy(), self.sds.copy()
        means[:, parameter] += multiples * (past_means[0] - past_means[1])
        sds[:, parameter] += multiples * (past_sds[0] - past_sds[1])
        centre, width = guide.posterior(parameter, self.means[:, parameter], self.sds[:, parameter])
        new_centre, new_width = guide.posterior(parameter, means[:, parameter], sds[:, parameter])
        own = self.scores[..., parameter]
        change = new_centre + (own - centre) * new_width / width - own
        scores = self.scores + change[..., None] * guide.regressions[:, :, parameter]
        log_likelihoods = self.likelihood.log_likelihoods(scores)
        threshold = self.log_joint(self.scores, self.log_likelihoods, self.means, self.sds)
        log_jacobian = np.log(new_width / width).sum(0)
        threshold -= log_jacobian + self.rng.standard_exponential(chains)
        accepted = self.log_joint(scores, log_likelihoods, means, sds) > threshold
        self.scores = np.where(accepted[:, None], scores, self.scores)
        self.log_likelihoods = np.where(accepted, log_likelihoods, self.log_likelihoods)
        self.means = np.where(accepted[:, None], means, self.means)
        self.sds = np.where(accepted[:, None], sds, self.sds)

    def log_joint(
        self, scores: np.ndarray, log_likelihoods: np.ndarray, means: np.ndarray, sds: np.ndarray
    ) -> np.ndarray:
        """Return each chain's log probability of the responses, the scores and the group, less a constant."""
        assert self.group_spread
        of_group = -0.5 * (np.square(means) + np.square(sds / self.group_spread)).sum(1)
        return np.asarray((log_likelihoods + log_normal_density(scores, means, sds)).sum(0) + of_group)
