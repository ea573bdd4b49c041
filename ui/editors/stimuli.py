"""The window's copy of the stimuli, through which every editor makes its changes, and each model's undo history."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoGroup, QUndoStack

from cogsim.board.panel import Board
from cogsim.data.columns import Column
from cogsim.data.domains import arguments
from cogsim.data.domains.bags import blank_bags, blank_objects
from cogsim.data.domains.choices import blank_pairs
from cogsim.data.domains.graphs import starting_graph
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.relations import blank_matrix
from cogsim.data.origin import MADE_IN_COGSIM, Origin
from cogsim.data.table import Table, blank_canvas, from_images
from cogsim.engine.params import Params
from cogsim.engine.protocol import Inputs, Model
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry
from cogsim.session.workbench import Workbench
from cogsim.session.workspace import Workspace
from cogsim.ui.shell.worker import EDIT, Worker

NEW_LABEL_COLUMN = Column("category", "categorical", "label", ("A", "B"))
# For each kind of stimuli, a function that makes the table with which a new drawing starts.
BLANK_STIMULI: dict[str, Callable[[], Table]] = {
    "points": blank_canvas,
    "categories": lambda: blank_canvas().with_new_column(Column("category", "categorical", "label", ("A", "B", "C"))),
    "values": lambda: blank_canvas().without_columns([1]),
    **{kind: partial(notation.parse, "") for kind, notation in NOTATIONS.items()},
    "images": lambda: from_images(np.zeros((1, 8, 8)), source="your drawing"),
    "labelled images": lambda: BLANK_STIMULI["images"]().with_new_column(NEW_LABEL_COLUMN),
    "pairs": blank_pairs,
    "relations": blank_matrix,
    "cells": blank_matrix,
    "arguments": arguments.blank,
    "bags": blank_bags,
    "objects": blank_objects,
}
BLANK_INPUTS: dict[str, Callable[[], Table]] = {"graph": lambda: starting_graph().as_table()}
UNDO_LIMIT = 200
# Only the latest undo steps, and the older ones with the longest runs, keep their runs. The others bring back the
# stimuli and parameters alone.
LATEST_RUNS_KEPT = 4
LONGEST_RUNS_KEPT = 4


def with_inherited_origin(earlier: Table, edited: Table) -> Table:
    """Return the edited table, with the earlier table's record of where it came from if it has none of its own.

    A table that an editor has built from scratch is thus as private as the one that it replaces.
    """
    lacks_origin = edited.origin == Origin() and earlier.origin != Origin()
    return replace(edited, origin=earlier.origin) if lacks_origin else edited


class UndoState:
    """A saved copy of one model's stimuli, parameters, run and branches, which Undo can bring back.

    With `with_board` it also has the model's board, for a step that rearranges the panels as well. Only the worker
    thread reads or changes its contents.
    """

    def __init__(self, model: Model, with_board: bool = False) -> None:
        self.model = model
        self.with_board = with_board
        self.board: Board | None = None
        self.entry: ProjectEntry | None = None  # the current setup and run
        self.others: list[ProjectEntry] = []  # the other branches
        self.put_aside: tuple[Workspace, ...] = ()  # the model's other stimuli on the shelf

    @property
    def decisions(self) -> int:
        """The number of decisions in all the saved runs, which measures how much work dropping them would lose."""
        return sum(
            entry.segments[-1].chains[0].end.decisions
            for entry in (self.entry, *self.others)
            if entry and entry.segments
        )

    def capture(self, work: Workbench) -> None:
        """Save the model's stimuli, parameters and runs as they are now."""
        *self.others, self.entry = work.workspace_of(self.model).entries()
        self.put_aside = work.put_aside.get(self.model, ())
        self.board = work.boards.get(self.model) if self.with_board else None

    def swap(self, work: Workbench) -> None:
        """Exchange the saved stimuli, parameters and runs with the current ones.

        Both Undo and Redo do this, so that neither loses what was done in between.
        """
        if earlier := self.entry:
            others, put_aside, board = self.others, self.put_aside, self.board
            self.capture(work)
            if self.with_board:
                work.set_board(self.model, board)
            work.put_aside[self.model] = put_aside
            work.workspaces[self.model] = Workspace(earlier, others=others)

    def drop_run(self) -> None:
        """Discard the saved run and branches to free their memory, and keep the stimuli, settings and named moments."""
        if self.entry:
            self.entry = ProjectEntry(
                self.entry.setup, lineage=self.entry.lineage, stimuli_name=self.entry.stimuli_name
            )
        self.others = [entry for entry in self.others if entry.lineage.is_moment]


class StimulusDocument(QObject):
    """The stimuli and other input tables that the editors show and change, with an undo history for each model.

    An edit shows here at once, and reaches the run when the worker thread gets to it.
    """

    changed = Signal()  # the table or the further inputs are different, for any reason
    edited = Signal()  # the user made, undid or redid an edit
    replaced = Signal()  # other stimuli were loaded in place of these
    run_added = Signal()
    pending_text_wanted = Signal()  # asks the editors to apply any typed text that is still pending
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
        # The undo states that still hold runs. Only the worker thread uses this list.
        self._states_with_runs: list[UndoState] = []
        self._state_before_edit: UndoState | None = None  # the state from before the edit that is in progress
        self.selected: int | None = None
        self._scrolled_to_selection = False
        self.kind = "none"

    @property
    def training_range(self) -> tuple[str, str] | None:
        """The names of the two parameters that bound the x values the model is trained on, or None if it has no such
        range.
        """
        return self._model.training_range if self._model else None

    def follow(self, setup: Setup) -> None:
        """Update the editors' copy of the model and stimuli from the worker thread's `setup`.

        Call this only once the worker has run every command that was sent to it.
        """
        if setup.model is not self._model:
            self.select(None)
        self._model = setup.model
        self.kind = setup.kind
        self.history.setActiveStack(self._undo_stack(setup.model))
        self._set_stimuli(setup.data, setup.inputs)

    def preview(self, table: Table, inputs: Inputs | None = None) -> None:
        """Apply part of an edit, such as one mouse movement of a stroke.

        All the previews up to the next `commit` are undone as one step. If `inputs` is None, the other input tables,
        such as test rows, stay as they are.
        """
        self._apply(table, inputs, is_unfinished=True)

    def _apply(self, table: Table, inputs: Inputs | None, is_unfinished: bool) -> None:
        if model := self._model:
            table = with_inherited_origin(self.table, table)
            if inputs is not None:
                inputs = {
                    role: with_inherited_origin(self.inputs.get(role, table), each) for role, each in inputs.items()
                }
            self._state_before_edit = self._state_before_edit or self._save_state(model)
            self._worker.submit(
                lambda work: work.edit(model, table, inputs, is_unfinished), EDIT if inputs is None else ""
            )
            self._set_stimuli(table, self.inputs if inputs is None else inputs)
            if not is_unfinished:
                self.edited.emit()

    def commit(self, description: str, table: Table | None = None, inputs: Inputs | None = None) -> None:
        """Finish the edit in progress and record it as one undo step. A `table`, if given, is applied first."""
        if table is not None:
            self._apply(table, inputs, is_unfinished=False)
        elif self._state_before_edit:
            self._apply(self.table, None, is_unfinished=False)
        if state_before := self._state_before_edit:
            self._state_before_edit = None
            self._push_undo_step(description, state_before)

    def make_undoable(self, description: str, model: Model | None = None) -> None:
        """Save the model's stimuli, parameters and runs as an undo step. Call this just before discarding a run."""
        if model := model or self._model:
            self._push_undo_step(description, self._save_state(model))

    def replace(self, description: str, setup: Setup, finish: bool = False) -> None:
        """Replace the stimuli, parameters and other input tables with those of `setup`, as one undo step.

        If `finish` is true, a run that makes one pass through its stimuli is taken to its end.
        """
        model = setup.model
        changes = {"data": setup.data, "params": setup.params, "inputs": setup.inputs}
        self._push_undo_step(description, self._save_state(model))
        self._worker.submit(lambda work: work.replace_workspace(model, finish, changes))
        self.select(None)
        self.replaced.emit()
        if model is self._model:
            self.kind = setup.kind
            self._set_stimuli(setup.data, setup.inputs)

    def add_run(self, description: str, entry: ProjectEntry) -> None:
        """Add a run to those that its model has open, as one undo step."""
        self.run_added.emit()
        self.make_undoable(description, entry.setup.model)
        self._worker.play(False)
        self._worker.submit(lambda work: work.add_run(entry))
        self.select(None)

    def open_demonstration(self, description: str, entry: ProjectEntry) -> None:
        """Replace a model's stimuli and run with these, as one undo step. Undoing it also brings back the board."""
        self._open_with_board(description, entry, Workbench.open_demonstration)

    def open_participant(self, entry: ProjectEntry) -> None:
        """As `open_demonstration`, for a run that has a participant's responses."""
        self._worker.play(False)
        self._open_with_board("open a participant", entry, Workbench.open_participant)

    def _open_with_board(
        self, description: str, entry: ProjectEntry, open_entry: Callable[[Workbench, ProjectEntry], None]
    ) -> None:
        self._push_undo_step(description, self._save_state(entry.setup.model, with_board=True))
        self._worker.submit(lambda work: open_entry(work, entry))
        self.select(None)
        self.replaced.emit()

    def start_drawing(self, model: Model, params: Params | None) -> Setup:
        """Replace the stimuli with blank ones for the user to fill in, and return the new setup.

        Typed stimuli have no units, so for them `params` are kept. Other kinds get the parameter values that the model
        declares for stimuli drawn by hand.
        """
        kind = self.kind if self.kind in model.other_stimuli else model.stimuli
        kept = params if kind in NOTATIONS else None
        inputs = {role: BLANK_INPUTS[role]() for role in model.background if role in BLANK_INPUTS}
        setup = Setup(model, BLANK_STIMULI[kind](), kept or model.params.parse(model.canvas_params), inputs)
        setup = setup.with_origin(MADE_IN_COGSIM)
        self.replace("new drawing", setup, finish=True)
        return setup

    def select(self, row: int | None, turn: bool = True) -> None:
        """Highlight a row of the stimuli in every view, or clear the highlight if `row` is None.

        If `turn` is true, views that have room for only some rows scroll to this one.
        """

        def select(work: Workbench) -> None:
            work.selected = row
            work.show_selected = turned

        turned = turn and row is not None
        if (row, turned) != (self.selected, self._scrolled_to_selection):
            self.selected = row
            self._scrolled_to_selection = turned
            self._worker.submit(select, "select")
            self.selection_changed.emit(row)

    def clear_history(self) -> None:
        """Clear the undo history of every model."""
        self._worker.submit(lambda work: self._states_with_runs.clear(), quiet=True)
        for stack in self._stacks.values():
            stack.clear()

    def _save_state(self, model: Model, with_board: bool = False) -> UndoState:
        """Return an object into which the worker thread will copy the model's stimuli, parameters and runs, for Undo.

        If too many such copies then hold runs, the shortest run among the older copies is dropped.
        """

        def capture(work: Workbench) -> None:
            state.capture(work)
            self._states_with_runs.append(state)
            older = self._states_with_runs[:-LATEST_RUNS_KEPT]
            if len(older) > LONGEST_RUNS_KEPT:
                shortest = min(older, key=lambda each: each.decisions)
                self._states_with_runs.remove(shortest)
                shortest.drop_run()

        state = UndoState(model, with_board)
        self._worker.submit(capture)
        return state

    def _push_undo_step(self, description: str, state: UndoState) -> None:
        self._undo_stack(state.model).push(SwapCommand(description, partial(self._swap, state)))

    def _swap(self, state: UndoState, message: str) -> None:
        """Undo or redo a step, by exchanging the model's stimuli, parameters and runs with those saved in `state`.

        `message` is then announced to the user.
        """
        self._worker.play(False)
        self._worker.submit(state.swap)
        self.edited.emit()
        self.undone.emit()
        self.announced.emit(message)

    def _undo_stack(self, model: Model) -> QUndoStack:
        if model not in self._stacks:
            self._stacks[model] = QUndoStack(self.history)
            self._stacks[model].setUndoLimit(UNDO_LIMIT)
        return self._stacks[model]

    def _set_stimuli(self, table: Table, inputs: Inputs) -> None:
        """Store the stimuli and the other input tables, such as test rows, and emit `changed` if they are new."""
        if table is not self.table or inputs != self.inputs:
            if len(table) < len(self.table):  # the selected index may now belong to another stimulus
                self.select(None)
            self.table = table
            self.inputs = inputs
            self.changed.emit()


class SwapCommand(QUndoCommand):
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
