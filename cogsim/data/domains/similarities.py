"""Square tables over one set of things, read from a matrix or from a list of pairs.

Such a table may hold similarities, a relation, or features that happen to be as many as the objects. This module works
out which of those readings are possible, and tidies similarities into a symmetric matrix.
"""

import re
from functools import lru_cache

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import choices, graphs, relations, tuples
from cogsim.data.table import Table
from cogsim.errors import InputError, Question

MAX_THINGS = 3000
MIN_THINGS_FOR_SYMMETRY = 4  # things; a smaller table may be symmetric by chance
READING_DESCRIPTIONS = {
    "features": "features (a row for each object)",
    "similarities": "similarities (how alike each pair is)",
    "relations": "a relation (how often the row acts on the column)",
}
DISTANCE_HEADINGS = ("dist", "dissim", "len")  # a heading that begins so marks distances, not similarities


def is_pair_list(data: Table) -> bool:
    """True if the table lists pairs: two columns that name things, and perhaps a third with a number for each pair.

    The first two columns must hold text, or be headed as the ends of an edge, such as 'from' and 'to'.
    """
    if len(data.columns) > 3:
        return False
    data = tuples.in_long_form(data)
    is_text = [bool(column.levels) for column in data.columns]
    return (
        len(is_text) in (2, 3)
        and not any(is_text[2:])
        and (all(is_text[:2]) or graphs.headed_end_columns(data) == (0, 1))
    )


def as_square_table(data: Table) -> Table:
    """Return a matrix or a list of pairs as a square table, with the same things in the same order on both axes.

    A pair that a list leaves out becomes a missing cell.
    """
    if not is_pair_list(data):
        if len(data) != len(data.columns):
            raise InputError(
                f"Similarities or a relation are a square table or a list of pairs, but {data.source} has "
                f"{len(data):,} rows and {len(data.columns):,} columns."
            )
        data.numbers("a square table")  # refuses any column of text
        return relations.as_one_type(data)
    data = tuples.in_long_form(data)
    ends = [tuples.names_and_codes(data, column) for column in (0, 1)]
    distinct_names = dict.fromkeys(name for end_names, _ in ends for name in end_names)
    names = {name: index for index, name in enumerate(distinct_names)}
    if len(names) > MAX_THINGS:
        raise InputError(f"{data.source} names {len(names):,} things, and a list of pairs may name {MAX_THINGS:,}.")
    codes = [np.array([names[name] for name in end_names])[end_codes] for end_names, end_codes in ends]
    values = data.values[:, 2] if len(data.columns) == 3 else None
    cells = tuples.to_dense_array(data, codes, (len(names),) * 2, values, np.nan)
    return Table(cells, tuple(map(Column, names)), tuple(names), source=data.source)


def lists_similarities(pairs: Table) -> bool:
    """True if a list of pairs holds similarities rather than counts, to judge by its last heading or any fractions."""
    is_headed_so = pairs.column_names[-1].casefold().startswith(("sim", "rating", *DISTANCE_HEADINGS))
    return is_headed_so or bool((pairs.values % 1 > 0).any())


@lru_cache(maxsize=4)
def possible_readings(data: Table) -> list[str]:
    """Return which of "features", "similarities" and "relations" the table could hold, with the likeliest first."""
    if "taken_as" in data.reading:  # a saved project records how the table was read
        return [data.reading["taken_as"]]
    if is_pair_list(data):
        return readings_of_list(data)
    if len(data) != len(data.columns) or len(data) < 2 or any(column.levels for column in data.columns):
        return ["features"]
    same_names = choices.rows_match_columns(data)
    cells = relations.as_one_type(data).values if same_names else data.values
    over_pairs = readings_over_pairs(cells)
    is_symmetric_or_triangular = is_symmetric(cells) or empty_triangle(cells) is not None
    if same_names or (is_symmetric_or_triangular and len(data) >= MIN_THINGS_FOR_SYMMETRY):
        return over_pairs or ["similarities"]
    columns_are_named = not all(re.fullmatch(r"\D*\d+", name) for name in data.column_names)
    rows_are_named = not all(name.isdecimal() for name in data.row_names)
    diagonal_is_constant = len(np.unique(cells.diagonal())) == 1 and len(data) >= MIN_THINGS_FOR_SYMMETRY
    if columns_are_named and rows_are_named and not diagonal_is_constant:
        return ["features"]
    return [*over_pairs, "features"]


def readings_of_list(pairs: Table) -> list[str]:
    """Return which of "similarities" and "relations" a list of pairs could hold, with the likeliest first."""
    if lists_similarities(pairs):
        return ["similarities"]
    if len(tuples.in_long_form(pairs).columns) == 2 or pairs.column_names[-1].casefold() in tuples.VALUE_HEADINGS:
        return ["relations"]
    cells = as_square_table(pairs).values
    could_be_ratings = np.nanmax(cells, initial=0) > 1 and np.isfinite(np.fmax(cells, cells.T)).mean() > 0.5
    return ["relations", "similarities"] if could_be_ratings else ["relations"]


def readings_over_pairs(cells: np.ndarray) -> list[str]:
    """Return which of "similarities" and "relations" a square matrix could hold, with the likeliest first.

    It assumes that the rows and columns are the same things. The list is empty if neither reading fits.
    """
    off_diagonal = cells[~np.eye(len(cells), dtype=bool)]
    are_counts = not ((cells % 1 > 0) | (cells < 0)).any()
    diagonal_is_largest = bool(cells.diagonal().min() > 0 and not (cells > cells.diagonal()[:, None]).any())
    triangle = empty_triangle(cells)
    if not are_counts:
        is_roughly_symmetric = (
            np.nansum(np.abs(cells - cells.T)) < np.nansum(np.abs(off_diagonal - np.nanmean(off_diagonal))) / 2
        )
        return ["similarities"] if diagonal_is_largest or is_roughly_symmetric or triangle is not None else []
    if diagonal_is_largest and (is_symmetric(cells) or triangle is not None):
        return ["similarities"]
    if np.nanmax(off_diagonal, initial=0) <= 1:
        return ["relations"]
    if triangle is not None and np.isnan(cells[triangle]).all():
        return ["similarities"]
    # Zeros in one triangle are ambiguous: they fit a perfect dominance order sorted by rank, and also ratings that
    # were entered only once for each pair.
    is_nearly_symmetric = np.mean(np.nan_to_num(cells - cells.T) == 0) >= 0.9 and np.mean(off_diagonal != 0) > 0.5
    if (
        triangle is not None
        or is_symmetric(cells)
        or is_nearly_symmetric
        or diagonal_is_largest
        or not (off_diagonal == 0).any()
    ):
        return ["similarities", "relations"]
    return ["relations"]


def is_symmetric(cells: np.ndarray) -> bool:
    return np.array_equal(cells, cells.T, equal_nan=True)


def empty_triangle(cells: np.ndarray) -> np.ndarray | None:
    """Return a mask of the triangle, above or below the diagonal, in which every cell is 0 or missing.

    Return None unless exactly one of the two triangles is empty in that way.
    """
    below = np.tri(len(cells), k=-1, dtype=bool)
    filled = np.nan_to_num(cells) != 0
    return next((side for side in (below, below.T) if filled[side.T].any() and not filled[side].any()), None)


def reading_of(data: Table) -> str:
    """Return what the table holds: "features", "similarities" or "relations". If unclear, raise an error that asks."""
    if len(readings := possible_readings(data)) > 1:
        raise Question(
            f"{data.source} could hold {' or '.join(READING_DESCRIPTIONS[each] for each in readings)}. "
            f"Say which, with {' or '.join(f'taken_as={each}' for each in readings)}.",
            "taken_as",
            readings,
        )
    return readings[0]


def is_similarities(data: Table) -> bool:
    """True if the table is more likely to hold similarities than features or a relation."""
    return possible_readings(data)[0] == "similarities"


def similarities_in(data: Table, notes: list[str]) -> Table:
    """Return the similarities as a symmetric table with a full diagonal, adding to `notes` what had to be assumed.

    A pair given in one order only is copied to the other, and a pair given in both is averaged. A missing similarity of
    a thing to itself is set to 1, or to the largest similarity rounded up if that is more.
    """
    if is_pair_list(data) and data.column_names[-1].casefold().startswith(DISTANCE_HEADINGS):
        raise InputError(
            f"{data.source} lists '{data.column_names[-1]}'. Turn those into similarities, such as exp(−d)."
        )
    table = as_square_table(data)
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
    diagonal = cells.diagonal()
    cells = (cells + cells.T) / 2
    largest = np.nanmax(cells, initial=0)
    if largest <= 0 or (diagonal <= 0).any():
        raise InputError(
            f"In {data.source} a thing is not similar to itself. If these are distances, turn them into similarities; "
            "if the diagonal was not measured, leave it empty."
        )
    if np.isnan(diagonal).any():
        self_similarity = 1.0 if largest <= 1 else float(np.ceil(largest))
        notes.append(f"A thing's similarity to itself is not given, and was taken to be {self_similarity:g}.")
        np.fill_diagonal(cells, np.where(np.isnan(diagonal), self_similarity, diagonal))
    return table.with_cells(slice(None), slice(None), cells)
