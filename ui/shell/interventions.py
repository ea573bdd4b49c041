"""Stepping in by hand: forcing, moving and flipping, running to an event, branching, and the selected item."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QFormLayout, QMenu, QWidget

from cogsim.engine.events import MOST_SWEEPS
from cogsim.engine.replay import log_of
from cogsim.session.run_pair import Listed
from cogsim.session.snapshot import HISTORY, RunState, Snapshot
from cogsim.session.workbench import Bench, Workbench
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.panels.transport import Transport
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.views.card import Card
from cogsim.ui.widgets import Choice, add_action, chip, column, menu_chip, plain_entry

EVENTS = {"birth": "a {}'s birth", "death": "a {}'s death", "split": "an accepted split"}
MOST_LISTED = 40  # options or parts in a menu


class CrossingDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setModal(True)
        self.setWindowTitle("Run until a trace crosses a value")
        self.trace, self.value, form = Choice("Trace", 22), QDoubleSpinBox(), QFormLayout()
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
        self._latest = {name: float(each[run.shown, -1]) for name, each in run.timeline.traces.items() if each.size}
        self.trace.offer(run.traces, self.trace.currentData())
        self._suggest()
        self.show()

    def _suggest(self) -> None:
        self.value.setValue(np.nan_to_num(self._latest.get(self.trace.currentData(), 0)))


class Debugger(QObject):
    announced = Signal(str)
    changed = Signal()  # by the user's own hand

    def __init__(self, window: QWidget, worker: Worker, stimuli: Stimuli, transport: Transport, theme: Theme) -> None:
        super().__init__(window)
        self._worker, self._stimuli, self._transport = worker, stimuli, transport
        self._snapshot: Snapshot | None = None
        self.crossing, self.card = CrossingDialog(window), Card(theme)
        self.menus = {
            self._list_events: QMenu("Run &until", window),
            self._list_options: QMenu("&Force the last decision", window),
            self._list_for_the_item: QMenu("The selected &item", window),
        }
        self.until, self.options, self.item = self.menus.values()
        for fill, menu in self.menus.items():
            menu.aboutToShow.connect(partial(self._fill, menu, fill))
        self.card.header.addWidget(menu_chip("Do", "Move it, flip a feature, or run to its turn", self.item))
        self.card.header.addWidget(close := chip("×", "Select nothing", lambda: stimuli.select(None)))
        close.setAccessibleName("Select nothing")
        self.card.hide()
        self.crossing.accepted.connect(self._run_to_crossing)

    @property
    def _run(self) -> RunState | None:
        return self._snapshot.run if self._snapshot else None

    @property
    def by_hand(self) -> str:
        return self._run.by_hand if self._run else ""

    @property
    def rows(self) -> np.ndarray:
        """The selected item's, in the figures: one for each time that it is shown."""
        chosen = self._stimuli.selected
        return (
            np.flatnonzero(self._run.stimulus_rows == chosen) if self._run and chosen is not None else np.empty(0, int)
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshot, run = snapshot, snapshot.run
        self.card.setVisible(shown := HISTORY in snapshot.figures and self._stimuli.selected is not None)
        if shown and run:
            self.card.show_content(snapshot.figures[HISTORY], f"SELECTED: {run.selected}")

    def select(self, row: int | None) -> None:
        """By its row in the figures."""
        known = self._run and row is not None and row < len(self._run.stimulus_rows)
        self._stimuli.select(int(self._run.stimulus_rows[row]) if known and self._run else None)

    def select_next(self, by: int) -> None:
        """What a click does for the mouse."""
        count, chosen = len(self._stimuli.table), self._stimuli.selected
        if count:
            self._stimuli.select((min(by, 0) if chosen is None else chosen + by) % count)

    def offer_menu(self, where: QPoint) -> None:
        self._worker.submit(lambda work: None, done=lambda _: self.item.popup(where))

    def force(self, option: int) -> None:
        decision = self._run.decision if self._run else None
        if decision and option in decision.open_options and option != decision.chosen and not self._transport.playing:
            self._intervene("force a choice", lambda bench: bench.force(option))

    def alter(self, item: int, part: int | None) -> None:
        if verb := self.by_hand:
            self._intervene(f"{verb} by hand", lambda bench: getattr(bench.running, verb)(item, part))

    def branch(self) -> None:
        def branch(work: Workbench) -> str:
            work.bench.family.branch(work.bench.running)
            name, parent, _ = work.bench.family.lineage
            return f"This is now {name}, and {parent} is kept. Ctrl+Shift+B shows them side by side."

        self._undoably("branch", branch)

    def take_up(self, listed: Listed) -> None:
        def take_up(work: Workbench) -> str:
            work.switch(listed.model)
            work.benches[listed.model] = work.bench.with_in_hand(listed.name)
            return f"This is {listed.title}."

        self._transport.play(False)
        self._worker.submit(take_up, done=self.announced.emit)

    def remove(self, listed: Listed) -> None:
        def remove(work: Workbench) -> str:
            work.bench_of(listed.model).family.remove(listed.name)
            return f"Deleted {listed.title}. Ctrl+Z in that model brings it back."

        self._undoably("delete a branch", remove, listed)

    def run_until(self, event: str, value: float | None, what: str) -> None:
        def tell(found: bool) -> None:
            limit = (
                "before the end"
                if self._run and self._run.one_pass
                else f"in {2 if event == 'item' else MOST_SWEEPS:,} sweeps"
            )
            self.announced.emit(f"Stopped at {what}." if found else f"There was no sign of {what} {limit}.")

        self._transport.play(False)
        self._transport.moved.emit()
        self._worker.submit(lambda work: work.bench.running.until(event, value), done=tell)

    def _intervene(self, description: str, do: Callable[[Bench], Any]) -> None:
        def intervene(work: Workbench) -> str:
            bench, before = work.bench, (log_of(work.bench.running.chains.segments), work.bench.family.lineage)
            do(bench)
            bench.family.settle(bench.run)
            log, lineage = log_of(bench.running.chains.segments), bench.family.lineage
            kept = f" The old line is kept as {lineage.parent}: Ctrl+Shift+B compares them." * (lineage != before[1])
            return f"You {log[-1].said}.{kept} Ctrl+Z undoes it." if log != before[0] else ""

        self._undoably(description, intervene)

    def _undoably(self, description: str, do: Callable[[Workbench], str], whose: Listed | None = None) -> None:
        self._transport.play(False)
        self._stimuli.make_undoable(description, whose.model if whose else None)
        self._worker.submit(do, done=self.announced.emit)
        self.changed.emit()

    def _fill(self, menu: QMenu, fill: Callable[[QMenu, RunState], str]) -> None:
        """`fill` says why, if there is nothing to list."""
        menu.clear()
        reason = fill(menu, self._run) if self._run else "There is no run yet"
        if menu.isEmpty():
            menu.addAction(reason).setEnabled(False)

    def _list_events(self, menu: QMenu, run: RunState) -> str:
        if not run.finished:
            self._add_turn(menu, run, "The selected item's turn")
            for event in run.events:
                what = EVENTS[event].format(run.part).replace("a a", "an a")
                add_action(menu, what.capitalize(), partial(self.run_until, event, None, what))
            add_action(menu, "A trace crossing a value…", partial(self.crossing.open_on, run))
        return "The run is finished. Restart it first"

    def _add_turn(self, menu: QMenu, run: RunState, text: str) -> None:
        action = add_action(menu, text, lambda: self.run_until("item", self._stimuli.selected, "its turn"))
        action.setEnabled(self._stimuli.selected is not None and not run.finished)

    def _list_options(self, menu: QMenu, run: RunState) -> str:
        for option in run.decision.open_options[:MOST_LISTED] if run.decision else ():
            if run.decision and option != run.decision.chosen:
                add_action(menu, plain_entry(run.decision.options[option]), partial(self.force, option))
        return "It had no other option"

    def _list_for_the_item(self, menu: QMenu, run: RunState) -> str:
        for item in self.rows[:1].tolist():
            self._add_turn(menu, run, "Run until its turn")
            for part, own in list(run.parts.items())[:MOST_LISTED] if run.by_hand else ():
                verb = "Move it to" if run.by_hand == "move" else "Take away" if own else "Give it"
                action = add_action(menu, f"{verb} {run.part} {part + 1}", partial(self.alter, item, part))
                action.setEnabled(run.by_hand == "flip" or not own)
            if run.by_hand == "move":
                add_action(menu, f"Move it to a new {run.part}", partial(self.alter, item, None))
            add_action(menu, "Select nothing", partial(self._stimuli.select, None))
        return "Select an item first, in any view or from the Edit menu"

    def _run_to_crossing(self) -> None:
        trace, value = self.crossing.trace, self.crossing.value.value()
        self.run_until(trace.currentData(), value, f"{trace.currentText()} crossing {value:g}")
