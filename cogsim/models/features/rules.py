"""The sampler for the model in feature_rules.py, in which a rule over an object's features gives its label.

A rule is kept as its `roles`, an array of features × terms. Each entry says whether the term leaves the feature out,
requires it, or requires its absence. The rule is true of an object if any term is, and a term with no feature is false.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cogsim import compiled
from cogsim.engine.decision import Decision
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.models.base import decisions
from cogsim.models.features.draws import best_draw
from cogsim.models.features.gibbs import GibbsFeaturesState
from cogsim.models.features.labelled import HOW_TO_GIVE_A_LABEL, LabelledFeatures
from cogsim.models.features.params import RuleParams
from cogsim.models.features.sampler import FeatureParameter
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

ROLES = 3
ABSENT, HAS, LACKS = range(ROLES)  # the same as in compiled/likelihoods/label_rule.py, which would import numba
MOVES_PER_TERM = 10  # how many moves on the rule a sweep makes, for each of the rule's terms
POSITIVE_LABELS = (
    "1",
    "yes",
    "true",
    "y",
    "member",
)  # labels that the rule is taken to give, unless the user names one


class FeatureRules(LabelledFeatures):
    """A Markov chain over the objects' features, and over a rule in disjunctive normal form that gives their label."""

    params: RuleParams

    def extra_variables(self) -> tuple[tuple[Hyperparameter, ...], dict[str, FeatureParameter]]:
        """Decide which label the rule gives, and return the variables that the rule adds to the model.

        They are the lapse rate and the "roles", which say whether each term requires, negates or omits each feature.
        """
        self.positive_label = self._label_of_rule()
        # For each item, 1 if it has that label, 0 if it has the other, and -1 if it has none.
        self.is_positive = np.where(self.labels < 0, -1, self.labels == self.levels.index(self.positive_label))
        self.extra_moves = MOVES_PER_TERM * self.params.terms
        self.notes.append(f"The rule is for the label '{self.positive_label}'.")
        self.lapse = Hyperparameter("lapse", "lapse", self.params.lapse, 0.05, "logit-normal", 0.8)
        return (self.lapse,), {"roles": FeatureParameter({"term": self.params.terms}, ABSENT, LACKS)}

    def _label_of_rule(self) -> str:
        """Return the label that an object has when the rule is true of it. There must be one or two labels in all."""
        if not self.levels or len(self.levels) > 2:
            found = f"has the labels {quoted_list(self.levels)}" if self.levels else "has none"
            raise InputError(
                f"A rule needs a label with two levels, but {self.data.source} {found}. {HOW_TO_GIVE_A_LABEL}"
            )
        if self.params.category == "auto":
            return next((level for level in self.levels if level.lower() in POSITIVE_LABELS), self.levels[0])
        if self.params.category not in self.levels:
            raise InputError(str(unknown_name_error("label", self.params.category, self.levels)), "category")
        return self.params.category

    def compiled_likelihood(
        self, values: HyperparameterValues, capacity: int
    ) -> "compiled.likelihoods.multimodal.MultimodalLikelihood":
        rule = compiled.likelihoods.label_rule.LabelRule(
            hyperparameters=values.record_of([self.lapse]),
            literal_probability=self.params.literal,
            labels=self.is_positive.astype(np.int64),
            roles=np.zeros((capacity, self.params.terms), dtype=np.uint8),
        )
        return self.modalities.compiled_likelihood(values, capacity, rule)

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        if step.move != compiled.priors.ibp.EXTRA_MOVE:
            return super().explain(record)
        features = (step.feature, step.second_feature)[: step.count]
        if not features:
            return decisions.explain_without_options("Reword the rule?", "There are no features to make it of.")
        options = [describe_roles(features, option) for option in range(step.options)]
        noun = "Features" if len(features) > 1 else "Feature"
        return decisions.explain_gibbs_step(
            record,
            f"{noun} {' and '.join(str(k + 1) for k in features)} in term {step.term + 1} of the rule",
            options,
            f"The choice was: {options[step.chosen]}.",
            legend="Prior: a feature is in a term with probability ρ. Likelihood: of all the labels.",
            features=features,
        )

    def summarise(self, state: GibbsFeaturesState, sample: Sample) -> Mapping[str, Result]:
        best_roles = cache(lambda: best_draw(sample.all_pooled(), self.feature_parameters)["roles"])

        def label_probabilities() -> np.ndarray:
            lapse = sample.pooled("lapse")[:, None]
            is_true = rule_is_true(sample.pooled("ownership"), sample.pooled("roles"))
            positive = np.where(is_true, 1 - lapse, lapse).mean(0)
            return np.column_stack(
                [positive if level == self.positive_label else 1 - positive for level in self.levels]
            )

        return {
            **super().summarise(state, sample),
            "rule": Result(lambda: rule_in_words(best_roles())),
            "rule_terms": Result(lambda: terms_as_signs(distinct_terms(best_roles())), ("term", 1), ("feature", 1)),
            **self.prediction_results(label_probabilities),
        }


def describe_roles(features: Sequence[int], option: int) -> str:
    """Describe one way that one or two features could appear in a term of the rule, such as '2, not 5'.

    `option` has a base-3 digit for each feature, which says whether the term omits, requires or negates it.
    """
    literals = []
    for k in features:
        option, role = divmod(option, ROLES)
        if role == HAS:
            literals.append(f"{k + 1}")
        elif role == LACKS:
            literals.append(f"not {k + 1}")
    if literals:
        return ", ".join(literals)
    return "neither" if len(features) > 1 else "leave it out"


def rule_is_true(ownership: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """Return whether the rule is true of each item, which it is if the item satisfies every literal of some term.

    `ownership` is items × features. `roles` is features × terms, and says whether each term omits, requires or negates
    each feature. Both may have an axis of draws before those.
    """
    owned = ownership.astype(float)
    literals = (roles != ABSENT).sum(-2)[..., None, :]
    satisfied = owned @ (roles == HAS) + (1 - owned) @ (roles == LACKS)
    return np.asarray(((satisfied == literals) & (literals > 0)).any(-1))


def distinct_terms(roles: np.ndarray) -> np.ndarray:
    """Return the distinct, non-empty terms of a rule in disjunctive normal form, as terms × features.

    `roles` is features × terms, and says whether each term omits, requires or negates each feature.
    """
    return np.unique(roles.T[roles.any(0)], axis=0)[::-1] if roles.any() else roles.T[:0]


def terms_as_signs(terms: np.ndarray) -> np.ndarray:
    """Recode a rule's terms as 1 for a feature that must be had, -1 for one that must be lacked, and otherwise 0."""
    return (terms == HAS).astype(int) - (terms == LACKS)


def rule_in_words(roles: np.ndarray) -> str:
    """Write a rule out, such as 'feature 1 and not feature 3, or feature 2'. A rule with no terms is 'never'."""
    terms = []
    for term in distinct_terms(roles):
        required = [f"feature {k + 1}" for k in np.flatnonzero(term == HAS)]
        forbidden = [f"not feature {k + 1}" for k in np.flatnonzero(term == LACKS)]
        terms.append(" and ".join(required + forbidden))
    return ", or ".join(terms) or "never"
