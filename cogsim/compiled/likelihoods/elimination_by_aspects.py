"""The likelihood of paired choices under elimination by aspects (Tversky 1972).

The items are options, and their features are called aspects. Option i is chosen over option j with probability

    pᵢⱼ = (1 − lapse) · aᵢⱼ / (aᵢⱼ + aⱼᵢ) + lapse / 2,   where   aᵢⱼ = Σₖ wₖ zᵢₖ (1 − zⱼₖ).

The advantage aᵢⱼ is the total weight of the aspects that i has and j lacks. If neither option has an advantage, they
are equally likely. Each weight wₖ has a Gamma(1, 1) prior.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_protocols import NO_FEATURE, FeatureMoveState
from cogsim.compiled.moves.feature_recombination import recombine
from cogsim.compiled.moves.feature_split_merge import split_or_merge_by_dividing
from cogsim.compiled.priors.ibp import RESAMPLE_PARAMETERS, Ownership
from cogsim.compiled.runtime.decision_record import CURRENT, PROPOSED, DecisionRecord, random_index
from cogsim.compiled.runtime.elementary import exp, log, log1p, raised
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import clear, copy

# The standard deviation of a proposed change in a log weight is drawn log-uniformly between these.
MIN_STEP, MAX_STEP = 0.03, 2.0
MIN_WEIGHT = 1e-300  # since a weight of 0 marks an empty slot


@subroutine
def draw_exponential(rng: np.random.Generator) -> float:
    """Draw from the exponential distribution, which is Gamma(1, 1), the prior of a weight. The result is never 0."""
    return max(-log1p(-rng.random()), MIN_WEIGHT)


@inlined
def log_of_choices(count: float, probability: float) -> float:
    """Return the log probability of making a choice `count` times, which is 0 if it was never made."""
    if not count:
        return 0.0
    return count * quick_log(probability) if probability else -math.inf


@with_methods
class EliminationByAspects(NamedTuple):
    """Counts of choices between pairs of options, with the weights of the aspects that explain them.

    It is a `FeatureLikelihood`, where its methods are described. An aspect's one parameter is its weight. Nothing is
    cached, since an advantage that should be 0 must be exactly that, and a running total would gather rounding errors.
    """

    hyperparameters: np.record  # lapse
    power: np.ndarray
    wins: np.ndarray  # options × options: how often the row was chosen over the column, or 0 if that was not seen
    weights: np.ndarray  # the weight of the aspect in each slot, or 0 if the slot is empty
    old_weights: np.ndarray  # scratch: those from before a split or merge
    advantages: np.ndarray  # scratch, options × options: that of the row over the column

    @hot
    def log_pair_likelihood(self, first: int, second: int, extra_advantage: float) -> float:
        """The log probability of all the choices between two options, given their `advantages`.

        `extra_advantage` is added to the first option's.
        """
        first_advantage = self.advantages[first, second] + extra_advantage
        second_advantage = self.advantages[second, first]
        if first_advantage + second_advantage == 0:
            first_advantage = second_advantage = 1.0
        lapse = self.hyperparameters.lapse
        scale = (1 - lapse) / (first_advantage + second_advantage)
        total = log_of_choices(self.wins[first, second], scale * first_advantage + lapse / 2)
        total += log_of_choices(self.wins[second, first], scale * second_advantage + lapse / 2)
        return float(self.power[0] * total)

    def fill_advantages(self, ownership: Ownership, left_out: int) -> None:
        """Work out each option's advantage over each other, without the aspect `left_out`, which may be NO_FEATURE."""
        clear(self.advantages)
        z = ownership.z
        for k in range(ownership.top[0]):
            if ownership.owner_counts[k] and k != left_out:
                for first in range(len(z)):
                    if z[first, k]:
                        for second in range(len(z)):  # for speed, this multiplies in place of branching
                            self.advantages[first, second] += self.weights[k] * (not z[second, k])

    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log probability of the option's choices, with its ownership of aspect k reversed unless `sign` is 0."""
        z, flipped = ownership.z, k if sign else NO_FEATURE
        for rival in range(len(z)):
            self.advantages[item, rival] = self.advantages[rival, item] = 0.0
        for aspect in range(ownership.top[0]):
            weight = self.weights[aspect]
            if z[item, aspect] ^ (aspect == flipped):
                for rival in range(len(z)):
                    self.advantages[item, rival] += weight * (not z[rival, aspect])
            elif weight:
                for rival in range(len(z)):
                    self.advantages[rival, item] += weight * z[rival, aspect]
        total = 0.0
        for rival in range(len(z)):
            if rival != item:
                total += self.log_pair_likelihood(item, rival, 0.0)
        return total

    def log_data_likelihood(self, ownership: Ownership) -> float:
        self.fill_advantages(ownership, NO_FEATURE)
        total = 0.0
        for first in range(len(self.wins)):
            for second in range(first):
                total += self.log_pair_likelihood(first, second, 0.0)
        return total

    def log_fit_of_new_weight(self, ownership: Ownership, k: int, new: float) -> float:
        """Return how much the log likelihood would gain if aspect k had this weight in place of its own."""
        self.fill_advantages(ownership, k)
        gain = 0.0
        for first in range(len(self.wins)):
            if ownership.z[first, k]:
                for second in range(len(self.wins)):
                    if not ownership.z[second, k]:
                        gain += self.log_pair_likelihood(first, second, new)
                        gain -= self.log_pair_likelihood(first, second, self.weights[k])
        return gain

    def log_parameter_prior(self, ownership: Ownership) -> float:
        """The log prior of the weights, which under Gamma(1, 1) is minus their sum."""
        total = 0.0
        for k in range(ownership.top[0]):
            total -= self.weights[k]
        return total

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        for k in range(len(self.weights)):
            if not ownership.owner_counts[k]:
                self.weights[k] = 0.0

    def open_row(self, ownership: Ownership, item: int) -> None:
        pass

    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            ownership.flip_cell(item, k)

    def finish_row(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        birth_or_death(state, row, record, rng)
        return True

    def resample_feature(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Rescale all the weights, and then propose a change in the log of aspect k's weight, by Metropolis-Hastings.

        Choices depend only on the ratios of the weights, so their sum is first drawn afresh from its prior.
        """
        new_sum = 0.0
        for aspect in range(ownership.top[0]):
            if ownership.owner_counts[aspect]:
                new_sum += draw_exponential(rng)
        old_sum = -self.log_parameter_prior(ownership)
        scale = new_sum / old_sum
        for aspect in range(ownership.top[0]):
            self.weights[aspect] *= scale

        spread = MIN_STEP * raised(MAX_STEP / MIN_STEP, rng.random())
        step = spread * rng.standard_normal()
        old = self.weights[k]
        new = old * exp(step)
        # The log prior ratio is old − new, and the step is the log Jacobian of proposing on the log scale.
        if record.accept(old - new, self.log_fit_of_new_weight(ownership, k, new), step, rng):
            self.weights[k] = new
        record.weights[CURRENT], record.weights[PROPOSED] = old, new  # for the explanation of the decision

    def move_whole_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        recombine(state, record, rng)

    def make_extra_move(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Resample the weight of a random aspect. The weights constrain one another, so they need these extra moves."""
        aspects = state.ownership.list_features(state.slots)
        k = state.slots[random_index(aspects, rng)] if aspects else NO_FEATURE
        record.step.move = RESAMPLE_PARAMETERS
        record.step.feature = k
        if aspects:
            self.resample_feature(state.ownership, k, record, rng)

    def split_or_merge_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        split_or_merge_by_dividing(state, self, record, rng)

    def divide_parameters(self, k: int, partners: np.ndarray, is_split: bool, rng: np.random.Generator) -> float:
        """A split takes one weight from every partner for aspect k. It is uniform up to the lightest partner's."""
        copy(self.old_weights, self.weights)
        lightest = math.inf
        for partner in partners:
            self.weights[partner] += self.weights[k]  # a new aspect has none yet
            lightest = min(lightest, self.weights[partner])
        if is_split:
            self.weights[k] = lightest * (1 - rng.random())
            for partner in partners:
                self.weights[partner] = max(self.weights[partner] - self.weights[k], MIN_WEIGHT)
        return -log(lightest)

    def undo_division(self) -> None:
        copy(self.weights, self.old_weights)

    def begin_proposal(self, ownership: Ownership, columns: np.ndarray) -> None:
        pass

    def log_proposal_weight(
        self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator
    ) -> float:
        """Return the log likelihood that a Metropolis-Hastings proposal about the aspects in `columns` is judged by.

        Any of them that is new first gets a weight from the prior. That is also the proposal distribution, so the two
        cancel.
        """
        for k in columns:
            if ownership.owner_counts[k] and not self.weights[k]:
                self.weights[k] = draw_exponential(rng)
        return self.log_data_likelihood(ownership)

    def end_proposal(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        self.rebuild_from_ownership(ownership)

    def copy_feature_parameters(self, draws: tuple[np.ndarray], sweep: int) -> None:
        copy(draws[0][sweep], self.weights)
