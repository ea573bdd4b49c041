"""Paired choices under elimination by aspects (Tversky 1972), with weights ~ Gamma(1, 1).

    pᵢⱼ = (1 − lapse) · aᵢⱼ / (aᵢⱼ + aⱼᵢ) + lapse / 2,   aᵢⱼ = Σₖ wₖ zᵢₖ (1 − zⱼₖ)

Nothing is cached, since an advantage that should be 0 must be exactly that.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.moves.feature_births import birth_or_death
from cogsim.compiled.moves.feature_recombination import recombine
from cogsim.compiled.priors.ibp import MARKS, Ownership
from cogsim.compiled.runtime.decision_record import GO, STAY, DecisionRecord, random_index
from cogsim.compiled.runtime.jit import hot, subroutine, with_methods
from cogsim.compiled.runtime.linear_algebra import copy

BOLDEST, SHYEST = 2.0, 0.03  # standard deviations of a proposed change in a log weight


@subroutine
def exponential(rng: np.random.Generator) -> float:
    return max(-math.log1p(-rng.random()), 1e-300)


@with_methods
class Choices(NamedTuple):
    hyperparameters: np.record  # lapse
    wins: np.ndarray  # row over column; 0 where not seen
    weight: np.ndarray  # of each slot; 0 if it is empty

    @hot
    def log_pair(self, own: Ownership, first: int, second: int, flipped: int) -> float:
        """If the first's ownership of one aspect were flipped (-1 for none)."""
        ahead, behind, lapse = 0.0, 0.0, self.hyperparameters.lapse
        for k in range(own.top[0]):
            has, rival_has = own.z[first, k] ^ (k == flipped), own.z[second, k]
            ahead += self.weight[k] * (has > rival_has)
            behind += self.weight[k] * (has < rival_has)
        if ahead + behind == 0:
            ahead = behind = 1.0
        won, lost, scale = self.wins[first, second], self.wins[second, first], (1 - lapse) / (ahead + behind)
        total = won * math.log(scale * ahead + lapse / 2) if won else 0.0
        return total + (lost * math.log(scale * behind + lapse / 2) if lost else 0.0)

    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        total = 0.0
        for rival in range(len(self.wins)):
            total += self.log_pair(own, item, rival, k if sign else -1) if rival != item else 0.0
        return total

    def log_data(self, own: Ownership) -> float:
        total = 0.0
        for first in range(len(self.wins)):
            for second in range(first):
                total += self.log_pair(own, first, second, -1)
        return total

    def log_told_apart(self, own: Ownership, k: int) -> float:
        """The pairs in which this aspect counts."""
        total = 0.0
        for first in range(len(self.wins)):
            for second in range(len(self.wins) if own.z[first, k] else 0):
                total += 0.0 if own.z[second, k] else self.log_pair(own, first, second, -1)
        return total

    def log_marks(self, own: Ownership) -> float:
        total = 0.0
        for k in range(own.top[0]):
            total -= self.weight[k]
        return total

    def start_over(self, own: Ownership) -> None:
        for k in range(len(self.weight)):
            self.weight[k] *= own.owners[k] > 0

    def open_row(self, own: Ownership, item: int) -> None:
        pass

    def set_cell(self, own: Ownership, item: int, k: int, sign: float, rng: np.random.Generator) -> None:
        if sign:
            own.toggle(item, k)

    def end_row(self, state: Any, row: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> bool:
        birth_or_death(state, row, record, rng)
        return True

    def redraw(self, own: Ownership, k: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Metropolis on one log weight. Choices say nothing of the weights' sum, so first that is drawn afresh."""
        total = 0.0
        for each in range(own.top[0]):
            total += exponential(rng) if own.owners[each] else 0.0
        scale = -total / self.log_marks(own)
        for each in range(own.top[0]):
            self.weight[each] *= scale
        step = SHYEST * (BOLDEST / SHYEST) ** rng.random() * rng.standard_normal()
        old, log_fit = self.weight[k], self.log_told_apart(own, k)
        new = self.weight[k] = old * math.exp(step)
        if not record.accept(old - new, self.log_told_apart(own, k) - log_fit, step, rng):
            self.weight[k] = old
        record.weights[STAY], record.weights[GO] = old, new

    def rearrange(self, state: Any, record: DecisionRecord, rng: np.random.Generator) -> None:
        recombine(state, record, rng)

    def revise(self, state: Any, index: int, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Further moves on the weights, which hold one another in place."""
        aspects = state.own.in_use(state.slots)
        k = state.slots[random_index(aspects, rng)] if aspects else -1
        record.step.move = MARKS
        record.step.feature = k
        if aspects:
            self.redraw(state.own, k, record, rng)

    def lift(self, own: Ownership, columns: np.ndarray) -> None:
        pass

    def log_columns(self, own: Ownership, columns: np.ndarray, changed: bool, rng: np.random.Generator) -> float:
        """A new aspect's weight comes from the prior."""
        for k in columns:
            if own.owners[k] and not self.weight[k]:
                self.weight[k] = exponential(rng)
        return self.log_data(own)

    def settle(self, own: Ownership, columns: np.ndarray, accepted: bool, rng: np.random.Generator) -> None:
        self.start_over(own)

    def copy_marks(self, marks: tuple[np.ndarray], sweep: int) -> None:
        copy(marks[0][sweep], self.weight)
