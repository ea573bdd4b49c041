"""The prototype and exemplar models, and their views."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cogsim.engine.protocol import Model, Scene, View
from cogsim.figures import Axis, Figure, Mark, Matrix, Points, padded
from cogsim.models.clusters import category_views
from cogsim.models.clusters.likelihood import Likelihood
from cogsim.models.clusters.params import MixtureParams
from cogsim.models.clusters.plane import Flat, flattened
from cogsim.models.clusters.similarity import Exemplars, Prototypes, SimilarityParams
from cogsim.models.views import focus_rings, listed_axis

GRID = 48
MOST_SHADED, MOST_COMPARED = 600, 60  # items


@lru_cache(maxsize=2)
def page_for(learner: Exemplars) -> Flat:
    """As the mixture lays its items out, but without looking at the label."""
    data, label = learner.data, learner.task.label or 0
    continuous = [index for index, column in enumerate(data.columns) if not column.discrete]
    if len(continuous) != 1:
        return flattened(Likelihood(data.with_cells(slice(None), label, np.nan), MixtureParams()))
    column, x = data.columns[continuous[0]], data.values[:, continuous[0]]
    axes = Axis(column.name, padded(x, 0.12, column.span)), listed_axis("category", ["none", *learner.task.names])
    return Flat(x, learner.category + 1.0, np.isnan(x), axes, np.eye(1), np.zeros(1), (continuous[0], None))


def stimuli(scene: Scene) -> Figure:
    learner: Exemplars = scene.algorithm
    flat, seen, names = page_for(learner), scene.state.seen, learner.task.names
    marks: list[Mark] = surface(learner, flat, seen)
    known = np.where(np.arange(len(flat.x)) < seen, learner.category, -1)
    for k, label in [(-1, "not learnt"), *enumerate(names)]:
        if len(rows := np.flatnonzero(known == k)):
            x, y, tone = flat.x[rows], flat.y[rows], k if k >= 0 else "muted"
            marks.append(Points(x, y, items=rows, size=7, hollow=k < 0, tone=tone, label=label))  # type: ignore[arg-type]
            if k >= 0 and isinstance(learner, Prototypes) and not np.isnan(x).all():
                marks.append(Points(np.nanmean(x, keepdims=True), y.mean(keepdims=True), size=15, hollow=True, tone=k))
    if isinstance(learner, Prototypes):
        marks.append(Points(np.empty(0), np.empty(0), size=9, hollow=True, label="prototype"))
    marks += focus_rings(scene, flat.x, flat.y)
    return Figure("Stimuli", *flat.axes, marks, scene.caption, names=learner.data.row_names, canvas=flat.canvas)


def surface(learner: Exemplars, flat: Flat, seen: int) -> list[Mark]:
    """The chance of the first category all over the page, where the page shows every feature."""
    if flat.canvas is None or list(flat.canvas) != learner.task.features or not 0 < seen <= MOST_SHADED:
        return []
    x, y = (np.interp((np.arange(GRID) + 0.5) / GRID, (0, 1), axis.limits) for axis in flat.axes)
    chances = learner.chances(np.stack(np.meshgrid(x, y), 2).reshape(-1, 2), seen)[:, 0].reshape(GRID, GRID)
    extent = (*flat.axes[0].limits, *flat.axes[1].limits)
    return [Matrix(chances, "wash", extent=extent, label=f"P({learner.task.names[0]})")]


def similarities(scene: Scene) -> Figure:
    learner: Exemplars = scene.algorithm
    task, (stored, categories, names) = learner.task, learner.memory(scene.state.seen)
    first = np.sort(np.unique(np.column_stack([categories, np.nan_to_num(stored)]), axis=0, return_index=True)[1])
    kept = first[np.argsort(categories[first], kind="stable")][:MOST_COMPARED]
    rows = np.sort(np.unique(task.presented, return_index=True)[1])[:MOST_COMPARED]
    probes, probed = task.test[:MOST_COMPARED], task.test_names[:MOST_COMPARED]
    if not len(probes):
        probes, probed = learner.data.values[rows], tuple(learner.data.row_names[row] for row in rows)
    cells = np.exp([learner.log_similarities(probe[None], stored)[0, kept] for probe in learner.coded(probes)]).T
    marks = [
        Matrix(cells, limits=(0, float(cells.max(initial=0)) or 1.0), label="similarity"),
        Matrix(categories[kept, None].astype(float), "ids", extent=(-1.0, -0.6, -0.5, len(kept) - 0.5)),
    ]
    x = listed_axis("test row" if len(task.test) else "item", probed, before=0.5)
    noun = "prototype" if isinstance(learner, Prototypes) else "exemplar"
    return Figure("Similarity", x, listed_axis(noun, [names[k] for k in kept], downward=True), marks, scene.caption)


EXEMPLAR = Model(
    name="exemplar",
    title="Exemplars (GCM)",
    family="Categories",
    about="Classifies by summed similarity to every stored example: the generalised context model.",
    citation="Medin & Schaffer (1978), Psychological Review 85, 207-238; Nosofsky (1986)",
    stimuli="categories",
    params=SimilarityParams,
    build=Exemplars,
    views=(
        category_views.DOTS,
        View("stimuli", "Stimuli", stimuli),
        category_views.PREDICTIONS,
        category_views.CURVE,
        View("similarity", "Similarity", similarities),
    ),
    inputs={"test": "rows to predict the label of"},
    drawing={"sensitivity": 1.0},
)
PROTOTYPE = replace(
    EXEMPLAR,
    name="prototype",
    title="Prototypes",
    about="Classifies by similarity to each category's average member.",
    citation="Reed (1972), Cognitive Psychology 3, 382-407; Nosofsky (1987)",
    build=Prototypes,
)
