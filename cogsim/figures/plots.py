"""Drawing the panels of a composed figure from their sources, with all of the user's changes applied."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cogsim.errors import InputError
from cogsim.figures.arranging import Arranged, Arrangement, arrange
from cogsim.figures.composition import Composition, FigurePanel, Shown
from cogsim.figures.figure import Figure, shared_axis
from cogsim.figures.marks import Mark, Matrix, Text
from cogsim.figures.page import PRESETS, SIZE_LIMITS_MM, PageSettings
from cogsim.figures.sources import Drawing
from cogsim.figures.style import PanelStyle

MAX_PAGE_HEIGHT = 240  # millimetres, which most journals' pages have room for
LEGEND_ENTRY_MM, LETTER_MM, LEGEND_ROW_MM = 10, 1.5, 4  # rough sizes at the usual font size
LEGEND = "legend"  # hides a panel's legend, when it is among the hidden layers


@dataclass(frozen=True, eq=False)
class Plot:
    """One panel, ready to be rendered."""

    figure: Figure  # with the user's words, limits and ticks, and without the hidden layers
    unedited: Figure  # with any of people's data, but with none of those changes
    style: PanelStyle
    drawings: Sequence[Drawing]  # of the runs that it shows
    has_legend: bool
    arrangements: tuple[Arrangement, ...]  # those that are possible, if it compares runs
    has_chosen_limits: bool  # some views are computed out to those, so that even `unedited` has them

    @property
    def has_other_limits(self) -> bool:
        """Whether its limits are not the view's own."""
        limits, own = ((each.x.limits, each.y.limits) for each in (self.figure, self.unedited))
        return self.has_chosen_limits or limits != own

    @property
    def legend_texts(self) -> dict[str, str]:
        """The text of each entry of the legend, by the view's own label for it."""
        return {mark.label: dict(self.style.legend).get(mark.label, mark.label) for mark in self.figure.legend}

    @property
    def words(self) -> dict[str, str]:
        """The texts that the user can rewrite, by their names in a style."""
        figure, key, own = self.figure, self.figure.colour_key, self.style.keylabel
        key_label = "" if key is None else key.label if own is None else own
        labels = {"xlabel": figure.x.label, "ylabel": figure.y.label, "keylabel": key_label}
        return {"title": figure.title, "caption": figure.caption, **labels}


def plots_of(composition: Composition) -> list[Plot]:
    """Draw each panel. A panel that cannot be drawn raises an InputError, which names it if there are several."""
    plots = []
    arranged: dict[object, tuple[Arranged, list[Drawing]]] = {}  # panels that compare the same runs share the work
    for index, panel in enumerate(composition.panels):
        try:
            key = panel.shown, panel.arrangement, panel.options, panel.row_in_view
            if key not in arranged:
                arranged[key] = arranged_runs(panel)
            plots.append(plot_of(panel, *arranged[key]))
        except InputError as problem:
            if len(composition.panels) == 1:
                raise
            raise InputError(f"Panel {composition.name_of(index)}: {problem}") from problem
    if composition.share_x:
        plots = with_shared_limits(plots, "x", [bool(panel.options.x_limits) for panel in composition.panels])
    if composition.share_y:
        plots = with_shared_limits(plots, "y", [bool(panel.options.y_limits) for panel in composition.panels])
    return list(map(without_texts_out_of_sight, plots))


def arranged_runs(panel: FigurePanel) -> tuple[Arranged, list[Drawing]]:
    options = replace(panel.options, hidden=())
    drawings = [each.source.draw(each.view, options, each.chain, panel.row_in_view) for each in panel.shown]
    figures = [drawing.figure for drawing in drawings]
    if len({each.source for each in panel.shown}) > 1:
        figures = [each.source.in_stimulus_order(figure) for each, figure in zip(panel.shown, figures, strict=True)]
    return arrange(figures, [each.label for each in panel.shown], panel.arrangement), drawings


def plot_of(panel: FigurePanel, arranged: Arranged, drawings: Sequence[Drawing]) -> Plot:
    if arranged.overlay:
        unedited = arranged.overlay
    else:
        own = arranged.figures[panel.plot]
        unedited = replace(own, title=arranged.labels[panel.plot] or own.title)
        drawings = [drawings[panel.plot]]
    if any(is_of_pairs(mark) for mark in unedited.marks):
        unedited = replace(unedited, square=True)  # on the screen it fills its pane instead
    for observed in panel.observations:
        unedited = observed.laid_over(unedited)
    figure = panel.style.applied_to(panel.options.applied_to(unedited))
    has_legend = LEGEND not in panel.options.hidden
    has_chosen_limits = bool(panel.options.x_limits or panel.options.y_limits)
    return Plot(figure, unedited, panel.style, drawings, has_legend, arranged.possible, has_chosen_limits)


def is_of_pairs(mark: Mark) -> bool:
    """Return whether a mark is a matrix with the same items down its rows and across its columns."""
    return isinstance(mark, Matrix) and mark.row_items is not None and mark.column_items is not None


def without_texts_out_of_sight(plot: Plot) -> Plot:
    figure = plot.figure
    if not plot.has_other_limits:
        return plot
    return replace(plot, figure=replace(figure, marks=[within_limits(mark, figure) for mark in figure.marks]))


def within_limits(mark: Mark, figure: Figure) -> Mark:
    """Return a mark without those of its texts whose points the user's limits have put out of sight."""
    if not isinstance(mark, Text):
        return mark
    seen = figure.x.contains(mark.x) & figure.y.contains(mark.y)
    texts = [text for text, is_seen in zip(mark.texts, seen, strict=True) if is_seen]
    return replace(mark, x=mark.x[seen], y=mark.y[seen], texts=texts)


def with_shared_limits(plots: Sequence[Plot], side: Literal["x", "y"], are_chosen: Sequence[bool]) -> list[Plot]:
    """Return the plots with one axis for all those that have the same label and scale on this side.

    It spans the limits that the user has chosen for any of them or, if there are none, the limits of them all.
    """
    axes = [getattr(plot.figure, side) for plot in plots]
    shared = []
    for plot, axis in zip(plots, axes, strict=True):
        alike = [index for index, each in enumerate(axes) if (each.label, each.is_log) == (axis.label, axis.is_log)]
        chosen = [axes[index] for index in alike if are_chosen[index]]
        of_all = shared_axis([axes[index] for index in alike])
        new = (shared_axis(chosen) if of_all and chosen else of_all) or axis
        shared.append(replace(plot, figure=replace(plot.figure, x=new) if side == "x" else replace(plot.figure, y=new)))
    return shared


def panels_comparing(shown: Sequence[Shown], wanted: Arrangement, like: FigurePanel | None = None) -> list[FigurePanel]:
    """Return the panels that compare these runs: one if they are overlaid, and else one for each.

    They have the options and the style of the panel `like`.
    """
    panel = replace(like or FigurePanel(tuple(shown)), shown=tuple(shown), arrangement=wanted, plot=0)
    if len(shown) == 1:
        return [replace(panel, arrangement="")]
    arranged, _ = arranged_runs(panel)
    count = 1 if arranged.overlay else len(shown)
    return [replace(panel, arrangement=arranged.arrangement, plot=plot) for plot in range(count)]


def page_of(composition: Composition) -> PageSettings:
    """Return the figure's page or, if it has none, one that suits its panels."""
    if composition.page or len(composition.panels) == 1:
        return composition.page or PageSettings()
    width = PRESETS["Page width" if composition.column_count > 1 else "One and a half columns"].width
    return PageSettings(width, suitable_height(composition, width))


def suitable_height(composition: Composition, width: float) -> float:
    """Return a height, in whole millimetres, at which the panels of a figure of this width have pleasing shapes."""
    rows, columns = composition.shape
    heights = [0.0] * rows
    plots = plots_of(composition)
    panels_with_entry = Counter(mark.label for plot in plots for mark in plot.unedited.legend)
    for place, plot in zip(composition.places, plots, strict=True):
        figure, cell_width = plot.figure, width / columns
        height = min(0.72 * cell_width + 12, 80)
        if figure.square:  # its own shape decides, with room for its title and labels
            height = min(0.88 * cell_width * len(place.columns) * figure.aspect + 14, 1.3 * height * len(place.rows))
            height /= len(place.rows)
        own_entries = [mark.label for mark in plot.unedited.legend if panels_with_entry[mark.label] == 1]
        legend_length = sum(LEGEND_ENTRY_MM + LETTER_MM * len(label) for label in own_entries)
        height += LEGEND_ROW_MM * (legend_length // (cell_width * len(place.columns)))  # for rows after the first
        for row in place.rows:
            heights[row] = max(heights[row], height)
    return round(min(max(sum(heights) + 6 * bool(composition.title), SIZE_LIMITS_MM[0]), MAX_PAGE_HEIGHT))
