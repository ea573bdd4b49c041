"""The editor for stimuli that are typed: coin flips, numbers, running text, or a conditioning design in shorthand."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QWidget

from cogsim.data.domains.notations import NOTATIONS, Notation
from cogsim.data.io.formats import running_text
from cogsim.data.origin import CLIPBOARD, MADE_IN_COGSIM
from cogsim.data.table import Table
from cogsim.engine.protocol import TEXT_STIMULI
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.editors.wrapping_row import WrappingRow
from cogsim.ui.widgets import column, label, set_text_or_hide, signals_blocked

PAUSE_MILLISECONDS = 500  # how long typing must pause before the text is applied
NOT_WRITABLE_AS_TEXT = "These stimuli cannot be written this way; see Edit cells. Typing here replaces them."


class StimulusTextBox(QPlainTextEdit):
    """The box in which stimuli are typed. When it loses the focus, its text is applied without waiting for a pause."""

    def __init__(self, pause: QTimer) -> None:
        super().__init__()
        self._pause_timer = pause
        self.origin = MADE_IN_COGSIM  # where the text came from, which decides whether it is private
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)

    def insertFromMimeData(self, source: QMimeData) -> None:
        """Paste text, and record the clipboard as the stimuli's source, which makes them count as private data.

        If they count as private already, their recorded source is kept.
        """
        if not self.origin.is_private:
            self.origin = CLIPBOARD
        super().insertFromMimeData(source)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clearFocus()  # so that Space and the arrow keys control the run again
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.apply_pending_text()

    def apply_pending_text(self) -> None:
        """Apply at once any text that is still waiting for a pause in typing."""
        if self._pause_timer.isActive():
            self._pause_timer.timeout.emit()


class TypedEditor(QWidget):
    """An editor that shows the stimuli as text in the notation of their kind, and parses what the user types."""

    def __init__(self, kind: str, stimuli: StimulusDocument) -> None:
        super().__init__()
        self._kind = kind
        self._stimuli = stimuli
        self._notation: Notation = NOTATIONS[kind]
        self._shown_table: Table | None = None
        self._pause_timer = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self.text_box = StimulusTextBox(self._pause_timer)
        self.problem = label(role="problem", wrap=True)
        self.text_box.setAccessibleName(self._notation.title)
        self.buttons = {text: QPushButton(text) for text in self._notation.buttons}
        for text, button in self.buttons.items():
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._append, self._notation.buttons[text]))
        self.setLayout(column(self.text_box, self.problem, WrappingRow(*self.buttons.values())))
        self.setFocusProxy(self.text_box)
        self.text_box.textChanged.connect(self._pause_timer.start)
        self._pause_timer.timeout.connect(self._apply_text)
        stimuli.changed.connect(self._show_stimuli)
        stimuli.pending_text_wanted.connect(self.text_box.apply_pending_text)
        self._show_stimuli()

    @staticmethod
    def suits(kind: str, setup: Setup) -> bool:
        """Return whether the setup's stimuli are of this kind and, if they are texts, are plain running text."""
        return setup.kind == kind and (kind not in TEXT_STIMULI or running_text.is_plain(setup.data))

    def _show_stimuli(self) -> None:
        """Write the stimuli into the text box, unless they are the ones that it already shows."""
        table = self._stimuli.table
        if table is not self._shown_table and self._stimuli.kind == self._kind:
            self._pause_timer.stop()
            self._shown_table = table
            text = self._notation.write(table)
            with signals_blocked(self.text_box):
                self.text_box.setPlainText(text or "")
            self.text_box.origin = table.origin if text else MADE_IN_COGSIM
            self.text_box.setPlaceholderText(NOT_WRITABLE_AS_TEXT if text is None else self._notation.sample)
            self.problem.hide()

    def _append(self, word: str) -> None:
        self.text_box.setPlainText(f"{self.text_box.toPlainText()} {word}".strip())
        self._apply_text()

    def _apply_text(self) -> None:
        """Parse the text and commit it as the new stimuli if they differ, or show why it cannot be parsed."""
        self._pause_timer.stop()
        if self._stimuli.kind != self._kind:
            return
        try:
            table = replace(self._notation.parse(self.text_box.toPlainText()), origin=self.text_box.origin)
        except InputError as error:
            set_text_or_hide(self.problem, str(error))
        else:
            self.problem.hide()
            old = self._stimuli.table
            if table.columns != old.columns or not np.array_equal(table.values, old.values, equal_nan=True):
                self._shown_table = table
                self._stimuli.commit("typing", table)
