"""Tools for drawing, moving and erasing points on any figure whose axes are columns of the data."""

import math
from dataclasses import replace
from itertools import cycle

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QActionGroup

from cogsim.data.table import Table
from cogsim.figures import hit_testing
from cogsim.figures.short_names import shortened
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.views.canvas import Canvas

TOOLS = {  # each tool's shortcut, its tooltip, and the description of its undo step
    "Add": ("Ctrl+1", "Click to add a point", "add a point"),
    "Spray": ("Ctrl+2", "Hold and move to spray a cloud of points", "spray points"),
    "Move": ("Ctrl+3", "Drag a point", "move a point"),
    "Erase": ("Ctrl+4", "Click or drag over points to remove them", "erase points"),
    "Curve": ("Ctrl+7", "Draw a function freehand. Points are sampled along it, with noise", "draw a curve"),
    "Range": ("Ctrl+8", "Drag to mark the training range, or click to clear it", "mark the training range"),
}
NEXT_LABEL_KEY = "Ctrl+6"
DRAWING_KEYS = (*(key for key, _help, _undo_text in TOOLS.values()), NEXT_LABEL_KEY)
# The menu text of the tools that only models of function learning have.
FUNCTION_TOOLS = {"Curve": "Draw a curve", "Range": "Mark the training range"}
CURVE_SPACING = 0.03  # the distance between a curve's points, as a fraction of the x axis
CURVE_NOISES = (0.03, 0.08, 0.0)  # the standard deviations on offer, as fractions of the y axis
SPRAY_SPREAD = 0.05  # the spray's standard deviation, as a fraction of each axis
SPRAY_INTERVAL = 45  # milliseconds between sprayed points
FIRST_SPRAY_COUNT = 4  # how many points are sprayed as soon as the button is pressed
ERASER_RADIUS = 14.0  # pixels


class PointTools(QActionGroup):
    """The actions that choose a tool for drawing points. At most one is active; with none, the mouse pans and zooms."""

    range_marked = Signal(dict)  # new values for the two parameters that bound the training range

    def __init__(self, stimuli: StimulusDocument, parent: QObject) -> None:
        super().__init__(parent)
        self.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
        self.by_name: dict[str, QAction] = {}
        for name, (shortcut, help_text, _) in TOOLS.items():
            action = self.by_name[name] = self.addAction(FUNCTION_TOOLS.get(name, f"{name} points"))
            action.setIconText(name)
            action.setCheckable(True)
            action.setShortcut(shortcut)
            action.setToolTip(f"{help_text} ({shortcut})")
        self._stimuli = stimuli
        self._label_index = 0
        self.label = QAction("Next label for new points", parent)
        self.label.setShortcut(NEXT_LABEL_KEY)
        self.label.setToolTip(f"The category that new points get. Click for the next ({NEXT_LABEL_KEY})")
        self.label.triggered.connect(lambda: self._show_label(1))
        stimuli.changed.connect(self._show_label)
        self._show_label()
        self._noises = cycle(CURVE_NOISES)
        self.noise = QAction("Next noise level for curves", parent)
        self.noise.setToolTip("The noise's standard deviation, as a share of the axis. Click for the next")
        self.noise.triggered.connect(self._next_noise)
        self.noise.setVisible(False)
        self.by_name["Curve"].toggled.connect(self.noise.setVisible)
        self._next_noise()

    def _next_noise(self) -> None:
        self.curve_noise = next(self._noises)
        self.noise.setIconText(f"±{self.curve_noise:.0%}")

    def show_tools_for_model(self) -> None:
        """Offer the Curve and Range tools for a model of function learning, and the Spray tool for any other."""
        for name in ("Spray", *FUNCTION_TOOLS):
            action = self.by_name[name]
            wanted = (name in FUNCTION_TOOLS) == bool(self._stimuli.training_range)
            action.setChecked(action.isChecked() and wanted)
            action.setVisible(wanted)

    def label_for_new_points(self) -> tuple[int, float] | None:
        """Return the label column's index and the value that new points get in it, or None if there are no labels."""
        table = self._stimuli.table.with_inferred_label() if self._stimuli.kind == "categories" else self._stimuli.table
        if (index := table.label) is None:
            return None
        choices = [*(range(len(table.columns[index].levels)) or table.levels(index)), np.nan]
        return index, choices[self._label_index % len(choices)]

    def _show_label(self, steps: int = 0) -> None:
        """Move on by `steps` in the list of category labels, and show on the button which one new points will get."""
        self._label_index += steps
        labelling = self.label_for_new_points()
        self.label.setVisible(labelling is not None)
        if labelling:
            column = self._stimuli.table.columns[labelling[0]]
            text = shortened(column.text(labelling[1]), 7, column.levels)
            self.label.setIconText(f"as {text.replace('&', '&&') or '?'}")

    def deselect(self) -> None:
        """Turn every tool off, so that the mouse pans and zooms again."""
        for action in self.actions():
            action.setChecked(False)

    @property
    def active_tool(self) -> str:
        """The name of the active tool, or "" if there is none."""
        return next((name for name, action in self.by_name.items() if action.isChecked()), "")


class PointEditor(QObject):
    """Turns mouse strokes on one canvas into edits of the stimuli, according to the active point tool."""

    def __init__(self, canvas: Canvas, tools: PointTools, stimuli: StimulusDocument) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._tools = tools
        self._stimuli = stimuli
        self._rng = np.random.default_rng(0)
        self._columns: list[int] = []  # the data's columns that are on the figure's axes
        self._pointer = np.zeros(2)  # where the mouse is, in the figure's units
        self._dragged_row: int | None = None  # the row of the point that is being dragged
        self._anchor_x = 0.0  # the x at which a curve was last sampled, or a range began
        self._spray_timer = QTimer(self, interval=SPRAY_INTERVAL)
        self._spray_timer.timeout.connect(lambda: self._spray(1))
        canvas.pressed.connect(self._press)
        canvas.dragged.connect(self._drag)
        canvas.released.connect(self._release)
        for action in tools.actions():
            action.toggled.connect(self.refresh)

    def refresh(self) -> None:
        """Keep the canvas in drawing mode just while a tool is active and its figure can be drawn on."""
        figure = self._canvas.figure
        can_draw = bool(self._tools.active_tool and figure and figure.canvas)
        if can_draw != self._canvas.drawing_mode:
            self._canvas.drawing_mode = can_draw
            self._canvas.setCursor(Qt.CursorShape.CrossCursor if can_draw else Qt.CursorShape.ArrowCursor)

    def _press(self, x: float, y: float) -> None:
        """Begin a stroke with the active tool at this point of the figure."""
        figure = self._canvas.figure
        tool = self._tools.active_tool
        columns = []
        if figure and figure.canvas:
            columns = [column for column in figure.canvas if column is not None]
        self._columns = columns if max(columns, default=0) < len(self._stimuli.table.columns) else []
        self._pointer = np.array([x, y])
        self._dragged_row = None
        if not self._columns:
            return
        if tool == "Add":
            self._add(self._pointer[None])
            self._dragged_row = len(self._stimuli.table) - 1
        elif tool == "Spray":
            self._spray(FIRST_SPRAY_COUNT)
            self._spray_timer.start()
        elif tool == "Curve":
            self._anchor_x = x
            self._add_with_noise(self._pointer[None])
        elif tool == "Range":
            self._stimuli.make_undoable(TOOLS[tool][2])
            self._anchor_x = x
            self._mark_range(x)
        elif tool == "Move":
            self._dragged_row = next(iter(self._rows_near(hit_testing.HOVER_RADIUS)), None)
        else:
            self._drag(x, y)

    def _drag(self, x: float, y: float) -> None:
        """Continue the stroke to this point of the figure."""
        last = self._pointer
        self._pointer = np.array([x, y])
        if self._tools.active_tool == "Curve" and self._columns:
            self._follow_curve(last)
        elif self._tools.active_tool == "Range":
            self._mark_range(x)
        elif self._dragged_row is not None:
            self._stimuli.preview(
                self._table_with_fixed_axes().with_cells(
                    self._dragged_row, self._columns, self._rounded(self._pointer[None])[0]
                )
            )
        elif self._tools.active_tool == "Erase" and self._columns and (rows := self._rows_near(ERASER_RADIUS)):
            self._stimuli.preview(self._table_with_fixed_axes().without_rows(rows))

    def _release(self) -> None:
        self._spray_timer.stop()
        _, _, description = TOOLS.get(self._tools.active_tool, TOOLS["Add"])
        self._stimuli.commit(description)

    def _follow_curve(self, last: np.ndarray) -> None:
        """Add points on the line from `last` to the mouse, at even steps of x however fast the mouse moves."""
        distance = self._pointer[0] - self._anchor_x
        step = math.copysign(CURVE_SPACING * np.ptp(self._canvas.view_box.viewRange()[0]), distance)
        xs = self._anchor_x + step * np.arange(1, int(distance / step) + 1)
        if len(xs):
            self._anchor_x = xs[-1]
            ends = np.array(sorted([tuple(last), tuple(self._pointer)]))
            self._add_with_noise(np.column_stack([xs, np.interp(xs, *ends.T)]))

    def _add_with_noise(self, points: np.ndarray) -> None:
        """Add these points to the stimuli, with Gaussian noise added to y."""
        spread = self._tools.curve_noise * np.ptp(self._canvas.view_box.viewRange()[1])
        self._add(points + (0, spread) * self._rng.standard_normal(points.shape))

    def _mark_range(self, x: float) -> None:
        """Set the range of x that the model is trained on, from where the drag began to `x`. A click resets it to
        'auto'.
        """
        if (names := self._stimuli.training_range) and self._columns:
            ends = self._rounded(np.array([[self._anchor_x, 0], [x, 0]]))[:, 0].tolist()
            marked = abs(x - self._anchor_x) > hit_testing.HOVER_RADIUS * self._canvas.pixel_size()[0]
            self._tools.range_marked.emit(dict(zip(names, sorted(ends) if marked else ["auto"] * 2, strict=True)))

    def _spray(self, count: int) -> None:
        """Add `count` points, drawn from a Gaussian that is centred on the mouse."""
        spread = SPRAY_SPREAD * np.ptp(self._canvas.view_box.viewRange(), axis=1)
        self._add(self._pointer + spread * self._rng.standard_normal((count, 2)))

    def _add(self, points: np.ndarray) -> None:
        """Add a row to the stimuli for each point, with the current label. Its other cells are missing."""
        rows = np.full((len(points), len(self._stimuli.table.columns)), np.nan)
        rows[:, self._columns] = self._rounded(points)
        if labelling := self._tools.label_for_new_points():
            rows[:, labelling[0]] = labelling[1]
        self._stimuli.preview(self._table_with_fixed_axes().with_new_rows(rows))

    def _rounded(self, points: np.ndarray) -> np.ndarray:
        """Return the points rounded to the precision of one pixel, so that the table of cells stays readable."""
        digits = [-math.floor(math.log10(size)) for size in self._canvas.pixel_size()]
        return np.column_stack([points[:, axis].round(digits[axis]) for axis in range(len(self._columns))])

    def _rows_near(self, radius: float) -> list[int]:
        """Return the rows of the points within `radius` pixels of the mouse, nearest first.

        They are looked up in the table, because the figure may not yet show the last erasure.
        """
        axes = len(self._columns)
        offsets = (self._stimuli.table.values[:, self._columns] - self._pointer[:axes]) / self._canvas.pixel_size()[
            :axes
        ]
        distances = np.linalg.norm(offsets, axis=1)
        return [row for row in np.argsort(distances).tolist() if distances[row] <= radius]

    def _table_with_fixed_axes(self) -> Table:
        """Return the stimuli with the current axis limits stored in their columns, so that drawing moves no axis."""
        table = self._stimuli.table
        for column, (low, high) in zip(self._columns, self._canvas.view_box.viewRange(), strict=False):
            table = table.with_column(column, replace(table.columns[column], span=(float(low), float(high))))
        return table
