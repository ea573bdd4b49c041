"""The likelihood of everything that is observed of the items, when one feature matrix Z lies behind it all.

    p(data | Z) = p(real-valued modalities | Z) · P(binary modalities | Z, Y) · P(labels | Z, rule)

The three factors are in linear_gaussian.py, noisy_or.py and label_rule.py, and any of them may be absent. Y holds the
features' binary images.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.label_rule import Rule
from cogsim.compiled.likelihoods.linear_gaussian import LinearGaussian
from cogsim.compiled.likelihoods.noisy_or import ALL_NEIGHBOURS, EARLIER_NEIGHBOURS, NoisyOr
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_protocols import FeatureMoveState
from cogsim.compiled.moves.feature_recombination import recombine
from cogsim.compiled.priors.ibp import SINGLES, Ownership
from cogsim.compiled.runtime.decision_record import CHANCE, NEGLIGIBLE, DecisionRecord
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import copy


@with_methods
class Senses(NamedTuple):
    """The product of a linear-Gaussian likelihood, a noisy-OR likelihood and a rule for labels, which all share Z.

    It is a `FeatureLikelihood`, where its methods are described. A feature's parameters are its binary image and its
    roles in the rule. A factor that is absent has empty arrays, so calling it is harmless but wastes time.
    """

    gaussian: LinearGaussian
    binary: NoisyOr
    rule: Rule
    has_gaussian: bool
    has_binary: bool
    has_rule: bool
    column: np.ndarray  # scratch for a list of one feature

    def start_over(self, ownership: Ownership) -> None:
        if self.has_gaussian:
            self.gaussian.start_over(ownership)
        if self.has_binary:
            self.binary.start_over(ownership)

    @hot
    def open_row(self, ownership: Ownership, item: int) -> None:
        if self.has_gaussian:
            self.gaussian.open_row(ownership, item)
        if self.has_binary:
            self.binary.tabulate(ownership)

    def log_row(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        total = 0.0
        if self.has_gaussian:
            total += self.gaussian.log_row(ownership, item, k, sign, singletons)
        if self.has_binary:
            total += self.binary.log_row(ownership, item, k, sign, singletons)
        if self.has_rule:
            total += self.rule.log_row(ownership, item, k, sign, singletons)
        return total

    @hot
    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            self.gaussian.shift_row(ownership, item, k, sign)
            self.binary.shift_row(ownership, item, k, sign)
            ownership.toggle(item, k)

    def end_row(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        """Resample the features that only this row owns, and close it. Return False, unchanged, if it needs more slots.

        Their number is drawn by Gibbs sampling if their parameters can be summed out. With a rule or an Ising prior
        they cannot, so the birth or death of one such feature is proposed instead.
        """
        can_sum_out = not (self.has_rule or self.binary.proximity)
        if can_sum_out and not self.replace_singles(state, row, record, rng):
            return False
        if self.has_gaussian:
            self.gaussian.close_row(state.own, row[0])
        if not can_sum_out and birth_or_death(state, row, record, rng):
            self.start_over(state.own)
        return True

    def replace_singles(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        """Draw the number of features that only this row owns, and replace its old ones with that many new ones.

            P(n new features | the rest) ∝ Poisson(n; α / N) · p(the row | its shared features and n new ones)

        α / N is the rate under the IBP, and the new features' images are summed out. Ever larger n are weighed until
        they become negligible. Returns False, having changed nothing, if that needs more slots.
        """
        ownership, slots = state.own, state.slots
        item = row[0]
        features = ownership.in_use(slots)
        old_count = ownership.owned_by_just(row, slots)
        rate = state.prior.alpha * state.sharing.lone_rate(ownership, item)
        if self.has_binary:
            self.binary.prepare_singles(item, slots[:old_count])

        count = 0
        log_prior = -rate
        best = -math.inf
        while True:
            if features - old_count + count >= len(ownership.owners):
                return False
            log_fit = self.gaussian.log_row(ownership, item, 0, 0.0, count)
            if self.has_binary:
                log_fit += self.binary.log_singles(ownership, count)
            record.offer(count, count, log_prior, log_fit)
            best = max(best, record.table[count, CHANCE])
            if count > rate and not record.table[count, CHANCE] > best - NEGLIGIBLE:
                break
            count += 1
            log_prior += math.log(rate / count)
        new_count = record.choose(count + 1, rng)
        record.step.move = SINGLES
        record.step.item = item
        record.step.previous = old_count

        for k in slots[:old_count]:
            self.binary.shift_row(ownership, item, k, -1.0)
            ownership.toggle(item, k)
        for index in range(new_count):
            k = slots[index] if index < old_count else ownership.lowest_free()
            ownership.toggle(item, k)
            self.binary.introduce(ownership, item, k, new_count - index - 1, rng)
        return True

    def redraw(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample feature k's binary image, by Gibbs sampling each of its pixels in turn."""
        self.column[0] = k
        for after in range(2):  # the record shows the log prior and log likelihood before the move, and after it
            if after:
                self.binary.apply_feature(ownership, k, -1.0)
                self.binary.scan(ownership, self.column, ALL_NEIGHBOURS, True, rng)
                self.binary.put_back(ownership, self.column, True)
            record.offer(after, after, self.binary.log_marks(ownership), self.binary.log_data(ownership))

    def rearrange(self, state: FeatureMoveState, record: DecisionRecord, rng: np.random.Generator) -> None:
        recombine(state, record, rng)

    def revise(self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample part of the rule that gives the labels."""
        self.rule.reword(state.own, state.slots, record, rng)

    def lift(self, ownership: Ownership, columns: np.ndarray) -> None:
        if self.has_binary:
            for k in columns:
                self.binary.apply_feature(ownership, k, -1.0)

    def log_columns(self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> float:
        total = 0.0
        if self.has_rule:
            total += self.rule.log_marks(ownership) + self.rule.log_data(ownership)
        if self.has_gaussian:
            if changed:
                for k in columns:
                    self.gaussian.count_column(ownership, k)
            total += self.gaussian.log_data(ownership)
        if self.has_binary:
            total += self.binary.scan(ownership, columns, EARLIER_NEIGHBOURS, changed, rng)
        return total

    def settle(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        # Of the linear-Gaussian caches, only ZᵀZ and ZᵀX are kept right. The rest are rebuilt before a row is opened.
        if self.has_gaussian and not accepted:
            for k in columns:
                self.gaussian.count_column(ownership, k)
        if self.has_binary:
            self.binary.put_back(ownership, columns, accepted)

    def log_marks(self, ownership: Ownership) -> float:
        total = self.binary.log_marks(ownership)
        if self.has_rule:
            total += self.rule.log_marks(ownership)
        return total

    def log_data(self, ownership: Ownership) -> float:
        total = self.gaussian.log_data(ownership)
        if self.has_binary:
            total += self.binary.log_data(ownership)
        if self.has_rule:
            total += self.rule.log_data(ownership)
        return total

    def copy_marks(self, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        images, roles = draws
        copy(images[sweep], self.binary.image)
        copy(roles[sweep], self.rule.roles)
