"""Views that any learner of categories can have: its predictions, its learning curve, and dot-pattern stimuli."""

import math
from dataclasses import replace

import numpy as np

from cogsim.data.generators import dots
from cogsim.engine.protocol import ModelView, Need, Scene, SetupLike
from cogsim.figures import Axis, Figure, Line, Mark, Points, Text
from cogsim.figures.palette import category_tone
from cogsim.models.clusters.category_task import CategoryLearner
from cogsim.models.clusters.supervised_learner import SupervisedLearner
from cogsim.models.clusters.views.scenes import AnyMixture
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

MAX_TEST_ROWS = 60  # the most test rows whose predictions are drawn
MAX_PATTERNS = 24  # the most dot patterns that are drawn at once


def has_label(setup: SetupLike) -> bool:
    """Return whether the data have a label column, or the model will take their last column as one."""
    return setup.data.label is not None or setup.model.stimuli == "categories"


def category_tones(scene: Scene[CategoryLearner, object]) -> list[int]:
    """Return a colour for each category.

    Clusters take their colours from the start of the palette, so if there are any, categories start from its end.
    """
    categories = range(len(scene.algorithm.task.names))
    return [category_tone(k) for k in categories] if scene.algorithm.component_noun else list(categories)


def predictions(scene: Scene[CategoryLearner, object]) -> Figure:
    """Draw bars for the probability that each test row is in each category, with a line at the level of guessing."""
    task = scene.algorithm.task
    row_names = task.test_names[:MAX_TEST_ROWS]
    categories = task.names[:1] if len(task.names) == 2 else task.names  # of two, the second would add nothing
    marks: list[Mark]
    if scene.summary:
        probabilities = scene.summary["predictions"]
        marks = grouped_bars(
            {f"P({name})": probabilities[name][:MAX_TEST_ROWS] for name in categories}, category_tones(scene)
        )
    else:
        middle = (len(row_names) - 1) / 2
        marks = [Text(np.array([middle]), np.array([0.8]), ["Sweep or play to see them"], tone="muted")]
    guessing = 1 / len(task.names)
    marks.append(reference_line((-0.5, len(row_names) - 0.5), (guessing, guessing), label="chance"))
    subset_note = f" (the first {MAX_TEST_ROWS} of {len(task.test):,})" if len(task.test) > MAX_TEST_ROWS else ""
    x, y = named_axis(f"test row{subset_note}", row_names), Axis("probability", (0, 1.02))
    return Figure("Predictions", x, y, marks, summary_caption(scene))


def learning_curve(scene: Scene[CategoryLearner, object]) -> Figure:
    """Draw the learner's mean probability of error in each block of trials, with a line at the level of guessing."""
    assert scene.summary is not None
    task = scene.algorithm.task
    errors = scene.summary.get("learning_curve", np.empty(0))
    blocks = math.ceil(len(task.trials) / task.trials_per_block)
    x = counting_axis(f"block of {task.trials_per_block:,} trials" if task.trials_per_block > 1 else "trial", blocks)
    guessing = 1 - 1 / max(len(task.names), 1)
    marks = [
        reference_line(x.limits, (guessing, guessing), label="chance"),
        *curve(np.arange(len(errors)) + 1, errors, "accent"),
    ]
    top = 1.05 * max(guessing, np.fmax.reduce(errors, initial=0.1))
    return Figure("Learning curve", x, height_axis("P(error)", top), marks, scene.caption)


def dot_patterns(scene: Scene[AnyMixture | SupervisedLearner, object]) -> Figure:
    """Draw a grid of stimuli that are patterns of nine dots, each in its own box and coloured by its category."""
    data = scene.algorithm.data
    rows, page_note = page_of_rows(scene, MAX_PATTERNS)
    grid_column, grid_row, column_count, row_count = best_grid(len(rows), 1 / 1.3, 1.7)
    left, bottom = 1.1 * grid_column, -1.4 * grid_row  # of each box, whose sides are 1 long
    in_focus = np.isin(rows, scene.items)
    focus_outlines = box_outlines(left[in_focus], bottom[in_focus], left[in_focus] + 1, bottom[in_focus] + 1)
    marks: list[Mark] = [
        Line(*box_outlines(left, bottom, left + 1, bottom + 1), tone="faint"),
        Line(*focus_outlines, width=2, tone="focus"),
        Text(left + 0.5, bottom - 0.17, [data.row_names[row] for row in rows], max_size=(1.0, 0.25)),
    ]
    within_box = data.values[rows, : 2 * dots.DOT_COUNT].reshape(-1, dots.DOT_COUNT, 2) / (dots.GRID_SIDE + 1)
    positions = within_box + np.column_stack([left, bottom])[:, None]  # patterns × dots × 2
    categories = np.full(len(rows), -1) if data.label is None else data.codes(data.label)[0][rows]
    for category in np.unique(categories).tolist():
        x, y = positions[categories == category].reshape(-1, 2).T
        points = Points(x, y, size=3)
        if category >= 0:
            points = replace(points, tone=category_tones(scene)[category], label=scene.algorithm.task.names[category])
        marks.append(points)
    x_axis = Axis("", (-0.05, 1.1 * column_count - 0.05))
    y_axis = Axis("", (-1.4 * (row_count - 1) - 0.35, 1.05))
    return Figure("Dot patterns", x_axis, y_axis, marks, f"The stimuli{page_note}", square=True)


NEEDS_TEST_ROWS = Need("a label column and test rows", lambda setup: has_label(setup) and "test" in setup.inputs)
NEEDS_TRIALS_IN_ORDER = Need(
    "a label column, and an algorithm that takes the rows in order",
    lambda setup: has_label(setup) and getattr(setup.params, "algorithm", "") != "gibbs",
)
NEEDS_DOT_COLUMNS = Need(
    "the columns x1, y1 … x9, y9",
    lambda setup: setup.data.column_names[: 2 * dots.DOT_COUNT] == tuple(column.name for column in dots.COLUMNS),
)
PREDICTIONS = ModelView("predictions", "Predictions", predictions, NEEDS_TEST_ROWS)
LEARNING_CURVE = ModelView("learning", "Learning curve", learning_curve, NEEDS_TRIALS_IN_ORDER)
DOT_PATTERNS = ModelView("dots", "Dot patterns", dot_patterns, NEEDS_DOT_COLUMNS)
