"""Highlights that can be added to any figure, to show the selected items."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cogsim.figures.figure import Figure
from cogsim.figures.marks import Mark, Matrix, Points, Shapes, boxes


def with_selection(figure: Figure, items: np.ndarray) -> Figure:
    """Return the figure with highlights on whatever stands for these rows of the data."""
    if not len(items):
        return figure
    added = [each for mark in figure.marks for each in selection_marks(mark, items) if not each.empty]
    return replace(figure, marks=[*figure.marks, *added]) if added else figure


def selection_marks(mark: Mark, items: np.ndarray) -> Iterator[Mark]:
    """Yield the highlights for these rows of the data in one element of a figure.

    Points get rings. Shapes, and the rows and columns of a matrix, get a tint.
    """
    if isinstance(mark, Points) and mark.items is not None and mark.tone != "focus":
        chosen = np.isin(mark.items, items)
        for size in (9, 11):
            yield Points(mark.x[chosen], mark.y[chosen], size=mark.size + size, hollow=True, tone="alert")
    elif isinstance(mark, Shapes) and mark.items is not None:
        yield Shapes(mark.outlines[np.isin(mark.items, items)], 0.15, tone="alert")
    elif isinstance(mark, Matrix):
        left, right, first, last = mark.edges
        if mark.row_items is not None:
            edges = np.linspace(first, last, len(mark.row_items) + 1)
            chosen_cells = np.isin(mark.row_items, items)
            yield Shapes(boxes(left, edges[:-1][chosen_cells], right, edges[1:][chosen_cells]), 0.15, tone="alert")
        if mark.column_items is not None:
            edges = np.linspace(left, right, len(mark.column_items) + 1)
            chosen_cells = np.isin(mark.column_items, items)
            yield Shapes(boxes(edges[:-1][chosen_cells], first, edges[1:][chosen_cells], last), 0.15, tone="alert")
