"""A label that follows a rule over features, in disjunctive normal form, but for a lapse.

The rule has a fixed number of terms. Each feature is in each term with probability ρ, as likely negated as not,
so that every literal costs the same. A term with no literal is false.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.priors.ibp import REVISE, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.jit import hot, with_methods

ROLES = 3
ABSENT, HAS, LACKS = range(ROLES)


@with_methods
class Rule(NamedTuple):
    hyperparameters: np.record  # lapse
    literal: float  # ρ
    labels: np.ndarray  # 1, 0, or -1 if not given
    roles: np.ndarray  # slots × terms

    def agrees(self, own: Ownership, item: int, flipped: int) -> bool:
        """With the item's label, if its ownership of one feature were flipped (-1 for none)."""
        for term in range(self.roles.shape[1]):
            literals, met = 0, 0
            for k in range(own.top[0]):
                literals += self.roles[k, term] != ABSENT
                met += self.roles[k, term] == (HAS if own.z[item, k] != (k == flipped) else LACKS)
            if 0 < literals == met:
                return bool(self.labels[item] == 1)
        return bool(self.labels[item] == 0)

    @hot
    def log_row(self, own: Ownership, item: int, k: int, sign: float, singles: int) -> float:
        lapse = self.hyperparameters.lapse
        return (
            0.0
            if self.labels[item] < 0
            else math.log(1 - lapse if self.agrees(own, item, k if sign else -1) else lapse)
        )

    def log_data(self, own: Ownership) -> float:
        right, wrong, lapse = 0, 0, self.hyperparameters.lapse
        for item in range(len(self.labels)):
            if self.labels[item] >= 0:
                agrees = self.agrees(own, item, -1)
                right, wrong = right + agrees, wrong + (not agrees)
        return right * math.log1p(-lapse) + wrong * math.log(lapse)

    def log_marks(self, own: Ownership) -> float:
        """A feature is born outside the rule, and cannot die while it is in it."""
        total = 0.0
        for k in range(own.top[0]):
            for role in self.roles[k]:
                if own.owners[k]:
                    total += math.log1p(-self.literal) if role == ABSENT else math.log(self.literal / 2)
                elif role != ABSENT:
                    return -math.inf
        return total

    def reword(self, own: Ownership, slots: np.ndarray, record: DecisionRecord, rng: np.random.Generator) -> None:
        """Gibbs on two features' roles in one term: a pair of literals can be right where either alone is wrong."""
        term, features = random_index(self.roles.shape[1], rng), own.in_use(slots)
        pair = slots[: min(features, 2)]
        shuffle(slots, features, len(pair), rng)
        record.step.move = REVISE
        record.step.term = term
        record.step.count = len(pair)
        record.step.feature = slots[0]
        record.step.second_feature = slots[1]
        for option in range(ROLES ** len(pair)):
            log_prior = self.cast(pair, term, option)
            record.offer(option, option, log_prior, self.log_data(own))
        self.cast(pair, term, record.choose(ROLES ** len(pair), rng))

    def cast(self, pair: np.ndarray, term: int, option: int) -> float:
        """Give the features the roles that are the digits of `option`, and return their log prior."""
        total = 0.0
        for k in pair:
            option, self.roles[k, term] = divmod(option, ROLES)
            total += math.log(self.literal / 2 if self.roles[k, term] else 1 - self.literal)
        return total
