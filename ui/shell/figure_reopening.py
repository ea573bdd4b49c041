"""Opening a figure that cogsim exported, by repeating its run, study or replication from settings saved in the file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from cogsim.board.panel import BRANCH, Factor, Panel
from cogsim.data import reading
from cogsim.data.reading import DataSource
from cogsim.data.table import Table
from cogsim.engine.run import Run
from cogsim.engine.storage.project import ProjectEntry, entry_of
from cogsim.errors import InputError
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.session.workbench import Workbench
from cogsim.studies.figure_sources import ReplicationFigures, StudyFigures
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.dialogs.files import ask_for_folder, ask_what_to_open
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.status import Banner, StatusBar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.figure_making import FigureMaking
from cogsim.ui.shell.project_file import ProjectFile
from cogsim.ui.shell.settings import recent_paths
from cogsim.ui.shell.worker import Worker

if TYPE_CHECKING:  # these are slow to import, so they are loaded only when they are needed
    from cogsim.studies.rebuilding.rebuild import RebuildResult
    from cogsim.ui.studies.replications import ReplicationsWindow
    from cogsim.ui.studies.window import StudiesWindow

RERUN_BUTTON_TEXT = "Run it again and compare"


class FigureDestination(Protocol):
    """The parts of the main window that are needed to show a reopened figure's run, study or replication."""

    worker: Worker
    stimuli: StimulusDocument
    tools: PointTools
    project_file: ProjectFile
    transport: Transport
    board: BoardView
    banner: Banner
    status: StatusBar
    figures: FigureMaking

    @property
    def gallery(self) -> "ReplicationsWindow": ...

    @property
    def studies(self) -> "StudiesWindow": ...


class FigureReopener:
    """Opens exported figures, and repeats the last one's run with other parameters so that the two can be compared.

    `rerun_action` is the menu's action for that comparison. It is enabled once a figure of a run has been opened.
    """

    def __init__(self, window: FigureDestination, dialog_parent: QWidget, rerun_action: QAction) -> None:
        self._window = window
        self._dialog_parent = dialog_parent
        self._rerun_action = rerun_action
        self._last_figure: tuple[ProjectEntry, str] | None = None  # its run, and the name of its first view

    def open_figure(self, path: Path, files: Sequence[Path] = (), found: Sequence[Table] = ()) -> None:
        """Repeat the work that made the figure at `path`, and show the result.

        A figure may have been exported without its data. If they cannot be found, the banner asks the user for them,
        and this method is called again with the `files` that were chosen, and any tables that were `found` before.
        """
        from cogsim.session.study_files import last_study_file
        from cogsim.studies.rebuilding.rebuild import rebuild
        from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData

        window = self._window
        recent = [*recent_paths(), last_study_file()]

        def make_again(work: Workbench) -> "RebuildResult":
            at_hand = [*found, *work.tables()]
            if len(files) > 1:  # they may hold one table between them; if not, each is tried as a table of its own
                with suppress(DataLeftOut):
                    return rebuild(path, {}, OfferedData([DataSource(files)], {}, at_hand, recent))
            return rebuild(path, {}, OfferedData([DataSource([file]) for file in files], {}, at_hand, recent))

        def choose_files(so_far: Sequence[Table]) -> None:
            if chosen := ask_what_to_open(
                self._dialog_parent, "Open the figure's data", [*reading.SUFFIXES, PROJECT_SUFFIX]
            ):
                self.open_figure(path, chosen, so_far)

        def choose_folder(so_far: Sequence[Table]) -> None:
            if folder := ask_for_folder(self._dialog_parent, "Open the folder of the figure's data"):
                self.open_figure(path, [folder], so_far)

        def show_problem(problem: InputError) -> None:
            remedies: dict[str, Callable[[], None]] = {}
            if isinstance(problem, DataLeftOut):
                so_far = [*found, *problem.found]
                remedies["Choose the data…"] = lambda: choose_files(so_far)
                remedies["Choose a folder…"] = lambda: choose_folder(so_far)
            window.banner.tell(problem, remedies)

        window.transport.play(False)
        window.worker.submit(make_again, done=lambda rebuilt: self._show_rebuilt(path, rebuilt), failed=show_problem)

    def rerun_and_compare(self) -> None:
        """Repeat the last opened figure's run with the current parameters and seed, and show both runs side by side.

        The new run has the current parameters from its very start, so that the two runs are of the same length.
        """
        from cogsim.studies.rebuilding.rebuild import rerun_with_changes

        assert self._last_figure is not None
        window = self._window
        original, view = self._last_figure

        def rerun(work: Workbench) -> None:
            current = work.workspace_of(original.setup.model).setup
            if (current.data, current.inputs) != (original.setup.data, original.setup.inputs):
                raise InputError("The stimuli are no longer the figure's. Undo that, or open the figure again.")
            changes = current.params.differences(original.setup.params)
            if not changes and current.seed == original.setup.seed:
                raise InputError("The parameters are still those of the figure. Change one first.")
            reseeded = replace(original, setup=replace(original.setup, seed=current.seed))
            work.add_as_branch(original, entry_of(rerun_with_changes(reseeded, changes).chains))

        window.transport.play(False)
        window.stimuli.make_undoable("run the figure again", original.setup.model)
        window.worker.submit(
            rerun,
            done=lambda _: window.board.put_first([Panel(view or window.board.board[0].view, (Factor(BRANCH),))]),
            failed=lambda problem: window.status.announce(str(problem)),
        )

    def _show_rebuilt(self, path: Path, rebuilt: "RebuildResult") -> None:
        """Put the figure in the editor, and say whether it matches the original.

        A figure of one run, study or replication also opens that. The editor then stays closed, unless it has edits.
        """
        window, figure = self._window, rebuilt.composition
        message = " ".join([f"Made {path.name} again.", *rebuilt.notes, rebuilt.verdict])
        verdict = InputError(message) if rebuilt.differing else message
        panels = figure.panels if figure else ()
        first, *others = rebuilt.parts
        is_composed = bool(others) or any(panel.is_edited for panel in panels)
        buttons: dict[str, Callable[[], None]] = {}
        if first.run and not others:
            self._show_run(
                first.run, list(dict.fromkeys(Panel(panel.own.view, options=panel.options) for panel in panels))
            )
            message += " To test it, change a parameter at the left and run it again."
            buttons[RERUN_BUTTON_TEXT] = self._rerun_action.trigger
        elif isinstance(first.source, StudyFigures) and first.results and not is_composed:
            window.studies.show_rebuilt(
                first.source.study, first.results, [panel.own.view for panel in panels], message
            )
        elif isinstance(first.source, ReplicationFigures) and first.findings and not is_composed:
            window.gallery.show_findings(first.source.name, first.findings)
        if figure:
            editor = window.figures.editor
            editor.begin(lambda work: figure, path.stem, shows=is_composed)
            editor.banner.tell(verdict)
            buttons["Edit the figure"] = editor.bring_up
        window.banner.tell(InputError(message) if rebuilt.differing else message, buttons)

    def _show_run(self, run: Run, panels: Sequence[Panel]) -> None:
        """Make the repeated run the current one, with the figure's views in the panes."""
        window = self._window
        self._last_figure = entry_of(run.chains), panels[0].view if panels else ""
        self._rerun_action.setEnabled(True)
        window.tools.deselect()
        window.stimuli.add_run("open a figure", entry_of(run.chains))
        window.board.put_first_for(run.setup.model, panels)
        window.project_file.note_change()
