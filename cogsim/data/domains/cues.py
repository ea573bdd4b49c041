"""How the cues of conditioning are written."""

import re

PRESENCE = {"yes": 1, "no": 0, "y": 1, "n": 0, "present": 1, "absent": 0, "on": 1, "off": 0, "+": 1, "-": 0}
CONTEXT = "in "  # begins the name of a context's column


def cues_in(words: str) -> list[str]:
    """Capitals are a cue each, as are A1 and CS1. Any other word is one cue."""
    split = (re.findall("(?:CS|[A-Z])[0-9]*", w) if re.fullmatch("[A-Z][A-Z0-9]*", w) else [w] for w in words.split())
    return [cue for cues in split for cue in cues]
