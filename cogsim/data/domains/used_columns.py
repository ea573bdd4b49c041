"""Cuts a table down to the columns that its models use, so that an exported figure embeds no more data than it must."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cogsim.data.domains import arguments, corpora, graphs
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.domains.trials.conditioning import PHASE, Trials
from cogsim.data.headings import normalised_heading
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError

# Only these entries of `Table.reading` are kept, because the others name files and quote cells that were not used.
KEPT_READING_KEYS = ("lines", "row_names", "taken_as", "stacked_along", "axis_names")


def used_stimuli(table: Table, kinds: Collection[str], learns_functions: bool, uses_time: bool) -> Table:
    """Return the table of stimuli with only the columns that its models use.

    `kinds` holds the kind of stimuli that each of those models takes, such as "trials". If they cannot read the table,
    every column is kept. `uses_time` says whether any of them, as it is set up, reads a column of time.
    """
    times = [column.name for column in table.columns if uses_time and column.kind == "time"]
    with suppress(InputError):  # a model that refuses the table has not run on it
        if set(kinds) == {"trials"}:
            # Fix the roles now, because they might be inferred differently from fewer columns.
            trials = Trials(table).data
            used = [each.name for each in trials.columns if each.role not in ("ignore", "response", "name", "item")]
            phases = [heading for heading in trials.column_names if normalised_heading(heading) == PHASE]
            return with_only_columns(replace(trials, names=(), reading={}), [*used, *phases, *times])
        headings = {name for kind in kinds for name in headings_used(table, kind, learns_functions)}
        return with_only_columns(table, {*headings, *times})
    return with_only_columns(table, table.column_names)


def headings_used(table: Table, kind: str, learns_functions: bool) -> Collection[str]:
    """Return the headings of the columns that a model uses, given the `kind` of stimuli that it takes."""
    if kind == "arguments":
        used = [
            *arguments.columns_starting_with(table, "premise", "conclusion"),
            *arguments.columns_starting_with(table, *arguments.RATING_HEADINGS)[:1],
        ]
        return [table.column_names[index] for index in used]
    if (
        kind in ("documents", "utterances")
        and corpora.as_word_list(table) is None
        and (texts := running_text.text_column(table))
    ):
        for index, column in enumerate(table.columns):
            if column.levels and table.texts(index) == texts:
                return [column.name]
        return []  # the texts are the rows' names
    if kind == "documents":
        return [column.name for column in table.columns if column.role != "label"]
    return table.column_names if table.image_shape else stimuli_in(table, kind, learns_functions).column_names


def used_input(table: Table, role: str, stimuli: Table) -> Table:
    """Return a table that a model takes besides its `stimuli`, with only the columns that the model uses.

    `role` says what the table is for, such as "test" or "graph". Test rows keep their label and the columns that the
    stimuli also have. If they share no heading with the stimuli, they are matched by position and keep every column. A
    graph keeps the columns that describe it.
    """
    used = list(table.column_names)
    if role == "test" and not (table.image_shape or stimuli.image_shape):
        stimulus_headings = set(map(normalised_heading, stimuli.column_names))
        shared = [column.name for column in table.columns if normalised_heading(column.name) in stimulus_headings]
        if shared:
            used = [*shared, *(table.column_names[index] for index in table.columns_with("label"))]
    elif role == "graph":
        with suppress(InputError):
            unused = graphs.graph_in(table).unused
            used = [heading for heading in used if heading not in unused]
    return with_only_columns(table, used)


def with_only_columns(table: Table, headings: Collection[str]) -> Table:
    """Return the table with only the columns that have these headings, and only the essentials of how it was read.

    If no heading is given and the rows have names, the names are taken to be the documents that a model of text reads,
    and become the only column.
    """
    reading = {key: table.reading[key] for key in KEPT_READING_KEYS if key in table.reading}
    if not headings and table.names:
        return replace(running_text.from_lines(table.names, table.source), origin=table.origin)
    kept = set(headings)
    unused = [index for index, heading in enumerate(table.column_names) if heading not in kept]
    return replace(table.without_columns(unused) if unused else table, reading=reading)
