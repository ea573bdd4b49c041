"""Drawing points on any figure whose axes are columns of the data."""

import math
from dataclasses import replace
from itertools import cycle

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QActionGroup

from cogsim.data.table import Table
from cogsim.figures import probe
from cogsim.figures.short_names import shortened
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.views.canvas import Canvas

TOOLS = {
    "Add": ("Ctrl+1", "Click to add a point", "add a point"),
    "Spray": ("Ctrl+2", "Hold and move to spray a cloud of points", "spray points"),
    "Move": ("Ctrl+3", "Drag a point", "move a point"),
    "Erase": ("Ctrl+4", "Click or drag over points to remove them", "erase points"),
    "Curve": ("Ctrl+7", "Draw a function freehand. Points are sampled along it, with noise", "draw a curve"),
    "Range": ("Ctrl+8", "Drag to mark the training range, or click to clear it", "mark the training range"),
}
OF_FUNCTIONS = {"Curve": "Draw a curve", "Range": "Mark the training range"}
CURVE_SPACING, CURVE_NOISES = 0.03, (0.03, 0.08, 0.0)  # as shares of the axes
SPRAY_SPREAD, ERASER_RADIUS = 0.05, 14.0  # as a share of each axis, and in pixels
SPRAY_INTERVAL, FIRST_PUFF = 45, 4  # milliseconds a point, and points at a click


class PointTools(QActionGroup):
    """At most one is in hand. With none, the mouse pans and zooms."""

    range_marked = Signal(dict)  # parameters

    def __init__(self, stimuli: Stimuli, parent: QObject) -> None:
        super().__init__(parent)
        self.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self.by_name: dict[str, QAction] = {}
        for name, (shortcut, help_text, _) in TOOLS.items():
            action = self.by_name[name] = self.addAction(OF_FUNCTIONS.get(name, f"{name} points"))
            action.setIconText(name)
            action.setCheckable(True)
            action.setShortcut(shortcut)
            action.setToolTip(f"{help_text} ({shortcut})")
        self._stimuli, self._turn = stimuli, 0
        self.label = QAction("Next label for new points", parent)
        self.label.setShortcut("Ctrl+6")
        self.label.setToolTip("The category that new points get. Click for the next (Ctrl+6)")
        self.label.triggered.connect(lambda: self._show_label(1))
        stimuli.changed.connect(self._show_label)
        self._show_label()
        self._noises, self.noise = cycle(CURVE_NOISES), QAction("Next noise level for curves", parent)
        self.noise.setToolTip("The noise's standard deviation, as a share of the axis. Click for the next")
        self.noise.triggered.connect(self._next_noise)
        self.noise.setVisible(False)
        self.by_name["Curve"].toggled.connect(self.noise.setVisible)
        self._next_noise()

    def _next_noise(self) -> None:
        self.curve_noise = next(self._noises)
        self.noise.setIconText(f"±{self.curve_noise:.0%}")

    def suit_the_model(self) -> None:
        """A function is drawn as a curve, where other points are sprayed."""
        for name in ("Spray", *OF_FUNCTIONS):
            wanted, action = (name in OF_FUNCTIONS) == bool(self._stimuli.training_range), self.by_name[name]
            action.setChecked(action.isChecked() and wanted)
            action.setVisible(wanted)

    def labelling(self) -> tuple[int, float] | None:
        """The label column, and what new points get in it."""
        table = self._stimuli.table.labelled() if self._stimuli.kind == "categories" else self._stimuli.table
        if (index := table.label) is None:
            return None
        choices = [*(range(len(table.columns[index].levels)) or table.levels(index)), np.nan]
        return index, choices[self._turn % len(choices)]

    def _show_label(self, turns: int = 0) -> None:
        self._turn += turns
        labelling = self.labelling()
        self.label.setVisible(labelling is not None)
        if labelling:
            column = self._stimuli.table.columns[labelling[0]]
            text = shortened(column.text(labelling[1]), 7, column.levels)
            self.label.setIconText(f"as {text.replace('&', '&&') or '?'}")

    def put_down(self) -> None:
        for action in self.actions():
            action.setChecked(False)

    @property
    def in_hand(self) -> str:
        return next((name for name, action in self.by_name.items() if action.isChecked()), "")


class PointEditor(QObject):
    def __init__(self, canvas: Canvas, tools: PointTools, stimuli: Stimuli) -> None:
        super().__init__(canvas)
        self._canvas, self._tools, self._stimuli = canvas, tools, stimuli
        self._rng = np.random.default_rng(0)
        self._columns: list[int] = []
        self._pen = np.zeros(2)
        self._held: int | None = None
        self._sampled = 0.0  # the x at which a curve was last sampled, or a range began
        self._spraying = QTimer(self, interval=SPRAY_INTERVAL)
        self._spraying.timeout.connect(lambda: self._spray(1))
        canvas.pressed.connect(self._press)
        canvas.dragged.connect(self._drag)
        canvas.released.connect(self._release)
        for action in tools.actions():
            action.toggled.connect(self.refresh)

    def refresh(self) -> None:
        figure = self._canvas.figure
        if (grabbing := bool(self._tools.in_hand and figure and figure.canvas)) != self._canvas.grabbing:
            self._canvas.grabbing = grabbing
            self._canvas.setCursor(Qt.CursorShape.CrossCursor if grabbing else Qt.CursorShape.ArrowCursor)

    def _press(self, x: float, y: float) -> None:
        figure, tool = self._canvas.figure, self._tools.in_hand
        columns = [column for column in (figure and figure.canvas) or () if column is not None]
        self._columns = columns if max(columns, default=0) < len(self._stimuli.table.columns) else []
        self._pen, self._held = np.array([x, y]), None
        if not self._columns:
            return
        if tool == "Add":
            self._add(self._pen[None])
            self._held = len(self._stimuli.table) - 1
        elif tool == "Spray":
            self._spray(FIRST_PUFF)
            self._spraying.start()
        elif tool == "Curve":
            self._sampled = x
            self._sample(self._pen[None])
        elif tool == "Range":
            self._stimuli.make_undoable(TOOLS[tool][2])
            self._sampled = x
            self._mark_range(x)
        elif tool == "Move":
            self._held = next(iter(self._rows_near(probe.NEAR)), None)
        else:
            self._drag(x, y)

    def _drag(self, x: float, y: float) -> None:
        last, self._pen = self._pen, np.array([x, y])
        if self._tools.in_hand == "Curve" and self._columns:
            self._follow_curve(last)
        elif self._tools.in_hand == "Range":
            self._mark_range(x)
        elif self._held is not None:
            self._stimuli.preview(
                self._pinned().with_cells(self._held, self._columns, self._rounded(self._pen[None])[0])
            )
        elif self._tools.in_hand == "Erase" and self._columns and (rows := self._rows_near(ERASER_RADIUS)):
            self._stimuli.preview(self._pinned().without_rows(rows))

    def _release(self) -> None:
        self._spraying.stop()
        self._stimuli.commit(TOOLS.get(self._tools.in_hand, TOOLS["Add"])[2])

    def _follow_curve(self, last: np.ndarray) -> None:
        """At even steps of x, however fast the pen moves."""
        gap = self._pen[0] - self._sampled
        step = math.copysign(CURVE_SPACING * np.ptp(self._canvas.box.viewRange()[0]), gap)
        if len(along := self._sampled + step * np.arange(1, int(gap / step) + 1)):
            self._sampled, ends = along[-1], np.array(sorted([tuple(last), tuple(self._pen)]))
            self._sample(np.column_stack([along, np.interp(along, *ends.T)]))

    def _sample(self, places: np.ndarray) -> None:
        spread = self._tools.curve_noise * np.ptp(self._canvas.box.viewRange()[1])
        self._add(places + (0, spread) * self._rng.standard_normal(places.shape))

    def _mark_range(self, x: float) -> None:
        if (names := self._stimuli.training_range) and self._columns:
            ends = self._rounded(np.array([[self._sampled, 0], [x, 0]]))[:, 0].tolist()
            marked = abs(x - self._sampled) > probe.NEAR * self._canvas.pixel()[0]
            self._tools.range_marked.emit(dict(zip(names, sorted(ends) if marked else ["auto"] * 2, strict=True)))

    def _spray(self, count: int) -> None:
        spread = SPRAY_SPREAD * np.ptp(self._canvas.box.viewRange(), axis=1)
        self._add(self._pen + spread * self._rng.standard_normal((count, 2)))

    def _add(self, places: np.ndarray) -> None:
        rows = np.full((len(places), len(self._stimuli.table.columns)), np.nan)
        rows[:, self._columns] = self._rounded(places)
        if labelling := self._tools.labelling():
            rows[:, labelling[0]] = labelling[1]
        self._stimuli.preview(self._pinned().with_new_rows(rows))

    def _rounded(self, places: np.ndarray) -> np.ndarray:
        """To the digits that a pixel can tell, so that the table of cells stays readable."""
        digits = [-math.floor(math.log10(size)) for size in self._canvas.pixel()]
        return np.column_stack([places[:, axis].round(digits[axis]) for axis in range(len(self._columns))])

    def _rows_near(self, radius: float) -> list[int]:
        """Nearest first. From the table, not the figure, which may not have caught up with the last erasure."""
        axes = len(self._columns)
        gaps = (self._stimuli.table.values[:, self._columns] - self._pen[:axes]) / self._canvas.pixel()[:axes]
        distances = np.linalg.norm(gaps, axis=1)
        return [row for row in np.argsort(distances).tolist() if distances[row] <= radius]

    def _pinned(self) -> Table:
        """The table, remembering the axes as they are, so that they stay put after the stroke."""
        table = self._stimuli.table
        for column, (low, high) in zip(self._columns, self._canvas.box.viewRange(), strict=False):
            table = table.with_column(column, replace(table.columns[column], span=(float(low), float(high))))
        return table
