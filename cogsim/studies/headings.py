"""What labs call the columns of a table of responses. Usual headings are kept in lower case, with no spaces."""

import re
from collections.abc import Sequence


def numbered(*names: str) -> tuple[str, ...]:
    """The plain ones first."""
    return tuple(name + end for end in ("", "id", "index", "number", "num", "nr", "no", "n") for name in names)


ANSWERS = (
    "feedback",
    "corrans",
    "cresp",
    *(f"correct{end}" for end in ("category", "cat", "label", "answer", "response")),
)
USUAL = {  # each in order of preference
    "response": ("response",),
    "participant": (*numbered("participant", "subject", "subj", "animal"), "participantname", "subjectname", "id"),
    "condition": ("condition",),
    "item": (*numbered("item", "stimulus", "stim"), "itemname", "stimulusname"),
    "label": ("label", "category", "class", "categoryname", *ANSWERS),
}
COUNTERS = {name: numbered(name) for name in ("session", "block", "trial")}  # from the slowest
RECORDS = re.compile(
    r"\b(?:rt(?:s|ms|sec|\d+)?|latency|(?:reaction|response|resp) ?times?|timestamp|elapsed|confidence|accuracy)\b"
    r"|\b(?:correct|corr|cresp|acc|this (?:rep |trial )?(?:n|index))$"
)
TELLING = (*USUAL["participant"][:-1], *USUAL["label"], *COUNTERS["trial"], "rt", "rtms", "correct", "accuracy")


def words_of(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", heading).casefold().strip()


def first_called(headings: Sequence[str], names: Sequence[str]) -> int | None:
    bare = [words_of(heading).replace(" ", "") for heading in headings]
    return next((bare.index(name) for name in names if name in bare), None)


def heading_for(headings: Sequence[str], given: str, role: str = "") -> int | None:
    """The place of the one that is given or, if none is, of a usual one for the role."""
    if not given:
        return first_called(headings, USUAL.get(role, ()))
    return next((at for at, heading in enumerate(headings) if heading.strip().casefold() == given.casefold()), None)


def is_bookkeeping(heading: str) -> bool:
    """A counter, a right answer, or a record of how a trial went, such as 'RT (ms)'."""
    known = any(first_called([heading], names) is not None for names in (ANSWERS, *COUNTERS.values()))
    return known or bool(RECORDS.search(words_of(heading)))
