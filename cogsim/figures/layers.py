"""The names under which the parts of a figure can be hidden or restyled."""

from dataclasses import replace

import numpy as np

from cogsim.figures.figure import Figure
from cogsim.figures.marks import Band, Bars, Line, Mark, Matrix, Points, Shapes, Text, Tone

NAMES_OF_KINDS = {
    Points: "points",
    Line: "lines",
    Band: "bands",
    Bars: "bars",
    Shapes: "shapes",
    Matrix: "matrix",
    Text: "text",
}


class Layers:
    """The layers of one figure. A mark may be in several, as a cluster's outline is in 'contours' and in 'group 2'.

    Marks in a series' or a cluster's colour form a layer. It has the series' label or, if there is none, is a group.
    """

    def __init__(self, figure: Figure) -> None:
        self._marks = figure.marks
        labelled = [mark for mark in reversed(figure.marks) if mark.label and not isinstance(mark, Matrix)]
        self._series = {mark.tone: mark.label for mark in labelled if isinstance(mark.tone, int)}

    def of_tone(self, tone: int) -> str:
        return self._series.get(tone, f"group {tone + 1}")

    def of(self, mark: Mark, tone: Tone | None = None) -> list[str]:
        """Return the layers that a mark is in, with the narrowest last. `tone` is that of some of its points."""
        tone = mark.tone if tone is None else tone
        label = "" if isinstance(mark, Matrix) else mark.label
        names = [mark.layer]
        if not (mark.layer or label or tone in self._series):
            names.append(NAMES_OF_KINDS[type(mark)])
        if not (label or isinstance(tone, str)):
            names.append(self.of_tone(tone))
        return list(filter(None, [*names, label]))

    @property
    def named(self) -> list[str]:
        """The layers that the view itself has named, which are those that the board offers to hide."""
        labels = (mark.layer or ("" if isinstance(mark, Matrix) else mark.label) for mark in self._marks)
        return list(dict.fromkeys(filter(None, labels)))

    @property
    def with_their_marks(self) -> dict[str, list[tuple[Mark, Tone]]]:
        """Every layer, with its marks and the tone that each has in it."""
        found: dict[str, list[tuple[Mark, Tone]]] = {}
        for mark in self._marks:
            tones = [tone for tone, *_ in mark.by_tone()] if isinstance(mark, Points) else [mark.tone]
            for tone in tones if mark.label or not mark.empty else ():
                for name in self.of(mark, tone):
                    found.setdefault(name, []).append((mark, tone))
        return found

    def without(self, hidden: tuple[str, ...]) -> list[Mark]:
        """Return the figure's marks, less those in these layers."""
        kept = [mark for mark in self._marks if set(self.of(mark)).isdisjoint(hidden)]
        return [self._without_hidden_groups(mark, hidden) for mark in kept]

    def _without_hidden_groups(self, mark: Mark, hidden: tuple[str, ...]) -> Mark:
        if not (isinstance(mark, Points) and mark.groups is not None):
            return mark
        is_shown = np.array([self.of_tone(group) not in hidden for group in mark.groups.tolist()], dtype=bool)
        if is_shown.all():
            return mark
        items = None if mark.items is None else mark.items[is_shown]
        x, y, groups = mark.x[is_shown], mark.y[is_shown], mark.groups[is_shown]
        return replace(mark, x=x, y=y, groups=groups, items=items, hover_texts=(), edits=())
