"""Relational data, such as who likes which film, read from matrices or from lists of tuples.

A relation is an array with an axis for each thing that it relates. Each axis runs over one type of entity, such as
people or films, and several axes or relations may share a type.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Literal

import numpy as np

from cogsim.data.columns import Column, categorical_if
from cogsim.data.domains import choices, tuples
from cogsim.data.domains.tuples import VALUE_HEADINGS
from cogsim.data.table import Table
from cogsim.errors import InputError, plural, quoted_list

MAX_CELLS = 10_000_000  # in all the relations together, counting the tuples that are not listed
# A first column with one of these headings shows that a table of numbers is a list of tuples.
FIRST_COLUMN_HEADINGS = {"source", "from", "sender", "i", "row", "user", "doc", "head", "ego", "node"}
# Pairs of headings for the two ends of a link, which name entities of the same type
LINK_END_HEADINGS = {("source", "target"), ("from", "to"), ("sender", "receiver"), ("ego", "alter"), ("node1", "node2")}
YES_NO_WORDS = {"yes", "no", "y", "n", "present", "absent"}
Absent = Literal["auto", "zero", "missing"]  # what a tuple counts as when a list leaves it out
SameType = bool | Literal["auto"]  # whether the first relation's first two axes run over the same entities


@dataclass(frozen=True)
class EntityType:
    """A type of entity, such as people or films, with the names of its members."""

    title: str
    names: tuple[str, ...]

    @property
    def is_numbered(self) -> bool:
        """True if the members are named only by numbers, so that shared names cannot show two types to match."""
        return all(name.removeprefix("column ").isdecimal() for name in self.names)

    def overlaps(self, other: "EntityType") -> bool:
        """True if the two types, such as the people named in two columns, seem to be the same set of entities.

        They do if more than half of the smaller one's names are shared, or if any is shared and their headings are a
        pair such as 'from' and 'to'. Types whose members are only numbered must have the same title instead.
        """
        shared = len({*self.names} & {*other.names})
        if shared and (self.title.casefold(), other.title.casefold()) in LINK_END_HEADINGS:
            return True
        if self.is_numbered or other.is_numbered:
            return self.is_numbered and other.is_numbered and self.title == other.title != "column"
        return 2 * shared > min(len(self.names), len(other.names))


@dataclass(frozen=True, eq=False)
class Relation:
    """One relation, as an array of counts, or of 1s and 0s, with an axis for each entity in a tuple."""

    source: str
    axes: tuple[EntityType, ...]  # the entities along each axis, as the relation's own table names them
    cells: np.ndarray  # NaN is missing
    unlisted: float  # the value of the cells for an entity that only another table names
    is_list: bool  # True if it was read from a list of tuples, and False if from a matrix
    types: tuple[int, ...] = ()  # the index of each axis's type in the `Schema`, once there is one

    @cached_property
    def binary(self) -> bool:
        """True if the relation holds only 0s and 1s, apart from missing cells, rather than larger counts."""
        return not (self.cells > 1).any()


@dataclass(frozen=True, eq=False)
class Schema:
    """The types of entity and the relations among them, with notes for the user on how the tables were read."""

    kinds: tuple[EntityType, ...]
    relations: tuple[Relation, ...]
    notes: tuple[str, ...]

    def headings(self, relation: Relation) -> list[str]:
        """Return the column headings of the relation as a matrix: each combination of names on its later axes."""
        return [" ".join(names) for names in product(*(self.kinds[kind].names for kind in relation.types[1:]))]

    def as_matrix(self, relation: Relation) -> Table:
        """Return the relation as a table with a row for each entity on its first axis."""
        columns = tuple(Column(name, categorical_if(relation.binary)) for name in self.headings(relation))
        rows = self.kinds[relation.types[0]]
        cells = relation.cells.reshape(len(rows.names), -1)
        reading = {"row_names": [rows.title]}
        return Table(cells, columns, rows.names, source=relation.source, reading=reading)

    def as_original_table(self, relation: Relation) -> Table:
        """Return the relation as a table in the form that it was read from: a matrix, or a list of every tuple."""
        if not relation.is_list:
            return self.as_matrix(relation)
        indices = np.indices(relation.cells.shape).reshape(relation.cells.ndim, -1)
        typed_axes = zip(relation.axes, relation.types, strict=True)
        columns = (
            *(Column(axis.title, "categorical", levels=self.kinds[kind].names) for axis, kind in typed_axes),
            Column("value"),
        )
        return Table(np.column_stack([*indices, relation.cells.ravel()]), columns, source=relation.source)


def is_list(data: Table) -> bool:
    """True if the table is a list of tuples, whose cells name entities, rather than a matrix of values.

    Entities that are known only by number need a heading such as 'source', or a column declared 'categorical'.
    """
    naming_columns = [
        index
        for index, column in enumerate(data.columns)
        if column.levels or (column.is_categorical and has_over_two_levels(data, index))
    ]
    if naming_columns:
        are_yes_or_no = all(
            {level.casefold() for level in data.columns[index].levels or "?"} <= YES_NO_WORDS
            for index in naming_columns
        )
        return len(data.columns) - len(naming_columns) <= 2 and not are_yes_or_no
    if data.names_heading or len(data.columns) < 2 or not (data.values[:, :2] > 1).any():
        return False
    return tuples.heading_stem(data.columns[0]) in FIRST_COLUMN_HEADINGS or tuples.heading_stem(
        data.columns[-1]
    ) in VALUE_HEADINGS - {"n"}


def has_over_two_levels(data: Table, column: int) -> bool:
    """True if the column has more than two distinct values."""
    return len(data.levels(column)) > 2


def relation_in(data: Table, absent: Absent, notes: list[str]) -> Relation:
    """Read one relation from a matrix or a list of tuples, and add to `notes` how it was read.

    `absent` says what a tuple counts as when a list leaves it out.
    """
    if is_list(data):
        return from_list(tuples.in_long_form(data), absent, notes)
    title = data.names_heading if data.names_heading.casefold() not in ("", "name", "id", "column 1") else "row"
    axes = EntityType(title, data.row_names), EntityType("column", data.column_names)
    notes += tuples.notes_if_maybe_list(data, "give the columns that name them the kind 'categorical'")
    return Relation(data.source, axes, tuples.counts_in(data, slice(None), "a relation"), np.nan, False)


def from_list(data: Table, absent: Absent, notes: list[str]) -> Relation:
    """Read a relation from a list with a tuple of entities, and perhaps a value, in each row. Add a note to `notes`.

    A tuple that is not listed is 0 or missing, as `absent` says. With "auto" it is 0, unless the list itself has zeros.
    """
    *others, last = data.columns
    has_values = not last.levels and (
        last.name.casefold() in VALUE_HEADINGS or (len(others) > 1 and not last_column_names_entities(data))
    )
    arity = len(others) if has_values else len(data.columns)
    if arity < 2:
        raise InputError(f"A list of tuples names two things or more in each row, but {data.source} names {arity}.")
    names, codes = zip(*(tuples.names_and_codes(data, column) for column in range(arity)), strict=True)
    shape = tuple(map(len, names))
    check_size(data.source, [shape])
    values = tuples.counts_in(data, [arity], "a value")[:, 0] if has_values else None
    lists_zeros = values is not None and (values == 0).any()
    unlisted = 0.0 if absent == "zero" or (absent == "auto" and not lists_zeros) else np.nan
    cells = tuples.to_dense_array(data, codes, shape, values, unlisted)
    distinct = len(np.unique(np.ravel_multi_index(codes, shape)))
    note = f"{data.source} was read as tuples of {quoted_list(data.column_names[:arity])}"
    if has_values:
        note += f", with their '{last.name}'."
    elif distinct < len(data):
        note += ", counting any repeats."
    else:
        note += "."
    if unlisted_count := cells.size - distinct:
        note += f" The {unlisted_count:,} that it does not list count as {'0' if unlisted == 0 else 'missing'}."
        note += " To change that, set absent (unlisted tuples)."
    notes.append(note)
    axes = tuple(EntityType(column.name, members) for column, members in zip(data.columns, names, strict=False))
    return Relation(data.source, axes, cells, unlisted, True)


def tuples_of_stack(stack: Table) -> Table:
    """Convert an array with three axes, which was read as a stack of images, to a list of tuples with every cell.

    The axes go back to their order in the file. Two axes that have no names and are equally long are taken to run over
    the same type of entity.
    """
    assert stack.image_shape is not None
    cells = stack.values.reshape(len(stack), *stack.image_shape)
    stacked_axis = stack.reading["stacked_along"]
    check_size(stack.source, [cells.shape])
    names = list(stack.reading.get("axis_names", [(), ()]))
    names.insert(stacked_axis, stack.names)
    cells = np.moveaxis(cells, 0, stacked_axis)
    equal_axes = next((pair for pair in ((0, 1), (1, 2), (0, 2)) if len({cells.shape[axis] for axis in pair}) == 1), ())
    columns = []
    for axis, size in enumerate(cells.shape):
        if axis in equal_axes:
            noun = "thing"
        elif equal_axes:
            noun = "predicate"
        else:
            noun = ("row", "column", "layer")[axis]
        levels = tuple(names[axis]) or tuple(f"{noun} {number + 1}" for number in range(size))
        if len(set(levels)) < size:
            raise InputError(f"In {stack.source}, names repeat along axis {axis + 1}. Rename them.")
        heading = f"other {noun}" if axis in equal_axes[1:] else noun
        columns.append(Column(heading, "categorical", levels=levels))
    indices = np.indices(cells.shape).reshape(3, -1)
    reading = {key: each for key, each in stack.reading.items() if key in ("variable", "left_out")}
    listed_cells = np.column_stack([*indices, cells.ravel()])
    return Table(listed_cells, (*columns, Column("value")), source=stack.source, reading=reading, origin=stack.origin)


def last_column_names_entities(data: Table) -> bool:
    """True if the last column names entities instead of holding values: it is categorical, with over two levels."""
    return data.columns[-1].is_categorical and has_over_two_levels(data, len(data.columns) - 1)


def check_size(source: str, shapes: Sequence[Sequence[int]]) -> None:
    """Raise an InputError if relations of these shapes would have too many cells in all."""
    if sum(math.prod(shape) for shape in shapes) > MAX_CELLS:
        sizes = " and ".join(" × ".join(f"{size:,}" for size in shape) for shape in shapes)
        raise InputError(f"{source} makes {sizes} cells, and the relations may have {MAX_CELLS:,} in all.")


def is_network_matrix(data: Table) -> bool:
    """True if the table is a matrix whose rows and columns have the same names, and so are the same entities."""
    are_distinct = len(set(map(choices.normalise_name, data.names))) == len(data)
    return are_distinct and choices.rows_match_columns(data) and not is_list(data)


def as_one_type(data: Table) -> Table:
    """Return a square matrix whose rows and columns are the same entities, with the same names in the same order.

    Columns are matched to rows by name if they share any names, and otherwise by position.
    """
    if len(data) != len(data.columns):
        raise InputError(
            f"same_type=true needs a square table, but {data.source} has {plural(len(data), 'row')} and "
            f"{plural(len(data.columns), 'column')}.",
            "same_type",
        )
    names = data.row_names if data.names or choices.has_no_headings(data) else data.column_names
    names_match = sorted(names) == sorted(data.column_names) and len(set(names)) == len(names)
    shared_names = {*map(choices.normalise_name, names)} & {*map(choices.normalise_name, data.column_names)}
    if names_match:
        order = [data.column_names.index(name) for name in names]
    elif shared_names:
        order = choices.columns_of(data, names)
    else:
        order = list(range(len(names)))
    columns = tuple(replace(data.columns[index], name=name) for index, name in zip(order, names, strict=True))
    return replace(data, values=data.values[:, order], columns=columns, names=names)


@lru_cache(maxsize=2)
def schema_of(tables: tuple[Table, ...], same_type: SameType, absent: Absent) -> Schema:
    """Read a relation from each table, and give one type to all the axes that name the same entities.

    `same_type` says whether the first table's first two axes are one type. `absent` says what a tuple counts as when a
    list leaves it out.
    """
    first = tables[0]
    notes: list[str] = []
    kinds: list[EntityType] = []
    typed: list[Relation] = []
    if same_type == "auto" and is_network_matrix(first):
        same_type = True
        notes.append(
            "The rows and columns have the same names, so they share one partition. For two, set same_type=false."
        )
    if same_type is True and not is_list(first):
        first = as_one_type(first)
    for index, table in enumerate((first, *tables[1:])):
        relation = relation_in(table, absent, notes)
        known_count = len(kinds)
        types: list[int] = []
        for axis in relation.axes:
            is_second_axis_of_first = index == 0 and len(types) == 1
            if is_second_axis_of_first and same_type is True:
                check_shared_names(kinds[0], axis, first.source)
                type_index = 0
            elif is_second_axis_of_first and (same_type != "auto" or not relation.is_list):
                type_index = 1
            else:
                type_index = next((known for known, kind in enumerate(kinds) if kind.overlaps(axis)), len(kinds))
            if type_index < len(kinds):
                kinds[type_index] = merge_types(kinds[type_index], axis)
            else:
                kinds.append(axis)
            types.append(type_index)
        if index > 0 and min(types) >= known_count:
            raise InputError(f"{relation.source} names none of the things in {first.source}. Give both the same names.")
        typed.append(replace(relation, types=tuple(types)))
    check_size(first.source, [[len(kinds[kind].names) for kind in each.types] for each in typed])
    if len(typed) > 1 or typed[0].is_list:
        notes.append(f"The types are {'; '.join(f'{kind.title} ({len(kind.names):,})' for kind in kinds)}.")
    return Schema(tuple(kinds), tuple(align_to_types(each, kinds) for each in typed), tuple(notes))


def check_shared_names(first: EntityType, second: EntityType, source: str) -> None:
    """Raise an InputError if two axes that the user declared to be one type have no name in common."""
    if not second.is_numbered and not {*second.names} & {*first.names}:
        reason = f"'{first.title}' and '{second.title}' of {source} have no name in common"
        raise InputError(f"same_type=true needs the same things on both sides, but {reason}.", "same_type")


def merge_types(kind: EntityType, axis: EntityType) -> EntityType:
    """Return the entity type `kind`, such as people, with any names that only `axis` has added to its members."""
    known = set(kind.names)
    return replace(kind, names=(*kind.names, *(name for name in axis.names if name not in known)))


def align_to_types(relation: Relation, kinds: Sequence[EntityType]) -> Relation:
    """Return the relation with each axis reordered and extended to list every entity of its type, such as
    every person.
    """
    if all(axis.names == kinds[kind].names for axis, kind in zip(relation.axes, relation.types, strict=True)):
        return relation
    cells = np.full([len(kinds[kind].names) for kind in relation.types], relation.unlisted)
    indices = []
    for axis, kind in zip(relation.axes, relation.types, strict=True):
        index_of = {name: index for index, name in enumerate(kinds[kind].names)}
        if len(set(axis.names)) < len(axis.names) or len(index_of) < len(kinds[kind].names):
            raise InputError(f"Names repeat, so {relation.source} cannot be matched to the other tables. Rename them.")
        indices.append([index_of[name] for name in axis.names])
    cells[np.ix_(*indices)] = relation.cells
    return replace(relation, cells=cells)


def blank_matrix() -> Table:
    """Return a 10 × 12 relation of zeros, for the user to fill in."""
    columns = tuple(Column(str(number), "categorical") for number in range(1, 13))
    return Table(np.zeros((10, len(columns))), columns, tuple("ABCDEFGHIJ"), source="your matrix")
