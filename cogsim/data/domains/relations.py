"""Relations among things of several types, each from a matrix or from a list of tuples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Literal

import numpy as np

from cogsim.data.columns import Column, categorical_if
from cogsim.data.domains import choices, tuples
from cogsim.data.domains.tuples import VALUES
from cogsim.data.table import Table
from cogsim.errors import InputError, listed, plural

MOST_CELLS = 10_000_000  # of all relations, the absent tuples included
FIRSTS = {"source", "from", "sender", "i", "row", "user", "doc", "head", "ego", "node"}  # headings
ENDS = {("source", "target"), ("from", "to"), ("sender", "receiver"), ("ego", "alter"), ("node1", "node2")}
ANSWERS = {"yes", "no", "y", "n", "present", "absent"}
Absent = Literal["auto", "zero", "missing"]
SameType = bool | Literal["auto"]


@dataclass(frozen=True)
class Kind:
    """A type of thing."""

    title: str
    names: tuple[str, ...]

    @property
    def numbered(self) -> bool:
        """Numbers are no sign that two lists are of the same things. Their headings may be."""
        return all(name.removeprefix("column ").isdecimal() for name in self.names)

    def overlaps(self, other: "Kind") -> bool:
        shared = len({*self.names} & {*other.names})
        if shared and (self.title.casefold(), other.title.casefold()) in ENDS:
            return True
        if self.numbered or other.numbered:
            return self.numbered and other.numbered and self.title == other.title != "column"
        return 2 * shared > min(len(self.names), len(other.names))


@dataclass(frozen=True, eq=False)
class Relation:
    source: str
    axes: tuple[Kind, ...]  # as its own table has them
    cells: np.ndarray  # NaN is missing
    unlisted: float  # the value for a thing that only another table names
    is_list: bool
    types: tuple[int, ...] = ()  # of each axis, once they are joined

    @cached_property
    def binary(self) -> bool:
        return not (self.cells > 1).any()


@dataclass(frozen=True, eq=False)
class Schema:
    kinds: tuple[Kind, ...]
    relations: tuple[Relation, ...]
    notes: tuple[str, ...]

    def headings(self, relation: Relation) -> list[str]:
        """Of its cells as a matrix, whose columns run through all the axes but the first."""
        return [" ".join(names) for names in product(*(self.kinds[kind].names for kind in relation.types[1:]))]

    def as_matrix(self, relation: Relation) -> Table:
        columns = tuple(Column(name, categorical_if(relation.binary)) for name in self.headings(relation))
        rows = self.kinds[relation.types[0]]
        cells, reading = relation.cells.reshape(len(rows.names), -1), {"row_names": [rows.title]}
        return Table(cells, columns, rows.names, source=relation.source, reading=reading)

    def written(self, relation: Relation) -> Table:
        """In the form that it came in. A list then has every tuple."""
        if not relation.is_list:
            return self.as_matrix(relation)
        places = np.indices(relation.cells.shape).reshape(relation.cells.ndim, -1)
        named = zip(relation.axes, relation.types, strict=True)
        columns = (
            *(Column(axis.title, "categorical", levels=self.kinds[k].names) for axis, k in named),
            Column("value"),
        )
        return Table(np.column_stack([*places, relation.cells.ravel()]), columns, source=relation.source)


def is_list(data: Table) -> bool:
    """A matrix has only numbers. Things that are known by number need a telling heading, or the role 'categorical'."""
    naming = [
        at for at, column in enumerate(data.columns) if column.levels or (column.is_categorical and many(data, at))
    ]
    if naming:
        answers = all({level.casefold() for level in data.columns[at].levels or "?"} <= ANSWERS for at in naming)
        return len(data.columns) - len(naming) <= 2 and not answers
    if data.names_heading or len(data.columns) < 2 or not (data.values[:, :2] > 1).any():
        return False
    return tuples.stem(data.columns[0]) in FIRSTS or tuples.stem(data.columns[-1]) in VALUES - {"n"}


def many(data: Table, column: int) -> bool:
    return len(data.levels(column)) > 2


def relation_in(data: Table, absent: Absent, notes: list[str]) -> Relation:
    if is_list(data):
        return from_list(tuples.in_long_form(data), absent, notes)
    title = data.names_heading if data.names_heading.casefold() not in ("", "name", "id", "column 1") else "row"
    axes = Kind(title, data.row_names), Kind("column", data.column_names)
    notes += tuples.could_be_listed(data, "give the columns that name them the role 'categorical'")
    return Relation(data.source, axes, tuples.counts_in(data, slice(None), "a relation"), np.nan, False)


def from_list(data: Table, absent: Absent, notes: list[str]) -> Relation:
    *others, last = data.columns
    valued = not last.levels and (last.name.casefold() in VALUES or (len(others) > 1 and not many_named(data)))
    arity = len(data.columns) - valued
    if arity < 2:
        raise InputError(f"A list of tuples names two things or more in each row, but {data.source} names {arity}.")
    names, codes = zip(*(tuples.named_codes(data, column) for column in range(arity)), strict=True)
    shape = tuple(map(len, names))
    check_size(data.source, [shape])
    values = tuples.counts_in(data, [arity], "a value")[:, 0] if valued else None
    lists_zeros = values is not None and (values == 0).any()
    unlisted = 0.0 if absent == "zero" or (absent == "auto" and not lists_zeros) else np.nan
    cells = tuples.spread_out(data, codes, shape, values, unlisted)
    distinct = len(np.unique(np.ravel_multi_index(codes, shape)))
    said = f"{data.source} was read as tuples of {listed(data.column_names[:arity])}"
    said += f", with their '{last.name}'." if valued else ", counting any repeats." if distinct < len(data) else "."
    if left := cells.size - distinct:
        said += f" The {left:,} that it does not list count as {'0' if unlisted == 0 else 'missing'}."
        said += " To change that, set absent (unlisted tuples)."
    notes.append(said)
    axes = tuple(Kind(column.name, own) for column, own in zip(data.columns, names, strict=False))
    return Relation(data.source, axes, cells, unlisted, True)


def tuples_of_stack(stack: Table) -> Table:
    """An array with three axes, which was read as a stack of images, as a list of all its cells.

    The axes go back to the file's order. Two that have no names and are equally long are taken for one type.
    """
    assert stack.image_shape is not None
    cells, along = stack.values.reshape(len(stack), *stack.image_shape), stack.reading["stacked_along"]
    check_size(stack.source, [cells.shape])
    names = list(stack.reading.get("axis_names", [(), ()]))
    names.insert(along, stack.names)
    cells = np.moveaxis(cells, 0, along)
    twins = next((pair for pair in ((0, 1), (1, 2), (0, 2)) if len({cells.shape[axis] for axis in pair}) == 1), ())
    columns = []
    for axis, size in enumerate(cells.shape):
        noun = "thing" if axis in twins else "predicate" if twins else ("row", "column", "layer")[axis]
        levels = tuple(names[axis]) or tuple(f"{noun} {number + 1}" for number in range(size))
        if len(set(levels)) < size:
            raise InputError(f"In {stack.source}, names repeat along axis {axis + 1}. Rename them.")
        heading = f"other {noun}" if axis in twins[1:] else noun
        columns.append(Column(heading, "categorical", levels=levels))
    places = np.indices(cells.shape).reshape(3, -1)
    reading = {key: each for key, each in stack.reading.items() if key in ("variable", "left_out")}
    listed_cells = np.column_stack([*places, cells.ravel()])
    return Table(listed_cells, (*columns, Column("value")), source=stack.source, reading=reading, origin=stack.origin)


def many_named(data: Table) -> bool:
    """Whether the last column was given the role of naming things."""
    return data.columns[-1].is_categorical and many(data, len(data.columns) - 1)


def check_size(source: str, shapes: Sequence[Sequence[int]]) -> None:
    if sum(math.prod(shape) for shape in shapes) > MOST_CELLS:
        sizes = " and ".join(" × ".join(f"{size:,}" for size in shape) for shape in shapes)
        raise InputError(f"{source} makes {sizes} cells, and the relations may have {MOST_CELLS:,} in all.")


def as_one_type(data: Table) -> Table:
    """A square matrix, with its columns in the rows' order and under their names."""
    if len(data) != len(data.columns):
        raise InputError(
            f"same_type=true needs a square table, but {data.source} has {plural(len(data), 'row')} and "
            f"{plural(len(data.columns), 'column')}.",
            "same_type",
        )
    names = data.row_names if data.names or choices.unheaded(data) else data.column_names
    exact = sorted(names) == sorted(data.column_names) and len(set(names)) == len(names)
    related = {*map(choices.plainly, names)} & {*map(choices.plainly, data.column_names)}
    order = list(range(len(names)))
    if exact or related:
        order = [*map(data.column_names.index, names)] if exact else choices.columns_of(data, names)
    columns = tuple(replace(data.columns[at], name=name) for at, name in zip(order, names, strict=True))
    return replace(data, values=data.values[:, order], columns=columns, names=names)


@lru_cache(maxsize=2)
def schema_of(tables: tuple[Table, ...], same_type: SameType, absent: Absent) -> Schema:
    """Axes that name the same things are one type. `same_type` decides for the first two of the first table."""
    first, notes, kinds, typed = tables[0], list[str](), list[Kind](), list[Relation]()
    if same_type is True and not is_list(first):
        first = as_one_type(first)
    elif same_type == "auto" and choices.is_pairs(first):
        notes.append("The rows and columns have the same names. For one partition of both, set same_type=true.")
    for index, relation in enumerate(relation_in(table, absent, notes) for table in (first, *tables[1:])):
        types: list[int] = []
        for axis in relation.axes:
            known = next((at for at, kind in enumerate(kinds) if kind.overlaps(axis)), len(kinds))
            if index == 0 and len(types) == 1 and (same_type != "auto" or not relation.is_list):
                known = 0 if same_type is True else 1
                if not known and not (axis.numbered or {*axis.names} & {*kinds[0].names}):
                    said = f"'{kinds[0].title}' and '{axis.title}' of {first.source} have no name in common"
                    raise InputError(f"same_type=true needs the same things on both sides, but {said}.", "same_type")
            kinds[known : known + 1] = [joined(kinds[known], axis) if known < len(kinds) else axis]
            types.append(known)
        if index and min(types) >= len({kind for each in typed for kind in each.types}):
            raise InputError(f"{relation.source} names none of the things in {first.source}. Give both the same names.")
        typed.append(replace(relation, types=tuple(types)))
    check_size(first.source, [[len(kinds[kind].names) for kind in each.types] for each in typed])
    if len(typed) > 1 or typed[0].is_list:
        notes.append(f"The types are {'; '.join(f'{kind.title} ({len(kind.names):,})' for kind in kinds)}.")
    return Schema(tuple(kinds), tuple(aligned(each, kinds) for each in typed), tuple(notes))


def joined(kind: Kind, axis: Kind) -> Kind:
    known = set(kind.names)
    return replace(kind, names=(*kind.names, *(name for name in axis.names if name not in known)))


def aligned(relation: Relation, kinds: Sequence[Kind]) -> Relation:
    """With each axis running through all of its type."""
    if all(axis.names == kinds[kind].names for axis, kind in zip(relation.axes, relation.types, strict=True)):
        return relation
    cells, places = np.full([len(kinds[kind].names) for kind in relation.types], relation.unlisted), []
    for axis, kind in zip(relation.axes, relation.types, strict=True):
        place = {name: at for at, name in enumerate(kinds[kind].names)}
        if len(set(axis.names)) < len(axis.names) or len(place) < len(kinds[kind].names):
            raise InputError(f"Names repeat, so {relation.source} cannot be matched to the other tables. Rename them.")
        places.append([place[name] for name in axis.names])
    cells[np.ix_(*places)] = relation.cells
    return replace(relation, cells=cells)


def blank_matrix() -> Table:
    columns = tuple(Column(str(number), "categorical") for number in range(1, 13))
    return Table(np.zeros((10, len(columns))), columns, tuple("ABCDEFGHIJ"), source="your matrix")
