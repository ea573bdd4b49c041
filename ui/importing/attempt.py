"""Trying to read a source, with something to show whether or not it worked. No Qt."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.reading import Source, read_source
from cogsim.data.table import Table
from cogsim.errors import InputError, plural


@dataclass(frozen=True)
class Attempt:
    source: Source
    given: Mapping[str, Any]
    report: ReadReport
    table: Table | None = None
    problem: InputError | None = None

    @property
    def adjustable(self) -> bool:
        """Whether other options could mend it. None can help a file that is empty, absent or damaged."""
        if self.problem is None or self.problem.parameter in self.report.applicable:
            return True
        return bool(self.report.excerpts or self.report.choices or any(map(any, self.report.above)))

    @property
    def in_doubt(self) -> bool:
        return self.table is None or bool(self.report.doubts)


def attempt(source: Source, given: Mapping[str, Any], wants_text: bool = False) -> Attempt:
    report = ReadReport(source.name, lenient=True, wants_text=wants_text)
    try:
        report.options = Options.parse(given)
        return Attempt(source, given, report, read_source(source, report))
    except InputError as problem:
        return Attempt(source, given, report, problem=problem)


def in_words(table: Table) -> str:
    missing = int(np.isnan(table.values).sum())
    if table.reading.get("lines"):
        return f"{plural(len(table), 'line')} of text"
    if shape := table.image_shape:
        size = f"{plural(len(table), 'image')} of {shape[1]} × {shape[0]} pixels"
        return f"{size}, {missing:,} missing" if missing else size
    discrete = sum(column.discrete for column in table.columns)
    kinds = f" ({discrete:,} categorical)" if discrete else ""
    gaps = plural(missing, "missing cell") if missing else "no missing cells"
    return f"{plural(len(table), 'row')}, {plural(len(table.columns), 'column')}{kinds}, {gaps}"
