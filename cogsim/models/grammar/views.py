"""The matrix grammar's views, which show the best decomposition of the matrix and the structures that were tried."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Shapes, Text, integer_ticks, padded_limits
from cogsim.figures.marks import boxes
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import box_outlines, named_axis
from cogsim.models.grammar.decomposition import Decomposition
from cogsim.models.grammar.search import CandidateStructure, GrammarSearch, GrammarSearchState, formula_and_name
from cogsim.models.grammar.structures import expansions, formula_of, name_of_structure

MAX_STRUCTURES_PER_LEVEL = 7
# Widths in the figure of the search tree are measured in characters.
LEVEL_GAP = 3
MIN_TREE_WIDTH = 46
# Sizes in the figure of the factors are relative to an axis of the data, which has a length of 1.
LATENT_AXIS_LENGTH = 0.3
OPERATOR_WIDTH = 0.26
TITLE_HEIGHT = 0.3
COLOUR_LIMIT_SDS = 2.5  # a colour scale runs this many standard deviations either side of 0
COLOUR_KEY = "value, scaled within each matrix"
AxisOrders = tuple[np.ndarray | slice, np.ndarray | slice]  # the orders in which to draw a matrix's rows and columns
LATENT_AXIS = slice(None)  # the order of a latent axis, which is left as it is
NOISE_TITLE = "G, noise"


class EquationTerm(NamedTuple):
    """One matrix in a pictured equation such as data = M × G + noise."""

    title: str
    cells: np.ndarray
    orders: AxisOrders


def candidates_to_show(state: GrammarSearchState, candidates: list[CandidateStructure], level: int) -> list[int]:
    """Return the indices of the structures to draw at one depth of the search: the best first, the unscored last.

    If they do not all fit, the structure that was just scored is always included.
    """
    ranked = [*np.argsort(-state.gains.round(9), kind="stable").tolist(), *range(state.seen, len(candidates))]
    in_level = [index for index in ranked if candidates[index].level == level]
    just_scored = state.seen - 1
    if just_scored in in_level[MAX_STRUCTURES_PER_LEVEL:]:
        return [*in_level[: MAX_STRUCTURES_PER_LEVEL - 1], just_scored]
    return in_level[:MAX_STRUCTURES_PER_LEVEL]


def structure_box(
    name: str, gain: str, x: float, y: float, width: float, is_best: bool, is_current: bool
) -> list[Mark]:
    """Return the shapes and texts of one node of the search tree: a box that starts at `x`, for one structure.

    It holds the formula `name`, and the `gain` in score over pure noise. The box is darker if it `is_best` or leads to
    the best structure, and is outlined if it has just been scored.
    """
    middle = np.array([x + width / 2])
    character_width = 1.02
    return [
        Shapes(boxes(x, y - 0.45, x + width, y + 0.45), 0.3 if is_best else 0.08, is_current, tone="accent"),
        Text(middle, np.array([y - 0.2]), [name], max_size=(character_width * len(name), 0.42)),
        Text(middle, np.array([y + 0.22]), [gain], max_size=(character_width * len(gain), 0.42), tone="muted"),
    ]


def search_tree_figure(scene: Scene[GrammarSearch, GrammarSearchState]) -> Figure:
    """Plot the structures tried as a tree, with a column for each number of rules, and mark the path to the best."""
    state = scene.state
    candidates, best = state.plan
    gains = state.gains
    if not state.seen:  # the first level is always tried
        candidates = [*candidates, *(CandidateStructure(structure, 0, 1) for structure in expansions("G"))]
    best_path = [best]
    while best_path[-1] != 0:
        best_path.append(candidates[best_path[-1]].parent)
    columns = [candidates_to_show(state, candidates, level) for level in range(candidates[-1].level + 1)]
    names = {index: formula_of(candidates[index].structure) for shown in columns for index in shown}
    widths = np.array([max(6, *(len(names[index]) for index in shown)) + 1.0 for shown in columns])
    lefts = np.r_[0, (widths + LEVEL_GAP).cumsum()]
    heights = {
        index: row + (MAX_STRUCTURES_PER_LEVEL - len(shown)) / 2 for shown in columns for row, index in enumerate(shown)
    }
    marks: list[Mark] = []
    for index, y in heights.items():
        _, parent, level = candidates[index]
        x = lefts[level]
        is_scored = index < state.seen
        if index == 0:
            gain = "noise"
        elif is_scored:
            gain = f"{gains[index]:+z.1f}"
        else:
            gain = "to try"
        is_best = index in best_path
        is_current = bool(scene.decision) and index == state.seen - 1
        marks += structure_box(names[index], gain, x, y, widths[level], is_best, is_current)
        if parent in heights:
            ends = np.array([x - LEVEL_GAP, x]), np.array([heights[parent], y])
            marks.append(Line(*ends, 2 if is_best else 1, dashed=not is_scored, tone="accent" if is_best else "muted"))
    hidden = state.seen - sum(index < state.seen for index in heights)
    margin = max(MIN_TREE_WIDTH - lefts[-1], 0) / 2
    caption = f"Held-out log likelihood, compared with pure noise (G). {scene.caption}"
    if hidden:
        caption += f"; {hidden} not shown"
    axes = (
        Axis("", (-0.5 - margin, lefts[-1] - LEVEL_GAP + 0.5 + margin)),
        Axis("", (MAX_STRUCTURES_PER_LEVEL - 0.5, -0.5)),
    )
    return Figure("Structures tried", *axes, marks, caption)


def equations(name: str, fit: Decomposition, orders: AxisOrders) -> Iterator[list[EquationTerm]]:
    """Yield the equation of the matrix called `name`, and then the equations of any factors that are decomposed.

    An equation is a list of terms: the matrix, its factors and its noise. `orders` sorts the matrix's rows and columns.
    """
    terms = [EquationTerm(name, fit.cells, orders)]
    inner_equations: list[list[EquationTerm]] = []
    factor_orders = (orders[0], LATENT_AXIS), (LATENT_AXIS, orders[1])
    for side, factor in enumerate(fit.factors):
        if isinstance(factor, Decomposition):
            title = "UV"[side] if name == "data" else f"{name}{side + 1}"
            inner_equations += equations(title, factor, factor_orders[side])
        elif side == 1 and factor.letter != "G":
            title = f"{factor.letter}'"
        else:
            title = factor.letter
        terms.append(EquationTerm(title, factor.cells, factor_orders[side]))
    yield [*terms, EquationTerm(NOISE_TITLE, fit.cells - fit.mean, orders)]
    yield from inner_equations


def factors_figure(scene: Scene[GrammarSearch, GrammarSearchState]) -> Figure:
    """Show a structure, fitted to all the data, as pictured equations with one line for each rule.

    It is the candidate that has just been scored or, once the search has ended, the best of all.
    """
    candidates, scored = scene.state.plan.candidates, len(scene.state.scores)
    is_searching = 0 < scored < len(candidates)
    structure = candidates[scored - 1].structure if is_searching else scene.state.best_structure
    fit = scene.algorithm.fitted(structure)
    marks: list[Mark] = []
    top = 0.0
    right = 0.0

    def drawn_length(order: np.ndarray | slice, size: int) -> float:
        """Return how long to draw a matrix's axis. A latent axis is drawn shorter than an axis of the data."""
        return LATENT_AXIS_LENGTH if order is LATENT_AXIS and size not in fit.cells.shape else 1

    for terms in equations("data", fit, (fit.row_order, fit.transpose.row_order)):
        sizes = [tuple(map(drawn_length, term.orders, term.cells.shape)) for term in terms]
        tallest = max(height for height, _ in sizes)
        x = 0.1
        middle = top + TITLE_HEIGHT + tallest / 2
        has_factors = len(terms) > 2
        signs = ["=", "×", "+", ""] if has_factors else ["=", ""]
        for (title, cells, (rows, columns)), (height, width), sign in zip(terms, sizes, signs, strict=True):
            edges = x, x + width, middle - height / 2, middle + height / 2
            limit = COLOUR_LIMIT_SDS * float((terms[0].cells if title == NOISE_TITLE else cells).std()) or 1.0
            cells = cells[rows][:, columns]
            marks += [
                Matrix(cells, extent=edges)
                if title[0] in "MBC"
                else Matrix(cells / limit, "signed", (-1, 1), edges, hover_values=cells, label=COLOUR_KEY),
                Line(*box_outlines(x, edges[2], x + width, edges[3]), tone="muted"),
                Text(
                    np.array([x + width / 2]),
                    np.array([edges[2] - TITLE_HEIGHT / 2]),
                    [title],
                    max_size=(1.2, 0.9 * TITLE_HEIGHT),
                ),
                Text(np.array([x + width + OPERATOR_WIDTH / 2]), np.array([middle]), [sign]),
            ]
            x += width + OPERATOR_WIDTH
        top = top + TITLE_HEIGHT + tallest + 0.05
        right = max(right, x - OPERATOR_WIDTH + 0.1)
    caption = (
        f"{'Just scored: ' if is_searching else ''}{formula_and_name(structure)}. {scene.caption}"
        if scene.state.seen
        else "All noise so far. Step or Play to explain it."
    )
    return Figure("The matrix as its factors", Axis("", (0, right)), Axis("", (top, 0)), marks, caption, square=True)


def sorted_data_figure(scene: Scene[GrammarSearch, GrammarSearchState]) -> Figure:
    """Show the data with their rows and columns sorted by the best structure's clusters or features, if it has any."""
    model = scene.algorithm
    fit = model.fitted(scene.state.best_structure)
    limit = COLOUR_LIMIT_SDS * float(np.nanstd(model.cells))
    rows = fit.row_order
    columns = fit.transpose.row_order
    key = "value, rescaled" if model.params.rescale else "value"
    marks = [Matrix(model.cells[np.ix_(rows, columns)], "signed", (-limit, limit), row_items=rows, label=key)]
    x = named_axis("column", [model.data.column_names[index] for index in columns])
    y = named_axis("row", [model.data.row_names[index] for index in rows], True)
    caption = f"Sorted by clusters or features, if any. {scene.caption}"
    return Figure("The data, sorted", x, y, marks, caption, names=model.data.row_names)


def gain_by_level_figure(scene: Scene[GrammarSearch, GrammarSearchState]) -> Figure:
    """Plot each structure's held-out log likelihood, minus that of pure noise, against how many rules it uses.

    The figure also marks the score that a structure with one more rule must reach.
    """
    candidates, best = scene.state.plan
    gains = scene.state.gains
    best_structure = scene.state.best_structure
    if not len(gains):
        waiting = message_figure("Step or Play, and each structure's gain is plotted.")
        return replace(waiting, title="Gain by level", caption=scene.caption)
    depth = np.array([candidate.level for candidate in candidates])
    needed = gains[best] + scene.algorithm.params.gain
    jitter = 0.25 * np.cos(2.4 * np.arange(len(depth)))  # spreads out the points of one level
    x = (depth + np.where(depth > 0, jitter, 0.0))[: len(gains)]
    marks = [
        Points(x, gains, tone="muted", hover_texts=[formula_and_name(candidate.structure) for candidate in candidates]),
        Points(
            x[[best]],
            gains[[best]],
            size=9,
            tone="accent",
            label=name_of_structure(best_structure) or formula_of(best_structure),
        ),
        Line(depth[best] + np.array([0.6, 1.4]), np.full(2, needed), dashed=True, label="needed of the next level"),
    ]
    last = max(depth.max(), depth[best] + 1)
    x_axis = Axis("level: the number of rules", (-0.5, last + 0.5), integer_ticks(0, last))
    return Figure(
        "Gain by level", x_axis, Axis("gain over G, in nats", padded_limits(np.r_[gains, needed])), marks, scene.caption
    )
