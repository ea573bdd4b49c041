"""Running text, one document or utterance a line. As a table it is one column of texts."""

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
from cogsim.data.io.report import ROWS_SHOWN, Excerpt, ReadReport
from cogsim.data.table import Table, coded_texts
from cogsim.errors import InputError

SAMPLED, SAMPLED_CHARACTERS = 200, 100_000  # lines
SEPARATOR = re.compile(r"\t|[,;|]\S")  # in prose, a space follows
FEWEST_LENGTHS = 5  # of lines, in words. A column of names has fewer
FEWEST_WORDS = 2.5  # on average, in a table's column of texts


def lines_in(text: str) -> list[str]:
    return [" ".join(line.split()) for line in io.StringIO(normalised(text))]


def from_lines(lines: Sequence[str], source: str, reading: dict[str, Any] | None = None) -> Table:
    column, codes = coded_texts("text", lines)
    return Table(np.reshape(codes, (-1, 1)), (column,), source=source, reading=reading or {"lines": True})


def parse(text: str) -> Table:
    return from_lines(list(filter(None, lines_in(text))), "your text")


def is_plain(data: Table) -> bool:
    """Whether it is lines and nothing more."""
    return len(data.columns) == 1 and not data.names and bool(data.columns[0].levels or not len(data))


def write(data: Table) -> str | None:
    return "\n".join(data.text(row, 0) for row in range(len(data))) if is_plain(data) else None


def is_running_text(text: str, report: ReadReport, could_be: bool) -> bool:
    """Unless the user has said, a file that could be is so where a model wants text, or where no table is ragged so."""
    if report.options.lines is not None:
        return report.options.lines
    if not could_be or set(report.options.given) - {"encoding"}:
        return False
    lines = [line.strip() for line in text[:SAMPLED_CHARACTERS].splitlines()[:SAMPLED] if line.strip()]
    cells = [cell for line in lines for cell in re.split(r"[\s,;|]+", line)]
    numeric = 3 * sum(map(is_number, cells)) > len(cells)
    if 2 * sum(bool(SEPARATOR.search(line)) for line in lines) > len(lines):
        return False
    marks = Counter(sum(map(line.count, ",;|")) for line in lines)
    punctuated = any(count and 2 * alike > len(lines) for count, alike in marks.items())
    if report.wants_text:
        if numeric and not punctuated:
            report.doubts.append("Its numbers were taken as words. If it is a table, read it with lines=false.")
        return not (numeric and punctuated)
    lengths = {len(line.split()) for line in lines[1:] if not line.startswith("#")}
    return len(lengths) >= FEWEST_LENGTHS and not (numeric or punctuated or lines[-1].startswith('"'))


def read_text(text: str, report: ReadReport) -> Table:
    every = lines_in(text)
    lines = list(filter(None, every))
    if not lines:
        raise InputError(f"{report.source} is empty.")
    limits.check_cells(report.source, len(lines), 1)
    report.found["lines"] = True
    last = max(number for number, line in enumerate(every, 1) if line)
    report.leave_out("empty", [number for number, line in enumerate(every[:last], 1) if not line])
    report.excerpts.append(Excerpt(np.array(lines[:ROWS_SHOWN], object)[:, None], ["text"]))
    return from_lines(lines, report.source, report.reading())


@lru_cache(maxsize=2)
def text_column(data: Table) -> list[str] | None:
    """The lines or, of a table, a column of phrases that mostly differ, and are long beside the row's numbers.

    Texts that all differ will have passed for names.
    """
    worded = [at for at, column in enumerate(data.columns) if column.levels and column.role != "label"]
    columns = [[data.text(row, at) for row in range(len(data))] for at in worded]
    if len(columns) == len(data.columns) == 1 and not any(" " in name for name in data.names):
        return columns[0]
    named = [list(data.names)] * (data.names_heading.casefold() not in ("name", "title", "item", "stimulus"))
    varied = [texts for texts in (*columns, *named) if 2 * len(set(texts)) > len(texts)]
    wordiest = max(varied, key=lambda texts: sum(text.count(" ") for text in texts), default=[])
    numbers, words = sum(not column.levels for column in data.columns), sum(len(text.split()) for text in wordiest)
    return wordiest if wordiest and words >= max(FEWEST_WORDS, 2 * numbers) * len(wordiest) else None


def rest_unused(data: Table, texts: Sequence[str]) -> list[str]:
    """A note, where the texts are only a part of the table."""
    beside = len(data.columns) > 1 or any(" " in name for name in data.names)
    return [f"Of the columns of {data.source}, only the texts such as '{texts[0][:30]}' are used."] * beside
