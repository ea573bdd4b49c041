"""Inductive arguments: some things have a property, so this one has it too. A table has one in each row."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import tuples
from cogsim.data.domains.choices import plainly
from cogsim.data.table import Table
from cogsim.errors import InputError, listed

ALL, NOT = "all", "not "
RATINGS = ("strength", "rating", "mean", "people", "human")  # how the heading of people's may begin
LINE = re.compile(r"(.*?)(?:->|=>|→)(.*?)(?:=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*)?")


class Argument(NamedTuple):
    premises: tuple[str, ...]  # one that lacks the property begins with 'not'
    conclusion: str = ALL
    rating: float | None = None  # by people

    def __str__(self) -> str:
        return f"{', '.join(self.premises) or 'no premise'} → {self.conclusion}"


def headed(data: Table, *words: str) -> list[int]:
    return [at for at, name in enumerate(data.column_names) if name.casefold().startswith(words)]


def is_arguments(data: Table) -> bool:
    return bool(headed(data, "conclusion"))


def arguments_in(data: Table, notes: list[str] | None = None) -> list[Argument]:
    data = tuples.with_names_listed(data) if data.names_heading.casefold().startswith(("premise", "concl")) else data
    premises, conclusions, rated = headed(data, "premise"), headed(data, "conclusion"), headed(data, *RATINGS)[:1]
    if len(conclusions) != 1 or not premises:
        raise InputError(
            "Arguments need the columns premise1, premise2… and conclusion, and may have people's strength, but "
            f"{data.source} has {listed(data.column_names)}."
        )
    if notes is not None and (unused := data.without_columns(premises + conclusions + rated).column_names):
        notes.append(f"Not used: {listed(unused, 5)}." + " People's ratings go under 'strength'." * (not rated))
    ratings = data.with_columns(rated).numbers("a strength")[:, 0] if rated else np.full(len(data), np.nan)
    return [
        Argument(
            tuple(filter(None, (data.text(row, at) for at in premises))),
            data.text(row, conclusions[0]) or ALL,
            None if np.isnan(rating) else rating,
        )
        for row, rating in enumerate(ratings.tolist())
    ]


def as_table(arguments: Sequence[Argument], source: str = "your arguments") -> Table:
    width = max([1, *(len(each.premises) for each in arguments)])
    names = tuple(dict.fromkeys(name for each in arguments for name in (*each.premises, each.conclusion)))
    cells = np.full((len(arguments), width + 2), np.nan)
    for row, (premises, conclusion, rating) in zip(cells, arguments, strict=True):
        row[: len(premises)] = [names.index(name) for name in premises]
        row[width:] = names.index(conclusion), np.nan if rating is None else rating
    headings = [*(f"premise{at + 1}" for at in range(width)), "conclusion"]
    table = Table(
        cells, (*(Column(name, "categorical", levels=names) for name in headings), Column("strength")), source=source
    )
    return table.without_columns([-1]) if np.isnan(cells[:, -1]).all() else table


def blank() -> Table:
    return as_table([Argument(())])


def parse(text: str) -> Table:
    found = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (parts := LINE.fullmatch(line)):
            raise InputError(f"'{line}' has no conclusion. Write it like: cow, chimp -> horse")
        premises = tuple(filter(None, map(str.strip, parts[1].split(","))))
        found.append(Argument(premises, parts[2].strip() or ALL, float(parts[3]) if parts[3] else None))
    return as_table(found)


def write(data: Table) -> str | None:
    try:
        arguments = arguments_in(data)
        lines = [
            f"{', '.join(given)} -> {then}".strip() + f" = {rating}" * (rating is not None)
            for given, then, rating in arguments
        ]
        return text if arguments_in(parse(text := "\n".join(lines))) == arguments else None
    except InputError:
        return None


def with_premises(data: Table, row: int, premises: tuple[str, ...]) -> Table:
    """An argument that people rated is kept, and the changed one comes last."""
    arguments = arguments_in(data)
    for _, conclusion, rating in arguments[row : row + 1]:
        place = slice(row, row + 1) if rating is None else slice(len(arguments), None)
        arguments[place] = [Argument(premises, conclusion)]
    return as_table(arguments)


def renamed(data: Table, old: str, new: str) -> Table:
    """With no new name, the arguments that name the thing go."""
    try:
        arguments, names = arguments_in(data), {plainly(old): new, plainly(NOT + old): new and NOT + new}
    except InputError:
        return data
    said = [[names.get(plainly(name), name) for name in (*each.premises, each.conclusion)] for each in arguments]
    changed = [
        Argument(tuple(own[:-1]), own[-1], each.rating) for own, each in zip(said, arguments, strict=True) if all(own)
    ]
    return data if changed == arguments else as_table(changed, data.source) if changed else blank()
