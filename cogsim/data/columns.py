"""A column has a kind, which says what its cells are, and may have a role, which says what it is for."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np

from cogsim.errors import InputError, listed, unknown

Kind = Literal["identifier", "categorical", "count", "continuous", "time", "text"]
Role = Literal["", "name", "participant", "condition", "item", "stimulus", "label", "outcome", "response", "ignore"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)[1:]
NUMERIC_KINDS = ("count", "continuous")
SHOWN_ROLES: tuple[Role, ...] = ("stimulus", "label", "outcome")  # of the columns that a model is given
IDENTIFYING_ROLES = ("participant", "condition", "item")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = "continuous"
    role: Role = ""  # empty until the user, or a heading that counts as declared, gives it one
    levels: tuple[str, ...] = ()  # a column of text holds indices into these
    span: tuple[float, float] | None = None  # the stretch of canvas that it was drawn on
    kind_is_declared: bool = False  # by the user, rather than inferred from the cells

    @classmethod
    def of(
        cls, name: str, values: np.ndarray, levels: tuple[str, ...] = (), kind: Kind | None = None, role: Role = ""
    ) -> Self:
        """Where no kind is declared, text, two distinct whole numbers, only 0 or only 1 make a category."""
        if kind:
            return cls(name, kind, role, levels, kind_is_declared=True)
        if role in IDENTIFYING_ROLES:
            return cls(name, "identifier", role, levels)
        ends = at_most_two(values)
        binary = (len(ends) == 2 and all(value.is_integer() for value in ends)) or ends in ([0], [1])
        return cls(name, "categorical" if levels or binary or role == "label" else "continuous", role, levels)

    @property
    def is_categorical(self) -> bool:
        """Whether a model that is given this column takes its values as unordered levels."""
        return self.kind in ("categorical", "identifier") or bool(self.levels)

    @property
    def role_or_kind(self) -> str:
        """The one word that reports and menus use for it."""
        return self.role or self.kind

    def as_label(self) -> Self:
        return replace(self, kind="categorical", role="label")

    def text(self, value: float) -> str:
        return "" if np.isnan(value) else self.levels[int(value)] if self.levels else f"{value:.15g}"


def kind_and_role(declared: str) -> tuple[Kind | None, Role]:
    """From a kind, a role, or one of each with a space between."""
    words = declared.split()
    for word in words:
        if word not in (*KINDS, *ROLES):
            raise unknown("kind or role for a column", word, (*KINDS, *ROLES))
    kinds, roles = [kind for kind in KINDS if kind in words], [role for role in ROLES if role in words]
    for several in (kinds, roles):
        if len(several) > 1:
            raise InputError(f"A column has one kind and one role, so it cannot be both {listed(several)}.")
    return (kinds[0] if kinds else None), (roles[0] if roles else "")


def categorical_if(condition: bool) -> Kind:
    return "categorical" if condition else "continuous"


def at_most_two(values: np.ndarray) -> list[float]:
    """The distinct values, found without sorting. Empty if there are more than two."""
    low, high = float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))
    return [] if low > high or ((low < values) & (values < high)).any() else sorted({low, high})
