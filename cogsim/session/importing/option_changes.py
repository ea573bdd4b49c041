"""How each choice in the import dialog changes the options for reading a file.

Each function takes the options that the user has `given` so far, and returns new ones without changing those.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from cogsim.data.columns import kind_and_role
from cogsim.data.domains.trials.columns import SINGLE_COLUMN_ROLES
from cogsim.data.io.report import TablePreview
from cogsim.data.io.tabulating import NON_DATA_ROLES

GivenOptions = Mapping[str, Any]  # options of reading, by name


class ColumnSelection(NamedTuple):
    """The columns that the user has selected, by index, in the excerpt of the file that the import dialog shows."""

    excerpt: TablePreview
    columns: Sequence[int]

    @property
    def headings(self) -> list[str]:
        return [self.excerpt.headings[index] for index in self.columns]


def with_option(given: GivenOptions, name: str, value: Any) -> dict[str, Any]:
    """Return the options for reading a file with one of them set, or removed if `value` is None.

    Any options that the change makes invalid are dropped, as all the others are when another sheet is chosen.
    """
    if name in ("sheet", "variable", "files"):  # these choose another table altogether
        given = {}
    if name == "lines":
        given = {key: each for key, each in given.items() if key == "encoding"}
    if name == "transpose":  # only names and ignored columns mean the same either way round
        given = {key: each for key, each in given.items() if key not in ("keep", "drop", "codes", "split", "sort")}
        given = {
            **given,
            "columns": {key: each for key, each in given.get("columns", {}).items() if each in NON_DATA_ROLES},
        }
    return {key: each for key, each in {**given, name: value}.items() if each is not None}


def with_role(given: GivenOptions, selection: ColumnSelection, role: str) -> dict[str, Any]:
    """Return the import options with the selected columns given this role, such as 'stimulus' or 'response'.

    They keep any kind of values, such as 'categorical', that they were given. If only one column can have the role, any
    column that had it is ignored from now on. Several columns that get the role 'name' at the same time are joined into
    one name for each row when the file is read.
    """
    excerpt = selection.excerpt
    columns = dict(given.get("columns", {}))
    # A table that is yet to be transposed offers no 'stimulus' role, and many of its columns may be items.
    if role == "name" or (role in SINGLE_COLUMN_ROLES and "stimulus" in excerpt.offered):
        columns |= {excerpt.headings[index]: "ignore" for index, each in excerpt.roles.items() if each == role}
    for heading in selection.headings:
        kind = kind_and_role(columns.get(heading, ""))[0]
        columns[heading] = role if kind is None or role in NON_DATA_ROLES else f"{kind} {role}"
    return {**given, "columns": columns}


def with_kind(given: GivenOptions, selection: ColumnSelection, kind: str) -> dict[str, Any]:
    """Return the import options with the selected columns set to hold this kind of values, such as 'categorical'.

    What each column is for (stimulus, response, …) stays the same, unless it was ignored or held the rows' names. A
    stimulus that becomes a time says when its row happened, and so is a stimulus no longer.
    """
    columns = dict(given.get("columns", {}))
    for heading in selection.headings:
        role = kind_and_role(columns.get(heading, ""))[1]
        loses_role = role in NON_DATA_ROLES or (kind, role) == ("time", "stimulus")
        columns[heading] = kind if loses_role else f"{kind} {role}".strip()
    return {**given, "columns": columns}


def with_only_roles(given: GivenOptions, roles: Collection[str]) -> dict[str, Any]:
    """Return the import options without the settings of any column whose role, such as 'outcome', is not in `roles`.

    This is for when the table is read for another task, which has no use for such columns.
    """
    columns = given.get("columns", {})
    return {**given, "columns": {key: each for key, each in columns.items() if kind_and_role(each)[1] in ("", *roles)}}


def with_row_filter(
    given: GivenOptions, selection: ColumnSelection, kept: Sequence[str], dropped: Sequence[str]
) -> dict[str, Any]:
    """Return the options with the rows filtered by their values in the selected column, which are `kept` or `dropped`.

    Only the shorter of the two lists is recorded, so that is the one that will apply to the next file like this one.
    """
    (heading,) = selection.headings
    changed = with_entry(with_entry(given, "keep", heading, None), "drop", heading, None)
    if kept and len(kept) < len(dropped):
        return with_entry(changed, "keep", heading, list(kept))
    return with_entry(changed, "drop", heading, list(dropped))


def with_codes(given: GivenOptions, selection: ColumnSelection, codes: Mapping[str, str]) -> dict[str, Any]:
    """Return the options with the selected column recoded, each key of `codes` being replaced by its value."""
    return with_entry(given, "codes", selection.headings[0], dict(codes))


def with_split(given: GivenOptions, selection: ColumnSelection, is_split: bool) -> dict[str, Any]:
    """Return the options with the selected column split into several stimulus columns, or left whole.

    A column that is left whole is declared categorical, since the split would otherwise be suggested again.
    """
    (heading,) = selection.headings
    others = [each for each in given.get("split", ()) if each != heading]
    if is_split:
        return with_role({**given, "split": [*others, heading]}, selection, "stimulus")
    return with_kind({**given, "split": others}, selection, "categorical")


def with_sort(given: GivenOptions, selection: ColumnSelection, is_sorted: bool) -> dict[str, Any]:
    """Return the options with the selected column added to, or removed from, those by which the rows are sorted."""
    (heading,) = selection.headings
    others = [each for each in given.get("sort", ()) if each != heading]
    if is_sorted:
        return {**given, "sort": [*others, heading]}
    role = selection.excerpt.roles.get(selection.columns[0])  # once this is declared, sorting is not suggested again
    return with_role({**given, "sort": others}, selection, role) if role else {**given, "sort": others}


def with_entry(given: GivenOptions, option: str, heading: str, value: Any) -> dict[str, Any]:
    """Return the import options with `value` set for the column `heading`, in a per-column option such as 'keep'.

    An empty value removes that column from the option.
    """
    entries = {key: each for key, each in {**given.get(option, {}), heading: value}.items() if each}
    return {**given, option: entries}
