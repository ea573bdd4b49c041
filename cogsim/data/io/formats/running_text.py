"""Reading running text, with one document or utterance on each line, as a table with one column of texts."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.cells import is_number
from cogsim.data.io.decoding import normalised
from cogsim.data.io.report import ROWS_SHOWN, ReadReport, TablePreview
from cogsim.data.table import Table, categorical_column
from cogsim.errors import InputError

SAMPLED_LINES = 200
SAMPLED_CHARACTERS = 100_000
SEPARATOR = re.compile(r"\t|[,;|]\S")  # a sign of a table, since in prose a space follows punctuation
# prose has lines with this many different numbers of words, whereas a column of names has fewer.
MIN_DISTINCT_LINE_LENGTHS = 5
MIN_MEAN_WORDS = 2.5  # a table's column counts as running text only with this many words per cell, on average


def lines_in(text: str) -> list[str]:
    """Return the lines of a text, including empty ones, with single spaces between their words."""
    return [" ".join(line.split()) for line in io.StringIO(normalised(text))]


def from_lines(lines: Sequence[str], source: str, reading: dict[str, Any] | None = None) -> Table:
    """Return a table with one row for each line, in a single column called "text"."""
    column, codes = categorical_column("text", lines)
    return Table(np.reshape(codes, (-1, 1)), (column,), source=source, reading=reading or {"lines": True})


def parse(text: str) -> Table:
    """Return a table of the non-empty lines of a text that the user has typed."""
    return from_lines(list(filter(None, lines_in(text))), "your text")


def is_plain(data: Table) -> bool:
    """Return whether a table is only lines of text: one column of texts, and no row names."""
    return len(data.columns) == 1 and not data.names and bool(data.columns[0].levels or not len(data))


def write(data: Table) -> str | None:
    """Return a table as editable text with one row on each line, or None if it holds more than lines of text."""
    return "\n".join(data.texts(0)) if is_plain(data) else None


def is_running_text(text: str, report: ReadReport, may_be_prose: bool) -> bool:
    """Guess whether a text is running text rather than a table. The option `lines`, if given, decides it.

    Otherwise it is a table if `may_be_prose` is false, an option for tables was given, or most lines have separators.
    Failing those, it is running text if the model wants text and it is not regularly punctuated numbers, or if its
    lines are words and vary in length more than a table's would.
    """
    if report.options.lines is not None:
        return report.options.lines
    if not may_be_prose or set(report.options.given) - {"encoding"}:
        return False
    lines = [line.strip() for line in text[:SAMPLED_CHARACTERS].splitlines()[:SAMPLED_LINES] if line.strip()]
    cells = [cell for line in lines for cell in re.split(r"[\s,;|]+", line)]
    numeric = 3 * sum(map(is_number, cells)) > len(cells)
    if 2 * sum(bool(SEPARATOR.search(line)) for line in lines) > len(lines):
        return False
    # In a table, most lines have the same number of commas, semicolons and bars.
    lines_by_count = Counter(sum(map(line.count, ",;|")) for line in lines)
    punctuated = any(count and 2 * alike > len(lines) for count, alike in lines_by_count.items())
    if report.wants_text:
        if numeric and not punctuated:
            report.doubts.append("Its numbers were taken as words. If it is a table, read it with lines=false.")
        return not (numeric and punctuated)
    lengths = {len(line.split()) for line in lines[1:] if not line.startswith("#")}
    return len(lengths) >= MIN_DISTINCT_LINE_LENGTHS and not (numeric or punctuated or lines[-1].startswith('"'))


def read_text(text: str, report: ReadReport) -> Table:
    """Read running text as a table with one row for each non-empty line, recording the empty lines in `report`."""
    every = lines_in(text)
    lines = list(filter(None, every))
    if not lines:
        raise InputError(f"{report.source} is empty.")
    limits.check_cells(report.source, len(lines), 1)
    report.found["lines"] = True
    last = max(number for number, line in enumerate(every, 1) if line)
    report.leave_out("empty", [number for number, line in enumerate(every[:last], 1) if not line])
    report.excerpts.append(TablePreview(np.array(lines[:ROWS_SHOWN], object)[:, None], ["text"]))
    return from_lines(lines, report.source, report.reading())


@lru_cache(maxsize=2)
def text_column(data: Table) -> list[str] | None:
    """Return the running text in a table, as one string for each row, or None if it has none.

    In a table of several columns, it is the wordiest column whose texts mostly differ, provided that they are long
    compared with the number of numeric columns. The row names are considered too, because the reader takes a first
    column of distinct texts for names.
    """
    indices = [index for index, column in enumerate(data.columns) if column.levels and column.role != "label"]
    candidates = [data.texts(index) for index in indices]
    if len(candidates) == len(data.columns) == 1 and not any(" " in name for name in data.names):
        return candidates[0]
    if data.names_heading.casefold() not in ("name", "title", "item", "stimulus"):
        candidates.append(list(data.names))
    varied = [texts for texts in candidates if 2 * len(set(texts)) > len(texts)]
    wordiest = max(varied, key=lambda texts: sum(text.count(" ") for text in texts), default=[])
    numeric_columns = sum(not column.levels for column in data.columns)
    words = sum(len(text.split()) for text in wordiest)
    return wordiest if wordiest and words >= max(MIN_MEAN_WORDS, 2 * numeric_columns) * len(wordiest) else None


def unused_columns_notes(data: Table, texts: Sequence[str]) -> list[str]:
    """Return a list of one note telling the user that only `texts` are used, or [] if the table holds nothing else."""
    if len(data.columns) > 1 or any(" " in name for name in data.names):
        return [f"Of the columns of {data.source}, only the texts such as '{texts[0][:30]}' are used."]
    return []
