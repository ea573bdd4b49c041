"""The explanation of one step of inference, as the user sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

TIE_TOLERANCE = 1e-9  # probabilities whose ratio is this close to 1 differ only by rounding
ACCEPT = 1  # the index of the option that accepts a proposal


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
    within: int = 0  # the index of the partition that it concerns, in a model that has several
    equation: str = ""  # its arithmetic, with the numbers filled in. Bayes' rule is written out unasked
    bars: tuple[str, ...] = ()  # the columns that are drawn as bars. Bayes' rule and a column "chance" are unasked
    # For each option, a small matrix of the ids of clusters or features, with NaN for none, that pictures it.
    pictures: tuple[np.ndarray, ...] = ()
    # Which two states to show beside it: the present and the proposed, or those before and after it.
    compares: Literal["", "proposal", "before and after"] = ""

    @property
    def is_bayes_rule(self) -> bool:
        """Whether its first three columns are a prior, a likelihood and a posterior."""
        return self.columns[:1] + self.columns[2:3] == ("prior", "posterior")

    @property
    def is_rejected_proposal(self) -> bool:
        return self.compares == "proposal" and self.chosen != ACCEPT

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


def tied_with(probabilities: np.ndarray, option: int) -> list[int]:
    """Return the indices of the other options that are as probable as this one, unless that is not at all."""
    is_tied = np.abs(probabilities - probabilities[option]) < TIE_TOLERANCE * probabilities[option]
    return [index for index in np.flatnonzero(is_tied).tolist() if index != option]


def listed(names: Sequence[str]) -> str:
    """Join a few names with commas and 'and'. Of more than three, only the first two are given."""
    if len(names) > 3:
        names = [*names[:2], f"{len(names) - 2:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def describe_tie(options: Sequence[str], probabilities: np.ndarray, option: int) -> str:
    """Return a sentence, after a space, that names the options that tie with this one. It is empty if none do."""
    others = [f"'{options[index]}'" for index in tied_with(probabilities, option)]
    return f" It was a tie with {listed(others)}." if others else ""


def describe_best(options: Sequence[str], probabilities: np.ndarray) -> str:
    """Name the most probable option or, if there are several, say 'a tie between' them."""
    best = int(probabilities.argmax())
    names = [options[index] for index in sorted([best, *tied_with(probabilities, best)])]
    return f"a tie between {listed(names)}" if len(names) > 1 else names[0]


def format_number(number: float, whole: bool = False) -> str:
    """Format a number compactly, to about three significant figures. With `whole`, it is written as an integer."""
    if whole and abs(number) < 1e6:
        return f"{number + 0:.0f}"  # adding 0 turns -0.0 into 0.0
    if number == 0 or 0.001 <= abs(number) < 100:
        return f"{number:#.3g}" if number else "0"
    if 100 <= abs(number) < 1e6:
        return f"{number:.1f}" if abs(number) < 1e4 else f"{number:.0f}"
    return f"{number:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
