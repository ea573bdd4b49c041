"""The stimuli as the editors see them, and each model's undo history."""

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
LATEST_KEPT = LONGEST_KEPT = 4  # other undo steps bring back the stimuli and parameters, but not the run


def edited_from(earlier: Table, edited: Table) -> Table:
    """A table that an editor has made afresh is as private as the one that it takes the place of."""
    is_afresh = edited.origin == Origin() and earlier.origin != Origin()
    return replace(edited, origin=earlier.origin) if is_afresh else edited


class Keepsake:
    """A model's whole bench as it was: stimuli, parameters, run and branches. Only the worker touches them."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.entry: Entry | None = None
        self.others: list[Entry] = []

    @property
    def decisions(self) -> int:
        return sum(each.legs[-1].chains[0].end.decisions for each in (self.entry, *self.others) if each and each.legs)

    def take(self, work: Workbench) -> None:
        *self.others, self.entry = work.bench_of(self.model).entries()

    def swap(self, work: Workbench) -> None:
        """Both undo and redo, so that neither loses what was done in between."""
        if earlier := self.entry:
            others = self.others
            self.take(work)
            work.benches[self.model] = Bench(earlier, others=others)

    def drop_run(self) -> None:
        self.entry, self.others = self.entry and Entry(self.entry.setup), []


class Stimuli(QObject):
    """An edit shows here at once, and reaches the run when the worker gets to it."""

    changed = Signal()
    edited = Signal()
    replaced = Signal()
    run_added = Signal()
    wanted = Signal()  # an editor that is holding back what was typed must hand it in
    undone = Signal()  # or redone
    announced = Signal(str)
    selection_changed = Signal(object)

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.table = blank_canvas()
        self.inputs: Inputs = {}
        self.history = QUndoGroup(self)
        self._worker = worker
        self._model: Model | None = None
        self._stacks: dict[Model, QUndoStack] = {}
        self._with_runs: list[Keepsake] = []  # the worker's
        self._stroke: Keepsake | None = None
        self.selected: int | None = None
        self._turned = False
        self.kind = "none"

    @property
    def training_range(self) -> tuple[str, str] | None:
        return self._model.training_range if self._model else None

    def follow(self, setup: Setup) -> None:
        """Take up the worker's state, once it has caught up with every command."""
        if setup.model is not self._model:
            self.select(None)
        self._model, self.kind = setup.model, setup.kind
        self.history.setActiveStack(self._stack(setup.model))
        self._show(setup.data, setup.inputs)

    def preview(self, table: Table, inputs: Inputs | None = None) -> None:
        """Part of a stroke. The whole of it is undone at once."""
        if model := self._model:
            table = edited_from(self.table, table)
            if inputs is not None:
                inputs = {role: edited_from(self.inputs.get(role, table), each) for role, each in inputs.items()}
            self._stroke = self._stroke or self._keep(model)
            self._worker.submit(lambda work: work.bench_of(model).edit(table, inputs), EDIT if inputs is None else "")
            self._show(table, self.inputs if inputs is None else inputs)
            self.edited.emit()

    def commit(self, description: str, table: Table | None = None, inputs: Inputs | None = None) -> None:
        if table is not None:
            self.preview(table, inputs)
        if stroke := self._stroke:
            self._stroke = None
            self._push(description, stroke)

    def make_undoable(self, description: str, model: Model | None = None) -> None:
        """Call just before a command that throws a run away."""
        if model := model or self._model:
            self._push(description, self._keep(model))

    def replace(self, description: str, setup: Setup, finish: bool = False) -> None:
        """Other stimuli altogether, with the parameters and further inputs that go with them."""
        model, changes = setup.model, {"data": setup.data, "params": setup.params, "inputs": setup.inputs}
        self._push(description, self._keep(model))
        self._worker.submit(lambda work: work.replace(model, finish, changes))
        self.select(None)
        self.replaced.emit()
        if model is self._model:
            self.kind = setup.kind
            self._show(setup.data, setup.inputs)

    def add_run(self, description: str, entry: Entry) -> None:
        self.run_added.emit()
        self.make_undoable(description, entry.setup.model)
        self._worker.play(False)
        self._worker.submit(lambda work: work.add(entry))
        self.select(None)

    def start_drawing(self, model: Model, params: Params | None) -> Setup:
        """What is typed has no units, so its parameters can stay."""
        kind = self.kind if self.kind in model.other_stimuli else model.stimuli
        kept = params if kind in NOTATIONS else None
        inputs = {role: BLANK_INPUTS[role]() for role in model.background if role in BLANK_INPUTS}
        setup = Setup(model, BLANK[kind](), kept or model.params.parse(model.drawing), inputs)
        setup = setup.with_origin(MADE_IN_COGSIM)
        self.replace("new drawing", setup, finish=True)
        return setup

    def select(self, row: int | None, turn: bool = True) -> None:
        """It is marked in every view. With `turn`, those with room for only some rows turn to it."""

        def select(work: Workbench) -> None:
            work.selected, work.turned = row, turned

        turned = turn and row is not None
        if (row, turned) != (self.selected, self._turned):
            self.selected, self._turned = row, turned
            self._worker.submit(select, "select")
            self.selection_changed.emit(row)

    def forget(self) -> None:
        self._worker.submit(lambda work: self._with_runs.clear(), quiet=True)
        for stack in self._stacks.values():
            stack.clear()

    def _keep(self, model: Model) -> Keepsake:
        def take(work: Workbench) -> None:
            keepsake.take(work)
            self._with_runs.append(keepsake)
            if len(older := self._with_runs[:-LATEST_KEPT]) > LONGEST_KEPT:
                self._with_runs.remove(shortest := min(older, key=lambda each: each.decisions))
                shortest.drop_run()

        keepsake = Keepsake(model)
        self._worker.submit(take)
        return keepsake

    def _push(self, description: str, keepsake: Keepsake) -> None:
        self._stack(keepsake.model).push(Swap(description, partial(self._swap, keepsake)))

    def _swap(self, keepsake: Keepsake, news: str) -> None:
        self._worker.play(False)
        self._worker.submit(keepsake.swap)
        self.edited.emit()
        self.undone.emit()
        self.announced.emit(news)

    def _stack(self, model: Model) -> QUndoStack:
        if model not in self._stacks:
            self._stacks[model] = QUndoStack(self.history)
            self._stacks[model].setUndoLimit(UNDO_LIMIT)
        return self._stacks[model]

    def _show(self, table: Table, inputs: Inputs) -> None:
        if table is not self.table or inputs != self.inputs:
            if len(table) < len(self.table):  # its row may now be another's
                self.select(None)
            self.table, self.inputs = table, inputs
            self.changed.emit()


class Swap(QUndoCommand):
    def __init__(self, description: str, swap: Callable[[str], None]) -> None:
        super().__init__(description)
        self._swap, self._undone = swap, False

    def undo(self) -> None:
        self._undone = True
        self._swap(f"Undid: {self.text()}")

    def redo(self) -> None:
        if self._undone:  # Qt also calls this when the step is first pushed
            self._swap(f"Redid: {self.text()}")
