"""The gallery of replications: people beside model, with the checks, and a way into each run."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QProgressBar, QPushButton, QTextBrowser, QWidget

from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.figure import Plate
from cogsim.session.workbench import Workbench
from cogsim.studies.replications import GALLERY
from cogsim.studies.replications.replication import Findings, Replication
from cogsim.studies.workers import TASK
from cogsim.ui.dialogs.export import ExportDialog
from cogsim.ui.shell.background import Background
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.views.card import Card
from cogsim.ui.widgets import STRETCH, Choice, bring_up, column, label, row, splitter

MOST_FIGURES = 3


class Gallery(QWidget):
    """It computes on a thread of its own, so the workbench stays free. Choosing another entry cancels."""

    run_chosen = Signal(Setup)

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Replications")
        self._theme, self.background, self.export_dialog = theme, Background(TASK, self), ExportDialog(worker, self)
        self.findings: dict[str, Findings] = {}
        self.entries, self.page, self.runs = QListWidget(), QTextBrowser(), Choice("Run", 24)
        self.entries.addItems([each.title for each in GALLERY.values()])
        self.entries.setAccessibleName("Replications")
        self.entries.setFixedWidth(self.entries.sizeHintForColumn(0) + 16)
        self.entries.setSpacing(2)
        self.page.setAccessibleName("Checks and sources")
        self.cards = [Card(theme) for _ in range(MOST_FIGURES)]
        self.open, self.export = QPushButton("Open in the workbench"), QPushButton("Export figure…")
        self._waiting, self._task, self._bar = QWidget(), label(wrap=True), QProgressBar()
        self._task.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._bar.setTextVisible(False)
        self._bar.setFixedSize(240, 12)
        self._waiting.setLayout(column(STRETCH, self._task, row(STRETCH, self._bar, STRETCH), STRETCH))
        figures, above = row(self._waiting, *self.cards), QWidget()
        for index in range(figures.count()):
            figures.setStretch(index, 1)
        above.setLayout(figures)
        both = splitter(Qt.Orientation.Vertical, {above: 6300, self.page: 3700})
        work = column(both, row(label("Run"), self.runs, self.open, STRETCH, self.export), spacing=6)
        self.setLayout(row(self.entries, work, margin=8, spacing=8))
        self.entries.currentRowChanged.connect(self._choose)
        self.open.clicked.connect(lambda: self.run_chosen.emit(self.chosen.setups()[self.runs.currentText()]))
        self.export.clicked.connect(self._export)
        self.background.progressed.connect(self._show_progress)
        theme.changed.connect(self._show)

    @property
    def chosen(self) -> Replication:
        return list(GALLERY.values())[max(self.entries.currentRow(), 0)]

    def bring_up(self) -> None:
        if self.entries.currentRow() < 0:
            self.entries.setCurrentRow(0)
        bring_up(self)

    def show_found(self, name: str, found: Findings) -> None:
        self.findings[name] = found
        self.entries.setCurrentRow(list(GALLERY).index(name))
        self._show()
        bring_up(self)

    def _export(self) -> None:
        chosen, found = self.chosen, self.findings[self.chosen.name]
        panels = {f"{chosen.name}-{panel + 1}": panel for panel in range(len(found.figures))}
        titles = {chosen.name: "The whole figure"} | {key: found.figures[panel].title for key, panel in panels.items()}

        def draw(work: Workbench, keys: Sequence[str], columns: int) -> Figure | Plate:
            return chosen.exported(found, panels.get(keys[0]))

        self.export_dialog.open_on(titles, [chosen.name], draw, chosen.exported(found).page, composing=False)

    def _choose(self) -> None:
        self.runs.clear()
        self.runs.addItems(list(self.chosen.setups()))
        self._show_progress("", 0, 0)
        self._show()
        self.background.cancel()
        if self.chosen.name not in self.findings:
            self.background.start(self.chosen.findings, self._take, self._refuse)

    def _show_progress(self, task: str, done: int, total: int) -> None:
        self._task.setText("Running the replication…")
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self._bar.show()

    def _take(self, found: Findings) -> None:
        self.findings[self.chosen.name] = found
        self._show()

    def _refuse(self, problem: InputError) -> None:
        self._task.setText(str(problem))
        self._bar.hide()

    def _show(self) -> None:
        found = self.findings.get(self.chosen.name)
        figures = found.figures if found else ()
        self._waiting.setVisible(not found)
        self.export.setEnabled(bool(found))
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(figures))
        for card, figure in zip(self.cards, figures, strict=False):
            card.show_content(figure)
        self.page.setHtml(described(self.chosen, found, self._theme.colours["muted"]))


def described(replication: Replication, found: Findings | None, muted: str) -> str:
    def line(*cells: str) -> str:
        return f"<tr>{''.join(f'<td>{escape(cell)} &nbsp; </td>' for cell in cells)}</tr>"

    facts = {"Source": replication.citation, "Numbers": replication.source}
    facts["Parameters"] = "; ".join(replication.parameters())
    told = "".join(
        f"<tr><td style='color: {muted}'>{key} &nbsp;</td><td>{escape(text)}</td></tr>" for key, text in facts.items()
    )
    checks = [
        line("✓ holds" if c.holds else "✗ fails", c.what, c.target, c.shown) for c in (found.checks if found else ())
    ]
    heading = line("Check", "", "Target", "Ours").replace("<tr>", f"<tr style='color: {muted}'>") * bool(checks)
    about = f"<p><b>{escape(replication.title)}.</b> {escape(replication.about)}</p>"
    return f"{about}<table>{heading}{''.join(checks)}</table><p></p><table>{told}</table>"
