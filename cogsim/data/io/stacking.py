"""Stacking several files or sheets, such as one for each participant, into one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import as_texts
from cogsim.data.columns import kind_and_role
from cogsim.data.headings import COUNTER_HEADINGS, PARTICIPANT_HEADINGS, normalised_heading
from cogsim.data.io import summary_rows
from cogsim.data.io.grid import CellGrid
from cogsim.data.io.report import ReadReport
from cogsim.errors import InputError, quoted_list


@contextmanager
def report_for_part(whole: ReadReport, name: str, source: str) -> Iterator[ReadReport]:
    """Yield a separate report for reading one of several files or sheets, and afterwards merge it into `whole`.

    `name` marks the part's warnings in the merged report, and `source` is what error messages call the part.
    """
    part = ReadReport(source, whole.options)
    try:
        yield part
    finally:
        whole.accept_options(*part.applicable)
        whole.above = whole.above or part.above
    whole.found = part.found | whole.found
    whole.doubts += [f"{name}: {doubt}" for doubt in part.doubts]
    for why, lines in part.left_out.items():
        whole.leave_out_part(why, f"{lines} of {name}")


def participant_column(grid: CellGrid, report: ReadReport) -> int | None:
    """Return the index of the column that identifies the participant, or None if there is none.

    It is the first column declared to have that role, or else the first with a heading such as "subject".
    """
    roles = [kind_and_role(report.options.columns.get(label, ""))[1] for label in grid.unique_headings]
    headed = (
        at
        for at, label in enumerate(grid.unique_headings)
        if normalised_heading(label) in PARTICIPANT_HEADINGS and not roles[at]
    )
    return roles.index("participant") if "participant" in roles else next(headed, None)


def stacked(grids: Mapping[str, CellGrid], noun: str, report: ReadReport) -> CellGrid:
    """Stack named grids that have the same headings into one grid. `noun` says what each is: "file" or "sheet".

    A new first column holds the name of each row's file or sheet. It is headed "participant", unless another column
    already identifies the participant.
    """
    first_name, first = next(iter(grids.items()))
    kept: list[CellGrid] = []
    option = "files" if noun == "file" else noun
    for name, grid in grids.items():
        if unshared := sorted({*first.unique_headings} ^ {*grid.unique_headings}):
            raise InputError(
                f"In {report.source}, the {noun}s '{first_name}' and '{name}' differ in the columns "
                f"{quoted_list(unshared)}. Give them the same headings, or choose some by a pattern (option {option})."
            )
        with report_for_part(report, name, f"'{name}' in {report.source}") as part:
            grid = grid.with_rows(summary_rows.data_row_mask(grid, part))
        order = [grid.unique_headings.index(label) for label in first.unique_headings]
        kept.append(replace(grid, cells=as_texts(grid.cells)[:, order]))
    parts = np.repeat(np.array(list(grids), dtype=object), [len(grid.cells) for grid in kept])
    limits.check_cells(report.source, len(parts), len(first.unique_headings))
    is_participant = participant_column(first, report) is None and "participant" not in first.unique_headings
    if is_participant and (
        shared := column_shared_by_parts(dict(zip(grids, kept, strict=True)), first.unique_headings, report)
    ):
        report.found["may_be_participant"] = shared
    together = CellGrid(
        np.column_stack([parts, np.vstack([grid.cells for grid in kept])]),
        ["participant" if is_participant else noun, *first.unique_headings],
        lines=np.concatenate([grid.row_numbers for grid in kept]),
        parts=parts,
        depends_on_columns=True,
    )
    report.found[f"{noun}s_read"] = list(grids)
    return replace(together, declared={**first.declared, together.unique_headings[0]: "identifier"})


def column_shared_by_parts(grids: Mapping[str, CellGrid], headings: Sequence[str], report: ReadReport) -> str:
    """Return the heading of a column that may identify the participant better than the files' names do, or "".

    Such a column is constant within each file, its value is a part of the file's name, and some files share a value:
    for example, a column that says p1 throughout both p1_day1 and p1_day2.
    """
    for index, heading in enumerate(headings):
        values = {name: set(grid.cells[:, index]) for name, grid in grids.items()}
        if heading in report.options.columns or any(len(own) != 1 for own in values.values()):
            continue
        is_in_names = all(
            min(own) in re.findall(r"[^\W_]+", name) + re.findall(r"\d+", name) for name, own in values.items()
        )
        if (
            is_in_names
            and 1 < len(set(map(min, values.values()))) < len(grids)
            and normalised_heading(heading) not in COUNTER_HEADINGS
        ):
            return heading
    return ""
