"""The density model, and its views."""

from dataclasses import replace
from functools import partial

import numpy as np

from cogsim.engine.protocol import Model, Scene, View
from cogsim.engine.summary import once_for
from cogsim.figures import Axis, Figure, Line, Mark, Points, Tone, padded
from cogsim.models.clusters import bias_variance, stimuli, views
from cogsim.models.clusters.density import Densities, DensityParams, gaussians, silverman
from cogsim.models.views import curve, focus_rings, height_axis, log_axis, summary_caption

LABELS = {"gaussian": "one Gaussian", "kernel": "kernel estimate", "mixture": "mixture"}
TONES: dict[str, Tone] = {"gaussian": 6, "kernel": 8, "mixture": "ink"}  # which clusters seldom reach
MOST_KERNELS = 100


def page(scene: Scene) -> np.ndarray:
    return np.linspace(*padded(scene.algorithm.points, 0.12, scene.algorithm.data.columns[0].span), 200)


def estimates(scene: Scene) -> Figure:
    algorithm: Densities = scene.algorithm
    x, summary = page(scene), scene.summary
    found = {"gaussian": algorithm.gaussian(x), "kernel": algorithm.kernel(x)}
    if summary:
        found["mixture"] = once_for(summary, estimates, lambda: algorithm.mixture(summary.sample, x))
    lines: list[Mark] = [Line(x, y, 1.8, tone=TONES[name], label=LABELS[name]) for name, y in found.items()]
    return over_points(scene, "Three estimates", lines, np.max(list(found.values())), summary_caption(scene))


def kernels(scene: Scene) -> Figure:
    algorithm: Densities = scene.algorithm
    x, points, marks = page(scene), algorithm.points, list[Mark]()
    if len(points) <= MOST_KERNELS:
        each = [np.r_[gaussians(x, centre, algorithm.bandwidth) / len(points), np.nan] for centre in points[:, None]]
        marks.append(Line(np.tile(np.r_[x, np.nan], len(points)), np.ravel(each), tone="muted", label="one point's"))
    marks.append(Line(x, total := algorithm.kernel(x), 1.8, tone=TONES["kernel"], label="their sum"))
    return over_points(scene, "A kernel on each point", marks, total.max(), f"Bandwidth {algorithm.bandwidth:.3g}")


def over_points(scene: Scene, title: str, lines: list[Mark], peak: float, caption: str) -> Figure:
    data, top = scene.algorithm.data, 1.1 * peak or 1.0
    values = data.values[:, 0]
    strip, size = stimuli.strip_under(top, len(values)), stimuli.point_size(len(values)) - 1
    points = [
        Points(values, strip, items=np.arange(len(values)), size=size, tone="muted"),
        *focus_rings(scene, values, strip),
    ]
    x = Axis(data.columns[0].name, tuple(page(scene)[[0, -1]]))
    return Figure(title, x, stimuli.density_axis(top), lines + points, caption, names=data.row_names, canvas=(0, None))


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
        View("estimates", "Three estimates", estimates),
        View(
            "clusters",
            "The mixture's parts",
            lambda scene: replace(stimuli.clusters(scene), title="The mixture's parts"),
        ),
        View("bias", "Squared bias", partial(errors, 0)),
        View("variance", "Variance", partial(errors, 1)),
        View("kernels", "A kernel on each point", kernels),
        View("count", "Number of clusters", views.count),
    ),
    inputs={"test": "values to give the densities at; without it, the data's own"},
    kernels_of="mixture",
)
