"""A study's results on screen: a figure, a table, and the way from a row to its run."""

from collections.abc import Mapping, Sequence
from itertools import groupby, zip_longest
from string import digits
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QTableView, QWidget

from cogsim.engine.params import as_text
from cogsim.figures.figure import Figure, Plate
from cogsim.studies.results import Results
from cogsim.studies.tidy import Tidy
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import Card
from cogsim.ui.widgets import STRETCH, Choice, column, label, row, say, silently, splitter, tip

Index = QModelIndex | QPersistentModelIndex
MOST_SIDE_BY_SIDE = 6
TOP = QModelIndex()
TOO_MANY = "These results are too many to draw. Pick one entry of the measure."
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
        return in_cell(cell) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section].replace("_", " ") if shown else None


def in_cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    return f"{value:,.1f}" if isinstance(value, float) and 1e3 < abs(value) < 1e9 else as_text(value)


def sets_of(figures: Mapping[str, Figure]) -> dict[str, list[str]]:
    """What can be shown, by a key: each figure and, before them, a few that differ only in their number."""
    found = dict[str, list[str]]()
    for stem, run in groupby(figures, lambda name: name.rstrip(digits)):
        names = list(run)
        found |= ({stem: names} if 1 < len(names) <= MOST_SIDE_BY_SIDE else {}) | {name: [name] for name in names}
    return found


class Outcome(QWidget):
    run_chosen = Signal(int, int)  # a cell and a learner

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.results: Results | None = None
        self._tables: dict[str, Tidy] = {}
        self._shown = TidyModel({})
        self.sets: dict[str, list[str]] = {}
        self.titles: dict[str, str] = {}  # of those
        self.figures, self.tables, self.grid = Choice("Figure", 30), Choice("Table", 12), QTableView()
        self.cards, self._panels = [Card(theme) for _ in range(MOST_SIDE_BY_SIDE)], QGridLayout()
        self._panels.setSpacing(4)
        self.verdict, self.notes = label(wrap=True), label(role="muted", wrap=True)
        texts = ("Export figure…", "Open as a run", "Check recovery", "Copy methods", "Save everything…")
        self.export, self.open, self.recover, self.methods, self.save = (QPushButton(text) for text in texts)
        self.methods.setToolTip(tip("A paragraph for a paper, on the models, their settings and what was done."))
        self.save.setToolTip(tip("Each table as CSV, each figure as PDF, and the paragraph of methods."))
        self.open.setToolTip(tip("Open the selected row's run in the workbench. A double click does the same."))
        self.recover.setToolTip(
            tip("Simulate participants on these trials from each model, and see whether the fit finds them.")
        )
        self.names = QCheckBox("Name the participants in figures")
        self.names.setToolTip(tip("Otherwise they are numbered, in the order of the table Fits."))
        self.grid.setAccessibleName("Results")
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)  # or Tab would never leave it
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        above, self._below = QWidget(), QWidget()
        above.setLayout(
            column(row(self.figures, STRETCH, self.export, self.methods, self.save), self._panels, self.names)
        )
        choices = row(self.tables, self.open, STRETCH, self.recover)
        self._below.setLayout(column(choices, self.grid, self.verdict, self.notes))
        self.setLayout(column(splitter(Qt.Orientation.Vertical, {above: 6200, self._below: 3800})))
        self.figures.currentIndexChanged.connect(self._show_figure)
        self.tables.currentIndexChanged.connect(self._show_table)
        self.names.toggled.connect(self._name_participants)
        self.open.clicked.connect(self._open)
        self.grid.doubleClicked.connect(self._open)
        theme.changed.connect(self._show_figure)
        self.show_results(None)

    def show_results(
        self, results: Results | None, words: str = WELCOME, figures: Sequence[str] = (), named: bool = False
    ) -> None:
        """With none, the words are shown. `named` is whether their figures name the participants."""
        with silently(self.names):
            self.names.setChecked(named)
        self.results, self._words = results, TOO_MANY if results else words
        drawn = results.figures if results else {}
        self.sets = sets_of(drawn)
        self.titles = {
            key: drawn[key].title if key in drawn else f"{key.replace('-', ' ').capitalize()}(all {len(names)})"
            for key, names in self.sets.items()
        }
        chosen = next((key for key, names in self.sets.items() if names == list(figures)), next(iter(figures), ""))
        self.figures.offer(self.titles, chosen)
        self._tables = {name: table for name, table in (results.with_failures if results else {}).items() if table}
        self.tables.offer({name: name.capitalize() for name in self._tables}, "")
        notes, judged = results.notes if results else (), "criterion" in self._tables.get("comparison", ())
        say(self.verdict, " ".join(notes[:judged]))  # a fit's comparison puts it first
        say(self.notes, " ".join(notes[judged:]))
        for widget in (self._below, self.methods, self.save):
            widget.setVisible(results is not None)
        for widget in (self.figures, self.export):
            widget.setVisible(bool(drawn))
        self._show_figure()
        self._show_table()

    def _name_participants(self, named: bool) -> None:
        if self.results and self.results.with_participants_named:
            self.results = self.results.with_participants_named(named)
            self._show_figure()

    def _show_figure(self) -> None:
        names = self.sets.get(self.figures.currentData(), ())
        can_name = bool(self.results and self.results.with_participants_named)
        shows_participants = any(name.startswith("parameter") for name in names)
        self.names.setVisible(can_name and (shows_participants or self.names.isChecked()))
        shown = [self.results.figures[name] for name in names] if self.results else []
        contents: Sequence[Figure | str] = shown if shown else [self._words]
        columns = Plate("", shown).shape[1] if shown else 1
        for place, (card, content) in enumerate(zip_longest(self.cards, contents)):
            self._panels.removeWidget(card)
            self._panels.addWidget(card, *divmod(place, columns))
            self._panels.setColumnStretch(place, place < columns)
            card.setVisible(content is not None)
            card.show_content(content or "")

    def _show_table(self) -> None:
        self.grid.setModel(shown := TidyModel(self._tables.get(self.tables.currentData(), {})))
        self._shown = shown
        self.grid.resizeColumnsToContents()
        for place in range(shown.columnCount()):  # or the headings run together
            self.grid.setColumnWidth(place, self.grid.columnWidth(place) + 10)
        self.grid.selectRow(0)
        self.open.setEnabled("cell" in shown.table)

    def _open(self) -> None:
        table, at = self._shown.table, max(self.grid.currentIndex().row(), 0)
        if "cell" in table:
            self.run_chosen.emit(table["cell"][at], table["learner"][at] if "learner" in table else 1)
