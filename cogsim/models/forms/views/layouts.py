"""Each form's graph, laid out to suit it in a unit square, with its clusters' names."""

from textwrap import wrap
from typing import NamedTuple

import numpy as np

from cogsim.figures import Line, Mark, Text
from cogsim.figures.short_names import shortened
from cogsim.models.drawing import networks
from cogsim.models.drawing.networks import down_the_page
from cogsim.models.forms.evidence import Fit
from cogsim.models.forms.shapes import Form, Hierarchy, Lattice, Tree

LINES, LETTERS = 18, 62  # of type that a pane has room for
NO_BREAK = "\u00a0"
ARROWS = (0.7, 0.8)  # their scale
NUMBER = (0.065, 0.045)  # the width and height of one beside an edge
Names = list[list[str]]  # of each node's objects


class Layout(NamedTuple):
    places: np.ndarray  # of the nodes
    marks: list[Mark]  # the first is the edges
    beside: np.ndarray  # a place for each edge's length
    room: tuple[float, float] = NUMBER  # that it has there


def laid_out(form: Form, fit: Fit, names: Names) -> Layout:
    shape = fit.shape
    if isinstance(form, Lattice) and 1 < shape.rows < shape.nodes:
        return in_a_lattice(fit, names)
    if isinstance(form, Lattice) and len(shape.edges) == shape.nodes:
        return in_a_ring(fit, names)
    if isinstance(form, Tree) and shape.nodes > 2:
        return as_a_tree(fit, names)
    if isinstance(form, Hierarchy) and shape.nodes > 1:
        return indented(fit, names)
    return in_a_column(fit, names)


def wrapped(names: list[str], among: tuple[str, ...], letters: int, lines: int) -> list[str]:
    """As many as fit, and how many do not."""
    words = [shortened(name, max(letters - 4, 9), among).replace(" ", NO_BREAK) for name in names]
    for kept in range(len(words), 0, -1):
        text = ", ".join(words[:kept]) + f"{NO_BREAK}+{len(words) - kept}" * (kept < len(words))
        if len(found := wrap(text, letters, break_long_words=False, break_on_hyphens=False)) <= lines:
            return found
    return []


def captions(
    places: np.ndarray, names: Names, letters: int, lines: int, height: float, width: float, under: bool = False
) -> Text:
    """Each node's names, in a block of this height and width that is level with it, or under it."""
    every_name = tuple(name for own in names for name in own)
    blocks = [wrapped(own, every_name, letters, lines) for own in names]
    pitch = min(height / max([1, *map(len, blocks)]), 1.15 / 14)
    drops = [(np.arange(len(block)) + (0.65 if under else (1 - len(block)) / 2)) * pitch for block in blocks]
    x, y = np.repeat(places, list(map(len, blocks)), axis=0).T
    texts = [line for block in blocks for line in block]
    return Text(x, y - np.concatenate([[], *drops]), texts, "right", (width, 0.95 * pitch))


def on_the_right(places: np.ndarray, names: Names) -> Text:
    """Where each cluster has a row of its own."""
    rows, width = sum(map(bool, names)), 0.95 - places[:, 0].max()
    return captions(places, names, int(LETTERS * width), max(1, LINES // rows), 0.95 / rows, width)


def in_a_column(fit: Fit, names: Names) -> Layout:
    """With its names, it is in the middle."""
    shape, longest = fit.shape, max(len(", ".join(own)) for own in names) / LETTERS
    places = np.column_stack([np.full(shape.nodes, max(0.12, 0.45 - longest / 2)), down_the_page(shape.nodes)])
    marks = [*networks.links(places, shape.edges, fit.directed, ARROWS), on_the_right(places, names)]
    return Layout(places, marks, places[shape.edges].mean(1) - (0.05, 0), (NUMBER[0], 0.9 / shape.nodes))


def as_a_tree(fit: Fit, names: Names) -> Layout:
    rows, unit = fit.shape.clusters, networks.in_unit_square(networks.dendrogram(fit.shape.edges, fit.shape.nodes))
    return with_elbows(fit, names, unit * (0.36, 1 - 1 / rows) + (0.02, 0.5 / rows))


def indented(fit: Fit, names: Names) -> Layout:
    """As an outline is. Without a direction, its most central node comes first."""
    shape, hops = fit.shape, networks.hops(fit.shape.edges, fit.shape.nodes)
    root = 0 if fit.directed else int(hops.max(1).argmin())
    places = np.column_stack([0.02 + hops[root] * min(0.1, 0.5 / hops[root].max()), np.zeros(shape.nodes)])
    places[list(networks.descent(shape.neighbours, root)), 1] = down_the_page(shape.nodes)
    return with_elbows(fit, names, places)


def with_elbows(fit: Fit, names: Names, places: np.ndarray) -> Layout:
    """From each parent, which is on the left, down or up and then across."""
    ends = places[fit.shape.edges]
    (x, y), (right, level) = np.where(ends[:, :1, :1] < ends[:, 1:, :1], ends, ends[:, ::-1]).transpose(1, 2, 0)
    lines = Line(np.ravel([x, x, right, x * np.nan], "F"), np.ravel([y, level, level, y], "F"), 1.3, tone="muted")
    room = min(NUMBER[0], 0.9 * (right - x).min()), min(NUMBER[1], 0.5 / fit.shape.clusters)
    beside = np.column_stack([x + room[0] / 2 + 0.008, level + 0.7 * room[1]])
    return Layout(places, [lines, on_the_right(places, names)], beside, room)


def in_a_ring(fit: Fit, names: Names) -> Layout:
    places, rows = networks.round_the_page(len(names)) * (0.3, 1) + (0.5, 0), (len(names) + 1) // 2
    lines = captions(places, names, 20, max(1, LINES // rows), 0.95 / rows, 0.32)
    beside, texts = np.column_stack([lines.x, lines.y]), np.array(lines.texts, object)
    marks = networks.links(places, fit.shape.edges, fit.directed, ARROWS)
    marks += networks.either_side(beside, texts, lines.x < 0.5, lines.room or (0, 0))
    starts, ends = places[fit.shape.edges].transpose(1, 0, 2)
    middles, upright = (starts + ends) / 2, np.abs(ends - starts).argmax(1)[:, None] == 1
    aside = np.sign(middles - 0.5) * np.where(upright, (-0.045, 0), (0, 0.035))  # inside, but above and below it
    return Layout(places, marks, middles + aside, (NUMBER[0], min(NUMBER[1], 0.6 / rows)))


def in_a_lattice(fit: Fit, names: Names) -> Layout:
    """Its longer axis runs down. An edge that closes a ring leaves at one side, dashed, and returns at the other."""
    shape = fit.shape
    cells = np.column_stack(np.divmod(np.arange(shape.nodes), shape.nodes // shape.rows))
    cells = cells if shape.rows**2 <= shape.nodes else cells[:, ::-1]
    sides = cells.max(0) + 1
    places = np.add(cells, (0.08, 0.2)) / sides * (0.94, -1) + (0.07, 1)
    steps, beside = np.abs(np.diff(cells[shape.edges], axis=1))[:, 0], places[shape.edges].mean(1)
    closing = steps.sum(1) > 1
    marks = networks.links(places, shape.edges[~closing], False)
    for edge in np.flatnonzero(closing):
        first, second = places[np.sort(shape.edges[edge])]
        stub = np.sign(first - second) * np.minimum(0.6 / sides, 0.5)
        stubs = np.array([first, first + stub, stub * np.nan, second, second - stub])
        marks.append(networks.path(stubs, dashed=True, tone="muted"))
        beside[edge] = second - 0.7 * stub
    lines, pitch = max(1, LINES // sides[1] - 1), 1 / sides[1]
    marks.append(captions(places - (0.01, 0), names, int(54 / sides[0]), lines, 0.75 * pitch, 0.75 / sides[0], True))
    room = min(NUMBER[0], 0.2 / sides[0]), min(NUMBER[1], 0.2 * pitch)
    return Layout(places, marks, beside + np.where(steps[:, :1] > 0, (0, 0.7 * room[1]), (-0.6 * room[0], 0)), room)
