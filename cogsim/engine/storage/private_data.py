"""Leaving tables out of a figure's recipe, so that none of their cells, names or levels is in it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.storage.archive import Json

# A table's digest, which of its texts is meant and, if it was typed in another case, which letters were capitals.
REFERENCE = re.compile(r"\0([0-9a-f]{64}) (\d+|file|stem)(?: ([01]+))?\0")


def described(table: Table) -> Json:
    """What is needed to find it again, and to take its columns as they were taken."""
    columns = [
        {"kind": each.kind, "role": each.role, "kind_is_declared": each.kind_is_declared} for each in table.columns
    ]
    description = {"digest": table.digest, "rows": len(table), "columns": columns, "origin": table.origin.to_json()}
    if table.image_shape:
        description["image_shape"] = table.image_shape
    if table.columns_with("response"):  # which are only some of their file's columns
        description["headings"] = table.column_names
    if "taken_as" in table.reading:
        description["taken_as"] = table.reading["taken_as"]
    return description


def is_left_out(written: Any) -> bool:
    return isinstance(written, Mapping) and isinstance(written.get("digest"), str)


def texts_in(table: Table) -> list[str]:
    return [*table.names, *(level for column in table.columns for level in column.levels)]


class PrivateTexts:
    """The row names and levels of some tables. They are found in any case, wherever they stand as whole words."""

    def __init__(self, tables: Iterable[Table]) -> None:
        self._known = {
            in_lower_case(text): (text, f"{table.digest} {place}")
            for table in tables
            for place, text in enumerate(texts_in(table))
            if text
        }
        self._longest_first = sorted(set(map(len, self._known)), reverse=True)

    def hidden_in(self, text: str) -> str:
        """With a reference in the place of each."""
        lower_case, parts, start = in_lower_case(text), list[str](), 0
        while start < len(text):
            end = self._end_of_longest(lower_case, start)
            parts.append(text[start] if end is None else self._reference_to(text[start:end]))
            start = start + 1 if end is None else end
        return "".join(parts)

    def _end_of_longest(self, text: str, start: int) -> int | None:
        if is_within_a_word(text, start):
            return None
        ends = (start + length for length in self._longest_first if start + length <= len(text))
        return next((end for end in ends if text[start:end] in self._known and not is_within_a_word(text, end)), None)

    def _reference_to(self, typed: str) -> str:
        text, which = self._known[in_lower_case(typed)]
        if typed == text:
            return f"\0{which}\0"
        return f"\0{which} {''.join('1' if letter.isupper() else '0' for letter in typed)}\0"


def in_lower_case(text: str) -> str:
    """Of the same length as the text, which `str.lower` does not promise."""
    return "".join(letter.lower()[0] for letter in text)


def is_within_a_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and text[place - 1 : place + 1].isalnum()


def with_references(contents: Json, left_out: Sequence[Table]) -> Json:
    """A parameter, a measure, a condition or another table may repeat a text of these. A reference takes its place."""
    hidden, file_names = PrivateTexts(left_out).hidden_in, dict[str, str]()
    for table in left_out:
        if table.origin.kind in ("file", "unknown"):
            file_names[table.source] = f"\0{table.digest} file\0"
            file_names.setdefault(PurePath(table.source).stem, f"\0{table.digest} stem\0")

    def hidden_condition(name: str) -> str:
        """The window names a condition after its file, and numbers any more of that name."""
        for file_name, reference in file_names.items():
            if re.fullmatch(rf"{re.escape(file_name)}( \d+)?", name):
                return reference + name.removeprefix(file_name)
        return hidden(name)

    return with_texts_changed(contents, hidden, hidden_condition)


def with_texts_restored(contents: Json, found: Mapping[str, Table]) -> Json:
    """`found` has the tables that were left out, by their digests."""
    texts = {digest: texts_in(table) for digest, table in found.items()}

    def text_for(reference: re.Match[str]) -> str:
        digest, which, capitals = reference.groups()
        if not which.isdecimal():
            return found[digest].source if which == "file" else PurePath(found[digest].source).stem
        text = texts[digest][int(which)]
        if capitals is None:
            return text
        letters = zip(in_lower_case(text), capitals, strict=True)
        return "".join(letter.upper() if is_capital == "1" else letter for letter, is_capital in letters)

    def restored(text: str) -> str:
        return REFERENCE.sub(text_for, text)

    return with_texts_changed(contents, restored, restored)


def with_texts_changed(value: Any, change: Callable[[str], str], change_condition: Callable[[str], str]) -> Any:
    """Of the keys, only a study's conditions are the user's words."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [with_texts_changed(each, change, change_condition) for each in value]
    if not isinstance(value, Mapping) or is_left_out(value):
        return value
    changed = {key: with_texts_changed(each, change, change_condition) for key, each in value.items()}
    if "models" in changed and "conditions" in changed:
        changed["conditions"] = {change_condition(name): each for name, each in changed["conditions"].items()}
    return changed
