"""The report of what was found, guessed and left out in reading a source.

Readers fill it in as they go, so the import dialog can still show a preview when reading fails.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cogsim.data.io.options import ReadOptions
from cogsim.data.origin import Origin
from cogsim.errors import InputError
from cogsim.progress import Cancelled

ROWS_SHOWN = 200


@dataclass
class TablePreview:
    """What the import dialog previews: a table's cells as the file has them, and how each column was interpreted."""

    cells: np.ndarray
    headings: Sequence[str]
    names: Sequence[str] = ()
    offered: Sequence[str] = ()  # the roles that a column can be given
    lines: np.ndarray | None = None  # each row's line number in its file
    # The next four are keyed by the column's index. `missing` counts cells, and `problems` holds error messages.
    kinds: dict[int, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)
    missing: dict[int, int] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    kept: np.ndarray | None = None  # a mask of the rows that are used; None means all


@dataclass
class ReadReport:
    """The options for reading one source, and a record of what the readers found, guessed and left out."""

    source: str  # what messages call the source, such as the file's name
    options: ReadOptions = field(default_factory=lambda: ReadOptions.parse({}))
    lenient: bool = False  # if true, an option that names an absent column is ignored rather than refused
    wants_text: bool = False  # the model takes running text, so a text file is more readily taken for prose
    wants_responses: bool = False  # if true, the tables of a folder, or the sheets of a workbook, are read together
    applicable: list[str] = field(default_factory=list)  # the options that this kind of file takes
    choices: Sequence[str] = ()  # the file's sheets or variables
    found: dict[str, Any] = field(default_factory=dict)  # each option's final value, and other findings
    doubts: list[str] = field(default_factory=list)  # guesses that the user should check
    left_out: dict[str, str] = field(default_factory=dict)  # for each reason, the lines that were omitted
    above: Sequence[Sequence[str]] = ()  # the lines before the first row of data
    excerpts: list[TablePreview] = field(default_factory=list)  # the file's cells, then any transposed version
    origin: Origin = field(default_factory=Origin)

    def accept_options(self, *names: str) -> None:
        """Record that the named options, such as "sheet", are valid for the kind of file that is being read."""
        self.applicable += [name for name in names if name not in self.applicable]

    def leave_out(self, why: str, numbers: Sequence[int], noun: str = "line", of: str = "") -> None:
        """Record that the lines or rows with these `numbers`, in ascending order, were left out for the reason `why`.

        `of` names their file or sheet, if several are being read together.
        """
        if len(numbers):
            nouns = f"{noun}s" if len(numbers) > 1 else noun
            where = f" of {of}" if of else ""
            self.leave_out_part(why, f"{nouns} {format_ranges(numbers)}{where}")

    def leave_out_part(self, why: str, part: str) -> None:
        """Record that a part of the source, such as "sheet 'Notes'", was left out for the reason `why`."""
        self.left_out[why] = f"{self.left_out[why]}, {part}" if why in self.left_out else part

    def copy(self) -> "ReadReport":
        """Return a copy of the report that can be filled in further without changing this one."""
        parts = {name: copy(value) for name, value in vars(self).items()}
        return ReadReport(**parts)

    def reading(self) -> dict[str, Any]:
        """Return the findings, omissions and warnings, as the dictionary that is kept in `Table.reading`.

        An option that was given but does not apply to this source raises an InputError, rather than being ignored.
        """
        for name in self.options.given:
            if name not in self.applicable:
                raise InputError(
                    f"The option {name} does not apply to {self.source}, which takes {', '.join(self.applicable)}."
                )
        remarks = {"left_out": self.left_out, "doubts": self.doubts}
        return self.found | {name: remark for name, remark in remarks.items() if remark}


def format_ranges(numbers: Sequence[int]) -> str:
    """Write ascending whole numbers compactly, so that [1, 2, 3, 7] becomes "1–3, 7"."""
    runs = np.split(np.asarray(numbers), np.flatnonzero(np.diff(numbers) != 1) + 1)
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)


@contextmanager
def translating_parse_errors(source: str, kind: str, advice: str = "") -> Iterator[None]:
    """Turn whatever another library's parser raises on a damaged file into an InputError.

    The message says that `source` cannot be read as `kind`, such as "a workbook", and ends with `advice`.
    """
    try:
        yield
    except (InputError, Cancelled, MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library does not derive from Exception
        cause = str(error).rstrip(".") or "it is cut short"
        raise InputError(f"{source} cannot be read as {kind}: {cause}. {advice}".rstrip()) from error
