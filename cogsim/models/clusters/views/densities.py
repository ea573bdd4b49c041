"""Views of the density model: its three estimates together, and the kernel estimate as a sum of its kernels."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Figure, Line, Mark, Points, Tone, padded_limits
from cogsim.models.clusters.density_estimates import DensityEstimates, gaussian_mixture_density
from cogsim.models.clusters.views import stimuli
from cogsim.models.drawing.shared_views import focus_rings, summary_caption

LABELS = {"gaussian": "one Gaussian", "kernel": "kernel estimate", "mixture": "mixture"}
TONES: dict[str, Tone] = {"gaussian": 6, "kernel": 8, "mixture": "ink"}  # colours that clusters seldom take
MAX_KERNELS = 100  # with more points than this, their separate kernels are not drawn


def plotting_grid(scene: Scene[DensityEstimates, object]) -> np.ndarray:
    """Return the evenly spaced values of x at which the densities are drawn, which reach a little beyond the data."""
    algorithm = scene.algorithm
    return np.linspace(*padded_limits(algorithm.points, 0.12, algorithm.data.columns[algorithm.column].span), 200)


def estimates(scene: Scene[DensityEstimates, object]) -> Figure:
    """Draw the single Gaussian, the kernel estimate and, once it has some draws, the mixture's density."""
    algorithm = scene.algorithm
    x = plotting_grid(scene)
    densities = {"gaussian": algorithm.gaussian_density(x), "kernel": algorithm.kernel_density(x)}
    if summary := scene.summary:
        densities["mixture"] = cached_on_summary(
            summary, estimates, lambda: algorithm.mixture_density(summary.sample, x)
        )
    lines: list[Mark] = [Line(x, y, 1.8, tone=TONES[name], label=LABELS[name]) for name, y in densities.items()]
    return density_figure(scene, "Three estimates", lines, np.max(list(densities.values())), summary_caption(scene))


def kernels(scene: Scene[DensityEstimates, object]) -> Figure:
    """Draw the Gaussian kernel that is centred on each point, and their sum, which is the kernel density estimate."""
    algorithm = scene.algorithm
    points = algorithm.points
    x = plotting_grid(scene)
    marks: list[Mark] = []
    if len(points) <= MAX_KERNELS:  # the kernels are drawn as one line, which a NaN breaks after each
        heights = [
            np.r_[gaussian_mixture_density(x, mean, algorithm.bandwidth) / len(points), np.nan]
            for mean in points[:, None]
        ]
        marks.append(Line(np.tile(np.r_[x, np.nan], len(points)), np.ravel(heights), tone="muted", label="one point's"))
    total = algorithm.kernel_density(x)
    marks.append(Line(x, total, 1.8, tone=TONES["kernel"], label="their sum"))
    return density_figure(scene, "A kernel on each point", marks, total.max(), f"Bandwidth {algorithm.bandwidth:.3g}")


def density_figure(
    scene: Scene[DensityEstimates, object], title: str, lines: list[Mark], peak: float, caption: str
) -> Figure:
    """Return a figure of these density curves, whose greatest height is `peak`, with the data in a strip below them."""
    data, column = scene.algorithm.data, scene.algorithm.column
    values = data.values[:, column]
    top = 1.1 * peak or 1.0
    heights = stimuli.strip_heights(top, len(values))
    points = [
        Points(values, heights, items=np.arange(len(values)), size=stimuli.point_size(len(values)) - 1, tone="muted"),
        *focus_rings(scene, values, heights),
    ]
    x = Axis(data.columns[column].name, tuple(plotting_grid(scene)[[0, -1]]))
    canvas = None if scene.algorithm.has_counts else (column, None)
    return Figure(title, x, stimuli.density_axis(top), lines + points, caption, names=data.row_names, canvas=canvas)
