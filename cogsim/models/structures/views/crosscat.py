"""CrossCat's views: the table split into its views, the columns' dependence, and the missing cells."""

import numpy as np

from cogsim.analysis import partitions
from cogsim.analysis.dependence import dendrogram_order
from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened, shortened_distinctly
from cogsim.models.clusters.views.partitions import rescaled
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    item_areas,
    line_segments,
    named_axis,
    summary_caption,
)
from cogsim.models.drawing.strips_and_labels import cluster_strip, labels_mark
from cogsim.models.structures.crosscat_sampler import CrossCat

MOST_VIEWS, MOST_NAMED, MOST_GAPS = 8, 80, 10
WORDING = 1.8  # the room for a prediction's words, in lengths of its scale


def split_table(scene: Scene) -> Figure:
    """Each view has its own order of rows, and so its own column of their names."""
    data, compiled_state = scene.algorithm.data, scene.state.compiled
    widths, (shades, key), named = np.bincount(compiled_state.views), rescaled(data.values), len(data) <= MOST_NAMED
    views = np.sort(partitions.indices_of_largest(widths, MOST_VIEWS))
    gap = max(1 + named, round((0.6 if named else 0.1) * widths[views].mean()))
    marks, ticks, headings, names = list[Mark](), list[str](), [], []
    bottom, margin = len(data) - 0.5, min(0.2 * gap, 0.03 * len(data.columns))
    for view in views.tolist():
        columns, items = (
            np.flatnonzero(compiled_state.views == view),
            np.argsort(compiled_state.partitions[view], kind="stable"),
        )
        ids, left = compiled_state.partitions[view][items], len(ticks) + gap - 0.5
        right, cells, cuts = left + len(columns), np.ix_(items, columns), np.flatnonzero(np.diff(ids)) + 0.5
        rows = np.flatnonzero(np.isin(items, scene.items))
        moved = left + np.flatnonzero(np.isin(columns, scene.decision.features if scene.decision else ()))
        ticks += [""] * gap + [data.columns[column].name for column in columns]
        edges = (left, right, -0.5, bottom)
        marks += [
            Matrix(shades[cells], extent=edges, row_items=items, hover_values=data.values[cells], label=key),
            cluster_strip(ids, left, margin, -0.5, bottom),
            Line(*line_segments(left - margin, cuts, right, cuts), tone="muted"),
            Line(*box_outlines(left, rows - 0.5, right, rows + 0.5), 2, tone="focus"),
            Line(*box_outlines(moved, -0.5, moved + 1, bottom), 2, tone="focus"),
        ]
        headings.append(((left + right) / 2, -0.5, f"view {view + 1}"))
        if named:
            down, across = np.nonzero(np.isnan(shades[cells]))
            marks.append(Points(left + 0.5 + across, down, size=3, hollow=True, tone="muted"))
            short_names = shortened_distinctly(data.row_names, 12)
            names += [(left - margin, row, short_names[item]) for row, item in enumerate(items)]
    heading = widths[views].min() + gap
    marks += [
        labels_mark(headings, anchor="above", max_size=(0.95 * heading, len(data))),
        labels_mark(names, anchor="left", max_size=(0.88 * (gap - margin), 0.98)),
    ]
    hidden, end = np.count_nonzero(widths) - len(views), max(len(ticks) - 0.5, headings[-1][0] + heading / 2)
    x = Axis("column", (-0.5, end), [(at, name) for at, name in enumerate(ticks) if name])
    y = Axis("item, by cluster", (bottom, -0.5 - 0.1 * len(data)), [])
    caption = scene.caption + "; ○ is missing" * bool(named and np.isnan(shades).any())
    caption += f"; {hidden} smaller views not shown" * bool(hidden)
    return Figure("The table, by view", x, y, marks, caption, names=data.row_names)


def dependence(scene: Scene) -> Figure:
    shared = scene.summary["dependence"] if scene.summary else partitions.coassignment(scene.state.compiled.views[None])
    order = dendrogram_order(shared)
    names, cells = [scene.algorithm.data.columns[at].name for at in order], shared[np.ix_(order, order)]
    axes = named_axis("column", names), named_axis("column", names, downward=True)
    return Figure("Dependence", *axes, [Matrix(cells, label="P(same view)")], summary_caption(scene))


def count(scene: Scene) -> Figure:
    return count_figure(scene, "views", len(scene.algorithm.component_ids(scene.state)))


def missing_cells(scene: Scene) -> Figure:
    """A line for each, from the row in sight on: a level's chance as a bar, or a number's spread within its range."""
    algorithm: CrossCat = scene.algorithm
    data, gaps, compiled_state = algorithm.data, algorithm.gaps, scene.state.compiled
    if scene.summary:
        means, deviations = scene.summary["imputed"], scene.summary["imputed_sd"]
    else:
        values = {name: np.array([value]) for name, value in algorithm.values(scene.state).items()}
        means, deviations = gaps.expected(compiled_state.views[None], compiled_state.partitions[None], values)
    every = np.argwhere(np.isnan(data.values[:, gaps.columns]))
    first = min(int(np.searchsorted(every[:, 0], scene.row_in_view)), len(every) - 1) // MOST_GAPS * MOST_GAPS
    rows, places = every[first : first + MOST_GAPS].T
    spans, texts, discrete = np.zeros((len(rows), 3)), [], np.zeros(len(rows), bool)
    for line, (row, index) in enumerate(zip(rows, np.take(gaps.columns, places), strict=True)):
        own, column, cells = np.flatnonzero(np.equal(gaps.sources, index)), data.columns[index], data.values[:, index]
        best, discrete[line] = own[means[row, own].argmax()], column.is_categorical
        mean, deviation, low = means[row, best], deviations[row, best], np.nanmin(cells)
        name = shortened(column.name, 14, data.column_names)
        if column.is_categorical:
            level = gaps.headings[best].removeprefix(column.name).removeprefix(" = ")  # none, for 0 and 1
            event = f"{name} = {shortened(level, 12, column.levels)}" if level else name
            spans[line], said = mean, f"P({event}) = {mean:.2f}"
        else:
            spans[line] = (mean - low + np.array([-deviation, 0, deviation])) / ((np.nanmax(cells) - low) or 1)
            said = f"{name}: {as_text(float(mean))} ± {as_text(float(deviation), 2)}"
        texts.append(said)
    y, (left, centres, right) = np.arange(len(rows)), spans.clip(0, 1).T
    bars, lines = boxes(0, y - 0.42, right, y + 0.42)[discrete], y[~discrete]
    marks = [
        Shapes(bars, 0.3, False, tone="accent", label="chance" * bool(len(bars) and len(lines))),
        Line(
            *line_segments(left[~discrete], lines, right[~discrete], lines), 1.5, label="mean ± sd" * bool(len(lines))
        ),
        Points(centres[~discrete], lines, size=5),
        item_areas(rows, -WORDING, y - 0.5, 1, y + 0.5),
        Text(np.full(len(y), -WORDING), y, texts, "right", (0.95 * WORDING, 0.9)),
    ]
    some = f"; {first + 1}–{first + len(y)} of {len(every):,}" * (len(every) > len(y))
    scale = "chance" if discrete.all() else "chance, or place in the column's range"
    x = Axis(scale, (-WORDING, 1.02), [(0, "0"), (0.5, "0.5"), (1, "1")])
    items = named_axis("item", [data.row_names[row] for row in rows], True)
    return Figure("Missing cells", x, items, marks, summary_caption(scene) + some, names=data.row_names)
