"""The prototype and exemplar models, and their views."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Figure, Matrix
from cogsim.models.clusters.similarity import Exemplars, Prototypes
from cogsim.models.clusters.views import category_map
from cogsim.models.drawing.shared_views import id_strip, named_axis

MOST_COMPARED = 60  # items


def stimuli(scene: Scene) -> Figure:
    learner: Exemplars = scene.algorithm
    seen, means = scene.state.seen, isinstance(learner, Prototypes)
    figure = category_map.drawn(scene, seen, lambda rows: learner.chances(learner.coded(rows), seen), means)
    return replace(figure, title="Stimuli", caption=scene.caption)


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
        id_strip(categories[kept], strip := 0.05 * len(probed)),
    ]
    x = named_axis("test row" if len(task.test) else "item", probed, before=strip)
    noun = "prototype" if isinstance(learner, Prototypes) else "exemplar"
    return Figure("Similarity", x, named_axis(noun, [names[k] for k in kept], downward=True), marks, scene.caption)
