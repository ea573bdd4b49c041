"""The panel that shows the numbers behind the run's last decision, such as the probability of each cluster."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from cogsim.board.drawing import DrawnRun
from cogsim.engine.decision import Decision
from cogsim.session.snapshot import Snapshot
from cogsim.ui.shell.theme import Theme
from cogsim.ui.widgets import STRETCH, ElidedLabel, column, label, set_text_or_hide

FINISHED_NOTE = "\nThat was the last. Play or Restart goes through it again."


class DecisionPanel(QFrame):
    """Shows what the last decision was about, a table of the numbers for each option, and which option was chosen.

    A click on an option of the main run's decision emits `option_chosen`, to force that option.
    """

    option_chosen = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._forcing = True  # False while the decision is not the main run's
        self._theme = theme
        self.subject = label(role="subject", wrap=True)
        self.outcome = label(wrap=True)
        self.table = QTableWidget()
        self._legend = label(role="muted", wrap=True)
        self.table.setAccessibleName("Options of this decision")
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.setMinimumHeight(1)  # when space is short, the table shrinks and scrolls so that the text fits
        self.table.verticalHeader().setMinimumSectionSize(10)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.table.cellClicked.connect(lambda option, _: self.option_chosen.emit(option) if self._forcing else None)
        self._hint = ElidedLabel("muted")
        self._hint.setAlignment(Qt.AlignmentFlag.AlignRight)
        layout = column(self.subject, self.table, self.outcome, self._legend, STRETCH, self._hint, margin=3, spacing=3)
        layout.setStretchFactor(self.table, 1)
        self.setLayout(layout)
        self._show_text("", "")

    def show_snapshot(self, snapshot: Snapshot, selected: DrawnRun | None = None) -> None:
        """Show the main run's last decision or, if the user has clicked another run on the board, that run's."""
        run = snapshot.run
        self._forcing = selected is None
        if selected and selected.decision:
            name = selected.label.partition(":")[0]
            self._show_decision(replace(selected.decision, subject=f"{name}: {selected.decision.subject}"), "")
        elif run is None:
            self._show_text("None yet", "Decisions appear here once the model has stimuli to work on.")
        elif run.decision and not selected:
            self._show_decision(run.decision, FINISHED_NOTE if run.finished else "")
        elif snapshot.playing:
            self._show_text("Playing", "Pause, or lower the speed, to follow single decisions.")
        else:
            subject = "None yet" if run.at_start else "None since the change"
            self._show_text(subject, "Press Step, or the right arrow key, to make one decision and see its arithmetic.")

    def _show_text(self, subject: str, outcome: str, legend: str = "", table: bool = False) -> None:
        """Set the panel's texts, clear its hint, and show or hide its table."""
        self._hint.setText("")
        self.subject.setText(subject)
        self.outcome.setText(outcome)
        set_text_or_hide(self._legend, legend)
        self.table.setVisible(table)

    def _show_decision(self, decision: Decision, footnote: str) -> None:
        self._show_text(
            decision.subject, decision.outcome, (decision.legend + footnote).strip(), bool(decision.options)
        )
        table = self.table
        header = table.horizontalHeader()
        forcible = self._forcing and len(decision.forceable_options) > 1
        if forcible:
            self._hint.setText("Click an option to force it")
        elif self._forcing:
            self._hint.setText("Nothing here can be forced")
        table.viewport().setCursor(Qt.CursorShape.PointingHandCursor if forcible else Qt.CursorShape.ArrowCursor)
        table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
        self._fill_table(decision)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column_index in range(1, table.columnCount()):
            table.resizeColumnToContents(column_index)
        rows = len(decision.options)
        table.setMaximumHeight(header.sizeHint().height() + rows * table.verticalHeader().defaultSectionSize())
        self.layout().activate()  # type: ignore[union-attr]
        table.scrollTo(table.model().index(decision.chosen or 0, 0))

    def _fill_table(self, decision: Decision) -> None:
        """Put a row in the table for each option of the decision, and highlight the one that was chosen."""
        table = self.table
        table.setRowCount(len(decision.options))
        table.setColumnCount(1 + len(decision.columns))
        headings = list(decision.columns)
        if len(headings) > 3:
            headings = [heading.replace(" ", "\n") for heading in headings]
        table.setHorizontalHeaderLabels(["", *headings])
        column_is_whole = (decision.table == decision.table.round()).all(0)
        for index, (option, numbers) in enumerate(zip(decision.options, decision.table, strict=True)):
            chosen = index == decision.chosen
            cells = [QTableWidgetItem(f"{option} ✓" if chosen else option)]
            if decision.groups:
                cells[0].setData(Qt.ItemDataRole.DecorationRole, self._dot(decision.groups[index]))
            for number, whole in zip(numbers, column_is_whole, strict=True):
                cell = QTableWidgetItem(f" {format_number(number, whole)}")
                cell.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                cells.append(cell)
            for column_index, cell in enumerate(cells):
                if chosen:
                    cell.setBackground(QColor(self._theme.colours["tint"]))
                table.setItem(index, column_index, cell)

    def _dot(self, group: int | None) -> QPixmap:
        """Return a small dot in the colour of this cluster or feature, or a hollow grey one if `group` is None."""
        side = round(10 * self._theme.zoom * self.devicePixelRatioF())
        dot = QPixmap(side, side)
        dot.fill(Qt.GlobalColor.transparent)
        with QPainter(dot) as painter:
            painter.scale(side / 10, side / 10)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(self._theme.palette.colour("muted" if group is None else group)))
            if group is not None:
                painter.setBrush(painter.pen().color())
            painter.drawEllipse(1, 1, 8, 8)
        dot.setDevicePixelRatio(self.devicePixelRatioF())
        return dot


def format_number(number: float, whole: bool = False) -> str:
    """Format a number compactly, to about three significant figures. With `whole`, it is written as an integer."""
    if whole and abs(number) < 1e6:
        return f"{number + 0:.0f}"  # adding 0 turns -0.0 into 0.0
    if number == 0 or 0.001 <= abs(number) < 100:
        return f"{number:#.3g}" if number else "0"
    if 100 <= abs(number) < 1e6:
        return f"{number:.1f}" if abs(number) < 1e4 else f"{number:.0f}"
    return f"{number:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
