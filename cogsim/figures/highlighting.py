"""Highlights that can be added to any figure, to show the selected items or those that the user is pointing at."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cogsim.figures.figure import Figure
from cogsim.figures.marks import Band, Line, Mark, Matrix, Points, Shapes, Tone, boxes

MIN_CROWD = 2  # other curves, in other colours


@dataclass(frozen=True, eq=False)
class Highlight:
    """Some rows of the data, and the cluster or feature that they belong to. The selected items belong to none."""

    items: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    group: int | None = None


def highlighted(figure: Figure, highlight: Highlight) -> Figure:
    """Return the figure with highlights on whatever stands for the items, or has the colour of their group."""
    if not len(highlight.items) and highlight.group is None:
        return figure
    added = [each for mark in figure.marks for each in highlight_marks(mark, highlight) if not each.empty]
    return replace(figure, marks=[*figure.marks, *added]) if added else figure


def with_curve_in_front(figure: Figure, curve: Line | None) -> Figure:
    """Return the figure with this curve on top and, if there is a crowd of other curves, with those faint."""
    others = [mark for mark in figure.marks if isinstance(mark, Line | Band) and mark is not curve]
    if curve is None or len({mark.tone for mark in others if isinstance(mark.tone, int)} - {curve.tone}) < MIN_CROWD:
        return figure
    faint = [
        replace(mark, tone="faint") if mark in others and mark.tone != curve.tone else mark for mark in figure.marks
    ]
    return replace(figure, marks=[*faint, replace(curve, width=curve.width + 1)])


def highlight_marks(mark: Mark, highlight: Highlight) -> Iterator[Mark]:
    """Yield the highlights for one element of a figure.

    Points get rings, and lines grow bold. Shapes, and the rows and columns of a matrix, get a tint.
    """
    items, group = highlight.items, highlight.group
    tone: Tone = "alert" if group is None else group
    opacity = 0.15 if group is None else 0.35
    if isinstance(mark, Points) and mark.items is not None and mark.tone != "focus":
        chosen = np.isin(mark.items, items)
        for size in (9, 11) if group is None else (4, 6):
            yield Points(mark.x[chosen], mark.y[chosen], size=mark.size + size, hollow=True, tone=tone)
    elif isinstance(mark, Line) and mark.tone == group:
        yield replace(mark, width=mark.width + 2, label="")
    elif isinstance(mark, Shapes) and mark.items is not None:
        yield Shapes(mark.outlines[np.isin(mark.items, items)], opacity, tone=tone)
    elif isinstance(mark, Matrix):
        left, right, first, last = mark.edges
        if mark.row_items is not None:
            edges = np.linspace(first, last, len(mark.row_items) + 1)
            chosen_cells = np.isin(mark.row_items, items)
            yield Shapes(boxes(left, edges[:-1][chosen_cells], right, edges[1:][chosen_cells]), opacity, tone=tone)
        if mark.column_items is not None and (group is None or mark.row_items is None):
            edges = np.linspace(left, right, len(mark.column_items) + 1)
            chosen_cells = np.isin(mark.column_items, items)
            yield Shapes(boxes(edges[:-1][chosen_cells], first, edges[1:][chosen_cells], last), opacity, tone=tone)
