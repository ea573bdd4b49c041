"""The infinite relational model's views of its relations, as matrices whose rows and columns are sorted by cluster.

A relation with three axes or more is drawn as slices: one matrix for each entity on its later axes.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.shared_views import best_grid, box_outlines, line_segments, named_axis, summary_caption
from cogsim.models.drawing.strips_and_labels import cluster_strip, labels_mark
from cogsim.models.structures.irm_sampler import ChainState, IRMSampler

IRMScene = Scene[IRMSampler, ChainState]
Edges = tuple[float, float, float, float]  # left, right, top, bottom

MAX_PANELS = 8
MAX_RINGED_CELLS = 400  # missing cells are marked with rings only if there are no more than this
# These three lengths are in units of a panel's side.
PANEL_SPACING_X = 1.15  # from one panel to the next, horizontally
PANEL_SPACING_Y = 1.3  # from one panel to the next, vertically
STRIP_WIDTH = 0.04  # the width of the strip of colour that shows the rows' clusters


class RelationPanel(NamedTuple):
    """One matrix to be drawn: a whole relation that has two axes, or one slice of a relation that has more."""

    title: str
    relation: int  # the relation's index in the schema
    slice_entities: tuple[int, ...]  # the slice's entity on each axis after the first two
    clusters: tuple[int, ...]  # the clusters of those entities


def decided_entities(scene: IRMScene, type_index: int) -> np.ndarray:
    """Return the entities of this type that the sampler's last step was about, as indices within the type."""
    start, end = scene.algorithm.type_starts[type_index : type_index + 2]
    entities = scene.decision.features if scene.decision else ()
    return np.array([entity - start for entity in entities if start <= entity < end], int)


def choose_panels(algorithm: IRMSampler, partitions: list[np.ndarray], index: int) -> list[RelationPanel]:
    """Choose which slices to draw of the relation with this index, and return them sorted by cluster.

    A slice is the matrix for one entity on each axis after the second. If the user has named any slices, only those are
    candidates. Where there are too many, every cluster gets one slice before any gets a second. `partitions` has the
    current partition of each type.
    """
    relation = algorithm.schema.relations[index]
    every: list[RelationPanel] = []
    requested: list[RelationPanel] = []
    for slice_index in np.ndindex(relation.cells.shape[2:]):
        typed_entities = list(zip(relation.types[2:], slice_index, strict=True))
        names = [algorithm.entity_types[type_index].names[entity] for type_index, entity in typed_entities]
        clusters = tuple(partitions[type_index][entity] for type_index, entity in typed_entities)
        every.append(RelationPanel(" ".join(names) or relation.source, index, slice_index, clusters))
        if algorithm.requested_slices.intersection(map(str.casefold, names)):
            requested.append(every[-1])
    rank_in_cluster = defaultdict[tuple[int, ...], Iterator[int]](count)
    chosen = sorted(requested or every, key=lambda panel: next(rank_in_cluster[panel.clusters]))[:MAX_PANELS]
    return sorted(chosen, key=lambda panel: panel.clusters)


def sorted_relations_figure(
    scene: IRMScene, title: str, indices: Sequence[int], cells_of: Callable[[int], np.ndarray], key: str, caption: str
) -> Figure:
    """Draw the relations with these indices, with their rows and columns sorted by cluster.

    A single matrix has its rows and columns named, and several slices or relations are laid out in a grid. `cells_of`
    takes a relation's index and returns the values to draw for it. `key` is the label of the colour scale.
    """
    algorithm = scene.algorithm
    relations, entity_types = algorithm.schema.relations, algorithm.entity_types
    partitions = algorithm.current_partitions(scene.state)
    orders = [np.argsort(partition, kind="stable") for partition in partitions]
    panels = [panel for index in indices for panel in choose_panels(algorithm, partitions, index)][:MAX_PANELS]
    highest = max(float(np.nanmax(cells_of(index), initial=1)) for index in indices)
    slices = sum(math.prod(relations[index].cells.shape[2:]) for index in indices)
    if slices > len(panels):
        caption += f"; {panels[0].title}" if len(panels) == 1 else f"; {len(panels)} of {slices:,} slices"

    def sorted_slice(panel: RelationPanel, cells: np.ndarray) -> np.ndarray:
        row_type, column_type = relations[panel.relation].types[:2]
        return np.asarray(cells[*np.ix_(orders[row_type], orders[column_type]), *panel.slice_entities])

    def panel_marks(panel: RelationPanel, edges: Edges, line_width: float) -> list[Mark]:
        row_type, column_type = relations[panel.relation].types[:2]
        cells = sorted_slice(panel, cells_of(panel.relation))
        items = orders[row_type] if row_type == 0 else None
        matrix = Matrix(cells, limits=(0, highest), extent=edges, row_items=items, label=key)
        return [matrix, *block_outlines(scene, partitions, row_type, column_type, edges, line_width)]

    first = relations[indices[0]]
    row_type, column_type = first.types[:2]
    if first.is_list:
        y_title, x_title = first.axes[0].title, first.axes[1].title
    else:
        y_title, x_title = entity_types[row_type].title, entity_types[column_type].title

    if len(panels) == 1:
        rows = [entity_types[row_type].names[entity] for entity in orders[row_type]]
        columns = [entity_types[column_type].names[entity] for entity in orders[column_type]]
        marks = panel_marks(panels[0], (-0.5, len(columns) - 0.5, -0.5, len(rows) - 0.5), 1.0)
        marks += missing_cell_rings(sorted_slice(panels[0], first.cells))
        x_axis = named_axis(x_title, columns, before=STRIP_WIDTH * len(columns))
        y_axis = named_axis(y_title, rows, downward=True)
        return Figure(title, x_axis, y_axis, marks, caption, names=algorithm.data.row_names)

    grid_column, grid_row, grid_width, grid_height = best_grid(len(panels), 1.0, 1.5)
    marks = []
    headings = []
    for panel, left, top in zip(panels, PANEL_SPACING_X * grid_column, PANEL_SPACING_Y * grid_row, strict=False):
        marks += panel_marks(panel, (left, left + 1, top, top + 1), 0.4)
        headings.append((left + 0.5, top - 0.16, shortened(panel.title, 13, [each.title for each in panels])))
        if relations[panel.relation].types[2:] == (algorithm.coloured_type,):
            marks += slice_cluster_marks(scene, panel, left, top)
    marks.append(labels_mark(headings, max_size=(1.1, 0.18)))
    if len({relations[index].types[:2] for index in indices}) > 1:  # no pair of titles would suit all the panels
        x_title = y_title = ""
    x_axis = Axis(x_title, (-0.08, PANEL_SPACING_X * grid_width - 0.1), [])
    y_axis = Axis(y_title, (PANEL_SPACING_Y * grid_height - 0.25, -0.28), [])
    return Figure(title, x_axis, y_axis, marks, caption, square=True, names=algorithm.data.row_names)


def missing_cell_rings(cells: np.ndarray) -> list[Mark]:
    """Return the rings to draw on the missing cells of a matrix, or none if there are too many."""
    y, x = np.nonzero(np.isnan(cells))
    if not 0 < len(x) <= MAX_RINGED_CELLS:
        return []
    return [Points(x, y, size=6, tone="paper"), Points(x, y, size=4, hollow=True, label="missing")]


def slice_cluster_marks(scene: IRMScene, panel: RelationPanel, left: float, top: float) -> Iterator[Mark]:
    """Yield a bar to draw above one slice of a relation, which is the matrix for one entity on its third axis.

    The bar has the colour of that entity's cluster. If the sampler's last step was about the entity, a frame follows.
    """
    yield Shapes(boxes(left, top - 0.06, left + 1, top - 0.015), edge=False, tone=int(panel.clusters[0]))
    if panel.slice_entities[0] in decided_entities(scene, scene.algorithm.coloured_type):
        yield Line(*box_outlines(left, top, left + 1, top + 1), 2, tone="focus")


def block_outlines(
    scene: IRMScene, partitions: list[np.ndarray], row_type: int, column_type: int, edges: Edges, line_width: float
) -> Iterator[Mark]:
    """Yield the lines and shapes to draw over a matrix that is sorted by cluster and lies within `edges`.

    They are lines between the blocks, frames round the rows or columns that the sampler's last step was about and, if
    the rows' clusters have colours, a strip of those.
    """
    left, right, top, bottom = edges

    def positions_along(type_index: int, start: float, end: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return where on an axis one cluster meets the next, and the starts and ends of the rows or columns to frame.

        The framed ones are the entities that the sampler's last step was about.
        """
        partition = partitions[type_index]
        order = np.argsort(partition, kind="stable")
        borders = np.linspace(start, end, len(partition) + 1)
        framed = np.flatnonzero(np.isin(order, decided_entities(scene, type_index)))
        return borders[1:-1][np.diff(partition[order]) != 0], borders[framed], borders[framed + 1]

    y, frame_tops, frame_bottoms = positions_along(row_type, top, bottom)
    x, frame_lefts, frame_rights = positions_along(column_type, left, right)
    yield Line(*line_segments(left, y, right, y), line_width, tone="muted")
    yield Line(*line_segments(x, top, x, bottom), line_width, tone="muted")
    yield Line(*box_outlines(left, frame_tops, right, frame_bottoms), 2 * line_width, tone="focus")
    yield Line(*box_outlines(frame_lefts, top, frame_rights, bottom), 2 * line_width, tone="focus")
    if row_type == scene.algorithm.coloured_type:
        yield cluster_strip(np.sort(partitions[row_type]), left, STRIP_WIDTH * (right - left), top, bottom)


def observed_cells_figure(scene: IRMScene, title: str, indices: Sequence[int]) -> Figure:
    """Draw the observed cells of the relations with these indices, sorted into the current blocks."""
    relations = scene.algorithm.schema.relations
    key = "link" if all(relations[index].binary for index in indices) else "count"
    return sorted_relations_figure(scene, title, indices, lambda index: relations[index].cells, key, scene.caption)


def blocks(scene: IRMScene) -> Figure:
    """Draw the first relation, sorted into the current blocks."""
    return observed_cells_figure(scene, "Blocks", [0])


def further_relations(scene: IRMScene) -> Figure:
    """Draw the relations after the first, sorted into the current blocks."""
    return observed_cells_figure(scene, "Further relations", range(1, len(scene.algorithm.schema.relations)))


def block_means(scene: IRMScene) -> tuple[np.ndarray, np.ndarray]:
    """Return the block of each cell of the first relation, and each block's posterior mean, in the current state.

    The means have an axis of clusters for each axis of the relation, and a cell's block is a flat index into them.
    """
    algorithm = scene.algorithm
    values = algorithm.values(scene.state)
    assignment = np.concatenate(algorithm.current_partitions(scene.state))[None]
    beta, shape = np.array(values["beta"]), np.array(values["shape"])
    cell_blocks, numerator, denominator = algorithm.block_posterior(0, assignment, beta, shape)
    return cell_blocks[0], (numerator / denominator)[0]


def predicted_links(scene: IRMScene) -> Figure:
    """Draw the predicted probability of a link, or the expected count, in each cell of the first relation."""
    relation = scene.algorithm.schema.relations[0]
    if scene.summary:
        predicted = scene.summary["predictions"].reshape(relation.cells.shape)
    else:
        cell_blocks, means = block_means(scene)
        predicted = means.ravel()[cell_blocks]
    key = "P(link)" if relation.binary else "expected count"
    return sorted_relations_figure(scene, "Predicted links", [0], lambda _: predicted, key, summary_caption(scene))
