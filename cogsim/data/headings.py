"""The column headings that give a column its role without the user declaring one, as the manual lists them.

These lists are closed. The role of a column with any other heading is inferred from the table's structure, or else the
user is asked.
"""

import re

from cogsim.data.columns import Role

# A first column with one of these headings, in lower case, holds the names of the rows.
NAMES = ("", "name", "names", "id", "rownames", "row.names", "index", "unnamed: 0")
PARTICIPANT = ("participant", "participantid", "subject", "subjectid")
# These may head measurements too, so their numbers count as identifiers only if some are written like 007.
IDENTIFYING = ("group", "animal", "condition", "item")
COUNTERS = ("session", "phase", "block", "trial")  # from the slowest to change to the fastest
CUE_NAMES = ("cue", "cues", "cs", "stimulus", "stimuli")  # in conditioning, these hold compounds such as AB
LABELS = ("label", "category", "class", "concept")

# The role that each heading gives its column in a table of trials.
IN_ANY_TRIALS: dict[str, Role] = {
    **dict.fromkeys(PARTICIPANT, "participant"),
    **dict.fromkeys((*COUNTERS, "rt", "rtms", "correct"), "ignore"),
    "condition": "condition",
    "outcome": "outcome",
    "response": "response",
}
IN_CONDITIONING: dict[str, Role] = IN_ANY_TRIALS | {
    **dict.fromkeys(("group", "animal"), "participant"),
    **dict.fromkeys(("us", "reward"), "outcome"),
    **dict.fromkeys(("cue", "cs", "stimulus", "context"), "stimulus"),
}
IN_OTHER_TRIALS: dict[str, Role] = IN_ANY_TRIALS | {
    **dict.fromkeys(("label", "category", "class", "correctanswer"), "label"),
    **dict.fromkeys(("item", "stimulus"), "item"),
}


def bare(heading: str) -> str:
    """Return a heading in lower case and without spaces or punctuation, for comparing with the known headings.

    A final plus or minus sign is kept, so that CS+ and CS- stay distinct.
    """
    return re.sub(r"(?![+−–-]\W*$)[\W_]", "", heading).casefold()
