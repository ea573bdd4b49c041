"""The registry. A new model is one module, a line here, an example and a notes page."""

import copyreg

from cogsim.engine.protocol import Model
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
from cogsim.models.grammar.views import MATRIX_GRAMMAR
from cogsim.models.priors.ownership import FEATURE_PRIOR
from cogsim.models.priors.partitions import PARTITION_PRIOR
from cogsim.models.structures.declarations import CATEGORY_HIERARCHY, CROSSCAT, HDP, IRM, NESTED_CRP, SEGMENTATION

FAMILIES = (
    (MIXTURE, PROTOTYPE, EXEMPLAR, DENSITY),
    (COIN, RECTANGLE, NUMBER_GAME, OVERHYPOTHESES, HYPOTHESIS_SPACES),
    (RESCORLA_WAGNER, KALMAN, LATENT_CAUSE, MULTIPLE_CAUSES),
    (FEATURES, TRANSFORMED_FEATURES, CATEGORY_FEATURES, FEATURE_RULES),
    (ASPECTS, LATENT_ASPECTS),
    (GP, REGRESSION, FUNCTION_LEARNER, ALM, POLE),
    (IRM, CROSSCAT, NESTED_CRP, HDP, SEGMENTATION),
    (FORMS, INDUCTION, CATEGORY_HIERARCHY, MATRIX_GRAMMAR),
    (PARTITION_PRIOR, FEATURE_PRIOR),
)
REGISTRY: dict[str, Model] = {model.name: model for family in FAMILIES for model in family}


def find(name: str) -> Model:
    if name not in REGISTRY:
        raise unknown("model", name, REGISTRY)
    return REGISTRY[name]


copyreg.pickle(Model, lambda model: (find, (model.name,)))  # for a study's workers
