"""Three estimates of a density."""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.engine.protocol import Model, ModelView, Scene
from cogsim.figures import Figure, Mark
from cogsim.models.clusters import bias_variance
from cogsim.models.clusters.density_estimates import Densities, DensityParams, silverman
from cogsim.models.clusters.views import partitions, stimuli
from cogsim.models.clusters.views.densities import LABELS, TONES, estimates, kernels
from cogsim.models.drawing.shared_views import curve, height_axis, log_axis


def errors(part: int, scene: Scene) -> Figure:
    """The user's units are not the simulation's, so the bandwidth is taken as a multiple of auto, and σ₀ is learnt."""
    own, sizes = scene.algorithm.own, bias_variance.SIZES
    params = DensityParams(alpha=own.alpha, truth=own.truth)
    widening = scene.algorithm.bandwidth / silverman(scene.algorithm.points)
    found = np.array([bias_variance.errors_at(DENSITY, params, size, widening) for size in sizes])[:, :, part]
    marks: list[Mark] = []
    for name, values in zip(bias_variance.ESTIMATORS, found.T, strict=True):
        marks += curve(np.log(sizes), values, TONES[name], LABELS[name])
    x = log_axis("sample size", sizes)
    noun, caption = ("squared bias", "variance")[part], f"Simulated: {bias_variance.REPEATS} samples from {own.truth}"
    return Figure(
        noun.capitalize(), x, height_axis(noun, 1.1 * found.max()), marks, f"{caption}; h is {widening:.2g} × auto"
    )


DENSITY = Model(
    name="density",
    title="Density estimates",
    family="Categories",
    about="One Gaussian, a kernel estimate and the mixture on the same points, with their bias and variance.",
    assumes="The mixture had a Chinese restaurant process prior, and Gaussian clusters under a normal-inverse-χ² "
    "prior.",
    citation="Austerweil, Gershman, Tenenbaum & Griffiths (2015), Fig. 9.1 and Box 1",
    stimuli="values",
    params=DensityParams,
    build=Densities,
    views=(
        ModelView("estimates", "Three estimates", estimates),
        ModelView(
            "clusters",
            "The mixture's parts",
            lambda scene: replace(stimuli.clusters(scene), title="The mixture's parts"),
        ),
        ModelView("bias", "Squared bias", partial(errors, 0)),
        ModelView("variance", "Variance", partial(errors, 1)),
        ModelView("kernels", "A kernel on each point", kernels),
        ModelView("count", "Number of clusters", partitions.count),
    ),
    inputs={"test": "values to give the densities at; without it, the data's own"},
    compiled_with="mixture",
)
