"""A board and its panels as plain data. The same description serves the window, a project and a figure's recipe."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal, NamedTuple, Self

from cogsim.engine.participant_view import PARTICIPANT_VIEW
from cogsim.engine.storage.project import ProjectEntry
from cogsim.figures.arranging import Arrangement
from cogsim.figures.view_options import ViewOptions

# What runs can differ in, besides a parameter and the seed.
CHAIN, MODEL, BRANCH, COMPOSITION = "chain", "model", "branch", "composition"
FITTED_MODEL = "fitted model"  # each of the models that were fitted to the run's participant, at its fitted values
MAX_FACTORS = 2
MAX_RUNS = 16  # in one panel
MAX_PANELS = 12  # on one board

Condition = tuple[tuple[str, Any], ...]  # the value that one run has of each factor, after the factor's name


class Factor(NamedTuple):
    """One thing that a panel's runs differ in, and its values. Chains, branches and fitted models list none."""

    name: str
    values: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Pin:
    """The moment at which a panel is kept: the run as it was then."""

    entry: ProjectEntry


@dataclass(frozen=True)
class Panel:
    """A view, the runs that it shows, the moment at which it shows them, and its options."""

    view: str  # the name of one of the model's views, or the window's key for something else, such as an editor
    across: tuple[Factor, ...] = ()  # the first runs along the rows of a grid, and any second down its columns
    arrangement: Arrangement = ""
    pin: Pin | None = None  # None if it follows the run
    options: ViewOptions = field(default_factory=ViewOptions)

    @property
    def is_plain(self) -> bool:
        """Whether it is just a view of the current run, as it now stands."""
        return self == Panel(self.view)

    def with_factor(self, factor: Factor) -> Self:
        """Return the panel across this factor too. It replaces one of the same name or, of two others, the older."""
        # A branch has a history of its own to keep to, and a fitted model has parameters of its own.
        if any(each.name in (BRANCH, FITTED_MODEL) for each in (*self.across, factor)):
            return replace(self, across=(factor,))
        if factor.name in [each.name for each in self.across]:
            return replace(self, across=tuple(factor if each.name == factor.name else each for each in self.across))
        return replace(self, across=(*self.across, factor)[-MAX_FACTORS:])

    def without_limits(self) -> Self:
        """Return the panel with its axes fitted to the figure again, unless it is pinned."""
        return self if self.pin else replace(self, options=replace(self.options, x_limits=None, y_limits=None))

    def without_factor(self, name: str) -> Self:
        across = tuple(each for each in self.across if each.name != name)
        return replace(self, across=across, arrangement=self.arrangement if across else "")


# The panel that a participant opens on: their responses, over every model that was fitted to them.
PARTICIPANT_PANEL = Panel(PARTICIPANT_VIEW, (Factor(FITTED_MODEL),), "overlaid")


def conditions_of(factors: tuple[Factor, ...]) -> list[Condition]:
    """Return every combination of the factors' values, with the first factor changing fastest."""
    pairs = [[(factor.name, value) for value in factor.values] for factor in reversed(factors)]
    return [tuple(reversed(combination)) for combination in product(*pairs)]


@dataclass(frozen=True)
class Board:
    """Panels in columns, with the relative sizes that the user has given them. Panels are counted column by column."""

    columns: tuple[tuple[Panel, ...], ...]
    widths: tuple[int, ...] = ()  # one for each column, or none for the usual sizes
    heights: tuple[tuple[int, ...], ...] = ()  # likewise, one for each panel of each column

    def __iter__(self) -> Iterator[Panel]:
        return (panel for column in self.columns for panel in column)

    def __len__(self) -> int:
        return sum(self.shape)

    def __getitem__(self, index: int) -> Panel:
        return list(self)[index]

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of panels in each column."""
        return tuple(map(len, self.columns))

    def place_of(self, index: int) -> tuple[int, int]:
        """Return the column and the row of a panel."""
        return [(column, row) for column, count in enumerate(self.shape) for row in range(count)][index]

    def with_each(self, change: Callable[[Panel], Panel]) -> Self:
        return replace(self, columns=tuple(tuple(map(change, column)) for column in self.columns))

    def with_panel(self, index: int, panel: Panel) -> Self:
        """Return the board with this panel in place of the one at `index`."""
        columns = [list(column) for column in self.columns]
        column, row = self.place_of(index)
        columns[column][row] = panel
        return replace(self, columns=tuple(map(tuple, columns)))

    def with_participant_panel(self) -> "Board":
        """Return the board with a participant's responses over all their fitted models.

        A panel that already has that view keeps its options. Otherwise the first panel makes way, unless it is pinned.
        """
        for index, panel in enumerate(self):
            if panel.view == PARTICIPANT_VIEW and not panel.pin:
                is_ready = panel.across == PARTICIPANT_PANEL.across
                return self if is_ready else self.with_panel(index, replace(PARTICIPANT_PANEL, options=panel.options))
        if not self[0].pin:
            return self.with_panel(0, PARTICIPANT_PANEL)
        return Board(((PARTICIPANT_PANEL,), *self.columns)) if len(self) < MAX_PANELS else self

    def swapped(self, index: int, other: int) -> Self:
        return self.with_panel(index, self[other]).with_panel(other, self[index])

    def without(self, index: int) -> "Board":
        """Return the board without one panel, and without its column if that is then empty."""
        columns = [list(column) for column in self.columns]
        column, row = self.place_of(index)
        del columns[column][row]
        return self._reshaped(columns)

    def with_added(self, panel: Panel, next_to: int, side: Literal["beside", "below"]) -> "Board":
        """Return the board with one more panel: below the one at `next_to`, or in a new column to the right of it."""
        columns = [list(column) for column in self.columns]
        column, row = self.place_of(next_to)
        if side == "below":
            columns[column].insert(row + 1, panel)
        else:
            columns.insert(column + 1, [panel])
        return self._reshaped(columns)

    def moved(self, index: int, direction: Literal["left", "right", "up", "down"]) -> "Board":
        """Return the board with a panel one place further in this direction. Past the edge it gets a new column."""
        columns = [list(column) for column in self.columns]
        column, row = self.place_of(index)
        if direction in ("up", "down"):
            new_row = row + (1 if direction == "down" else -1)
            return self.swapped(index, index + new_row - row) if 0 <= new_row < len(columns[column]) else self
        new_column = column + (1 if direction == "right" else -1)
        panel = columns[column].pop(row)
        if 0 <= new_column < len(columns):
            columns[new_column].insert(row, panel)
        else:
            columns.insert(max(new_column, 0), [panel])
        return self._reshaped(columns)

    def _reshaped(self, columns: list[list[Panel]]) -> "Board":
        kept = tuple(tuple(column) for column in columns if column)
        return Board(kept, self.widths if len(kept) == len(self.columns) else ())
