"""What the user may choose about a view: its limits, which layers it has, and any choices that the view offers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from cogsim.errors import InputError
from cogsim.figures.figure import Axis, Figure, integer_ticks
from cogsim.figures.layers import Layers

Limits = tuple[float, float]


@dataclass(frozen=True)
class ViewOptions:
    """The options of one panel. A view reads those that change what it computes, and `applied_to` does the rest."""

    x_limits: Limits | None = None
    y_limits: Limits | None = None
    hidden: tuple[str, ...] = ()  # the names of layers
    choices: tuple[tuple[str, str], ...] = ()  # the title of each of a figure's `choices`, with what was chosen

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Return the options that `asdict` gave. Raises an error, such as ValueError, if they are damaged."""
        x_limits, y_limits = (checked_limits(name, saved[name]) for name in ("x_limits", "y_limits"))
        choices = tuple((str(title), str(choice)) for title, choice in saved["choices"])
        return cls(x_limits, y_limits, tuple(map(str, saved["hidden"])), choices)

    def chosen(self, title: str, offered: Mapping[str, Any] | tuple[str, ...]) -> str:
        """Return what the user chose under this title, if that is still on offer, and otherwise the first that is."""
        choice = dict(self.choices).get(title, "")
        return choice if choice in offered else next(iter(offered))

    def with_choice(self, title: str, choice: str) -> Self:
        """Return the options with this choice made. The limits are dropped, since the axes may now be others."""
        return replace(
            self, x_limits=None, y_limits=None, choices=tuple((dict(self.choices) | {title: choice}).items())
        )

    def with_layer_toggled(self, layer: str) -> Self:
        return replace(self, hidden=tuple(sorted({*self.hidden} ^ {layer})))

    def applied_to(self, figure: Figure) -> Figure:
        """Return the figure with these limits, and without the hidden layers."""
        if self.x_limits is None and self.y_limits is None and not self.hidden:
            return figure
        marks = Layers(figure).without(self.hidden) if self.hidden else figure.marks
        return replace(figure, x=limited(figure.x, self.x_limits), y=limited(figure.y, self.y_limits), marks=marks)


def checked_limits(name: str, limits: Any) -> Limits | None:
    """Return an axis's limits as two floats, or None for None. `name` is what an error calls them."""
    if limits is None:
        return None
    try:
        low, high = map(float, () if isinstance(limits, str) else limits)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InputError(f"{name} must be two numbers, with the lower first, not {limits}.")
    return low, high


def limited(axis: Axis, limits: Limits | None) -> Axis:
    """Return the axis with other limits. One that runs downward still does, and one of counts gets new ticks."""
    if limits is None:
        return axis
    low, high = limits
    ticks = axis.ticks
    if ticks and axis.is_scale:
        is_of_counts = all(position == round(position) for position, _ in ticks)
        ticks = integer_ticks(math.ceil(low), math.floor(high)) if is_of_counts else None
    elif ticks:
        ticks = [(position, text) for position, text in ticks if low <= position <= high]
    return replace(axis, limits=(high, low) if axis.limits[0] > axis.limits[1] else (low, high), ticks=ticks)
