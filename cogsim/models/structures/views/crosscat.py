"""CrossCat's figures: the table split into its views, the dependence between columns, and the missing cells."""

import numpy as np

from cogsim.analysis import partitions
from cogsim.analysis.dependence import dendrogram_order
from cogsim.engine.params import as_text
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened, shortened_distinctly
from cogsim.models.clusters.views.partitions import rescale_columns
from cogsim.models.drawing.shared_views import (
    box_outlines,
    count_figure,
    item_areas,
    line_segments,
    named_axis,
    summary_caption,
)
from cogsim.models.drawing.strips_and_labels import cluster_strip, labels_mark
from cogsim.models.structures.crosscat_sampler import ChainState, CrossCatSampler

CrossCatScene = Scene[CrossCatSampler, ChainState]

MAX_VIEWS = 8  # those with the most columns are drawn
MAX_NAMED_ROWS = 80  # rows are named, and missing cells ringed, only if the table has no more rows than this
MISSING_CELLS_PER_PAGE = 10  # missing cells on a page
TEXT_WIDTH = 1.8  # the width of the text beside a prediction, as a multiple of the length of its scale


def table_by_view(scene: CrossCatScene) -> Figure:
    """Draw the table with its columns grouped by view, and with the rows of each view sorted by that view's clusters.

    Each view has its own order of rows, so each has its own column of their names.
    """
    data = scene.algorithm.data
    column_views = scene.state.compiled.column_views
    column_counts = np.bincount(column_views)
    shown_views = np.sort(partitions.indices_of_largest(column_counts, MAX_VIEWS))
    shades, key = rescale_columns(data.values)
    shows_names = len(data) <= MAX_NAMED_ROWS
    mean_width = column_counts[shown_views].mean()
    gap = max(2, round(0.6 * mean_width)) if shows_names else max(1, round(0.1 * mean_width))  # in columns
    strip_width = min(0.2 * gap, 0.03 * len(data.columns))
    bottom = len(data) - 0.5
    decided_columns = scene.decision.features if scene.decision else ()

    marks: list[Mark] = []
    ticks: list[str] = []
    headings = []
    names = []
    for view in shown_views.tolist():
        columns = np.flatnonzero(column_views == view)
        partition = scene.state.compiled.row_partitions[view]
        items = np.argsort(partition, kind="stable")
        clusters = partition[items]
        cells = np.ix_(items, columns)
        left = len(ticks) + gap - 0.5
        right = left + len(columns)
        edges = (left, right, -0.5, bottom)
        borders = np.flatnonzero(np.diff(clusters)) + 0.5
        framed_rows = np.flatnonzero(np.isin(items, scene.items))
        framed_lefts = left + np.flatnonzero(np.isin(columns, decided_columns))
        ticks += [""] * gap + [data.columns[column].name for column in columns]
        marks += [
            Matrix(shades[cells], extent=edges, row_items=items, hover_values=data.values[cells], label=key),
            cluster_strip(clusters, left, strip_width, -0.5, bottom),
            Line(*line_segments(left - strip_width, borders, right, borders), tone="muted"),
            Line(*box_outlines(left, framed_rows - 0.5, right, framed_rows + 0.5), 2, tone="focus"),
            Line(*box_outlines(framed_lefts, -0.5, framed_lefts + 1, bottom), 2, tone="focus"),
        ]
        headings.append(((left + right) / 2, -0.5, f"view {view + 1}"))
        if shows_names:
            missing_rows, missing_columns = np.nonzero(np.isnan(shades[cells]))
            marks.append(Points(left + 0.5 + missing_columns, missing_rows, size=3, hollow=True, tone="muted"))
            short_names = shortened_distinctly(data.row_names, 12)
            names += [(left - strip_width, row, short_names[item]) for row, item in enumerate(items)]
    heading_width = column_counts[shown_views].min() + gap
    heading_height = 0.16 * len(data)  # in rows
    marks += [
        labels_mark(headings, anchor="above", max_size=(0.95 * heading_width, 0.7 * heading_height)),
        labels_mark(names, anchor="left", max_size=(0.88 * (gap - strip_width), 0.98)),
    ]

    right_edge = max(len(ticks) - 0.5, headings[-1][0] + heading_width / 2)
    x_axis = Axis("column", (-0.5, right_edge), [(position, name) for position, name in enumerate(ticks) if name])
    y_axis = Axis("item, by cluster", (bottom, -0.5 - heading_height), [])
    caption = scene.caption
    if shows_names and np.isnan(shades).any():
        caption += "; ○ is missing"
    if hidden := np.count_nonzero(column_counts) - len(shown_views):
        caption += f"; {hidden} smaller views not shown"
    return Figure("The table, by view", x_axis, y_axis, marks, caption, names=data.row_names)


def dependence(scene: CrossCatScene) -> Figure:
    """Draw the posterior probability that each pair of columns is in the same view."""
    if scene.summary:
        same_view = scene.summary["dependence"]
    else:
        same_view = partitions.coassignment(scene.state.compiled.column_views[None])
    order = dendrogram_order(same_view)
    names = [scene.algorithm.data.columns[column].name for column in order]
    matrix = Matrix(same_view[np.ix_(order, order)], label="P(same view)")
    axes = named_axis("column", names), named_axis("column", names, downward=True)
    return Figure("Dependence", *axes, [matrix], summary_caption(scene))


def number_of_views(scene: CrossCatScene) -> Figure:
    """Draw the posterior distribution of the number of views."""
    return count_figure(scene, "views", len(scene.algorithm.component_ids(scene.state)))


def imputed_moments(scene: CrossCatScene) -> tuple[np.ndarray, np.ndarray]:
    """Return the predicted means and standard deviations of the missing cells.

    They come from the posterior draws if the run has results, and otherwise from the chain's current state.
    """
    if scene.summary:
        return scene.summary["imputed"], scene.summary["imputed_sd"]
    compiled_state = scene.state.compiled
    values = {name: np.array([value]) for name, value in scene.algorithm.values(scene.state).items()}
    means, sds = scene.algorithm.imputer.posterior_moments(
        compiled_state.column_views[None], compiled_state.row_partitions[None], values
    )
    return means, sds


def prediction_for_cell(
    algorithm: CrossCatSampler, index: int, means: np.ndarray, sds: np.ndarray
) -> tuple[np.ndarray, str]:
    """Return how to show a missing cell of the column with this index: three positions on a 0 to 1 scale, and a text.

    `means` and `sds` are what was imputed for the cell's row. In a continuous column, the positions are mean − sd, mean
    and mean + sd, relative to the column's range. In a categorical one, all three are the probability of the likeliest
    level or, if the levels are 0 and 1, of a 1.
    """
    data, imputer = algorithm.data, algorithm.imputer
    column = data.columns[index]
    headings = np.flatnonzero(np.equal(imputer.heading_columns, index))
    best = headings[means[headings].argmax()]
    mean, sd = means[best], sds[best]
    name = shortened(column.name, 14, data.column_names)
    if column.is_categorical:
        level = imputer.headings[best].removeprefix(column.name).removeprefix(" = ")  # empty for a column of 0s and 1s
        event = f"{name} = {shortened(level, 12, column.levels)}" if level else name
        return np.full(3, mean), f"P({event}) = {mean:.2f}"
    lowest, highest = np.nanmin(data.values[:, index]), np.nanmax(data.values[:, index])
    positions = (mean - lowest + np.array([-sd, 0, sd])) / ((highest - lowest) or 1)
    return positions, f"{name}: {as_text(float(mean))} ± {as_text(float(sd), 2)}"


def missing_cells(scene: CrossCatScene) -> Figure:
    """Draw the predictions for one page of missing cells, with a line for each. The page follows the row in view.

    A categorical cell has a bar for a level's probability. A continuous cell has its mean ± sd, placed within the range
    of its column.
    """
    data, imputer = scene.algorithm.data, scene.algorithm.imputer
    means, sds = imputed_moments(scene)
    all_missing = np.argwhere(np.isnan(data.values[:, imputer.columns]))
    in_view = min(int(np.searchsorted(all_missing[:, 0], scene.row_in_view)), len(all_missing) - 1)
    first = in_view // MISSING_CELLS_PER_PAGE * MISSING_CELLS_PER_PAGE
    rows, indices_among_imputed = all_missing[first : first + MISSING_CELLS_PER_PAGE].T
    columns = np.take(imputer.columns, indices_among_imputed)
    is_categorical = np.array([data.columns[column].is_categorical for column in columns], bool)
    is_continuous = ~is_categorical
    positions = np.zeros((len(rows), 3))
    texts = []
    for line, (row, column) in enumerate(zip(rows, columns, strict=True)):
        positions[line], text = prediction_for_cell(scene.algorithm, column, means[row], sds[row])
        texts.append(text)

    y = np.arange(len(rows))
    left, centre, right = positions.clip(0, 1).T
    bars = boxes(0, y - 0.42, right, y + 0.42)[is_categorical]
    interval_y = y[is_continuous]
    intervals = line_segments(left[is_continuous], interval_y, right[is_continuous], interval_y)
    has_both_kinds = is_categorical.any() and is_continuous.any()
    marks = [
        Shapes(bars, 0.3, False, tone="accent", label="chance" if has_both_kinds else ""),
        Line(*intervals, 1.5, label="mean ± sd" if is_continuous.any() else ""),
        Points(centre[is_continuous], interval_y, size=5),
        item_areas(rows, -TEXT_WIDTH, y - 0.5, 1, y + 0.5),
        Text(np.full(len(y), -TEXT_WIDTH), y, texts, "right", (0.95 * TEXT_WIDTH, 0.9)),
    ]
    caption = summary_caption(scene)
    if len(all_missing) > len(rows):
        caption += f"; {first + 1}–{first + len(rows)} of {len(all_missing):,}"
    x_title = "chance" if is_categorical.all() else "chance, or place in the column's range"
    x_axis = Axis(x_title, (-TEXT_WIDTH, 1.02), [(0, "0"), (0.5, "0.5"), (1, "1")])
    y_axis = named_axis("item", [data.row_names[row] for row in rows], True)
    return Figure("Missing cells", x_axis, y_axis, marks, caption, names=data.row_names)
