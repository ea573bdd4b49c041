"""Telling the user things: a banner for messages, and a status bar for notes and for work under way."""

from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QToolButton

from cogsim.errors import InputError
from cogsim.session.faults import Fault
from cogsim.session.snapshot import COMPILING, Snapshot
from cogsim.ui.shell.keys import natively
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import OneLine, chip, copy_text, label, restyle, row, tip

PATIENCE = 0.5  # seconds before work shows its progress
NEWS_MILLISECONDS = 8000


class Banner(QFrame):
    """A problem, or news, with buttons for what can be done about it."""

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
        restyle(self, "role", "alarm" if isinstance(message, InputError) else "notice")
        self.text.setText(natively(str(message)))
        offered: dict[str, Callable[[], object]] = {**(actions or {})}
        if isinstance(message, Fault):
            offered["Copy details"] = partial(copy_text, message.details)
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {text: chip(text, "", do) for text, do in {**offered, close: self.hide}.items()}
        for button in self.buttons.values():
            self._row.addWidget(button)
            button.show()
        self.show()


class Status(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker, self._compiling = worker, False
        self.notes, self.task, self.bar = OneLine("muted"), label(), QProgressBar()
        self.cancel = chip("Cancel", "Stop this work (Esc)", worker.cancel)
        self.cancel.setShortcut("Esc")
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
        self._timer.timeout.connect(self._show_work)
        self._timer.start()
        self._show_work()

    @property
    def busy(self) -> bool:
        """With work that is slow enough to show."""
        since = self._worker.busy_since
        return since is not None and perf_counter() - since > PATIENCE

    def announce(self, news: str) -> None:
        self.showMessage(natively(news), NEWS_MILLISECONDS)

    def _make_room_for_news(self, news: str) -> None:
        """Qt hides the notes itself only while the window is showing this bar, and the two would then overlap."""
        self.notes.setVisible(not news)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._compiling = snapshot.compiling
        notes = "  ".join(reversed(snapshot.run.notes)) if snapshot.run else ""  # warnings come last, and matter most
        if notes != self.notes.text():
            self.notes.setText(notes)
            self.notes.setToolTip(tip(notes) if notes else "")

    def _show_work(self) -> None:
        busy, (task, done, total) = self.busy, self._worker.task
        self.task.setText(f"{task or 'Working'}…" if busy else COMPILING)
        self.bar.setRange(0, total if busy else 0)
        self.bar.setValue(done)
        self.task.setVisible(busy or self._compiling)
        self.bar.setVisible(busy or self._compiling)
        self.cancel.setVisible(busy)
