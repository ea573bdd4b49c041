"""The prototype and exemplar models, and their views."""

from dataclasses import replace

import numpy as np

from cogsim.engine.protocol import Model, Scene, View
from cogsim.figures import Figure, Matrix
from cogsim.models.clusters import category_map, category_views
from cogsim.models.clusters.similarity import Exemplars, Prototypes, SimilarityParams
from cogsim.models.views import id_strip, listed_axis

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
    x = listed_axis("test row" if len(task.test) else "item", probed, before=strip)
    noun = "prototype" if isinstance(learner, Prototypes) else "exemplar"
    return Figure("Similarity", x, listed_axis(noun, [names[k] for k in kept], downward=True), marks, scene.caption)


EXEMPLAR = Model(
    name="exemplar",
    title="Exemplars (GCM)",
    family="Categories",
    about="Classifies by summed similarity to every stored example: the generalised context model.",
    assumes="A category's chance was in proportion to the summed similarity to its exemplars, to the power γ.",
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
    assumes="A category's chance was in proportion to the similarity to its mean member, to the power γ.",
    citation="Reed (1972), Cognitive Psychology 3, 382-407; Nosofsky (1987)",
    build=Prototypes,
)
