"""The figure in the timeline: one trace of every chain, with marks for the user's changes and named moments."""

from typing import Literal

import numpy as np

from cogsim.engine.reporting.timeline import MarkKind, Timeline
from cogsim.figures import Axis, Figure, Line, Mark, Points, Shapes, Text, Tone, integer_ticks, padded_limits
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened

TONES: dict[MarkKind, Tone] = {"parameters": 0, "edit": 1, "by hand": 2, "moment": "alert"}
MAX_LABEL_LETTERS = 20
LETTER_WIDTH = 0.0095  # as a fraction of the axis, in the narrowest window
MAX_DOTTED = 60  # a trace with more values than this has no dots


def trace_figure(timeline: Timeline, name: str, title: str, shown: int) -> Figure:
    """Return a figure of the trace `name` for every chain, with the chain `shown` highlighted.

    The burn-in is shaded, and a solid line marks the present position. Beyond that, the trace is pale.
    """
    chains = timeline.traces.get(name, np.empty((0, 0)))
    positions = timeline.positions
    end = max(timeline.end or 10, timeline.furthest)
    # The first few values are often far from the rest, so they do not count toward the range of the y axis.
    settled = chains[:, positions >= min(0.03 * timeline.furthest, 20)] if chains.size else chains
    low, high = padded_limits(settled.ravel(), 0.15)
    high += 0.25 * (high - low) if timeline.marks else 0  # room for their labels
    marks: list[Mark] = []
    if timeline.kept_from:
        marks.append(Shapes(boxes(*np.array([0, low, timeline.kept_from, high])), 0.35, False, tone="faint"))
    marks += [Line(positions, trace, tone="faint") for chain, trace in enumerate(chains) if chain != shown]
    if shown < len(chains):
        trace = chains[shown]
        reached = int(np.searchsorted(positions, timeline.now, side="right"))
        marks.append(Line(positions[max(reached - 1, 0) :], trace[max(reached - 1, 0) :], dashed=True, tone="muted"))
        marks.append(Line(positions[:reached], trace[:reached], tone="accent"))
        if len(trace) <= MAX_DOTTED:
            marks.append(Points(positions[:reached], trace[:reached], size=4, tone="accent"))
    marks += marks_of_changes(timeline, end, low, high)
    marks.append(Line(np.array([timeline.now, timeline.now]), np.array([low, high]), width=2))
    x = Axis(" ", (-0.005 * end, 1.02 * end), integer_ticks(0, end))
    return Figure(title, x, Axis(" " if chains.size else "", (low, high)), marks)


def marks_of_changes(timeline: Timeline, end: int, low: float, high: float) -> list[Mark]:
    """Return a line and a dot for each change and named moment, and as many of their labels as do not overlap.

    Moments are labelled first, and then the latest changes.
    """
    height = high - 0.14 * (high - low)
    marks: list[Mark] = []
    for kind, tone in TONES.items():
        of_kind = [mark for mark in timeline.marks if mark.kind == kind]
        x = np.array([mark.position for mark in of_kind], dtype=float)
        if of_kind:
            marks.append(Line(np.repeat(x, 3), np.tile([low, height, np.nan], len(x)), tone=tone))
            descriptions = [mark.description for mark in of_kind]
            marks.append(Points(x, np.full(len(x), height), size=6, hover_texts=descriptions, tone=tone))
    taken: list[tuple[float, float]] = []
    for mark in sorted(timeline.marks, key=lambda mark: (mark.kind != "moment", -mark.position)):
        text = shortened(mark.brief, MAX_LABEL_LETTERS)
        width = (len(text) + 2) * LETTER_WIDTH * end
        side: Literal["left", "right"] = "left" if mark.position + width > end else "right"
        left, right = (
            (mark.position - width, mark.position) if side == "left" else (mark.position, mark.position + width)
        )
        if all(right < other_left or other_right < left for other_left, other_right in taken):
            taken.append((left, right))
            marks.append(Text(np.array([mark.position]), np.array([height]), [text], side, has_background=True))
    return marks
