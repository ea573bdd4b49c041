"""Taking a lesson, page by page."""

from collections.abc import Sequence
from pathlib import Path

from cogsim.data import reading
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.lessons.lesson import Lesson, bundled_lessons, read_lesson
from cogsim.lessons.pages import PageBoard, board_of_page
from cogsim.session.workbench import Workbench
from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData
from cogsim.ui.dialogs.files import ask_what_to_open
from cogsim.ui.lessons.demonstrating import Classroom, Demonstrator
from cogsim.ui.lessons.lesson_bar import LessonBar
from cogsim.ui.shell.settings import RECENT_LESSONS, recent_paths, remember_path


class LessonPlayer:
    """Keeps the open lesson and its page. The window stays live throughout."""

    def __init__(self, window: Classroom, demonstrator: Demonstrator, bar: LessonBar) -> None:
        self._window = window
        self._demonstrator = demonstrator
        self.bar = bar
        self.lesson: Lesson | None = None
        self.path = Path()
        self.index = 0
        self._data_files: Sequence[Path] = ()  # those that the user has named, for data that the lesson left out
        self._tables_found: list[Table] = []  # in files that they named before those
        bar.previous.clicked.connect(lambda: self.turn(-1))
        bar.next.clicked.connect(lambda: self.turn(1))
        bar.again.clicked.connect(lambda: self.turn(0))
        bar.close_button.clicked.connect(self.close)

    def open(self, path: Path) -> None:
        try:
            lesson = read_lesson(path)
        except InputError as problem:
            if not path.exists():
                remember_path(path, RECENT_LESSONS, keep=False)
            self._window.banner.tell(problem)
            return
        self._data_files, self._tables_found = (), []
        self.show_words(lesson, path, 0)
        self.turn(0)

    def show_words(self, lesson: Lesson, path: Path, index: int) -> None:
        """Make this the open lesson and page, and leave the board as it is."""
        if (self.lesson is None or path != self.path) and path not in bundled_lessons():
            remember_path(path, RECENT_LESSONS)
        self.lesson, self.path, self.index = lesson, path, index
        self.bar.show_page(lesson, index)

    def read_again(self) -> Lesson | None:
        """Return the open lesson as its file now has it, since the user may have changed that in an editor.

        If the file can no longer be read, say why and return None. If it has gone, the lesson stays as it was.
        """
        if self.lesson and self.path.exists():
            try:
                lesson = read_lesson(self.path)
            except InputError as problem:
                self._window.banner.tell(problem)
                return None
            self.show_words(lesson, self.path, min(self.index, len(lesson.pages) - 1))
        return self.lesson

    def close(self) -> None:
        self.lesson = None
        self.bar.hide()
        self._window.worker.submit(Workbench.restore_own_boards)

    def turn(self, by: int) -> None:
        """Go this many pages on or back, and set up that page's board. With 0, the present page is set up again."""
        lesson = self.read_again()
        if lesson is None or not 0 <= self.index + by < len(lesson.pages):
            return
        self.show_words(lesson, self.path, self.index + by)
        page, path = lesson.pages[self.index], self.path
        given = [reading.DataSource([file]) for file in self._data_files]
        recent, found = recent_paths(), list(self._tables_found)

        def make(work: Workbench) -> PageBoard:
            return board_of_page(page, path, OfferedData(given, {}, [*found, *work.tables()], recent))

        def show(made: PageBoard) -> None:
            self._demonstrator.put_on_board("turn to a lesson's page", made.entry, page)
            self._window.worker.submit(lambda work: work.borrow_board(made.entry.setup.model, made.board))

        self._window.transport.play(False)
        self._window.show_workbench()
        self._window.worker.submit(make, "lesson page", show, self._show_problem)

    def _show_problem(self, problem: InputError) -> None:
        def choose_files() -> None:
            if chosen := ask_what_to_open(self.bar, "Open the lesson's data", reading.SUFFIXES):
                self._data_files = chosen
                self.turn(0)

        if isinstance(problem, DataLeftOut):
            self._tables_found += problem.found
            message = (
                "This page is not set up, because its data were left out of the lesson and were not found. Choose "
                "their file, or ask the lesson's author for it."
            )
            self._window.banner.tell(InputError(message), {"Choose the data…": choose_files})
        else:
            self._window.banner.tell(problem)
