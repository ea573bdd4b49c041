"""The ways in which a table of conditioning trials can name its cues, or mark them as present."""

import re

from cogsim.data.headings import CUE_HEADINGS, normalised_heading
from cogsim.data.table import Table

PRESENCE_WORDS = {"yes": 1, "no": 0, "y": 1, "n": 0, "present": 1, "absent": 0, "on": 1, "off": 0, "+": 1, "-": 0}
CONTEXT_PREFIX = "in "  # begins the name of a context's column
CONSTANT_CUE = "situation"  # the name of the one cue, always present, of trials that have no column of cues
NO_CUE_NOTE = f"No column is a cue, so one cue, '{CONSTANT_CUE}', is taken to be present on every trial."


def cues_in(words: str) -> list[str]:
    """Split a text into the names of its cues, so that "AB tone" gives A, B and tone.

    In a word of capitals, each letter with any digits after it is a cue, as is CS1. Any other word is one cue.
    """
    cues = []
    for word in words.split():
        if re.fullmatch("[A-Z][A-Z0-9]*", word):
            cues += re.findall("(?:CS|[A-Z])[0-9]*", word)
        else:
            cues.append(word)
    return cues


def is_presence_column(table: Table, column: int) -> bool:
    """True if the column only says whether something is present: it holds 1 and 0, or words such as yes and no."""
    if levels := table.columns[column].levels:
        return all(level.lower() in PRESENCE_WORDS for level in levels)
    return set(table.levels(column)) <= {0, 1}


def is_only_cue_column(table: Table, column: int) -> bool:
    """True if this is the table's only stimulus column, apart from any column of contexts."""
    cue_columns = [
        index for index in table.columns_with("stimulus") if normalised_heading(table.column_names[index]) != "context"
    ]
    return cue_columns == [column]


def has_column_of_cue_names(table: Table) -> bool:
    """True if a column such as 'cue' or 'CS' names each trial's cues, rather than each cue having its own column."""
    return any(
        normalised_heading(table.columns[index].name) in CUE_HEADINGS for index in table.columns_with("stimulus")
    )
