"""A study's results on screen: a figure, a table, and the way from a row to its run."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QPushButton, QTableView, QWidget

from cogsim.engine.params import as_text
from cogsim.errors import plural
from cogsim.studies.results import Results
from cogsim.studies.tidy import Tidy, tidy
from cogsim.ui.theme import Theme
from cogsim.ui.views.card import Card
from cogsim.ui.widgets import STRETCH, Choice, column, label, row, say, splitter, tip

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
WELCOME = "Choose a question on the left and press Run, or open one of the examples."


class TidyModel(QAbstractTableModel):
    def __init__(self, table: Tidy) -> None:
        super().__init__()
        self.table = {name: cells for name, cells in table.items() if any(cell not in ("", None) for cell in cells)}
        self._headings = list(self.table)

    def rowCount(self, parent: Index = TOP) -> int:
        return len(next(iter(self.table.values()), ()))

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self._headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cell = self.table[self._headings[index.column()]][index.row()]
        if role == Qt.ItemDataRole.TextAlignmentRole and not isinstance(cell, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        text = (
            ""
            if cell is None or cell != cell
            else f"{cell:,.1f}"
            if isinstance(cell, float) and 1e3 < abs(cell) < 1e9
            else as_text(cell)
        )
        return text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section].replace("_", " ") if shown else None


class Outcome(QWidget):
    run_chosen = Signal(int, int)  # a cell and a learner

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.results: Results | None = None
        self._tables: dict[str, Tidy] = {}
        self._shown = TidyModel({})
        self.figures, self.tables, self.card, self.grid = (
            Choice("Figure", 30),
            Choice("Table", 12),
            Card(theme),
            QTableView(),
        )
        self.notes = label(role="muted", wrap=True)
        texts = ("Export figure…", "Open as a run", "Check recovery", "Save tables…")
        self.export, self.open, self.recover, self.save = (QPushButton(text) for text in texts)
        self.open.setToolTip(tip("Open the selected row's run in the workbench. A double click does the same."))
        self.recover.setToolTip(
            tip("Simulate participants on these trials from each model, and see whether the fit finds them.")
        )
        self.grid.setAccessibleName("Results")
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.grid.setWordWrap(False)
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        above, self._below = QWidget(), QWidget()
        above.setLayout(column(row(self.figures, STRETCH, self.export), self.card))
        self._below.setLayout(
            column(row(self.tables, self.open, STRETCH, self.recover, self.save), self.grid, self.notes)
        )
        self.setLayout(column(splitter(Qt.Orientation.Vertical, {above: 6200, self._below: 3800})))
        self.figures.currentIndexChanged.connect(self._show_figure)
        self.tables.currentIndexChanged.connect(self._show_table)
        self.open.clicked.connect(self._open)
        self.grid.doubleClicked.connect(self._open)
        theme.changed.connect(self._show_figure)
        self.show_results(None)

    def show_results(self, results: Results | None, words: str = WELCOME, figures: Sequence[str] = ()) -> None:
        """With none, the words are shown."""
        self.results, self._words = (
            results,
            "These results are too many to draw. Pick one entry of the measure." if results else words,
        )
        failures = {"failures": tidy(results.failures)} if results and results.failures else {}
        self._tables = {
            name: table for name, table in ({**results.tables, **failures} if results else {}).items() if table
        }
        self.figures.offer(
            {name: each.title for name, each in results.figures.items()} if results else {}, next(iter(figures), "")
        )
        self.tables.offer({name: name.capitalize() for name in self._tables}, "")
        failed = (
            [f"{plural(len(results.failures), 'cell')} failed; see Failures. {results.failures[0]['error']}"]
            if results and failures
            else []
        )
        say(self.notes, " ".join([*failed, *(results.notes if results else ())]))
        self._below.setVisible(results is not None)
        for widget in (self.figures, self.export):
            widget.setVisible(bool(results and results.figures))
        self._show_figure()
        self._show_table()

    def _show_figure(self) -> None:
        self.card.show_content(
            self.results.figures.get(self.figures.currentData(), self._words) if self.results else self._words
        )

    def _show_table(self) -> None:
        self.grid.setModel(shown := TidyModel(self._tables.get(self.tables.currentData(), {})))
        self._shown = shown
        self.grid.resizeColumnsToContents()
        self.grid.selectRow(0)
        self.open.setEnabled("cell" in shown.table)

    def _open(self) -> None:
        table, at = self._shown.table, max(self.grid.currentIndex().row(), 0)
        if "cell" in table:
            self.run_chosen.emit(table["cell"][at], table["learner"][at] if "learner" in table else 1)
