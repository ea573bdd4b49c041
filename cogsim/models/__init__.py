"""The registry of models, which lists them by the question that each family answers.

To add a model, declare it in a module of its own, list it in `BY_QUESTION`, and give it an example and a notes page.
"""

import copyreg

from cogsim.engine.protocol import Model
from cogsim.engine.registry import Registry
from cogsim.errors import unknown_name_error
from cogsim.models.choice.aspects import ASPECTS
from cogsim.models.choice.latent_aspects import LATENT_ASPECTS
from cogsim.models.clusters.alcove import ALCOVE
from cogsim.models.clusters.density import DENSITY
from cogsim.models.clusters.exemplar import EXEMPLAR
from cogsim.models.clusters.mixture import MIXTURE
from cogsim.models.clusters.prototype import PROTOTYPE
from cogsim.models.clusters.sustain import SUSTAIN
from cogsim.models.concepts.coin import COIN
from cogsim.models.concepts.hypothesis_spaces import HYPOTHESIS_SPACES
from cogsim.models.concepts.number_game import NUMBER_GAME
from cogsim.models.concepts.overhypotheses import OVERHYPOTHESES
from cogsim.models.concepts.rectangle import RECTANGLE
from cogsim.models.conditioning.kalman import KALMAN
from cogsim.models.conditioning.latent_cause import LATENT_CAUSE
from cogsim.models.conditioning.mackintosh import MACKINTOSH
from cogsim.models.conditioning.memory_modification import MEMORY_MODIFICATION
from cogsim.models.conditioning.multiple_causes import MULTIPLE_CAUSES
from cogsim.models.conditioning.pearce_hall import PEARCE_HALL
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER
from cogsim.models.features.category_features import CATEGORY_FEATURES
from cogsim.models.features.feature_rules import FEATURE_RULES
from cogsim.models.features.features import FEATURES
from cogsim.models.features.transformed_features import TRANSFORMED_FEATURES
from cogsim.models.forms.forms import FORMS
from cogsim.models.forms.induction import INDUCTION
from cogsim.models.functions.alm import ALM
from cogsim.models.functions.function_learner import FUNCTION_LEARNER
from cogsim.models.functions.gp import GP
from cogsim.models.functions.kernel_search import KERNEL_SEARCH
from cogsim.models.functions.pole import POLE
from cogsim.models.functions.regression import REGRESSION
from cogsim.models.grammar.matrix_grammar import MATRIX_GRAMMAR
from cogsim.models.hierarchy.category_hierarchy import CATEGORY_HIERARCHY
from cogsim.models.priors.feature_prior import FEATURE_PRIOR
from cogsim.models.priors.partition_prior import PARTITION_PRIOR
from cogsim.models.structures.crosscat import CROSSCAT
from cogsim.models.structures.hdp import HDP
from cogsim.models.structures.irm import IRM
from cogsim.models.structures.nested_crp import NESTED_CRP
from cogsim.models.structures.segmentation import SEGMENTATION

BY_QUESTION = {
    "How are things grouped?": (MIXTURE, PROTOTYPE, EXEMPLAR, ALCOVE, SUSTAIN, DENSITY),
    "What do a few examples show?": (COIN, RECTANGLE, NUMBER_GAME, OVERHYPOTHESES, HYPOTHESIS_SPACES),
    "Which cues predict the outcome?": (
        RESCORLA_WAGNER,
        KALMAN,
        MACKINTOSH,
        PEARCE_HALL,
        LATENT_CAUSE,
        MEMORY_MODIFICATION,
        MULTIPLE_CAUSES,
    ),
    "What parts are things made of?": (FEATURES, TRANSFORMED_FEATURES, CATEGORY_FEATURES, FEATURE_RULES),
    "What lies behind a choice?": (ASPECTS, LATENT_ASPECTS),
    "How does y depend on x?": (GP, KERNEL_SEARCH, REGRESSION, FUNCTION_LEARNER, ALM, POLE),
    "What kinds, topics or words are there?": (IRM, CROSSCAT, NESTED_CRP, HDP, SEGMENTATION),
    "What form does knowledge take?": (FORMS, INDUCTION, CATEGORY_HIERARCHY, MATRIX_GRAMMAR),
    "What do the priors expect?": (PARTITION_PRIOR, FEATURE_PRIOR),
}
# The question that each family of models answers, by the family's name.
QUESTIONS = {family[0].family: question for question, family in BY_QUESTION.items()}
REGISTRY = Registry(model for family in BY_QUESTION.values() for model in family)


def find(name: str) -> Model:
    """Return the model with this name, or raise an InputError if there is none."""
    if name not in REGISTRY:
        raise unknown_name_error("model", name, REGISTRY)
    return REGISTRY[name]


# A model is pickled as just its name, so that it can be sent to a study's worker processes, which look it up again.
copyreg.pickle(Model, lambda model: (find, (model.name,)))
