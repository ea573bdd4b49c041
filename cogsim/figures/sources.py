"""What the panels of an exported figure are drawn from: a run at one moment, a study or a replication."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from cogsim.data.table import Table
from cogsim.errors import unknown_name_error
from cogsim.figures.figure import NOT_CONVERGED, Figure
from cogsim.figures.view_options import ViewOptions

# Turns a table into JSON. Its second argument returns the table cut down to the columns that were used.
TableWriter = Callable[[Table, Callable[[], Table]], dict[str, Any]]


class Drawing(NamedTuple):
    """A view as its source drew it, with what a caption and a journal need to know of it."""

    figure: Figure
    about: str = ""  # a sentence that says which model and data it is of
    draws: int = 0  # how many draws from the posterior it rests on, if any
    doubt: str = ""  # says that the chains have not settled, if it rests on chains that have not


class Source(ABC):
    """Something whose views can be panels. It never changes, and equal sources are saved as one."""

    title: str
    tables: Sequence[Table] = ()  # those that are needed to make it again
    has_edits: bool = False  # whether they include stimuli as they were before the user edited them

    @property
    @abstractmethod
    def views(self) -> Mapping[str, str]:
        """The title of each of its views, by name."""

    @abstractmethod
    def draw(self, view: str, options: ViewOptions, chain: int | None, row_in_view: int) -> Drawing:
        """Draw a view, from one chain alone or, with None, from all. The options are read, and not applied."""

    def chains_to_show(self, view: str) -> Sequence[int | None]:
        """Return the chains that each need a panel of this view, or just None if they can be pooled."""
        return [None]

    def in_stimulus_order(self, figure: Figure) -> Figure:
        """Return one of its figures with the items numbered as any other run on the same stimuli would number them."""
        return figure

    def recipe_contents(self, write_table: TableWriter) -> dict[str, Any]:
        """Return the JSON from which it can be made again and checked. It is empty if that cannot be done."""
        return {}

    def frame_count(self, by_decision: bool) -> int:
        """Return how many different frames an animation of it can have."""
        return 1

    def frames(self, count: int, by_decision: bool) -> Iterator["Source"]:
        """Yield it as it was at each of an animation's frames, from the last to the first."""
        return repeat(self, count)


class FinishedFigures(Source):
    """Figures that have been drawn once and for all, as those of a study are."""

    def __init__(self, title: str, figures: Mapping[str, Figure], about: str = "") -> None:
        self.title, self.figures, self.about = title, figures, about

    @property
    def views(self) -> Mapping[str, str]:
        return {name: figure.title or name for name, figure in self.figures.items()}

    def draw(self, view: str, options: ViewOptions, chain: int | None, row_in_view: int) -> Drawing:
        if view not in self.figures:
            raise unknown_name_error("figure", view, self.figures)
        figure = self.figures[view]
        is_doubtful = figure.caption.startswith(NOT_CONVERGED)
        return Drawing(figure, self.about, doubt="The chains have not converged. Raise sweeps." if is_doubtful else "")
