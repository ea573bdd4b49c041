"""The stimuli as the editors see them, and the undo history of each model's."""

from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoGroup, QUndoStack

from cogsim.data.table import Table, blank_canvas, from_images
from cogsim.engine.params import Params
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.ui.worker import EDIT, Worker

BLANK = {"points": blank_canvas, "images": lambda: from_images(np.zeros((1, 8, 8)), source="your drawing")}
UNDO_LIMIT = 200


class Stimuli(QObject):
    """An edit shows here at once, and reaches the run when the worker gets to it."""

    changed = Signal()
    edited = Signal()

    def __init__(self, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self.table = blank_canvas()
        self.history = QUndoGroup(self)
        self._worker = worker
        self._setup: Setup | None = None
        self._stacks: dict[Model, QUndoStack] = {}
        self._committed: Table | None = None  # what there was before the stroke under way

    def follow(self, setup: Setup) -> None:
        """Take up the worker's state, once it has caught up with every command."""
        self._setup = setup
        self.history.setActiveStack(self._stack(setup.model))
        self._show(setup.data)

    def preview(self, table: Table) -> None:
        """Part of a stroke. The whole of it is undone at once."""
        if self._setup:
            self._committed = self.table if self._committed is None else self._committed
            self.apply(self._setup.model, {"data": table})

    def commit(self, description: str, table: Table | None = None) -> None:
        if table is not None:
            self.preview(table)
        before, self._committed = self._committed, None
        if self._setup and before is not None:
            edit = Edit(self, self._setup.model, description, {"data": before}, {"data": self.table}, applied=True)
            self._stack(self._setup.model).push(edit)

    def replace(self, description: str, before: Setup, data: Table, params: Params) -> None:
        """Other stimuli altogether, with the parameters that go with them."""
        old = {"data": before.data, "params": before.params, "inputs": before.inputs}
        edit = Edit(self, before.model, description, old, {"data": data, "params": params, "inputs": {}})
        self._stack(before.model).push(edit)

    def start_drawing(self) -> None:
        if self._setup:
            model = self._setup.model
            self.replace("new drawing", self._setup, BLANK[model.stimuli](), model.params.parse(model.drawing))

    def apply(self, model: Model, fields: dict[str, Any]) -> None:
        only_data = len(fields) == 1
        self._worker.submit(lambda work: work.bench_of(model).restart(only_data, **fields), EDIT if only_data else "")
        if self._setup and model is self._setup.model:
            self._show(fields["data"])
        if only_data:
            self.edited.emit()

    def forget(self) -> None:
        for stack in self._stacks.values():
            stack.clear()

    def _stack(self, model: Model) -> QUndoStack:
        if model not in self._stacks:
            self._stacks[model] = QUndoStack(self.history)
            self._stacks[model].setUndoLimit(UNDO_LIMIT)
        return self._stacks[model]

    def _show(self, table: Table) -> None:
        if table is not self.table:
            self.table = table
            self.changed.emit()


class Edit(QUndoCommand):
    def __init__(
        self,
        stimuli: Stimuli,
        model: Model,
        description: str,
        before: dict[str, Any],
        after: dict[str, Any],
        applied: bool = False,
    ) -> None:
        super().__init__(description)
        self._stimuli, self._model, self._before, self._after, self._applied = stimuli, model, before, after, applied

    def redo(self) -> None:
        if not self._applied:
            self._stimuli.apply(self._model, self._after)
        self._applied = False

    def undo(self) -> None:
        self._stimuli.apply(self._model, self._before)
