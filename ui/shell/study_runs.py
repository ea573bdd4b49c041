"""Opening the runs of studies and replications in the main window, and handing people's responses to a study."""

from typing import TYPE_CHECKING, Protocol

from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry
from cogsim.session.importing.attempt import ReadAttempt
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.status import Banner, StatusBar
from cogsim.ui.shell.opening import StimulusOpener
from cogsim.ui.shell.project_file import ProjectFile
from cogsim.ui.shell.worker import Worker

if TYPE_CHECKING:  # these are slow to import, so they are loaded only when they are needed
    from cogsim.ui.studies.replications import ReplicationsWindow
    from cogsim.ui.studies.window import StudiesWindow


class RunDestination(Protocol):
    """The parts of the main window that are needed to show the run of a study or a replication."""

    worker: Worker
    stimuli: StimulusDocument
    opener: StimulusOpener
    project_file: ProjectFile
    board: BoardView
    banner: Banner
    status: StatusBar

    @property
    def gallery(self) -> "ReplicationsWindow": ...

    @property
    def studies(self) -> "StudiesWindow": ...

    def prepare_for_another_run(self) -> None: ...

    def activateWindow(self) -> None: ...


class StudyRuns:
    """Moves the user between the main window and the windows of studies and replications, with what they chose."""

    def __init__(self, window: RunDestination) -> None:
        self._window = window

    def fit_responses(self, responses: ReadAttempt) -> None:
        """Open a table of people's responses in the window of studies, where models can be fitted to it."""
        window = self._window
        window.studies.fit_responses(responses)
        news = f"{responses.source.name} holds people's responses, so it was opened in Studies, to fit models to."
        window.banner.tell(news, {"Read it another way…": window.opener.read_again})

    def open_run(self, setup: Setup, sweeps: int) -> None:
        """Open one of a study's runs in the main window, and advance it by the study's number of sweeps."""
        window = self._window
        window.prepare_for_another_run()
        window.stimuli.add_run("open a study's run", ProjectEntry(setup))
        window.worker.submit(lambda work: work.workspace.active_run.sweep(sweeps))
        self._leave_studies(
            "This is the study's run. Ctrl+T returns to the study, and Ctrl+Shift+B shows your other runs."
        )

    def open_participant(self, entry: ProjectEntry) -> None:
        """Open a participant of a fit in the main window, ready to be stepped through."""
        window = self._window
        window.prepare_for_another_run()
        window.stimuli.open_participant(entry)
        window.board.show_all_panes()
        window.board.take_focus()
        label = entry.setup.participant and entry.setup.participant.label
        called = f", called '{label}' in figures" if label else ""
        self._leave_studies(f"This is {entry.stimuli_name}{called}. Step or Play. Ctrl+T returns to the study.")

    def open_replication(self, setup: Setup) -> None:
        """Open one of a replication's runs in the main window, ready to be stepped through."""
        window = self._window
        window.opener.open_setup("open a replication", setup)
        window.gallery.hide()
        window.activateWindow()
        window.status.announce("Step or Play. Ctrl+G returns to the replications, and Ctrl+Z to this model's stimuli.")

    def _leave_studies(self, announcement: str) -> None:
        window = self._window
        window.project_file.note_change()
        window.studies.hide()
        window.activateWindow()
        window.status.announce(announcement)
