"""The editors for paired choices: how often each option was chosen over each other, and the options' aspects.

Adding, removing or renaming an option changes both tables.
"""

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
from cogsim.ui.editors.cells import ButtonSpecs, CellEditor, CellTableModel, DataRole, ModelIndex
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.widgets import select_only

INPUTS_BY_OPTION = ("aspects", "tree")  # the model's further inputs that have one row for each option
TableChange = Callable[[Table], Table]


def next_numbered_name(stem: str, names: tuple[str, ...]) -> str:
    """Return a name such as 'option 4' that is not among `names`, counting up from one more than their number."""
    return next(name for number in count(len(names) + 1) if (name := f"{stem} {number}") not in names)


def with_own_aspect_renamed(table: Table, row: int, name: str) -> Table:
    """Return a table of options by aspects in which the column named after the option in `row`, if any, is renamed.

    That column is the aspect that is unique to the option, so it is renamed when the option is.
    """
    option = table.row_names[row]
    if option not in table.column_names:
        return table
    index = table.column_names.index(option)
    return table.with_column(index, replace(table.columns[index], name=name))


class ChoiceCountsModel(CellTableModel):
    """A Qt table model of choice counts. Its diagonal is disabled, as no option is paired with itself."""

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return Qt.ItemFlag.NoItemFlags if index.row() == index.column() else super().flags(index)

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        return "–" if index.row() == index.column() and role == DataRole.DisplayRole else super().data(index, role)


class AspectTicksModel(CellTableModel):
    """A Qt table model that shows a tick where an option has an aspect."""

    def data(self, index: ModelIndex, role: int = DataRole.DisplayRole) -> Any:
        if role == DataRole.DisplayRole:
            text = super().data(index, role)
            return {"1": "✓", "0": ""}.get(text, text)
        return Qt.AlignmentFlag.AlignCenter if role == DataRole.TextAlignmentRole else super().data(index, role)


class OptionEditor(CellEditor):
    """The base of the editors whose rows are choice options. It keeps the counts and tables such as the aspects in
    step.
    """

    has_roles = False
    kind = "pairs"

    @property
    def pairs(self) -> Table:
        """The choice counts as a square matrix, or the stimuli as they are if they cannot be made into one."""
        with suppress(InputError):
            return choices.as_choice_matrix(self._stimuli.table)
        return self._stimuli.table

    def _change_options(self, description: str, change_counts: TableChange, change_input: TableChange) -> None:
        """Change the choice counts, and each other table with a row per option (such as the aspects), as one undoable
        edit.
        """

        def change() -> None:
            pairs = choices.as_choice_matrix(self._stimuli.table)
            inputs = dict(self._stimuli.inputs)
            for role in inputs.keys() & INPUTS_BY_OPTION:
                inputs[role] = change_input(choices.in_option_order(inputs[role], pairs.row_names))
            self._stimuli.commit(description, choices.as_choice_matrix(change_counts(pairs)), inputs)

        self._run_showing_errors(change)

    def _rename_row(self, index: int) -> None:
        if name := self._ask_name("option", self.pairs.row_names[index]):
            self._change_options(
                "rename an option",
                lambda pairs: pairs.with_name(index, name).with_column(index, Column(name)),
                lambda table: with_own_aspect_renamed(table, index, name).with_name(index, name),
            )


class PairsEditor(OptionEditor):
    """An editor of how often each row's option was chosen over each column's."""

    title = "Edit counts"
    caption = "How often the row's option was chosen over the column's. Double-click a name to change it."
    table_model_class = ChoiceCountsModel

    @property
    def table(self) -> Table:
        return self.pairs

    def _buttons(self) -> ButtonSpecs:
        return (
            ("+ Option", "Add an option. Double-click its name to change that.", self._add_row),
            ("− Options", "Remove the selected rows' options", self._remove_rows),
        )

    def _add_row(self) -> None:
        """Add an option that has no counts yet, and one aspect of its own."""
        name = next_numbered_name("option", self.pairs.row_names)

        def with_new_option(table: Table, diagonal_value: float) -> Table:
            cells = np.pad(table.values, ((0, 1), (0, 1)))
            cells[-1, -1] = diagonal_value
            return replace(table, values=cells, columns=(*table.columns, Column(name)), names=(*table.names, name))

        self._change_options(
            "add an option", lambda pairs: with_new_option(pairs, 0), lambda table: with_new_option(table, 1)
        )

    def _remove_rows(self) -> None:
        if len(rows := np.unique(self._selected_cells()[0]).tolist()):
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
    """An editor of which aspects each option has. It edits the model's 'aspects' input, not the counts."""

    title = "Edit aspects"
    caption = "Click a cell to tick it. Double-click a name to change it."
    table_model_class = AspectTicksModel

    def __init__(self, stimuli: StimulusDocument) -> None:
        super().__init__(stimuli)
        self.grid.setEditTriggers(QAbstractItemView.EditTrigger.AnyKeyPressed)
        self.grid.clicked.connect(lambda index: self._toggle(index.row(), index.column()))

    @property
    def table(self) -> Table:
        """The aspects, with a row for each option. If none were given, each option has one aspect of its own."""
        options = self.pairs.row_names
        aspects = self._stimuli.inputs.get("aspects", choices.unique_aspects(options))
        with suppress(InputError):
            return choices.in_option_order(aspects, options)
        return aspects

    def _commit(self, description: str, table: Table) -> None:
        self._stimuli.commit(description, self._stimuli.table, {**self._stimuli.inputs, "aspects": table})

    def _buttons(self) -> ButtonSpecs:
        return (
            ("+ Aspect", "Add an aspect. Double-click its name to change that.", self._add_column),
            ("− Aspects", "Remove the selected aspects. Click a name to select one.", self._remove_columns),
        )

    def _toggle(self, row: int, column: int) -> None:
        self._edit("tick an aspect", lambda table: table.with_cells(row, column, table.values[row, column] != 1))

    def _add_column(self) -> None:
        column = Column(next_numbered_name("aspect", self.table.column_names), "categorical")
        self._edit("add an aspect", lambda table: table.with_new_column(column).with_cells(slice(None), -1, 0))
        select_only(self.grid, 0, self._table_model.columnCount() - 1, "cell")
