"""The user's interventions in a run: forcing a choice, moving an item, flipping a feature, running until an event, and
branching.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QMenu, QWidget

from cogsim.engine.events import MAX_SWEEPS, SHORTER_WAITS
from cogsim.engine.replay import change_log
from cogsim.session.snapshot import RunState, Snapshot
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.views.card import FigureCard
from cogsim.ui.widgets import DropDown, add_action, column, escape_ampersands, menu_button, small_button

EVENT_DESCRIPTIONS = {
    "birth": "a {}'s birth",
    "death": "a {}'s death",
    "split": "an accepted split",
    "exchange": "a proposed exchange with a heated replica",
}
MAX_MENU_ENTRIES = 40  # the most options, clusters or features that a menu lists


class CrossingDialog(QDialog):
    """A dialog that asks for a trace and a value, so that the run can go on until the trace crosses that value."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setModal(True)
        self.setWindowTitle("Run until a trace crosses a value")
        self.trace = DropDown("Trace", 22)
        self.value = QDoubleSpinBox()
        form = QFormLayout()
        self.value.setRange(-1e12, 1e12)
        self.value.setDecimals(3)
        self.value.setAccessibleName("Value")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("Run", QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        form.addRow("Until", self.trace)
        form.addRow("reaches or crosses", self.value)
        self.setLayout(column(form, buttons, margin=12, spacing=10))
        self._latest: dict[str, float] = {}
        self.trace.activated.connect(self._suggest)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def open_on(self, run: RunState) -> None:
        """Show the dialog with the traces of this run to choose from."""
        self._latest = {name: float(each[run.shown, -1]) for name, each in run.timeline.traces.items() if each.size}
        self.trace.offer(run.traces, self.trace.currentData())
        self._suggest()
        self.show()

    def _suggest(self) -> None:
        """Fill in the chosen trace's latest value, as a starting point."""
        self.value.setValue(np.nan_to_num(self._latest.get(self.trace.currentData(), 0)))


class Interventions(QObject):
    """Sends the user's changes to a run, such as a forced choice or a moved item, to the worker thread, and shows the
    selected item's history in `card`.

    An intervention that changes the run pauses it first, and can be undone. `item_menu` is the menu of what can be done
    to the selected item.
    """

    announced = Signal(str)  # a message for the status bar
    changed = Signal()  # the user has altered the run or its branches, so there is work to save

    def __init__(
        self,
        window: QWidget,
        worker: Worker,
        stimuli: StimulusDocument,
        transport: Transport,
        theme: Theme,
        item_menu: QMenu,
    ) -> None:
        super().__init__(window)
        self._worker = worker
        self._stimuli = stimuli
        self._transport = transport
        self._snapshot: Snapshot | None = None
        self.crossing = CrossingDialog(window)
        self.card = FigureCard(theme)
        self.shows_card = True  # False while presenting
        self._item_menu = item_menu
        self.card.header.addWidget(menu_button("Do", item_menu.menuAction().toolTip(), item_menu))
        close = small_button("×", "Select nothing", lambda: stimuli.select(None))
        self.card.header.addWidget(close)
        close.setAccessibleName("Select nothing")
        self.card.hide()
        self.crossing.accepted.connect(self._run_to_crossing)

    @property
    def _run(self) -> RunState | None:
        return self._snapshot.run if self._snapshot else None

    @property
    def by_hand(self) -> str:
        """How the algorithm lets the user alter an item: "move" it to a cluster, "flip" a feature, or "" (neither)."""
        return self._run.by_hand if self._run else ""

    @property
    def selected_rows(self) -> np.ndarray:
        """The rows that the selected stimulus has in the figures, with one for each time that it is presented."""
        chosen = self._stimuli.selected
        if self._run is None or chosen is None:
            return np.empty(0, int)
        return np.flatnonzero(self._run.stimulus_rows == chosen)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        run = snapshot.run
        history = snapshot.item_history if self._stimuli.selected is not None and self.shows_card else None
        self.card.setVisible(history is not None)
        if history is not None and run:
            self.card.show_content(history, run.selected)

    def select(self, row: int | None) -> None:
        """Select the stimulus that is at this row of the figures, or select nothing if `row` is None."""
        if self._run and row is not None and row < len(self._run.stimulus_rows):
            self._stimuli.select(int(self._run.stimulus_rows[row]))
        else:
            self._stimuli.select(None)

    def select_next(self, by: int) -> None:
        """Select the next stimulus (`by` = 1) or the previous one (`by` = -1), wrapping round at the ends."""
        count = len(self._stimuli.table)
        chosen = self._stimuli.selected
        if count:
            row = min(by, 0) if chosen is None else chosen + by
            self._stimuli.select(row % count)

    def pop_up_item_menu(self, where: QPoint) -> None:
        """Pop up the selected item's menu at this point on the screen, once the worker has registered the selection."""
        self._worker.submit(lambda work: None, done=lambda _: self._item_menu.popup(where))

    def force(self, option: int) -> None:
        """Redo the algorithm's last decision so that it picks `option`, if that was possible and the run is paused."""
        decision = self._run.decision if self._run else None
        if (
            decision
            and option in decision.forceable_options
            and option != decision.chosen
            and not self._transport.playing
        ):
            self._intervene("force a choice", lambda workspace: workspace.force(option))

    def alter(self, item: int, part: int | None) -> None:
        """Move the item to cluster `part` (a new one if None), or flip its feature `part`, as the algorithm allows."""
        if verb := self.by_hand:
            self._intervene(f"{verb} by hand", lambda workspace: getattr(workspace.active_run, verb)(item, part))

    def branch(self) -> None:
        """Keep the current run as it is in the run tree, and go on in a new branch of it."""

        def branch(work: Workbench) -> str:
            work.workspace.run_tree.branch(work.workspace.active_run)
            name, parent, *_ = work.workspace.run_tree.lineage
            return f"This is now {name}, and {parent} is kept. Ctrl+Shift+B shows them side by side."

        self.submit_undoable("branch", branch)

    def delete_branch(self, name: str) -> None:
        """Delete one of the current model's other runs. This can be undone."""

        def remove(work: Workbench) -> str:
            work.workspace.run_tree.remove(name)
            return f"Deleted {name}. Ctrl+Z brings it back."

        self.submit_undoable("delete a branch", remove)

    def run_until(self, event: str, value: float | None, what: str) -> None:
        """Advance the run until `event` happens, and say in the status bar whether it did.

        `event` is "item", a key of `EVENT_DESCRIPTIONS`, or the name of a trace. `value` is the item's row or the value
        that the trace must cross. `what` describes the event in the message.
        """

        def announce_outcome(found: bool) -> None:
            if found:
                self.announced.emit(f"Stopped at {what}.")
            elif self._run and self._run.one_pass:
                self.announced.emit(f"There was no sign of {what} before the end.")
            else:
                sweeps = SHORTER_WAITS.get(event, MAX_SWEEPS)
                self.announced.emit(f"There was no sign of {what} in {sweeps:,} sweeps.")

        self._transport.play(False)
        self._transport.moved.emit()
        self._worker.submit(lambda work: work.workspace.run_until(event, value), done=announce_outcome)

    def run_to_next_change(self) -> None:
        """Go on to the next decision that changes the state. In a one-pass run, every decision does."""
        if self._run and not self._run.one_pass:
            self._transport.moving.emit()
            self.run_until("change", None, "the next change")
        else:
            self._transport.step()

    def _intervene(self, description: str, do: Callable[[Workspace], object]) -> None:
        """Apply `do` to the current workspace as a step that can be undone, and tell the user what it changed."""

        def intervene(work: Workbench) -> str:
            workspace = work.workspace
            log_before = change_log(workspace.active_run.chains.segments)
            lineage_before = workspace.run_tree.lineage
            do(workspace)
            workspace.run_tree.branch_if_diverged(workspace.run)
            log = change_log(workspace.active_run.chains.segments)
            lineage = workspace.run_tree.lineage
            if log == log_before:
                return ""
            message = f"You {log[-1].description}."
            if lineage != lineage_before:
                message += f" The run as it was is kept as {lineage.parent}: Ctrl+Shift+B compares them."
            return f"{message} Ctrl+Z undoes it."

        self.submit_undoable(description, intervene)

    def submit_undoable(self, description: str, do: Callable[[Workbench], str]) -> None:
        """Pause, record an undo step, and have the worker call `do`, whose result is shown in the status bar."""
        self._transport.play(False)
        self._stimuli.make_undoable(description)
        self._worker.submit(do, done=self.announced.emit)
        self.changed.emit()

    def add_events(self, menu: QMenu) -> None:
        """Fill the "Run until" menu with the events at which the current run can be stopped."""
        run = self._run
        if run and not run.finished:
            self._add_turn(menu, run, "The selected item's turn")
            for event in run.events:
                what = EVENT_DESCRIPTIONS[event].format(run.part).replace("a a", "an a")
                add_action(menu, what.capitalize(), partial(self.run_until, event, None, what))
            add_action(menu, "A trace crossing a value…", partial(self.crossing.open_on, run))
        self._explain_if_empty(menu, "The run is finished. Restart it first")

    def add_options(self, menu: QMenu) -> None:
        """Fill the "Force the last decision" menu with the options that the last decision could have taken instead."""
        if self._run and (decision := self._run.decision):
            for option in decision.forceable_options[:MAX_MENU_ENTRIES]:
                if option != decision.chosen:
                    add_action(menu, escape_ampersands(decision.options[option]), partial(self.force, option))
        self._explain_if_empty(menu, "The last decision had no other option")

    def add_item_actions(self, menu: QMenu) -> None:
        """Fill the menu of the selected item: run until its turn, move it or flip its features, or deselect it."""
        rows = self.selected_rows
        if self._run and len(rows):
            self._add_turn(menu, self._run, "Run until its turn")
            self._add_alterations(menu, self._run, int(rows[0]))
            add_action(menu, "Select nothing", partial(self._stimuli.select, None))
        self._explain_if_empty(menu, "Select an item first, in any view or from the Edit menu")

    def _add_turn(self, menu: QMenu, run: RunState, text: str) -> None:
        """Add an entry, labelled `text`, that runs until the next decision about the selected item."""
        action = add_action(menu, text, lambda: self.run_until("item", self._stimuli.selected, "its turn"))
        action.setEnabled(self._stimuli.selected is not None and not run.finished)

    def _add_alterations(self, menu: QMenu, run: RunState, item: int) -> None:
        """Add an entry for each cluster that the item can be moved to, or each feature that it can gain or lose."""
        parts = list(run.parts.items())[:MAX_MENU_ENTRIES]
        if run.by_hand == "move":
            for part, is_in_it in parts:
                action = add_action(menu, f"Move it to {run.part} {part + 1}", partial(self.alter, item, part))
                action.setEnabled(not is_in_it)
            add_action(menu, f"Move it to a new {run.part}", partial(self.alter, item, None))
        elif run.by_hand == "flip":
            for part, has_it in parts:
                verb = "Take away" if has_it else "Give it"
                add_action(menu, f"{verb} {run.part} {part + 1}", partial(self.alter, item, part))

    def _explain_if_empty(self, menu: QMenu, reason: str) -> None:
        """If the menu has no entries, add a disabled one that gives the reason, or says that there is no run."""
        if menu.isEmpty():
            menu.addAction(reason if self._run else "There is no run yet").setEnabled(False)

    def _run_to_crossing(self) -> None:
        trace = self.crossing.trace
        value = self.crossing.value.value()
        self.run_until(trace.currentData(), value, f"{trace.currentText()} crossing {value:g}")
