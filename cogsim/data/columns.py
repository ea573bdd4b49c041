"""A column has a kind, which says what its cells are, and may have a role, which says what it is for."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from cogsim.errors import InputError, quoted_list, unknown_name_error

Kind = Literal["identifier", "categorical", "count", "continuous", "time", "text"]
Role = Literal["", "name", "participant", "condition", "item", "stimulus", "label", "outcome", "response", "ignore"]
ModelledKind = Literal["categorical", "count", "continuous", "time"]  # what a model that clusters rows tells apart
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)[1:]
NUMERIC_KINDS = ("count", "continuous")
SHOWN_ROLES: tuple[Role, ...] = ("stimulus", "label", "outcome")  # the roles of the columns that a model sees
IDENTIFYING_ROLES = ("participant", "condition", "item")


@dataclass(frozen=True)
class Column:
    """One column's heading, its kind of value (such as "count") and its role in the experiment (such as "response").

    The cells themselves are in the `Table`.
    """

    name: str
    kind: Kind = "continuous"
    role: Role = ""  # empty until the user, or a known heading (see headings.py), gives it one
    levels: tuple[str, ...] = ()  # the distinct texts of a column of text, whose cells are indices into these
    span: tuple[float, float] | None = None  # for stimuli drawn by hand, the canvas's range on this axis
    kind_is_declared: bool = False  # True if the user gave the kind, False if it was inferred from the cells

    @classmethod
    def of(
        cls, name: str, values: np.ndarray, levels: tuple[str, ...] = (), kind: Kind | None = None, role: Role = ""
    ) -> Self:
        """Describe a column, inferring its kind from its values unless `kind` is given.

        A participant, condition or item is an identifier. A column is categorical if it is a label, or if it holds
        text, exactly two distinct whole numbers, only 0 or only 1. Any other column is continuous.
        """
        if kind:
            return cls(name, kind, role, levels, kind_is_declared=True)
        if role in IDENTIFYING_ROLES:
            return cls(name, "identifier", role, levels)
        distinct = distinct_if_at_most_two(values)
        binary = (len(distinct) == 2 and all(value.is_integer() for value in distinct)) or distinct in ([0], [1])
        return cls(name, "categorical" if levels or binary or role == "label" else "continuous", role, levels)

    @property
    def is_categorical(self) -> bool:
        """Whether a model that is given this column takes its values as unordered levels."""
        return self.kind in ("categorical", "identifier") or bool(self.levels)

    @property
    def modelled_as(self) -> ModelledKind:
        """The kind that decides this column's likelihood. A time has none, unless it is also declared a stimulus."""
        if self.kind == "time" and not self.role:
            return "time"
        if self.is_categorical:
            return "categorical"
        return "count" if self.kind == "count" else "continuous"

    @property
    def role_or_kind(self) -> str:
        """The word that reports and menus show for this column: its role ("response"), or else its kind
        ("continuous").
        """
        return self.role or self.kind

    def as_label(self) -> Self:
        return replace(self, kind="categorical", role="label")

    def text(self, value: float) -> str:
        """Return one of this column's values as it is displayed: a level's name, a number, or "" if it is missing."""
        if np.isnan(value):
            return ""
        return self.levels[int(value)] if self.levels else f"{value:.15g}"


def kind_and_role(declared: str) -> tuple[Kind | None, Role]:
    """Parse a column's declaration, such as "count", "label" or "categorical label", into its kind and its role.

    A kind that is not given is returned as None, and a role that is not given as "".
    """
    words = declared.split()
    for word in words:
        if word not in (*KINDS, *ROLES):
            raise unknown_name_error("kind or role for a column", word, (*KINDS, *ROLES))
    kinds = [kind for kind in KINDS if kind in words]
    roles = [role for role in ROLES if role in words]
    for several in (kinds, roles):
        if len(several) > 1:
            raise InputError(f"A column has one kind and one role, so it cannot be both {quoted_list(several)}.")
    return (kinds[0] if kinds else None), (roles[0] if roles else "")


def categorical_if(condition: bool) -> Kind:
    return "categorical" if condition else "continuous"


def distinct_if_at_most_two(values: np.ndarray) -> list[float]:
    """Return the distinct values in ascending order if there are one or two, and otherwise an empty list.

    NaN is ignored. This is faster than `np.unique`, because it does not sort the array.
    """
    low = float(np.fmin.reduce(values, initial=np.inf))
    high = float(np.fmax.reduce(values, initial=-np.inf))
    return [] if low > high or ((low < values) & (values < high)).any() else sorted({low, high})
