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
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy

# The standard deviation of a proposed change in a log weight is drawn log-uniformly between these.
MIN_STEP, MAX_STEP = 0.03, 2.0
MIN_WEIGHT = 1e-300  # since a weight of 0 marks an empty slot


@subroutine
def draw_exponential(rng: np.random.Generator) -> float:
    """Draw from the exponential distribution, which is Gamma(1, 1), the prior of a weight. The result is never 0."""
    return max(-math.log1p(-rng.random()), MIN_WEIGHT)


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

    @hot
    def log_pair_likelihood(self, ownership: Ownership, first: int, second: int, flipped: int) -> float:
        """The log probability of all the choices between two options.

        The first option's ownership of the aspect `flipped` is taken to be reversed, unless that is NO_FEATURE.
        """
        first_advantage, second_advantage = 0.0, 0.0
        for k in range(ownership.top[0]):  # this is the innermost loop, so it multiplies in place of branching
            first_has, second_has = ownership.z[first, k] ^ (k == flipped), ownership.z[second, k]
            first_advantage += self.weights[k] * (first_has > second_has)
            second_advantage += self.weights[k] * (first_has < second_has)
        if first_advantage + second_advantage == 0:
            first_advantage = second_advantage = 1.0
        lapse = self.hyperparameters.lapse
        scale = (1 - lapse) / (first_advantage + second_advantage)
        won, lost = self.wins[first, second], self.wins[second, first]
        total = 0.0
        if won:
            total += won * math.log(scale * first_advantage + lapse / 2)
        if lost:
            total += lost * math.log(scale * second_advantage + lapse / 2)
        return float(self.power[0] * total)

    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """The log probability of the option's choices, with its ownership of aspect k reversed unless `sign` is 0."""
        flipped = k if sign else NO_FEATURE
        total = 0.0
        for rival in range(len(self.wins)):
            if rival != item:
                total += self.log_pair_likelihood(ownership, item, rival, flipped)
        return total

    def log_data_likelihood(self, ownership: Ownership) -> float:
        total = 0.0
        for first in range(len(self.wins)):
            for second in range(first):
                total += self.log_pair_likelihood(ownership, first, second, NO_FEATURE)
        return total

    def log_aspect_likelihood(self, ownership: Ownership, k: int) -> float:
        """The log probability of the choices between an option that has aspect k and one that lacks it."""
        total = 0.0
        for first in range(len(self.wins)):
            if ownership.z[first, k]:
                for second in range(len(self.wins)):
                    if not ownership.z[second, k]:
                        total += self.log_pair_likelihood(ownership, first, second, NO_FEATURE)
        return total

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

        spread = MIN_STEP * (MAX_STEP / MIN_STEP) ** rng.random()
        step = spread * rng.standard_normal()
        old = self.weights[k]
        log_fit_before = self.log_aspect_likelihood(ownership, k)
        new = old * math.exp(step)
        self.weights[k] = new
        # The log prior ratio is old − new, and the step is the log Jacobian of proposing on the log scale.
        if not record.accept(old - new, self.log_aspect_likelihood(ownership, k) - log_fit_before, step, rng):
            self.weights[k] = old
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
        return -math.log(lightest)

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
