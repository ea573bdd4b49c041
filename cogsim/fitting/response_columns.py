"""Reading a table of responses, and deciding the role of each column: stimulus, response, participant and so on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data import headings
from cogsim.data.columns import SHOWN_ROLES, Role, kind_and_role
from cogsim.data.domains.trials import bandits
from cogsim.data.domains.trials.columns import LEARNER_ROLES, Task
from cogsim.data.domains.trials.conditioning import with_explicit_cues
from cogsim.data.domains.trials.cues import NO_CUE_NOTE
from cogsim.data.domains.trials.questions import inline_toml, table_or_question
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.headings import normalised_heading
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.report import ReadReport
from cogsim.data.io.tabulating import doubts_apart_from, likely_missing_code
from cogsim.data.reading import DataSource, finish_table, load_cells
from cogsim.data.table import Table
from cogsim.engine.protocol import Model
from cogsim.errors import InputError, Question, quoted_list, unknown_name_error
from cogsim.fitting.settings import Responses

# The roles that have a key of their own under [responses], which gives the heading of their column.
NAMED_ROLES: tuple[Role, ...] = ("response", "participant", "condition", "item", "label", "outcome")
MAX_SPLITS = 40  # of the predictive check
MIN_CHOICE_FRACTION = 0.9  # whole numbers are choices if the commonest few fill this fraction of the rows


def task_of(models: Sequence[Model], own_trials: bool) -> Task:
    """Return the kind of task that a table of responses must describe, for these models to be fitted to it.

    `own_trials` is whether the table holds each participant's stimuli. If not, its rows are responses to "items".
    """
    if not own_trials:
        return "items"
    if any(model.stimuli == "trials" for model in models):
        return "conditioning"
    if any(model.training_range for model in models):
        return "functions"
    return "flips" if all(model.stimuli in ("flips", "numbers", "values") for model in models) else "categories"


def read_responses(data: Any, declared: Responses, task: Task) -> Table:
    """Read a table of responses from a file or an object, and return only the columns that a fit uses.

    Each is marked with what it holds (stimulus, response, …). If that is in doubt, an error is raised that asks the
    user about it.
    """
    source = DataSource.of(data)
    report = ReadReport(source.name, ReadOptions.parse(declared.read), wants_responses=True)
    named = {declared.participant: "participant"} if declared.participant else {}
    report.options = ReadOptions.parse(declared.read | {"columns": named | report.options.columns})
    # The participants' column is declared first, since reading several files or sheets depends on whether there is one.
    cells = load_cells(source, report)
    if not isinstance(cells, CellGrid):
        raise InputError(f"{source.name} is not a table of responses.")
    columns = columns_declared(declared, cells.unique_headings, task)
    # Reading drops a column that is declared "ignore". One that splits the check is given that role only afterwards.
    to_split_by = {name.strip().casefold() for name in declared.check_by}
    only_checked = [name for name, words in columns.items() if words == "ignore" and name.casefold() in to_split_by]
    report.options = ReadOptions.parse(
        declared.read | {"columns": {name: words for name, words in columns.items() if name not in only_checked}}
    )
    table = finish_table(cells, report)
    table = table.with_roles({index: "ignore" for index, name in enumerate(table.column_names) if name in only_checked})
    assignment = assign_roles(table, task, True, bool(declared.stimuli))
    table = table_or_question(assignment, ReadOptions.parse(declared.read).as_written())
    return keep_used_columns(table, task, [matching_heading(name, table.column_names) for name in declared.check_by])


def columns_declared(declared: Responses, in_file: Sequence[str], task: Task) -> dict[str, str]:
    """Return what the study says each column of its responses holds (stimulus, response, …), keyed by heading.

    This is the reading option `columns`, with the columns that the study's [responses] section names added. `in_file`
    lists the file's headings. A heading under `stimuli` becomes the response, label or outcome if it is a usual name
    for one that is still lacking. In function learning, the last of several stimuli may be the outcome y.
    """
    options = ReadOptions.parse(declared.read)
    columns = dict(options.columns)
    if task == "items":  # a row's name is then the item that it is a response to
        columns |= {heading: "item" for heading, words in columns.items() if words == "name"}

    def give(heading: str, role: Role) -> None:
        before = kind_and_role(columns.get(heading, ""))[1]
        if before not in ("", role):
            message = f"'{heading}' cannot be both {with_article(before)} and {with_article(role)}. Keep one."
            if {before, role} == {"response", "stimulus"}:
                message += f" {bandits.OUTSIDE_THESE_MODELS}"
            raise InputError(message)
        columns[heading] = f"{columns.get(heading, '')} {role}".strip()

    def heading_for(name: str) -> str:
        is_part_of_split_column = name.rpartition(" ")[0] in options.split
        return name if is_part_of_split_column else matching_heading(name, in_file)

    stimuli = list(map(heading_for, declared.stimuli))
    for role in [role for role in NAMED_ROLES if getattr(declared, role)]:
        if role != "item" or heading_for(declared.item) not in stimuli:
            give(heading_for(getattr(declared, role)), role)
    roles = {kind_and_role(words)[1] for words in columns.values()}
    usual_roles = headings.ROLES_IN_CONDITIONING if task == "conditioning" else headings.ROLES_IN_OTHER_TRIALS
    for heading in stimuli:
        usual_role = usual_roles.get(normalised_heading(heading))
        if usual_role in ("response", "label", "outcome") and usual_role not in roles:
            give(heading, usual_role)
        if kind_and_role(columns.get(heading, ""))[1] not in ("label", "outcome"):
            is_y = (
                task == "functions" and heading == stimuli[-1] and len(stimuli) > 1 and not roles & {"outcome", "label"}
            )
            give(heading, "outcome" if is_y and "outcome" not in map(normalised_heading, in_file) else "stimulus")
    return columns


def with_article(role: str) -> str:
    """Return a column's role as it reads in a sentence, such as "the label" or "a stimulus"."""
    return {"ignore": "ignored", "stimulus": "a stimulus"}.get(role, f"the {role}")


def matching_heading(name: str, in_file: Sequence[str]) -> str:
    """Return the file's heading that equals `name` or, failing that, the only one that differs from it just in case."""
    alike = [heading for heading in in_file if heading == name.strip()]
    alike = alike or [heading for heading in in_file if heading.casefold() == name.strip().casefold()]
    if len(alike) > 1:
        raise Question(f"'{name}' could be {quoted_list(alike)}. Write it as the file does.")
    if not alike:
        raise unknown_name_error("column of the responses", name, in_file)
    return alike[0]


def keep_used_columns(table: Table, task: Task, check_by: Sequence[str] = ()) -> Table:
    """Check a table of responses, and keep only the columns that a fit uses, such as the stimuli and the response.

    The other columns and the rows' names are dropped because they may be private, and must not be embedded in a saved
    figure. `check_by` has the headings of any that the predictive check is split by, which are kept too.
    """
    roles = ("response", *LEARNER_ROLES, *(("item",) if task == "items" else SHOWN_ROLES))
    if task == "conditioning":
        table = with_explicit_cues(table)
    if task != "items" and not table.columns_with(*SHOWN_ROLES):
        raise InputError(f"{table.source} has no columns of stimuli. Add them, or give the study its data.")
    check_values_of_responses(table)
    if task in ("conditioning", "categories"):
        bandits.refuse_choices_without_cues(table)
        bandits.refuse_response_as_stimulus(table)
    used = table.columns_with(*roles)
    table = with_choices_marked(table)
    unused = [
        *table.reading.get("ignored", ()),
        *(name for index, name in enumerate(table.column_names) if index not in used),
    ]
    doubts = doubts_apart_from(table.reading.get("doubts", ()), unused)
    reading = {"ignored": unused, "doubts": doubts, "left_out": table.reading.get("left_out", {})}
    kept = sorted({*used, *map(table.column_names.index, check_by)})
    return replace(table.with_columns(kept), names=(), reading=reading)


def check_values_of_responses(table: Table) -> None:
    """Raise InputError if the column of responses is empty, or has an outlier that looks like a code for "missing"."""
    (index,) = table.columns_with("response")
    column, values = table.columns[index], table.values[:, index]
    if np.isnan(values).all():
        raise InputError(f"In {table.source}, the responses' column '{column.name}' is empty.")
    if not (column.kind_is_declared or column.levels) and (code := likely_missing_code(values[~np.isnan(values)])):
        raise Question(
            f"The responses in '{column.name}' include {code}, far from the others. If it is a response, declare the "
            f"column continuous. If it means none, read them with codes = {inline_toml({column.name: {code: ''}})}."
        )


def with_choices_marked(table: Table) -> Table:
    """Return the table with its responses marked categorical, if they are whole numbers and a few fill nearly every
    row.

    "A few" is the number of categories, or two. The rare other numbers are then slips, or codes for no response.
    """
    (index,) = table.columns_with("response")
    column, values = table.columns[index], table.values[:, index]
    counts = np.sort(np.unique(values[~np.isnan(values)], return_counts=True)[1])[::-1]
    options = max(2, 0 if table.label is None else len(table.levels(table.label)))
    if column.kind_is_declared or (values % 1 > 0).any() or counts[:options].sum() < MIN_CHOICE_FRACTION * counts.sum():
        return table
    return table.with_column(index, replace(column, kind="categorical"))


class ResponseColumns:
    """A table of responses, with access to its columns by their role: stimulus, response, participant and so on.

    `response` is the index of the column of responses, and `shown` lists those of the stimuli and then the feedback.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        (self.response,) = table.columns_with("response")
        self.shown = [*table.columns_with("stimulus"), *table.columns_with("label", "outcome")]

    def texts(self, role: Role) -> list[str]:
        """Return each row's text in the column with this role, such as "participant". Only a response may be empty.

        If several columns have the role, their texts are joined, leaving out any column that the others determine.
        """
        table = self.table
        columns = table.columns_with(role)
        if role != "response":
            for index in columns:
                empty_rows = np.flatnonzero(np.isnan(table.values[:, index]))
                if len(empty_rows):
                    raise InputError(f"{table.cell_name(empty_rows[0], index)} is empty. Give one in every row.")
        structure = TrialStructure(table)
        for index in columns[:]:
            if len(columns) > 1 and structure.determines([other for other in columns if other != index], index):
                columns.remove(index)
        return list(map(" ".join, zip(*map(table.texts, columns), strict=True))) if columns else [""] * len(table)

    def splits(self, check_by: Sequence[str]) -> dict[str, list[str]]:
        """Return each row's text in each of the columns that the predictive check is split by, keyed by heading."""
        headings = [matching_heading(name, self.table.column_names) for name in check_by]
        splits = {heading: self.table.texts(self.table.column_names.index(heading)) for heading in headings}
        if (count := len(set(zip(*splits.values(), strict=True)))) > MAX_SPLITS:
            raise InputError(
                f"Splitting the check by {quoted_list(headings)} would give {count:,} parts, and it can have "
                f"{MAX_SPLITS}. Choose columns with a few values, such as a cue or a phase."
            )
        return splits

    def only(self, columns: Sequence[int]) -> Table:
        """Return a table of just these columns, without the record of how the file was read."""
        return replace(self.table.with_columns(columns), reading={})

    def notes(self) -> list[str]:
        """Return sentences that tell the user which columns were used for what, and warn of any that look mistaken."""
        table, names = self.table, self.table.column_names
        taken = [
            f"'{column.name}' as {column.role}" for column in table.columns if column.role not in ("stimulus", "ignore")
        ]
        notes = [f"The columns taken were {', '.join(taken)}."]
        if self.shown:
            notes.append(
                f"The models were shown {quoted_list([names[index] for index in self.shown], 30)}, row by row."
            )
        if self.shown and not table.columns_with("stimulus") and table.columns_with("outcome"):
            notes.append(NO_CUE_NOTE)
        if self.shown and (unused := table.reading.get("ignored")):
            notes.append(f"They were not shown {quoted_list(unused, 12)}.")
        structure = TrialStructure(table)
        for label in table.columns_with("label"):
            for index in table.columns_with("stimulus"):
                others = [other for other in table.columns_with("stimulus") if other != index]
                is_copy = structure.determines([index], label) and structure.determines([label], index)
                # The one feature that defines the categories also copies the label, but the others do not determine it.
                if is_copy and structure.determines(others, index):
                    notes.append(
                        f"'{names[index]}' gives the label away. If it is no part of the stimulus, leave it out."
                    )
        return notes + table.doubts()
