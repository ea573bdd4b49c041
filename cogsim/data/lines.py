"""Running text, one document or utterance a line. As a table it is one column of texts."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from cogsim.data import limits
from cogsim.data.account import ROWS_SHOWN, Account, Excerpt
from cogsim.data.cells import is_number
from cogsim.data.table import Column, Table
from cogsim.errors import InputError

SAMPLED = 200  # lines


def lines_in(text: str) -> list[str]:
    return [" ".join(line.split()) for line in io.StringIO(unicodedata.normalize("NFC", text), newline=None)]


def from_lines(lines: Sequence[str], source: str, reading: dict[str, Any] | None = None) -> Table:
    codes = {line: code for code, line in enumerate(dict.fromkeys(lines))}
    column, values = Column("text", True, levels=tuple(codes)), np.reshape([codes[line] for line in lines], (-1, 1))
    return Table(values, (column,), source=source, reading=reading or {"lines": True})


def parse(text: str) -> Table:
    return from_lines(list(filter(None, lines_in(text))), "your text")


def is_plain(data: Table) -> bool:
    """Whether it is lines and nothing more."""
    return len(data.columns) == 1 and not data.names and bool(data.columns[0].levels or not len(data))


def write(data: Table) -> str | None:
    return "\n".join(data.text(row, 0) for row in range(len(data))) if is_plain(data) else None


def is_running_text(text: str, account: Account, could_be: bool) -> bool:
    """Unless the user has said, a file that could be is so where a model wants text, or where no table is ragged so."""
    if account.options.lines is not None:
        return account.options.lines
    if not could_be or set(account.options.given) - {"encoding"}:
        return False
    lines = [line for line in text[: 200 * SAMPLED].splitlines()[:SAMPLED] if line.strip()]
    cells = [cell for line in lines for cell in re.split(r"[\s,;|]+", line.strip())]
    numeric = 3 * sum(map(is_number, cells)) > len(cells)
    separated = any(is_regular([line.count(mark) for line in lines], numeric) for mark in "\t,;|")
    if account.wants_text:
        if numeric and not separated:
            account.doubts.append("Its numbers were taken as words. If it is a table, read it with lines=false.")
        return not separated
    ragged = len({len(line.split()) for line in lines[1:]}) > 1 and '"' not in text[: 200 * SAMPLED]
    return ragged and not (numeric or separated)


def is_regular(counts: list[int], numeric: bool) -> bool:
    """Of a separator, by line. A few sentences may each have one comma, so that alone makes no table."""
    count, lines = Counter(counts).most_common(1)[0] if counts else (0, 0)
    return count > 0 and (2 * lines > len(counts) if numeric else lines == len(counts) > 5)


def read_text(text: str, account: Account) -> Table:
    every = lines_in(text)
    lines = list(filter(None, every))
    if not lines:
        raise InputError(f"{account.source} is empty.")
    limits.check_cells(account.source, len(lines), 1)
    account.found["lines"] = True
    if dropped := "\n".join(every).strip().count("\n") + 1 - len(lines):
        account.found["empty_rows_dropped"] = dropped
    account.excerpts.append(Excerpt(np.array(lines[:ROWS_SHOWN], object)[:, None], ["text"]))
    return from_lines(lines, account.source, account.reading())


def text_column(data: Table) -> list[str] | None:
    """The lines or, of a table, the column with the most words. Texts that all differ will have passed for names."""
    columns = [[data.text(row, at) for row in range(len(data))] for at, c in enumerate(data.columns) if c.levels]
    if len(columns) == len(data.columns) == 1 and not any(" " in name for name in data.names):
        return columns[0]
    wordiest = max([*columns, list(data.names)], key=lambda texts: sum(text.count(" ") for text in texts))
    return wordiest if wordiest and sum(text.count(" ") for text in wordiest) >= 1.5 * len(wordiest) else None
