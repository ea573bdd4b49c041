"""Choosing how a file is read. The preview is made by the very code that reads it."""

from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from cogsim.data.io.grid import ITEM, LEFT_OUT
from cogsim.data.io.report import Excerpt
from cogsim.errors import InputError
from cogsim.ui.editors.pixels import Strip
from cogsim.ui.importing.attempt import Attempt, attempt, in_words
from cogsim.ui.importing.controls import Controls
from cogsim.ui.importing.preview import Preview
from cogsim.ui.theme import Theme
from cogsim.ui.widgets import STRETCH, FormDialog, column, label, row, say
from cogsim.ui.worker import Worker

THUMBNAIL = 72
MOST_DOUBTS = 4


class ImportDialog(FormDialog):
    settled = Signal(Attempt)

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._worker = worker
        self._given: dict[str, Any] = {}
        self.shown: Attempt | None = None
        self.controls, self.strip, self.blank = Controls(), Strip(THUMBNAIL), QWidget()
        self.in_file, self.turned = Preview(theme, "The file"), Preview(theme, "After transposing")
        self.summary, self.doubts = label(role="subject", wrap=True), label(wrap=True)
        self.problem = label(role="problem", wrap=True)
        buttons = QDialogButtonBox()
        cancel = buttons.addButton(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        upper = row(
            column(self.controls, STRETCH), column(self.in_file, self.turned, self.strip, self.blank), spacing=14
        )
        lower = row(column(self.summary, self.problem, self.doubts), column(STRETCH, buttons), spacing=14)
        layout = column(upper, lower, margin=12, spacing=10)
        for box, index in ((upper, 1), (lower, 0), (layout, 0)):
            box.setStretch(index, 1)
        self.setLayout(layout)
        previews = [part for each in (self.in_file, self.turned) for part in (each.grid, each.roles)]
        for before, after in pairwise([*self.controls.by_name.values(), *previews, self.strip, self.confirm, cancel]):
            self.setTabOrder(before, after)
        self.resize(1060, 600)
        self.controls.chosen.connect(self._choose)
        for preview in (self.in_file, self.turned):
            preview.role_chosen.connect(self._give_role)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def open_on(self, first: Attempt) -> None:
        self.setWindowTitle(f"Import {first.source.name}")
        self._given = dict(first.given)
        self.confirm.setFocus()
        self._show(first)
        self.show()

    def done(self, result: int) -> None:
        super().done(result)
        shown, self.shown = self.shown, None
        if result == QDialog.DialogCode.Accepted:
            self.settled.emit(shown)

    def _choose(self, name: str, value: Any) -> None:
        if name in ("sheet", "variable"):  # another table altogether
            self._given = {}
        if name == "lines":
            self._given = {key: each for key, each in self._given.items() if key == "encoding"}
        if name == "transpose":  # only names and ignored columns mean the same either way round
            self._given["columns"] = {key: role for key, role in self._roles().items() if role in LEFT_OUT}
        self._given = {key: each for key, each in (self._given | {name: value}).items() if each is not None}
        self._read_again()

    def _give_role(self, headings: list[str], role: str) -> None:
        """One choice of names replaces another. Several columns chosen together are joined."""
        excerpt = (self.in_file if self.sender() is self.in_file else self.turned).rows.excerpt
        named = [excerpt.headings[index] for index, each in excerpt.roles.items() if each == "name"]
        replaced = dict.fromkeys(named, "ignore") if role == "name" else {}
        given = dict.fromkeys(headings, "continuous" if role == ITEM else role)
        self._given["columns"] = self._roles() | replaced | given
        self._read_again()

    def _roles(self) -> dict[str, str]:
        return dict(self._given.get("columns", {}))

    def _read_again(self) -> None:
        if self.shown:
            source, given = self.shown.source, dict(self._given)
            self.confirm.setEnabled(False)
            self.summary.setText("Reading…")
            self._worker.submit(
                lambda work: attempt(source, given, work.model.takes_text), "import", self._show_if_wanted, self._refuse
            )

    def _show_if_wanted(self, latest: Attempt) -> None:
        if self.shown and latest.source is self.shown.source and latest.given == self._given:
            self._show(latest) if latest.report.applicable else self._refuse(latest.problem)

    def _refuse(self, problem: InputError | None) -> None:
        """The options themselves are wrong, as when one is half typed. The last preview stays."""
        self.summary.setText("It cannot be read this way")
        say(self.problem, str(problem))

    def _show(self, latest: Attempt) -> None:
        self.shown, report, table = latest, latest.report, latest.table
        self.controls.show_report(report, self._given)
        self.confirm.setEnabled(table is not None)
        self.summary.setText(in_words(table) if table is not None else "It cannot be read this way")
        say(self.problem, str(latest.problem or ""))
        doubts = table.doubts() if table is not None else []
        more = [f"{len(doubts) - MOST_DOUBTS} more of the kind."] * (len(doubts) > MOST_DOUBTS)
        say(self.doubts, "\n".join(f"•  {doubt}" for doubt in [*doubts[:MOST_DOUBTS], *more]))
        self.setAccessibleDescription(" ".join([f"{self.summary.text()}.", self.problem.text(), *doubts[:MOST_DOUBTS]]))
        pictures = table is not None and table.image_shape is not None
        if table is not None and pictures:
            self.strip.pictures.show_table(table)
        self._show_cells(latest)
        self.strip.setVisible(pictures)
        self.in_file.setVisible(bool(report.excerpts or report.above))
        self.turned.setVisible(len(report.excerpts) > 1)
        self.blank.setVisible(not pictures and self.in_file.isHidden())

    def _show_cells(self, latest: Attempt) -> None:
        report, missing = latest.report, latest.report.options.missing
        if not report.excerpts:
            lines = [(f"line {number}", cells) for number, cells in enumerate(report.above, 1)]
            self.in_file.show_excerpt("THE FILE, LINE BY LINE", Excerpt(np.empty((0, 0)), ()), lines, missing)
            return
        titles = len(report.above) - report.found.get("header", 0)
        above = [("skipped" if index < titles else "header", cells) for index, cells in enumerate(report.above)]
        self.in_file.show_excerpt("THE FILE: click a heading to change its role", report.excerpts[0], above, missing)
        for excerpt in report.excerpts[1:]:
            self.turned.show_excerpt("AFTER TRANSPOSING", excerpt, (), missing)
