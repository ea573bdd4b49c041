"""The transport bar: restart, back, step, sweep, play, and which chain is on show."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QInputDialog, QMenu, QSizePolicy, QSpinBox, QToolBar, QWidget

from cogsim.engine.reopening import reopened
from cogsim.engine.setup import MOST_CHAINS
from cogsim.engine.storage.project import Entry, entry_of
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Bench, Workbench
from cogsim.ui.panels.parameter_form import Slider
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import label, menu_chip, new_action, show_number, tip

SPEEDS = (1, 2, 4, 8, 15, 30, 60, 125, 250, 500, 1000, 4000, 16000, None)  # decisions a second
Polygon = list[tuple[float, float]]


def bar(left: float) -> Polygon:
    return [(left, 3), (left + 2.5, 3), (left + 2.5, 13), (left, 13)]


def arrow(base: float, point: float) -> Polygon:
    return [(base, 3), (point, 8), (base, 13)]


ICONS: dict[str, list[Polygon]] = {
    "Restart": [bar(1), arrow(9.5, 3.5), arrow(15, 9)],
    "Back": [arrow(10, 2), bar(11)],
    "Step": [bar(2.5), arrow(6, 14)],
    "Sweep": [arrow(1, 7), arrow(6.5, 12.5), bar(12.5)],
    "Play": [[(3, 2), (14, 8), (3, 14)]],
    "Pause": [bar(4), bar(9.5)],
}


class Transport(QToolBar):
    moving = Signal()  # just before, so that what is being typed is taken in first
    moved = Signal()
    discarding = Signal(str)  # what is about to throw part of the run away

    def __init__(self, worker: Worker, theme: Theme, others: list[QAction]) -> None:
        super().__init__("Transport")
        self._worker, self._theme = worker, theme
        self._one_pass, self.playing = False, False
        self._speeds = {False: len(SPEEDS) - 1, True: 2}  # at full speed, a one-pass run would be over unseen
        self._before_drag: Entry | None = None
        self.setMovable(False)
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self.moves = {
            name: self._action(name, shortcut, help_text, do)
            for name, shortcut, help_text, do in (
                ("Restart", "Ctrl+R", "Start again with the present parameters", self.restart),
                ("Back", "Left", "Take back one decision", lambda: self._move(Bench.back)),
                ("Step", "Right", "Make one decision", lambda: self._move(lambda bench: bench.running.step())),
                (
                    "Sweep",
                    "Shift+Right",
                    "Finish this pass through the data",
                    lambda: self._move(lambda bench: bench.running.sweep()),
                ),
                ("Play", "Space", "Play or pause", lambda: self.play(not self.playing)),
            )
        }
        self._after_moves = self.addSeparator()
        self.speed, self._speed_text = Slider("Speed", len(SPEEDS) - 1), label()
        self.speed.setFixedWidth(90)
        self._speed_text.setFixedWidth(self.fontMetrics().horizontalAdvance("16,000 steps/s") + 12)
        self.seed = self._counter("Seed", 0, 2**31 - 1, "The same seed gives the same run. Changing it restarts.")
        self.shown = self._counter("Chain on show", 1, 1, "The chain that is drawn, and that Step and Back act on.")
        self.chains = self._counter("Number of chains", 1, MOST_CHAINS, "Independent chains. Changing it restarts.")
        for widget in (label("   speed "), self.speed, self._speed_text):
            self.addWidget(widget)
        sampling = (label("seed "), self.seed, label("   chain "), self.shown, label(" of "), self.chains)
        self._sampling = [self.addWidget(widget) for widget in sampling]
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self.addActions(others)
        self.speed.valueChanged.connect(self._set_speed)
        self.seed.valueChanged.connect(lambda seed: self.restart(seed=seed, follow=True))
        self.chains.valueChanged.connect(lambda chains: self.restart(chains=chains))
        self.shown.valueChanged.connect(
            lambda n: worker.submit(
                lambda work: work.bench.running.show_chain(min(n, len(work.bench.running.chains)) - 1)
            )
        )
        self.speed.setValue(self._speeds[False])
        theme.changed.connect(self._draw_icons)
        self._draw_icons()
        play = self.widgetForAction(self.moves["Play"])
        play.setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 44)

    def add_menu(self, text: str, help_text: str, menu: QMenu) -> None:
        button = menu_chip(text, help_text, menu)
        button.setProperty("role", "")
        self.insertWidget(self._after_moves, button)

    def play(self, playing: bool) -> None:
        if playing:
            self.moving.emit()
        self._show_playing(playing)
        self._worker.play(playing)
        if playing:
            self.moved.emit()

    def restart(self, follow: bool = False, **changes: Any) -> None:
        """With `follow`, a run that was finished is finished again."""
        self.moving.emit()
        self.discarding.emit("restart")
        self._worker.submit(lambda work: work.bench.restart(follow and work.bench.finished, **changes))
        self.moved.emit()

    def begin_drag(self) -> None:
        def remember(work: Workbench) -> None:
            self._before_drag = entry_of(work.bench.running.chains)
            work.bench.family.before_going_back(work.bench.running)

        self.play(False)
        self.discarding.emit("go back")
        self._worker.submit(remember)

    def ask_how_far_back(self, now: int, unit: str) -> None:
        """What the trace does for the mouse."""
        tick, given = QInputDialog.getInt(self, "Go back", f"Go back to the end of {unit}", now, 0, now)
        if given:
            self.begin_drag()
            self.drag_to(tick)

    def drag_to(self, tick: int) -> None:
        """Always from the run as it was when the drag began, so that dragging too far loses nothing."""

        def go(work: Workbench) -> None:
            if self._before_drag:
                run = reopened(self._before_drag)
                run.chains.go_back_to(tick)
                work.bench.run = run

        self._worker.submit(go, "drag")
        self.moved.emit()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        run = snapshot.run
        self._show_playing(snapshot.playing)
        self.moves["Back"].setEnabled(bool(run and not run.at_start))
        for name in ("Step", "Sweep"):
            self.moves[name].setEnabled(not (run.finished if run else snapshot.problem or snapshot.compiling))
        self.moves["Play"].setEnabled(snapshot.problem is None)
        if run and run.one_pass != self._one_pass:
            self._one_pass = run.one_pass
            self.speed.setValue(self._speeds[run.one_pass])
        for index, action in enumerate(self._sampling if run else ()):  # the first two are the seed's
            action.setVisible(bool(run and (run.random if index < 2 else not run.one_pass)))
        show_number(self.seed, snapshot.setup.seed)
        show_number(self.chains, snapshot.setup.chains)
        show_number(self.shown, run.shown + 1 if run else 1, most=run.chains if run else 1)

    def _move(self, move: Callable[[Bench], Any]) -> None:
        self.moving.emit()
        if self.playing:
            self.play(False)
        self._worker.submit(lambda work: move(work.bench))
        for name in ("Back", "Step", "Sweep"):  # until the next snapshot says, a quick second key must not be lost
            self.moves[name].setEnabled(True)
        self.moved.emit()

    def _action(self, name: str, shortcut: str, help_text: str, do: Callable[[], None]) -> QAction:
        self.addAction(action := new_action(self, name, shortcut, help_text))
        action.triggered.connect(lambda: do())
        return action

    def _counter(self, name: str, least: int, most: int, help_text: str) -> QSpinBox:
        counter = QSpinBox()
        counter.setRange(least, most)
        counter.setFixedWidth(72 if most > MOST_CHAINS else 48)
        counter.setKeyboardTracking(False)
        counter.setAccessibleName(name)
        counter.setToolTip(tip(help_text))
        counter.valueChanged.connect(counter.clearFocus)  # so that Space and the arrows drive the run again
        return counter

    def _set_speed(self, notch: int) -> None:
        self._speeds[self._one_pass], self._worker.speed = notch, SPEEDS[notch]
        self._speed_text.setText(f" {SPEEDS[notch]:,} step{'s' * bool(notch)}/s" if SPEEDS[notch] else " full")

    def _show_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self.moves["Play"].setText("Pause" if playing else "Play")
            self.moves["Play"].setIconText(self.moves["Play"].text())
            self._draw_icons()

    def _draw_icons(self) -> None:
        for action in self.moves.values():
            picture = QPixmap(64, 64)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(self._theme.colours["accent"]))
                for polygon in ICONS[action.text()]:
                    painter.drawPolygon([QPointF(4 * x, 4 * y) for x, y in polygon])
            action.setIcon(QIcon(picture))
