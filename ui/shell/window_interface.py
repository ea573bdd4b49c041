"""What the table of actions and the menu builders need from the main window.

They depend on this protocol rather than on `Window`, which imports them.
"""

from typing import Protocol

from cogsim.engine.protocol import Model
from cogsim.session.snapshot import Snapshot
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.lessons.making import LessonMaker
from cogsim.ui.lessons.taking import LessonPlayer
from cogsim.ui.panels.model_chooser import ModelMenu
from cogsim.ui.panels.sidebar import Sidebar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.figure_making import FigureMaking
from cogsim.ui.shell.figure_reopening import FigureReopener
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.methods_and_scripts import MethodsAndScripts
from cogsim.ui.shell.moments import Moments
from cogsim.ui.shell.opening import StimulusOpener
from cogsim.ui.shell.presenting import Presenter
from cogsim.ui.shell.project_file import ProjectFile
from cogsim.ui.shell.shelf_actions import ShelfActions
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker


class WindowInterface(Protocol):
    """The parts and methods of the main window that a menu entry or a key may use. `Window` describes each."""

    model: Model
    snapshot: Snapshot | None
    worker: Worker
    theme: Theme
    stimuli: StimulusDocument
    tools: PointTools
    project_file: ProjectFile
    opener: StimulusOpener
    methods_and_scripts: MethodsAndScripts
    figure_reopener: FigureReopener
    figures: FigureMaking
    interventions: Interventions
    moments: Moments
    lessons: LessonPlayer
    lesson_maker: LessonMaker
    shelf: ShelfActions
    presenter: Presenter
    transport: Transport
    sidebar: Sidebar
    board: BoardView
    model_menu: ModelMenu

    def show_start_page(self) -> None: ...

    def start_drawing(self) -> None: ...

    def choose_files(self) -> None: ...

    def ask_where_to_go(self) -> None: ...

    def open_studies(self) -> None: ...

    def compare_models(self) -> None: ...

    def open_replications(self) -> None: ...

    def open_notes(self) -> None: ...

    def show_about(self) -> None: ...

    def close(self) -> bool: ...
