"""One screen for how a file is read and what its columns are. The preview is made by the very code that reads it."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from cogsim.data.domains.trials.columns import LEARNER_ROLES, Doubt
from cogsim.data.io.report import Excerpt
from cogsim.data.io.tabulating import LEFT_OUT
from cogsim.errors import InputError, Question
from cogsim.session.importing import option_changes
from cogsim.session.importing.attempt import Attempt, Holds, attempt
from cogsim.session.importing.first_reading import first_look, to_remember
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.importing.column_panel import ColumnPanel
from cogsim.ui.dialogs.importing.controls import Controls, in_the_dialogs_terms
from cogsim.ui.dialogs.importing.preview import Preview
from cogsim.ui.editors.pixels import Strip
from cogsim.ui.shell.settings import remember_columns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import STRETCH, Choice, FormDialog, chip, column, label, room_for, row, say, tip

THUMBNAIL = 72
REMARKS_IN_SIGHT, CHARACTERS_A_LINE = 10, 95  # lines, and roughly how long each is
HOLDINGS: dict[str, str] = {
    "stimuli": "stimuli for a model",
    "trials": "conditioning trials for a model",
    "conditioning": "responses in conditioning",
    "categories": "responses in category learning",
    "functions": "responses in function learning",
    "items": "responses by item, with no stimuli",
}
ROLES_OFFERED = {
    "stimuli": ("stimulus", "label", "outcome", "name", "ignore"),
    "trials": (*LEARNER_ROLES, "stimulus", "outcome", "ignore"),
    "conditioning": (*LEARNER_ROLES, "stimulus", "outcome", "response", "ignore"),
    "categories": (*LEARNER_ROLES, "stimulus", "label", "response", "item", "ignore"),
    "functions": (*LEARNER_ROLES, "stimulus", "outcome", "response", "ignore"),
    "flips": (*LEARNER_ROLES, "stimulus", "response", "ignore"),
    "items": (*LEARNER_ROLES, "item", "response", "ignore"),
}
HEADING = Qt.ItemDataRole.UserRole


class ImportDialog(FormDialog):
    settled = Signal(Attempt)

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._worker = worker
        self._given: dict[str, Any] = {}
        self._holds: Holds = "stimuli"
        self._holdings = HOLDINGS
        self.shown: Attempt | None = None
        self.holds, self._holds_title = Choice("The table holds"), label("THE TABLE HOLDS", "heading")
        self.controls, self.strip, self.blank, self.panel = Controls(), Strip(THUMBNAIL), QWidget(), ColumnPanel()
        self.in_file, self.turned = Preview(theme, "The file"), Preview(theme, "After transposing")
        self._preview = self.in_file  # the one whose columns the panel shows
        self.summary, self.details = label(role="subject", wrap=True), label(wrap=True)
        self.problem, self.remarks = label(role="problem", wrap=True), QListWidget()
        self.recalled = label(role="muted", wrap=True)
        self.afresh = chip("Start afresh", "Forget what was chosen for the earlier file", self._start_afresh)
        self._lay_out()
        self.holds.activated.connect(self._choose_holdings)
        self.controls.chosen.connect(self._choose)
        self.remarks.currentItemChanged.connect(self._go_to_remark)
        for preview in (self.in_file, self.turned):
            preview.selected.connect(self._select)
        self._connect_panel()

    def _lay_out(self) -> None:
        buttons = QDialogButtonBox()
        cancel = buttons.addButton(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.remarks.setAccessibleName("What to check")
        self.remarks.setWordWrap(True)
        self.remarks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        left = QWidget()
        left.setLayout(
            column(
                self._holds_title,
                self.holds,
                self.controls,
                self.recalled,
                row(self.afresh, STRETCH),
                STRETCH,
                spacing=6,
            )
        )
        left.setFixedWidth(self.controls.width())
        middle = column(self.in_file, self.turned, self.strip, self.blank, self.remarks, spacing=6)
        upper = row(left, middle, self.panel, spacing=14)
        lower = row(column(self.summary, self.details, self.problem), column(STRETCH, buttons), spacing=14)
        layout = column(upper, lower, margin=12, spacing=10)
        for box, index in ((upper, 1), (lower, 0), (layout, 0)):
            box.setStretch(index, 1)
        self.setLayout(layout)
        panel = self.panel
        of_file = [self.holds, *self.controls.by_name.values(), self.afresh, self.in_file.grid, self.turned.grid]
        of_column = [panel.role, panel.kind, panel.split, panel.sort, panel.values, panel.keep_selected, panel.keep_all]
        for before, after in pairwise([*of_file, *of_column, self.remarks, self.strip, self.confirm, cancel]):
            self.setTabOrder(before, after)
        room = room_for(self)
        self.resize(min(1300, room.width() - 40), min(680, room.height() - 60))

    def _connect_panel(self) -> None:
        def change(how: Any, *arguments: Any) -> None:
            self._given = how(self._given, self._preview.selection(), *arguments)
            self._read_again()

        self.panel.role_chosen.connect(lambda role: change(option_changes.with_role, role))
        self.panel.kind_chosen.connect(lambda kind: change(option_changes.with_kind, kind))
        self.panel.rows_chosen.connect(lambda kept, dropped: change(option_changes.with_rows, kept, dropped))
        self.panel.codes_chosen.connect(lambda codes: change(option_changes.with_codes, codes))
        self.panel.split_chosen.connect(lambda is_split: change(option_changes.with_split, is_split))
        self.panel.sort_chosen.connect(lambda is_sorted: change(option_changes.with_sort, is_sorted))

    def open_on(self, first: Attempt, holdings: tuple[str, ...] = tuple(HOLDINGS)) -> None:
        """`holdings` are what the table may be said to hold."""
        self.setWindowTitle(f"Import {first.source.name}")
        self._given, self._holds, self._preview = dict(first.given), first.holds, self.in_file
        self._holdings = {key: HOLDINGS.get(key, "responses") for key in dict.fromkeys([*holdings, first.holds])}
        say(
            self.recalled,
            first.recalled_from and f"It has the headings of {first.recalled_from}, so the same choices are offered.",
        )
        self.afresh.setVisible(bool(first.recalled_from))
        self.confirm.setFocus()
        self._show(first)
        self.in_file.select([*first.report.excerpts[0].problems, 0][0] if first.report.excerpts else 0)
        self.show()

    def done(self, result: int) -> None:
        super().done(result)
        shown, self.shown = self.shown, None
        if result == QDialog.DialogCode.Accepted and shown:
            remember_columns(to_remember(shown))
            self.settled.emit(shown)

    def _start_afresh(self) -> None:
        self._given = {}
        self.recalled.hide()
        self.afresh.hide()
        self._read_again()

    def _choose_holdings(self) -> None:
        self._holds = self.holds.currentData()
        self._given = option_changes.with_only_roles(self._given, ROLES_OFFERED[self._holds])
        self._read_again()

    def _choose(self, name: str, value: Any) -> None:
        self._given = option_changes.with_option(self._given, name, value)
        self._read_again()

    def _read_again(self) -> None:
        if not (shown := self.shown):
            return
        given, holds, wants_text = dict(self._given), self._holds, shown.report.wants_text
        # Until the cells could be read, as while hidden rows were in question, nothing showed what they hold.
        is_first_sight = shown.cells is None and len(self._holdings) > 1

        def read(work: Workbench) -> Attempt:
            if is_first_sight:
                wanted = {"wants_trials": work.model.stimuli == "trials", "wants_responses": shown.is_of_responses}
                return first_look(shown.source, given, {}, wants_text=wants_text, **wanted)
            return attempt(shown.source, given, holds, wants_text, shown.cells)

        def show_if_wanted(latest: Attempt) -> None:
            if self.shown and latest.source is self.shown.source and (given, holds) == (self._given, self._holds):
                self._holds = latest.holds
                self._show(latest) if latest.report.applicable else self._refuse(latest.problem)

        self.confirm.setEnabled(False)
        self.summary.setText("Reading…")
        self._worker.submit(read, "import", show_if_wanted, self._refuse)

    def _refuse(self, problem: InputError | None) -> None:
        """The options themselves are wrong, as when one is half typed. The last preview stays."""
        self.summary.setText("It cannot be read this way")
        self.details.hide()
        say(self.problem, str(problem))

    def _show(self, latest: Attempt) -> None:
        self.shown, report, table = latest, latest.report, latest.table
        self.controls.show_report(report, self._given)
        self.holds.offer(self._holdings, self._holds)
        for each in (self._holds_title, self.holds):
            each.setVisible(len(self._holdings) > 1 and "columns" in report.applicable)
        self.confirm.setEnabled(latest.is_usable)
        self.confirm.setText("Accept the suggestions" if latest.suggestions else "Open")
        self._show_summary(latest)
        self._show_remarks(latest)
        pictures = table is not None and table.image_shape is not None
        if table is not None and pictures:
            self.strip.pictures.show_table(table)
        self._show_cells(latest)
        self.strip.setVisible(pictures)
        self.in_file.setVisible(bool(report.excerpts or report.above))
        self.turned.setVisible(len(report.excerpts) > 1)
        self.blank.setVisible(not pictures and self.in_file.isHidden())
        self._show_panel()

    def _show_summary(self, latest: Attempt) -> None:
        headline, _, details = latest.summary.partition("\n")
        if latest.lacking:
            headline, details = (
                f"Which column is the {' and which the '.join(latest.lacking)}?",
                "Click it, and choose that role.",
            )
        if latest.problem is not None:
            headline = (
                "One thing to settle first" if isinstance(latest.problem, Question) else "It cannot be read this way"
            )
            details = ""
        self.summary.setText(headline)
        say(self.details, details)
        say(self.problem, in_the_dialogs_terms(str(latest.problem or "")))
        self.setAccessibleDescription(
            " ".join([f"{self.summary.text()}.", details, self.problem.text(), *latest.doubts[:REMARKS_IN_SIGHT]])
        )

    def _show_remarks(self, latest: Attempt) -> None:
        """A click on one about a column selects that column."""
        remarks = [
            (each.heading, f"'{each.heading}' {each.reason}. {suggestion_in_words(each)}")
            for each in latest.suggestions
        ]
        left_out = latest.table.left_out_in_words() if latest.table is not None else []
        remarks += [("", doubt) for doubt in (*latest.doubts, *left_out)]
        self.remarks.clear()
        for heading, text in remarks:
            item = QListWidgetItem(f"•  {in_the_dialogs_terms(text)}", self.remarks)
            item.setData(HEADING, heading)
            item.setToolTip(tip(text))
        lines = sum(1 + len(text) // CHARACTERS_A_LINE for _, text in remarks)
        self.remarks.setFixedHeight(min(lines, REMARKS_IN_SIGHT) * (self.fontMetrics().height() + 1) + 8)
        self.remarks.setVisible(bool(remarks))

    def _go_to_remark(self, item: QListWidgetItem | None) -> None:
        preview = self.turned if self.turned.isVisible() else self.in_file
        if item is not None and item.data(HEADING) in preview.rows.excerpt.headings:
            preview.select(list(preview.rows.excerpt.headings).index(item.data(HEADING)))

    def _show_cells(self, latest: Attempt) -> None:
        report, options = latest.report, latest.report.options
        if not report.excerpts:
            lines = [(f"line {number}", cells) for number, cells in enumerate(report.above, 1)]
            self.in_file.show_excerpt("THE FILE, LINE BY LINE", Excerpt(np.empty((0, 0)), ()), lines, options)
            return
        excerpts, asked = (
            [*report.excerpts[:-1], with_roles_found(latest)],
            {each.heading for each in latest.suggestions},
        )
        titles = len(report.above) - report.found.get("header", 0)
        above = [("skipped" if index < titles else "header", cells) for index, cells in enumerate(report.above)]
        above = above if titles or len(above) > 1 else []  # a plain header is in the headings already
        self.in_file.show_excerpt("THE FILE: click a column to say what it is", excerpts[0], above, options, asked)
        for excerpt in excerpts[1:]:
            self.turned.show_excerpt("AFTER TRANSPOSING", excerpt, (), options, asked)

    def _select(self) -> None:
        self._preview = self.turned if self.sender() is self.turned else self.in_file
        self._show_panel()

    def _show_panel(self) -> None:
        if self._preview.isHidden():
            self._preview = self.in_file
        selection = self._preview.selection()
        self.panel.setVisible(bool(selection.excerpt.offered and selection.columns))
        if self.shown and selection.excerpt.offered and selection.columns:
            has_cells = len(self.shown.report.excerpts) > 1 and self._preview is self.turned
            has_cells = has_cells or not self.shown.report.options.transpose
            roles = ROLES_OFFERED[self.shown.holds] if has_cells else ("item", *LEFT_OUT)
            remarks = {each.heading: f"A suggestion: it {each.reason}." for each in self.shown.suggestions}
            self.panel.show_selection(selection, roles, self.shown.report.options, remarks, has_cells)


def suggestion_in_words(doubt: Doubt) -> str:
    return f"Suggested: {doubt.option or doubt.suggestion}."


def with_roles_found(latest: Attempt) -> Excerpt:
    """The table's excerpt, with the roles that came from headings or from the table's structure."""
    excerpt = latest.report.excerpts[-1]
    if latest.report.options.transpose and len(latest.report.excerpts) == 1:
        return excerpt
    found = {column.name: column for column in latest.assigned.columns} if latest.assigned else {}
    roles, kinds = dict(excerpt.roles), dict(excerpt.kinds)
    for index, heading in enumerate(excerpt.headings):
        if column := found.get(f"{heading} 1" if heading in latest.report.options.split else heading):
            roles[index], kinds[index] = column.role, column.kind
        elif (
            latest.holds == "stimuli"
            and not roles.get(index)
            and kinds.get(index) in ("continuous", "categorical", "count")
        ):
            roles[index] = "stimulus"
    return replace(excerpt, roles=roles, kinds=kinds)
