"""Telling which rows of an edited table are which rows of the table that it was made from."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import plural

NEW = -1  # stands in place of an earlier row, for a row that the edit added
MAX_CELLS_COMPARED = 2 * 10**6  # in looking for the likest row to one that is new


def matched(keys: Iterable[Hashable], earlier_keys: Iterable[Hashable]) -> np.ndarray:
    """Return the index of each key among the earlier keys, or NEW. Keys that repeat are paired off in order."""
    indices: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, key in enumerate(earlier_keys):
        indices[key].append(index)
    return np.array([indices[key].popleft() if indices[key] else NEW for key in keys], dtype=int)


def rows_by_name_or_position(table: Table, earlier: Table) -> np.ndarray:
    """Return each row's index in the earlier table, or NEW.

    Rows are matched by their names. If the tables have no names in common, rows are matched by position.
    """
    if set(table.names) & set(earlier.names):
        return matched(table.names, earlier.names)
    return matched(range(len(table)), range(len(earlier)))


def rows_after_editing_by_hand(table: Table, earlier: Table) -> np.ndarray:
    """As `rows_by_name_or_position`, but rows with no names are followed through a deletion by what they hold."""
    if len(table) < len(earlier) and not table.names:
        by_contents = matched(row_contents(table), row_contents(earlier))
        if NEW not in by_contents:
            return by_contents
    return rows_by_name_or_position(table, earlier)


def row_contents(table: Table) -> list[bytes]:
    """Return for each row a value that is the same for any row with the same cells."""
    cells = np.where(np.isnan(table.values), np.inf, table.values + 0.0)  # so all NaNs are alike, as are 0 and -0
    return [row.tobytes() for row in cells]


def with_likest_for_new_rows(earlier_rows: np.ndarray, table: Table) -> np.ndarray:
    """Return `earlier_rows` with each NEW replaced by the earlier row of the most similar item that is not new.

    There must be at least one such item. Distance counts standard deviations, and 1 for each category that differs.
    """
    kept = np.flatnonzero(earlier_rows != NEW)
    added = np.flatnonzero(earlier_rows == NEW)
    if not len(added):
        return earlier_rows
    candidates = kept[:: 1 + len(kept) * len(added) * len(table.columns) // MAX_CELLS_COMPARED]
    is_categorical = np.array([column.is_categorical for column in table.columns])
    spread = np.ma.masked_invalid(table.values).std(axis=0).filled(0)
    cells = table.values / np.where(spread > 0, spread, 1)
    filled = earlier_rows.copy()
    for row in added:
        differences = np.nan_to_num(cells[candidates] - cells[row])
        distances = np.where(is_categorical, differences != 0, np.square(differences)).sum(1)
        filled[row] = earlier_rows[candidates[distances.argmin()]]
    return filled


def first_changed_row(table: Table, earlier: Table) -> int:
    """Return how many rows at the top of the two tables say the same.

    A column that only one of them has, such as a cue that a later trial brings in, is no change where it is 0 or empty.
    """
    length = min(len(table), len(earlier))
    differs = np.zeros(length, dtype=bool)
    for heading in {*table.column_names, *earlier.column_names}:
        texts = [column_texts(each, heading, length) for each in (table, earlier) if heading in each.column_names]
        differs |= texts[0] != texts[1] if len(texts) == 2 else ~np.isin(texts[0], ["0.0", "nan"])
    return int(differs.argmax()) if differs.any() else length


def column_texts(table: Table, heading: str, length: int) -> np.ndarray:
    """Return a column's first cells as text, with every digit."""
    index = table.column_names.index(heading)
    cells, levels = table.values[:length, index], table.columns[index].levels
    if levels:
        return np.array([*levels, "nan"])[np.nan_to_num(cells, nan=-1).astype(int)]
    return (cells + 0.0).astype(str)


def describe_edit(table: Table, earlier: Table) -> str:
    """Say what an edit did, as in 'added 3 rows to the stimuli'."""
    ours, theirs = Counter(row_contents(table)), Counter(row_contents(earlier))
    gained, lost = (ours - theirs).total(), (theirs - ours).total()
    if table.column_names == earlier.column_names:
        if gained and not lost:
            return f"added {plural(gained, 'row')} to the stimuli"
        if lost and not gained:
            return f"deleted {plural(lost, 'row')} of the stimuli"
        if gained and gained == lost:
            return f"changed {plural(gained, 'row')} of the stimuli"
    return "edited the stimuli"


def is_same_table(table: Table, other: Table) -> bool:
    """Return whether a model would see no difference between the two tables."""

    def meanings(each: Table) -> list[tuple[str, str]]:
        return [(column.kind, column.role) for column in each.columns]

    return table is other or (table.digest == other.digest and meanings(table) == meanings(other))
