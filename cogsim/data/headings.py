"""The headings that count as a declaration: a role's own name, and those that the manual lists.

These lists are closed. A column with any other heading is judged by the table's structure, or asked about.
"""

import re

from cogsim.data.columns import Role

NAMES = ("", "name", "names", "id", "rownames", "row.names", "index", "unnamed: 0")  # of a first column, in lower case
PARTICIPANT = ("participant", "participantid", "subject", "subjectid")
IDENTIFYING = ("group", "animal", "condition", "item")  # these may head measurements too, but not ones such as 007
COUNTERS = ("session", "phase", "block", "trial")  # from the slowest to the fastest
CUE_NAMES = ("cue", "cues", "cs", "stimulus", "stimuli")  # in conditioning, their texts are compounds such as AB
LABELS = ("label", "category", "class", "concept")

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
    """In lower case and with no spaces or punctuation, as the lists above are. The signs of CS+ and CS- stay."""
    return re.sub(r"(?![+−–-]\W*$)[\W_]", "", heading).casefold()
