"""The density model, and its views."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Figure, Line, Mark, Points, Tone, padded_limits
from cogsim.models.clusters.density_estimates import Densities, gaussians
from cogsim.models.clusters.views import stimuli
from cogsim.models.drawing.shared_views import focus_rings, summary_caption

LABELS = {"gaussian": "one Gaussian", "kernel": "kernel estimate", "mixture": "mixture"}
TONES: dict[str, Tone] = {"gaussian": 6, "kernel": 8, "mixture": "ink"}  # which clusters seldom reach
MOST_KERNELS = 100


def page(scene: Scene) -> np.ndarray:
    return np.linspace(*padded_limits(scene.algorithm.points, 0.12, scene.algorithm.data.columns[0].span), 200)


def estimates(scene: Scene) -> Figure:
    algorithm: Densities = scene.algorithm
    x, summary = page(scene), scene.summary
    found = {"gaussian": algorithm.gaussian(x), "kernel": algorithm.kernel(x)}
    if summary:
        found["mixture"] = cached_on_summary(summary, estimates, lambda: algorithm.mixture(summary.sample, x))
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
