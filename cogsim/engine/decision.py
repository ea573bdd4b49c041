"""The arithmetic of one decision."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Decision:
    """A subject, a table and an outcome. The rows are the options; the model names the columns."""

    subject: str
    options: tuple[str, ...]
    columns: tuple[str, ...]
    table: np.ndarray  # options × columns
    chosen: int | None  # the row that was taken; None where nothing was left to chance
    outcome: str
    # The rest is for cogsim's own use.
    legend: str = ""  # what the columns mean
    log_chances: np.ndarray | None = None  # of each option, where one may be forced
    groups: tuple[int | None, ...] = ()  # the id that colours each option
    items: tuple[int, ...] = ()  # the rows of the data that it concerns
    features: tuple[int, ...] = ()  # the ids of the features that it concerns
    split: bool = False  # whether it is a split that was accepted

    @property
    def open_options(self) -> list[int]:
        """Those that can be forced."""
        return [] if self.log_chances is None else np.flatnonzero(self.log_chances > -np.inf).tolist()

    def __str__(self) -> str:
        width = max(map(len, self.options), default=0)
        lines = [self.subject, " " * width + "".join(f"{name:>14}" for name in self.columns)]
        for index, (option, row) in enumerate(zip(self.options, self.table, strict=True)):
            cells = "".join(f"{value:>14.4g}" for value in row)
            lines.append(f"{option:<{width}}{cells}{'  <-' if index == self.chosen else ''}")
        return "\n".join([*lines, self.outcome])
