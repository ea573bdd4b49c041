"""The menu of lessons, and making a lesson from the board. Each change is written to the lesson's file at once."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QMessageBox

from cogsim.engine.storage.project import entry_of
from cogsim.errors import InputError
from cogsim.lessons.lesson import LESSON_SUFFIX, Lesson, Page, bundled_lessons, read_lesson, write_lesson
from cogsim.lessons.pages import page_of_board
from cogsim.session.workbench import Workbench
from cogsim.ui.dialogs.files import ask_what_to_open, ask_where_to_save
from cogsim.ui.lessons.demonstrating import Classroom
from cogsim.ui.lessons.page_dialog import PageDialog
from cogsim.ui.lessons.taking import LessonPlayer
from cogsim.ui.shell.settings import RECENT_LESSONS, recent_paths
from cogsim.ui.widgets import add_action, escape_ampersands, tooltip


class LessonMaker:
    """Adds, rewords and removes the pages of the open lesson. One that came with cogsim must be copied first."""

    def __init__(self, window: Classroom, player: LessonPlayer) -> None:
        self._window = window
        self._player = player
        self.dialog = PageDialog(player.bar)

    @property
    def _own_lesson(self) -> Lesson | None:
        return None if self._player.path in bundled_lessons() else self._player.lesson

    def add_entries(self, menu: QMenu) -> None:
        """Fill the menu of lessons: those that come with cogsim, recent ones, and the commands for making one."""
        for path in bundled_lessons():
            lesson = read_lesson(path)
            action = add_action(menu, escape_ampersands(lesson.title), partial(self._player.open, path))
            action.setToolTip(tooltip(lesson.about))
        menu.setToolTipsVisible(True)
        menu.addSeparator()
        for path in recent_paths(RECENT_LESSONS):
            action = add_action(menu, escape_ampersands(path.name), partial(self._player.open, path))
            action.setToolTip(tooltip(str(path)))
        add_action(menu, "Open a lesson's file…", self._choose_file)
        adding = "Add this board as the next page…" if self._own_lesson else "Begin a lesson with this board…"
        add_action(menu, adding, self.add_page).setEnabled(bool(self._window.snapshot and self._window.snapshot.run))
        if own := self._own_lesson:
            add_action(menu, "Reword this page…", self._reword)
            add_action(menu, "Remove this page…", self._remove).setEnabled(len(own.pages) > 1)
        if self._player.lesson:
            add_action(menu, "Save a copy of this lesson, to change…", self._save_copy)

    def _choose_file(self) -> None:
        for path in ask_what_to_open(self._player.bar, "Open a lesson", [LESSON_SUFFIX])[:1]:
            self._player.open(path)

    def _ask_for_file(self) -> Path | None:
        return ask_where_to_save(self._player.bar, "Save the lesson", f"My lesson{LESSON_SUFFIX}", "Lessons")

    def add_page(self) -> None:
        """Ask for the words of a page that shows the present run and board, and put it after the present page."""
        window = self._window
        if window.snapshot is None or (self._own_lesson and not self._player.read_again()):
            return
        lesson = self._own_lesson
        window.transport.play(False)
        setup, board = window.snapshot.setup, window.board.board
        tables = [*setup.tables, *(table for panel in board if panel.pin for table in panel.pin.entry.tables)]
        is_private = any(table.columns and table.origin.is_private for table in tables)
        if not self.dialog.ask("A page of a lesson", None, setup.model.title, is_private):
            return
        if not (path := self._player.path if lesson else self._ask_for_file()):
            return
        words, with_data = self.dialog.words, self.dialog.with_data.isChecked() or None
        index = self._player.index + 1 if lesson else 0

        def make(work: Workbench) -> tuple[Page, list[str]]:
            return page_of_board(words, entry_of(work.workspace.active_run.chains), board, with_data)

        def keep(made: tuple[Page, list[str]]) -> None:
            page, warnings = made
            if lesson:
                self._save(lesson, (*lesson.pages[:index], page, *lesson.pages[index:]), path, index)
            else:
                self._save(Lesson(title=path.stem, pages=(page,)), (page,), path, index)
            if warnings:
                window.banner.tell(" ".join(warnings))

        window.worker.submit(make, done=keep)

    def _reword(self) -> None:
        lesson, index = self._player.read_again(), self._player.index
        if lesson and self.dialog.ask("Reword this page", lesson.pages[index], "", has_private_data=False):
            pages = list(lesson.pages)
            pages[index] = pages[index].model_copy(update=self.dialog.words)
            self._save(lesson, pages, self._player.path, index)

    def _remove(self) -> None:
        lesson, index = self._player.read_again(), self._player.index
        if lesson is None or len(lesson.pages) == 1:
            return
        question = f"Remove page {index + 1} from the lesson's file?"
        if QMessageBox.question(self._player.bar, "Remove this page", question) == QMessageBox.StandardButton.Yes:
            others = (*lesson.pages[:index], *lesson.pages[index + 1 :])
            self._save(lesson, others, self._player.path, max(index - 1, 0))
            self._player.turn(0)

    def _save_copy(self) -> None:
        if (lesson := self._player.read_again()) and (path := self._ask_for_file()):
            self._save(lesson, lesson.pages, path, self._player.index)

    def _save(self, lesson: Lesson, pages: Sequence[Page], path: Path, index: int) -> None:
        """Write the lesson with these pages, and show the words of the one at `index`."""
        changed = lesson.model_copy(update={"pages": tuple(pages)})
        try:
            write_lesson(changed, path)
        except InputError as problem:
            self._window.banner.tell(problem)
        else:
            self._window.status.announce(f"Saved {path.name}, which is the file to share.")
        self._player.show_words(changed, path, index)
