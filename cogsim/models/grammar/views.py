"""The matrix grammar, and its views: the structures that were tried, and the matrix as its factors."""

from collections.abc import Iterator

import numpy as np

from cogsim.engine.protocol import Model, Scene, View
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, padded, whole_ticks
from cogsim.figures.marks import boxes
from cogsim.models.grammar.fitting import Decomposition
from cogsim.models.grammar.search import Grammar, GrammarParams, called
from cogsim.models.grammar.structures import written
from cogsim.models.views import frames, listed_axis

ROOM = 7  # structures of one level
NARROW, SIGN, HEADING = 0.3, 0.26, 0.3  # of a latent axis, an operator and a title, where the data's axes are 1
Orders = tuple[np.ndarray | slice, np.ndarray | slice]
Term = tuple[str, np.ndarray, Orders]
LATENT = slice(None)


def tree(scene: Scene) -> Figure:
    """A column for each level, with its best structures and the one just scored. The leader's line is marked."""
    model: Grammar = scene.algorithm
    (candidates, best), gains, seen = model.plan(scene.state), model.gains(scene.state), scene.state.seen
    line, marks, places = [best], list[Mark](), {0: (0.0, (ROOM - 1) / 2)}
    while line[-1]:
        line.append(candidates[line[-1]].parent)
    levels = [
        [at for at in np.argsort(-gains.round(9), kind="stable").tolist() if candidates[at].level == level]
        for level in range(1, 5)
    ]
    widths = np.array([6, *(max(len(written(candidates[at].structure)) for at in own) for own in levels if own)]) + 4.0
    lefts, hidden = np.r_[0, widths.cumsum()], sum(max(len(own) - ROOM, 0) for own in levels)
    for level, own in enumerate(levels, 1):
        own = own[:ROOM] if seen - 1 not in own[ROOM:] else [*own[: ROOM - 1], seen - 1]
        places |= {at: (lefts[level], row + (ROOM - len(own)) / 2) for row, at in enumerate(own)}
    for at, (x, y) in places.items():
        structure, parent, level = candidates[at]
        width, texts = widths[level] - 3, [written(structure), f"{gains[at]:+z.1f}" if at else "noise"]
        current = bool(scene.decision) and at == seen - 1
        marks += [
            Shapes(boxes(x, y - 0.45, x + width, y + 0.45), 0.3 if at in line else 0.08, current, tone="accent"),
            *(
                Text(np.array([x + width / 2]), np.array([y + drop]), [text], room=(1.02 * len(text), 0.42), tone=tone)  # type: ignore[arg-type]
                for text, drop, tone in zip(texts, (-0.2, 0.22), ("ink", "muted"), strict=True)
            ),
        ]
        if parent in places:
            ends = np.array([x - 3, x]), np.array([places[parent][1], y])
            marks.append(Line(*ends, 2 if at in line else 1, tone="accent" if at in line else "muted"))
    spare = max(46 - lefts[-1], 0)
    caption = f"Gain over G, in nats. {scene.caption}" + f"; {hidden} lesser ones not shown" * bool(hidden)
    return Figure(
        "Structures tried", Axis("", (-0.5, lefts[-1] - 2.5 + spare)), Axis("", (ROOM - 0.5, -0.5)), marks, caption
    )


def order_of(fit: Decomposition) -> np.ndarray:
    """Of the rows: by their cluster or features, if they have any."""
    left = fit.factors[0] if fit.factors else ("G", fit.cells)
    if isinstance(left, Decomposition):
        return order_of(left)
    return np.lexsort(-left[1].T[::-1]) if left[0] in "MB" else np.arange(len(fit.cells))


def equations(name: str, fit: Decomposition, orders: Orders) -> Iterator[list[Term]]:
    """Its terms, each with its title and the order of its axes; and then its factors' equations."""
    terms, inner = [(name, fit.cells, orders)], list[list[Term]]()
    for side, (factor, own) in enumerate(zip(fit.factors, ((orders[0], LATENT), (LATENT, orders[1])), strict=False)):
        if isinstance(factor, Decomposition):
            inner += equations(title := "UV"[side] if name == "data" else f"{name}{side + 1}", factor, own)
            terms.append((title, factor.cells, own))
        else:
            terms.append((factor[0] + "'" * (side and factor[0] != "G"), factor[1], own))
    yield [*terms, ("G, noise", fit.cells - fit.mean, orders)]
    yield from inner


def factors(scene: Scene) -> Figure:
    """Of the leader, fitted to all the data: a line for each rule."""
    model: Grammar = scene.algorithm
    candidates, best = model.plan(scene.state)
    fit, marks, top, right = model.fitted(candidates[best].structure), list[Mark](), 0.0, 0.0
    for terms in equations("data", fit, (order_of(fit), order_of(fit.turned))):
        sizes = [
            [
                NARROW if order is LATENT and size not in fit.cells.shape else 1
                for order, size in zip(own, cells.shape, strict=True)
            ]
            for _, cells, own in terms
        ]
        x, middle = 0.1, top + HEADING + (tallest := max(height for height, _ in sizes)) / 2
        for (title, cells, own), (height, width), sign in zip(
            terms, sizes, ["=", *"×+"[: len(terms) - 2], ""], strict=True
        ):
            edges, discrete = (x, x + width, middle - height / 2, middle + height / 2), title[0] in "MBC"
            reach = 2.5 * float((terms[0][1] if "noise" in title else cells).std()) or 1.0
            marks += [
                Matrix(
                    cells[own[0]][:, own[1]],
                    *(("amount", (0.0, 1.0)) if discrete else ("signed", (-reach, reach))),
                    edges,
                ),
                Line(*frames(*np.array(edges)[[0, 2, 1, 3]]), tone="muted"),
                Text(np.array([x + width / 2]), np.array([edges[2] - HEADING / 2]), [title], room=(1.2, 0.9 * HEADING)),
                Text(np.array([x + width + SIGN / 2]), np.array([middle]), [sign]),
            ]
            x += width + SIGN
        top, right = top + HEADING + tallest + 0.05, max(right, x - SIGN + 0.1)
    caption = f"{called(candidates[best].structure)}. {scene.caption}"
    return Figure("The matrix as its factors", Axis("", (0, right)), Axis("", (top, 0)), marks, caption, square=True)


def sorted_data(scene: Scene) -> Figure:
    model: Grammar = scene.algorithm
    candidates, best = model.plan(scene.state)
    fit, reach = model.fitted(candidates[best].structure), 2.5 * float(np.nanstd(model.cells))
    rows, columns = order_of(fit), order_of(fit.turned)
    marks = [Matrix(model.cells[np.ix_(rows, columns)], "signed", (-reach, reach), row_items=rows, label="value")]
    x = listed_axis("column", [model.data.column_names[at] for at in columns])
    y = listed_axis("row", [model.data.row_names[at] for at in rows], True)
    return Figure(
        "The data, sorted", x, y, marks, f"By any clusters or features. {scene.caption}", names=model.data.row_names
    )


def levels(scene: Scene) -> Figure:
    model: Grammar = scene.algorithm
    (candidates, best), gains = model.plan(scene.state), model.gains(scene.state)
    depth, about = np.array([each.level for each in candidates]), [called(each.structure) for each in candidates]
    scored, marks = depth[: len(gains)], list[Mark]()
    if len(gains):
        bar = np.full(2, gains[best] + model.params.gain)
        marks += [
            Points(
                scored + 0.25 * np.cos(2.4 * np.arange(len(gains))) * (scored > 0), gains, tone="muted", about=about
            ),
            Points(
                depth[[best]] + 0.25 * np.cos(2.4 * best) * (best > 0),
                gains[[best]],
                size=9,
                tone="accent",
                label=written(candidates[best].structure),
            ),
            Line(depth[best] + np.array([0.6, 1.4]), bar, dashed=True, label="needed of the next level"),
        ]
    last = max(depth.max(), depth[best] + 1)
    x, y = (
        Axis("level", (-0.5, last + 0.5), whole_ticks(0, last)),
        Axis("gain over G, in nats", padded(np.r_[gains, gains[best : best + 1] + model.params.gain])),
    )
    return Figure("Gain by level", x, y, marks, scene.caption)


MATRIX_GRAMMAR = Model(
    name="matrix-grammar",
    title="Matrix grammar",
    family="Discovering structure",
    about="Finds which mix of low rank, clusters, binary features and random walks a matrix has.",
    assumes="A Gaussian matrix could be rewritten as a product of a Gaussian factor with another, with clusters, with "
    "binary features or with a cumulative sum, plus noise. Factors were point estimates.",
    citation="Grosse, Salakhutdinov, Freeman & Tenenbaum (2012), Uncertainty in Artificial Intelligence 28",
    stimuli="cells",
    params=GrammarParams,
    build=Grammar,
    views=(
        View("tree", "Structures tried", tree),
        View("factors", "The matrix as its factors", factors),
        View("data", "The data, sorted", sorted_data),
        View("levels", "Gain by level", levels),
    ),
)
