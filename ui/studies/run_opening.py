"""Sending the run behind a row of a study's results to the main window."""

from PySide6.QtCore import QObject, Signal

from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry
from cogsim.session.row_runs import RowRun
from cogsim.studies.workers import PROGRESS_LABEL
from cogsim.ui.panels.status import Banner
from cogsim.ui.shell.background import BackgroundRunner


class RunOpener(QObject):
    """Sets up a row's run in the background, since a fit's needs each model to be run, and then announces it."""

    run_chosen = Signal(Setup, int)  # a run to open in the workbench, and its number of sweeps
    participant_chosen = Signal(ProjectEntry)  # likewise, a run that has a participant's responses
    stimuli_sent = Signal(object)  # the table of stimuli of either

    def __init__(self, banner: Banner, parent: QObject) -> None:
        super().__init__(parent)
        self._banner = banner
        self.background = BackgroundRunner(PROGRESS_LABEL, self)

    def open(self, row_run: RowRun) -> None:
        def announce(entry: ProjectEntry) -> None:
            self.stimuli_sent.emit(entry.setup.data)
            if entry.setup.participant:
                self.participant_chosen.emit(entry)
            else:
                self.run_chosen.emit(entry.setup, row_run.results.sweeps)

        self._banner.hide()
        self.background.start(row_run.entry, announce, self._banner.tell)
