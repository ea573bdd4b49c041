"""The Branches window, which shows the tree of runs and compares any two runs side by side."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QHideEvent
from PySide6.QtWidgets import QListWidget, QPushButton, QToolBar, QTreeWidget, QTreeWidgetItem, QWidget

from cogsim.errors import InputError
from cogsim.session.run_pair import ComparedRun, ComparedRunSnapshot, RunChoice, RunPair, list_runs
from cogsim.session.workbench import Workbench
from cogsim.ui.panels.decision import DecisionPanel
from cogsim.ui.shell.keys import TabFocusFilter
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.views.card import FigureCard
from cogsim.ui.widgets import (
    DropDown,
    ElidedLabel,
    column,
    label,
    new_action,
    row,
    set_text_or_hide,
    show_window,
    signals_blocked,
    tooltip,
)

PLAY_MILLISECONDS = 250
RUN_INDEX_ROLE = Qt.ItemDataRole.UserRole  # where an item of the tree stores its run's index in the list of runs


def default_comparison(listed: list[RunChoice], current: RunChoice) -> tuple[RunChoice, RunChoice]:
    """Return the runs to show on the left and the right until the user chooses others.

    The current run is compared with its parent, or else with the last other run of its model. If it is the model's
    only run, it is compared with the first new run that could be started, or else with itself.
    """
    relatives = [run for run in listed if run.model is current.model and run.name and run is not current]
    if relatives:
        return next((run for run in relatives if run.name == current.parent), relatives[-1]), current
    return current, next((run for run in listed if not run.name), current)


class RunColumn(QWidget):
    """One side of the comparison of two runs: lists to choose a run and a view, the figure, and the run's last
    decision.
    """

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.run = DropDown(f"{name} run", 16)
        self.view = DropDown(f"{name} view", 14)
        self.card = FigureCard(theme)
        self.decision = DecisionPanel(theme, forcing=False)
        self.differences = label(role="problem", wrap=True)
        self._position_label = ElidedLabel("muted")
        self.differences.setFixedHeight(2 * self.fontMetrics().height() + 2)  # so that the two figures stay level
        self.differences.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.decision.setFixedHeight(250)
        layout = column(
            row(self.run, self.view), self._position_label, self.differences, self.card, self.decision, spacing=3
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)

    def show_side(self, half: ComparedRunSnapshot) -> None:
        """Show one run's figure, decision and position, and what sets it apart from the other run."""
        self.view.offer(half.views, half.view)
        self.card.show_content(half.content)
        self.decision.show_decision(half.decision, "None here", "Step makes one decision on each side.")
        self._position_label.setText(half.status)
        self.differences.setText(f"Only here: {half.differences}" if half.differences else "")
        self.differences.setToolTip(tooltip(half.differences))


class BranchesWindow(QWidget):
    """The window that lists every run in a tree, and steps copies of two of them together."""

    branch_requested = Signal()
    open_requested = Signal(object)  # the listed run that is to be opened in the workbench
    delete_requested = Signal(object)  # the listed run that is to be deleted

    def __init__(self, worker: Worker, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Branches")
        self._worker = worker
        self._runs: list[RunChoice] = []
        self._waiting = False  # whether the worker has yet to answer the last command
        self._pair: RunPair | None = None  # the two runs that are compared; only the worker thread uses it
        self._views = ["", ""]  # the names of the views on the left and the right
        self.halves: list[ComparedRunSnapshot] = []
        self.tree = QTreeWidget()
        self.log = QListWidget()
        self.problem = label(role="problem", wrap=True)
        self.tree.setAccessibleName("Runs")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(12)
        self.log.setAccessibleName("What was done in this run")
        self.log.setWordWrap(True)
        self.log.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.branch, self.open, self.remove = (QPushButton(text) for text in ("Branch here", "Open", "Delete"))
        self.branch.setToolTip(tooltip("Keep the workbench's run as it is, and go on with a copy."))
        self.open.setToolTip(tooltip("Take this run up in the workbench. The one there now stays in the tree."))
        self.columns = [RunColumn(theme, "Left"), RunColumn(theme, "Right")]
        self._play_timer = QTimer(self, interval=PLAY_MILLISECONDS)
        bar = QToolBar()
        self.moves = {
            name: self._add_toolbar_action(bar, name, shortcut, do)
            for name, shortcut, do in (
                ("To the start", "Home", lambda: self._move(lambda side: side.go_to(None, 0))),
                ("Back", "Left", lambda: self._move(lambda side: side.step(-1))),
                ("Step", "Right", self._step),
                ("Sweep", "Shift+Right", lambda: self._move(ComparedRun.sweep)),
                ("Play", "Space", lambda: self._play(not self._play_timer.isActive())),
            )
        }
        self._lay_out(bar)
        TabFocusFilter(self)
        self.problem.hide()
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # otherwise a click would give it the arrow keys
        self._connect()

    def _lay_out(self, bar: QToolBar) -> None:
        bar.addWidget(label("   Both sides move. They are copies, so the runs stay as they are.", "muted"))
        runs = QWidget()
        buttons = row(self.branch, self.open, self.remove)
        runs.setLayout(column(label("RUNS", "heading"), self.tree, buttons, label("ITS LOG", "heading"), self.log))
        runs.setFixedWidth(270)
        both = row(*self.columns, spacing=8)
        right = column(bar, self.problem, both)
        for layout, index in ((both, 0), (both, 1), (right, 2)):
            layout.setStretch(index, 1)
        self.setLayout(row(runs, right, margin=8, spacing=8))

    def _connect(self) -> None:
        self.tree.itemSelectionChanged.connect(self._show_log)
        self.tree.itemDoubleClicked.connect(self.open.click)
        self.branch.clicked.connect(self.branch_requested)
        self.open.clicked.connect(lambda: self.open_requested.emit(self.selected))
        self.remove.clicked.connect(lambda: self.delete_requested.emit(self.selected))
        self._play_timer.timeout.connect(self._step_unless_waiting)
        for index, run_column in enumerate(self.columns):
            run_column.run.activated.connect(self._compare_chosen_runs)
            run_column.view.activated.connect(lambda _, index=index: self._choose_view(index))

    @property
    def selected(self) -> RunChoice | None:
        """The run that is selected in the tree, if there is one."""
        rows = [item.data(0, RUN_INDEX_ROLE) for item in self.tree.selectedItems()]
        return self._runs[rows[0]] if rows else None

    def bring_up(self, view: str = "") -> None:
        """Show the window with a fresh list of runs. If a `view` is named, both sides show it."""
        self._runs = []
        self._views = [view, view] if view else self._views
        show_window(self)
        self.refresh()

    def refresh(self) -> None:
        """Ask the worker for the current list of runs, if the window is visible."""
        if self.isVisible():
            self._worker.submit(list_runs, "branches", self._show_listing, quiet=True)

    def _show_listing(self, listed: list[RunChoice]) -> None:
        """Show a new list of runs. The two that are compared stay chosen, unless the main window has changed run."""
        if listed == self._runs:
            return
        chosen_before = [run_column.run.currentData() for run_column in self.columns]
        current_before = [run.key for run in self._runs if run.is_current]
        self._runs = listed
        self._fill_tree()
        titles = {" ".join(run.key): run.title for run in listed}
        current = next(run for run in listed if run.is_current)
        defaults = default_comparison(listed, current)
        for run_column, earlier, default in zip(self.columns, chosen_before, defaults, strict=True):
            keep_choice = earlier in titles and current_before == [current.key]
            run_column.run.offer(titles, earlier if keep_choice else " ".join(default.key))
        self._compare_chosen_runs()

    def _fill_tree(self) -> None:
        """Rebuild the tree, with each run under the run that it branched from, or else under its model."""
        items = {
            run.key: QTreeWidgetItem([f"{run.name}: {run.about}".removesuffix(": ")]) for run in self._runs if run.name
        }
        with signals_blocked(self.tree):
            self.tree.clear()
            roots = {
                model: QTreeWidgetItem(self.tree, [model.title])
                for model in dict.fromkeys(other.model for other in self._runs if other.name)
            }
            for index, run in sorted(enumerate(self._runs), key=lambda pair: (len(pair[1].name), pair[1].name)):
                if item := items.get(run.key):
                    parent = items.get((run.model.name, run.parent, ""))
                    if not (parent and parent.treeWidget()):
                        parent = roots[run.model]
                    parent.addChild(item)
                    font = item.font(0)
                    font.setBold(run.is_current)
                    item.setFont(0, font)
                    item.setData(0, RUN_INDEX_ROLE, index)
                    note = ". It is in the workbench." if run.is_current else ""
                    item.setToolTip(0, tooltip(item.text(0) + note))
                    item.setSelected(run.is_current)
            for root in roots.values():
                root.setFlags(Qt.ItemFlag.ItemIsEnabled)
        self.tree.expandAll()
        self._show_log()

    def _show_log(self) -> None:
        """Show where the selected run branched and what was changed in it, and enable the buttons that apply to it."""
        selected = self.selected
        self.log.clear()
        self.log.addItems(selected.log if selected else ())
        self.open.setEnabled(bool(selected and not selected.is_current))
        last = selected and [run for run in self._runs if run.model is selected.model and run.name][-1]
        self.remove.setEnabled(selected is not last)  # a model's last run is the one that is open in its workspace

    def _compare_chosen_runs(self) -> None:
        """Have the worker copy the two chosen runs, and show the copies side by side."""
        chosen = [self._runs[each.run.currentIndex()] for each in self.columns]
        self._submit(lambda work: setattr(self, "_pair", RunPair(work, chosen)))
        self.setFocus()

    def _choose_view(self, index: int) -> None:
        """Show the view that was chosen on one side (0 is the left), and on the other side too if it has that view."""
        name = self.columns[index].view.currentData()
        other = self.columns[1 - index].view
        self._views[index] = name
        self._views[1 - index] = name if other.findData(name) >= 0 else other.currentData()
        self._submit(lambda work: None)
        self.setFocus()

    def _step(self) -> None:
        self._move(lambda side: side.step(1))

    def _step_unless_waiting(self) -> None:
        if not self._waiting:
            self._step()

    def _move(self, move: Callable[[ComparedRun], None]) -> None:
        """Apply the same move, such as one step forward, to both runs."""

        def move_both(work: Workbench) -> None:
            if self._pair:
                for side in self._pair.sides:
                    move(side)

        self._submit(move_both)

    def _submit(self, do: Callable[[Workbench], object]) -> None:
        """Run `do` on the worker thread, and then redraw both sides."""

        def do_and_draw(work: Workbench) -> list[ComparedRunSnapshot]:
            do(work)
            return self._pair.snapshots(views) if self._pair else []

        views = self._views[:]
        self._waiting = True
        self._worker.submit(do_and_draw, done=self._show_sides, failed=self._show_problem, quiet=True)

    def _show_sides(self, halves: list[ComparedRunSnapshot]) -> None:
        self.halves = halves
        self._waiting = False
        self.problem.hide()
        for run_column, half in zip(self.columns, halves, strict=False):
            run_column.show_side(half)
        if all(half.finished for half in halves):
            self._play(False)

    def _show_problem(self, problem: InputError) -> None:
        self._waiting = False
        self._play(False)
        set_text_or_hide(self.problem, str(problem))

    def _play(self, playing: bool) -> None:
        self._waiting = False
        if playing:
            self._play_timer.start()
        else:
            self._play_timer.stop()
        self.moves["Play"].setIconText("Pause" if playing else "Play")

    def _add_toolbar_action(self, bar: QToolBar, name: str, shortcut: str, do: Callable[[], None]) -> QAction:
        action = new_action(self, name, shortcut, name)
        bar.addAction(action)
        action.triggered.connect(lambda: do())
        bar.widgetForAction(action).setProperty("role", "chip")
        return action

    def hideEvent(self, event: QHideEvent) -> None:
        self._play(False)
        if not event.spontaneous():  # the window was closed, rather than minimised
            self._worker.submit(lambda work: setattr(self, "_pair", None), quiet=True)
