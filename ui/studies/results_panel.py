"""The panel that shows a study's results."""

from collections.abc import Mapping, Sequence
from itertools import groupby, zip_longest
from string import digits
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QScrollArea, QTableView, QWidget

from cogsim.engine.params import as_text
from cogsim.figures.composition import Composition, usual_column_count
from cogsim.figures.figure import Figure
from cogsim.session.row_runs import RowRun, runs_of_row
from cogsim.studies.results import Results
from cogsim.studies.tidy import Tidy
from cogsim.ui.editors.cells import ROOT_INDEX, ModelIndex
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import FigureCard
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    column,
    label,
    row,
    set_text_or_hide,
    signals_blocked,
    splitter,
    tooltip,
)

MAX_SIDE_BY_SIDE = 8
LINES_OF_NOTES = 4  # that are in sight at once
TOO_MANY_TO_DRAW = "These results are too many to draw. Pick one entry of the measure."
# The text and the tooltip of the button that opens a row, by whether the row has a participant's responses.
OPEN_BUTTON = {
    False: ("Open as a run", "Open the selected row's run in the workbench. A double click does the same."),
    True: (
        "Open the participant",
        "Open this participant's trials in the workbench, with their responses over every fitted model. The row's "
        "model is the one that you step. A double click does the same.",
    ),
}
WELCOME_MESSAGE = "Choose a question on the left and press Run, or open one of the examples."


class TidyModel(QAbstractTableModel):
    """A read-only Qt table model of one table of results, without the columns that are wholly empty."""

    def __init__(self, table: Tidy) -> None:
        super().__init__()
        self.table = {name: cells for name, cells in table.items() if any(cell not in ("", None) for cell in cells)}
        self._headings = list(self.table)

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(next(iter(self.table.values()), ()))

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self._headings)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        cell = self.table[self._headings[index.column()]][index.row()]
        if role == Qt.ItemDataRole.TextAlignmentRole and not isinstance(cell, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return cell_text(cell) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headings[section].replace("_", " ") if shown else None


def cell_text(value: Any) -> str:
    """Return a value as the table of results shows it. None and NaN are shown as an empty cell."""
    if value is None or value != value:
        return ""
    return f"{value:,.1f}" if isinstance(value, float) and 1e3 < abs(value) < 1e9 else as_text(value)


def figure_sets(figures: Mapping[str, Figure]) -> dict[str, list[str]]:
    """Return the entries of the list of figures: for each entry's key, the names of the figures that it shows.

    Every figure has its own entry. A few consecutive figures whose names differ only in a final number also get an
    entry, ahead of their own, that shows them side by side.
    """
    entries: dict[str, list[str]] = {}
    for stem, group in groupby(figures, lambda name: name.rstrip(digits)):
        names = list(group)
        if 1 < len(names) <= MAX_SIDE_BY_SIDE:
            entries[stem] = names
        entries |= {name: [name] for name in names}
    return entries


class ResultsPanel(QWidget):
    """A panel with a study's figures above and its tables below. A table's row can be opened as a run."""

    figure_chosen = Signal(Composition, bool)  # panels for the editor, and whether they are added to its open figure
    run_chosen = Signal(RowRun)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.results: Results | None = None
        self._tables: dict[str, Tidy] = {}
        self._table_model = TidyModel({})
        self.sets: dict[str, list[str]] = {}  # for each entry in the list of figures, the figures that it shows
        self.titles: dict[str, str] = {}  # each entry's title
        self.figures = DropDown("Figure", 30)
        self.tables = DropDown("Table", 12)
        self.sessions = DropDown("Condition to open", 14)
        self.grid = QTableView()
        self.cards = [FigureCard(theme) for _ in range(MAX_SIDE_BY_SIDE)]
        self._panels = QGridLayout()
        self._panels.setSpacing(4)
        self._shared_legend = Legend(theme)
        self._shared_caption = label(role="muted", wrap=True)
        self._shared_caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdict = label(wrap=True)
        self.notes = label(role="muted", wrap=True)
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._notes_area = QScrollArea(widgetResizable=True)  # so that many notes leave room for the table
        self._notes_area.setWidget(self.notes)
        self._notes_area.setAccessibleName("Notes")
        self._notes_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._notes_area.setFixedHeight(LINES_OF_NOTES * self.fontMetrics().height())
        texts = ("Export figure…", "Open as a run", "Check recovery", "Copy methods", "Save everything…")
        self.export, self.open, self.recover, self.methods, self.save = (QPushButton(text) for text in texts)
        self.add_to_figure = QPushButton("Add to the figure")
        self.export.clicked.connect(lambda: self._export(adds=False))
        self.add_to_figure.clicked.connect(lambda: self._export(adds=True))
        self.methods.setToolTip(tooltip("A paragraph for a paper, on the models, their settings and what was done."))
        self.save.setToolTip(tooltip("Each table as CSV, each figure as PDF, and the paragraph of methods."))
        self.sessions.setToolTip(tooltip("Which of the selected row's conditions, or of its group, to open."))
        self.recover.setToolTip(
            tooltip("Simulate participants on these trials from each model, and see whether the fit finds them.")
        )
        self.names = QCheckBox("Name the participants in figures")
        self.names.setToolTip(tooltip("Otherwise they are numbered, in the order of the table Fits."))
        self.grid.setAccessibleName("Results")
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.grid.setWordWrap(False)
        self.grid.setTabKeyNavigation(False)  # otherwise Tab would never leave the table
        self.grid.verticalHeader().hide()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        above = QWidget()
        self._below = QWidget()
        buttons = row(self.figures, STRETCH, self.add_to_figure, self.export, self.methods, self.save)
        figures = column(buttons, self._panels, self._shared_legend, self._shared_caption, self.names)
        figures.setStretch(1, 1)
        above.setLayout(figures)
        choices = row(self.tables, self.open, self.sessions, STRETCH, self.recover)
        self._below.setLayout(column(choices, self.grid, self.verdict, self._notes_area))
        self.setLayout(column(splitter(Qt.Orientation.Vertical, {above: 5600, self._below: 4400})))
        self.figures.currentIndexChanged.connect(self._show_figure)
        self.tables.currentIndexChanged.connect(self._show_table)
        self.names.toggled.connect(self._name_participants)
        self.open.clicked.connect(self._open)
        self.grid.doubleClicked.connect(self._open)
        theme.changed.connect(self._show_figure)
        self.show_results(None)

    def show_results(
        self, results: Results | None, message: str = WELCOME_MESSAGE, figures: Sequence[str] = (), named: bool = False
    ) -> None:
        """Show a study's results, or `message` if `results` is None.

        `figures` names the figures to show first. `named` is whether the figures name the participants, rather than
        number them.
        """
        with signals_blocked(self.names):
            self.names.setChecked(named)
        self.results = results
        self._message = TOO_MANY_TO_DRAW if results else message
        drawn = results.figures if results else {}
        self.sets = figure_sets(drawn)
        self.titles = {
            key: drawn[key].title if key in drawn else f"{key.replace('-', ' ').capitalize()}(all {len(names)})"
            for key, names in self.sets.items()
        }
        chosen = next((key for key, names in self.sets.items() if names == list(figures)), next(iter(figures), ""))
        self.figures.offer(self.titles, chosen)
        self._tables = {
            name: table for name, table in (results.tables_with_failures if results else {}).items() if table
        }
        self.tables.offer({name: name.capitalize() for name in self._tables}, "")
        notes = results.notes if results else ()
        verdict_count = 1 if results and results.has_verdict else 0
        set_text_or_hide(self.verdict, " ".join(notes[:verdict_count]))
        self.notes.setText("\n".join(f"• {note}" for note in notes[verdict_count:]))
        self._notes_area.setVisible(bool(notes[verdict_count:]))
        for widget in (self._below, self.methods, self.save):
            widget.setVisible(results is not None)
        for widget in (self.figures, self.add_to_figure, self.export):
            widget.setVisible(bool(drawn))
        self._show_figure()
        self._show_table()

    def _export(self, adds: bool) -> None:
        if self.results:
            self.figure_chosen.emit(self.results.composition(self.sets[self.figures.currentData()]), adds)

    def _name_participants(self, named: bool) -> None:
        """Redraw the figures with the participants named or numbered."""
        if self.results and self.results.with_participants_named:
            self.results = self.results.with_participants_named(named)
            self._show_figure()

    def _show_figure(self) -> None:
        """Show the chosen figure or set of figures, or the message if there is none."""
        names = self.sets.get(self.figures.currentData(), ())
        can_name = bool(self.results and self.results.with_participants_named)
        shows_participants = any(name.startswith("parameter") for name in names)
        self.names.setVisible(can_name and (shows_participants or self.names.isChecked()))
        shown = [self.results.figures[name] for name in names] if self.results else []
        contents: Sequence[Figure | str] = shown if shown else [self._message]
        columns = max(usual_column_count(len(contents)), (len(contents) + 1) // 2)  # a third row would be too low
        keys = {(each.caption, *((mark.label, mark.tone) for mark in each.legend)) for each in shown}
        are_alike = len(shown) > 1 and len(keys) == 1  # their caption and legend are then shown once, to save room
        for index, (card, content) in enumerate(zip_longest(self.cards, contents)):
            self._panels.removeWidget(card)
            self._panels.addWidget(card, *divmod(index, columns))
            self._panels.setColumnStretch(index, 1 if index < columns else 0)
            card.setVisible(content is not None)
            card.show_content(content or "", is_bare=are_alike)
        self._shared_legend.show_key(shown[0] if are_alike else None)
        set_text_or_hide(self._shared_caption, shown[0].caption if are_alike else "")

    def _show_table(self) -> None:
        table_model = TidyModel(self._tables.get(self.tables.currentData(), {}))
        self.grid.setModel(table_model)
        self._table_model = table_model
        self.grid.resizeColumnsToContents()
        for index in range(table_model.columnCount()):  # widen each column, or the headings run together
            self.grid.setColumnWidth(index, self.grid.columnWidth(index) + 10)
        self.grid.selectRow(0)
        self.grid.selectionModel().currentRowChanged.connect(self._offer_runs)
        self._offer_runs()

    def _runs_of_selected_row(self) -> dict[str, RowRun]:
        index = max(self.grid.currentIndex().row(), 0)
        selected = {name: cells[index] for name, cells in self._table_model.table.items()}
        return runs_of_row(self.results, selected) if self.results else {}

    def _offer_runs(self) -> None:
        """Say what the selected row opens and, if it covers several conditions, list them. The last choice stays."""
        runs = self._runs_of_selected_row()
        self.sessions.offer({title: title for title in runs}, self.sessions.currentData())
        self.sessions.setVisible(len(runs) > 1)
        text, about = OPEN_BUTTON[any(run.has_responses for run in runs.values())]
        self.open.setText(text)
        self.open.setToolTip(tooltip(about if runs else "Choose a table whose rows are fits or runs, such as Fits."))
        self.open.setEnabled(bool(runs))

    def _open(self) -> None:
        """Ask for the run behind the selected row of results to be opened in the main window."""
        if run := self._runs_of_selected_row().get(self.sessions.currentData()):
            self.run_chosen.emit(run)
