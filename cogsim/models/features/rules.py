"""A rule over features, in disjunctive normal form, that gives each object's label."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import SamplerState
from cogsim.models.features.buffet import Mark
from cogsim.models.features.draws import best_of
from cogsim.models.features.labelled import GIVE_A_LABEL, LabelledFeatures
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

ABSENT, HAS, LACKS = range(3)
REVISIONS_A_TERM = 10
AGREEING = ("1", "yes", "true", "y", "member")


class FeatureRules(LabelledFeatures):
    def further(self) -> tuple[tuple[Hyperparameter, ...], dict[str, Mark]]:
        if not self.levels or len(self.levels) > 2:
            found = f"has the labels {quoted_list(self.levels)}" if self.levels else "has none"
            raise InputError(f"A rule needs a label with two levels, but {self.data.source} {found}. {GIVE_A_LABEL}")
        agreeing = [level for level in self.levels if level.lower() in AGREEING]
        self.member = (agreeing or self.levels)[0] if self.params.category == "auto" else self.params.category
        if self.member not in self.levels:
            raise InputError(str(unknown_name_error("label", self.member, self.levels)), "category")
        self.members = np.where(self.labels < 0, -1, self.labels == self.levels.index(self.member))
        self.revisions = REVISIONS_A_TERM * self.params.terms
        self.notes.append(f"The rule is for the label '{self.member}'.")
        self.lapse = Hyperparameter("lapse", "lapse", self.params.lapse, 0.05, "logit-normal", 0.8)
        return (self.lapse,), {"roles": Mark({"term": self.params.terms}, ABSENT, LACKS)}

    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> Any:
        roles = np.zeros((capacity, self.params.terms), dtype=np.uint8)
        rule = compiled.likelihoods.label_rule.Rule(
            values.record_of([self.lapse]), self.params.literal, self.members.astype(np.int64), roles
        )
        return self.senses.blank(values, capacity, rule)

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        options, chosen, term, count = step.options, step.chosen, step.term, step.count
        if step.move != compiled.priors.ibp.REVISE:
            return super().explain(record)
        if not (pair := [step.feature, step.second_feature][:count]):
            return decisions.idle("Reword the rule?", "There are no features to make it of.")
        digits = [[option // 3**place % 3 for place in range(count)] for option in range(options)]
        ways = [
            ", ".join(f"{'not ' * (role == LACKS)}{k + 1}" for k, role in zip(pair, roles, strict=True) if role)
            or ("neither" if count > 1 else "leave it out")
            for roles in digits
        ]
        return decisions.gibbs(
            record,
            f"Feature{'s' * (count > 1)} {' and '.join(str(k + 1) for k in pair)} in term {term + 1} of the rule",
            ways,
            f"The choice was: {ways[chosen]}.",
            legend="Prior: a feature is in a term with probability ρ. Fit: of all the labels.",
            features=tuple(pair),
        )

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        roles = cache(lambda: best_of(sample.all_pooled(), self.marks)["roles"])

        def chances() -> np.ndarray:
            lapse, true = sample.pooled("lapse")[:, None], holds(sample.pooled("ownership"), sample.pooled("roles"))
            member = np.where(true, 1 - lapse, lapse).mean(0)
            return np.column_stack([member if level == self.member else 1 - member for level in self.levels])

        return {
            **super().summarise(state, sample),
            "rule": Result(lambda: in_words(roles())),
            "rule_terms": Result(lambda: signs(terms_of(roles())), ("term", 1), ("feature", 1)),
            **self.predictions(chances),
        }


def holds(ownership: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """For each item, whether some term is true. Both may have an axis of draws first."""
    owned, literals = ownership.astype(float), (roles != ABSENT).sum(-2)[..., None, :]
    return np.asarray(((owned @ (roles == HAS) + (1 - owned) @ (roles == LACKS) == literals) & (literals > 0)).any(-1))


def terms_of(roles: np.ndarray) -> np.ndarray:
    """terms × features, each once, and without those that say nothing."""
    return np.unique(roles.T[roles.any(0)], axis=0)[::-1] if roles.any() else roles.T[:0]


def signs(terms: np.ndarray) -> np.ndarray:
    return (terms == HAS).astype(int) - (terms == LACKS)


def in_words(roles: np.ndarray) -> str:
    terms = [
        " and ".join(
            f"{word}feature {k + 1}"
            for role, word in ((HAS, ""), (LACKS, "not "))
            for k in np.flatnonzero(term == role)
        )
        for term in terms_of(roles)
    ]
    return ", or ".join(terms) or "never"
