"""The relational model's matrices, sorted into blocks."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Text
from cogsim.figures.figure import shortened
from cogsim.models.structures.relational import InfiniteRelational
from cogsim.models.views import frames, grid, listed_axis, summary_caption

MOST_PANELS, MOST_RINGED = 8, 400


class Panel(NamedTuple):
    title: str
    relation: int
    rest: tuple[int, ...]  # its place on the axes after the first two


def panels_of(algorithm: InfiniteRelational, current: list[np.ndarray], index: int) -> Iterator[Panel]:
    """One of each cluster comes before a second of any."""
    relation = algorithm.schema.relations[index]
    places = np.indices(relation.cells.shape[2:]).reshape(len(relation.types) - 2, -1 if relation.types[2:] else 1).T
    blocks = [tuple(current[kind][at] for kind, at in zip(relation.types[2:], rest, strict=True)) for rest in places]
    turns, seen = [], dict[tuple[int, ...], int]()
    for block in blocks:
        turns.append(seen.setdefault(block, 0))
        seen[block] += 1
    for at in sorted(np.argsort(turns, kind="stable")[:MOST_PANELS], key=blocks.__getitem__):
        names = [algorithm.kinds[kind].names[place] for kind, place in zip(relation.types[2:], places[at], strict=True)]
        yield Panel(" ".join(names) or relation.source, index, tuple(places[at]))


def sorted_blocks(
    scene: Scene, title: str, indices: Sequence[int], cells_of: Callable[[int], np.ndarray], key: str, caption: str
) -> Figure:
    algorithm: InfiniteRelational = scene.algorithm
    current, relations = algorithm.current(scene.state), algorithm.schema.relations
    orders = [np.argsort(own, kind="stable") for own in current]
    panels = list(islice((p for index in indices for p in panels_of(algorithm, current, index)), MOST_PANELS))
    highest = max(float(np.nanmax(cells_of(index), initial=1)) for index in indices)
    column, row, columns, rows = grid(len(panels), 1.0, 1.5)
    marks, alone = list[Mark](), len(panels) == 1
    for panel, left, top in zip(panels, 1.15 * column, 1.25 * row, strict=False):
        down, across = relations[panel.relation].types[:2]
        part: Any = (*np.ix_(orders[down], orders[across]), *panel.rest)
        cells, gaps = cells_of(panel.relation)[part], np.isnan(relations[panel.relation].cells[part])
        edges = (-0.5, cells.shape[1] - 0.5, -0.5, len(cells) - 0.5) if alone else (left, left + 1, top, top + 1)
        items = orders[down] if down == 0 else None
        marks.append(Matrix(cells, limits=(0, highest), extent=edges, row_items=items, label=key))
        sides = [(kind, orders[kind], current[kind][orders[kind]]) for kind in (down, across)]
        marks += outlined(scene, sides, edges, 1.0 if alone else 0.3)
        y, x = np.nonzero(gaps)
        if not alone:
            marks.append(
                Text(np.array([left + 0.5]), np.array([top - 0.1]), [shortened(panel.title)], room=(1.1, 0.18))
            )
        elif 0 < len(x) <= MOST_RINGED:
            marks += [Points(x, y, size=6, tone="paper"), Points(x, y, size=4, hollow=True, label="missing")]
    down, across = relations[indices[0]].types[:2]
    if alone:
        x_axis, y_axis = (
            listed_axis(
                algorithm.kinds[kind].title, [algorithm.kinds[kind].names[at] for at in orders[kind]], turned, room
            )
            for kind, turned, room in ((across, False, 0.04 * len(orders[across])), (down, True, 0))
        )
        return Figure(title, x_axis, y_axis, marks, caption, names=algorithm.data.row_names)
    slices = sum(int(np.prod(relations[index].cells.shape[2:])) for index in indices)
    caption += f"; {len(panels)} of {slices:,} slices" * (slices > len(panels))
    axes = Axis("", (-0.08, 1.15 * columns - 0.1)), Axis("", (1.25 * rows - 0.2, -0.22))
    return Figure(title, *axes, marks, caption, square=True, names=algorithm.data.row_names)


def outlined(
    scene: Scene, axes: list[tuple[int, np.ndarray, np.ndarray]], edges: tuple[float, float, float, float], width: float
) -> Iterator[Mark]:
    """Lines between the blocks, the rows' colours, and frames round what the last decision concerned."""
    left, right, top, bottom = edges
    concerned = np.array(scene.decision.features if scene.decision else (), int)
    for across, (kind, order, ids) in enumerate(axes):
        borders = np.linspace(*((left, right) if across else (top, bottom)), len(ids) + 1)
        cuts, here = (
            borders[1:-1][np.diff(ids) != 0],
            np.flatnonzero(np.isin(order + scene.algorithm.bounds[kind], concerned)),
        )
        along, at = np.tile([*((top, bottom) if across else (left, right)), np.nan], len(cuts)), np.repeat(cuts, 3)
        x, y = (at, along) if across else (along, at)
        yield Line(x, y, width, tone="muted")
        box = (
            (borders[here], top, borders[here + 1], bottom)
            if across
            else (left, borders[here], right, borders[here + 1])
        )
        yield Line(*frames(*map(np.asarray, box)), 2, tone="focus")
        if kind == 0 and not across:
            strip = 0.04 * (right - left)
            yield Matrix(ids[:, None].astype(float), "ids", extent=(left - strip, left - strip / 4, top, bottom))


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
