"""The relational model's graph of clusters."""

import numpy as np

from cogsim.analysis.partitions import largest
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Shapes, Text, Tone
from cogsim.figures.figure import shortened
from cogsim.figures.marks import discs
from cogsim.models.structures.relation_views import block_means
from cogsim.models.structures.relational import InfiniteRelational

MOST_NODES, MOST_LAYERS, MOST_LABELLED = 16, 4, 6


def some_of(algorithm: InfiniteRelational, kind: int, members: np.ndarray) -> str:
    names = [algorithm.kinds[kind].names[at] for at in np.flatnonzero(members)]
    return ", ".join(shortened(name, 11) for name in names[:2]) + f" +{len(names) - 2}" * (len(names) > 2)


def graph(scene: Scene) -> Figure:
    """Clusters, joined where their block is dense. Any further axes' densest clusters each have a colour of edge."""
    algorithm: InfiniteRelational = scene.algorithm
    relation, current = algorithm.schema.relations[0], algorithm.current(scene.state)
    (down, across, *rest), marks = relation.types, list[Mark]()
    sizes = [np.bincount(own) for own in current]
    ids = [np.sort(largest(own, MOST_NODES)) for own in sizes]
    radius, places = min(0.17, 0.95 / max(len(ids[down]), len(ids[across]))), {}
    for side, kind in enumerate(dict.fromkeys((down, across))):
        places[kind] = laid_out(len(ids[kind]), None if down == across else side)
        for k, spot in zip(ids[kind].tolist(), places[kind], strict=True):
            x, y = spot[:, None]
            outward, text = x + np.sign(x + 1e-9) * (radius + 0.72), some_of(algorithm, kind, current[kind] == k)
            marks += [
                Shapes(discs(x, y, radius), 0.45, tone=k if kind == 0 and not rest else "faint"),
                Text(x, y, [str(k + 1)], room=(max(2 * radius, 0.22), max(1.6 * radius, 0.15))),
                Text(outward, y, [text], room=(1.3, max(1.8 * radius, 0.15))),
            ]
    means = block_means(scene)[1][np.ix_(*(ids[kind] for kind in relation.types))]
    layers = np.moveaxis(means.reshape(*means.shape[:2], -1), 2, 0)
    least = 0.5 if relation.binary and means.max() > 0.5 else float(f"{means.max() / 2:.2g}")
    dense = np.sort(np.argsort(-(layers >= least).sum((1, 2)), kind="stable")[:MOST_LAYERS])
    unseen = np.full(2, np.nan)  # a line for the legend alone
    for lane, layer in enumerate(dense.tolist()):
        within = zip(rest, np.unravel_index(layer, means.shape[2:]) if rest else (), strict=True)
        label = "; ".join(some_of(algorithm, kind, current[kind] == ids[kind][at]) for kind, at in within)
        tone: Tone = lane if rest else "muted"
        pairs = np.argwhere(layers[layer] >= least)
        for first, second in pairs:
            mean, ends = layers[layer, first, second], (places[down][first], places[across][second])
            path, head, middle = route(*ends, radius, lane, down == across)
            marks[:0] = [Line(path[:, 0], path[:, 1], 2 * mean / means.max(), tone=tone), Shapes(head, tone=tone)]
            if len(pairs) <= MOST_LABELLED and down == across and not rest:
                marks.append(Text(middle[:1], middle[1:], [f"{mean:.2g}"], room=(0.4, 0.13), backed=True))
        marks.append(Line(unseen, unseen, 2, tone=tone, label=label * bool(len(pairs))))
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
        return path, np.empty((0, 3, 2)), start + 2.3 * outward
    along = (end - start) / np.hypot(*(end - start))
    aside = np.array([along[1], -along[0]])
    path = np.array([start + radius * along, end - radius * along]) + (0.3 * directed + 0.15 * lane) * radius * aside
    head = np.vstack([path[1:], path[1] - 0.75 * radius * along + np.outer((-0.3, 0.3), radius * aside)])
    return path, head[None][: int(directed)], 0.7 * path[0] + 0.3 * path[1]
