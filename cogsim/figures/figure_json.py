"""A figure that has been drawn, as JSON with arrays, so that a project need not run a study again to show it."""

from dataclasses import fields
from typing import Any

import numpy as np

from cogsim.figures.figure import Axis, Figure
from cogsim.figures.layers import NAMES_OF_KINDS
from cogsim.figures.marks import Mark

Json = dict[str, Any]
KINDS = {name: kind for kind, name in NAMES_OF_KINDS.items()}
UNSAVED_FIELDS = ("edits", "hover_texts", "tiles")  # of marks; they serve only the board


def figure_to_json(figure: Figure) -> Json:
    texts = {"title": figure.title, "caption": figure.caption, "square": figure.square}
    return texts | {
        "x": axis_to_json(figure.x),
        "y": axis_to_json(figure.y),
        "marks": list(map(mark_to_json, figure.marks)),
    }


def figure_from_json(saved: Json) -> Figure:
    x, y, marks = axis_from_json(saved["x"]), axis_from_json(saved["y"]), list(map(mark_from_json, saved["marks"]))
    return Figure(str(saved["title"]), x, y, marks, str(saved["caption"]), bool(saved["square"]))


def axis_to_json(axis: Axis) -> Json:
    ticks = None if axis.ticks is None else [(float(at), text) for at, text in axis.ticks]
    return {"label": axis.label, "limits": list(map(float, axis.limits)), "ticks": ticks}


def axis_from_json(saved: Json) -> Axis:
    first, second = map(float, saved["limits"])
    ticks = None if saved["ticks"] is None else [(float(at), str(text)) for at, text in saved["ticks"]]
    return Axis(str(saved["label"]), (first, second), ticks)


def mark_to_json(mark: Mark) -> Json:
    values = {each.name: getattr(mark, each.name) for each in fields(mark) if each.name not in UNSAVED_FIELDS}
    return {"kind": NAMES_OF_KINDS[type(mark)], **{name: as_plain(value) for name, value in values.items()}}


def as_plain(value: Any) -> Any:
    """Return a value with Python's own numbers in place of NumPy's. An array stays as it is."""
    if isinstance(value, list | tuple):
        return list(map(as_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def mark_from_json(saved: Json) -> Mark:
    values: Json = {
        name: tuple(value) if isinstance(value, list) else value for name, value in saved.items() if name != "kind"
    }
    return KINDS[saved["kind"]](**values)
