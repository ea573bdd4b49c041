"""How each choice in the import dialog changes the options of reading."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from cogsim.data.columns import kind_and_role
from cogsim.data.domains.trials.columns import LONE_ROLES
from cogsim.data.io.report import Excerpt
from cogsim.data.io.tabulating import LEFT_OUT

Given = Mapping[str, Any]


class Selection(NamedTuple):
    excerpt: Excerpt
    columns: Sequence[int]

    @property
    def headings(self) -> list[str]:
        return [self.excerpt.headings[index] for index in self.columns]


def with_option(given: Given, name: str, value: Any) -> dict[str, Any]:
    if name in ("sheet", "variable", "files"):  # another table altogether
        given = {}
    if name == "lines":
        given = {key: each for key, each in given.items() if key == "encoding"}
    if name == "transpose":  # only names and ignored columns mean the same either way round
        given = {key: each for key, each in given.items() if key not in ("keep", "drop", "codes", "split", "sort")}
        given = {**given, "columns": {key: each for key, each in given.get("columns", {}).items() if each in LEFT_OUT}}
    return {key: each for key, each in {**given, name: value}.items() if each is not None}


def with_role(given: Given, selection: Selection, role: str) -> dict[str, Any]:
    """A role that only one column can have is taken from any other. Names that are chosen together are joined."""
    excerpt, columns = selection.excerpt, dict(given.get("columns", {}))
    if role == "name" or (role in LONE_ROLES and "stimulus" in excerpt.offered):  # before transposing, items are many
        columns |= {excerpt.headings[index]: "ignore" for index, each in excerpt.roles.items() if each == role}
    for heading in selection.headings:
        kind = kind_and_role(columns.get(heading, ""))[0]
        columns[heading] = role if kind is None or role in LEFT_OUT else f"{kind} {role}"
    return {**given, "columns": columns}


def with_kind(given: Given, selection: Selection, kind: str) -> dict[str, Any]:
    columns = dict(given.get("columns", {}))
    for heading in selection.headings:
        columns[heading] = f"{kind} {kind_and_role(columns.get(heading, ''))[1]}".strip()
    return {**given, "columns": columns}


def with_only_roles(given: Given, roles: Collection[str]) -> dict[str, Any]:
    """Without those that mean nothing in another kind of table."""
    columns = given.get("columns", {})
    return {**given, "columns": {key: each for key, each in columns.items() if kind_and_role(each)[1] in ("", *roles)}}


def with_rows(given: Given, selection: Selection, kept: Sequence[str], dropped: Sequence[str]) -> dict[str, Any]:
    """The shorter list is the one that is written down, and so the one that applies to the next file."""
    (heading,) = selection.headings
    changed = with_entry(with_entry(given, "keep", heading, None), "drop", heading, None)
    if kept and len(kept) < len(dropped):
        return with_entry(changed, "keep", heading, list(kept))
    return with_entry(changed, "drop", heading, list(dropped))


def with_codes(given: Given, selection: Selection, codes: Mapping[str, str]) -> dict[str, Any]:
    return with_entry(given, "codes", selection.headings[0], dict(codes))


def with_split(given: Given, selection: Selection, is_split: bool) -> dict[str, Any]:
    """Declining to split it settles its kind too, or the split would be suggested again."""
    (heading,) = selection.headings
    others = [each for each in given.get("split", ()) if each != heading]
    if is_split:
        return with_role({**given, "split": [*others, heading]}, selection, "stimulus")
    return with_kind({**given, "split": others}, selection, "categorical")


def with_sort(given: Given, selection: Selection, is_sorted: bool) -> dict[str, Any]:
    (heading,) = selection.headings
    others = [each for each in given.get("sort", ()) if each != heading]
    if is_sorted:
        return {**given, "sort": [*others, heading]}
    role = selection.excerpt.roles.get(selection.columns[0])  # once this is declared, sorting is not suggested again
    return with_role({**given, "sort": others}, selection, role) if role else {**given, "sort": others}


def with_entry(given: Given, option: str, heading: str, value: Any) -> dict[str, Any]:
    entries = {key: each for key, each in {**given.get(option, {}), heading: value}.items() if each}
    return {**given, option: entries}
