"""How the cues of conditioning are written."""

import re

from cogsim.data.headings import CUE_NAMES, bare
from cogsim.data.table import Table

PRESENCE = {"yes": 1, "no": 0, "y": 1, "n": 0, "present": 1, "absent": 0, "on": 1, "off": 0, "+": 1, "-": 0}
CONTEXT = "in "  # begins the name of a context's column


def cues_in(words: str) -> list[str]:
    """Capitals are a cue each, as are A1 and CS1. Any other word is one cue."""
    split = (re.findall("(?:CS|[A-Z])[0-9]*", w) if re.fullmatch("[A-Z][A-Z0-9]*", w) else [w] for w in words.split())
    return [cue for cues in split for cue in cues]


def is_presence(table: Table, column: int) -> bool:
    """Whether it holds only 1 and 0, or yes and no."""
    if levels := table.columns[column].levels:
        return all(level.lower() in PRESENCE for level in levels)
    return set(table.levels(column)) <= {0, 1}


def is_lone_cue(table: Table, column: int) -> bool:
    """Whether it is the only stimulus, apart from any column of contexts."""
    return [index for index in table.columns_with("stimulus") if bare(table.column_names[index]) != "context"] == [
        column
    ]


def has_column_of_cue_names(table: Table) -> bool:
    """Rather than a column for each cue."""
    return any(bare(table.columns[index].name) in CUE_NAMES for index in table.columns_with("stimulus"))
