"""Telling the user things: a banner for messages, and a status bar for notes and for work under way."""

from time import perf_counter

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar

from cogsim.ui.snapshot import COMPILING, Snapshot
from cogsim.ui.widgets import OneLine, chip, label, restyle, row, tip
from cogsim.ui.worker import Worker

PATIENCE = 0.5  # seconds before work shows its progress
NEWS_MILLISECONDS = 8000


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text = label(wrap=True)
        layout = row(self.text, chip("Dismiss", "Hide this message", self.hide), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, message: str, problem: bool = True) -> None:
        restyle(self, "role", "alarm" if problem else "notice")
        self.text.setText(message)
        self.show()


class Status(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker, self._compiling = worker, False
        self.notes, self.task, self.bar = OneLine("muted"), label(), QProgressBar()
        self.cancel = chip("Cancel", "Stop this work (Esc)", worker.cancel)
        self.cancel.setShortcut("Esc")
        self.bar.setFixedSize(140, 12)
        self.bar.setTextVisible(False)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 6, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 5)
        self.addWidget(self.notes, 1)
        for widget in (self.task, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_work)
        self._timer.start()
        self._show_work()

    def announce(self, news: str) -> None:
        self.showMessage(news, NEWS_MILLISECONDS)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._compiling = snapshot.compiling
        notes = "  ".join(reversed(snapshot.run.notes)) if snapshot.run else ""  # warnings come last, and matter most
        self.notes.setText(notes)
        self.notes.setToolTip(tip(notes) if notes else "")

    def _show_work(self) -> None:
        since, (task, done, total) = self._worker.busy_since, self._worker.task
        busy = since is not None and perf_counter() - since > PATIENCE
        self.task.setText(f"{task or 'Working'}…" if busy else COMPILING)
        self.bar.setRange(0, total if busy else 0)
        self.bar.setValue(done)
        self.task.setVisible(busy or self._compiling)
        self.bar.setVisible(busy or self._compiling)
        self.cancel.setVisible(busy)
