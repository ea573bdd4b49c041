"""The explanation of one step of inference, as the user sees it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Decision:
    """One step of inference, explained: what was being decided, the numbers behind each option, and the outcome.

    `table` has a row for each option. The model names its columns, such as prior, likelihood and posterior.
    """

    subject: str
    options: tuple[str, ...]
    columns: tuple[str, ...]
    table: np.ndarray  # options × columns
    chosen: int | None  # the index of the option that was taken; None if the step made no random choice
    outcome: str
    # The rest is for cogsim's own use.
    legend: str = ""  # what the columns mean
    log_probabilities: np.ndarray | None = None  # of each option; None if no option can be forced
    groups: tuple[int | None, ...] = ()  # for each option, the id of the cluster or feature whose colour it takes
    items: tuple[int, ...] = ()  # the rows of the data that it concerns
    features: tuple[int, ...] = ()  # the ids of the features that it concerns
    split: bool = False  # whether it was a proposal to split a cluster, and was accepted

    @property
    def forceable_options(self) -> list[int]:
        """The indices of the options that the user can force, which are those with a probability above zero."""
        return [] if self.log_probabilities is None else np.flatnonzero(self.log_probabilities > -np.inf).tolist()

    def __str__(self) -> str:
        width = max(map(len, self.options), default=0)
        lines = [self.subject, " " * width + "".join(f"{name:>14}" for name in self.columns)]
        for index, (option, row) in enumerate(zip(self.options, self.table, strict=True)):
            cells = "".join(f"{value:>14.4g}" for value in row)
            lines.append(f"{option:<{width}}{cells}{'  <-' if index == self.chosen else ''}")
        return "\n".join([*lines, self.outcome])


def percent(probability: float) -> str:
    """Write a probability as a percentage, such as '12.5%'. It never rounds to 0% or 100%."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{100 * probability:.3g}%"
