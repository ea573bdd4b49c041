"""The two views that belong to the prototype and exemplar models: their stimuli, and a matrix of similarities."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Figure, Matrix
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.clusters.similarity import Prototypes, SimilarityLearner
from cogsim.models.clusters.views import category_map
from cogsim.models.drawing.shared_views import id_strip, named_axis

MAX_COMPARED = 60  # the most rows, and the most columns, in the matrix of similarities


def stimuli(scene: Scene[SimilarityLearner, OnePassState]) -> Figure:
    """Draw the stimuli coloured by category, over a map of the learner's responses, with a ring at any prototype."""
    learner, seen = scene.algorithm, scene.state.seen
    figure = category_map.draw_categories(
        scene,
        seen,
        lambda rows: learner.category_probabilities(learner.coded(rows), seen),
        show_prototypes=isinstance(learner, Prototypes),
    )
    return replace(figure, title="Stimuli", caption=scene.caption)


def similarities(scene: Scene[SimilarityLearner, OnePassState]) -> Figure:
    """Draw the similarity of each test row to each distinct exemplar or prototype in memory, sorted by category.

    If there are no test rows, the items themselves take their place.
    """
    learner = scene.algorithm
    task = learner.task
    stored, categories, names = learner.memory(scene.state.seen)
    distinct = first_appearances(np.column_stack([categories, np.nan_to_num(stored)]))
    shown = distinct[np.argsort(categories[distinct], kind="stable")][:MAX_COMPARED]
    if len(task.test):
        probes, probe_names = task.test[:MAX_COMPARED], task.test_names[:MAX_COMPARED]
    else:
        trials = first_appearances(task.presented)[:MAX_COMPARED]
        probes, probe_names = learner.data.values[trials], tuple(learner.data.row_names[trial] for trial in trials)
    cells = np.exp([learner.log_similarities(probe[None], stored)[0, shown] for probe in learner.coded(probes)]).T
    strip_width = 0.05 * len(probe_names)
    marks = [
        Matrix(cells, limits=(0, float(cells.max(initial=0)) or 1.0), label="similarity"),
        id_strip(categories[shown], strip_width),
    ]
    x = named_axis("test row" if len(task.test) else "item", probe_names, before=strip_width)
    noun = "prototype" if isinstance(learner, Prototypes) else "exemplar"
    y = named_axis(noun, [names[index] for index in shown], downward=True)
    return Figure("Similarity", x, y, marks, scene.caption)


def first_appearances(rows: np.ndarray) -> np.ndarray:
    """Return the indices, in order, of the rows that do not repeat an earlier row."""
    return np.sort(np.unique(rows, axis=0, return_index=True)[1])
