"""The Dirichlet-process mixture, which is Anderson's rational model of categorisation."""

from typing import Any

from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Inputs, Model, ModelView
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.sequential import SequentialMixture
from cogsim.models.clusters.views import approximations, categories, category_map, partitions, stimuli
from cogsim.models.clusters.views.restaurant import restaurant


def build(data: Table, inputs: Inputs, params: MixtureParams) -> Algorithm[Any]:
    if params.algorithm in ("local-map", "particle"):
        return SequentialMixture(data, inputs, params)
    return (ExactMixture if params.algorithm == "exact" else GibbsMixture)(data, inputs, params)


MIXTURE = Model(
    name="mixture",
    title="Mixture (CRP)",
    family="Categories",
    about="Groups items into as many clusters as they need: the Dirichlet-process mixture.",
    assumes="The partition had a Chinese restaurant process prior. Within a cluster, any categorical column had a "
    "symmetric Dirichlet(β) prior, and any continuous one was Gaussian under a normal-inverse-χ² prior or, "
    "with full covariance, a normal-inverse-Wishart.",
    citation="Anderson (1991), Psychological Review 98, 409-429; Neal (2000); Sanborn, Griffiths & Navarro (2010)",
    stimuli="points",
    params=MixtureParams,
    build=build,
    views=(
        categories.DOTS,
        ModelView("clusters", "Clusters", stimuli.clusters),
        category_map.CATEGORIES,
        categories.PREDICTIONS,
        categories.CURVE,
        approximations.PARTICLES,
        approximations.BESIDE_EXACT,
        ModelView("coassignment", "Co-assignment", partitions.coassignment),
        ModelView("restaurant", "Restaurant", restaurant),
        ModelView("count", "Number of clusters", partitions.count),
        ModelView("matrix", "Data by cluster", partitions.matrix),
        ModelView("estimate", "Best partition", stimuli.estimate),
    ),
    inputs={"test": "rows to predict the label of or, without a label column, the density of"},
    canvas_params={"sigma0": 1.0},
    opens_finished=False,
    compiled_with="mixture",
)
