"""The stimuli coloured by label, over the chance that a learner gives the first category."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.engine.protocol import ModelView, Need, Scene
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, padded_limits
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.views.categories import label_tones
from cogsim.models.clusters.views.plane import Flat, flattened
from cogsim.models.drawing.shared_views import named_axis, named_points, summary_caption
from cogsim.parts.table_likelihood import TableLikelihood

GRID = 40
MOST_SHADED, MOST_SHADED_EXACTLY = 600, 12  # items
Chances = Callable[[np.ndarray], np.ndarray]  # from whole rows, to rows × categories


@lru_cache(maxsize=2)
def page_for(task: Task) -> Flat:
    """As the mixture lays its items out, but without looking at the label."""
    data, label = task.trials, task.label or 0
    continuous = [index for index, column in enumerate(data.columns) if not column.is_categorical]
    if len(continuous) != 1:
        return flattened(TableLikelihood(data.with_cells(slice(None), label, np.nan), MixtureParams()))
    column, x = data.columns[continuous[0]], data.values[:, continuous[0]]
    axes = Axis(column.name, padded_limits(x, 0.12, column.span)), named_axis("category", ["none", *task.names])
    return Flat(x, data.codes(label)[0] + 1.0, np.isnan(x), axes, np.eye(1), np.zeros(1), (continuous[0], None))


def drawn(scene: Scene, seen: int, chances: Chances | None, means: bool = False) -> Figure:
    task: Task = scene.algorithm.task
    flat = page_for(task)
    marks = list(cached_on_summary(scene.summary, surface, lambda: surface(task, chances)) if chances and seen else ())
    known = np.where(np.arange(len(flat.x)) < seen, task.trials.codes(task.label or 0)[0], -1)
    if len(rows := np.flatnonzero(known < 0)):
        marks.append(Points(flat.x[rows], flat.y[rows], None, rows, 7, hollow=True, tone="muted", label="not learnt"))
    for k, (label, tone) in enumerate(zip(task.names, label_tones(scene), strict=True)):
        if len(rows := np.flatnonzero(known == k)):
            x, y = flat.x[rows], flat.y[rows]
            marks.append(Points(x, y, items=rows, size=7, tone=tone, label=label))
            if means and not np.isnan(x).all():  # the size of the ring tells apart prototypes that coincide
                centre = np.nanmean(x, keepdims=True), y.mean(keepdims=True)
                marks.append(Points(*centre, size=15 + 3 * (k % 2), hollow=True, tone=tone))
    if means:
        marks.append(Points(np.empty(0), np.empty(0), size=9, hollow=True, label="prototype"))
    marks += named_points(scene, flat.x, flat.y, flat.axes)
    caption = summary_caption(scene)
    return Figure("Categories", *flat.axes, marks, caption, names=task.trials.row_names, canvas=flat.canvas)


def surface(task: Task, chances: Chances) -> list[Mark]:
    """Only where the page shows every feature."""
    flat = page_for(task)
    if list(flat.canvas or ()) != task.features or len(flat.x) > MOST_SHADED or not task.levels:
        return []
    x, y = (axis.centres(GRID) for axis in flat.axes)
    rows = np.full((GRID**2, len(task.trials.columns)), np.nan)
    rows[:, task.features] = np.stack(np.meshgrid(x, y), 2).reshape(-1, 2)
    extent = (*flat.axes[0].limits, *flat.axes[1].limits)
    return [Matrix(chances(rows)[:, 0].reshape(GRID, GRID), "wash", extent=extent, label=f"P({task.names[0]})")]


def of_a_mixture(scene: Scene) -> Figure:
    algorithm = scene.algorithm
    seen = scene.state.seen if algorithm.one_pass else len(algorithm.data)

    def chances(rows: np.ndarray) -> np.ndarray:
        return normalise_log_weights(
            algorithm.log_joint(scene, algorithm.task.with_each_label(rows)).reshape(len(rows), -1)
        )

    too_slow = isinstance(algorithm, ExactMixture) and seen > MOST_SHADED_EXACTLY
    return drawn(scene, seen, chances if scene.summary and not too_slow else None)


def in_a_plane(setup: Any) -> bool:
    return setup.data.label is not None and [column.is_categorical for column in setup.data.columns].count(False) == 2


CATEGORIES = ModelView(
    "categories", "Categories", of_a_mixture, Need("a label, and two continuous columns", in_a_plane)
)
