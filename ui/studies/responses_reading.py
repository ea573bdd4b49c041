"""Reading people's responses for a study, and asking the user about their columns where those are in doubt."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from cogsim.data import reading
from cogsim.session.importing.attempt import ReadAttempt, try_reading
from cogsim.session.importing.first_reading import read_and_guess
from cogsim.session.response_tables import read_study_responses
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open
from cogsim.ui.dialogs.importing.dialog import ImportDialog
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.background import BackgroundRunner
from cogsim.ui.shell.settings import remembered_columns
from cogsim.ui.studies.form import StudyForm

RESPONSE_CONTENTS = ("conditioning", "categories", "functions", "items")


class ResponsesReader(QObject):
    """Reads responses in the `background`, for the study that is in `form`, and announces those that are accepted."""

    accepted = Signal(ReadAttempt)

    def __init__(
        self, form: StudyForm, dialog: ImportDialog, banner: Banner, background: BackgroundRunner, window: QWidget
    ) -> None:
        super().__init__(window)
        self._form = form
        self._dialog = dialog
        self._banner = banner
        self._background = background
        self._window = window
        form.responses_wanted.connect(self._choose_files)
        form.folder_wanted.connect(self._choose_folder)
        form.columns_wanted.connect(self.ask_about_columns)
        dialog.import_accepted.connect(self.accepted)

    def open(self, source: reading.DataSource) -> None:
        """Read people's responses from a file or pasted text.

        The import choices made for an earlier file with the same headings are reused. Failing that, the columns are
        read for the task that the study's models perform, if it is known.
        """

        def read() -> ReadAttempt:
            first = read_and_guess(source, {}, remembered, wants_responses=True)
            if task is None or first.recalled_from:
                return first
            return try_reading(source, first.given, task, cells=first.cells)

        remembered = remembered_columns()
        task = self._form.task()
        self._read(read, always_ask=False)

    def ask_about_columns(self) -> None:
        """Open the import dialog on the study's responses, so that the user can say what their columns are."""
        if "data" in (fields := self._form.responses):
            self._read(partial(read_study_responses, fields, self._form.task()), always_ask=True)

    def _choose_files(self) -> None:
        if paths := ask_what_to_open(self._window, "Open the responses", reading.SUFFIXES):
            self.open(reading.DataSource(paths))

    def _choose_folder(self) -> None:
        if folder := ask_for_folder(self._window, "Open a folder with a file for each participant"):
            self.open(reading.DataSource([folder]))

    def _read(self, read: Callable[[], ReadAttempt], always_ask: bool) -> None:
        """Call `read` in the background, and announce the responses that it returns.

        The import dialog is opened first if anything about them is in doubt, or if `always_ask` is true.
        """

        def consider(first: ReadAttempt) -> None:
            self._banner.hide()
            if first.problem and not first.adjustable:
                self._banner.tell(first.problem)
            elif always_ask or first.needs_review:
                self._dialog.open_on(first, RESPONSE_CONTENTS)
            else:
                self.accepted.emit(first)

        self._banner.tell("Reading the responses…")
        self._background.start(read, consider, self._banner.tell)
