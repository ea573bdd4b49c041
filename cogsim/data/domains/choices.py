"""Paired choices: a square table that counts how often the row's option was chosen over the column's option."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

MAX_OPTIONS = 100


def normalise_name(name: str) -> str:
    """Return a name in a standard form for matching: in lower case, with underscores and full stops as spaces.

    Newick files write a space as an underscore, and R writes one in a heading as a full stop.
    """
    return " ".join(name.casefold().replace("_", " ").replace(".", " ").split())


def rows_match_columns(data: Table) -> bool:
    """True if the table's rows and columns have the same names, in any order, so that each cell is about a pair."""
    return len(data) > 1 and sorted(map(normalise_name, data.names)) == sorted(map(normalise_name, data.column_names))


def as_choice_matrix(data: Table) -> Table:
    """Return a table of paired choices with its rows named and its columns in the same order as its rows.

    If the rows have no names, a single column of text supplies them. A table that is not square is refused.
    """
    text_columns = [index for index, column in enumerate(data.columns) if column.levels]
    if len(text_columns) == 1 and not data.names:
        data = replace(data.without_columns(text_columns), names=tuple(data.texts(text_columns[0])))
    if len(data) != len(data.columns) or not 2 <= len(data) <= MAX_OPTIONS:
        raise InputError(
            f"Paired counts are a square table of 2 to {MAX_OPTIONS} options, row chosen over column, but "
            f"{data.source} has {len(data):,} rows and {len(data.columns):,} columns."
        )
    only_columns_are_named = has_numbered_rows(data, data.column_names) and not has_no_headings(data)
    names = data.column_names if only_columns_are_named else data.row_names
    return replace(data.with_columns(columns_of(data, names)), names=names)


def has_numbered_rows(table: Table, options: tuple[str, ...]) -> bool:
    """True if the rows are merely numbered 1, 2, 3…, as R writes them, and those are not the options' names."""
    return table.row_names == tuple(str(row + 1) for row in range(len(table))) and set(table.names) != set(options)


def has_no_headings(table: Table) -> bool:
    """True if the table had no headings, so that its columns have the default names 'column 1', 'column 2'…"""
    return table.column_names == tuple(f"column {index + 1}" for index in range(len(table.columns)))


def columns_of(table: Table, options: tuple[str, ...]) -> list[int]:
    """Return the index of the column headed by each of `options`, the names of the alternatives in a choice task.

    Columns without headings are assumed to be in the options' order.
    """
    if has_no_headings(table) and len(table.columns) == len(options):
        return list(range(len(options)))
    return option_indices(table.column_names, options, f"the columns of {table.source}")


def wins_in(pairs: Table) -> np.ndarray:
    """Return the matrix of how often the row's option was chosen over the column's, checking that it holds counts.

    The diagonal is 0, and so are both cells of a pair that was never offered.
    """
    wins = np.where(np.eye(len(pairs), dtype=bool), 0, pairs.numbers("a choice model"))
    pairs.refuse_cells((wins < 0) | (wins % 1 > 0) | (wins > 1e9), "it must count choices")
    pairs.refuse_cells(np.isnan(wins) & (wins.T > 0), "the opposite cell is not. Fill in both, or neither")
    return np.nan_to_num(wins)


def option_indices(names: tuple[str, ...], options: tuple[str, ...], where: str) -> list[int]:
    """Return the index of each option in `names`, which must list exactly the same options, once each.

    `where` says where the names come from, for error messages.
    """
    plain_names = list(map(normalise_name, names))
    plain_options = list(map(normalise_name, options))
    repeated = [name for each in (plain_names, plain_options) for name, count in Counter(each).items() if count > 1]
    if repeated:
        raise InputError(f"Two options are called '{repeated[0]}', in the counts or in {where}. Rename one.")
    absent = [option for option, plain in zip(options, plain_options, strict=True) if plain not in plain_names]
    extra = [name for name, plain in zip(names, plain_names, strict=True) if plain not in plain_options]
    faults = []
    if absent:
        faults.append(f"{quoted_list(absent)} cannot be found")
    if extra:
        faults.append(f"{quoted_list(extra)} is no option")
    if faults:
        raise InputError(f"The options must match {where}, but {', and '.join(faults)}.")
    return [plain_names.index(name) for name in plain_options]


def in_option_order(table: Table, options: tuple[str, ...]) -> Table:
    """Reorder a table that has a row for each option to match `options`. Unnamed rows are assumed to be in order."""
    if not has_numbered_rows(table, options) or len(table) != len(options):
        table = table.with_rows(np.array(option_indices(table.row_names, options, f"the rows of {table.source}")))
    return replace(table, names=options)


def booleans_in(table: Table) -> np.ndarray:
    """Return a table of 1s and 0s, such as which option has which aspect, as booleans. An empty cell is False."""
    cells = np.nan_to_num(table.numbers("a choice model"))
    table.refuse_cells((cells != 0) & (cells != 1), "it must be 1 or 0")
    return cells > 0


def unique_aspects(options: tuple[str, ...]) -> Table:
    """Return a table of options × aspects in which each option has one aspect of its own and shares none."""
    return Table(
        np.eye(len(options)), tuple(Column(name, "categorical") for name in options), options, source="your aspects"
    )


def blank_pairs(options: tuple[str, ...] = ("A", "B", "C")) -> Table:
    """Return a table of paired choices in which every count is 0, for the user to fill in."""
    return Table(np.zeros((len(options),) * 2), tuple(map(Column, options)), options, source="your counts")
