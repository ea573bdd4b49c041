"""A scatter plot of the stimuli coloured by category, over a map of the category that the learner would choose."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.columns import NUMERIC_KINDS
from cogsim.engine.protocol import ModelView, Need, Scene, SetupLike
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, padded_limits
from cogsim.models.clusters.category_task import CategoryLearner, CategoryTask, GenerativeCategoryLearner
from cogsim.models.clusters.exact import ExactMixture
from cogsim.models.clusters.views.categories import category_tones
from cogsim.models.clusters.views.scatter_positions import ScatterLayout, scatter_layout
from cogsim.models.clusters.views.scenes import as_algorithm_scene
from cogsim.models.drawing.shared_views import named_axis, named_points, summary_caption
from cogsim.parts.column_kinds import modelled_kinds
from cogsim.parts.column_priors import ColumnPriors
from cogsim.parts.table_likelihood import TableLikelihood

GRID_SIZE = 40  # the map's cells along each side
MAX_ITEMS_FOR_MAP = 600  # with more items than this, the map is left out
MAX_ITEMS_FOR_EXACT_MAP = 12  # the same limit for the exact mixture, which is much slower
Classifier = Callable[[np.ndarray], np.ndarray]  # given whole rows, it returns P(category | row) as rows × categories


@lru_cache(maxsize=2)
def layout_of_task(task: CategoryTask) -> ScatterLayout:
    """Return the positions of the task's trials in a scatter plot, which are based on their features alone.

    If just one column is continuous, that is the x axis, and the y axis has a line for each category.
    """
    data = task.trials
    label = task.label or 0
    continuous = [index for index, column in enumerate(data.columns) if column.modelled_as in NUMERIC_KINDS]
    if len(continuous) != 1:
        unlabelled = data.with_cells(slice(None), label, np.nan)
        return scatter_layout(TableLikelihood(unlabelled, ColumnPriors()))
    index = continuous[0]
    column = data.columns[index]
    x, y = data.values[:, index], data.codes(label)[0] + 1.0
    axes = Axis(column.name, padded_limits(x, 0.12, column.span)), named_axis("category", ["none", *task.names])
    return ScatterLayout(
        x, y, incomplete=np.isnan(x), axes=axes, matrix=np.eye(1), origin=np.zeros(1), canvas=(index, None)
    )


def draw_categories(
    scene: Scene[CategoryLearner, object], seen: int, classify: Classifier | None, show_prototypes: bool = False
) -> Figure:
    """Draw the stimuli as points, with the first `seen` trials coloured by category and the rest hollow.

    If `classify` is given, the background has the colour of the category that it favours. `show_prototypes`
    adds a ring at the mean of each category.
    """
    task = scene.algorithm.task
    layout = layout_of_task(task)
    marks: list[Mark] = []
    if classify and seen:
        tones = category_tones(scene)
        marks += cached_on_summary(scene.summary, probability_map, lambda: probability_map(task, classify, tones))
    about_map = ["Shading: the likeliest category, deeper where it is surer"] if marks else []
    learnt_categories = np.where(np.arange(len(layout.x)) < seen, task.trials.codes(task.label or 0)[0], -1)
    if len(rows := np.flatnonzero(learnt_categories < 0)):
        x, y = layout.x[rows], layout.y[rows]
        marks.append(Points(x, y, items=rows, size=7, hollow=True, tone="muted", label="not learnt"))
    for k, (name, tone) in enumerate(zip(task.names, category_tones(scene), strict=True)):
        if len(rows := np.flatnonzero(learnt_categories == k)):
            x, y = layout.x[rows], layout.y[rows]
            marks.append(Points(x, y, items=rows, size=7, tone=tone, label=name))
            if show_prototypes and not np.isnan(x).all():
                centre = np.nanmean(x, keepdims=True), y.mean(keepdims=True)
                ring_size = 15 + 3 * (k % 2)  # the sizes alternate, so that prototypes that coincide can both be seen
                marks.append(Points(*centre, size=ring_size, hollow=True, tone=tone))
    if show_prototypes:  # this mark is only for the legend
        marks.append(Points(np.empty(0), np.empty(0), size=9, hollow=True, label="prototype"))
    marks += named_points(as_algorithm_scene(scene), layout.x, layout.y, layout.axes)
    caption = ". ".join([summary_caption(scene), *about_map])
    return Figure("Categories", *layout.axes, marks, caption, names=task.trials.row_names, canvas=layout.canvas)


def probability_map(task: CategoryTask, classify: Classifier, tones: Sequence[int]) -> list[Mark]:
    """Return a map, to go behind the scatter plot, of the category that `classify` favours and of its probability.

    There is none unless the plot's two axes are the task's only features, and the items are few enough.
    """
    layout = layout_of_task(task)
    if list(layout.canvas or ()) != task.features or len(layout.x) > MAX_ITEMS_FOR_MAP or not task.levels:
        return []
    x, y = (axis.centres(GRID_SIZE) for axis in layout.axes)
    rows = np.full((GRID_SIZE**2, len(task.trials.columns)), np.nan)
    rows[:, task.features] = np.stack(np.meshgrid(x, y), 2).reshape(-1, 2)
    extent = (*layout.axes[0].limits, *layout.axes[1].limits)
    probabilities = classify(rows).reshape(GRID_SIZE, GRID_SIZE, -1)
    best = probabilities.max(2)
    # The colour fades out where the best two categories tie, so that the boundaries are white.
    lead = best - np.sort(probabilities, axis=2)[..., -2] if len(tones) > 1 else best
    regions = np.take(tones, probabilities.argmax(2)) + np.nan_to_num(lead).clip(0, 0.999)
    return [Matrix(regions, "regions", extent=extent, hover_values=best, layer="shading")]


def mixture_categories(scene: Scene[GenerativeCategoryLearner, Any]) -> Figure:
    """Draw the stimuli coloured by category, over a map of P(category | features) under a mixture model."""
    algorithm = scene.algorithm
    seen = scene.state.seen if algorithm.one_pass else len(algorithm.data)

    def classify(rows: np.ndarray) -> np.ndarray:
        log_joints = algorithm.predict_in_scene(scene, algorithm.task.with_each_label(rows))
        return normalise_log_weights(log_joints.reshape(len(rows), -1))

    is_too_slow = isinstance(algorithm, ExactMixture) and seen > MAX_ITEMS_FOR_EXACT_MAP
    return draw_categories(scene, seen, classify if scene.summary and not is_too_slow else None)


def has_label_and_two_dimensions(setup: SetupLike) -> bool:
    """Return whether the data have a label and exactly two continuous columns, which the map of categories needs."""
    continuous = [kind for kind in modelled_kinds(setup.data, setup.params) if kind in NUMERIC_KINDS]
    return setup.data.label is not None and len(continuous) == 2


CATEGORIES = ModelView(
    "categories",
    "Categories",
    mixture_categories,
    Need("a label, and two continuous columns", has_label_and_two_dimensions),
)
