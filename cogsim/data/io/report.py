"""A reader's report of what it found. It is filled in on the way, so a failed reading can still be shown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cogsim.data.io.options import Options
from cogsim.data.origin import Origin
from cogsim.errors import InputError
from cogsim.progress import Cancelled

ROWS_SHOWN = 200


@dataclass
class Excerpt:
    """A table's cells as the file has them, and what was made of each column."""

    cells: np.ndarray
    headings: Sequence[str]
    names: Sequence[str] = ()
    offered: Sequence[str] = ()  # the roles that a column can be given
    lines: np.ndarray | None = None  # of each row, in its file
    kinds: dict[int, str] = field(default_factory=dict)
    roles: dict[int, str] = field(default_factory=dict)
    missing: dict[int, int] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    kept: np.ndarray | None = None  # whether each row is used, if any is not


@dataclass
class ReadReport:
    source: str
    options: Options = field(default_factory=lambda: Options.parse({}))
    lenient: bool = False  # about declarations for columns that these options no longer give
    wants_text: bool = False  # the model at hand takes running text, which sways that guess
    wants_responses: bool = False  # so the tables of a folder, or the sheets of a workbook, are read together
    applicable: list[str] = field(default_factory=list)  # the options that this kind of file takes
    choices: Sequence[str] = ()  # its sheets or variables
    found: dict[str, Any] = field(default_factory=dict)  # what the options came to, and what else was done
    doubts: list[str] = field(default_factory=list)  # guesses that the user should check
    left_out: dict[str, str] = field(default_factory=dict)  # for each reason, the lines that are not in the table
    above: Sequence[Sequence[str]] = ()  # the lines before the first row of data
    excerpts: list[Excerpt] = field(default_factory=list)  # the file's, then any transposed one
    origin: Origin = field(default_factory=Origin)

    def takes(self, *names: str) -> None:
        self.applicable += [name for name in names if name not in self.applicable]

    def leave_out(self, why: str, numbers: Sequence[int], noun: str = "line", of: str = "") -> None:
        """`numbers` are in ascending order. `of` names one of several files or sheets."""
        if len(numbers):
            self.leave_out_part(why, f"{noun}{'s' if len(numbers) > 1 else ''} {ranges(numbers)}{of and f' of {of}'}")

    def leave_out_part(self, why: str, part: str) -> None:
        self.left_out[why] = f"{self.left_out[why]}, {part}" if why in self.left_out else part

    def copy(self) -> "ReadReport":
        """One that can be filled in further while this one stays as it is."""
        parts = {name: copy(value) for name, value in vars(self).items()}
        return ReadReport(**parts)

    def reading(self) -> dict[str, Any]:
        """What the table keeps. An option that had no effect is refused rather than ignored."""
        for name in self.options.given:
            if name not in self.applicable:
                raise InputError(
                    f"The option {name} does not apply to {self.source}, which takes {', '.join(self.applicable)}."
                )
        remarks = {"left_out": self.left_out, "doubts": self.doubts}
        return self.found | {name: remark for name, remark in remarks.items() if remark}


def ranges(numbers: Sequence[int]) -> str:
    """Such as '1–3, 7'."""
    runs = np.split(np.asarray(numbers), np.flatnonzero(np.diff(numbers) != 1) + 1)
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)


@contextmanager
def parsing(source: str, kind: str, way_out: str = "") -> Iterator[None]:
    """Around another library's parser, which may raise anything at all on a damaged file."""
    try:
        yield
    except (InputError, Cancelled, MemoryError, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # the panic of a library that is written in Rust is no Exception
        cause = str(error).rstrip(".") or "it is cut short"
        raise InputError(f"{source} cannot be read as {kind}: {cause}. {way_out}".rstrip()) from error
