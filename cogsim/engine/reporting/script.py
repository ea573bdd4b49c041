"""Writing a Python script that repeats a run through cogsim's public interface."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import zip_longest
from pprint import pformat
from textwrap import indent
from typing import Any

import numpy as np

from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.data.matching import is_same_table, row_contents
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.protocol import Inputs
from cogsim.engine.replay import Action, RecordedEdit, actions_of, edits_of
from cogsim.engine.run import Run
from cogsim.engine.storage.project import ProjectEntry, entry_of
from cogsim.errors import InputError

MAX_CELLS = 200_000
LINE_WIDTH = 110


def script(run: Run, views: Sequence[str] = ()) -> str:
    """Return a script that holds the run's data, repeats the run, and saves each of the named views as a PDF.

    Every text that came from the user is written with `repr`, so that none can be taken for code.
    """
    lines = [f"# Written by cogsim {version('cogsim')}.", "import cogsim", ""]
    lines += run_as_code(entry_of(run.chains), run.algorithm.one_pass, "run")
    burn = [] if run.setup.burn is None else [f"burn={run.setup.burn}"]
    if summary_if_any(run.chains):
        lines.append(f"summary = run.summary({''.join(burn)})")
    views = [view for view in views if view in [own.name for own in run.setup.model.views]]  # it holds no responses
    lines += [f"run.figure({', '.join([repr(view), *burn])}).save({f'{view}.pdf'!r})" for view in views]
    return "\n".join(lines) + "\n"


def run_as_code(entry: ProjectEntry, one_pass: bool, name: str) -> list[str]:
    """Return the statements that make a run again, in a variable with this name."""
    setup = entry.first_setup
    edits = edits_of(entry)
    stimuli = [setup.data, *(edit.data for edit in edits)]
    check_size(sum(table.values.size for table in setup.tables) + sum(map(cells_to_write, stimuli[1:], stimuli)))
    lines = []
    if edits:
        lines.append("# These are the stimuli as they were before any edit, so they have any rows that were deleted.")
    arguments = [repr(setup.model.name)]
    if setup.data.values.size:
        lines.append(f"data = {table_as_code(setup.data)}")
        arguments.append("data")
    if setup.inputs:
        lines += inputs_as_code(setup.inputs)
        arguments.append("inputs=inputs")
    arguments += [keywords_as_code({"seed": setup.seed, "chains": setup.chains}), keywords_as_code(dict(setup.params))]
    lines += [f"{name} = cogsim.start(", *(f"    {each}," for each in arguments if each), ")"]
    data, inputs = setup.data, setup.inputs
    for verb, *rest in actions_of(entry, one_pass):
        if verb == "edit":
            edit = edits[rest[0]]
            lines += edit_as_code(edit, data, inputs, name)
            data, inputs = edit.data, edit.inputs
        else:
            lines.append(action_as_code((verb, *rest), name))
    return lines


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"A script holds up to {MAX_CELLS:,} cells of data. Save the project, and use cogsim.load.")


def inline_fields(table: Table) -> dict[str, Any]:
    """Return a dict that `cogsim.start` accepts as this table. A private table's origin is withheld."""
    return {
        key: value for key, value in to_inline_table(table).items() if key != "origin" or not table.origin.is_private
    }


def table_as_code(table: Table) -> str:
    fields = (
        f"{key!r}: {pformat(value, width=LINE_WIDTH, compact=True, sort_dicts=False)},"
        for key, value in inline_fields(table).items()
    )
    return "\n".join(["{", *(indent(each, "    ") for each in fields), "}"])


def inputs_as_code(inputs: Inputs) -> list[str]:
    items = [indent(f"{role!r}: {table_as_code(table)},", "    ") for role, table in inputs.items()]
    return ["inputs = {", *items, "}"]


def rows_to_rewrite(table: Table, earlier: Table) -> list[int] | None:
    """Return the rows that an edit changed or appended, or None if it did more, so that the table is written whole."""
    if len(table) < len(earlier) or table.names != earlier.names or table.column_names != earlier.column_names:
        return None
    if any(
        (a.kind, a.role, a.levels) != (b.kind, b.role, b.levels)
        for a, b in zip(table.columns, earlier.columns, strict=True)
    ):
        return None
    contents = zip_longest(row_contents(table), row_contents(earlier))
    return [row for row, (ours, theirs) in enumerate(contents) if ours != theirs]


def cells_to_write(table: Table, earlier: Table) -> int:
    rows = rows_to_rewrite(table, earlier)
    return table.values.size if rows is None else len(rows) * len(table.columns)


def edit_as_code(edit: RecordedEdit, earlier: Table, earlier_inputs: Inputs, name: str) -> list[str]:
    """Return the statements that change the script's variable `data` from the `earlier` table, and edit the run."""
    rows = rows_to_rewrite(edit.data, earlier)
    lines = [f"data = {table_as_code(edit.data)}"] if rows is None else []
    for row in rows or ():
        cells = to_inline_table(edit.data.with_rows(np.array([row])))["rows"][0]
        lines.append(f"data['rows'][{row}] = {cells}" if row < len(earlier) else f"data['rows'].append({cells})")
    arguments = ["data"]
    if edit.inputs.keys() != earlier_inputs.keys() or not all(
        is_same_table(table, earlier_inputs[role]) for role, table in edit.inputs.items()
    ):
        lines += inputs_as_code(edit.inputs)
        arguments.append("inputs=inputs")
    if edit.rows is not None:
        arguments.append(f"rows={edit.rows}")
    if edit.keep_estimates:
        arguments.append("keep_estimates=True")
    return [*lines, f"{name}.edit({', '.join(arguments)})"]


def keywords_as_code(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def action_as_code(action: Action, name: str) -> str:
    """Return the statement that makes one recorded call, such as ("sweep", 100), on the variable with this name."""
    verb, *arguments = action
    if verb == "forward":
        return f"{name}.step()" if arguments == [1] else f"for _ in range({arguments[0]}):\n    {name}.step()"
    if verb == "set":
        return f"{name}.set({keywords_as_code(arguments[0])})"
    if verb == "step":
        return f"{name}.step(choose={arguments[0]!r})"
    return f"{name}.{verb}({', '.join(map(repr, arguments))})"
