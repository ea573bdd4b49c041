"""The Replications window, which sets published results beside the model's and checks that they agree."""

from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QPushButton, QStackedWidget, QTextBrowser, QWidget

from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures.composition import Composition
from cogsim.studies.replications import GALLERY
from cogsim.studies.replications.replication import Findings, Replication
from cogsim.studies.workers import PROGRESS_LABEL
from cogsim.ui.panels.tile_grid import TileGrid
from cogsim.ui.shell.background import BackgroundRunner
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.card import FigureCard
from cogsim.ui.widgets import STRETCH, DropDown, column, label, row, show_window, splitter

MAX_FIGURES = 4


class ReplicationsWindow(QWidget):
    """A gallery of the replications. It shows the chosen one's figures and checks, and can open its runs.

    A replication is computed on a thread of its own, so the main window can still be used. Choosing another cancels it.
    """

    run_chosen = Signal(Setup)
    figure_chosen = Signal(Composition, bool)  # panels for the editor, and whether they are added to its open figure

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Replications")
        self._theme = theme
        self.background = BackgroundRunner(PROGRESS_LABEL, self)
        self.findings: dict[str, Findings] = {}
        self.chosen: Replication = next(iter(GALLERY.values()))
        self.tiles = TileGrid(theme)
        self.tiles.show_groups({"Each model beside its published result. Click one to run it.": list(GALLERY.values())})
        self.back = QPushButton("‹ All replications")
        self._title = label(role="subject")
        self.page = QTextBrowser()
        self.runs = DropDown("Run", 24)
        self.page.setAccessibleName("Checks and sources")
        self.cards = [FigureCard(theme) for _ in range(MAX_FIGURES)]
        self.open = QPushButton("Open in the workbench")
        self.export, self.add_to_figure = QPushButton("Export figure…"), QPushButton("Add to the figure")
        self._waiting = QWidget()
        self._status_label = label(wrap=True)
        self._progress_bar = QProgressBar()
        self._status_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._progress_bar.setTextVisible(False)
        self._progress_bar.setFixedSize(240, 12)
        self._waiting.setLayout(column(STRETCH, self._status_label, row(STRETCH, self._progress_bar, STRETCH), STRETCH))
        figures = row(self._waiting, *self.cards)
        above = QWidget()
        for index in range(figures.count()):
            figures.setStretch(index, 1)
        above.setLayout(figures)
        both = splitter(Qt.Orientation.Vertical, {above: 6300, self.page: 3700})
        buttons = row(label("Run"), self.runs, self.open, STRETCH, self.add_to_figure, self.export)
        self._details = QWidget()
        self._details.setLayout(column(row(self.back, self._title, STRETCH, spacing=10), both, buttons, spacing=6))
        self._pages = QStackedWidget()
        for page in (self.tiles, self._details):
            self._pages.addWidget(page)
        self.setLayout(row(self._pages, margin=8))
        self.tiles.chosen.connect(self._choose)
        self.back.clicked.connect(lambda: self._pages.setCurrentWidget(self.tiles))
        self.open.clicked.connect(lambda: self.run_chosen.emit(self.chosen.setups()[self.runs.currentText()]))
        self.export.clicked.connect(lambda: self._export(adds=False))
        self.add_to_figure.clicked.connect(lambda: self._export(adds=True))
        self.background.progressed.connect(self._show_progress)
        theme.changed.connect(self._show_chosen)

    def bring_up(self) -> None:
        show_window(self)

    def show_findings(self, name: str, found: Findings) -> None:
        """Show the window on the named replication of a published result, with figures and checks already computed."""
        self.findings[name] = found
        self._choose(GALLERY[name])
        show_window(self)

    def _export(self, adds: bool) -> None:
        self.figure_chosen.emit(self.chosen.composition(self.findings[self.chosen.name]), adds)

    def _choose(self, replication: Replication) -> None:
        """Show a replication in place of the gallery, and start computing it unless that has been done already."""
        self.chosen = replication
        self._title.setText(replication.title)
        self._pages.setCurrentWidget(self._details)
        self.runs.clear()
        self.runs.addItems(list(self.chosen.setups()))
        self._show_progress("", 0, 0)
        self._show_chosen()
        self.background.cancel()
        if self.chosen.name not in self.findings:
            self.background.start(self.chosen.findings, self._keep_findings, self._show_problem)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        self._status_label.setText("Running the replication…")
        self._progress_bar.setRange(0, total)
        self._progress_bar.setValue(done)
        self._progress_bar.show()

    def _keep_findings(self, found: Findings) -> None:
        self.findings[self.chosen.name] = found
        self._show_chosen()

    def _show_problem(self, problem: InputError) -> None:
        self._status_label.setText(str(problem))
        self._progress_bar.hide()

    def _show_chosen(self) -> None:
        found = self.findings.get(self.chosen.name)
        figures = found.figures if found else ()
        self._waiting.setVisible(not found)
        for button in (self.export, self.add_to_figure):
            button.setEnabled(bool(found))
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(figures))
        for card, figure in zip(self.cards, figures, strict=False):
            card.show_content(figure)
        self.page.setHtml(replication_html(self.chosen, found, self._theme.colours["muted"]))


def replication_html(replication: Replication, findings: Findings | None, muted_colour: str) -> str:
    """Return the HTML that describes a replication: what it shows, its checks if it has been run, and its sources."""

    def table_row(*cells: str) -> str:
        return f"<tr>{''.join(f'<td>{escape(cell)} &nbsp; </td>' for cell in cells)}</tr>"

    facts = {"Source": replication.citation, "Numbers": replication.source}
    facts["Parameters"] = "; ".join(replication.parameters())
    fact_rows = "".join(
        f"<tr><td style='color: {muted_colour}'>{key} &nbsp;</td><td>{escape(text)}</td></tr>"
        for key, text in facts.items()
    )
    heading = ""
    check_rows = []
    if findings and findings.checks:
        heading = table_row("Check", "", "Target", "Ours").replace("<tr>", f"<tr style='color: {muted_colour}'>")
        for check in findings.checks:
            check_rows.append(
                table_row("✓ holds" if check.holds else "✗ fails", check.what, check.target, check.value_text)
            )
    about = f"<p><b>{escape(replication.title)}.</b> {escape(replication.about)}</p>"
    return f"{about}<table>{heading}{''.join(check_rows)}</table><p></p><table>{fact_rows}</table>"
