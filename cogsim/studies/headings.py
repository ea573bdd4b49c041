"""What labs call the columns of a table of responses."""

import re
from collections.abc import Sequence

USUAL = {
    "response": ("response",),
    "participant": ("participant", "subject", "subj", "animal", "id"),
    "condition": ("condition",),
    "item": ("item", "stimulus", "stim"),
    "label": ("label", "category", "class", "correctcategory", "correctanswer", "correctresponse", "feedback"),
}
COUNTERS = ("session", "block", "trial")  # from the slowest
ENDINGS = ("", "id", "name", "index", "number", "num", "nr", "no", "n")
RECORDS = re.compile(
    r"\b(?:rt(?:s|ms)?|latency|(?:reaction|response) ?times?|timestamp|elapsed|confidence"
    r"|correct|corr|accuracy|acc)\b"
)


def words_of(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()


def first_called(headings: Sequence[str], *names: str) -> int | None:
    """The place of the first name that is there, however it is spaced: 'subject' finds 'Subject ID' too."""
    bare = [words_of(heading).replace(" ", "") for heading in headings]
    return next((bare.index(name + end) for name in names for end in ENDINGS if name + end in bare), None)


def heading_for(headings: Sequence[str], given: str, role: str = "") -> int | None:
    """The place of the one that is given or, if none is, of a usual one for the role."""
    if not given:
        return first_called(headings, *USUAL[role])
    return next((at for at, heading in enumerate(headings) if heading.strip().casefold() == given.casefold()), None)


def is_bookkeeping(heading: str) -> bool:
    """A counter, or a record of how a trial went, such as 'RT (ms)'."""
    return first_called([heading], *COUNTERS) is not None or bool(RECORDS.search(words_of(heading)))
