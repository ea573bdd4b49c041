"""The relational model's graph of clusters."""

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Shapes, Text, Tone
from cogsim.figures.marks import discs
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.strips_and_labels import labels_mark
from cogsim.models.structures.irm_sampler import InfiniteRelational
from cogsim.models.structures.views.irm import block_means

MOST_NODES, MOST_LAYERS, MOST_LABELLED = 16, 4, 6
LETTERS = 18  # of the names beside a cluster


def some_of(algorithm: InfiniteRelational, kind: int, members: np.ndarray) -> str:
    names = [algorithm.kinds[kind].names[at] for at in np.flatnonzero(members)]
    named = names[: 2 if len("".join(names[:2])) <= LETTERS else 1]  # one in full, rather than two cut short
    shown = ", ".join(shortened(name, LETTERS, algorithm.kinds[kind].names) for name in named)
    return shown if names == named else f"{shown} +{len(names) - len(named)}"


def graph(scene: Scene) -> Figure:
    """Clusters, joined where their block is dense. Any further axes' densest clusters each have a colour of edge."""
    algorithm: InfiniteRelational = scene.algorithm
    relation, current = algorithm.schema.relations[0], algorithm.current(scene.state)
    down, across, *rest = relation.types
    sizes = [np.bincount(own) for own in current]
    ids = [np.sort(indices_of_largest(own, MOST_NODES)) for own in sizes]
    radius = min(0.17, 0.95 / max(len(ids[down]), len(ids[across])))
    sides = {down: None} if down == across else {down: 0, across: 1}
    places = {kind: laid_out(len(ids[kind]), side) for kind, side in sides.items()}
    means = block_means(scene)[1][np.ix_(*(ids[kind] for kind in relation.types))]
    layers = np.moveaxis(means.reshape(*means.shape[:2], -1), 2, 0)
    least = 0.5 if relation.binary and means.max() > 0.5 else float(f"{means.max() / 2:.2g}")
    dense = np.sort(np.argsort(-(layers >= least).sum((1, 2)), kind="stable")[:MOST_LAYERS])
    marks, numbers, names = list[Mark](), [], []
    for lane, layer in enumerate(dense.tolist()):
        within = zip(rest, np.unravel_index(layer, means.shape[2:]) if rest else (), strict=True)
        label = "; ".join(some_of(algorithm, kind, current[kind] == ids[kind][at]) for kind, at in within)
        tone: Tone = "muted" if not rest else lane if rest[1:] else int(ids[rest[0]][layer])
        pairs = np.argwhere(layers[layer] >= least)
        for number, (first, second) in enumerate(pairs):
            mean, ends = layers[layer, first, second], (places[down][first], places[across][second])
            path, head, middle = route(*ends, radius, lane, down == across)
            line = Line(path[:, 0], path[:, 1], 2 * mean / means.max(), tone=tone, label="" if number else label)
            marks += [line, Shapes(head, tone=tone)]
            if len(pairs) <= MOST_LABELLED and down == across and not rest:
                marks.append(Text(middle[:1], middle[1:], [f"{mean:.2g}"], max_size=(0.4, 0.13), has_background=True))
    for kind, spots in places.items():
        for k, (x, y) in zip(ids[kind].tolist(), spots, strict=True):
            disc, coloured = discs(np.array([x]), np.array([y]), radius), kind == algorithm.coloured and not rest[1:]
            marks += [Shapes(disc, tone="paper"), Shapes(disc, 0.45, tone=k if coloured else "faint")]
            numbers.append((x, y, str(k + 1)))
            names.append((x + np.sign(x + 1e-9) * (radius + 0.72), y, some_of(algorithm, kind, current[kind] == k)))
    marks += [
        labels_mark(numbers, max_size=(max(2 * radius, 0.22), max(1.6 * radius, 0.15))),
        labels_mark(names, max_size=(1.4, max(1.8 * radius, 0.15))),
    ]
    some = len(layers) > len(dense) or any(len(ids[k]) < np.count_nonzero(sizes[k]) for k in relation.types)
    caption = f"{scene.caption}; {'P(link)' if relation.binary else 'expected count'} ≥ {least:g}" + "; in part" * some
    return Figure("Graph of clusters", Axis("", (-2.6, 2.6)), Axis("", (-1.4, 1.4)), marks, caption, square=True)


def laid_out(count: int, side: int | None) -> np.ndarray:
    """On a circle or, for one of two types, down a side."""
    steps = (np.arange(count) + 0.5) / count
    if side is None:
        angles = 2 * np.pi * (steps + 0.25 / count * (count % 2))  # none at the very top, where it has no side
        return np.column_stack([np.sin(angles), np.cos(angles)])
    return np.column_stack([np.full(count, 2.0 * side - 1), 1.25 - 2.5 * steps])


def route(start: np.ndarray, end: np.ndarray, radius: float, lane: int, directed: bool) -> tuple[np.ndarray, ...]:
    """An edge's path, its arrowhead if any, and a place for its label."""
    if np.array_equal(start, end):
        outward = np.array([0, np.sign(start[1] + 1e-9) * radius])
        centre = start + 1.2 * outward
        path = discs(centre[:1], centre[1:], (0.7 + 0.1 * lane) * radius)[0, [*range(32), 0]]
        return path, np.empty((0, 3, 2)), start + 2.6 * outward
    along = (end - start) / np.hypot(*(end - start))
    aside = np.array([along[1], -along[0]])
    path = np.array([start + radius * along, end - radius * along]) + (0.3 * directed + 0.15 * lane) * radius * aside
    head = np.vstack([path[1:], path[1] - 0.75 * radius * along + np.outer((-0.3, 0.3), radius * aside)])
    return path, head[None][: int(directed)], 0.7 * path[0] + 0.3 * path[1]
