"""The colour, marker and line that each mark of an exported panel gets, given the user's choices.

Whatever the user has not chosen is chosen so that series can be told apart without their colours.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cogsim.figures.export.typesetting import without_control_characters
from cogsim.figures.layers import Layers
from cogsim.figures.marks import BAND_OPACITY, Band, Bars, Line, Mark, Matrix, Points, Shapes, Text, Tone
from cogsim.figures.palette import SYMBOLS, Palette, darker, grey_of, lightness
from cogsim.figures.plots import Plot

MIN_LINE_WIDTH = 0.5  # printer's points; some journals allow no thinner
MIN_LIGHTNESS_GAP = 9  # series that are closer than this in grey also differ in pattern
MAX_UNOUTLINED_LIGHTNESS = 75  # a paler marker or line of a series gets a darker edge, or it would be lost on white
WIDTH_FOR_FULL_MARKERS = 85  # millimetres
LINE_PATTERNS = ("solid", "dash-dot", "dotted")
HATCHES = ("", "/////", "....", "xxxx")


class Look(NamedTuple):
    """How a mark is drawn. A line has a `line`, points have a `marker`, and shapes have neither."""

    colour: str
    line: str = ""
    width: float = 0  # of a line or an edge
    marker: str = ""
    size: float = 0  # of a marker
    is_hollow: bool = False
    opacity: float = 1
    hatch: str = ""
    casing: str = ""  # the colour of a thin border along both sides of a line


class LegendEntry(NamedTuple):
    whole_text: str  # as it was typed, by which the editor knows the entry
    text: str  # as it is drawn
    look: Look
    marker: Look | None = None  # of the points on a line

    @property
    def as_seen(self) -> tuple[object, ...]:
        """What the reader sees of it. Entries of different views may be alike in that."""
        return self.text, self.look._replace(size=0), self.marker and self.marker._replace(size=0)


class Looks:
    """The looks of one panel's marks. `scale` magnifies the lines and markers whose sizes the user has not set.

    Markers are smaller in a narrow panel. Its `width` is in millimetres.
    """

    def __init__(self, plot: Plot, palette: Palette, scale: float, width: float) -> None:
        self._plot, self._scale = plot, scale
        self._marker_scale = 0.8 * scale * min(max(width / (WIDTH_FOR_FULL_MARKERS * scale), 0.7), 1)
        self._layers = Layers(plot.unedited)
        self._is_grey = palette.grey
        shades = [self._chosen_colour([self._layers.of_tone(tone)]) or each for tone, each in enumerate(palette.shades)]
        self.palette = replace(palette, groups=tuple(shades), further_groups=())
        self._basic_palette = palette
        self._has_bars = any(isinstance(mark, Bars) for mark in plot.figure.marks)
        self._has_several_bands = len({mark.tone for mark in plot.figure.marks if isinstance(mark, Band)}) > 1
        series = [mark for mark in plot.unedited.marks if mark.label]
        self._patterns = self._told_apart([m for m in series if isinstance(m, Line) and not m.dashed], LINE_PATTERNS)
        self._hatches = self._told_apart([mark for mark in series if isinstance(mark, Bars)], HATCHES)

    def _chosen_colour(self, layers: Sequence[str]) -> str:
        colours = (self._plot.style.of_layer(name).colour for name in reversed(layers))
        return self.as_printed(next(filter(None, colours), ""))

    def as_printed(self, colour: str) -> str:
        """Return a colour that the user has chosen or, if the figure is grey, its shade of grey."""
        return grey_of(colour) if colour and self._is_grey else colour

    def _colour(self, mark: Mark, tone: Tone) -> str:
        return self._chosen_colour(self._layers.of(mark, tone)) or self._basic_palette.colour(tone)

    def _told_apart(self, series: Sequence[Mark], patterns: Sequence[str]) -> dict[Tone, str]:
        """Give each series the first pattern that no earlier one of much the same lightness has."""
        chosen: dict[Tone, str] = {}
        greys = {mark.tone: lightness(self._colour(mark, mark.tone)) for mark in series}
        for tone, grey in greys.items():
            taken = [pattern for other, pattern in chosen.items() if abs(greys[other] - grey) < MIN_LIGHTNESS_GAP]
            chosen[tone] = min(patterns, key=taken.count)
        return chosen

    def of(self, mark: Mark, tone: Tone | None = None) -> Look:
        """Return the look of a mark or, given a `tone`, of those of its points that have it."""
        tone = mark.tone if tone is None else tone
        chosen = {
            name: value
            for layer in self._layers.of(mark, tone)
            for name, value in self._plot.style.of_layer(layer)
            if value
        }
        colour = self._colour(mark, tone)
        if isinstance(mark, Points):
            has_axes = self._plot.figure.x.is_drawn  # in a diagram, shapes would seem to be part of what it says
            usual = (
                SYMBOLS[tone % len(SYMBOLS)] if has_axes and isinstance(tone, int) else self._basic_palette.symbol(tone)
            )
            size = chosen.get("size", mark.size * self._marker_scale)
            return Look(colour, marker=chosen.get("marker", usual), size=size, is_hollow=mark.hollow)
        if isinstance(mark, Line):
            is_series = not mark.layer or bool(mark.label) or mark.width > 1
            usual = "dashed" if mark.dashed else self._patterns.get(tone, "solid") if is_series else "solid"
            width = chosen.get("width", max(0.7 * mark.width * self._scale, MIN_LINE_WIDTH))
            pattern = "solid" if mark.are_error_bars else chosen.get("line", usual)
            return Look(colour, pattern, width, casing=self._casing(mark, tone, colour))
        if isinstance(mark, Shapes):
            width = chosen.get("width", max(0.6 * self._scale, MIN_LINE_WIDTH)) if mark.edge else 0
            return Look(colour, width=width, opacity=mark.opacity)
        if isinstance(mark, Bars):
            return Look(colour, hatch=self._hatches.get(tone, ""))
        if isinstance(mark, Band) and self._has_several_bands:  # their colours mix, so their edges tell them apart
            return Look(colour, width=MIN_LINE_WIDTH, opacity=BAND_OPACITY / 2.5)
        return Look(colour, opacity=BAND_OPACITY if isinstance(mark, Band) else 1)

    def _casing(self, line: Line, tone: Tone, colour: str) -> str:
        """Return the border that lets a pale line be seen on the paper, or a dashed one on bars, or else ''."""
        if isinstance(tone, int) and lightness(colour) > MAX_UNOUTLINED_LIGHTNESS:
            return darker(colour)
        return self._basic_palette.colour("paper") if line.dashed and self._has_bars else ""

    def legend(self) -> list[LegendEntry]:
        """Return the entries of the panel's legend, with the user's texts."""
        figure, texts = self._plot.figure, self._plot.legend_texts
        unlabelled = {mark.tone: mark for mark in figure.marks if isinstance(mark, Points) and mark.groups is None}
        entries = []
        for mark in figure.marks if self._plot.has_legend else ():
            text = texts.get(mark.label, "")
            if mark.label and text and not isinstance(mark, Matrix | Text):
                points = unlabelled.get(mark.tone) if isinstance(mark, Line) and isinstance(mark.tone, int) else None
                has_markers = points is not None and not (points.label or points.hollow or points.empty)
                entries.append(
                    LegendEntry(
                        text,
                        without_control_characters(text),
                        self.of(mark),
                        self.of(points) if points and has_markers else None,
                    )
                )
        return list({entry.as_seen: entry for entry in entries}.values())
