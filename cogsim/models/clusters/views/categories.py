"""Views of any learner of categories."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.generators import dots
from cogsim.engine.protocol import ModelView, Need, Scene
from cogsim.figures import Axis, Figure, Line, Mark, Points, Text
from cogsim.figures.palette import category_tone
from cogsim.models.clusters.labels import Task
from cogsim.models.drawing.shared_views import (
    best_grid,
    box_outlines,
    counting_axis,
    curve,
    grouped_bars,
    height_axis,
    named_axis,
    page_of_rows,
    reference_line,
    summary_caption,
)

MOST_TESTS, MOST_PATTERNS = 60, 24


def has_label(setup: Any) -> bool:
    return setup.data.label is not None or setup.model.stimuli == "categories"


def label_tones(scene: Scene) -> list[int]:
    """A colour for each category. Beside clusters, which take theirs from the first on, they count from the last."""
    count, part = len(scene.algorithm.task.names), scene.algorithm.component_noun
    return list(map(category_tone, range(count))) if part else list(range(count))


def predictions(scene: Scene) -> Figure:
    task: Task = scene.algorithm.task
    names, marks = task.test_names[:MOST_TESTS], list[Mark]()
    shown = task.names[:1] if len(task.names) == 2 else task.names  # the other of two says nothing more
    if scene.summary:
        chances = scene.summary["predictions"]
        marks = grouped_bars({f"P({name})": chances[name][:MOST_TESTS] for name in shown}, label_tones(scene))
    else:
        marks.append(
            Text(np.array([(len(names) - 1) / 2]), np.array([0.8]), ["Sweep or play to see them"], tone="muted")
        )
    marks.append(reference_line((-0.5, len(names) - 0.5), (1 / len(task.names),) * 2, label="chance"))
    some = f" (the first {MOST_TESTS} of {len(task.test):,})" if len(task.test) > MOST_TESTS else ""
    x, y = named_axis(f"test row{some}", names), Axis("probability", (0, 1.02))
    return Figure("Predictions", x, y, marks, summary_caption(scene))


def learning_curve(scene: Scene) -> Figure:
    task: Task = scene.algorithm.task
    assert scene.summary is not None
    errors, blocks = scene.summary.get("learning_curve", np.empty(0)), -(-len(task.trials) // task.block)
    x, chance = (
        counting_axis(f"block of {task.block:,} trials" if task.block > 1 else "trial", blocks),
        1 - 1 / max(len(task.names), 1),
    )
    marks = [
        reference_line(x.limits, (chance, chance), label="chance"),
        *curve(np.arange(len(errors)) + 1, errors, "accent"),
    ]
    top = 1.05 * max(chance, np.fmax.reduce(errors, initial=0.1))
    return Figure("Learning curve", x, height_axis("P(error)", top), marks, scene.caption)


def dot_patterns(scene: Scene) -> Figure:
    data, (rows, which) = scene.algorithm.data, page_of_rows(scene, MOST_PATTERNS)
    column, row, columns, lines = best_grid(len(rows), 1 / 1.3, 1.7)
    left, bottom, label = 1.1 * column, -1.4 * row, data.label
    places = data.values[rows, : 2 * dots.DOT_COUNT].reshape(-1, dots.DOT_COUNT, 2) / (dots.GRID_SIDE + 1)
    groups = np.full(len(rows), -1) if label is None else data.codes(label)[0][rows]
    here = np.isin(rows, scene.items)
    marks: list[Mark] = [
        Line(*box_outlines(left, bottom, left + 1, bottom + 1), tone="faint"),
        Line(*box_outlines(left[here], bottom[here], left[here] + 1, bottom[here] + 1), width=2, tone="focus"),
        Text(left + 0.5, bottom - 0.17, [data.row_names[each] for each in rows], max_size=(1.0, 0.25)),
    ]
    for group in np.unique(groups).tolist():
        x, y = (places + np.column_stack([left, bottom])[:, None])[groups == group].reshape(-1, 2).T
        dotted = Points(x, y, size=3)
        if group >= 0:
            dotted = replace(dotted, tone=label_tones(scene)[group], label=scene.algorithm.task.names[group])
        marks.append(dotted)
    across, down = Axis("", (-0.05, 1.1 * columns - 0.05)), Axis("", (-1.4 * (lines - 1) - 0.35, 1.05))
    return Figure("Dot patterns", across, down, marks, f"The stimuli{which}", square=True)


TESTED = Need("a label column and test rows", lambda setup: has_label(setup) and "test" in setup.inputs)
IN_ORDER = Need(
    "a label column, and an algorithm that takes the rows in order",
    lambda setup: has_label(setup) and getattr(setup.params, "algorithm", "") != "gibbs",
)
DOTTED = Need(
    "the columns x1, y1 … x9, y9",
    lambda setup: setup.data.column_names[: 2 * dots.DOT_COUNT] == tuple(column.name for column in dots.COLUMNS),
)
PREDICTIONS = ModelView("predictions", "Predictions", predictions, TESTED)
CURVE = ModelView("learning", "Learning curve", learning_curve, IN_ORDER)
DOTS = ModelView("dots", "Dot patterns", dot_patterns, DOTTED)
