"""The matrix grammar's views: the matrix as its factors, and the structures that were tried."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, padded, whole_ticks
from cogsim.figures.marks import boxes
from cogsim.models.drawing.pictures import words_alone
from cogsim.models.drawing.shared_views import frames, listed_axis
from cogsim.models.grammar.decomposition import Decomposition
from cogsim.models.grammar.search import Candidate, Grammar, Scored, called
from cogsim.models.grammar.structures import expansions, in_words, written

ROOM = 7  # structures of one level
GAP, NARROWEST = 3, 46  # in letters: between two levels, and of the whole tree
NARROW, SIGN, HEADING = 0.3, 0.26, 0.3  # of a latent axis, an operator and a title, where the data's axes are 1
REACH = 2.5  # standard deviations, to either end of a scale of colour
Orders = tuple[np.ndarray | slice, np.ndarray | slice]
LATENT = slice(None)
NOISE = "G, noise"


class Term(NamedTuple):
    title: str
    cells: np.ndarray
    orders: Orders  # of its rows and columns


def in_sight(state: Scored, candidates: list[Candidate], level: int) -> list[int]:
    """A level's best structures with the one just scored, and then those that wait."""
    ranked = [*np.argsort(-state.gains.round(9), kind="stable").tolist(), *range(state.seen, len(candidates))]
    own = [at for at in ranked if candidates[at].level == level]
    return [*own[: ROOM - 1], state.seen - 1] if state.seen - 1 in own[ROOM:] else own[:ROOM]


def tree(scene: Scene) -> Figure:
    """A column for each level. The line that leads to the best structure is marked."""
    state: Scored = scene.state
    (candidates, best), gains = state.plan, state.gains
    if not state.seen:  # the first level is always tried
        candidates = [*candidates, *(Candidate(each, 0, 1) for each in expansions("G"))]
    line, marks = [best], list[Mark]()
    while line[-1]:
        line.append(candidates[line[-1]].parent)
    columns = [in_sight(state, candidates, level) for level in range(candidates[-1].level + 1)]
    widths = np.array([max(6, *(len(written(candidates[at].structure)) for at in own)) + 1.0 for own in columns])
    lefts = np.r_[0, (widths + GAP).cumsum()]
    heights = {at: row + (ROOM - len(own)) / 2 for own in columns for row, at in enumerate(own)}
    for at, y in heights.items():
        structure, parent, level = candidates[at]
        x, width, scored = lefts[level], widths[level], at < state.seen
        gain = "noise" if not at else f"{gains[at]:+z.1f}" if scored else "to try"
        middle, room, current = np.array([x + width / 2]), 1.02, bool(scene.decision) and at == state.seen - 1
        marks += [
            Shapes(boxes(x, y - 0.45, x + width, y + 0.45), 0.3 if at in line else 0.08, current, tone="accent"),
            Text(middle, np.array([y - 0.2]), [name := written(structure)], room=(room * len(name), 0.42)),
            Text(middle, np.array([y + 0.22]), [gain], room=(room * len(gain), 0.42), tone="muted"),
        ]
        if parent in heights:
            ends = np.array([x - GAP, x]), np.array([heights[parent], y])
            marks.append(Line(*ends, 2 if at in line else 1, not scored, tone="accent" if at in line else "muted"))
    hidden, spare = state.seen - sum(at < state.seen for at in heights), max(NARROWEST - lefts[-1], 0) / 2
    caption = f"Gain over G, in nats. {scene.caption}" + f"; {hidden} not shown" * bool(hidden)
    axes = Axis("", (-0.5 - spare, lefts[-1] - GAP + 0.5 + spare)), Axis("", (ROOM - 0.5, -0.5))
    return Figure("Structures tried", *axes, marks, caption)


def equations(name: str, fit: Decomposition, orders: Orders) -> Iterator[list[Term]]:
    """Its own, and then its factors'."""
    terms, inner = [Term(name, fit.cells, orders)], list[list[Term]]()
    for side, (factor, own) in enumerate(zip(fit.factors, ((orders[0], LATENT), (LATENT, orders[1])), strict=False)):
        if isinstance(factor, Decomposition):
            title = "UV"[side] if name == "data" else f"{name}{side + 1}"
            inner += equations(title, factor, own)
        else:
            title = factor.letter + "'" * (side and factor.letter != "G")
        terms.append(Term(title, factor.cells, own))
    yield [*terms, Term(NOISE, fit.cells - fit.mean, orders)]
    yield from inner


def factors(scene: Scene) -> Figure:
    """Of the leader, fitted to all the data: a line for each rule."""
    leader = scene.state.leader
    fit, marks, top, right = scene.algorithm.fitted(leader), list[Mark](), 0.0, 0.0

    def length(order: np.ndarray | slice, size: int) -> float:
        return NARROW if order is LATENT and size not in fit.cells.shape else 1

    for terms in equations("data", fit, (fit.row_order, fit.turned.row_order)):
        sizes = [tuple(map(length, term.orders, term.cells.shape)) for term in terms]
        x, middle = 0.1, top + HEADING + (tallest := max(height for height, _ in sizes)) / 2
        signs = ["=", *"×+"[: len(terms) - 2], ""]
        for (title, cells, (rows, columns)), (height, width), sign in zip(terms, sizes, signs, strict=True):
            edges = x, x + width, middle - height / 2, middle + height / 2
            reach = REACH * float((terms[0].cells if title == NOISE else cells).std()) or 1.0
            cells = cells[rows][:, columns]
            marks += [
                Matrix(cells, extent=edges) if title[0] in "MBC" else Matrix(cells, "signed", (-reach, reach), edges),
                Line(*frames(x, edges[2], x + width, edges[3]), tone="muted"),
                Text(np.array([x + width / 2]), np.array([edges[2] - HEADING / 2]), [title], room=(1.2, 0.9 * HEADING)),
                Text(np.array([x + width + SIGN / 2]), np.array([middle]), [sign]),
            ]
            x += width + SIGN
        top, right = top + HEADING + tallest + 0.05, max(right, x - SIGN + 0.1)
    caption = (
        f"{called(leader)}. {scene.caption}" if scene.state.seen else "All noise so far. Step or Play to explain it."
    )
    return Figure("The matrix as its factors", Axis("", (0, right)), Axis("", (top, 0)), marks, caption, square=True)


def sorted_data(scene: Scene) -> Figure:
    model: Grammar = scene.algorithm
    fit, reach = model.fitted(scene.state.leader), REACH * float(np.nanstd(model.cells))
    rows, columns = fit.row_order, fit.turned.row_order
    key = "value, rescaled" if model.params.rescale else "value"
    marks = [Matrix(model.cells[np.ix_(rows, columns)], "signed", (-reach, reach), row_items=rows, label=key)]
    x = listed_axis("column", [model.data.column_names[at] for at in columns])
    y = listed_axis("row", [model.data.row_names[at] for at in rows], True)
    caption = f"By any clusters or features. {scene.caption}"
    return Figure("The data, sorted", x, y, marks, caption, names=model.data.row_names)


def levels(scene: Scene) -> Figure:
    (candidates, best), gains, leader = scene.state.plan, scene.state.gains, scene.state.leader
    if not len(gains):
        waiting = words_alone("Step or Play, and each structure's gain is plotted.")
        return replace(waiting, title="Gain by level", caption=scene.caption)
    depth, needed = np.array([each.level for each in candidates]), gains[best] + scene.algorithm.params.gain
    x = (depth + 0.25 * np.cos(2.4 * np.arange(len(depth))) * (depth > 0))[: len(gains)]  # spread out within a level
    marks = [
        Points(x, gains, tone="muted", about=[called(each.structure) for each in candidates]),
        Points(x[[best]], gains[[best]], size=9, tone="accent", label=in_words(leader) or written(leader)),
        Line(depth[best] + np.array([0.6, 1.4]), np.full(2, needed), dashed=True, label="needed of the next level"),
    ]
    last = max(depth.max(), depth[best] + 1)
    across = Axis("level: the number of rules", (-0.5, last + 0.5), whole_ticks(0, last))
    return Figure(
        "Gain by level", across, Axis("gain over G, in nats", padded(np.r_[gains, needed])), marks, scene.caption
    )
