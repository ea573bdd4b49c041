"""The window's copy of the stimuli, through which every editor makes its changes, and each model's undo history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoGroup, QUndoStack

from cogsim.data.columns import Column
from cogsim.data.domains import arguments
from cogsim.data.domains.bags import blank_bags, blank_objects
from cogsim.data.domains.choices import blank_pairs
from cogsim.data.domains.graphs import first_graph
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.relations import blank_matrix
from cogsim.data.origin import MADE_IN_COGSIM, Origin
from cogsim.data.table import Table, blank_canvas, from_images
from cogsim.engine.params import Params
from cogsim.engine.protocol import Inputs, Model
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import Entry
from cogsim.session.workbench import Bench, Workbench
from cogsim.ui.shell.worker import EDIT, Worker

NEW_LABEL = Column("category", "categorical", "label", ("A", "B"))
# For each kind of stimuli, a function that makes the table with which a new drawing starts.
BLANK: dict[str, Callable[[], Table]] = {
    "points": blank_canvas,
    "categories": lambda: blank_canvas().with_new_column(Column("category", "categorical", "label", ("A", "B", "C"))),
    "values": lambda: blank_canvas().without_columns([1]),
    **{kind: partial(notation.parse, "") for kind, notation in NOTATIONS.items()},
    "images": lambda: from_images(np.zeros((1, 8, 8)), source="your drawing"),
    "labelled images": lambda: BLANK["images"]().with_new_column(NEW_LABEL),
    "pairs": blank_pairs,
    "relations": blank_matrix,
    "cells": blank_matrix,
    "arguments": arguments.blank,
    "bags": blank_bags,
    "objects": blank_objects,
}
BLANK_INPUTS: dict[str, Callable[[], Table]] = {"graph": lambda: first_graph().as_table()}
UNDO_LIMIT = 200
# Only the latest undo steps, and the older ones with the longest runs, keep their runs. The others bring back the
# stimuli and parameters alone.
LATEST_KEPT = 4
LONGEST_KEPT = 4


def edited_from(earlier: Table, edited: Table) -> Table:
    """Return the edited table, giving it the earlier table's origin if it has none of its own.

    A table that an editor has built from scratch is thus as private as the one that it replaces.
    """
    lacks_origin = edited.origin == Origin() and earlier.origin != Origin()
    return replace(edited, origin=earlier.origin) if lacks_origin else edited


class Keepsake:
    """A saved copy of one model's workspace (stimuli, parameters, run and branches), which Undo can bring back.

    Only the worker thread reads or changes its contents.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.entry: Entry | None = None  # the current setup and run
        self.others: list[Entry] = []  # the other branches

    @property
    def decisions(self) -> int:
        """The number of decisions in all the saved runs, which measures how much work dropping them would lose."""
        return sum(
            entry.legs[-1].chains[0].end.decisions for entry in (self.entry, *self.others) if entry and entry.legs
        )

    def take(self, work: Workbench) -> None:
        """Save the model's workspace as it is now."""
        *self.others, self.entry = work.bench_of(self.model).entries()

    def swap(self, work: Workbench) -> None:
        """Exchange the saved workspace with the current one.

        Both Undo and Redo do this, so that neither loses what was done in between.
        """
        if earlier := self.entry:
            others = self.others
            self.take(work)
            work.benches[self.model] = Bench(earlier, others=others)

    def drop_run(self) -> None:
        """Discard the saved run and branches to free their memory, and keep only the setup."""
        if self.entry:
            self.entry = Entry(self.entry.setup)
        self.others = []


class Stimuli(QObject):
    """The stimuli and further inputs that the editors show and change, with an undo history for each model.

    An edit shows here at once, and reaches the run when the worker thread gets to it.
    """

    changed = Signal()  # the table or the further inputs are different, for any reason
    edited = Signal()  # the user made, undid or redid an edit
    replaced = Signal()  # other stimuli were loaded in place of these
    run_added = Signal()
    wanted = Signal()  # asks the editors to apply any typed text that is still pending
    undone = Signal()  # a step was undone or redone
    announced = Signal(str)  # a message for the user
    selection_changed = Signal(object)  # the selected row, or None

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.table = blank_canvas()
        self.inputs: Inputs = {}
        self.history = QUndoGroup(self)
        self._worker = worker
        self._model: Model | None = None
        self._stacks: dict[Model, QUndoStack] = {}
        self._with_runs: list[Keepsake] = []  # the undo states that still hold runs; only the worker thread uses it
        self._stroke: Keepsake | None = None  # the state from before the edit that is in progress
        self.selected: int | None = None
        self._turned = False
        self.kind = "none"

    @property
    def training_range(self) -> tuple[str, str] | None:
        """The names of the two parameters that bound the model's training range, or None if it has no such range."""
        return self._model.training_range if self._model else None

    def follow(self, setup: Setup) -> None:
        """Adopt the model and stimuli of the worker's setup. Call this only once the worker has run every command."""
        if setup.model is not self._model:
            self.select(None)
        self._model = setup.model
        self.kind = setup.kind
        self.history.setActiveStack(self._stack(setup.model))
        self._show(setup.data, setup.inputs)

    def preview(self, table: Table, inputs: Inputs | None = None) -> None:
        """Apply part of an edit, such as one mouse movement of a stroke.

        All the previews up to the next `commit` are undone as one step. If `inputs` is None, the further inputs stay as
        they are.
        """
        if model := self._model:
            table = edited_from(self.table, table)
            if inputs is not None:
                inputs = {role: edited_from(self.inputs.get(role, table), each) for role, each in inputs.items()}
            self._stroke = self._stroke or self._keep(model)
            self._worker.submit(lambda work: work.bench_of(model).edit(table, inputs), EDIT if inputs is None else "")
            self._show(table, self.inputs if inputs is None else inputs)
            self.edited.emit()

    def commit(self, description: str, table: Table | None = None, inputs: Inputs | None = None) -> None:
        """Finish the edit in progress and record it as one undo step. A `table`, if given, is applied first."""
        if table is not None:
            self.preview(table, inputs)
        if state_before := self._stroke:
            self._stroke = None
            self._push(description, state_before)

    def make_undoable(self, description: str, model: Model | None = None) -> None:
        """Record the model's workspace as an undo step. Call this just before a command that discards a run."""
        if model := model or self._model:
            self._push(description, self._keep(model))

    def replace(self, description: str, setup: Setup, finish: bool = False) -> None:
        """Replace the stimuli, parameters and further inputs with those of `setup`, as one undo step.

        If `finish` is true, a run that makes one pass through its stimuli is taken to its end.
        """
        model = setup.model
        changes = {"data": setup.data, "params": setup.params, "inputs": setup.inputs}
        self._push(description, self._keep(model))
        self._worker.submit(lambda work: work.replace(model, finish, changes))
        self.select(None)
        self.replaced.emit()
        if model is self._model:
            self.kind = setup.kind
            self._show(setup.data, setup.inputs)

    def add_run(self, description: str, entry: Entry) -> None:
        """Add a run to its model's workspace, as one undo step."""
        self.run_added.emit()
        self.make_undoable(description, entry.setup.model)
        self._worker.play(False)
        self._worker.submit(lambda work: work.add(entry))
        self.select(None)

    def start_drawing(self, model: Model, params: Params | None) -> Setup:
        """Replace the stimuli with blank ones for the user to fill in, and return the new setup.

        Typed stimuli have no units, so for them `params` are kept. Other kinds get the model's parameters for drawings.
        """
        kind = self.kind if self.kind in model.other_stimuli else model.stimuli
        kept = params if kind in NOTATIONS else None
        inputs = {role: BLANK_INPUTS[role]() for role in model.background if role in BLANK_INPUTS}
        setup = Setup(model, BLANK[kind](), kept or model.params.parse(model.drawing), inputs)
        setup = setup.with_origin(MADE_IN_COGSIM)
        self.replace("new drawing", setup, finish=True)
        return setup

    def select(self, row: int | None, turn: bool = True) -> None:
        """Highlight a row of the stimuli in every view, or clear the highlight if `row` is None.

        If `turn` is true, views that have room for only some rows scroll to this one.
        """

        def select(work: Workbench) -> None:
            work.selected = row
            work.turned = turned

        turned = turn and row is not None
        if (row, turned) != (self.selected, self._turned):
            self.selected = row
            self._turned = turned
            self._worker.submit(select, "select")
            self.selection_changed.emit(row)

    def forget(self) -> None:
        """Clear the undo history of every model."""
        self._worker.submit(lambda work: self._with_runs.clear(), quiet=True)
        for stack in self._stacks.values():
            stack.clear()

    def _keep(self, model: Model) -> Keepsake:
        """Return an undo state into which the worker will copy the model's workspace.

        If too many states then hold runs, the shortest run among the older states is dropped.
        """

        def capture(work: Workbench) -> None:
            state.take(work)
            self._with_runs.append(state)
            older = self._with_runs[:-LATEST_KEPT]
            if len(older) > LONGEST_KEPT:
                shortest = min(older, key=lambda each: each.decisions)
                self._with_runs.remove(shortest)
                shortest.drop_run()

        state = Keepsake(model)
        self._worker.submit(capture)
        return state

    def _push(self, description: str, state: Keepsake) -> None:
        self._stack(state.model).push(Swap(description, partial(self._swap, state)))

    def _swap(self, state: Keepsake, message: str) -> None:
        """Undo or redo a step, by exchanging the workspace with the saved state, and announce `message`."""
        self._worker.play(False)
        self._worker.submit(state.swap)
        self.edited.emit()
        self.undone.emit()
        self.announced.emit(message)

    def _stack(self, model: Model) -> QUndoStack:
        if model not in self._stacks:
            self._stacks[model] = QUndoStack(self.history)
            self._stacks[model].setUndoLimit(UNDO_LIMIT)
        return self._stacks[model]

    def _show(self, table: Table, inputs: Inputs) -> None:
        """Store the table and the further inputs, and emit `changed` if they are new."""
        if table is not self.table or inputs != self.inputs:
            if len(table) < len(self.table):  # the selected index may now belong to another stimulus
                self.select(None)
            self.table = table
            self.inputs = inputs
            self.changed.emit()


class Swap(QUndoCommand):
    """An undo step that calls the same function for Undo and for Redo, passing it a message that says which."""

    def __init__(self, description: str, swap: Callable[[str], None]) -> None:
        super().__init__(description)
        self._swap = swap
        self._undone = False

    def undo(self) -> None:
        self._undone = True
        self._swap(f"Undid: {self.text()}")

    def redo(self) -> None:
        if self._undone:  # Qt also calls this when the step is first pushed
            self._swap(f"Redid: {self.text()}")
