"""Putting a demonstration on the board, for a lesson's page or for a link to a thing to try."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from cogsim import models
from cogsim.engine.protocol import Model
from cogsim.engine.storage.project import ProjectEntry, entry_of
from cogsim.lessons.demonstration import Demonstration, demonstration_in_link
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.status import Banner, StatusBar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.worker import Worker


class Classroom(Protocol):
    """The parts of the main window that a lesson uses."""

    snapshot: Snapshot | None
    worker: Worker
    stimuli: StimulusDocument
    tools: PointTools
    transport: Transport
    board: BoardView
    banner: Banner
    status: StatusBar

    def show_workbench(self) -> None: ...

    def start_drawing(self) -> None: ...


class Demonstrator:
    """Puts demonstrations on the board. What one replaces can be brought back by Undo, or from the shelf."""

    def __init__(self, window: Classroom) -> None:
        self._window = window
        self._once_shown: Callable[[], None] | None = None

    def try_link(self, link: str, model: Model) -> None:
        """Set up the thing to try that a link in this model's notes describes."""

        def make(work: Workbench) -> tuple[Demonstration, ProjectEntry]:
            demonstration = demonstration_in_link(link, model)
            return demonstration, entry_of(demonstration.run().chains)

        def show(made: tuple[Demonstration, ProjectEntry]) -> None:
            demonstration, entry = made
            self.put_on_board("set up a thing to try", entry, demonstration)
            self._window.board.put_first_afresh(models.find(demonstration.model), demonstration.panels(entry.setup))
            self._window.status.announce("That is set up. Ctrl+Z brings back the stimuli, run and panels that you had.")

        self._window.transport.play(False)
        self._window.show_workbench()
        self._window.worker.submit(make, done=show)

    def put_on_board(self, description: str, entry: ProjectEntry, demonstration: Demonstration) -> None:
        """Open a demonstration's run, and then play it or begin a drawing if the demonstration asks for that."""
        window = self._window
        window.banner.hide()
        window.tools.deselect()
        window.stimuli.open_demonstration(description, entry)
        window.board.show_all_panes()
        window.board.take_focus()
        self._once_shown = None
        if demonstration.blank:
            self._once_shown = window.start_drawing
        elif demonstration.play:
            self._once_shown = partial(window.transport.play, True)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        if self._once_shown and snapshot.serial == self._window.worker.serial:
            go_on, self._once_shown = self._once_shown, None
            go_on()
