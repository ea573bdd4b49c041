"""The toolbar that moves the run, like a media player's controls."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QInputDialog, QMenu, QSizePolicy, QSpinBox, QToolBar, QWidget

from cogsim.engine.reporting.timeline import Timeline
from cogsim.engine.run import Run
from cogsim.engine.setup import MAX_CHAINS
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace
from cogsim.ui.panels.parameter_form import Slider
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import label, menu_button, show_number, tooltip

SPEEDS = (1, 2, 4, 8, 15, 30, 60, 125, 250, 500, 1000, 4000, 16000, None)  # decisions a second; None is full
NO_CHAINS = "This algorithm makes one pass through the data, so it has no Markov chains to settle"
Polygon = list[tuple[float, float]]


def bar_shape(left: float) -> Polygon:
    """Return the corners of an upright bar for an icon, given the x coordinate of its left edge."""
    return [(left, 3), (left + 2.5, 3), (left + 2.5, 13), (left, 13)]


def arrow_shape(base: float, point: float) -> Polygon:
    """Return the corners of a sideways triangle for an icon, given the x coordinates of its base and its point."""
    return [(base, 3), (point, 8), (base, 13)]


# The shapes of each button's icon, on a grid of 16 × 16 units.
ICONS: dict[str, list[Polygon]] = {
    "Restart": [bar_shape(1), arrow_shape(9.5, 3.5), arrow_shape(15, 9)],
    "Back": [arrow_shape(10, 2), bar_shape(11)],
    "Step": [bar_shape(2.5), arrow_shape(6, 14)],
    "Next change": [arrow_shape(1, 8), [(12, 4), (15.5, 8), (12, 12), (8.5, 8)]],
    "Sweep": [arrow_shape(1, 7), arrow_shape(6.5, 12.5), bar_shape(12.5)],
    "Play": [[(3, 2), (14, 8), (3, 14)]],
    "Pause": [bar_shape(4), bar_shape(9.5)],
}


class Transport(QToolBar):
    """The toolbar with Restart, Back, Step, Sweep, Play and Settle, and controls for the speed, seed and chains.

    `actions` are the window's actions, by their names in the table of actions. `moves` holds the six that move the
    run.
    """

    moving = Signal()  # the run is about to move, so editors must first commit what is being typed
    moved = Signal()  # a command that moves the run has been sent to the worker
    discarding = Signal(str)  # describes a command that is about to discard part of the run, for undo
    stepped_past_end = Signal()  # the user asked a run that has ended to go on

    def __init__(self, worker: Worker, theme: Theme, actions: Mapping[str, QAction]) -> None:
        super().__init__("Transport")
        self._worker = worker
        self._theme = theme
        self._one_pass = False
        self._is_search = False
        self.playing = False
        # The slider's notch is kept separately for one-pass runs, which at full speed would end too soon to watch.
        self._speeds = {False: len(SPEEDS) - 1, True: 2}
        self.setMovable(False)
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self.moves = {
            name: actions[name.lower()] for name in ("Restart", "Back", "Step", "Next change", "Sweep", "Play")
        }
        self.addActions(list(self.moves.values()))
        self.settle = actions["settle"]
        self.addAction(self.settle)
        self._after_moves = self.addSeparator()
        self.speed = Slider("Speed", len(SPEEDS) - 1)
        self._speed_text = label()
        self.speed.setToolTip(tooltip("How many steps Play makes in a second"))
        self.speed.setFixedWidth(76)
        self._speed_text.setFixedWidth(self.fontMetrics().horizontalAdvance("16,000/s") + 14)
        self._speed_text.setIndent(4)
        self.seed = self._spin_box("Seed", 0, 2**31 - 1, "The same seed gives the same run. Changing it restarts.")
        self.shown = self._spin_box(
            "Chain on show", 1, 1, "Several copies of the sampler, called chains, run side by side. This one is drawn."
        )
        self.chains = self._spin_box(
            "Number of chains", 1, MAX_CHAINS, "How many chains run. Changing it restarts the run."
        )
        for widget in (label("   speed  "), self.speed, self._speed_text):
            self.addWidget(widget)
        self._seed_controls = [self.addWidget(widget) for widget in (label("seed  "), self.seed)]
        chain_widgets = (label("    chain  "), self.shown, label("  of  "), self.chains)
        self._chain_controls = [self.addWidget(widget) for widget in chain_widgets]
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
        self.addActions([actions[name] for name in ("studies", "present", "export figure")])
        self.speed.valueChanged.connect(self._set_speed)
        self.seed.valueChanged.connect(lambda seed: self.restart(seed=seed, follow=True))
        self.chains.valueChanged.connect(lambda chains: self.restart(chains=chains))
        self.shown.valueChanged.connect(self._show_chain)
        self.speed.setValue(self._speeds[False])
        theme.changed.connect(self._draw_icons)
        self._draw_icons()
        play = self.widgetForAction(self.moves["Play"])
        play.setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 44)

    def add_menu(self, text: str, menu: QMenu) -> None:
        """Add a button that opens `menu`, just after the buttons that move the run."""
        button = menu_button(text, menu.menuAction().toolTip(), menu)
        button.setProperty("role", "")
        self.insertWidget(self._after_moves, button)

    def play(self, playing: bool, until_settled: bool = False) -> None:
        """Start playing the run if `playing` is true, and otherwise pause it. It may stop by itself once settled."""
        if playing:
            self.moving.emit()
        self._show_playing(playing)
        self._worker.play(playing, until_settled)
        if playing:
            self.moved.emit()

    def step(self) -> None:
        """Pause, and advance the run by one decision of its algorithm, such as one item's assignment to a cluster."""
        self._go_forward(Run.step)

    def back(self) -> None:
        """Pause, and undo the algorithm's last decision, such as one item's assignment to a cluster."""
        self._move(Workspace.back)

    def sweep(self) -> None:
        """Pause, and finish the current pass through the data. A search is played, so that it can be watched."""
        if self._is_search:
            self.play(True, until_settled=True)  # which is at full speed, and to the end
        else:
            self._go_forward(Run.sweep)

    def _go_forward(self, move: Callable[[Run], object]) -> None:
        """Have the worker apply `move` to the run or, if the run has ended, emit `stepped_past_end`."""

        def move_unless_ended(workspace: Workspace) -> bool:
            has_ended = workspace.active_run.finished
            if not has_ended:
                workspace.go_forward(move)
            return has_ended

        self._move(move_unless_ended, lambda has_ended: self.stepped_past_end.emit() if has_ended else None)

    def change_speed(self, notches: int) -> None:
        """Move the speed slider by this many notches. A negative number slows the run down."""
        self.speed.setValue(self.speed.value() + notches)

    def restart(self, follow: bool = False, **changes: Any) -> None:
        """Restart the run, with `changes` made to the fields of its setup, such as the seed.

        With `follow`, a one-pass run that had finished is taken to its end again.
        """
        self.moving.emit()
        self.discarding.emit("restart")
        self._worker.submit(lambda work: work.workspace.restart(follow and work.workspace.finished, **changes))
        self.moved.emit()

    def ask_where_to_go(self, timeline: Timeline) -> None:
        """Ask for a sweep or observation that the run has been to, and go there, as a click on the trace would."""
        question = f"Go to the end of {timeline.unit}"
        position, accepted = QInputDialog.getInt(self, "Go to", question, timeline.now, 0, timeline.furthest)
        if accepted:
            self.go_to(position)

    def go_to(self, position: int) -> None:
        """Pause, and take the run back to this sweep or observation, or forward to one that it has been to before."""
        if self.playing:
            self.play(False)
        self._worker.submit(lambda work: work.workspace.go_to(position), "go to")
        self.moved.emit()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        run = snapshot.run
        self._show_playing(snapshot.playing)
        self.moves["Back"].setEnabled(bool(run and not run.at_start))
        can_advance = bool(run) or not (snapshot.problem or snapshot.compiling)
        self._is_search = bool(run and run.is_search and not run.finished)
        for name in ("Step", "Next change", "Sweep"):
            self.moves[name].setEnabled(can_advance)
        self.moves["Play"].setEnabled(snapshot.problem is None)
        self.settle.setEnabled(snapshot.problem is None and not (run and run.one_pass))
        self.widgetForAction(self.settle).setToolTip(
            tooltip(NO_CHAINS) if run and run.one_pass else self.settle.toolTip()
        )
        if run and run.one_pass != self._one_pass:
            self._one_pass = run.one_pass
            self.speed.setValue(self._speeds[run.one_pass])
        if run:
            for control in self._seed_controls:
                control.setVisible(run.random)
            for control in self._chain_controls:
                control.setVisible(not run.one_pass)
        show_number(self.seed, snapshot.setup.seed)
        show_number(self.chains, snapshot.setup.chains)
        show_number(self.shown, run.shown + 1 if run else 1, maximum=run.chains if run else 1)

    def _move(self, move: Callable[[Workspace], object], done: Callable[[Any], None] | None = None) -> None:
        """Pause if playing, have the worker apply `move` to the current workspace, and call `done` with its result."""
        self.moving.emit()
        if self.playing:
            self.play(False)
        self._worker.submit(lambda work: move(work.workspace), done=done)
        self.moves["Back"].setEnabled(True)  # without waiting for a snapshot, so that a quick second key is not lost
        self.moved.emit()

    def _spin_box(self, name: str, minimum: int, maximum: int, help_text: str) -> QSpinBox:
        """Return a spin box for a whole number. `name` is its name for screen readers."""
        counter = QSpinBox()
        counter.setRange(minimum, maximum)
        counter.setFixedWidth(62 if maximum > MAX_CHAINS else 48)
        counter.setKeyboardTracking(False)
        counter.setAccessibleName(name)
        counter.setToolTip(tooltip(help_text))
        counter.valueChanged.connect(counter.clearFocus)  # so that Space and the arrows drive the run again
        return counter

    def _show_chain(self, number: int) -> None:
        """Choose the chain that is drawn and stepped. The user counts chains from 1."""

        def show(work: Workbench) -> None:
            run = work.workspace.active_run
            run.show_chain(min(number, len(run.chains)) - 1)

        self._worker.submit(show)

    def _set_speed(self, notch: int) -> None:
        speed = SPEEDS[notch]
        self._speeds[self._one_pass] = notch
        self._worker.speed = speed
        if speed is None:
            self._speed_text.setText(" full")
        else:
            self._speed_text.setText(f" {speed:,}/s")

    def _show_playing(self, playing: bool) -> None:
        """Make the Play button show Pause while the run is playing, and Play otherwise."""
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
