"""What the user does to compare runs on the board: showing a panel across something, pinning it, and adopting a run."""

from dataclasses import replace
from functools import partial
from typing import Protocol

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from cogsim.board.drawing import DrawnRun
from cogsim.board.factors import condition_label, suggested, with_typed_values
from cogsim.board.panel import (
    BRANCH,
    COMPOSITION,
    FITTED_MODEL,
    MAX_RUNS,
    MODEL,
    Condition,
    Factor,
    Panel,
    conditions_of,
)
from cogsim.engine.variations import SEED
from cogsim.errors import InputError
from cogsim.session.snapshot import Snapshot
from cogsim.session.workbench import Workbench
from cogsim.ui.board.pane import Pane
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.shell.interventions import Interventions
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import add_action, escape_ampersands

MIN_AREA_FOR_COMPARING = 400 * 350  # pixels


class PanesOnScreen(Protocol):
    """What comparing needs of the board on screen."""

    snapshot: Snapshot | None

    @property
    def visible_panes(self) -> list[Pane]: ...

    @property
    def main_pane(self) -> Pane | None: ...

    def refresh(self) -> None: ...


class Comparisons(QObject):
    """Changes what a pane's runs differ in, and keeps track of the one run that the user has clicked."""

    announced = Signal(str)  # a message for the status bar

    def __init__(
        self, worker: Worker, stimuli: StimulusDocument, interventions: Interventions, view: PanesOnScreen
    ) -> None:
        super().__init__(stimuli)
        self._worker, self._stimuli, self._interventions, self._view = worker, stimuli, interventions, view
        self._selected: tuple[Pane, Condition] | None = None

    def connect_pane(self, pane: Pane) -> None:
        pane.pin.clicked.connect(partial(self._toggle_pin, pane))
        pane.across_bar.values_typed.connect(partial(self._use_typed_values, pane))
        pane.run_clicked.connect(partial(self._select, pane))
        pane.run_adopted.connect(partial(self.adopt, pane))

    def selected_in(self, pane: Pane) -> Condition | None:
        return self._selected[1] if self._selected and self._selected[0] is pane else None

    @property
    def selected_run(self) -> DrawnRun | None:
        """The run that the user has clicked, if it is still on show. The window shows its decision."""
        for pane in self._view.visible_panes:
            if pane.panel.across and not pane.drawn.overlay:
                for run in pane.drawn.runs:
                    if run.condition == self.selected_in(pane):
                        return run
        return None

    @property
    def main_run_label(self) -> str:
        """What to call the main run while others are on show, such as 'Main run (α = 2)'. Otherwise it is empty."""
        snapshot = self._view.snapshot
        panels = [pane.panel for pane in self._view.visible_panes if not pane.panel.pin]
        names = dict.fromkeys(factor.name for panel in panels for factor in panel.across)
        if not (snapshot and names):
            return ""
        setup = snapshot.setup
        values = {**dict(setup.params), SEED: setup.seed, MODEL: setup.model.name}
        if setup.participant:
            values[FITTED_MODEL] = setup.participant.own_fit
        label = condition_label(tuple((name, values[name]) for name in names if name in values), setup)
        return f"Main run ({label})" if label else "Main run"

    def _select(self, pane: Pane, condition: Condition) -> None:
        self._selected = pane, condition
        self._view.refresh()

    def toggle(self, name: str, pane: Pane | None = None) -> None:
        """Show a pane, or else the main one, across suggested values of this factor. If it already is, stop that."""
        pane = pane or self._view.main_pane
        if pane and name in [factor.name for factor in pane.panel.across]:
            pane.changed.emit(pane.panel.without_factor(name))
        else:
            self.show_across(name, pane)

    def show_across(self, name: str, pane: Pane | None = None) -> None:
        """Show a pane, or else the main one, across suggested values of a parameter or another factor."""
        chosen = pane or self._view.main_pane
        if chosen is None:
            self.announced.emit("There is no view on the board to compare. Choose one in any panel.")
            return
        pin = chosen.panel.pin

        def suggest(work: Workbench) -> Factor:
            if not pin:
                work.workspace.finish_if_as_opened()
            if name == COMPOSITION:
                return Factor(name, work.named_models[work.model])
            run = work.workspace.run
            resolved = run.chains.resolved_params() if run else {}
            return suggested(name, pin.entry.setup if pin else work.workspace.setup, resolved)

        self._worker.submit(suggest, done=partial(self._use_factor, chosen, is_suggested=True))

    def show_branches(self) -> None:
        """Show the main pane across the run's branches, or say how to make one if it has none."""
        snapshot = self._view.snapshot
        if snapshot and snapshot.run and snapshot.run.name:
            self.toggle(BRANCH)
        else:
            self.announced.emit("There are no branches yet. Go back and change something, or press Ctrl+B.")

    def _use_factor(self, pane: Pane, factor: Factor, is_suggested: bool = False) -> None:
        panel = pane.panel.with_factor(factor)
        count = len(conditions_of(tuple(each for each in panel.across if each.values)))
        if count > MAX_RUNS and not is_suggested:
            pane.across_bar.refuse(f"That makes {count} runs, and a panel shows up to {MAX_RUNS}.")
            return
        if count > MAX_RUNS:
            others = count // len(factor.values)
            panel = pane.panel.with_factor(factor._replace(values=factor.values[: max(MAX_RUNS // others, 1)]))
        pane.changed.emit(panel)
        if is_suggested and pane.width() * pane.height() < MIN_AREA_FOR_COMPARING:
            pane.enlarge.setChecked(True)
            self.announced.emit(
                "The panel was enlarged, to make room for its runs. Click Enlarge again to see the others."
            )

    def _use_typed_values(self, pane: Pane, factor: Factor, text: str) -> None:
        if snapshot := self._view.snapshot:
            try:
                self._use_factor(pane, with_typed_values(factor, text, snapshot.setup, snapshot.named_models))
            except InputError as problem:
                pane.across_bar.refuse(str(problem))

    def _toggle_pin(self, pane: Pane) -> None:
        panel = pane.panel
        pane.pin.setChecked(panel.pin is not None)  # it changes when the panel does
        if panel.pin:
            pane.changed.emit(replace(panel, pin=None))
        elif BRANCH in [factor.name for factor in panel.across]:
            self.announced.emit("Branches cannot be pinned, since they follow the main run. Name the moment instead.")
        else:
            self._worker.submit(
                lambda work: work.pin(panel), done=lambda pin: pane.changed.emit(replace(panel, pin=pin))
            )

    def adopt(self, pane: Pane, condition: Condition) -> None:
        """Make one of a pane's runs the main run."""
        panel = pane.panel
        label = next((run.label for run in pane.drawn.runs if run.condition == condition), "") or "the pinned run"

        def adopt(work: Workbench) -> str:
            work.adopt(panel, condition)
            return f"The main run is now {label.partition(':')[0]}. Ctrl+Shift+B shows it beside the earlier ones."

        self._selected = None
        self._interventions.submit_undoable("adopt a run", adopt)

    def add_run_actions(self, menu: QMenu, pane: Pane) -> None:
        """Add the entries for the run that is selected in a pane, or for the run that the pane is pinned at."""
        panel: Panel = pane.panel
        run = self.selected_run if self.selected_in(pane) else None
        if run:
            name = escape_ampersands(run.label.partition(":")[0])
            add_action(menu, f"Adopt {name} as the main run", partial(self.adopt, pane, run.condition))
            branch = dict(run.condition).get(BRANCH)
            main = self._view.snapshot.run if self._view.snapshot else None
            if branch and main and branch != main.name:
                add_action(menu, f"Delete {name}", partial(self._interventions.delete_branch, branch))
        elif panel.pin and not panel.across:
            add_action(menu, "Adopt this moment as the main run", partial(self.adopt, pane, ()))
        menu.addSeparator()
