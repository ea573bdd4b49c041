"""What a model in another package is made from. docs/adding-a-model.md says which parts of these are public."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cogsim.engine import protocol
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Summary
from cogsim.errors import unknown
from cogsim.figures import Axis, Bars, Figure, Line, Points
from cogsim.models.base.stepwise import Stepped, Stepwise

__all__ = [
    "Axis",
    "Bars",
    "Control",
    "Decision",
    "Figure",
    "Line",
    "Params",
    "Points",
    "Result",
    "Stepwise",
    "View",
    "declare",
]

_STIMULI = ("values", "points", "categories", "images", "trials", "cells")


class _Scene(NamedTuple):
    algorithm: Stepwise
    state: Arrays
    caption: str
    summary: Summary | None


class View(NamedTuple):
    name: str
    title: str
    draw: Callable[[Any], Figure]


def declare(
    *,
    name: str,
    title: str,
    family: str,
    about: str,
    assumes: str,
    citation: str,
    stimuli: protocol.Stimuli,
    params: type[Params],
    algorithm: type[Stepwise],
    views: Sequence[View],
    folder: str | Path,
) -> protocol.Model:
    """The model, for an entry point in the group 'cogsim.models' to name."""
    if stimuli not in _STIMULI:
        raise unknown("kind of stimuli", stimuli, _STIMULI)
    return protocol.Model(
        name=name,
        title=title,
        family=family,
        about=about,
        assumes=assumes,
        citation=citation,
        stimuli=stimuli,
        params=params,
        build=partial(Stepped, algorithm),
        views=[protocol.View(view.name, view.title, partial(_drawn, view)) for view in views],
        folder=Path(folder),
    )


def _drawn(view: View, scene: protocol.Scene) -> Figure:
    return view.draw(_Scene(scene.algorithm.own, scene.algorithm.core(scene.state), scene.caption, scene.summary))
