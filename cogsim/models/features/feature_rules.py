"""Rules over features."""

from cogsim.engine.protocol import ModelView
from cogsim.models.features.family import BEST, COUNT, IMAGES, LABELS, OWNERSHIP, REBUILT, of_features
from cogsim.models.features.params import RuleParams
from cogsim.models.features.rules import FeatureRules
from cogsim.models.features.views import labels

FEATURE_RULES = of_features(
    name="feature-rules",
    title="Rules over features",
    about="Finds the parts of labelled objects, and a short rule over those parts that gives the label.",
    assumes="Ownership had an Indian buffet process prior. Each feature entered each term of a rule in disjunctive "
    "normal form with probability ρ.",
    citation="After Goodman, Tenenbaum, Feldman & Griffiths (2008), Cognitive Science 32, 108-154",
    stimuli="labelled images",
    params=RuleParams,
    build=FeatureRules,
    views=(ModelView("rule", "The rule", labels.wording), IMAGES, LABELS, OWNERSHIP, REBUILT, COUNT, BEST),
)
