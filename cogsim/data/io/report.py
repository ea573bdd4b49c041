"""A reader's report of what it found. It is filled in on the way, so a failed reading can still be shown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cogsim.data.io.options import Options
from cogsim.errors import InputError
from cogsim.progress import Cancelled

ROWS_SHOWN = 200


@dataclass
class Excerpt:
    """The first rows of a table, and what was made of each column."""

    cells: np.ndarray
    headings: Sequence[str]
    names: Sequence[str] = ()
    offered: Sequence[str] = ()  # the roles that a column can be given
    roles: dict[int, str] = field(default_factory=dict)
    missing: dict[int, int] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)


@dataclass
class ReadReport:
    source: str
    options: Options = field(default_factory=lambda: Options.parse({}))
    lenient: bool = False  # about roles for columns that these options no longer give
    wants_text: bool = False  # the model at hand takes running text, which sways that guess
    applicable: list[str] = field(default_factory=list)  # the options that this kind of file takes
    choices: Sequence[str] = ()  # its sheets or variables
    found: dict[str, Any] = field(default_factory=dict)  # what the options came to, and what else was done
    doubts: list[str] = field(default_factory=list)  # guesses that the user should check
    above: Sequence[Sequence[str]] = ()  # the lines before the first row of data
    excerpts: list[Excerpt] = field(default_factory=list)  # the file's, then any transposed one

    def takes(self, *names: str) -> None:
        self.applicable += names

    def reading(self) -> dict[str, Any]:
        """What the table keeps. An option that had no effect is refused rather than ignored."""
        for name in self.options.given:
            if name not in self.applicable:
                raise InputError(
                    f"The option {name} does not apply to {self.source}, which takes {', '.join(self.applicable)}."
                )
        return self.found | ({"doubts": self.doubts} if self.doubts else {})


@contextmanager
def parsing(source: str, kind: str, way_out: str = "") -> Iterator[None]:
    """Around another library's parser, which may raise anything at all on a damaged file."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:
        cause = str(error).rstrip(".") or "it is cut short"
        raise InputError(f"{source} cannot be read as {kind}: {cause}. {way_out}".rstrip()) from error
