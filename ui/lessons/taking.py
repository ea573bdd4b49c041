"""Following a link to a thing to try, and taking a lesson page by page."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from cogsim import models
from cogsim.data import reading
from cogsim.engine.protocol import Model
from cogsim.engine.storage.project import entry_of
from cogsim.errors import InputError
from cogsim.lessons.demonstration import Demonstration, demonstration_in_link
from cogsim.lessons.lesson import Lesson, read_lesson
from cogsim.lessons.pages import PageBoard, board_of_page
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData
from cogsim.ui.board.board_view import BoardView
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.editors.points import PointTools
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.lessons.lesson_bar import LessonBar
from cogsim.ui.panels.status import Banner, StatusBar
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.settings import recent_projects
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


class LessonPlayer:
    """Keeps the open lesson and its page, and puts demonstrations on the board.

    The window stays live throughout. What a page replaces can be brought back by Undo, or from the shelf.
    """

    def __init__(self, window: Classroom, bar: LessonBar) -> None:
        self._window = window
        self.bar = bar
        self.lesson: Lesson | None = None
        self.path = Path()
        self.index = 0
        self._data_files: Sequence[Path] = ()  # those that the user has named, for data that the lesson left out
        self._once_shown: Callable[[], None] | None = None
        bar.previous.clicked.connect(lambda: self.turn(-1))
        bar.next.clicked.connect(lambda: self.turn(1))
        bar.again.clicked.connect(lambda: self.turn(0))
        bar.close_button.clicked.connect(self.close)

    def open(self, path: Path) -> None:
        try:
            lesson = read_lesson(path)
        except InputError as problem:
            self._window.banner.tell(problem)
            return
        self._data_files = ()
        self.show_words(lesson, path, 0)
        self.turn(0)

    def show_words(self, lesson: Lesson, path: Path, index: int) -> None:
        """Make this the open lesson and page, and leave the board as it is."""
        self.lesson, self.path, self.index = lesson, path, index
        self.bar.show_page(lesson, index)

    def close(self) -> None:
        self.lesson = None
        self.bar.hide()
        self._window.worker.submit(Workbench.restore_own_boards)

    def turn(self, by: int) -> None:
        """Go this many pages on or back, and set up that page's board. With 0, the present page is set up again."""
        if self.lesson is None or not 0 <= self.index + by < len(self.lesson.pages):
            return
        self.show_words(self.lesson, self.path, self.index + by)
        page, path = self.lesson.pages[self.index], self.path
        given = [reading.DataSource([file]) for file in self._data_files]
        recent = recent_projects()

        def make(work: Workbench) -> PageBoard:
            return board_of_page(page, path, OfferedData(given, {}, work.tables(), recent))

        def show(made: PageBoard) -> None:
            self._put_on_board("turn to a lesson's page", made, page)
            self._window.worker.submit(lambda work: work.borrow_board(made.entry.setup.model, made.board))

        self._window.transport.play(False)
        self._window.show_workbench()
        self._window.worker.submit(make, "lesson page", show, self._show_problem)

    def try_link(self, link: str, model: Model) -> None:
        """Set up the thing to try that a link in this model's notes describes."""

        def make(work: Workbench) -> tuple[Demonstration, PageBoard]:
            demonstration = demonstration_in_link(link, model)
            return demonstration, PageBoard(entry_of(demonstration.run().chains), None)

        def show(made: tuple[Demonstration, PageBoard]) -> None:
            demonstration, page_board = made
            self._put_on_board("set up a thing to try", page_board, demonstration)
            panels = demonstration.panels(page_board.entry.setup)
            self._window.board.put_first_afresh(models.find(demonstration.model), panels)
            self._window.status.announce("That is set up. Ctrl+Z brings back the stimuli and the run that you had.")

        self._window.transport.play(False)
        self._window.show_workbench()
        self._window.worker.submit(make, done=show)

    def _put_on_board(self, description: str, made: PageBoard, demonstration: Demonstration) -> None:
        window = self._window
        window.banner.hide()
        window.tools.deselect()
        window.stimuli.open_run(description, made.entry)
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

    def _show_problem(self, problem: InputError) -> None:
        def choose_files() -> None:
            if chosen := ask_what_to_open(self.bar, "Open the lesson's data", reading.SUFFIXES):
                self._data_files = chosen
                self.turn(0)

        if isinstance(problem, DataLeftOut):
            message = "This page's data were left out of the lesson, and were not found. Ask its author for them."
            self._window.banner.tell(InputError(message), {"Choose the data…": choose_files})
        else:
            self._window.banner.tell(problem)
