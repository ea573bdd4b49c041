"""Long names, shortened so that they can still be told apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from string import ascii_letters, digits

LONGEST_NAME = 18
IN_WORDS = ascii_letters + digits
WORD = re.compile(r"[^\W\d_]+|\d+")


def shortened(text: str, longest: int = LONGEST_NAME, among: Sequence[str] = ()) -> str:
    """`among` has the names that it must not be mistaken for, and the text itself."""
    if len(text) <= longest:
        return text
    return short_forms(tuple(among), longest).get(text) or without_middle(text, longest)


def shortened_apart(names: Iterable[str], longest: int = LONGEST_NAME) -> list[str]:
    forms = short_forms(names := tuple(names), longest)
    return [forms[name] for name in names]


def without_middle(text: str, longest: int) -> str:
    """Names often differ only at the end."""
    half = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[: longest - 1 - half]}…{text[len(text) - half :]}"


@lru_cache(maxsize=32)
def short_forms(names: tuple[str, ...], longest: int) -> dict[str, str]:
    """Each loses its middle. Where that makes two alike they show what differs or, as a last resort, get a number."""
    forms = {name: without_middle(name, longest) for name in names}
    for group in alike_groups(forms):
        shown = differing_stretches(group, longest) or differing_words(group, longest)
        forms |= {name: form for name, form in zip(group, shown, strict=True) if len(name) > longest}
    taken = set(forms.values())
    for group in alike_groups(forms):
        numbers = (f"#{number}" for number in count(1))
        for name in [name for name in group if len(name) > longest]:
            numbered = (without_middle(forms[name], max(longest - len(mark), 1)) + mark for mark in numbers)
            forms[name] = next(form for form in numbered if form not in taken)
            taken.add(forms[name])
    return forms


def alike_groups(forms: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, form in forms.items():
        groups[form].append(name)
    return [group for group in groups.values() if len(group) > 1]


def differing_stretches(names: list[str], longest: int) -> list[str]:
    """The stretch in which they differ, as '…angry…', in whole words if there is room. Empty if it does not fit."""
    start = shared_length(names)
    shared_end = shared_length([name[start:][::-1] for name in names])
    word_start = len(names[0][:start].rstrip(IN_WORDS))
    after_word = len(names[0][len(names[0]) - shared_end :].lstrip(IN_WORDS))
    for before, after in ((word_start, after_word), (start, shared_end)):
        forms = [f"{'…' if before else ''}{name[before : len(name) - after]}{'…' if after else ''}" for name in names]
        if max(map(len, forms)) <= longest:
            return forms
    return []


def shared_length(texts: list[str]) -> int:
    """Of the start that they all have."""
    first, last = min(texts), max(texts)
    return next((at for at, letter in enumerate(first) if letter != last[at]), len(first))


def differing_words(names: list[str], longest: int) -> list[str]:
    """Without the words and numbers that all of them have in the same place, such as '01…angry…3'."""
    words = [list(enumerate(WORD.findall(name))) for name in names]
    uses = Counter(word for own in words for word in own)
    kept = ["…".join(word for place, word in own if uses[place, word] < len(names)) or "…" for own in words]
    return [without_middle(each, longest) for each in kept]
