"""The dialog in which the user says how a file is read and what its columns are.

Its preview is made by the same code that imports the file.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from cogsim.data.domains.trials.columns import LEARNER_ROLES, Doubt
from cogsim.data.io.report import TablePreview
from cogsim.data.io.tabulating import NON_DATA_ROLES
from cogsim.errors import InputError, Question
from cogsim.session.importing import option_changes
from cogsim.session.importing.attempt import ReadAttempt, TableContents, try_reading
from cogsim.session.importing.first_reading import choices_to_remember, read_and_guess
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.importing.column_panel import ColumnPanel
from cogsim.ui.dialogs.importing.controls import ReadOptionControls, in_the_dialogs_terms
from cogsim.ui.dialogs.importing.preview import FilePreview
from cogsim.ui.editors.pixels import ThumbnailList
from cogsim.ui.shell.settings import remember_columns
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    FormDialog,
    available_screen_size,
    column,
    label,
    row,
    set_text_or_hide,
    small_button,
    tooltip,
)

THUMBNAIL_SIZE = 72  # pixels
MAX_REMARK_LINES = 10  # the list of remarks scrolls if it has more lines than this
CHARACTERS_PER_LINE = 95  # roughly how many characters fit on a line of that list
# What a table can be said to hold, and how the dialog words each choice.
TABLE_CONTENTS: dict[str, str] = {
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
HEADING_ROLE = Qt.ItemDataRole.UserRole  # where a remark stores the heading of the column that it is about


class ImportDialog(FormDialog):
    """A dialog with the reading options on the left, a preview in the middle and the selected column on the right.

    Every change makes the worker thread read the file again.
    """

    import_accepted = Signal(ReadAttempt)  # the reading that the user accepted

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._worker = worker
        self._chosen_options: dict[str, Any] = {}  # the reading options that the user has chosen
        self._holds: TableContents = "stimuli"
        self._contents_offered = TABLE_CONTENTS
        self.shown: ReadAttempt | None = None  # the reading that is previewed
        self.holds = DropDown("The table holds")
        self._holds_title = label("THE TABLE HOLDS", "heading")
        self.controls = ReadOptionControls()
        self.thumbnails = ThumbnailList(THUMBNAIL_SIZE)
        self.spacer = QWidget()
        self.panel = ColumnPanel()
        self.file_preview = FilePreview(theme, "The file")
        self.transposed_preview = FilePreview(theme, "After transposing")
        self._preview = self.file_preview  # the preview whose selected columns the panel shows
        self.summary = label(role="subject", wrap=True)
        self.details = label(wrap=True)
        self.problem = label(role="problem", wrap=True)
        self.remarks = QListWidget()
        self.recalled_note = label(role="muted", wrap=True)
        self.start_afresh_button = small_button(
            "Start afresh", "Forget what was chosen for the earlier file", self._start_afresh
        )
        self._lay_out()
        self.holds.activated.connect(self._choose_contents)
        self.controls.chosen.connect(self._choose_option)
        self.remarks.currentItemChanged.connect(self._go_to_remark)
        for preview in (self.file_preview, self.transposed_preview):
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
                self.recalled_note,
                row(self.start_afresh_button, STRETCH),
                STRETCH,
                spacing=6,
            )
        )
        left.setFixedWidth(self.controls.width())
        middle = column(
            self.file_preview, self.transposed_preview, self.thumbnails, self.spacer, self.remarks, spacing=6
        )
        upper = row(left, middle, self.panel, spacing=14)
        lower = row(column(self.summary, self.details, self.problem), column(STRETCH, buttons), spacing=14)
        layout = column(upper, lower, margin=12, spacing=10)
        for box, index in ((upper, 1), (lower, 0), (layout, 0)):
            box.setStretch(index, 1)
        self.setLayout(layout)
        panel = self.panel
        file_controls = [
            self.holds,
            *self.controls.by_name.values(),
            self.start_afresh_button,
            self.file_preview.grid,
            self.transposed_preview.grid,
        ]
        column_controls = [
            panel.role,
            panel.kind,
            panel.split,
            panel.sort,
            panel.values,
            panel.keep_selected,
            panel.keep_all,
        ]
        for before, after in pairwise(
            [*file_controls, *column_controls, self.remarks, self.thumbnails, self.confirm, cancel]
        ):
            self.setTabOrder(before, after)
        screen = available_screen_size(self)
        self.resize(min(1300, screen.width() - 40), min(680, screen.height() - 60))

    def _connect_panel(self) -> None:
        """Make each choice in the column panel change the reading options and read the file again."""

        def change(change_options: Any, *arguments: Any) -> None:
            self._chosen_options = change_options(self._chosen_options, self._preview.selection(), *arguments)
            self._read_again()

        self.panel.role_chosen.connect(lambda role: change(option_changes.with_role, role))
        self.panel.kind_chosen.connect(lambda kind: change(option_changes.with_kind, kind))
        self.panel.rows_chosen.connect(lambda kept, dropped: change(option_changes.with_row_filter, kept, dropped))
        self.panel.codes_chosen.connect(lambda codes: change(option_changes.with_codes, codes))
        self.panel.split_chosen.connect(lambda is_split: change(option_changes.with_split, is_split))
        self.panel.sort_chosen.connect(lambda is_sorted: change(option_changes.with_sort, is_sorted))

    def open_on(self, first: ReadAttempt, contents: tuple[str, ...] = tuple(TABLE_CONTENTS)) -> None:
        """Open the dialog on a first attempt at reading a file.

        `contents` lists what the user may say that the table holds, as keys of `TABLE_CONTENTS`.
        """
        self.setWindowTitle(f"Import {first.source.name}")
        self._chosen_options = dict(first.given)
        self._holds = first.holds
        self._preview = self.file_preview
        self._contents_offered = {
            key: TABLE_CONTENTS.get(key, "responses") for key in dict.fromkeys([*contents, first.holds])
        }
        note = f"It has the headings of {first.recalled_from}, so the same choices are offered."
        set_text_or_hide(self.recalled_note, note if first.recalled_from else "")
        self.start_afresh_button.setVisible(bool(first.recalled_from))
        self.confirm.setFocus()
        self._show_attempt(first)
        problems = first.report.excerpts[0].problems if first.report.excerpts else {}
        # Select the first column that has a problem, or else the first of all.
        self.file_preview.select(next(iter(problems), 0))
        self.show()

    def done(self, result: int) -> None:
        """Close the dialog. If it was accepted, remember the choices for similar files, and emit what was read."""
        super().done(result)
        shown = self.shown
        self.shown = None
        if result == QDialog.DialogCode.Accepted and shown:
            remember_columns(choices_to_remember(shown))
            self.import_accepted.emit(shown)

    def _start_afresh(self) -> None:
        """Discard the chosen options, including those recalled from an earlier file, and read the file again."""
        self._chosen_options = {}
        self.recalled_note.hide()
        self.start_afresh_button.hide()
        self._read_again()

    def _choose_contents(self) -> None:
        """Read the file again after the user changes what it is said to hold, such as stimuli or people's responses.

        A column's setting is dropped if the new kind of table has no use for such a column.
        """
        self._holds = self.holds.currentData()
        self._chosen_options = option_changes.with_only_roles(self._chosen_options, ROLES_OFFERED[self._holds])
        self._read_again()

    def _choose_option(self, name: str, value: Any) -> None:
        self._chosen_options = option_changes.with_option(self._chosen_options, name, value)
        self._read_again()

    def _read_again(self) -> None:
        """Have the worker read the file with the chosen options, and show the result if they are still current."""
        if not (shown := self.shown):
            return
        given = dict(self._chosen_options)
        holds = self._holds
        wants_text = shown.report.wants_text
        # If no cells could be read so far (say, until the user decided about hidden rows), what the table holds has
        # not been guessed yet.
        must_guess_contents = shown.cells is None and len(self._contents_offered) > 1

        def read(work: Workbench) -> ReadAttempt:
            if must_guess_contents:
                wanted = {"wants_trials": work.model.stimuli == "trials", "wants_responses": shown.is_of_responses}
                return read_and_guess(shown.source, given, {}, wants_text=wants_text, **wanted)
            return try_reading(shown.source, given, holds, wants_text, shown.cells)

        def show_if_current(latest: ReadAttempt) -> None:
            if (
                self.shown
                and latest.source is self.shown.source
                and (given, holds) == (self._chosen_options, self._holds)
            ):
                self._holds = latest.holds
                if latest.report.applicable:
                    self._show_attempt(latest)
                else:
                    self._show_invalid_options(latest.problem)

        self.confirm.setEnabled(False)
        self.summary.setText("Reading…")
        self._worker.submit(read, "import", show_if_current, self._show_invalid_options)

    def _show_invalid_options(self, problem: InputError | None) -> None:
        """Report that the options themselves are invalid, as when one is half typed. The last preview stays on show."""
        self.summary.setText("It cannot be read this way")
        self.details.hide()
        set_text_or_hide(self.problem, str(problem))

    def _show_attempt(self, latest: ReadAttempt) -> None:
        """Update every part of the dialog from an attempt at reading the file."""
        self.shown = latest
        report = latest.report
        table = latest.table
        self.controls.show_report(report, self._chosen_options)
        self.holds.offer(self._contents_offered, self._holds)
        for each in (self._holds_title, self.holds):
            each.setVisible(len(self._contents_offered) > 1 and "columns" in report.applicable)
        self.confirm.setEnabled(latest.is_usable)
        self.confirm.setText("Accept the suggestions" if latest.suggestions else "Open")
        self._show_summary(latest)
        self._show_remarks(latest)
        has_images = table is not None and table.image_shape is not None
        if table is not None and has_images:
            self.thumbnails.pictures.show_table(table)
        self._show_cells(latest)
        self.thumbnails.setVisible(has_images)
        self.file_preview.setVisible(bool(report.excerpts or report.above))
        self.transposed_preview.setVisible(len(report.excerpts) > 1)
        self.spacer.setVisible(not has_images and self.file_preview.isHidden())
        self._show_panel()

    def _show_summary(self, latest: ReadAttempt) -> None:
        """Show what the model would be given, or else which column is lacking or why the file cannot be read."""
        headline, _, details = latest.summary.partition("\n")
        if latest.missing_roles:
            headline = f"Which column is the {' and which the '.join(latest.missing_roles)}?"
            details = "Click it, and choose that role."
        if latest.problem is not None:
            headline = (
                "One thing to settle first" if isinstance(latest.problem, Question) else "It cannot be read this way"
            )
            details = ""
        self.summary.setText(headline)
        set_text_or_hide(self.details, details)
        set_text_or_hide(self.problem, in_the_dialogs_terms(str(latest.problem or "")))
        self.setAccessibleDescription(
            " ".join([f"{self.summary.text()}.", details, self.problem.text(), *latest.doubts[:MAX_REMARK_LINES]])
        )

    def _show_remarks(self, latest: ReadAttempt) -> None:
        """List the suggestions and warnings about reading the file.

        Clicking one about a column selects that column.
        """
        remarks = [
            (suggestion.heading, f"'{suggestion.heading}' {suggestion.reason}. {suggestion_in_words(suggestion)}")
            for suggestion in latest.suggestions
        ]
        left_out = latest.table.left_out_notes() if latest.table is not None else []
        remarks += [("", doubt) for doubt in (*latest.doubts, *left_out)]
        self.remarks.clear()
        for heading, text in remarks:
            item = QListWidgetItem(f"•  {in_the_dialogs_terms(text)}", self.remarks)
            item.setData(HEADING_ROLE, heading)
            item.setToolTip(tooltip(text))
        lines = sum(1 + len(text) // CHARACTERS_PER_LINE for _, text in remarks)
        self.remarks.setFixedHeight(min(lines, MAX_REMARK_LINES) * (self.fontMetrics().height() + 1) + 8)
        self.remarks.setVisible(bool(remarks))

    def _go_to_remark(self, item: QListWidgetItem | None) -> None:
        """Select the column that the clicked suggestion or warning is about, if it is about one."""
        preview = self.transposed_preview if self.transposed_preview.isVisible() else self.file_preview
        if item is not None and item.data(HEADING_ROLE) in preview.rows.excerpt.headings:
            preview.select(list(preview.rows.excerpt.headings).index(item.data(HEADING_ROLE)))

    def _show_cells(self, latest: ReadAttempt) -> None:
        """Fill the previews with the file's first rows, or with its raw lines if no table could be found in it."""
        report = latest.report
        options = latest.report.options
        if not report.excerpts:
            lines = [(f"line {number}", cells) for number, cells in enumerate(report.above, 1)]
            self.file_preview.show_excerpt("THE FILE, LINE BY LINE", TablePreview(np.empty((0, 0)), ()), lines, options)
            return
        excerpts = [*report.excerpts[:-1], with_roles_found(latest)]
        suggested_headings = {suggestion.heading for suggestion in latest.suggestions}
        skipped_lines = len(report.above) - report.found.get("header", 0)
        above = [("skipped" if index < skipped_lines else "header", cells) for index, cells in enumerate(report.above)]
        if not skipped_lines and len(above) <= 1:
            above = []  # a single header row is already shown as the headings
        self.file_preview.show_excerpt(
            "THE FILE: click a column to say what it is", excerpts[0], above, options, suggested_headings
        )
        for excerpt in excerpts[1:]:
            self.transposed_preview.show_excerpt("AFTER TRANSPOSING", excerpt, (), options, suggested_headings)

    def _select(self) -> None:
        """Show in the panel the columns that were just selected, in whichever preview sent the signal."""
        self._preview = self.transposed_preview if self.sender() is self.transposed_preview else self.file_preview
        self._show_panel()

    def _show_panel(self) -> None:
        """Show the settings of the selected columns, or hide that panel if none is selected or they have nothing to
        set.
        """
        if self._preview.isHidden():
            self._preview = self.file_preview
        selection = self._preview.selection()
        self.panel.setVisible(bool(selection.excerpt.offered and selection.columns))
        if self.shown and selection.excerpt.offered and selection.columns:
            is_after_transposing = len(self.shown.report.excerpts) > 1 and self._preview is self.transposed_preview
            stays_a_column = is_after_transposing or not self.shown.report.options.transpose
            roles = ROLES_OFFERED[self.shown.holds] if stays_a_column else ("item", *NON_DATA_ROLES)
            remarks = {
                suggestion.heading: f"A suggestion: it {suggestion.reason}." for suggestion in self.shown.suggestions
            }
            self.panel.show_selection(selection, roles, self.shown.report.options, remarks, stays_a_column)


def suggestion_in_words(doubt: Doubt) -> str:
    return f"Suggested: {doubt.option or doubt.suggestion}."


def with_roles_found(latest: ReadAttempt) -> TablePreview:
    """Return the preview of the imported table, with what each column was inferred to be for (stimulus, response, …).

    That is inferred from the table's headings or its structure.
    """
    excerpt = latest.report.excerpts[-1]
    if latest.report.options.transpose and len(latest.report.excerpts) == 1:
        return excerpt
    found = {column.name: column for column in latest.assigned.columns} if latest.assigned else {}
    roles = dict(excerpt.roles)
    kinds = dict(excerpt.kinds)
    for index, heading in enumerate(excerpt.headings):
        if column := found.get(f"{heading} 1" if heading in latest.report.options.split else heading):
            roles[index] = column.role
            kinds[index] = column.kind
        elif (
            latest.holds == "stimuli"
            and not roles.get(index)
            and kinds.get(index) in ("continuous", "categorical", "count")
        ):
            roles[index] = "stimulus"
    return replace(excerpt, roles=roles, kinds=kinds)
