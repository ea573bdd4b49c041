"""Paired choices: a square table of how often the row's option was chosen over the column's."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.errors import InputError, listed

MOST_OPTIONS = 100


def plainly(name: str) -> str:
    """Newick writes a space as an underscore, and R's headings as a full stop."""
    return " ".join(name.casefold().replace("_", " ").replace(".", " ").split())


def is_pairs(data: Table) -> bool:
    return len(data) > 1 and sorted(map(plainly, data.names)) == sorted(map(plainly, data.column_names))


def square(data: Table) -> Table:
    """With the columns in the rows' order, and the rows named."""
    texts = [index for index, column in enumerate(data.columns) if column.levels]
    if len(texts) == 1 and not data.names:
        data = replace(data.without_columns(texts), names=tuple(data.text(row, texts[0]) for row in range(len(data))))
    if len(data) != len(data.columns) or not 2 <= len(data) <= MOST_OPTIONS:
        raise InputError(
            f"Paired counts are a square table of 2 to {MOST_OPTIONS} options, row chosen over column, but "
            f"{data.source} has {len(data):,} rows and {len(data.columns):,} columns."
        )
    names = data.row_names if not numbered(data, data.column_names) or unheaded(data) else data.column_names
    return replace(data.with_columns(columns_of(data, names)), names=names)


def numbered(table: Table, options: tuple[str, ...]) -> bool:
    """Whether the rows are only counted, as R writes them, rather than named."""
    return table.row_names == tuple(str(row + 1) for row in range(len(table))) and set(table.names) != set(options)


def unheaded(table: Table) -> bool:
    return table.column_names == tuple(f"column {index + 1}" for index in range(len(table.columns)))


def columns_of(table: Table, options: tuple[str, ...]) -> list[int]:
    """Each option's. Columns with no headings are taken to be in their order."""
    if unheaded(table) and len(table.columns) == len(options):
        return list(range(len(options)))
    return places(table.column_names, options, f"the columns of {table.source}")


def wins_in(pairs: Table) -> np.ndarray:
    """0 on the diagonal, and for a pair that was not seen."""
    wins = np.where(np.eye(len(pairs), dtype=bool), 0, pairs.numbers("a choice model"))
    pairs.refuse((wins < 0) | (wins % 1 > 0) | (wins > 1e9), "it must count choices")
    pairs.refuse(np.isnan(wins) & (wins.T > 0), "the opposite cell is not. Fill in both, or neither")
    return np.nan_to_num(wins)


def places(names: tuple[str, ...], options: tuple[str, ...], where: str) -> list[int]:
    """Of each option among the names, which must be the same ones."""
    theirs, ours = list(map(plainly, names)), list(map(plainly, options))
    for name in [name for each in (theirs, ours) for name, count in Counter(each).items() if count > 1][:1]:
        raise InputError(f"Two options are called '{name}', in the counts or in {where}. Rename one.")
    absent = [option for option, name in zip(options, ours, strict=True) if name not in theirs]
    extra = [name for name, plain in zip(names, theirs, strict=True) if plain not in ours]
    if absent or extra:
        faults = [f"{listed(absent)} cannot be found"] * bool(absent) + [f"{listed(extra)} is no option"] * bool(extra)
        raise InputError(f"The options must match {where}, but {', and '.join(faults)}.")
    return [theirs.index(name) for name in ours]


def by_option(table: Table, options: tuple[str, ...]) -> Table:
    """A table with a row for each option, put in their order. Rows with no names are taken to be in it."""
    if not numbered(table, options) or len(table) != len(options):
        table = table.with_rows(np.array(places(table.row_names, options, f"the rows of {table.source}")))
    return replace(table, names=options)


def ticks_in(table: Table) -> np.ndarray:
    """An empty cell is no tick."""
    cells = np.nan_to_num(table.numbers("a choice model"))
    table.refuse((cells != 0) & (cells != 1), "it must be 1 or 0")
    return cells > 0


def own_aspects(options: tuple[str, ...]) -> Table:
    return Table(
        np.eye(len(options)), tuple(Column(name, "categorical") for name in options), options, source="your aspects"
    )


def blank_pairs(options: tuple[str, ...] = ("A", "B", "C")) -> Table:
    return Table(np.zeros((len(options),) * 2), tuple(map(Column, options)), options, source="your counts")
