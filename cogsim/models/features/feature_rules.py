"""A model that learns the features of labelled objects together with a short rule over them that gives the label.

The features are those of features.py. The rule is in disjunctive normal form: a few terms joined by "or", each a list
of features that must be had or lacked. Each feature is in each term with probability ρ, and is negated half the time:

    P(rule) ∝ (ρ / (2 (1 − ρ)))^(the number of literals),   P(an object's label = what the rule says) = 1 − lapse.

It is a construction after Goodman, Tenenbaum, Feldman & Griffiths (2008), whose rules are over features that are given.

The rule's prior, likelihood and Gibbs step are in compiled/likelihoods/label_rule.py. rules.py sets up the sampler and
computes its results, and views/labels.py draws the rule.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.features.family import BEST, COUNT, IMAGES, LABELS, OWNERSHIP, RECONSTRUCTION, feature_model
from cogsim.models.features.params import RuleParams
from cogsim.models.features.rules import FeatureRules
from cogsim.models.features.views import labels

FEATURE_RULES = feature_model(
    name="feature-rules",
    title="Rules over features",
    about="Finds the parts of labelled objects, and a short rule over those parts that gives the label.",
    assumes="Ownership had an Indian buffet process prior. Each feature entered each term of a rule in disjunctive "
    "normal form with probability ρ.",
    citation="After Goodman, Tenenbaum, Feldman & Griffiths (2008), Cognitive Science 32, 108-154",
    stimuli="labelled images",
    params=RuleParams,
    build=FeatureRules,
    views=(
        ModelView("rule", "The rule", labels.rule),
        IMAGES,
        LABELS,
        OWNERSHIP,
        RECONSTRUCTION,
        COUNT,
        BEST,
        *MARKOV_CHAIN_VIEWS,
    ),
)
