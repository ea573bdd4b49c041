"""Views of which items own which features."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, padded_limits
from cogsim.figures.marks import discs
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    item_areas,
    line_segments,
    named_axis,
    page_of_rows,
    summary_caption,
)

CUSTOMERS_SHOWN = 8
LEAST_ROOM = 3.0  # log units, or a difference that means nothing would fill the axis
PLATE = (0.8, 0.8)


def in_use(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The ids of the current features, and their columns of Z."""
    z = scene.algorithm.current(scene.state)["ownership"]
    ids = np.flatnonzero(z.any(0))
    return ids, np.pad(z[:, ids], ((0, len(scene.algorithm.data) - len(z)), (0, 0))).astype(bool)


def count(scene: Scene) -> Figure:
    return count_figure(scene, f"{scene.algorithm.component_noun}s", len(in_use(scene)[0]))


def ownership(scene: Scene) -> Figure:
    (ids, z), data = in_use(scene), scene.algorithm.data
    columns = np.flatnonzero(np.isin(ids, scene.decision.features if scene.decision else ()))
    left, right = (columns - 0.5, columns + 0.5) if len(columns) else (-0.5, len(ids) - 0.5)
    rows = scene.items if len(scene.items) or not len(columns) else None
    top, bottom = (-0.5, len(z) - 0.5) if rows is None else (rows - 0.5, rows + 0.5)
    tiles = [np.s_[:, k : k + 1] for k in range(len(ids))]
    marks: list[Mark] = [
        Matrix(np.zeros(z.shape), row_items=np.arange(len(z)), column_features=ids, tiles=tiles, hover_values=z),
        Matrix(np.where(z, ids, np.nan), "ids"),
        Line(*box_outlines(left, top, right, bottom), width=2, tone="focus"),
    ]
    x = named_axis("feature" if len(ids) else "no features", [str(k + 1) for k in ids])
    y = named_axis(scene.algorithm.noun, data.row_names, downward=True)
    return Figure("Ownership", x, y, marks, scene.caption, names=data.row_names)


def buffet(scene: Scene) -> Figure:
    """Customers walk past the dishes in turn (the chapter's Fig. 9.3). Each number is the prior chance of a taste."""
    (ids, z), data = in_use(scene), scene.algorithm.data
    rows, which = page_of_rows(scene, CUSTOMERS_SHOWN)
    order = np.argsort(z.argmax(0), kind="stable")
    order = order[z.argmax(0)[order] <= rows[-1]]
    ids, z, width = ids[order], z[:, order], max(len(order), 3)
    earlier = (np.cumsum(z, 0) - z)[rows]
    line, dish = np.nonzero(earlier)
    passed = ~z[rows][line, dish]
    chances = np.array([f"{earlier[i, k]}/{rows[i] + 1}" for i, k in zip(line, dish, strict=True)])
    marks: list[Mark] = []
    for place, k in enumerate(ids.tolist()):
        takers = np.flatnonzero(z[rows, place])
        marks.append(Shapes(discs(np.full(len(takers), place), takers, 0.42), opacity=0.35, tone=k))
    first_line, first_dish = np.nonzero(z[rows] & (earlier == 0))
    marks += [
        Text(dish[~passed], line[~passed], chances[~passed].tolist(), max_size=PLATE),
        Text(dish[passed], line[passed], chances[passed].tolist(), max_size=PLATE, tone="muted"),
        Text(first_dish, first_line, ["new"] * len(first_dish), max_size=PLATE),
        Shapes(np.empty((0, 3, 2)), opacity=0.35, tone="muted", label="taken; m/n is the prior chance of taking it"),
    ]
    marks.append(item_areas(rows, -0.5, np.arange(len(rows)) - 0.5, width - 0.5, np.arange(len(rows)) + 0.5))
    here = np.flatnonzero(np.isin(rows, scene.items))
    marks.append(Points(np.full(len(here), -0.62), here, items=rows[here], tone="focus"))
    x = Axis("dish (feature), as first tasted", (-0.75, width - 0.4), [(i, str(k + 1)) for i, k in enumerate(ids)])
    y = named_axis(f"customer{which}", [data.row_names[row] for row in rows], downward=True)
    return Figure("Buffet", x, y, marks, scene.caption, names=data.row_names)


def novelty(scene: Scene) -> Figure:
    test = getattr(scene.algorithm, "senses", scene.algorithm).test
    logs = scene.summary["log_predictive"] if scene.summary else np.empty(0)
    at, y = (
        np.arange(len(logs)),
        Axis("log probability", padded_limits(np.r_[logs - LEAST_ROOM, logs + LEAST_ROOM], 0.12)),
    )
    above = logs + 0.025 * (y.limits[1] - y.limits[0])
    stems = Line(*line_segments(at, y.limits[0], at, logs), tone="muted")
    marks = [
        stems,
        Points(at, logs, size=7, tone="accent"),
        Text(at, above, [f"{log:.1f}" for log in logs], "above", (1, np.inf)),
    ]
    return Figure("Test rows", named_axis("test row", test.row_names), y, marks, summary_caption(scene))
