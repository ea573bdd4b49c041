"""The similarities of the prototype and exemplar models, and their view of the stimuli, which the networks share."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Figure, Matrix
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.clusters.similarity import Prototypes, SimilarityLearner
from cogsim.models.clusters.supervised_learner import SupervisedLearner, distinct_rows
from cogsim.models.clusters.views import category_map
from cogsim.models.drawing.shared_views import id_strip, named_axis

MAX_COMPARED = 60  # the most rows, and the most columns, in the matrix of similarities


def stimuli(scene: Scene[SupervisedLearner, OnePassState]) -> Figure:
    """Draw the stimuli coloured by category, over a map of the learner's responses, with a ring at any prototype."""
    learner, seen = scene.algorithm, scene.state.seen
    figure = category_map.draw_categories(
        scene,
        seen,
        lambda rows: learner.category_probabilities(rows, seen),
        show_prototypes=isinstance(learner, Prototypes),
    )
    return replace(figure, title="Stimuli", caption=scene.caption)


def similarities(scene: Scene[SimilarityLearner, OnePassState]) -> Figure:
    """Draw the similarity of each test row to each distinct exemplar or prototype in memory, sorted by category.

    If there are no test rows, the items themselves take their place.
    """
    learner = scene.algorithm
    task = learner.task
    if len(task.test):
        probes, probe_names = task.test[:MAX_COMPARED], task.test_names[:MAX_COMPARED]
    else:
        trials = distinct_rows(task.presented[:, None])[0][:MAX_COMPARED]
        probes, probe_names = learner.data.values[trials], tuple(learner.data.row_names[trial] for trial in trials)
    comparisons = [learner.compare_with_memory(probe, scene.state.seen) for probe in probes]
    _, categories, names = comparisons[0]
    shown = np.argsort(categories, kind="stable")[:MAX_COMPARED]
    cells = np.column_stack([comparison.similarities[shown] for comparison in comparisons])
    strip_width = 0.05 * len(probe_names)
    marks = [
        Matrix(cells, limits=(0, float(cells.max(initial=0)) or 1.0), label="similarity"),
        id_strip(categories[shown], strip_width),
    ]
    x = named_axis("test row" if len(task.test) else "item", probe_names, before=strip_width)
    noun = "prototype" if isinstance(learner, Prototypes) else "exemplar"
    y = named_axis(noun, [names[index] for index in shown], downward=True)
    return Figure("Similarity", x, y, marks, scene.caption)
