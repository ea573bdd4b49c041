"""Square tables over one set of things, from a matrix or from a list of pairs."""

import numpy as np

from cogsim.data.domains import choices, graphs, relations, tuples
from cogsim.data.table import Column, Table
from cogsim.errors import InputError

MOST_THINGS = 3000
UNLIKENESS = ("dist", "dissim", "len")  # how a heading may begin


def is_pair_list(data: Table) -> bool:
    """Two columns of names, or headed as an edge's ends, and perhaps a number for each pair."""
    if len(data.columns) > 3:
        return False
    data = tuples.in_long_form(data)
    texts = [bool(column.levels) for column in data.columns]
    return len(texts) in (2, 3) and not any(texts[2:]) and (all(texts[:2]) or graphs.headed_ends(data) == (0, 1))


def is_square(data: Table) -> bool:
    """Whether its rows and columns are the same things, by their names or, having none, by symmetry."""
    if len(data) != len(data.columns) or any(column.levels for column in data.columns):
        return False
    return choices.is_pairs(data) or (len(data) > 1 and np.array_equal(data.values, data.values.T, equal_nan=True))


def squared(data: Table) -> Table:
    """A pair that a list leaves out is missing."""
    if not is_pair_list(data):
        if len(data) != len(data.columns):
            raise InputError(
                f"Similarities or a relation are a square table or a list of pairs, but {data.source} has "
                f"{len(data):,} rows and {len(data.columns):,} columns."
            )
        data.numbers("a square table")
        return relations.as_one_type(data)
    data = tuples.in_long_form(data)
    ends = [tuples.named_codes(data, column) for column in (0, 1)]
    names = {name: at for at, name in enumerate(dict.fromkeys((*ends[0][0], *ends[1][0])))}
    if len(names) > MOST_THINGS:
        raise InputError(f"{data.source} names {len(names):,} things, and a list of pairs may name {MOST_THINGS:,}.")
    codes = [np.array([names[name] for name in own])[at] for own, at in ends]
    values = data.values[:, 2] if len(data.columns) == 3 else None
    cells = tuples.spread_out(data, codes, (len(names),) * 2, values, np.nan)
    return Table(cells, tuple(map(Column, names)), tuple(names), source=data.source)


def is_similarities(data: Table) -> bool:
    """Rather than a relation's counts: by a heading, by fractions, or by a diagonal that tops a symmetric table."""
    if not (is_pair_list(data) or is_square(data)):
        return False
    if is_pair_list(data):
        return data.column_names[-1].casefold().startswith(("sim", "rating", *UNLIKENESS)) or bool(
            (data.values % 1 > 0).any()
        )
    cells = squared(data).values
    topped = cells.diagonal().min() > 0 and not (cells > cells.diagonal()).any()
    return bool(((cells % 1 > 0) | (cells < 0)).any() or (topped and not np.nan_to_num(cells - cells.T).any()))


def similarities_in(data: Table, notes: list[str]) -> Table:
    """Symmetric, with a whole diagonal."""
    if is_pair_list(data) and data.column_names[-1].casefold().startswith(UNLIKENESS):
        raise InputError(
            f"{data.source} lists '{data.column_names[-1]}'. Turn those into similarities, such as exp(−d)."
        )
    table = squared(data)
    cells = np.where(np.isnan(table.values), table.values.T, table.values)
    if np.abs(np.nan_to_num(cells - cells.T)).max() > 1e-9:
        notes.append("The similarities differ with the order of a pair, and the two were averaged.")
    cells, own = (cells + cells.T) / 2, cells.diagonal()
    largest = np.nanmax(cells, initial=0)
    if largest <= 0 or (own <= 0).any():
        raise InputError(
            f"In {data.source} a thing is not similar to itself. If these are distances, turn them into similarities; "
            "if the diagonal was not measured, leave it empty."
        )
    if np.isnan(own).any():
        top = 1.0 if largest <= 1 else float(np.ceil(largest))
        notes.append(f"A thing's similarity to itself is not given, and was taken to be {top:g}.")
        np.fill_diagonal(cells, np.where(np.isnan(own), top, own))
    return table.with_cells(slice(None), slice(None), cells)
