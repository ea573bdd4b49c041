"""The panel at the foot of the window, which plots a trace of the run and shows how well the chains have mixed."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QMenu, QSpinBox, QTreeWidget, QTreeWidgetItem

from cogsim.engine.convergence import MAX_RHAT, chains_disagree, format_rhat
from cogsim.figures import Axis, Figure
from cogsim.figures.hit_testing import HOVER_RADIUS
from cogsim.session.snapshot import RunState, Snapshot
from cogsim.ui.panels.trace_figure import trace_figure
from cogsim.ui.shell.theme import Theme
from cogsim.ui.views.canvas import Canvas
from cogsim.ui.widgets import ElidedLabel, column, label, menu_button, row, show_number, signals_blocked, tooltip

DIAGNOSTICS_HELP = (
    f"R-hat compares the chains, or the two halves of a lone one: above {MAX_RHAT} they disagree. ESS is how many "
    "independent draws theirs are worth. A dash means undefined: too few sweeps, or nothing that varies. Click a trace "
    "to plot it. The rows after the traces judge the structure, where the chains differ most."
)


class TimelinePanel(QFrame):
    """Plots one trace over the whole run, beside a list of all the traces with their R-hat and effective sample size.

    Clicking or dragging on the plot takes the run to that point, backwards or forwards. The burn-in is also set here.
    """

    moment_chosen = Signal(str)  # the name of a moment whose flag was clicked
    dragged_to = Signal(int)  # the sweep or observation that the drag has reached
    burn_chosen = Signal(object)  # the burn-in in sweeps, or None for the first half

    def __init__(self, theme: Theme, moments_menu: QMenu) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._theme = theme
        self.canvas = Canvas(theme)
        self.traces = QTreeWidget()
        self.burn = QSpinBox()
        self.whereabouts = ElidedLabel()
        self._hint = ElidedLabel("muted")
        self._burn_label = label("burn-in", "muted")
        self._run: RunState | None = None
        self._usual_hint = ""
        self._is_dragging = False
        self.moments = menu_button("Moments", moments_menu.menuAction().toolTip(), moments_menu)
        self.canvas.drawing_mode = True
        self.canvas.setCursor(Qt.CursorShape.SplitHCursor)
        self.canvas.setAccessibleName("Timeline")
        self.traces.setAccessibleName("Traces")
        self.traces.setHeaderLabels(["quantity", "R-hat", "ESS"])
        self.traces.setRootIsDecorated(False)
        self.traces.setFrameShape(QFrame.Shape.NoFrame)
        self.traces.setFixedWidth(290)
        self.traces.setToolTip(tooltip(DIAGNOSTICS_HELP))
        self.traces.header().setStretchLastSection(False)
        self.traces.header().setDefaultSectionSize(56)
        self.traces.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.burn.setRange(-1, 10**8)
        self.burn.setSpecialValueText("first half")
        self.burn.setKeyboardTracking(False)
        self.burn.setAccessibleName("Burn-in")
        self.burn.setToolTip(
            tooltip(
                "How many sweeps the posterior leaves out, counted from the last change. Go below 0 for the first half."
            )
        )
        top = row(self.whereabouts, self._hint, self.moments, self._burn_label, self.burn, spacing=8)
        top.setStretch(0, 3)
        top.setStretch(1, 4)
        self.setLayout(row(column(top, self.canvas, spacing=0), self.traces, margin=5, spacing=8))
        self.setFixedHeight(8 * self.fontMetrics().height())
        self.canvas.pressed.connect(self._press)
        self.canvas.dragged.connect(self._drag)
        self.canvas.hovered.connect(self._show_hint)
        self.canvas.released.connect(self._release)
        self.traces.itemSelectionChanged.connect(self._plot)
        self.burn.valueChanged.connect(lambda sweeps: self.burn_chosen.emit(None if sweeps < 0 else sweeps))
        self.burn.editingFinished.connect(self.burn.clearFocus)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        before = self._run
        run = snapshot.run
        self._run = run
        sampled = bool(run and not run.one_pass)
        self.whereabouts.setText(position_text(run))
        self.burn.setVisible(sampled)
        self._burn_label.setVisible(sampled)
        show_number(self.burn, -1 if snapshot.setup.burn is None else snapshot.setup.burn)
        unchanged = before and run and run.timeline is before.timeline
        if not (unchanged and snapshot.playing):
            self._list_traces(run)
        if not unchanged:
            self._plot()

    def _list_traces(self, run: RunState | None) -> None:
        """Update the list of traces and structures, with the convergence diagnostics of each."""
        names = {**run.traces, **run.convergence.labels} if run else {}
        rows = [self.traces.topLevelItem(index) for index in range(self.traces.topLevelItemCount())]
        if [entry.text(0) for entry in rows if entry] != list(names.values()):
            with signals_blocked(self.traces):
                plotted = self._selected_texts()
                self.traces.clear()
                rows = [QTreeWidgetItem(self.traces, [text]) for text in names.values()]
                for index, item in enumerate(filter(None, rows)):
                    if run and index >= len(run.traces):  # a structure has no trace to plot
                        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                    elif index == 0 or item.text(0) in plotted:
                        self.traces.setCurrentItem(item)
        for index in (1, 2):
            self.traces.setColumnHidden(index, bool(run and run.one_pass))
        for entry, name in zip(rows, names, strict=True):
            assert entry is not None and run is not None
            rhat, ess, _ = run.convergence.diagnoses.get(name, (None, None, []))
            entry.setText(1, rhat_with_warning(rhat))
            entry.setText(2, "–" if ess is None else f"{ess:,.0f}")
            entry.setForeground(1, QColor(self._theme.colours["problem" if chains_disagree(rhat) else "ink"]))

    def _selected_texts(self) -> list[str]:
        return [entry.text(0) for entry in self.traces.selectedItems()]

    def _plot(self) -> None:
        """Plot the trace that is selected in the list."""
        run = self._run
        if run is None:
            self._hint.setText("")
            self.canvas.show_figure(Figure("", Axis("", (0, 1)), Axis("", (0, 1)), []))
            return
        selected = (name for name, text in run.traces.items() if text in self._selected_texts())
        name = next(selected, next(iter(run.traces)))
        self._usual_hint = f"{run.traces[name]}, by {run.timeline.unit}"
        if run.timeline.furthest:
            self._usual_hint += ". Drag to go back or forward"
        self._hint.setText(self._usual_hint)
        self.canvas.show_figure(trace_figure(run.timeline, name, run.traces[name], run.shown))

    def _show_hint(self, hovered: str) -> None:
        """Describe the mark that is under the mouse, if there is one, and otherwise the trace."""
        marks = self._run.timeline.marks if self._run else []
        self._hint.setText(hovered if hovered in [mark.description for mark in marks] else self._usual_hint)

    def _press(self, x: float, y: float) -> None:
        """Go to the position that was clicked or, if that was on the flag of a named moment, to that moment."""
        if self._run is None or not self._run.timeline.furthest:
            return
        self._is_dragging = True
        for mark in self._run.timeline.marks:
            near = abs(mark.position - x) <= HOVER_RADIUS * self.canvas.pixel_size()[0]
            if mark.kind == "moment" and near and y > np.mean(self.canvas.view_box.viewRange()[1]):
                self.moment_chosen.emit(mark.brief)
                return
        self._drag(x, y)

    def _drag(self, x: float, y: float) -> None:
        if self._is_dragging and self._run:
            self.dragged_to.emit(max(round(x), 0))

    def _release(self) -> None:
        self._is_dragging = False
        self._plot()


def position_text(run: RunState | None) -> str:
    """Return the text that says how far the run has got, such as "Run 2.  Next: sweep 1, item 18 of 40"."""
    if run is None:
        return "Not started"
    text = run.whereabouts if run.one_pass else f"Next: {run.whereabouts}"
    return f"{run.name.capitalize()}.  {text}" if run.name else text


def rhat_with_warning(rhat: float | None) -> str:
    """Return R-hat as text, with a warning sign if the chains disagree. A dash means that it is undefined."""
    if rhat is None:
        return "–"
    return f"{format_rhat(rhat)} ⚠" if chains_disagree(rhat) else format_rhat(rhat)
