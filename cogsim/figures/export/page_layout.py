"""Laying a figure's panels out on its page, so that their axes line up and their words do not collide.

It works from the measured sizes of the texts, without drawing them. That is what lets a preview follow each edit.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.figures.composition import Composition, Place
from cogsim.figures.export.looks import LegendEntry, Looks
from cogsim.figures.export.panel_labels import (
    LEGEND_GAP,
    PADDING,
    Legend,
    Margins,
    PanelLabels,
    PanelParts,
    fitted_labels,
    fitted_legend,
    key_axis,
)
from cogsim.figures.export.typesetting import Block, Box, Typesetter, without_control_characters
from cogsim.figures.figure import Figure
from cogsim.figures.page import POINTS_PER_MM, PageSettings
from cogsim.figures.plots import Plot

MAX_ROUNDS = 5  # labels change the room left for the axes, and that room decides how the labels fit
MIN_AXES_LENGTH = 6  # printer's points
GUTTER = 0.7  # between panels, as a multiple of the font size


class PanelLayout(NamedTuple):
    parts: PanelParts
    labels: PanelLabels
    cell: Box
    axes: Box


class PageLayout(NamedTuple):
    size: tuple[float, float]
    title: Block
    legend: Legend  # of the entries that several panels share
    panels: Sequence[PanelLayout]


def laid_out(
    composition: Composition, plots: Sequence[Plot], looks: Sequence[Looks], page: PageSettings, type_: Typesetter
) -> PageLayout:
    width, height, padding = page.width * POINTS_PER_MM, page.height * POINTS_PER_MM, PADDING * type_.size
    legends = [each.legend() for each in looks]
    counts = Counter(entry.as_seen for legend in legends for entry in legend)
    repeated = {entry.as_seen: entry for legend in legends for entry in legend if counts[entry.as_seen] > 1}
    shared = repeated if composition.share_legend else {}
    own_legends = [[entry for entry in legend if entry.as_seen not in shared] for legend in legends]
    title = type_.wrapped(composition.title if page.title else "", 1.07 * type_.size, width - 2 * padding, is_bold=True)
    legend = fitted_legend(list(shared.values()), width - 2 * padding, type_)
    above = title.height + padding if title.height else 0
    below = legend.height + LEGEND_GAP * type_.size if legend.height else 0
    parts = [parts_of(index, composition, plots, own_legends[index], page) for index in range(len(plots))]
    area = Box(0, above, width, height - above - below)
    return PageLayout((width, height), title, legend, panels_on_grid(parts, composition.places, area, type_))


def parts_of(
    index: int, composition: Composition, plots: Sequence[Plot], legend: Sequence[LegendEntry], page: PageSettings
) -> PanelParts:
    """Return what is drawn for one panel. A label or a colour bar that a neighbour repeats is left to that one."""
    plot, places = plots[index], composition.places
    own, figure = places[index], plot.figure.with_texts(without_control_characters)
    in_row = {place.columns.start: each for place, each in zip(places, plots, strict=True) if place.rows == own.rows}
    in_column = {
        place.rows.start: each for place, each in zip(places, plots, strict=True) if place.columns == own.columns
    }
    at_left = in_row.get(max((start for start in in_row if start < own.columns.start), default=-1))
    at_right, beneath = in_row.get(own.columns.stop), in_column.get(own.rows.stop)
    has_key = not (composition.share_legend and at_right and key_of(at_right) == key_of(plot))
    key_label, *_ = key_of(plot)
    return PanelParts(
        figure,
        composition.letter_of(index),
        figure.title if page.title else "",
        figure.caption if page.title and composition.subtitles else "",
        legend,
        figure.colour_key if has_key else None,
        key_label if has_key else "",
        not (composition.share_x and beneath and beneath.figure.x == plot.figure.x),
        not (composition.share_y and at_left and at_left.figure.y == plot.figure.y),
        (plot.style.xticks is not None, plot.style.yticks is not None),
    )


def key_of(plot: Plot) -> tuple[str, object]:
    """Return the label of a plot's colour bar, and what else two bars must have in common to be the same."""
    key = plot.figure.colour_key
    return plot.words["keylabel"], key and (key.scale, key_axis(key))


def panels_on_grid(
    parts: Sequence[PanelParts], places: Sequence[Place], area: Box, type_: Typesetter
) -> list[PanelLayout]:
    """Divide an area among panels. All columns have axes of one width, and rows likewise unless a shape is fixed."""
    margins = np.full((len(parts), 4), 2 * type_.size)
    for round_number in range(MAX_ROUNDS):
        boxes = cells_and_axes(parts, places, area, [Margins(*each) for each in margins.tolist()], type_.size)
        labels = [
            fitted_labels(each, axes[2:], cell[2:], type_) for each, (cell, axes) in zip(parts, boxes, strict=True)
        ]
        needed = np.array([each.margins for each in labels])
        if round_number > 1 and (needed <= margins + 0.5).all():
            break
        margins = np.maximum(margins, needed) if round_number > 1 else needed  # they only grow, so that they settle
    return [PanelLayout(part, words, *box) for part, words, box in zip(parts, labels, boxes, strict=True)]


class Tracks(NamedTuple):
    """The columns or the rows of a grid: where each begins, its two margins, and the room between those."""

    start: float
    before: np.ndarray
    inner: np.ndarray
    after: np.ndarray
    gutter: float

    def outer(self, cells: range) -> tuple[float, float]:
        """Return where a run of cells begins, and its length."""
        sizes = self.before + self.inner + self.after + self.gutter
        return self.start + sizes[: cells.start].sum(), sizes[cells.start : cells.stop].sum() - self.gutter


def tracks_for(
    spans: Sequence[range], margins: Sequence[tuple[float, float]], start: float, length: float, gutter: float
) -> Tracks:
    """Return tracks whose margins suit every panel that begins or ends in them, with equal room inside."""
    count = max(span.stop for span in spans)
    before, after = np.zeros((2, count))
    for span, (first, second) in zip(spans, margins, strict=True):
        before[span[0]] = max(before[span[0]], first)
        after[span[-1]] = max(after[span[-1]], second)
    inner = (length - before.sum() - after.sum() - (count - 1) * gutter) / count
    return Tracks(start, before, np.full(count, max(inner, MIN_AXES_LENGTH)), after, gutter)


def cells_and_axes(
    parts: Sequence[PanelParts], places: Sequence[Place], area: Box, margins: Sequence[Margins], size: float
) -> list[tuple[Box, Box]]:
    """Return the box of each panel's cell, and of its axes."""
    sides = [(each.left, each.right) for each in margins]
    columns = tracks_for([place.columns for place in places], sides, area.left, area.width, GUTTER * size)
    ends = [(each.top, each.bottom) for each in margins]
    rows = tracks_for([place.rows for place in places], ends, area.top, area.height, GUTTER * size)

    def side_margins(index: int) -> tuple[float, float]:
        """A picture with no axes has nothing to line up with, so it may use its neighbours' margins."""
        span = places[index].columns
        return (columns.before[span[0]], columns.after[span[-1]]) if parts[index].figure.y.is_drawn else sides[index]

    widths = [columns.outer(place.columns)[1] - sum(side_margins(index)) for index, place in enumerate(places)]
    rows = with_spare_height_shared(rows, [each.figure for each in parts], places, widths)
    boxes = []
    for index, (figure, place) in enumerate(zip((each.figure for each in parts), places, strict=True)):
        (left, cell_width), (top, cell_height) = columns.outer(place.columns), rows.outer(place.rows)
        above = rows.before[place.rows[0]]
        below = rows.after[place.rows[-1]] if figure.x.is_drawn else margins[index].bottom
        width, height = max(widths[index], MIN_AXES_LENGTH), max(cell_height - above - below, MIN_AXES_LENGTH)
        axes_left = left + side_margins(index)[0]
        if figure.square:
            axes_left += max(width - height / figure.aspect, 0) / 2
            width, height = min(width, height / figure.aspect), min(height, width * figure.aspect)
        boxes.append((Box(left, top, cell_width, cell_height), Box(axes_left, top + above, width, height)))
    return boxes


def with_spare_height_shared(
    rows: Tracks, figures: Sequence[Figure], places: Sequence[Place], widths: Sequence[float]
) -> Tracks:
    """Return the rows with any height that panels of a fixed shape cannot use given to other rows or to margins."""
    usable = np.zeros(len(rows.inner))
    for figure, place, width in zip(figures, places, widths, strict=True):
        height = max(width, MIN_AXES_LENGTH) * figure.aspect if figure.square and len(place.rows) == 1 else np.inf
        usable[place.rows] = np.maximum(usable[place.rows], height)
    inner, remaining = rows.inner.copy(), rows.inner.sum()
    for done, row in enumerate(np.argsort(usable)):
        inner[row] = min(usable[row], remaining / (len(inner) - done))
        remaining -= inner[row]
    return rows._replace(start=rows.start + remaining / 2, inner=inner)
