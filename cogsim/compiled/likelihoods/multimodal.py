"""One Z behind everything that is seen of an item: real-valued modalities, binary ones, and a label given by a rule."""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.label_rule import Rule
from cogsim.compiled.likelihoods.linear_gaussian import LinearGaussian
from cogsim.compiled.likelihoods.noisy_or import NoisyOr
from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_recombination import recombine
from cogsim.compiled.priors.ibp import SINGLES, Ownership
from cogsim.compiled.runtime.decision_record import CHANCE, NEGLIGIBLE, DecisionRecord
from cogsim.compiled.runtime.jit import hot, with_methods
from cogsim.compiled.runtime.linear_algebra import copy


@with_methods
class Senses(NamedTuple):
    gaussian: LinearGaussian
    binary: NoisyOr
    rule: Rule
    has_gaussian: bool
    has_binary: bool
    has_rule: bool
    column: np.ndarray  # scratch: one slot

    def start_over(self, own: Ownership) -> None:
        if self.has_gaussian:
            self.gaussian.start_over(own)
        if self.has_binary:
            self.binary.start_over(own)

    @hot
    def open_row(self, own: Ownership, item: int) -> None:
        if self.has_gaussian:
            self.gaussian.open_row(own, item)
        if self.has_binary:
            self.binary.tabulate(own)

    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        total = self.gaussian.log_row(own, item, k, sign, singles) if self.has_gaussian else 0.0
        total += self.binary.log_row(own, item, k, sign, singles) if self.has_binary else 0.0
        return total + (self.rule.log_row(own, item, k, sign, singles) if self.has_rule else 0.0)

    @hot
    def set_cell(self, own: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            self.gaussian.shift_row(own, item, k, sign)
            self.binary.shift_row(own, item, k, sign)
            own.toggle(item, k)

    def end_row(self, state: Any, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
        """Returns False, having changed nothing, if it needs more slots."""
        summable = not (self.has_rule or self.binary.proximity)
        if summable and not self.replace_singles(state, row, record, rng):
            return False
        if self.has_gaussian:
            self.gaussian.close_row(state.own, row[0])
        if not summable and birth_or_death(state, row, record, rng):
            self.start_over(state.own)
        return True

    def replace_singles(self, state: Any, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
        """Draw how many features are this row's alone, under a Poisson(α / N) prior. They replace those it had."""
        own, item, slots = state.own, row[0], state.slots
        features, had = own.in_use(slots), own.owned_by_just(row, slots)
        rate, best, count = state.prior.alpha * state.sharing.lone_rate(own, item), -math.inf, 0
        log_prior = -rate
        if self.has_binary:
            self.binary.prepare_singles(item, slots[:had])
        while True:
            if features - had + count >= len(own.owners):
                return False
            log_fit = self.gaussian.log_row(own, item, 0, 0.0, count)
            record.offer(
                count, count, log_prior, log_fit + (self.binary.log_singles(own, count) if self.has_binary else 0.0)
            )
            best = max(best, record.table[count, CHANCE])
            if count > rate and not record.table[count, CHANCE] > best - NEGLIGIBLE:
                break
            count += 1
            log_prior += math.log(rate / count)
        count = record.choose(count + 1, rng)
        record.step.move = SINGLES
        record.step.item = item
        record.step.previous = had
        for k in slots[:had]:
            self.binary.shift_row(own, item, k, -1.0)
            own.toggle(item, k)
        for place in range(count):
            k = slots[place] if place < had else own.lowest_free()
            own.toggle(item, k)
            self.binary.introduce(own, item, k, count - place - 1, rng)
        return True

    def redraw(self, own: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Gibbs on each pixel of a binary image in turn."""
        self.column[0] = k
        for after in range(2):
            if after:
                self.binary.apply_feature(own, k, -1.0)
                self.binary.scan(own, self.column, 4, True, rng)
                self.binary.put_back(own, self.column, True)
            record.offer(after, after, self.binary.log_marks(own), self.binary.log_data(own))

    def rearrange(self, state: Any, record: DecisionRecord, rng: np.random.Generator) -> None:
        recombine(state, record, rng)

    def revise(self, state: Any, index: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        self.rule.reword(state.own, state.slots, record, rng)

    def lift(self, own: Ownership, columns: np.ndarray) -> None:
        for k in columns[: len(columns) * self.has_binary]:
            self.binary.apply_feature(own, k, -1.0)

    def log_columns(self, own: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> float:
        total = self.rule.log_marks(own) + self.rule.log_data(own) if self.has_rule else 0.0
        if self.has_gaussian:
            for k in columns[: len(columns) * changed]:
                self.gaussian.count_column(own, k)
            total += self.gaussian.log_data(own)
        return total + (self.binary.scan(own, columns, 2, changed, rng) if self.has_binary else 0.0)

    def settle(self, own: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        """Of the Gaussian's caches, only the counts: the rest are rebuilt before another row is opened."""
        for k in columns[: len(columns) * (self.has_gaussian and not accepted)]:
            self.gaussian.count_column(own, k)
        if self.has_binary:
            self.binary.put_back(own, columns, accepted)

    def log_marks(self, own: Ownership) -> float:
        return self.binary.log_marks(own) + (self.rule.log_marks(own) if self.has_rule else 0.0)

    def log_data(self, own: Ownership) -> float:
        total = self.gaussian.log_data(own) + (self.binary.log_data(own) if self.has_binary else 0.0)
        return total + (self.rule.log_data(own) if self.has_rule else 0.0)

    def copy_marks(self, marks: tuple[np.ndarray, np.ndarray], sweep: int) -> None:
        copy(marks[0][sweep], self.binary.image)
        copy(marks[1][sweep], self.rule.roles)
