"""The banner that shows messages, and the status bar that shows notes on the run and the progress of slow work."""

from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QToolButton

from cogsim.compiled.runtime.compiler_process import COMPILING, is_compiling
from cogsim.errors import InputError
from cogsim.session.faults import InternalError
from cogsim.session.snapshot import Snapshot
from cogsim.ui.shell.keys import with_native_shortcuts
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import ElidedLabel, copy_text, label, restyle, row, set_text_or_hide, small_button, tooltip

PROGRESS_DELAY = 0.5  # seconds that work must have taken before a progress bar appears
NEWS_MILLISECONDS = 8000  # how long a message stays in the status bar


class Banner(QFrame):
    """A strip that shows a problem or a piece of news, with buttons for what can be done about it."""

    def __init__(self) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: dict[str, QToolButton] = {}
        self._row = row(self.text, margin=6)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self.hide()

    def tell(
        self, message: str | InputError, actions: Mapping[str, Callable[[], None]] | None = None, close: str = "Dismiss"
    ) -> None:
        """Show a message, styled as an alarm if it is an error.

        `actions` maps the text of each button to the function that it calls. `close` is the text of a last button,
        which hides the banner.
        """
        restyle(self, "role", "alarm" if isinstance(message, InputError) else "notice")
        self.text.setText(with_native_shortcuts(str(message)))
        offered: dict[str, Callable[[], object]] = {**(actions or {})}
        if isinstance(message, InternalError):
            offered["Copy details"] = partial(copy_text, message.details)
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {text: small_button(text, "", do) for text, do in {**offered, close: self.hide}.items()}
        for button in self.buttons.values():
            self._row.addWidget(button)
            button.show()
        self.show()


class StatusBar(QStatusBar):
    """The status bar. It shows notes and warnings on the run, brief announcements, and a progress bar with `cancel`."""

    def __init__(self, worker: Worker, cancel: QAction) -> None:
        super().__init__()
        self._worker = worker
        self.notes = ElidedLabel("muted")
        self._notes_are_wanted = True
        self.task = label()
        self.bar = QProgressBar()
        self.cancel = small_button(cancel.iconText(), cancel.toolTip(), cancel.trigger)
        self.cancel.setShortcut(cancel.shortcut())  # the key works only while the button is visible
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedSize(140, 12)
        self.bar.setTextVisible(False)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 6, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 5)
        self.addWidget(self.notes, 1)
        for widget in (self.task, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self.messageChanged.connect(self._make_room_for_news)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)
        self._timer.start()
        self._show_progress()

    @property
    def busy(self) -> bool:
        """Whether the worker has been on its current task long enough for its progress to be shown."""
        since = self._worker.busy_since
        return since is not None and perf_counter() - since > PROGRESS_DELAY

    def announce(self, news: str) -> None:
        """Show a message for a few seconds, in place of the status bar's notes and warnings about the run."""
        self.showMessage(with_native_shortcuts(news), NEWS_MILLISECONDS)

    def show_notes(self, wanted: bool) -> None:
        """Show or hide the notes and warnings about the run. The start page has no run, so it hides them."""
        self._notes_are_wanted = wanted
        self._make_room_for_news(self.currentMessage())

    def _make_room_for_news(self, news: str) -> None:
        """Hide the notes and warnings about the run while an announcement is showing.

        Qt does that by itself only if the status bar is visible at that moment, so the two texts could otherwise
        overlap.
        """
        self.notes.setVisible(self._notes_are_wanted and not news)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        # The run lists its warnings last. They matter most, so the order is reversed in case the line is cut short.
        notes = "  ".join(reversed(snapshot.run.notes)) if snapshot.run else ""
        if notes != self.notes.text():
            self.notes.setText(notes)
            self.notes.setToolTip(tooltip(notes) if notes else "")

    def _show_progress(self) -> None:
        """Show the progress bar while the worker is busy, a run is settling or a model is compiling."""
        busy = self.busy
        if budget_used := self._worker.budget_used:
            done, total = budget_used
            text = f"Settling, in at most {total:,} sweeps…"
        elif busy:
            task, done, total = self._worker.task
            text = f"{task or 'Working'}…"
        else:
            text, done, total = f"{COMPILING}. It runs slowly until then." if is_compiling() else "", 0, 0
        set_text_or_hide(self.task, text)
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.bar.setVisible(bool(text))
        self.cancel.setVisible(busy)
