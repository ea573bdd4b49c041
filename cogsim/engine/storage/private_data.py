"""Withholding private tables from a figure's recipe, which is the record in its file of how it was made.

None of their cells, row names or levels may be in it, so each such table is replaced by a placeholder. Wherever else
the recipe repeats one of its texts, the text is replaced by a reference, which can be turned back into the text only by
someone who has the table.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.storage.archive import Json

# A reference holds a table's digest, and which of its texts is meant: an index into `texts_in`, or its file's name or
# stem. If the text was typed in another case, a string of bits says which letters were capitals.
REFERENCE = re.compile(r"\0([0-9a-f]{64}) (\d+|file|stem)(?: ([01]+))?\0")


def placeholder_for(table: Table) -> Json:
    """Return what a saved figure holds in place of a withheld table: enough to find it again and read it as before."""
    columns = [
        {"kind": each.kind, "role": each.role, "kind_is_declared": each.kind_is_declared} for each in table.columns
    ]
    description = {"digest": table.digest, "rows": len(table), "columns": columns, "origin": table.origin.to_json()}
    if table.image_shape:
        description["image_shape"] = table.image_shape
    if table.columns_with("response"):  # a table of responses has only some of its file's columns
        description["headings"] = table.column_names
    if "taken_as" in table.reading:
        description["taken_as"] = table.reading["taken_as"]
    return description


def is_left_out(written: Any) -> bool:
    """Return whether a value in a saved figure's JSON is the placeholder for a table that was withheld."""
    return isinstance(written, Mapping) and isinstance(written.get("digest"), str)


def texts_in(table: Table) -> list[str]:
    """Return the table's row names, followed by the levels of each of its columns."""
    return [*table.names, *(level for column in table.columns for level in column.levels)]


class PrivateTexts:
    """Finds the row names and levels of private tables within other text, and replaces them by references.

    A reference is a code that only someone with the table can turn back into the text. The texts are found in upper or
    lower case, wherever they stand as whole words.
    """

    def __init__(self, tables: Iterable[Table]) -> None:
        self._known = {
            in_lower_case(text): (text, f"{table.digest} {index}")
            for table in tables
            for index, text in enumerate(texts_in(table))
            if text
        }
        self._longest_first = sorted(set(map(len, self._known)), reverse=True)

    def redacted(self, text: str) -> str:
        """Return the text with every private row name or level replaced by a code for its place in its table."""
        lower_case = in_lower_case(text)
        pieces = []
        start = 0
        while start < len(text):
            end = self._end_of_longest(lower_case, start)
            if end is None:
                pieces.append(text[start])
                start += 1
            else:
                pieces.append(self._reference_to(text[start:end]))
                start = end
        return "".join(pieces)

    def _end_of_longest(self, text: str, start: int) -> int | None:
        """Return the end of the longest private row name or level that begins at `start`, or None if none does."""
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
    """Return the text in lower case and with its length unchanged, which `str.lower` does not promise."""
    return "".join(letter.lower()[0] for letter in text)


def is_within_a_word(text: str, index: int) -> bool:
    """Return whether cutting the text just before `index` would separate two letters or digits."""
    return 0 < index < len(text) and text[index - 1 : index + 1].isalnum()


def with_references(contents: Json, left_out: Sequence[Table]) -> Json:
    """Redact the withheld tables' row names, levels and file names from the JSON that is saved with a figure.

    A parameter, the name of a measured result, a study's condition or another table may repeat such a text. Each is
    replaced by a reference, which only someone with the table can turn back into the text.
    """
    redact = PrivateTexts(left_out).redacted
    file_names: dict[str, str] = {}
    for table in left_out:
        if table.origin.kind in ("file", "unknown"):
            file_names[table.source] = f"\0{table.digest} file\0"
            file_names.setdefault(PurePath(table.source).stem, f"\0{table.digest} stem\0")

    def redact_condition(name: str) -> str:
        """Redact a condition's name, which the window takes from its file's name and may follow with a number."""
        for file_name, reference in file_names.items():
            if re.fullmatch(rf"{re.escape(file_name)}( \d+)?", name):
                return reference + name.removeprefix(file_name)
        return redact(name)

    return with_texts_changed(contents, redact, redact_condition)


def with_texts_restored(contents: Json, found: Mapping[str, Table]) -> Json:
    """Return a saved figure's JSON with its redacted names put back. This undoes `with_references`.

    `found` holds the tables that were withheld, keyed by the hashes of their contents.
    """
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
    """Return a copy of a JSON value with `change` applied to every string, except in placeholders for withheld tables.

    Keys are left alone, except for the names of a study's conditions. Those are the only keys that the user chooses,
    and `change_condition` is applied to them.
    """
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
