"""Shortening long names in such a way that they can still be told apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from string import ascii_letters, digits

MAX_NAME_LENGTH = 18
WORD_CHARACTERS = ascii_letters + digits
WORD = re.compile(r"[^\W\d_]+|\d+")


def shortened(text: str, max_length: int = MAX_NAME_LENGTH, among: Sequence[str] = ()) -> str:
    """Shorten a text to at most `max_length` characters.

    `among` lists the names that the result must not be mistaken for, and should include the text itself.
    """
    if len(text) <= max_length:
        return text
    return short_forms(tuple(among), max_length).get(text) or without_middle(text, max_length)


def shortened_distinctly(names: Iterable[str], max_length: int = MAX_NAME_LENGTH) -> list[str]:
    """Shorten each name to at most `max_length` characters, so that names that differed still differ."""
    names = tuple(names)
    forms = short_forms(names, max_length)
    return [forms[name] for name in names]


def without_middle(text: str, max_length: int) -> str:
    """Shorten a text by putting '…' in place of its middle. The end is kept, as names often differ only there."""
    half = (max_length - 1) // 2
    return text if len(text) <= max_length else f"{text[: max_length - 1 - half]}…{text[len(text) - half :]}"


@lru_cache(maxsize=32)
def short_forms(names: tuple[str, ...], max_length: int) -> dict[str, str]:
    """Return a distinct short form for each name, keyed by the name.

    Each long name loses its middle. Names that this makes alike show the parts in which they differ instead or, as a
    last resort, are numbered.
    """
    forms = {name: without_middle(name, max_length) for name in names}
    for group in colliding_groups(forms):
        shown = differing_stretches(group, max_length) or differing_words(group, max_length)
        forms |= {name: form for name, form in zip(group, shown, strict=True) if len(name) > max_length}
    taken = set(forms.values())
    for group in colliding_groups(forms):
        numbers = (f"#{number}" for number in count(1))
        for name in [name for name in group if len(name) > max_length]:
            numbered = (without_middle(forms[name], max(max_length - len(suffix), 1)) + suffix for suffix in numbers)
            forms[name] = next(form for form in numbered if form not in taken)
            taken.add(forms[name])
    return forms


def colliding_groups(forms: dict[str, str]) -> list[list[str]]:
    """Given each name's short form, return the groups of names that have the same one."""
    groups = defaultdict(list)
    for name, form in forms.items():
        groups[form].append(name)
    return [group for group in groups.values() if len(group) > 1]


def differing_stretches(names: list[str], max_length: int) -> list[str]:
    """Shorten each name to the stretch in which the names differ, such as '…angry…', in whole words if they fit.

    Returns an empty list if even the differing characters alone are too long.
    """
    start = common_prefix_length(names)
    shared_end = common_prefix_length([name[start:][::-1] for name in names])
    word_start = len(names[0][:start].rstrip(WORD_CHARACTERS))
    after_word = len(names[0][len(names[0]) - shared_end :].lstrip(WORD_CHARACTERS))
    for before, after in ((word_start, after_word), (start, shared_end)):
        forms = [f"{'…' if before else ''}{name[before : len(name) - after]}{'…' if after else ''}" for name in names]
        if max(map(len, forms)) <= max_length:
            return forms
    return []


def common_prefix_length(texts: list[str]) -> int:
    """Return how many characters at the start are the same in all the texts."""
    first, last = min(texts), max(texts)
    return next((at for at, letter in enumerate(first) if letter != last[at]), len(first))


def differing_words(names: list[str], max_length: int) -> list[str]:
    """Shorten each name by dropping the words and numbers that all have in the same place, giving '01…angry…3'."""
    words = [list(enumerate(WORD.findall(name))) for name in names]
    uses = Counter(word for own in words for word in own)
    kept = ["…".join(word for index, word in own if uses[index, word] < len(names)) or "…" for own in words]
    return [without_middle(each, max_length) for each in kept]
