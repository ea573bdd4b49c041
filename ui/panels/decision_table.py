"""All of a decision's numbers, as a table with a row for each option."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from cogsim.engine.decision import Decision, format_number
from cogsim.engine.reporting.arithmetic import heading_of
from cogsim.ui.panels.decision_bars import name_with_marks
from cogsim.ui.shell.theme import Theme

MAX_VISIBLE_ROWS = 8  # it scrolls to show any more
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class DecisionTable(QTableWidget):
    """A read-only table that highlights the chosen option, and reports the option under the mouse."""

    pointed_at = Signal(object)  # the index of an option, or None

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.setAccessibleName("Options of this decision")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMouseTracking(True)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(10)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setDefaultAlignment(RIGHT)
        self.cellEntered.connect(lambda option, _: self.pointed_at.emit(option))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed_at.emit(None)

    def show_decision(self, decision: Decision) -> None:
        row_height = self.fontMetrics().height() + 6
        self.verticalHeader().setDefaultSectionSize(row_height)
        self._fill(decision)
        header = self.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column_index in range(1, self.columnCount()):
            self.resizeColumnToContents(column_index)
        self.setFixedHeight(header.sizeHint().height() + min(len(decision.options), MAX_VISIBLE_ROWS) * row_height)
        self.scrollTo(self.model().index(decision.chosen or 0, 0))

    def _fill(self, decision: Decision) -> None:
        self.setRowCount(len(decision.options))
        self.setColumnCount(1 + len(decision.columns))
        headings = list(map(heading_of, decision.columns))
        if len(headings) > 2:
            headings = [heading.replace(" ", "\n") for heading in headings]
        self.setHorizontalHeaderLabels(["", *headings])
        column_is_whole = (decision.table == decision.table.round()).all(0)
        for index, numbers in enumerate(decision.table):
            cells = [QTableWidgetItem(name_with_marks(decision, index))]
            if decision.groups:
                cells[0].setData(Qt.ItemDataRole.DecorationRole, self._dot(decision.groups[index]))
            for number, whole in zip(numbers, column_is_whole, strict=True):
                cells.append(QTableWidgetItem(f" {format_number(number, whole)}"))
                cells[-1].setTextAlignment(RIGHT)
            for column_index, cell in enumerate(cells):
                if index == decision.chosen:
                    cell.setBackground(QColor(self._theme.colours["tint"]))
                self.setItem(index, column_index, cell)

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
