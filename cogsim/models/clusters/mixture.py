"""The Dirichlet-process mixture, which is Anderson's rational model of categorisation."""

from typing import Any

from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Inputs, Model, View
from cogsim.models.clusters import stimuli, views
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.params import MixtureParams


def build(data: Table, inputs: Inputs, params: MixtureParams) -> Algorithm[Any]:
    return (ExactMixture if params.algorithm == "exact" else GibbsMixture)(data, inputs, params)


MIXTURE = Model(
    name="mixture",
    title="Mixture (CRP)",
    family="Clusters",
    about="Groups items into as many clusters as they need: the Dirichlet-process mixture.",
    citation="Anderson (1991), Psychological Review 98, 409-429; Neal (2000)",
    stimuli="points",
    params=MixtureParams,
    build=build,
    views=(
        View("clusters", "Stimuli and clusters", stimuli.clusters),
        View("coassignment", "Co-assignment", views.coassignment),
        View("restaurant", "Restaurant", views.restaurant),
        View("count", "Number of clusters", views.count),
        View("matrix", "Data by cluster", views.matrix),
        View("estimate", "Best partition", stimuli.estimate),
    ),
    drawing={"sigma0": 1.0},
)
