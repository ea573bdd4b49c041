"""A table cut down to the columns that its models use, for a recipe that carries the user's data."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cogsim.data.domains import arguments, corpora, graphs
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.domains.trials.conditioning import PHASE, Trials
from cogsim.data.headings import bare
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError

# The rest of a reading's report quotes cells that were not used, and names files.
NEEDED_OF_READING = ("lines", "row_names", "taken_as", "stacked_along", "axis_names")


def used_stimuli(table: Table, kinds: Collection[str], learns_functions: bool) -> Table:
    """`kinds` are those of the stimuli of the models that are given the table."""
    with suppress(InputError):  # then the model has not run on it
        if set(kinds) == {"trials"}:
            trials = Trials(table).data  # whose columns all have their roles, which fewer columns might not suggest
            used = [each.name for each in trials.columns if each.role not in ("ignore", "response", "name", "item")]
            phases = [heading for heading in trials.column_names if bare(heading) == PHASE]
            return with_only(replace(trials, names=(), reading={}), [*used, *phases])
        return with_only(table, {name for kind in kinds for name in headings_used(table, kind, learns_functions)})
    return with_only(table, table.column_names)


def headings_used(table: Table, kind: str, learns_functions: bool) -> Collection[str]:
    if kind == "arguments":
        used = [*arguments.headed(table, "premise", "conclusion"), *arguments.headed(table, *arguments.RATINGS)[:1]]
        return [table.column_names[index] for index in used]
    if (
        kind in ("documents", "utterances")
        and corpora.as_list(table) is None
        and (texts := running_text.text_column(table))
    ):
        for index, column in enumerate(table.columns):
            if column.levels and [table.text(row, index) for row in range(len(table))] == texts:
                return [column.name]
        return []  # the texts are the rows' names
    if kind == "documents":
        return [column.name for column in table.columns if column.role != "label"]
    return table.column_names if table.image_shape else stimuli_in(table, kind, learns_functions).column_names


def used_input(table: Table, role: str, stimuli: Table) -> Table:
    """Test rows need only the columns that the stimuli have, unless they are matched to those by their order."""
    used = list(table.column_names)
    if role == "test" and not (table.image_shape or stimuli.image_shape):
        ours = set(map(bare, stimuli.column_names))
        shared = [column.name for column in table.columns if bare(column.name) in ours]
        if shared:
            used = [*shared, *(table.column_names[index] for index in table.columns_with("label"))]
    elif role == "graph":
        with suppress(InputError):
            unused = graphs.graph_in(table).unused
            used = [heading for heading in used if heading not in unused]
    return with_only(table, used)


def with_only(table: Table, headings: Collection[str]) -> Table:
    reading = {key: table.reading[key] for key in NEEDED_OF_READING if key in table.reading}
    if not headings and table.names:
        return replace(running_text.from_lines(table.names, table.source), origin=table.origin)
    kept = set(headings)
    unused = [index for index, heading in enumerate(table.column_names) if heading not in kept]
    return replace(table.without_columns(unused) if unused else table, reading=reading)
