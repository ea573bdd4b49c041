"""Square tables over one set of things, from a matrix or from a list of pairs."""

import re
from functools import lru_cache

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import choices, graphs, relations, tuples
from cogsim.data.table import Table
from cogsim.errors import InputError, Question

MOST_THINGS = 3000
FEWEST_FOR_SYMMETRY = 4  # things; a smaller table may be symmetric by chance
MEANINGS = {
    "features": "features (a row for each object)",
    "similarities": "similarities (how alike each pair is)",
    "relations": "a relation (how often the row acts on the column)",
}
UNLIKENESS = ("dist", "dissim", "len")  # how a heading may begin


def is_pair_list(data: Table) -> bool:
    """Two columns of names, or headed as an edge's ends, and perhaps a number for each pair."""
    if len(data.columns) > 3:
        return False
    data = tuples.in_long_form(data)
    texts = [bool(column.levels) for column in data.columns]
    return len(texts) in (2, 3) and not any(texts[2:]) and (all(texts[:2]) or graphs.headed_ends(data) == (0, 1))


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


def lists_similarities(pairs: Table) -> bool:
    """Rather than a relation's counts: by its heading, or by its fractions."""
    is_headed_so = pairs.column_names[-1].casefold().startswith(("sim", "rating", *UNLIKENESS))
    return is_headed_so or bool((pairs.values % 1 > 0).any())


@lru_cache(maxsize=4)
def possible_readings(data: Table) -> list[str]:
    """Of "features", "similarities" and "relations", those that the table leaves open, the likeliest first."""
    if "taken_as" in data.reading:  # as it was taken when a project was saved
        return [data.reading["taken_as"]]
    if is_pair_list(data):
        return readings_of_list(data)
    if len(data) != len(data.columns) or len(data) < 2 or any(column.levels for column in data.columns):
        return ["features"]
    same_names = choices.is_pairs(data)
    cells = relations.as_one_type(data).values if same_names else data.values
    over_pairs = readings_over_pairs(cells)
    is_special = is_symmetric(cells) or empty_triangle(cells) is not None
    if same_names or (is_special and len(data) >= FEWEST_FOR_SYMMETRY):
        return over_pairs or ["similarities"]
    columns_are_named = not all(re.fullmatch(r"\D*\d+", name) for name in data.column_names)
    rows_are_named = not all(name.isdecimal() for name in data.row_names)
    diagonal_is_constant = len(np.unique(cells.diagonal())) == 1 and len(data) >= FEWEST_FOR_SYMMETRY
    if columns_are_named and rows_are_named and not diagonal_is_constant:
        return ["features"]
    return [*over_pairs, "features"]


def readings_of_list(pairs: Table) -> list[str]:
    if lists_similarities(pairs):
        return ["similarities"]
    if len(tuples.in_long_form(pairs).columns) == 2 or pairs.column_names[-1].casefold() in tuples.VALUES:
        return ["relations"]
    cells = squared(pairs).values
    could_be_ratings = np.nanmax(cells, initial=0) > 1 and np.isfinite(np.fmax(cells, cells.T)).mean() > 0.5
    return ["relations", "similarities"] if could_be_ratings else ["relations"]


def readings_over_pairs(cells: np.ndarray) -> list[str]:
    """What a square table could be, if its rows and columns were the same things."""
    between = cells[~np.eye(len(cells), dtype=bool)]
    are_counts = not ((cells % 1 > 0) | (cells < 0)).any()
    diagonal_tops = bool(cells.diagonal().min() > 0 and not (cells > cells.diagonal()[:, None]).any())
    triangle = empty_triangle(cells)
    if not are_counts:
        near_symmetry = np.nansum(np.abs(cells - cells.T)) < np.nansum(np.abs(between - np.nanmean(between))) / 2
        return ["similarities"] if diagonal_tops or near_symmetry or triangle is not None else []
    if diagonal_tops and (is_symmetric(cells) or triangle is not None):
        return ["similarities"]
    if np.nanmax(between, initial=0) <= 1:
        return ["relations"]
    if triangle is not None and np.isnan(cells[triangle]).all():
        return ["similarities"]
    # A perfect pecking order, sorted by rank, has zeros in one triangle, as ratings that were entered once do.
    is_nearly_symmetric = np.mean(np.nan_to_num(cells - cells.T) == 0) >= 0.9 and np.mean(between != 0) > 0.5
    if triangle is not None or is_symmetric(cells) or is_nearly_symmetric or diagonal_tops or not (between == 0).any():
        return ["similarities", "relations"]
    return ["relations"]


def is_symmetric(cells: np.ndarray) -> bool:
    return np.array_equal(cells, cells.T, equal_nan=True)


def empty_triangle(cells: np.ndarray) -> np.ndarray | None:
    """Marks the cells on one side of the diagonal, if they are all 0 or missing and those on the other side are not."""
    below, filled = np.tri(len(cells), k=-1, dtype=bool), np.nan_to_num(cells) != 0
    return next((side for side in (below, below.T) if filled[side.T].any() and not filled[side].any()), None)


def reading_of(data: Table) -> str:
    """The one that the table settles, or else a question."""
    if len(readings := possible_readings(data)) > 1:
        raise Question(
            f"{data.source} could hold {' or '.join(MEANINGS[each] for each in readings)}. "
            f"Say which, with {' or '.join(f'taken_as={each}' for each in readings)}.",
            "taken_as",
            readings,
        )
    return readings[0]


def is_similarities(data: Table) -> bool:
    return possible_readings(data)[0] == "similarities"


def similarities_in(data: Table, notes: list[str]) -> Table:
    """Symmetric, with a whole diagonal."""
    if is_pair_list(data) and data.column_names[-1].casefold().startswith(UNLIKENESS):
        raise InputError(
            f"{data.source} lists '{data.column_names[-1]}'. Turn those into similarities, such as exp(−d)."
        )
    table = squared(data)
    cells = table.values.copy()
    if (triangle := empty_triangle(cells)) is not None and not np.isnan(cells[triangle]).all():
        cells[triangle] = np.nan
        if not cells.diagonal().any():
            np.fill_diagonal(cells, np.nan)
        notes.append(
            "One triangle holds only zeros, and was taken as not filled in. Larger numbers must mean more alike."
        )
    cells = np.where(np.isnan(cells), cells.T, cells)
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
