"""Trying to read a source, with something to show whether or not it worked. No Qt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim.data.columns import Role
from cogsim.data.domains.trials.columns import Doubt, Task
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.io.grid import Grid
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.io.tabulating import doubts_apart_from
from cogsim.data.reading import Source, cells_in, finished
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.fitting.response_columns import in_use
from cogsim.session.importing.trial_description import trials_in_words

# What a table holds: stimuli, conditioning trials for a model to meet, or people's responses in some task.
Holds = Literal["stimuli", "trials"] | Task
COLUMN_OPTIONS = ("columns", "keep", "drop", "codes", "split", "sort", "missing")  # that do not change the file's cells
MOST_ROUNDS = 4  # of taking up suggestions


class Cells(NamedTuple):
    """The slow part of a reading, which is kept while the user decides about the columns."""

    key: tuple[Any, ...]
    grid: Grid
    report: ReadReport


@dataclass(frozen=True)
class Attempt:
    source: Source
    given: Mapping[str, Any]  # what the user has said
    holds: Holds
    report: ReadReport
    table: Table | None = None
    problem: InputError | None = None
    cells: Cells | None = None
    suggestions: Sequence[Doubt] = ()
    lacking: Sequence[Role] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # what was said, and the suggestions
    assigned: Table | None = None  # of trials: the table with a role for every column
    summary: str = ""  # what the model will be given
    recalled_from: str = ""  # the earlier file for which `given` was chosen, if it was

    @property
    def is_of_responses(self) -> bool:
        return self.holds not in ("stimuli", "trials")

    @property
    def is_usable(self) -> bool:
        return self.table is not None and self.problem is None and not self.lacking

    @property
    def adjustable(self) -> bool:
        """Whether other options could mend it. None can help a file that is empty, absent or damaged."""
        if self.problem is None or self.problem.parameter in self.report.applicable:
            return True
        return bool(self.report.excerpts or self.report.choices or any(map(any, self.report.above)))

    @property
    def doubts(self) -> list[str]:
        """About the reading, less those about columns that are not used."""
        unused = [] if self.assigned is None else [c.name for c in self.assigned.columns if c.role == "ignore"]
        return doubts_apart_from(self.report.doubts, unused)

    @property
    def in_doubt(self) -> bool:
        return not self.is_usable or bool(self.doubts or self.suggestions or self.recalled_from)


def attempt(
    source: Source,
    given: Mapping[str, Any],
    holds: Holds = "stimuli",
    wants_text: bool = False,
    cells: Cells | None = None,
) -> Attempt:
    """In a table of trials, cogsim's suggestions are taken up, so that the user sees what accepting them would give."""
    options, suggestions = dict(given), list[Doubt]()
    for _ in range(MOST_ROUNDS):
        tried = read_once(source, options, holds, wants_text, cells)
        if holds == "stimuli" or tried.table is None:
            break
        cells, task = tried.cells, "conditioning" if holds == "trials" else holds
        try:
            assignment = assign_roles(tried.table, task, tried.is_of_responses)
            tried = replace(tried, assigned=assignment.table, lacking=assignment.lacking)
            if assignment.doubts:
                options, suggestions = assignment.suggested(options), [*suggestions, *assignment.doubts]
                continue
            if not assignment.lacking:
                used = in_use(assignment.table, task) if tried.is_of_responses else assignment.table
                tried = replace(tried, summary=trials_in_words(used, task))
        except InputError as problem:
            tried = replace(tried, problem=problem)
        break
    return replace(tried, given=given, options=options, suggestions=suggestions)


def read_once(
    source: Source, options: Mapping[str, Any], holds: Holds, wants_text: bool, kept: Cells | None
) -> Attempt:
    wants_responses = holds not in ("stimuli", "trials")
    report = ReadReport(source.name, lenient=True, wants_text=wants_text, wants_responses=wants_responses)
    try:
        report.options = Options.parse(options)
        key = (source, wants_responses, [each for each in options.items() if each[0] not in COLUMN_OPTIONS])
        if kept is None or kept.key != key or kept.grid.depends_on_columns:
            kept, found = None, cells_in(source, report)
            if isinstance(found, Grid):
                kept = Cells(key, found, report.copy())
        else:
            found, report = kept.grid, replace(kept.report.copy(), options=report.options)
        table = finished(found, report)
        return Attempt(source, options, holds, report, table, cells=kept, summary=in_words(table))
    except InputError as problem:
        return Attempt(source, options, holds, report, problem=problem, cells=kept)


def in_words(table: Table) -> str:
    missing = int(np.isnan(table.values).sum())
    if table.reading.get("lines"):
        return f"{plural(len(table), 'line')} of text"
    if shape := table.image_shape:
        size = f"{plural(len(table), 'image')} of {shape[1]} × {shape[0]} pixels"
        return f"{size}, {missing:,} missing" if missing else size
    categorical = sum(column.is_categorical for column in table.columns)
    kinds = f" ({categorical:,} categorical)" if categorical else ""
    gaps = plural(missing, "missing cell") if missing else "no missing cells"
    return f"{plural(len(table), 'row')}, {plural(len(table.columns), 'column')}{kinds}, {gaps}"
