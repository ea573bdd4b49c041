"""The likelihood of labels that follow a logical rule over the items' features, except for occasional lapses.

    P(an item's label = what the rule says of its features) = 1 − lapse

The rule is in disjunctive normal form. It has a fixed number of terms, joined by "or". A term is a list of literals,
joined by "and", and a literal says that the item has, or lacks, one feature. A term with no literal is false.

Under the prior, each feature is in each term with probability ρ, and is as likely to be negated as not. Every literal
therefore makes a rule less probable by the same factor, ρ / (2 (1 − ρ)).
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.moves.feature_protocols import NO_FEATURE
from cogsim.compiled.priors.ibp import EXTRA_MOVE, Ownership
from cogsim.compiled.runtime.decision_record import DecisionRecord, random_index, shuffle
from cogsim.compiled.runtime.elementary import log, log1p
from cogsim.compiled.runtime.jit import hot, with_methods

ROLES = 3
ABSENT, HAS, LACKS = range(ROLES)  # a feature's role in a term: it is not mentioned, must be had, or must be lacked


@with_methods
class LabelRule(NamedTuple):
    """A rule over features, in disjunctive normal form, with the binary labels that it is meant to predict.

    `MultimodalLikelihood` calls these methods. Any that is also in `FeatureLikelihood` means the same here.
    """

    hyperparameters: np.record  # lapse
    literal_probability: float  # ρ
    labels: np.ndarray  # each item's label: 1 or 0, or -1 if it is not given
    roles: np.ndarray  # slots × terms: ABSENT, HAS or LACKS

    def gives_label(self, ownership: Ownership, item: int, flipped: int) -> bool:
        """Whether the rule would give the item's label, if its ownership of the feature `flipped` were reversed.

        With NO_FEATURE, the item is taken as it is.
        """
        for term in range(self.roles.shape[1]):
            literals, satisfied = 0, 0
            for k in range(ownership.top[0]):  # they are counted without a branch, for speed
                has_feature = ownership.z[item, k] != (k == flipped)
                literals += self.roles[k, term] != ABSENT
                satisfied += self.roles[k, term] == (HAS if has_feature else LACKS)
            if 0 < literals == satisfied:
                return bool(self.labels[item] == 1)
        return bool(self.labels[item] == 0)

    @hot
    def log_row_likelihood(self, ownership: Ownership, item: int, k: int, sign: float, singletons: int) -> float:
        """log P(the item's label), with its ownership of feature k reversed unless `sign` is 0. No label gives 0."""
        if self.labels[item] < 0:
            return 0.0
        lapse = self.hyperparameters.lapse
        flipped = k if sign else NO_FEATURE
        return log(1 - lapse if self.gives_label(ownership, item, flipped) else lapse)

    def log_data_likelihood(self, ownership: Ownership) -> float:
        """The log probability of all the labels that are given, log P(labels | Z, rule)."""
        right, wrong = 0, 0
        for item in range(len(self.labels)):
            if self.labels[item] >= 0:
                if self.gives_label(ownership, item, NO_FEATURE):
                    right += 1
                else:
                    wrong += 1
        lapse = self.hyperparameters.lapse
        return right * log1p(-lapse) + wrong * log(lapse)

    def log_parameter_prior(self, ownership: Ownership) -> float:
        """The log prior of the rule, or −∞ if it mentions a feature that has no owners.

        A new feature starts outside the rule, so no move may delete a feature that is in it.
        """
        total = 0.0
        for k in range(ownership.top[0]):
            for role in self.roles[k]:
                if ownership.owner_counts[k]:
                    total += log1p(-self.literal_probability) if role == ABSENT else log(self.literal_probability / 2)
                elif role != ABSENT:
                    return -math.inf
        return total

    def resample_roles(
        self, ownership: Ownership, slots: np.ndarray, record: DecisionRecord, rng: np.random.Generator
    ) -> None:
        """Choose two features and one term (conjunction) of the rule at random, and Gibbs sample their roles in it.

        A term may require a feature, require its absence, or not mention it. The two are drawn together because a pair
        of literals can be right where either alone is wrong. `slots` is scratch.
        """
        term = random_index(self.roles.shape[1], rng)
        features = ownership.list_features(slots)
        pair = slots[: min(features, 2)]
        shuffle(slots, features, len(pair), rng)
        record.step.move = EXTRA_MOVE
        record.step.term = term
        record.step.count = len(pair)
        record.step.feature = slots[0]
        record.step.second_feature = slots[1]
        options = ROLES ** len(pair)
        for option in range(options):
            log_prior = self.set_roles(pair, term, option)
            record.offer(option, option, log_prior, record.likelihood_power * self.log_data_likelihood(ownership))
        self.set_roles(pair, term, record.choose(options, rng))

    def set_roles(self, pair: np.ndarray, term: int, option: int) -> float:
        """Set whether this term of the rule ignores, requires or forbids each feature of `pair`; return the log prior.

        `option` codes the two choices as its base-3 digits, and the prior is that of those choices.
        """
        total = 0.0
        for k in pair:
            option, role = divmod(option, ROLES)
            self.roles[k, term] = role
            total += log(1 - self.literal_probability if role == ABSENT else self.literal_probability / 2)
        return total
