"""Paired counts, and the aspects of their options. What is done to an option is done in both."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView

from cogsim.data.columns import Column
from cogsim.data.domains import choices
from cogsim.data.table import Table
from cogsim.errors import InputError
from cogsim.ui.editors.cells import Buttons, CellEditor, Cells, Data, Index
from cogsim.ui.editors.stimuli import Stimuli

BY_OPTION = ("aspects", "tree")  # further inputs with a row for each
Change = Callable[[Table], Table]


def unused(stem: str, names: tuple[str, ...]) -> str:
    return next(name for number in count(len(names) + 1) if (name := f"{stem} {number}") not in names)


def with_own_aspect_named(table: Table, row: int, name: str) -> Table:
    if (old := table.row_names[row]) not in table.column_names:
        return table
    return table.with_column(at := table.column_names.index(old), replace(table.columns[at], name=name))


class Counts(Cells):
    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.NoItemFlags if index.row() == index.column() else super().flags(index)

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        return "–" if index.row() == index.column() and role == Data.DisplayRole else super().data(index, role)


class Ticks(Cells):
    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        if role == Data.DisplayRole:
            return {"1": "✓", "0": ""}.get(text := super().data(index, role), text)
        return Qt.AlignmentFlag.AlignCenter if role == Data.TextAlignmentRole else super().data(index, role)


class OptionEditor(CellEditor):
    has_roles, kind = False, "pairs"

    @property
    def pairs(self) -> Table:
        with suppress(InputError):
            return choices.square(self._stimuli.table)
        return self._stimuli.table

    def _change_options(self, description: str, of_pairs: Change, of_others: Change) -> None:
        def change() -> None:
            pairs, inputs = choices.square(self._stimuli.table), dict(self._stimuli.inputs)
            for role in inputs.keys() & BY_OPTION:
                inputs[role] = of_others(choices.by_option(inputs[role], pairs.row_names))
            self._stimuli.commit(description, choices.square(of_pairs(pairs)), inputs)

        self._try(change)

    def _rename_row(self, index: int) -> None:
        if name := self._ask_name("option", self.pairs.row_names[index]):
            self._change_options(
                "rename an option",
                lambda pairs: pairs.with_name(index, name).with_column(index, Column(name)),
                lambda table: with_own_aspect_named(table, index, name).with_name(index, name),
            )


class PairsEditor(OptionEditor):
    title = "Edit counts"
    caption = "Row chosen over column. Double-click a name to change it."
    cells = Counts

    @property
    def table(self) -> Table:
        return self.pairs

    def _buttons(self) -> Buttons:
        return (
            ("+ Option", "Add an option. Double-click its name to change that.", self._add_row),
            ("− Options", "Remove the selected rows' options", self._remove_rows),
        )

    def _add_row(self) -> None:
        name = unused("option", self.pairs.row_names)

        def widened(table: Table, corner: float) -> Table:
            cells = np.pad(table.values, ((0, 1), (0, 1)))
            cells[-1, -1] = corner
            return replace(table, values=cells, columns=(*table.columns, Column(name)), names=(*table.names, name))

        self._change_options("add an option", lambda pairs: widened(pairs, 0), lambda table: widened(table, 1))

    def _remove_rows(self) -> None:
        if len(rows := np.unique(self._selected()[0]).tolist()):
            self._change_options(
                "remove options",
                lambda pairs: pairs.without_rows(rows).without_columns(rows),
                lambda table: table.without_rows(rows),
            )
        else:
            super()._remove_rows()

    def _rename_column(self, index: int) -> None:
        self._rename_row(index)


class AspectEditor(OptionEditor):
    title = "Edit aspects"
    caption = "Click a cell to tick it. Double-click a name to change it."
    cells = Ticks

    def __init__(self, stimuli: Stimuli) -> None:
        super().__init__(stimuli)
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.AnyKeyPressed)
        self.grid.clicked.connect(lambda index: self._toggle(index.row(), index.column()))

    @property
    def table(self) -> Table:
        options = self.pairs.row_names
        aspects = self._stimuli.inputs.get("aspects", choices.own_aspects(options))
        with suppress(InputError):
            return choices.by_option(aspects, options)
        return aspects

    def _commit(self, description: str, table: Table) -> None:
        self._stimuli.commit(description, self._stimuli.table, {**self._stimuli.inputs, "aspects": table})

    def _buttons(self) -> Buttons:
        return (
            ("+ Aspect", "Add an aspect. Double-click its name to change that.", self._add_column),
            ("− Aspects", "Remove the selected aspects. Click a name to select one.", self._remove_columns),
        )

    def _toggle(self, row: int, column: int) -> None:
        self._edit("tick an aspect", lambda table: table.with_cells(row, column, table.values[row, column] != 1))

    def _add_column(self) -> None:
        column = Column(unused("aspect", self.table.column_names), "categorical")
        self._edit("add an aspect", lambda table: table.with_new_column(column).with_cells(slice(None), -1, 0))
        self.grid.setCurrentIndex(self._cells.index(0, self._cells.columnCount() - 1))
