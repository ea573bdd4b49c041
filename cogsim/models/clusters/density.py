"""Category learning as density estimation: three estimates of the density p(x) from which n points were drawn.

    one Gaussian (parametric, like a prototype)         p(x) = N(x | the points' mean, their variance)
    a kernel estimate (nonparametric, like exemplars)   p(x) = (1/n) Σᵢ N(x | xᵢ, h²)
    the CRP mixture (nonparametric Bayesian)            p(x) = Σₖ P(z = k) p(x | cluster k), averaged over partitions

The bandwidth h follows Silverman's rule unless it is given. The mixture is that of mixture.py, with Gaussian clusters.

Source: Austerweil, Gershman, Tenenbaum & Griffiths (2015), Fig. 9.1 and Box 1. The estimates are computed in
density_estimates.py, by the methods `gaussian_density`, `kernel_density` and `mixture_density`. Their squared bias and
variance are simulated by `bias_and_variance` in bias_variance.py, and drawn here. The other views are in
views/densities.py.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Model, ModelView, Scene
from cogsim.figures import Figure, Mark
from cogsim.models.clusters import bias_variance
from cogsim.models.clusters.density_estimates import DensityEstimates, DensityParams, silverman_bandwidth
from cogsim.models.clusters.views import partitions, stimuli
from cogsim.models.clusters.views.densities import LABELS, TONES, estimates, kernels
from cogsim.models.clusters.views.families import FAMILY_BELIEFS
from cogsim.models.clusters.views.prior_predictive import PRIOR_PREDICTIVE
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.drawing.shared_views import curve, diagram_view, height_axis, log_axis
from cogsim.parts.descriptions import GAUSSIAN, POISSON, Likelihoods, PartitionParts
from cogsim.parts.partition_prior_params import AnyPriorParams
from cogsim.parts.partition_priors import uses_time


def draw_error_term(term: str, scene: Scene[DensityEstimates, object]) -> Figure:
    """Draw one term of each estimate's simulated error, "squared bias" or "variance", against the sample size.

    The simulation draws its own samples, which are not in the units of the user's data. So it takes the user's
    bandwidth as a multiple of the automatic one, and it learns σ₀.
    """
    algorithm = scene.algorithm
    sizes = bias_variance.SIZES
    kept = {name: getattr(algorithm.density_params, name) for name in (*AnyPriorParams.model_fields, "truth")}
    params = DensityParams(sigma0="learn", **kept)
    bandwidth_factor = algorithm.bandwidth / silverman_bandwidth(algorithm.points)
    both_terms = np.array([bias_variance.bias_and_variance(DENSITY, params, size, bandwidth_factor) for size in sizes])
    heights = both_terms[:, :, bias_variance.ERROR_TERMS.index(term)]  # sizes × estimators
    marks: list[Mark] = []
    for name, values in zip(bias_variance.ESTIMATORS, heights.T, strict=True):
        marks += curve(np.log(sizes), values, TONES[name], LABELS[name])
    x, y = log_axis("sample size", sizes), height_axis(term, 1.1 * heights.max())
    caption = f"Simulated: {bias_variance.REPEATS} samples from {params.truth}; h is {bandwidth_factor:.2g} × auto"
    return Figure(term.capitalize(), x, y, marks, caption)


def likelihood_of_values(params: DensityParams, data: Table) -> Likelihoods:
    columns = [column for column in data.columns if column.modelled_as != "time"][:1]
    return [(POISSON if column.kind == "count" else GAUSSIAN, [column.name]) for column in columns]


PARTS = PartitionParts(likelihoods=likelihood_of_values, partitioned="The mixture's partition")
DENSITY = Model(
    name="density",
    title="Density estimates",
    family="Categories",
    about="One Gaussian, a kernel estimate and the mixture on the same points, with their bias and variance.",
    assumes="",
    citation="Austerweil, Gershman, Tenenbaum & Griffiths (2015), Fig. 9.1 and Box 1",
    stimuli="values",
    params=DensityParams,
    build=DensityEstimates,
    views=(
        ModelView("estimates", "Three estimates", estimates),
        ModelView(
            "clusters",
            "The mixture's parts",
            lambda scene: replace(stimuli.clusters(scene), title="The mixture's parts"),
        ),
        ModelView("bias", "Squared bias", partial(draw_error_term, "squared bias")),
        ModelView("variance", "Variance", partial(draw_error_term, "variance")),
        ModelView("kernels", "A kernel on each point", kernels),
        ModelView("count", "Number of clusters", partitions.cluster_count),
        PRIOR_PREDICTIVE,
        FAMILY_BELIEFS,
        *MARKOV_CHAIN_VIEWS,
        diagram_view(PARTS),
    ),
    inputs={"test": "values to give the densities at; without it, the data's own"},
    parts=PARTS,
    uses_time=uses_time,
)
