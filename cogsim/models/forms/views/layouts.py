"""Laying out a fitted graph in the unit square, in the way that suits its form, with its objects' names."""

from textwrap import wrap
from typing import NamedTuple

import numpy as np

from cogsim.figures import Line, Mark, Text
from cogsim.figures.short_names import shortened
from cogsim.models.drawing import networks
from cogsim.models.drawing.networks import row_centres
from cogsim.models.forms.scoring import FittedGraph
from cogsim.models.forms.structural_forms import HierarchyForm, LatticeForm, StructuralForm, TreeForm

PANE_LINES = 18  # how many lines of text a pane has room for
PANE_LETTERS = 62  # how many letters fit across a pane
NO_BREAK = "\u00a0"
ARROW_SCALE = (0.7, 0.8)  # the horizontal and vertical scale of arrowheads
LENGTH_LABEL_SIZE = (0.065, 0.045)  # the width and height of the label that gives an edge's length
Names = list[list[str]]  # for each node, the names of its objects


class GraphLayout(NamedTuple):
    """Where a graph's nodes go in the unit square, with the lines and texts that draw its edges and objects' names."""

    positions: np.ndarray  # nodes × 2: each node's x and y
    marks: list[Mark]  # the first of these draws the edges
    label_positions: np.ndarray  # edges × 2: where each edge's length can be written
    label_room: tuple[float, float] = LENGTH_LABEL_SIZE  # the width and height that such a label may take


def layout_for_form(form: StructuralForm, fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out a graph as a lattice, a ring, a dendrogram, an outline or a single column, whichever suits it."""
    graph = fit.graph
    if isinstance(form, LatticeForm) and 1 < graph.rows < graph.nodes:
        return lattice_layout(fit, names)
    if isinstance(form, LatticeForm) and len(graph.edges) == graph.nodes:
        return ring_layout(fit, names)
    if isinstance(form, TreeForm) and graph.nodes > 2:
        return tree_layout(fit, names)
    if isinstance(form, HierarchyForm) and graph.nodes > 1:
        return outline_layout(fit, names)
    return column_layout(fit, names)


def wrap_names(names: list[str], all_names: tuple[str, ...], letters: int, lines: int) -> list[str]:
    """Wrap a list of names into at most `lines` lines of `letters` letters, ending in '+3' if three do not fit.

    A long name is shortened in a way that keeps it distinct from the rest of `all_names`.
    """
    words = [shortened(name, max(letters - 4, 9), all_names).replace(" ", NO_BREAK) for name in names]
    for kept in range(len(words), 0, -1):
        text = ", ".join(words[:kept])
        if kept < len(words):
            text += f"{NO_BREAK}+{len(words) - kept}"
        block = wrap(text, letters, break_long_words=False, break_on_hyphens=False)
        if len(block) <= lines:
            return block
    return []


def cluster_labels(
    positions: np.ndarray, names: Names, letters: int, lines: int, height: float, width: float, under: bool = False
) -> Text:
    """Return the text labels that list each node's objects in a block, level with the node or `under` it.

    A block has at most `lines` lines of `letters` letters, and fits in `height` and `width` on the unit square.
    """
    all_names = tuple(name for cluster in names for name in cluster)
    blocks = [wrap_names(cluster, all_names, letters, lines) for cluster in names]
    line_height = min(height / max([1, *map(len, blocks)]), 1.15 / 14)
    drops = []  # how far each line is below its node
    for block in blocks:
        first_line = 0.65 if under else (1 - len(block)) / 2
        drops.append((np.arange(len(block)) + first_line) * line_height)
    x, y = np.repeat(positions, list(map(len, blocks)), axis=0).T
    texts = [line for block in blocks for line in block]
    return Text(x, y - np.concatenate([[], *drops]), texts, "right", (width, 0.95 * line_height))


def labels_on_the_right(positions: np.ndarray, names: Names) -> Text:
    """Return text labels that list each cluster's objects to its right, for a layout with one row for each cluster."""
    rows = sum(map(bool, names))
    width = 0.95 - positions[:, 0].max()
    return cluster_labels(positions, names, int(PANE_LETTERS * width), max(1, PANE_LINES // rows), 0.95 / rows, width)


def column_layout(fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out the nodes from top to bottom in one column, placed so that the column and its names are centred."""
    graph = fit.graph
    longest = max(len(", ".join(cluster)) for cluster in names) / PANE_LETTERS
    positions = np.column_stack([np.full(graph.nodes, max(0.12, 0.45 - longest / 2)), row_centres(graph.nodes)])
    marks = [
        *networks.edge_marks(positions, graph.edges, fit.directed, ARROW_SCALE),
        labels_on_the_right(positions, names),
    ]
    return GraphLayout(
        positions, marks, positions[graph.edges].mean(1) - (0.05, 0), (LENGTH_LABEL_SIZE[0], 0.9 / graph.nodes)
    )


def tree_layout(fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out a tree as a dendrogram, with its centre on the left and a row for each leaf."""
    rows = fit.graph.clusters
    positions = networks.in_unit_square(networks.dendrogram_layout(fit.graph.edges, fit.graph.nodes))
    scale = 0.36, 1 - 1 / rows
    offset = 0.02, 0.5 / rows
    return elbow_layout(fit, names, positions * scale + offset)


def outline_layout(fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out a hierarchy as an outline, each node indented under its parent. If undirected, its centre is first."""
    graph = fit.graph
    distances = networks.path_lengths(graph.edges, graph.nodes)
    root = 0 if fit.directed else int(distances.max(1).argmin())
    depths = distances[root]
    positions = np.column_stack([0.02 + depths * min(0.1, 0.5 / depths.max()), np.zeros(graph.nodes)])
    positions[list(networks.depth_first_parents(graph.neighbours, root)), 1] = row_centres(graph.nodes)
    return elbow_layout(fit, names, positions)


def elbow_layout(fit: FittedGraph, names: Names, positions: np.ndarray) -> GraphLayout:
    """Return the layout of a tree at these positions, whose edges go up or down from the parent and then right."""
    ends = positions[fit.graph.edges]
    left_end_first = np.where(ends[:, :1, :1] < ends[:, 1:, :1], ends, ends[:, ::-1])
    (parent_x, parent_y), (child_x, child_y) = left_end_first.transpose(1, 2, 0)
    x = np.ravel([parent_x, parent_x, child_x, parent_x * np.nan], "F")  # NaN breaks the line between edges
    y = np.ravel([parent_y, child_y, child_y, parent_y], "F")
    room = (
        min(LENGTH_LABEL_SIZE[0], 0.9 * (child_x - parent_x).min()),
        min(LENGTH_LABEL_SIZE[1], 0.5 / fit.graph.clusters),
    )
    label_positions = np.column_stack([parent_x + room[0] / 2 + 0.008, child_y + 0.7 * room[1]])
    return GraphLayout(
        positions, [Line(x, y, 1.3, tone="muted"), labels_on_the_right(positions, names)], label_positions, room
    )


def ring_layout(fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out the nodes round an ellipse, with the objects' names outside it on the left and right."""
    positions = networks.circle_layout(len(names)) * (0.3, 1) + (0.5, 0)
    rows = (len(names) + 1) // 2
    text = cluster_labels(positions, names, 20, max(1, PANE_LINES // rows), 0.95 / rows, 0.32)
    marks = networks.edge_marks(positions, fit.graph.edges, fit.directed, ARROW_SCALE)
    text_positions = np.column_stack([text.x, text.y])
    marks += networks.left_and_right_labels(
        text_positions, np.array(text.texts, object), text.x < 0.5, text.max_size or (0, 0)
    )
    starts, ends = positions[fit.graph.edges].transpose(1, 0, 2)
    middles = (starts + ends) / 2
    is_steep = np.abs(ends - starts).argmax(1)[:, None] == 1
    # A steep edge's length is written inside the ring, and a flat edge's above or below the ring.
    offsets = np.sign(middles - 0.5) * np.where(is_steep, (-0.045, 0), (0, 0.035))
    return GraphLayout(
        positions, marks, middles + offsets, (LENGTH_LABEL_SIZE[0], min(LENGTH_LABEL_SIZE[1], 0.6 / rows))
    )


def lattice_layout(fit: FittedGraph, names: Names) -> GraphLayout:
    """Lay out a grid or a cylinder in rows and columns, with its longer side running down the page.

    An edge that closes one of a cylinder's rings is drawn as two dashed stubs, on opposite sides of the lattice.
    """
    graph = fit.graph
    cells = np.column_stack(np.divmod(np.arange(graph.nodes), graph.nodes // graph.rows))
    if graph.rows**2 > graph.nodes:
        cells = cells[:, ::-1]
    sides = cells.max(0) + 1  # the numbers of cells across and down
    positions = np.add(cells, (0.08, 0.2)) / sides * (0.94, -1) + (0.07, 1)
    steps = np.abs(np.diff(cells[graph.edges], axis=1))[:, 0]  # how many cells each edge spans, across and down
    label_positions = positions[graph.edges].mean(1)
    closes_ring = steps.sum(1) > 1
    marks = networks.edge_marks(positions, graph.edges[~closes_ring], False)
    for edge in np.flatnonzero(closes_ring):
        first, second = positions[np.sort(graph.edges[edge])]
        stub = np.sign(first - second) * np.minimum(0.6 / sides, 0.5)
        stubs = np.array([first, first + stub, stub * np.nan, second, second - stub])
        marks.append(networks.line_through(stubs, dashed=True, tone="muted"))
        label_positions[edge] = second - 0.7 * stub
    lines = max(1, PANE_LINES // sides[1] - 1)
    letters = int(54 / sides[0])
    row_height = 1 / sides[1]
    marks.append(
        cluster_labels(positions - (0.01, 0), names, letters, lines, 0.75 * row_height, 0.75 / sides[0], under=True)
    )
    room = min(LENGTH_LABEL_SIZE[0], 0.2 / sides[0]), min(LENGTH_LABEL_SIZE[1], 0.2 * row_height)
    offsets = np.where(steps[:, :1] > 0, (0, 0.7 * room[1]), (-0.6 * room[0], 0))
    return GraphLayout(positions, marks, label_positions + offsets, room)
