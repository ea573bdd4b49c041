"""What the user may change about a panel of an exported figure: its words, ticks, scales, colours and annotations.

The fields of `PanelStyle` are the keywords of `figure.styled`, and its keys in a saved file.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from cogsim.errors import InputError, validated
from cogsim.figures.figure import Axis, Figure
from cogsim.figures.marks import Mark, Matrix

Marker = Literal["", "circle", "square", "triangle", "diamond", "pentagon", "cross", "plus"]
LinePattern = Literal["", "solid", "dashed", "dotted", "dash-dot"]
Scale = Literal["linear", "log"]
AnnotationKind = Literal["note", "arrow", "horizontal line", "vertical line"]
Coordinate = Annotated[float, Field(ge=-1e100, le=1e100)]
MAX_TICKS = 200


def as_pairs(value: Any) -> Any:
    """Turn a dict into pairs, which can be hashed, and whose names a recipe can withhold if they are private."""
    return tuple(value.items()) if isinstance(value, Mapping) else value


def as_hex_colour(colour: str) -> str:
    """Return a colour, such as 'red' or '#c00', in the form '#cc0000'."""
    from PIL import ImageColor

    return f"#{bytes(ImageColor.getrgb(colour)[:3]).hex()}" if colour else ""


class Choices(BaseModel):
    """The base class of these descriptions, which are checked as they are made and cannot then be changed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **changes: Any) -> Self:
        """Return a copy with these changes. Raises InputError if one is not valid."""
        return validated(type(self), dict(self) | changes, "the figure's style")


class LayerStyle(Choices):
    """How the marks of one layer look. Whatever is empty stays as the view has it."""

    colour: Annotated[str, AfterValidator(as_hex_colour)] = ""
    marker: Marker = ""
    line: LinePattern = ""
    width: Annotated[float, Field(ge=0, le=20)] = 0  # of lines, in printer's points
    size: Annotated[float, Field(ge=0, le=40)] = 0  # of markers, likewise


class Annotation(Choices):
    """A note at (x, y), an arrow from there to (to_x, to_y), or a reference line through it, in the axes' units."""

    kind: AnnotationKind = "note"
    text: str = ""
    x: Coordinate = 0
    y: Coordinate = 0
    to_x: Coordinate = 0
    to_y: Coordinate = 0
    colour: Annotated[str, AfterValidator(as_hex_colour)] = ""  # black, if it is empty
    line: LinePattern = ""  # if it is empty, an arrow is solid and a reference line is dotted


class PanelStyle(Choices):
    """The user's changes to one panel. None keeps the view's own words or ticks."""

    title: str | None = None
    caption: str | None = None  # the line under the title
    xlabel: str | None = None
    ylabel: str | None = None
    keylabel: str | None = None  # of the colour bar
    xticks: Annotated[tuple[float, ...], Field(max_length=MAX_TICKS)] | None = None
    yticks: Annotated[tuple[float, ...], Field(max_length=MAX_TICKS)] | None = None
    xscale: Scale = "linear"
    yscale: Scale = "linear"
    legend: Annotated[tuple[tuple[str, str], ...], BeforeValidator(as_pairs)] = ()  # new texts; '' drops an entry
    layers: Annotated[tuple[tuple[str, LayerStyle], ...], BeforeValidator(as_pairs)] = ()
    annotations: tuple[Annotation, ...] = ()

    def of_layer(self, name: str) -> LayerStyle:
        return dict(self.layers).get(name) or LayerStyle()

    def with_layer(self, name: str, **changes: Any) -> Self:
        return self.changed(layers=dict(self.layers) | {name: self.of_layer(name).changed(**changes)})

    def with_legend_entry(self, label: str, text: str) -> Self:
        return self.changed(legend=dict(self.legend) | {label: text})

    def with_annotation(self, index: int, annotation: Annotation | None) -> Self:
        """Return the style with one annotation replaced or, with None, removed. An index past the end adds one."""
        replacement = () if annotation is None else (annotation,)
        return self.changed(annotations=(*self.annotations[:index], *replacement, *self.annotations[index + 1 :]))

    def applied_to(self, figure: Figure) -> Figure:
        """Return the figure with these words, ticks and scales. The rest of the style is applied as it is rendered."""
        x = styled_axis(figure.x, self.xlabel, self.xticks)
        y = styled_axis(figure.y, self.ylabel, self.yticks)
        if self.xscale == "log":
            x = on_log_scale(x, figure, ("x",), self.xticks is not None)
        if self.yscale == "log":
            y = on_log_scale(y, figure, ("y", "low", "high", "heights"), self.yticks is not None)
        title = figure.title if self.title is None else self.title
        caption = figure.caption if self.caption is None else self.caption
        is_square = figure.square and not (x.is_log or y.is_log)
        return replace(figure, title=title, caption=caption, x=x, y=y, square=is_square)


def styled_axis(axis: Axis, label: str | None, positions: tuple[float, ...] | None) -> Axis:
    """Return the axis with this label, and with ticks at these positions. One that has a name there keeps it."""
    if label is not None:
        axis = replace(axis, label=label, is_drawn_unlabelled=axis.is_drawn)
    if positions is not None:
        names = {} if axis.is_scale else dict(axis.ticks or ())
        axis = replace(axis, ticks=[(at, names.get(at, f"{at:.10g}")) for at in sorted(set(positions))])
    return axis


def can_be_logarithmic(axis: Axis, figure: Figure) -> bool:
    return axis.is_drawn and axis.is_scale and not any(isinstance(mark, Matrix) for mark in figure.marks)


def on_log_scale(axis: Axis, figure: Figure, fields: tuple[str, ...], keeps_ticks: bool) -> Axis:
    """Return the axis on a log scale. If it reached down to 0, it begins just below its least positive value."""
    if not can_be_logarithmic(axis, figure):
        raise InputError("Only an axis of numbers can have a log scale, and not one of names or of a matrix.")
    low, high = sorted(axis.limits)
    if low <= 0:
        values = np.concatenate([np.empty(0), *(values_in(mark, fields) for mark in figure.marks)])
        in_sight = values[(values > 0) & (values < high)]
        low = max(float(in_sight.min()) / 1.5, high * 1e-12) if len(in_sight) else high / 1000
    if not 0 < low < high:
        raise InputError("A log scale needs limits that reach above 0.")
    limits = (high, low) if axis.limits[0] > axis.limits[1] else (low, high)
    return replace(axis, limits=limits, is_log=True, ticks=axis.ticks if keeps_ticks else None)


def values_in(mark: Mark, fields: tuple[str, ...]) -> np.ndarray:
    return np.concatenate([np.empty(0), *(getattr(mark, name) for name in fields if hasattr(mark, name))])
