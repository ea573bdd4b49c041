"""The headings, such as "subject", that say what a column is for without the user declaring it. The manual lists them.

No other heading counts. Any other column's purpose is inferred from the table's structure, or else the user is asked.
"""

import re

from cogsim.data.columns import Role

# A first column with one of these headings, in lower case, holds the names of the rows.
ROW_NAME_HEADINGS = ("", "name", "names", "id", "rownames", "row.names", "index", "unnamed: 0")
PARTICIPANT_HEADINGS = ("participant", "participantid", "subject", "subjectid")
# These may head measurements too, so their numbers count as identifiers only if some are written like 007.
IDENTIFIER_HEADINGS = ("group", "animal", "condition", "item")
COUNTER_HEADINGS = ("session", "phase", "block", "trial")  # from the slowest to change to the fastest
CUE_HEADINGS = ("cue", "cues", "cs", "stimulus", "stimuli")  # in conditioning, these hold compounds such as AB
LABEL_HEADINGS = ("label", "category", "class", "concept")

# The role that each heading gives its column in a table of trials.
ROLES_IN_ANY_TRIALS: dict[str, Role] = {
    **dict.fromkeys(PARTICIPANT_HEADINGS, "participant"),
    **dict.fromkeys((*COUNTER_HEADINGS, "rt", "rtms", "correct"), "ignore"),
    "condition": "condition",
    "outcome": "outcome",
    "response": "response",
}
ROLES_IN_CONDITIONING: dict[str, Role] = ROLES_IN_ANY_TRIALS | {
    **dict.fromkeys(("group", "animal"), "participant"),
    **dict.fromkeys(("us", "reward"), "outcome"),
    **dict.fromkeys(("cue", "cs", "stimulus", "context"), "stimulus"),
}
ROLES_IN_OTHER_TRIALS: dict[str, Role] = ROLES_IN_ANY_TRIALS | {
    **dict.fromkeys(("label", "category", "class", "correctanswer"), "label"),
    **dict.fromkeys(("item", "stimulus"), "item"),
}


def normalised_heading(heading: str) -> str:
    """Return a heading in lower case and without spaces or punctuation, for comparing with the known headings.

    A final plus or minus sign is kept, so that CS+ and CS- stay distinct.
    """
    return re.sub(r"(?![+−–-]\W*$)[\W_]", "", heading).casefold()
