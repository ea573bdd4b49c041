"""An exported figure as plain data: its panels, what each is drawn from, and how they lie on the page.

The same value is changed by the figure editor and by Python's `styled`, kept in a project, and put in a recipe.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple, Self, get_args

from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.figures.arranging import Arrangement
from cogsim.figures.observations import Observations
from cogsim.figures.page import PageSettings
from cogsim.figures.sources import Source
from cogsim.figures.style import PanelStyle
from cogsim.figures.view_options import ViewOptions

MAX_PANELS = 24
MAX_PANELS_BY_CHAIN = 12
MAX_SPAN = 8
Letters = Literal["A", "a", ""]


class Shown(NamedTuple):
    """One view of one source."""

    source: Source
    view: str
    label: str = ""  # such as 'α = 10', if it is compared with others
    chain: int | None = None  # the one chain to draw from, in place of them all


@dataclass(frozen=True)
class FigurePanel:
    """One plot of a figure. It has a board's panel's arrangement and options, and names each of its runs outright.

    Runs that are compared side by side give a panel each. Every one of those lists all the runs, so that their colours
    and scales match, and `plot` says which it shows.
    """

    shown: tuple[Shown, ...]
    arrangement: Arrangement = ""
    plot: int = 0
    options: ViewOptions = field(default_factory=ViewOptions)
    style: PanelStyle = field(default_factory=PanelStyle)
    observations: tuple[Observations, ...] = ()
    span: tuple[int, int] = (1, 1)  # how many columns and rows it takes up
    row_in_view: int = 0  # the row of the data to keep in sight, in a view that has room for only some

    def __post_init__(self) -> None:
        if not (len(self.span) == 2 and all(type(cells) is int and 0 < cells <= MAX_SPAN for cells in self.span)):
            raise InputError(f"A panel spans from 1 to {MAX_SPAN} columns and rows, such as (2, 1), not {self.span}.")
        if self.arrangement not in get_args(Arrangement) or self.plot not in range(len(self.shown)):
            raise InputError("Runs can be arranged 'side by side', 'overlaid' or as a 'difference'.")

    @property
    def own(self) -> Shown:
        """The run that it shows or, if several are overlaid, the first."""
        return self.shown[self.plot]

    @property
    def is_edited(self) -> bool:
        return self != FigurePanel(self.shown, self.arrangement, self.plot, row_in_view=self.row_in_view)

    def with_layers_renamed(self, names: Mapping[str, str | None]) -> Self:
        """Return it with new names for the layers that it hides, restyles or relabels. None drops those choices."""

        def renamed(choices: Iterable[tuple[str, Any]]) -> dict[str, Any]:
            return {new: choice for name, choice in choices if (new := names.get(name, name)) is not None}

        hidden = tuple(sorted(renamed(dict.fromkeys(self.options.hidden).items())))
        style = self.style.changed(legend=renamed(self.style.legend), layers=renamed(self.style.layers))
        return replace(self, options=replace(self.options, hidden=hidden), style=style)


class Place(NamedTuple):
    """The cells of the page's grid that a panel takes up."""

    rows: range
    columns: range


@dataclass(frozen=True)
class Composition:
    """Panels that fill a grid row by row, with what they share and the page that they are on."""

    panels: tuple[FigurePanel, ...]
    columns: int = 0  # 0 chooses a number that suits the panels
    title: str = ""  # of the whole figure
    letters: Letters = "A"
    share_x: bool = False  # whether axes with the same label have the same limits, and are labelled once
    share_y: bool = False
    share_legend: bool = True  # whether the entries that several panels have are given once, at the foot
    subtitles: bool = True  # whether each panel has its caption under its title
    caption: str | None = None  # for the manuscript, if the user has rewritten the draft
    page: PageSettings | None = None  # None is a size that suits the panels

    def __post_init__(self) -> None:
        if not 0 < len(self.panels) <= MAX_PANELS:
            raise InputError(f"A figure takes from 1 to {MAX_PANELS} panels.")
        if self.letters not in get_args(Letters):
            raise InputError(f"letters must be 'A', 'a' or '', not '{self.letters}'.")
        if type(self.columns) is not int or self.columns < 0:
            raise InputError(f"columns must be a whole number, at least 0, not '{self.columns}'.")
        if not isinstance(self.title, str) or not isinstance(self.caption, str | None):
            raise InputError("A figure's title and caption must be text.")

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(each.source for panel in self.panels for each in panel.shown))

    @property
    def tables(self) -> list[Table]:
        """Every table that is needed to make the figure again."""
        observed = [each.table for panel in self.panels for each in panel.observations]
        return list(dict.fromkeys([*(table for source in self.sources for table in source.tables), *observed]))

    @property
    def column_count(self) -> int:
        widths = [panel.span[0] for panel in self.panels]
        usual = usual_column_count(sum(math.prod(panel.span) for panel in self.panels))
        return min(self.columns or max(usual, *widths), sum(widths))

    @property
    def places(self) -> list[Place]:
        """Where each panel lies. It takes the first cells, after the start of the one before, that are all free."""
        columns = self.column_count
        places: list[Place] = []
        taken: set[tuple[int, int]] = set()
        cell = 0
        for panel in self.panels:
            width, height = min(panel.span[0], columns), panel.span[1]
            while True:
                row, column = divmod(cell, columns)
                place = Place(range(row, row + height), range(column, column + width))
                if column + width <= columns and taken.isdisjoint(product(*place)):
                    break
                cell += 1
            taken.update(product(*place))
            places.append(place)
        return places

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns in the grid."""
        return max(place.rows.stop for place in self.places), self.column_count

    def letter_of(self, index: int) -> str:
        """Return the letter that a panel has on the page. It is empty if the panels have none."""
        letter = ascii_uppercase[index] if self.letters and len(self.panels) > 1 else ""
        return letter.lower() if self.letters == "a" else letter

    def name_of(self, index: int) -> str:
        """Return the letter by which messages and files refer to a panel, even if the page shows none."""
        return self.letter_of(index) or ascii_uppercase[index]

    def with_panels(self, panels: Sequence[FigurePanel]) -> Self:
        return replace(self, panels=tuple(panels))

    def with_panel(self, index: int, *replacements: FigurePanel) -> Self:
        """Return the figure with any number of panels in place of one."""
        return self.with_panels([*self.panels[:index], *replacements, *self.panels[index + 1 :]])

    def with_styles(self, indices: Collection[int], change: Callable[[PanelStyle], PanelStyle]) -> Self:
        """Return the figure with this change to the styles of some panels."""
        return self.with_panels(
            [replace(each, style=change(each.style)) if at in indices else each for at, each in enumerate(self.panels)]
        )

    def with_panel_moved(self, index: int, new_index: int) -> Self:
        panels = list(self.panels)
        panels.insert(new_index, panels.pop(index))
        return self.with_panels(panels)

    def with_sources(self, change: Callable[[Source], Source]) -> Self:
        def changed(panel: FigurePanel) -> FigurePanel:
            return replace(panel, shown=tuple(each._replace(source=change(each.source)) for each in panel.shown))

        return self.with_panels(list(map(changed, self.panels)))


def usual_column_count(cells: int) -> int:
    if cells <= 3:
        return cells
    return 2 if cells == 4 else 3 if cells <= 9 else 4


def panels_of_view(source: Source, view: str, row_in_view: int = 0, by_chain: bool = True) -> list[FigurePanel]:
    """Return the panel of one view or, if the source's chains are too far apart to pool, a panel for each chain."""
    shown = tuple(Shown(source, view, chain=chain) for chain in (source.chains_to_show(view) if by_chain else [None]))
    arrangement: Arrangement = "side by side" if len(shown) > 1 else ""
    return [FigurePanel(shown, arrangement, plot, row_in_view=row_in_view) for plot in range(len(shown))]


def composition_of_views(source: Source, views: Sequence[str], columns: int = 0, row_in_view: int = 0) -> Composition:
    """Return a figure of several views of one source. The chains get panels of their own only if there is room."""
    panels = [panel for view in views for panel in panels_of_view(source, view, row_in_view)]
    if len(panels) > MAX_PANELS_BY_CHAIN:
        panels = [panel for view in views for panel in panels_of_view(source, view, row_in_view, by_chain=False)]
    return Composition(tuple(panels), columns)
