"""Writing a Python script that repeats a run through cogsim's public interface."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pprint import pformat
from textwrap import indent
from typing import Any

from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.replay import Action, actions_of
from cogsim.engine.run import Run
from cogsim.engine.storage.project import entry_of
from cogsim.errors import InputError

MAX_CELLS = 200_000
LINE_WIDTH = 110


def script(run: Run, views: Sequence[str] = ()) -> str:
    """Return a script that holds the run's data, repeats the run, and saves each of the named views as a PDF.

    Every text that came from the user is written with `repr`, so that none can be taken for code.
    """
    setup = run.setup
    entry = entry_of(run.chains)
    if sum(table.values.size for table in setup.tables) > MAX_CELLS:
        raise InputError(f"A script holds up to {MAX_CELLS:,} cells of data. Save the project, and use cogsim.load.")
    lines = [f"# Written by cogsim {version('cogsim')}.", "import cogsim", ""]
    arguments = [repr(setup.model.name)]
    if setup.data.values.size:
        lines.append(f"data = {table_as_code(setup.data)}")
        arguments.append("data")
    if setup.inputs:
        items = [indent(f"{role!r}: {table_as_code(table)},", "    ") for role, table in setup.inputs.items()]
        lines += ["inputs = {", *items, "}"]
        arguments.append("inputs=inputs")
    arguments += [
        keywords_as_code({"seed": setup.seed, "chains": setup.chains}),
        keywords_as_code(dict(entry.segments[0].params)),
    ]
    lines += ["run = cogsim.start(", *(f"    {each}," for each in arguments), ")"]
    lines += map(action_as_code, actions_of(entry, run.algorithm.one_pass))
    burn = [] if setup.burn is None else [f"burn={setup.burn}"]
    if summary_if_any(run.chains):
        lines.append(f"summary = run.summary({''.join(burn)})")
    lines += [f"run.figure({', '.join([repr(view), *burn])}).save({f'{view}.pdf'!r})" for view in views]
    return "\n".join(lines) + "\n"


def table_as_code(table: Table) -> str:
    """Return the source of a dict that `cogsim.start` accepts as this table. A private table's origin is withheld."""
    fields = (
        f"{key!r}: {pformat(value, width=LINE_WIDTH, compact=True, sort_dicts=False)},"
        for key, value in to_inline_table(table).items()
        if key != "origin" or not table.origin.is_private
    )
    return "\n".join(["{", *(indent(each, "    ") for each in fields), "}"])


def keywords_as_code(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def action_as_code(action: Action) -> str:
    """Return the Python statement that makes one recorded call, such as ("sweep", 100), on a variable called `run`."""
    verb, *arguments = action
    if verb == "forward":
        return "run.step()" if arguments == [1] else f"for _ in range({arguments[0]}):\n    run.step()"
    if verb == "set":
        return f"run.set({keywords_as_code(arguments[0])})"
    if verb == "step":
        return f"run.step(choose={arguments[0]!r})"
    return f"run.{verb}({', '.join(map(repr, arguments))})"
