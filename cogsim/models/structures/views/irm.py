"""The relational model's matrices, sorted into blocks."""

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
from cogsim.models.structures.irm_sampler import InfiniteRelational

MOST_PANELS, MOST_RINGED = 8, 400
ACROSS, DOWN, STRIP = 1.15, 1.3, 0.04  # from one panel to the next, and the width of a strip of colour, in panels
Edges = tuple[float, float, float, float]  # left, right, top, bottom


class Panel(NamedTuple):
    title: str
    relation: int
    rest: tuple[int, ...]  # its place on the axes after the first two
    clusters: tuple[int, ...]  # on those axes


def concerned(scene: Scene, kind: int) -> np.ndarray:
    """The things of this type that the last decision was about."""
    start, end = scene.algorithm.bounds[kind : kind + 2]
    return np.array(
        [at - start for at in (scene.decision.features if scene.decision else ()) if start <= at < end], int
    )


def panels_of(algorithm: InfiniteRelational, current: list[np.ndarray], index: int) -> list[Panel]:
    """Those that were asked for by name, if any. One of each cluster comes before a second of any."""
    relation, every, asked = algorithm.schema.relations[index], list[Panel](), list[Panel]()
    for rest in np.ndindex(relation.cells.shape[2:]):
        places = list(zip(relation.types[2:], rest, strict=True))
        names = [algorithm.kinds[kind].names[at] for kind, at in places]
        every.append(Panel(" ".join(names) or relation.source, index, rest, tuple(current[k][at] for k, at in places)))
        if algorithm.slices.intersection(map(str.casefold, names)):
            asked.append(every[-1])
    turns = defaultdict[tuple[int, ...], Iterator[int]](count)
    first = sorted(asked or every, key=lambda panel: next(turns[panel.clusters]))[:MOST_PANELS]
    return sorted(first, key=lambda panel: panel.clusters)


def sorted_blocks(
    scene: Scene, title: str, indices: Sequence[int], cells_of: Callable[[int], np.ndarray], key: str, caption: str
) -> Figure:
    """One matrix with its names, or several slices or relations side by side."""
    algorithm: InfiniteRelational = scene.algorithm
    current, relations, kinds = algorithm.current(scene.state), algorithm.schema.relations, algorithm.kinds
    orders = [np.argsort(own, kind="stable") for own in current]
    panels = [panel for index in indices for panel in panels_of(algorithm, current, index)][:MOST_PANELS]
    highest = max(float(np.nanmax(cells_of(index), initial=1)) for index in indices)
    slices = sum(math.prod(relations[index].cells.shape[2:]) for index in indices)
    if slices > len(panels):
        caption += f"; {panels[0].title}" if len(panels) == 1 else f"; {len(panels)} of {slices:,} slices"

    def cut(panel: Panel, cells: np.ndarray) -> np.ndarray:
        down, across = relations[panel.relation].types[:2]
        return np.asarray(cells[*np.ix_(orders[down], orders[across]), *panel.rest])

    def drawn(panel: Panel, edges: Edges, width: float) -> list[Mark]:
        down, across = relations[panel.relation].types[:2]
        cells, items = cut(panel, cells_of(panel.relation)), orders[down] if down == 0 else None
        matrix = Matrix(cells, limits=(0, highest), extent=edges, row_items=items, label=key)
        return [matrix, *outlined(scene, current, down, across, edges, width)]

    first = relations[indices[0]]
    down, across = first.types[:2]
    side, foot = (first.axes[at].title if first.is_list else kinds[first.types[at]].title for at in (0, 1))
    if len(panels) == 1:
        rows, columns = ([kinds[kind].names[at] for at in orders[kind]] for kind in (down, across))
        marks = drawn(panels[0], (-0.5, len(columns) - 0.5, -0.5, len(rows) - 0.5), 1.0)
        y, x = np.nonzero(np.isnan(cut(panels[0], first.cells)))
        if 0 < len(x) <= MOST_RINGED:
            marks += [Points(x, y, size=6, tone="paper"), Points(x, y, size=4, hollow=True, label="missing")]
        x_axis = named_axis(foot, columns, before=STRIP * len(columns))
        y_axis = named_axis(side, rows, downward=True)
        return Figure(title, x_axis, y_axis, marks, caption, names=algorithm.data.row_names)

    column, row, wide, high = best_grid(len(panels), 1.0, 1.5)
    marks, headings = [], []
    for panel, left, top in zip(panels, ACROSS * column, DOWN * row, strict=False):
        marks += drawn(panel, (left, left + 1, top, top + 1), 0.4)
        headings.append((left + 0.5, top - 0.16, shortened(panel.title, 13, [each.title for each in panels])))
        if relations[panel.relation].types[2:] == (algorithm.coloured,):
            deciding = panel.rest[0] in concerned(scene, algorithm.coloured)
            marks.append(
                Shapes(boxes(left, top - 0.06, left + 1, top - 0.015), edge=False, tone=int(panel.clusters[0]))
            )
            marks += [Line(*box_outlines(left, top, left + 1, top + 1), 2, tone="focus")] if deciding else []
    alike = len({relations[index].types[:2] for index in indices}) == 1
    x_axis = Axis(foot if alike else "", (-0.08, ACROSS * wide - 0.1), [])
    y_axis = Axis(side if alike else "", (DOWN * high - 0.25, -0.28), [])
    marks.append(labels_mark(headings, max_size=(1.1, 0.18)))
    return Figure(title, x_axis, y_axis, marks, caption, square=True, names=algorithm.data.row_names)


def outlined(
    scene: Scene, current: list[np.ndarray], down: int, across: int, edges: Edges, width: float
) -> Iterator[Mark]:
    """Lines between the blocks, frames round what the last decision concerned, and the rows' colours."""
    left, right, top, bottom = edges

    def along(kind: int, start: float, end: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where one cluster meets the next, and the two sides of each line that is to be framed."""
        order, borders = np.argsort(current[kind], kind="stable"), np.linspace(start, end, len(current[kind]) + 1)
        framed = np.flatnonzero(np.isin(order, concerned(scene, kind)))
        return borders[1:-1][np.diff(current[kind][order]) != 0], borders[framed], borders[framed + 1]

    (y, above, below), (x, before, after) = along(down, top, bottom), along(across, left, right)
    yield Line(*line_segments(left, y, right, y), width, tone="muted")
    yield Line(*line_segments(x, top, x, bottom), width, tone="muted")
    yield Line(*box_outlines(left, above, right, below), 2 * width, tone="focus")
    yield Line(*box_outlines(before, top, after, bottom), 2 * width, tone="focus")
    if down == scene.algorithm.coloured:
        yield cluster_strip(np.sort(current[down]), left, STRIP * (right - left), top, bottom)


def observed(scene: Scene, title: str, indices: Sequence[int]) -> Figure:
    relations = scene.algorithm.schema.relations
    key = "link" if all(relations[index].binary for index in indices) else "count"
    return sorted_blocks(scene, title, indices, lambda index: relations[index].cells, key, scene.caption)


def blocks(scene: Scene) -> Figure:
    return observed(scene, "Blocks", [0])


def further(scene: Scene) -> Figure:
    return observed(scene, "Further relations", range(1, len(scene.algorithm.schema.relations)))


def block_means(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Of the first relation in the current sample: each cell's block, and each block's posterior mean."""
    algorithm, values = scene.algorithm, scene.algorithm.values(scene.state)
    whole, prior = (
        np.concatenate(algorithm.current(scene.state))[None],
        (np.array(values[n]) for n in ("beta", "shape")),
    )
    blocks, above, below = algorithm.block_posterior(0, whole, *prior)
    return blocks[0], (above / below)[0]


def links(scene: Scene) -> Figure:
    relation = scene.algorithm.schema.relations[0]
    if scene.summary:
        predicted = scene.summary["predictions"].reshape(relation.cells.shape)
    else:
        blocks, means = block_means(scene)
        predicted = means.ravel()[blocks]
    key = "P(link)" if relation.binary else "expected count"
    return sorted_blocks(scene, "Predicted links", [0], lambda _: predicted, key, summary_caption(scene))
