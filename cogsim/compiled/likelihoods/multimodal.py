"""The likelihood of everything that is observed of the items, when one feature matrix Z lies behind it all.

    p(data | Z) = p(real-valued modalities | Z) · P(binary modalities | Z, Y) · P(labels | Z, rule)

The three factors are in linear_gaussian.py, noisy_or.py and label_rule.py, and any of them may be absent. Y holds the
features' binary images.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.label_rule import LabelRule
from cogsim.compiled.likelihoods.linear_gaussian import LinearGaussian
from cogsim.compiled.likelihoods.linear_gaussian_residuals import ResidualSearch, birth_or_death_from_residuals
from cogsim.compiled.likelihoods.noisy_or import ALL_NEIGHBOURS, EARLIER_NEIGHBOURS, NoisyOr
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_protocols import FeatureMoveState
from cogsim.compiled.moves.feature_recombination import recombine
from cogsim.compiled.moves.feature_split_merge import split_or_merge_by_dividing
from cogsim.compiled.priors.ibp import RESAMPLE_SINGLETONS, Ownership
from cogsim.compiled.runtime.decision_record import LOG_WEIGHT, NEGLIGIBLE, DecisionRecord
from cogsim.compiled.runtime.elementary import log
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import copy


@with_methods
class MultimodalLikelihood(NamedTuple):
    """The product of a linear-Gaussian likelihood, a noisy-OR likelihood and a rule for labels, which all share Z.

    It is a `FeatureLikelihood`, where its methods are described. A feature's parameters are its binary image and its
    roles in the rule. A factor that is absent has empty arrays, so calling it is harmless but wastes time.
    """

    gaussian: LinearGaussian
    binary: NoisyOr
    rule: LabelRule
    power: np.ndarray  # the same array as `binary.power`. The other two factors are raised to it here
    has_gaussian: bool
    has_binary: bool
    has_rule: bool
    residual_search: ResidualSearch
    column: np.ndarray  # scratch for a list of one feature

    def rebuild_from_ownership(self, ownership: Ownership) -> None:
        if self.has_gaussian:
            self.gaussian.rebuild_from_ownership(ownership)
        if self.has_binary:
            self.binary.rebuild_from_ownership(ownership)

    @hot
    def open_row(self, ownership: Ownership, item: int) -> None:
        if self.has_gaussian:
            self.gaussian.open_row(ownership, item)
        if self.has_binary:
            self.binary.tabulate_logs(ownership)

    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        total = 0.0
        if self.has_gaussian:
            total += self.power[0] * self.gaussian.log_row_likelihood(ownership, item, k, sign, singletons)
        if self.has_binary:
            total += self.binary.log_row_likelihood(ownership, item, k, sign, singletons)
        if self.has_rule:
            total += self.power[0] * self.rule.log_row_likelihood(ownership, item, k, sign, singletons)
        return total

    @hot
    def set_cell(self, ownership: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            self.gaussian.take_or_drop(ownership, item, k, sign)
            self.binary.take_or_drop(ownership, item, k, sign)
            ownership.flip_cell(item, k)

    @hot
    def finish_row(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        """End the resampling of one item's row of Z, by resampling the features that only this item owns.

        Their number is drawn by Gibbs sampling if their parameters can be summed out. With a rule or an Ising prior
        they cannot, so the birth or death of one such feature is proposed instead. Returns False, having changed
        nothing, if the arrays need room for more features.
        """
        can_sum_out = not (self.has_rule or self.binary.proximity)
        if can_sum_out and not self.resample_singletons(state, row, record, rng):
            return False
        if self.has_gaussian:
            self.gaussian.close_row(state.ownership, row[0])
        if not can_sum_out and birth_or_death(state, row, record, rng):
            self.rebuild_from_ownership(state.ownership)
        return True

    @hot
    def resample_singletons(
        self, state: FeatureMoveState, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> bool:
        """Draw the number of features that only this row owns, and replace its old ones with that many new ones.

            P(n new features | the rest) ∝ Poisson(n; α / N) · p(the row | its shared features and n new ones)

        α / N is the rate under the IBP, and the new features' images are summed out. Ever larger n are weighed until
        they become negligible. Returns False, having changed nothing, if that needs more slots.
        """
        ownership, slots = state.ownership, state.slots
        item = row[0]
        features = ownership.list_features(slots)
        old_count = ownership.list_owned_only_by(row, slots)
        rate = state.hyperparameters.alpha * state.feature_prior.singleton_intensity(ownership, item)
        if self.has_binary:
            self.binary.prepare_singletons(item, slots[:old_count])

        count = 0
        log_prior = -rate
        best = -math.inf
        while True:
            if features - old_count + count >= len(ownership.owner_counts):
                return False
            log_fit = self.power[0] * self.gaussian.log_row_likelihood(ownership, item, 0, 0.0, count)
            if self.has_binary:
                log_fit += self.binary.log_fit_of_singletons(ownership, count)
            record.offer(count, count, log_prior, log_fit)
            best = max(best, record.table[count, LOG_WEIGHT])
            if count > rate and not record.table[count, LOG_WEIGHT] > best - NEGLIGIBLE:
                break
            count += 1
            log_prior += log(rate / count)
        new_count = record.choose(count + 1, rng)
        record.step.move = RESAMPLE_SINGLETONS
        record.step.item = item
        record.step.previous = old_count

        for k in slots[:old_count]:
            self.binary.take_or_drop(ownership, item, k, -1.0)
            ownership.flip_cell(item, k)
        for index in range(new_count):
            k = slots[index] if index < old_count else ownership.lowest_free_slot()
            ownership.flip_cell(item, k)
            self.binary.draw_singleton_image(ownership, item, k, new_count - index - 1, rng)
        return True

    def resample_feature(self, ownership: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Resample feature k's binary image, by Gibbs sampling each of its pixels in turn."""
        self.column[0] = k
        for after in range(2):  # the record shows the log prior and log likelihood before the move, and after it
            if after:
                self.binary.add_or_remove_feature(ownership, k, -1.0)
                self.binary.scan_pixels(ownership, self.column, ALL_NEIGHBOURS, True, rng)
                self.binary.restore_features(ownership, self.column, True)
            record.offer(
                after, after, self.binary.log_parameter_prior(ownership), self.binary.log_data_likelihood(ownership)
            )

    def move_whole_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        if index == 0 and self.residual_search.chance > 0:
            birth_or_death_from_residuals(state, self.residual_search, self.gaussian, record, rng)
        else:
            recombine(state, record, rng)

    def make_extra_move(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Resample part of the rule that gives the labels."""
        self.rule.resample_roles(state.ownership, state.slots, record, rng)

    def split_or_merge_features(
        self, state: FeatureMoveState, index: int, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        split_or_merge_by_dividing(state, self.binary, record, rng)

    def begin_proposal(self, ownership: Ownership, columns: np.ndarray) -> None:
        if self.has_binary:
            for k in columns:
                self.binary.add_or_remove_feature(ownership, k, -1.0)

    def log_proposal_weight(
        self, ownership: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator
    ) -> float:
        total = 0.0
        if self.has_rule:
            total += self.rule.log_parameter_prior(ownership) + self.power[0] * self.rule.log_data_likelihood(ownership)
        if self.has_gaussian:
            if changed:
                for k in columns:
                    self.gaussian.recount_feature(ownership, k)
            total += self.power[0] * self.gaussian.log_data_likelihood(ownership)
        if self.has_binary:
            total += self.binary.scan_pixels(ownership, columns, EARLIER_NEIGHBOURS, changed, rng)
        return total

    def end_proposal(self, ownership: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        # Of the linear-Gaussian caches, only ZᵀZ and ZᵀX are kept right. The rest are rebuilt before a row is opened.
        if self.has_gaussian and not accepted:
            for k in columns:
                self.gaussian.recount_feature(ownership, k)
        if self.has_binary:
            self.binary.restore_features(ownership, columns, accepted)

    def log_parameter_prior(self, ownership: Ownership) -> float:
        total = self.binary.log_parameter_prior(ownership)
        if self.has_rule:
            total += self.rule.log_parameter_prior(ownership)
        return total

    def log_data_likelihood(self, ownership: Ownership) -> float:
        total = self.power[0] * self.gaussian.log_data_likelihood(ownership)
        if self.has_binary:
            total += self.binary.log_data_likelihood(ownership)
        if self.has_rule:
            total += self.power[0] * self.rule.log_data_likelihood(ownership)
        return total

    def copy_feature_parameters(self, draws: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        images, roles = draws
        copy(images[sweep], self.binary.images)
        copy(roles[sweep], self.rule.roles)
