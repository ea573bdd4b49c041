"""Leaving tables out of a figure's recipe, so that none of their cells, names or levels is in it."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.archive import Json

REFERENCE = re.compile(r"\0([0-9a-f]{64}) (\d+|file|stem)\0")  # a table's digest, and which of its texts
PART = re.compile(r"[^:,\s](?:[^:,]*[^:,\s])?")  # as in the measure 'predictions: Ann, A'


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


def with_references(contents: Json, left_out: Iterable[Table]) -> Json:
    """A parameter, a measure, a condition or another table may repeat a text of these. A reference takes its place."""
    references, file_names = dict[str, str](), dict[str, str]()
    for table in left_out:
        references |= {text: f"\0{table.digest} {place}\0" for place, text in enumerate(texts_in(table)) if text}
        if table.origin.kind in ("file", "unknown"):
            file_names[table.source] = f"\0{table.digest} file\0"
            file_names.setdefault(PurePath(table.source).stem, f"\0{table.digest} stem\0")

    def hidden(text: str) -> str:
        if text in references:
            return references[text]
        start, colon, rest = text.partition(": ")
        if rest in references:
            return start + colon + references[rest]
        return PART.sub(lambda part: references.get(part[0], part[0]), text)

    def hidden_condition(name: str) -> str:
        """The window names a condition after its file, and numbers any more of that name."""
        for file_name, reference in file_names.items():
            if name not in references and re.fullmatch(rf"{re.escape(file_name)}( \d+)?", name):
                return reference + name.removeprefix(file_name)
        return hidden(name)

    return with_texts_changed(contents, hidden, hidden_condition)


def with_texts_restored(contents: Json, found: Mapping[str, Table]) -> Json:
    """`found` has the tables that were left out, by their digests."""
    texts = {digest: texts_in(table) for digest, table in found.items()}

    def text_for(reference: re.Match[str]) -> str:
        digest, which = reference.groups()
        if which.isdecimal():
            return texts[digest][int(which)]
        return found[digest].source if which == "file" else PurePath(found[digest].source).stem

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
