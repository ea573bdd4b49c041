"""Arguments for property induction, such as "cows and chimps have this property, so horses have it too".

A table has one argument in each row, under the headings premise1, premise2…, conclusion and, optionally, strength.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import tuples
from cogsim.data.domains.choices import normalise_name
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

ALL = "all"  # the conclusion that every thing has the property
NOT = "not "  # begins a premise about a thing that lacks the property
RATING_HEADINGS = ("strength", "rating", "mean", "people", "human")  # a heading that begins so marks people's ratings
# One typed argument: premises -> conclusion = rating
ARGUMENT_PATTERN = re.compile(r"(.*?)(?:->|=>|→)(.*?)(?:=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*)?")


class Argument(NamedTuple):
    """One inductive argument: the things named in `premises` have a property, so the thing in `conclusion` has it."""

    premises: tuple[str, ...]  # a thing that lacks the property has 'not ' before its name
    conclusion: str = ALL
    rating: float | None = None  # how strong people judged the argument to be

    def __str__(self) -> str:
        return f"{', '.join(self.premises) or 'no premise'} → {self.conclusion}"


def columns_starting_with(data: Table, *prefixes: str) -> list[int]:
    """Return the indices of the columns whose headings, in lower case, begin with any of the prefixes."""
    return [index for index, name in enumerate(data.column_names) if name.casefold().startswith(prefixes)]


def is_arguments(data: Table) -> bool:
    """True if the table holds inductive arguments, which it shows by having a column headed 'conclusion'."""
    return bool(columns_starting_with(data, "conclusion"))


def arguments_in(data: Table, notes: list[str] | None = None) -> list[Argument]:
    """Return the inductive argument in each row. If `notes` is given, a note on any unused columns is added to it."""
    if data.names_heading.casefold().startswith(("premise", "concl")):
        data = tuples.with_row_names_restored(data)
    premises = columns_starting_with(data, "premise")
    conclusions = columns_starting_with(data, "conclusion")
    rated = columns_starting_with(data, *RATING_HEADINGS)[:1]
    if len(conclusions) != 1 or not premises:
        raise InputError(
            "Arguments need the columns premise1, premise2… and conclusion, and may have people's strength, but "
            f"{data.source} has {quoted_list(data.column_names)}."
        )
    if notes is not None and (unused := data.without_columns(premises + conclusions + rated).column_names):
        advice = "" if rated else " People's ratings go under 'strength'."
        notes.append(f"Not used: {quoted_list(unused, 5)}.{advice}")
    ratings = data.with_columns(rated).numbers("a strength")[:, 0] if rated else np.full(len(data), np.nan)
    return [
        Argument(
            tuple(filter(None, (data.text(row, column) for column in premises))),
            data.text(row, conclusions[0]) or ALL,
            None if np.isnan(rating) else rating,
        )
        for row, rating in enumerate(ratings.tolist())
    ]


def as_table(arguments: Sequence[Argument], source: str = "your arguments") -> Table:
    """Return a table with a row for each argument. It has a column 'strength' only if some argument has a rating."""
    premise_count = max([1, *(len(each.premises) for each in arguments)])
    names = tuple(dict.fromkeys(name for each in arguments for name in (*each.premises, each.conclusion)))
    cells = np.full((len(arguments), premise_count + 2), np.nan)
    for row, (premises, conclusion, rating) in zip(cells, arguments, strict=True):
        row[: len(premises)] = [names.index(name) for name in premises]
        row[premise_count:] = names.index(conclusion), np.nan if rating is None else rating
    headings = [*(f"premise{index + 1}" for index in range(premise_count)), "conclusion"]
    table = Table(
        cells, (*(Column(name, "categorical", levels=names) for name in headings), Column("strength")), source=source
    )
    return table.without_columns([-1]) if np.isnan(cells[:, -1]).all() else table


def blank() -> Table:
    """Return the table that a new set of arguments starts from: one argument, with no premises."""
    return as_table([Argument(())])


def parse(text: str) -> Table:
    """Parse typed arguments, one on each line in the form "cow, not seal -> horse = 0.8", into a table.

    The rating after the equals sign is optional, and an empty conclusion means 'all'.
    """
    arguments = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (parts := ARGUMENT_PATTERN.fullmatch(line)):
            raise InputError(f"'{line}' has no conclusion. Write it like: cow, chimp -> horse")
        premises = tuple(filter(None, map(str.strip, parts[1].split(","))))
        arguments.append(Argument(premises, parts[2].strip() or ALL, float(parts[3]) if parts[3] else None))
    return as_table(arguments)


def write(data: Table) -> str | None:
    """Write a table of arguments as text that `parse` reads back unchanged, or return None if that is impossible."""
    try:
        arguments = arguments_in(data)
        lines = []
        for premises, conclusion, rating in arguments:
            line = f"{', '.join(premises)} -> {conclusion}".strip()
            lines.append(line if rating is None else f"{line} = {rating}")
        text = "\n".join(lines)
        return text if arguments_in(parse(text)) == arguments else None
    except InputError:
        return None


def with_premises(data: Table, row: int, premises: tuple[str, ...]) -> Table:
    """Return the table of arguments with new premises for the argument in `row`.

    If people rated that argument, it is kept as it is, and the changed one is added at the end.
    """
    arguments = arguments_in(data)
    if 0 <= row < len(arguments):
        changed = Argument(premises, arguments[row].conclusion)
        if arguments[row].rating is None:
            arguments[row] = changed
        else:
            arguments.append(changed)
    return as_table(arguments)


def with_thing_renamed(data: Table, old: str, new: str) -> Table:
    """Return the table of arguments with the thing `old` renamed `new`. An empty `new` drops the arguments about it."""
    try:
        arguments = arguments_in(data)
    except InputError:
        return data
    replacements = {normalise_name(old): new, normalise_name(NOT + old): NOT + new if new else ""}
    changed = []
    for argument in arguments:
        names = [replacements.get(normalise_name(name), name) for name in (*argument.premises, argument.conclusion)]
        if all(names):
            changed.append(Argument(tuple(names[:-1]), names[-1], argument.rating))
    if changed == arguments:
        return data
    return as_table(changed, data.source) if changed else blank()
