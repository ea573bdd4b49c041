"""The Dirichlet-process mixture, which is Anderson's rational model of categorisation.

The model assumes that each item belongs to one of an unknown number of clusters, and that its columns, including any
category label, are drawn from that cluster's own distribution. The prior over partitions is the Chinese restaurant
process (CRP). If mₖ of the earlier items are in cluster k, then for item n,

    P(zₙ = k | earlier z) = mₖ / (n − 1 + α),   P(zₙ is new | earlier z) = α / (n − 1 + α)

Anderson wrote this with a coupling probability, c = 1 / (1 + α). The parameter `prior` chooses another of the priors in
parts/partition_priors.py. The likelihood of an item in a cluster is a product over its columns, with the cluster's
parameters summed out. The category label y of an item x is predicted by

    P(y | x) ∝ P(x, y) = Σₖ P(x, y | z = k) P(z = k)

Sources: Anderson (1991); Neal (2000); Sanborn, Griffiths & Navarro (2010).

Each equation is computed here, where compiled/ and parts/ are in cogsim/:

    the CRP                           compiled/priors/crp.py                           `CRP`
    the coupling probability          parts/partition_prior_params.py                  `coupling_probability`
    the likelihood of an item         compiled/likelihoods/clusters.py                 `Clusters.log_predictive`
      in its categorical columns      compiled/likelihoods/dirichlet_categorical.py    `DirichletCategorical`
      in its counts                   compiled/likelihoods/gamma_poisson.py            `GammaPoisson`
      in its continuous columns       compiled/likelihoods/normal_inv_chi_squared.py   `NormalInvChiSquared`
      or with full covariance         compiled/likelihoods/normal_inv_wishart.py       `NormalInvWishart`
    the estimate of their prior       parts/gaussian_prior_search.py                   `estimate_prior`
    P(x, y), summed over clusters     compiled/samplers/mixture_predictive.py          `add_partition_predictions`
    P(y | x), by Bayes' rule          category_task.py                                 `CategoryTask.test_results`
    Gibbs sampling                    compiled/samplers/mixture_gibbs.py               `reassign`, `split_or_merge`
    local MAP                         compiled/samplers/mixture_particles.py           `most_probable_cluster`
    the particle filter               compiled/samplers/mixture_particles.py           `filter_items`, `weigh_particles`
    the exact sum over partitions     compiled/samplers/mixture_exact.py               `sum_over_partitions`

gibbs.py, sequential.py (local MAP and the particle filter) and exact.py run those algorithms. The views are in views/.
"""

from typing import Any

from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Inputs, Model, ModelView
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.gibbs import GibbsMixture
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.sequential import SequentialMixture
from cogsim.models.clusters.views import approximations, categories, category_map, partitions, stimuli
from cogsim.models.clusters.views.families import FAMILY_BELIEFS
from cogsim.models.clusters.views.prior_predictive import PRIOR_PREDICTIVE
from cogsim.models.clusters.views.restaurant import restaurant
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.drawing.shared_views import diagram_view
from cogsim.parts.column_kinds import MODELLED_KINDS
from cogsim.parts.descriptions import PartitionParts
from cogsim.parts.partition_priors import uses_time


def build_algorithm(data: Table, inputs: Inputs, params: MixtureParams) -> Algorithm[Any]:
    """Return the mixture's algorithm that `params.algorithm` names: Gibbs, exact, local MAP or the particle filter."""
    if params.algorithm in ("local-map", "particle"):
        return SequentialMixture(data, inputs, params)
    if params.algorithm == "exact":
        return ExactMixture(data, inputs, params)
    return GibbsMixture(data, inputs, params)


PARTS = PartitionParts(MODELLED_KINDS)
MIXTURE = Model(
    name="mixture",
    title="Mixture (CRP)",
    family="Categories",
    about="Groups items into as many clusters as they need: the Dirichlet-process mixture.",
    assumes="",
    citation="Anderson (1991), Psychological Review 98, 409-429; Neal (2000); Sanborn, Griffiths & Navarro (2010)",
    stimuli="points",
    params=MixtureParams,
    build=build_algorithm,
    views=(
        categories.DOT_PATTERNS,
        ModelView("clusters", "Clusters", stimuli.clusters),
        category_map.CATEGORIES,
        categories.PREDICTIONS,
        categories.LEARNING_CURVE,
        approximations.PARTICLES,
        approximations.BESIDE_EXACT,
        FAMILY_BELIEFS,
        ModelView("coassignment", "Co-assignment", partitions.coassignment),
        ModelView("restaurant", "Restaurant", restaurant),
        ModelView("count", "Number of clusters", partitions.cluster_count),
        ModelView("matrix", "Data by cluster", partitions.data_by_cluster),
        ModelView("order", "Clusters in order", partitions.clusters_in_order),
        ModelView("estimate", "Best partition", stimuli.best_partition),
        PRIOR_PREDICTIVE,
        *MARKOV_CHAIN_VIEWS,
        diagram_view(PARTS),
    ),
    inputs={"test": "rows to predict the label of or, without a label column, the density of"},
    canvas_params={"sigma0": 1.0},
    parts=PARTS,
    uses_time=uses_time,
)
