"""The strip above the board that shows the words of a lesson's page, with the buttons that turn its pages."""

from PySide6.QtWidgets import QFrame, QMenu

from cogsim.lessons.lesson import Lesson
from cogsim.ui.shell.keys import with_native_shortcuts
from cogsim.ui.widgets import ElidedLabel, column, label, menu_button, row, set_text_or_hide, small_button


class LessonBar(QFrame):
    """Shows one page's title, text and task. While presenting, the text shows only if there is no task."""

    def __init__(self, menu: QMenu) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.title = label(role="subject")
        self.place = ElidedLabel("muted")
        self.text = label(wrap=True)
        self.task = label(role="run", wrap=True)
        self.previous = small_button("‹ Previous", "Go to the page before (Ctrl+PgUp)")
        self.next = small_button("Next ›", "Go to the next page (Ctrl+PgDown)")
        self.again = small_button("Set up again", "Put the board back as this page has it, wherever you have got to")
        self.more = menu_button("Lessons", "Other lessons, and making your own", menu)
        self.close_button = small_button("Close", "Leave the lesson, and have your own boards back")
        self._is_presenting = False
        heading = row(self.title, self.place, self.again, self.previous, self.next, self.more, self.close_button)
        heading.setStretch(1, 1)
        self.place.setIndent(8)
        self.setLayout(column(heading, self.text, self.task, margin=6, spacing=2))
        self.hide()

    def show_page(self, lesson: Lesson, index: int) -> None:
        page = lesson.pages[index]
        self.title.setText(page.title)
        self.place.setText(f"{lesson.title}, page {index + 1} of {len(lesson.pages)}")
        self.text.setText(page.text)
        set_text_or_hide(self.task, with_native_shortcuts(page.task))
        self.previous.setEnabled(index > 0)
        self.next.setEnabled(index + 1 < len(lesson.pages))
        self.present(self._is_presenting)
        self.show()

    def present(self, is_presenting: bool) -> None:
        self._is_presenting = is_presenting
        self.text.setVisible(bool(self.text.text()) and not (is_presenting and self.task.text()))
        for button in (self.more, self.close_button):
            button.setVisible(not is_presenting)
