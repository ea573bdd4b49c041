"""Trying to read a file or pasted text for the import dialog, which needs something to show even if that fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim.data.columns import Role
from cogsim.data.domains.trials.columns import Doubt, Task
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.report import ReadReport
from cogsim.data.io.tabulating import doubts_apart_from
from cogsim.data.reading import DataSource, finish_table, load_cells
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.fitting.response_columns import keep_used_columns
from cogsim.session.importing.trial_description import describe_trials

# What a table holds: stimuli, conditioning trials for a model to meet, or people's responses in some task.
TableContents = Literal["stimuli", "trials"] | Task
# The options of reading that apply after the file has been parsed into cells, and so need no new parse.
COLUMN_OPTIONS = ("columns", "keep", "drop", "codes", "split", "sort", "missing")
MAX_ROUNDS = 4  # how many times a table is read, at most, as suggestions are applied to it


class ParsedCells(NamedTuple):
    """A file parsed into a grid of cells. Parsing is slow, so this is kept while the user decides about the columns."""

    key: tuple[Any, ...]  # the source and the options that it was parsed with
    grid: CellGrid
    report: ReadReport


@dataclass(frozen=True)
class ReadAttempt:
    """The result of one try at reading data to import: the table or the error, and all that the dialog shows."""

    source: DataSource
    given: Mapping[str, Any]  # the options of reading that the user has set
    holds: TableContents
    report: ReadReport
    table: Table | None = None
    problem: InputError | None = None
    cells: ParsedCells | None = None
    suggestions: Sequence[Doubt] = ()  # the changes of options that cogsim has suggested, and applied
    missing_roles: Sequence[Role] = ()  # the roles that some column must have, and none has
    options: Mapping[str, Any] = field(default_factory=dict)  # the user's options together with the suggestions
    assigned: Table | None = None  # for trials or responses: the table with a role for every column
    summary: str = ""  # what the model will be given, in words
    recalled_from: str = ""  # if `given` was remembered from an earlier file with these headings, that file's name

    @property
    def is_of_responses(self) -> bool:
        """Whether the table is taken as people's responses, and not as stimuli or trials for a model."""
        return self.holds not in ("stimuli", "trials")

    @property
    def is_usable(self) -> bool:
        """Whether a table was read without error, and has every column that its task needs, such as the response."""
        return self.table is not None and self.problem is None and not self.missing_roles

    @property
    def adjustable(self) -> bool:
        """Whether other options for reading the file could change the result. None can help an empty, absent or damaged
        file.
        """
        if self.problem is None or self.problem.parameter in self.report.applicable:
            return True
        return bool(self.report.excerpts or self.report.choices or any(map(any, self.report.above)))

    @property
    def doubts(self) -> list[str]:
        """The warnings about how the file was read, except for those about columns that are ignored."""
        ignored = [] if self.assigned is None else [c.name for c in self.assigned.columns if c.role == "ignore"]
        return doubts_apart_from(self.report.doubts, ignored)

    @property
    def needs_review(self) -> bool:
        """Whether the user should check the import, because it failed, gave warnings, or rests on a guess."""
        return not self.is_usable or bool(self.doubts or self.suggestions or self.recalled_from)


def try_reading(
    source: DataSource,
    given: Mapping[str, Any],
    holds: TableContents = "stimuli",
    wants_text: bool = False,
    cells: ParsedCells | None = None,
) -> ReadAttempt:
    """Read a file or pasted text with the options that the user has `given`, and return the outcome, whether or not it
    worked.

    In a table of trials or responses, each column gets a role (stimulus, response, …), and the options that cogsim
    suggests are applied so that the user sees what accepting them would give. `wants_text` says that the model takes
    running text. `cells` is an earlier parse of the source, which is reused if it still applies.
    """
    options = dict(given)
    suggestions: list[Doubt] = []
    for _ in range(MAX_ROUNDS):
        tried = read_once(source, options, holds, wants_text, cells)
        if holds == "stimuli" or tried.table is None:
            break
        cells = tried.cells
        task = "conditioning" if holds == "trials" else holds
        try:
            assignment = assign_roles(tried.table, task, tried.is_of_responses)
            tried = replace(tried, assigned=assignment.table, missing_roles=assignment.missing_roles)
            if assignment.doubts:
                options = assignment.with_suggestions(options)
                suggestions += assignment.doubts
                continue
            if not assignment.missing_roles:
                used = keep_used_columns(assignment.table, task) if tried.is_of_responses else assignment.table
                tried = replace(tried, summary=describe_trials(used, task))
        except InputError as problem:
            tried = replace(tried, problem=problem)
        break
    return replace(tried, given=given, options=options, suggestions=suggestions)


def read_once(
    source: DataSource, options: Mapping[str, Any], holds: TableContents, wants_text: bool, kept: ParsedCells | None
) -> ReadAttempt:
    """Read a file or pasted text with exactly these options, without applying any that cogsim would suggest.

    `kept` holds the cells from an earlier parse, which are reused if they still apply. An InputError is not raised, but
    returned in the result's `problem`.
    """
    wants_responses = holds not in ("stimuli", "trials")
    report = ReadReport(source.name, lenient=True, wants_text=wants_text, wants_responses=wants_responses)
    try:
        report.options = ReadOptions.parse(options)
        key = (source, wants_responses, [(k, value) for k, value in options.items() if k not in COLUMN_OPTIONS])
        if kept is None or kept.key != key or kept.grid.depends_on_columns:
            found = load_cells(source, report)  # if this fails, the earlier parse is still returned for later use
            kept = None
            if isinstance(found, CellGrid):
                kept = ParsedCells(key, found, report.copy())
        else:
            found = kept.grid
            report = replace(kept.report.copy(), options=report.options)
        table = finish_table(found, report)
        return ReadAttempt(source, options, holds, report, table, cells=kept, summary=describe_table(table))
    except InputError as problem:
        return ReadAttempt(source, options, holds, report, problem=problem, cells=kept)


def describe_table(table: Table) -> str:
    """Describe a table's size in a phrase, such as '12 rows, 3 columns (1 categorical), no missing cells'."""
    missing = int(np.isnan(table.values).sum())
    if table.reading.get("lines"):
        return f"{plural(len(table), 'line')} of text"
    if shape := table.image_shape:
        size = f"{plural(len(table), 'image')} of {shape[1]} × {shape[0]} pixels"
        return f"{size}, {missing:,} missing" if missing else size
    categorical = sum(column.modelled_as == "categorical" for column in table.columns)
    kinds = f" ({categorical:,} categorical)" if categorical else ""
    missing_cells = plural(missing, "missing cell") if missing else "no missing cells"
    return f"{plural(len(table), 'row')}, {plural(len(table.columns), 'column')}{kinds}, {missing_cells}"
