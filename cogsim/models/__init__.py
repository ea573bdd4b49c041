"""The registry. A new model is one module, a line here, an example and a notes page."""

import copyreg

from cogsim.engine.protocol import Model
from cogsim.engine.registry import Registry
from cogsim.errors import unknown
from cogsim.models.choice.declarations import ASPECTS, LATENT_ASPECTS
from cogsim.models.clusters.classifiers import EXEMPLAR, PROTOTYPE
from cogsim.models.clusters.density_views import DENSITY
from cogsim.models.clusters.mixture import MIXTURE
from cogsim.models.concepts.bag_views import OVERHYPOTHESES
from cogsim.models.concepts.coin import COIN
from cogsim.models.concepts.number_game import NUMBER_GAME
from cogsim.models.concepts.rectangle_views import RECTANGLE
from cogsim.models.concepts.space_views import HYPOTHESIS_SPACES
from cogsim.models.conditioning.declarations import KALMAN, LATENT_CAUSE, MULTIPLE_CAUSES, RESCORLA_WAGNER
from cogsim.models.features.declarations import CATEGORY_FEATURES, FEATURE_RULES, FEATURES, TRANSFORMED_FEATURES
from cogsim.models.forms.declarations import FORMS, INDUCTION
from cogsim.models.functions.declarations import ALM, FUNCTION_LEARNER, GP, POLE, REGRESSION
from cogsim.models.grammar.declarations import MATRIX_GRAMMAR
from cogsim.models.priors.ownership import FEATURE_PRIOR
from cogsim.models.priors.partitions import PARTITION_PRIOR
from cogsim.models.structures.declarations import CATEGORY_HIERARCHY, CROSSCAT, HDP, IRM, NESTED_CRP, SEGMENTATION

BY_QUESTION = {
    "How are things grouped?": (MIXTURE, PROTOTYPE, EXEMPLAR, DENSITY),
    "What do a few examples show?": (COIN, RECTANGLE, NUMBER_GAME, OVERHYPOTHESES, HYPOTHESIS_SPACES),
    "Which cues predict the outcome?": (RESCORLA_WAGNER, KALMAN, LATENT_CAUSE, MULTIPLE_CAUSES),
    "What parts are things made of?": (FEATURES, TRANSFORMED_FEATURES, CATEGORY_FEATURES, FEATURE_RULES),
    "What lies behind a choice?": (ASPECTS, LATENT_ASPECTS),
    "How does y depend on x?": (GP, REGRESSION, FUNCTION_LEARNER, ALM, POLE),
    "What kinds, topics or words are there?": (IRM, CROSSCAT, NESTED_CRP, HDP, SEGMENTATION),
    "What form does knowledge take?": (FORMS, INDUCTION, CATEGORY_HIERARCHY, MATRIX_GRAMMAR),
    "What do the priors expect?": (PARTITION_PRIOR, FEATURE_PRIOR),
}
QUESTIONS = {family[0].family: question for question, family in BY_QUESTION.items()}
REGISTRY = Registry(model for family in BY_QUESTION.values() for model in family)


def find(name: str) -> Model:
    if name not in REGISTRY:
        raise unknown("model", name, REGISTRY)
    return REGISTRY[name]


copyreg.pickle(Model, lambda model: (find, (model.name,)))  # for a study's workers
