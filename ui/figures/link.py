"""The figure editor's link to the worker thread, which keeps the figures and draws them."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from cogsim import progress
from cogsim.errors import InputError
from cogsim.figures.caption import drafted_caption
from cogsim.figures.composition import Composition, FigurePanel
from cogsim.figures.page import PageSettings
from cogsim.figures.plots import Plot, page_of
from cogsim.figures.style import PanelStyle
from cogsim.session.figures import Edit
from cogsim.session.workbench import Workbench
from cogsim.ui.shell.worker import Worker

if TYPE_CHECKING:
    from cogsim.figures.export.rendering import Preview


class OpenFigure(NamedTuple):
    """All that the editor shows of the figure that is open."""

    name: str
    names: Sequence[str]  # of all the project's figures
    composition: Composition
    page: PageSettings
    preview: "Preview"
    dpi: float  # of the preview
    drafted_caption: str
    can_undo: str  # the description of the edit, if there is one
    can_redo: str


class FigureLink(QObject):
    """Sends the user's edits to the worker, and fetches the figure after them. It knows the selected panel."""

    changed = Signal()  # `shown` or the selection has changed
    edited = Signal()  # the project's figures have changed
    refused = Signal(InputError)

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = worker
        self.shown: OpenFigure | None = None
        self.dpi_for: Callable[[PageSettings], float] = lambda page: 96.0
        self.file_format = "pdf"  # the objections depend on it
        self._selected = 0
        self._commands_under_way = 0
        self._is_drawing = self._is_stale = False

    @property
    def is_up_to_date(self) -> bool:
        return not (self._commands_under_way or self._is_drawing)

    @property
    def selected(self) -> int:
        """The index of the panel that the forms show."""
        return min(self._selected, len(self.shown.composition.panels) - 1) if self.shown else 0

    @property
    def panel(self) -> FigurePanel:
        assert self.shown is not None
        return self.shown.composition.panels[self.selected]

    @property
    def plot(self) -> Plot:
        assert self.shown is not None
        return self.shown.preview.plots[self.selected]

    def select(self, index: int) -> None:
        self._selected = index
        self.changed.emit()

    def do(self, command: Callable[[Workbench], object], is_edit: bool = False, selects: int | None = None) -> None:
        """Have the worker do something to the figures, and then show the open one. `selects` is the panel to select."""

        def finish(problem: InputError | None = None) -> None:
            self._commands_under_way -= 1
            if problem:
                self.refused.emit(problem)
            else:
                self._selected = self._selected if selects is None else selects
                if is_edit:
                    self.edited.emit()
            self.refresh()

        self._commands_under_way += 1
        self.worker.submit(cancellable(command), done=lambda _: finish(), failed=finish, quiet=True)

    def edit(self, description: str, change: Edit, continues: bool = False, selects: int | None = None) -> None:
        """Change the open figure. `Figures.edit` explains `continues`."""
        self.do(lambda work: work.figures.edit(description, change, continues), True, selects)

    def edit_page(self, description: str, **changes: Any) -> None:
        self.edit(description, lambda figure: replace(figure, page=replace(page_of(figure), **changes)), continues=True)

    def edit_panel(
        self, description: str, change: Callable[[FigurePanel], FigurePanel], continues: bool = False
    ) -> None:
        """Change the selected panel."""
        index = self.selected
        self.edit(description, lambda figure: figure.with_panel(index, change(figure.panels[index])), continues)

    def edit_style(self, description: str, change: Callable[[PanelStyle], PanelStyle], continues: bool = False) -> None:
        self.edit_panel(description, lambda panel: replace(panel, style=change(panel.style)), continues)

    def refresh(self) -> None:
        """Fetch the open figure. While one preview is being drawn, any number of edits lead to only one more."""
        if self._is_drawing:
            self._is_stale = True
            return
        self._is_drawing, self._is_stale = True, False
        dpi_for, file_format = self.dpi_for, self.file_format
        draw = cancellable(lambda work: open_figure_of(work, dpi_for, file_format))
        self.worker.submit(draw, done=self._show, failed=self._show_problem, quiet=True)

    def _show(self, shown: OpenFigure | None) -> None:
        self._is_drawing = False
        if self._is_stale:
            self.refresh()
        self.shown = shown
        self.changed.emit()
        # Each preview leaves a matplotlib figure as garbage, and collecting many at once would hold up a later edit.
        QTimer.singleShot(10, self, lambda: gc.collect(0))

    def _show_problem(self, problem: InputError) -> None:
        self._show(None)
        self.refused.emit(problem)


def cancellable(command: Callable[[Workbench], Any]) -> Callable[[Workbench], Any]:
    """Return a command that fails if the user cancels it, so that one of its two callbacks is always called."""

    def attempt(work: Workbench) -> Any:
        try:
            return command(work)
        except progress.Cancelled:
            raise InputError("That was cancelled.") from None

    return attempt


def open_figure_of(work: Workbench, dpi_for: Callable[[PageSettings], float], file_format: str) -> OpenFigure | None:
    """Draw the open figure, if there is one. This runs on the worker's thread."""
    from cogsim.figures.export.rendering import preview  # matplotlib is slow to import

    figures = work.figures
    if not figures.name:
        return None
    figure, history = figures.figure, figures.history
    page = page_of(figure)
    dpi = dpi_for(page)
    drawn = preview(figure, dpi, file_format)
    undoable, redoable = (
        "".join(step.description for step in each[-1:]) for each in (history.undoable, history.redoable)
    )
    caption = drafted_caption(figure, drawn.plots)
    return OpenFigure(figures.name, list(figures.by_name), figure, page, drawn, dpi, caption, undoable, redoable)
