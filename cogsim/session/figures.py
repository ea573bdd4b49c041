"""The figures of a project, the one of them that is open in the editor, and the history of each one's edits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cogsim.errors import InputError
from cogsim.figures.composition import Composition, FigurePanel
from cogsim.figures.page import PRESETS, SIZE_LIMITS_MM, PageSettings
from cogsim.figures.plots import page_of, plots_of, suitable_height
from cogsim.session.shelf import unused_name

Edit = Callable[[Composition], Composition]
MAX_UNDO_STEPS = 200


class Step(NamedTuple):
    """A figure as it was on the other side of an edit."""

    description: str
    figure: Composition


@dataclass
class EditHistory:
    undoable: list[Step] = field(default_factory=list)
    redoable: list[Step] = field(default_factory=list)


class Figures:
    """A project's figures by name. One that is neither edited nor exported is a draft, which the next replaces."""

    def __init__(self, kept: Mapping[str, Composition] | None = None) -> None:
        self.by_name = dict(kept or {})
        self.name = next(iter(self.by_name), "")  # of the one that is open
        self._draft_name = ""
        self._histories: dict[str, EditHistory] = {}

    @property
    def kept(self) -> dict[str, Composition]:
        """The figures that are saved with the project."""
        return {name: figure for name, figure in self.by_name.items() if name != self._draft_name}

    @property
    def figure(self) -> Composition:
        if not self.name:
            raise InputError("There is no figure yet. Press Ctrl+E in the main window to begin one.")
        return self.by_name[self.name]

    @property
    def history(self) -> EditHistory:
        return self._histories.setdefault(self.name, EditHistory())

    def begin(self, figure: Composition, name: str = "") -> None:
        """Open a new figure, as a draft. Unless it has a page, it gets one that suits it, in the last figure's font."""
        if figure.page is None:
            font = page_of(self.figure).font if self.name else PageSettings.font
            width = usual_width(figure)
            figure = replace(figure, page=PageSettings(width, suitable_height(figure, width), font=font))
        plots_of(figure)
        self.by_name.pop(self._draft_name, None)
        self.name = self._draft_name = unused_name(name or f"Figure {len(self.by_name) + 1}", self.by_name)
        page = page_of(figure)
        self.by_name[self.name] = replace(figure, page=replace(page, data=None) if page.data else page)

    def keep(self) -> None:
        if self.name == self._draft_name:
            self._draft_name = ""

    def edit(self, description: str, change: Edit, continues: bool = False) -> None:
        """Change the open figure, or raise an InputError and leave it as it is.

        With `continues`, an edit that follows one with the same description is undone together with it.
        """
        before, history = self.figure, self.history
        after = with_page_to_suit(before, change(before))
        plots_of(after)
        if after == before:
            return
        is_same_step = (
            continues and not history.redoable and [step.description for step in history.undoable[-1:]] == [description]
        )
        if not is_same_step:
            history.undoable = [*history.undoable, Step(description, before)][-MAX_UNDO_STEPS:]
        history.redoable = []
        self.by_name[self.name] = after
        self.keep()

    def add(self, added: Composition) -> None:
        """Add the panels of another figure to the open one or, if there is none, begin with them."""
        if self.name:
            self.edit("add a panel", lambda figure: figure.with_panels([*figure.panels, *added.panels]))
        else:
            self.begin(added)
            self.keep()

    def undo(self) -> None:
        self._step(self.history.undoable, self.history.redoable)

    def redo(self) -> None:
        self._step(self.history.redoable, self.history.undoable)

    def _step(self, take_from: list[Step], put_on: list[Step]) -> None:
        if take_from:
            step = take_from.pop()
            put_on.append(Step(step.description, self.figure))
            self.by_name[self.name] = step.figure

    def choose(self, name: str) -> None:
        if name in self.by_name:
            self.name = name

    def rename(self, name: str) -> None:
        if name != self.name and name in self.by_name:
            raise InputError(f"There is already a figure called '{name}'. Choose another name.")
        self.keep()
        self._histories[name] = self._histories.pop(self.name, EditHistory())
        self.by_name = {name if each == self.name else each: figure for each, figure in self.by_name.items()}
        self.name = name

    def duplicate(self) -> None:
        self.keep()
        self.begin(self.figure, f"{self.name}, copy")
        self.keep()

    def delete(self) -> None:
        self.keep()
        self.by_name.pop(self.name, None)
        self._histories.pop(self.name, None)
        self.name = next(reversed(self.by_name), "")


def usual_width(figure: Composition) -> float:
    return PRESETS["One column" if figure.column_count == 1 else "Page width"].width


def with_page_to_suit(before: Composition, after: Composition) -> Composition:
    """Return an edited figure on a page that suits its new panels, as far as the user has not chosen its size.

    A height that they chose grows or shrinks with the number of rows, unless it is a slide's.
    """

    def grid(panels: Sequence[FigurePanel]) -> list[object]:
        return [(panel.shown, panel.span) for panel in panels]

    page = page_of(after)
    is_same_grid = (grid(before.panels), before.column_count) == (grid(after.panels), after.column_count)
    if is_same_grid or page != before.page:
        return after
    if page.height != (suited_before := suitable_height(before, page.width)):
        if after.shape[0] == before.shape[0] or page.height == PRESETS["Slide"].height:
            return after
        height = round(page.height * suitable_height(after, page.width) / suited_before)
        return replace(after, page=replace(page, height=min(max(height, SIZE_LIMITS_MM[0]), SIZE_LIMITS_MM[1])))
    width = usual_width(after) if page.width == usual_width(before) else page.width
    return replace(after, page=replace(page, width=width, height=suitable_height(after, width)))


def on_preset_page(figure: Composition, name: str) -> Composition:
    preset = PRESETS[name]
    height = preset.height or suitable_height(figure, preset.width)
    page = page_of(figure)
    # A font size that the user chose for print stays, since the three widths for print all have the same.
    was_for_slides = page.font_size >= PRESETS["Slide"].font_size
    font_size = preset.font_size if preset.height or was_for_slides else page.font_size
    return replace(figure, page=replace(page, width=preset.width, height=height, font_size=font_size))
