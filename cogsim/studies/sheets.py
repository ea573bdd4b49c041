"""Reading responses, which a workbook may keep on a sheet for each participant."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from cogsim.data.io.grid import Grid, table_of
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.reading import Source, read_path, read_source
from cogsim.data.table import Table
from cogsim.errors import InputError, listed
from cogsim.studies.declaration import Responses
from cogsim.studies.headings import heading_for
from cogsim.studies.response_columns import has_heading

PARTICIPANT = "participant"


def read_responses(path: Path, declared: Responses) -> Table:
    """Unless a sheet is named, or a column tells participants apart, each sheet of responses is one participant's."""
    source = Source([path])
    first = read_source(source, report := ReadReport(source.name, Options.parse(declared.read)))
    named = "sheet" in declared.read or "sheet" not in report.applicable
    if named or (has_heading(first, declared.response) and tells_apart(first, declared)):
        return first
    sheets = {}
    for name in report.choices:
        with suppress(InputError):  # such as a cover sheet; the note names all that are left out
            if has_heading(table := read_path(path, declared.read | {"sheet": name}), declared.response):
                sheets[name] = table.with_names_as_column() if table.names_heading else table
    if len(sheets) < 2 or any(tells_apart(table, declared) for table in sheets.values()):
        return next(iter(sheets.values())) if len(sheets) == 1 else first
    return one_under_another(sheets, report)


def tells_apart(table: Table, declared: Responses) -> bool:
    """A sheet of one participant's may well repeat their name on every row."""
    column = heading_for(table.column_names, declared.participant, PARTICIPANT)
    return column is not None and len(np.unique(table.values[:, column])) > 1


def one_under_another(sheets: Mapping[str, Table], read: ReadReport) -> Table:
    (first, table), rows = next(iter(sheets.items())), []
    headings, unnamed = table.column_names, heading_for(table.column_names, "", PARTICIPANT) is None
    for name, sheet in sheets.items():
        if odd := sorted({*headings} ^ {*sheet.column_names}):
            raise InputError(
                f"In {read.source}, the sheets '{first}' and '{name}' differ in the columns {listed(odd)}. "
                "Give every participant's the same headings, or read one with the option sheet."
            )
        columns = [sheet.column_names.index(heading) for heading in headings]
        rows += [[name] * unnamed + [sheet.text(row, column) for column in columns] for row in range(len(sheet))]
    roles = {name: role for name, role in read.options.columns.items() if name in headings and role != "name"}
    report, others = ReadReport(read.source, Options.parse({"columns": roles})), [*{*read.choices} - {*sheets}]
    report.doubts += dict.fromkeys(doubt for sheet in sheets.values() for doubt in sheet.reading.get("doubts", ()))
    report.doubts.append(
        f"The {len(sheets)} sheets of responses were read together{', each as one participant' * unnamed}."
        + f" No responses were found on {listed(sorted(others))}." * bool(others)
    )
    return table_of(Grid(np.array(rows, dtype=object), [PARTICIPANT] * unnamed + [*headings]), report)
