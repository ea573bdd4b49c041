"""The gallery of replications: people beside model, with the checks, and a way into each run."""

from concurrent.futures import ThreadPoolExecutor
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QProgressBar, QPushButton, QTextBrowser, QWidget

from cogsim import progress
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.studies import GALLERY
from cogsim.studies.replication import TASK, Findings, Replication
from cogsim.ui.export_dialog import ExportDialog
from cogsim.ui.faults import Fault
from cogsim.ui.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.views.legend import Legend
from cogsim.ui.widgets import STRETCH, Choice, OneLine, column, label, row, splitter
from cogsim.ui.worker import Worker

MOST_FIGURES = 3


class Card(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title, self.caption = OneLine("heading"), OneLine("muted")
        self.canvas, self._legend = Canvas(theme), Legend(theme)
        layout = column(self.title, self.caption, self.canvas, self._legend, margin=6, spacing=2)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.canvas.hovered.connect(self._hovered)

    def show_figure(self, figure: Figure) -> None:
        self.canvas.show_figure(figure)
        self.title.setText(figure.title)
        self._legend.show_key(figure)
        self._hovered("")

    def _hovered(self, text: str) -> None:
        self.caption.setText(text or (self.canvas.figure.caption if self.canvas.figure else ""))


class Gallery(QWidget):
    """It computes on a thread of its own, so the workbench stays free. Choosing another entry cancels."""

    run_chosen = Signal(Setup)
    _progressed = Signal(int, int)
    _found = Signal(str, object)

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Replications")
        self._theme, self._thread = theme, ThreadPoolExecutor(1, "cogsim gallery")
        self._wanted, self.export_dialog = "", ExportDialog(worker, self)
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
        self.open.clicked.connect(lambda: self.run_chosen.emit(self.chosen.runs()[self.runs.currentText()]))
        self.export.clicked.connect(self._export)
        self._progressed.connect(self._show_progress)
        self._found.connect(self._take)
        theme.changed.connect(self._show)

    @property
    def chosen(self) -> Replication:
        return list(GALLERY.values())[max(self.entries.currentRow(), 0)]

    def bring_up(self) -> None:
        if self.entries.currentRow() < 0:
            room = self.screen().availableGeometry()
            self.resize(min(1240, room.width() - 60), min(760, room.height() - 60))
            self.entries.setCurrentRow(0)
        self.show()
        self.raise_()
        self.activateWindow()

    def finish(self) -> None:
        self._wanted = ""
        self._thread.shutdown()

    def _export(self) -> None:
        name, plate = self.chosen.name, self.chosen.plate(self.findings[self.chosen.name])
        parts = {f"{name}-{number}": panel for number, panel in enumerate(plate.panels, 1)}
        titles = {name: "The whole figure"} | {key: panel.title for key, panel in parts.items()}
        self.export_dialog.open_on(titles, name, lambda _, key: parts.get(key, plate), plate.page)

    def _choose(self) -> None:
        self._wanted = self.chosen.name
        self.runs.clear()
        self.runs.addItems(list(self.chosen.runs()))
        self._show_progress(0, 0)
        self._show()
        self._thread.submit(self._compute, self.chosen)

    def _compute(self, replication: Replication) -> None:
        def watch(task: str, done: int, total: int) -> None:
            if self._wanted != replication.name:
                raise progress.Cancelled
            if task == TASK and 100 * done // (total or 1) != 100 * (done - 1) // (total or 1):
                self._progressed.emit(done, total)

        try:
            with progress.watching(watch):
                if replication.name not in self.findings:
                    self._found.emit(replication.name, replication.findings())
        except progress.Cancelled:
            pass
        except Exception as error:
            self._found.emit(replication.name, error if isinstance(error, InputError) else Fault(error))

    def _show_progress(self, done: int, total: int) -> None:
        self._task.setText(f"{TASK}…")
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self._bar.show()

    def _take(self, name: str, found: Findings | InputError) -> None:
        if isinstance(found, Findings):
            self.findings[name] = found
            self._show()
        elif name == self._wanted:
            self._task.setText(str(found))
            self._bar.hide()

    def _show(self) -> None:
        found = self.findings.get(self.chosen.name)
        figures = found.figures if found else ()
        self._waiting.setVisible(not found)
        self.export.setEnabled(bool(found))
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(figures))
        for card, figure in zip(self.cards, figures, strict=False):
            card.show_figure(figure)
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
