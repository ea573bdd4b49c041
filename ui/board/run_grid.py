"""The part of a pane that holds its plots: one for each run that the panel shows."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QStackedWidget, QWidget

from cogsim.board.drawing import DrawnRun
from cogsim.board.panel import Condition
from cogsim.engine.convergence import NOT_CONVERGED
from cogsim.figures import Figure
from cogsim.session.faults import InternalError
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.widgets import STRETCH, ElidedLabel, column, copy_text, label, restyle, row, small_button

PLOT_ASPECT = 1.15  # the width over the height at which a small plot is easiest to read


class RunCell(QFrame):
    """One run's plot under its name, or a message that says why it has none."""

    clicked = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.run: DrawnRun | None = None
        self.canvas = Canvas(theme)
        self.name = ElidedLabel("run")
        self.adopt = small_button("Adopt", "Make this the main run. The one that is now is kept, as a branch")
        self.message = label(wrap=True)
        self.details = small_button("Copy details", "Copy what went wrong, for a report", self._copy_details)
        self._heading = QWidget()
        self._message_page = QWidget()
        self._stack = QStackedWidget()
        self.name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setEnabled(False)
        self._heading.setLayout(row(self.name, self.adopt))
        self._heading.setMinimumHeight(self.adopt.sizeHint().height())  # so that selecting a run moves nothing
        self._message_page.setLayout(column(STRETCH, self.message, row(STRETCH, self.details, STRETCH), STRETCH))
        self._stack.addWidget(self._message_page)
        self._stack.addWidget(self.canvas)
        layout = column(self._heading, self._stack, margin=1, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.adopt.hide()
        for widget in (self.canvas.viewport(), self._heading):
            widget.installEventFilter(self)

    @property
    def figure(self) -> Figure | None:
        """The figure that is shown, or None if there is a message in its place."""
        return self.canvas.figure if self._stack.currentWidget() is self.canvas else None

    @property
    def condition(self) -> Condition:
        """What sets its run apart from the panel's others. It is empty if there are none."""
        return self.run.condition if self.run else ()

    def show_run(self, run: DrawnRun) -> None:
        try:
            self._show(run)
        except Exception as error:  # an error in one view must not stop the others from being drawn
            self._show(DrawnRun(run.condition, run.label, InternalError(error, "in this view")))

    def _show(self, run: DrawnRun) -> None:
        self.run = run
        content = run.content
        has_warning = isinstance(content, Figure) and content.caption.startswith(NOT_CONVERGED)
        self.name.setText(f"{run.label} ⚠ not converged" if has_warning else run.label)
        self._heading.setVisible(bool(run.label))
        if isinstance(content, Figure):
            self._stack.setCurrentWidget(self.canvas)
            if content is not self.canvas.figure:
                self.canvas.show_figure(content)
        else:
            self.message.setText(str(content))
            self.details.setVisible(isinstance(content, InternalError))
            self._stack.setCurrentWidget(self._message_page)

    def show_selected(self, is_selected: bool) -> None:
        restyle(self, "role", "selected run" if is_selected else "")
        self.adopt.setVisible(is_selected)

    def _copy_details(self) -> None:
        if self.run and isinstance(self.run.content, InternalError):
            copy_text(self.run.content.details)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonRelease and not self.canvas.drawing_mode:
            self.clicked.emit()
        return False


class RunGrid(QWidget):
    """A grid of `RunCell`s. `equip` is called with each cell as it is made, to give it the mouse's tools."""

    def __init__(self, theme: Theme, equip: Callable[[RunCell], None]) -> None:
        super().__init__()
        self._theme = theme
        self._equip = equip
        self._all_cells: list[RunCell] = []  # they are slow to make, so spare ones are hidden and kept
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self._shape = 0, 0  # the number of cells and of columns that are laid out
        self._wanted_columns = 0
        self._lay_out(1)

    @property
    def cells(self) -> list[RunCell]:
        return self._all_cells[: self._shape[0]]

    @property
    def columns(self) -> int:
        return self._shape[1]

    def show_runs(
        self, runs: Sequence[DrawnRun], columns: int, selected: Condition | None, selected_items: np.ndarray
    ) -> None:
        """Show each run in a cell. With no number of `columns`, there are as many as make the plots largest."""
        self._wanted_columns = columns
        self._lay_out(len(runs))
        for cell, run in zip(self.cells, runs, strict=True):
            cell.canvas.show_selection(selected_items)
            cell.show_run(run)
            cell.show_selected(bool(run.label) and run.condition == selected)

    def _lay_out(self, count: int) -> None:
        def plot_size(columns: int) -> float:
            return min(self.width() / columns / PLOT_ASPECT, self.height() / math.ceil(count / columns))

        columns = self._wanted_columns or max(range(1, count + 1), key=plot_size)
        if (count, columns) == self._shape:
            return
        self._shape = count, columns
        while len(self._all_cells) < count:
            self._all_cells.append(RunCell(self._theme))
            self._equip(self._all_cells[-1])
        for index, cell in enumerate(self._all_cells):
            self._grid.removeWidget(cell)
            if index < count:
                self._grid.addWidget(cell, *divmod(index, columns))
            cell.setVisible(index < count)
        for index in range(len(self._all_cells)):
            self._grid.setColumnStretch(index, 1 if index < columns else 0)
            self._grid.setRowStretch(index, 1 if index < math.ceil(count / columns) else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out(self._shape[0])
