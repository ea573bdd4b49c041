"""The building blocks for a model that lives in another package. docs/adding-a-model.md says which are public."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cogsim.engine import protocol
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Summary
from cogsim.errors import unknown_name_error
from cogsim.figures import Axis, Bars, Figure, Line, Points
from cogsim.models.base.stepwise import Stepwise, StepwiseAdapter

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

_STIMULUS_KINDS = ("values", "points", "categories", "images", "trials", "cells")


class _PluginScene(NamedTuple):
    """What a plug-in's view is given to draw: its own algorithm, the current state, a caption and any summary."""

    algorithm: Stepwise
    state: Arrays
    caption: str
    summary: Summary | None


class View(NamedTuple):
    """One way of showing a plug-in's model. `draw` takes an object that describes the run, and returns a `Figure`.

    That object, the scene, has the attributes `algorithm`, `state`, `caption` and `summary`.
    """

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
    """Declare a model and return it. An entry point in the group 'cogsim.models' must refer to the result.

    docs/adding-a-model.md explains each argument.
    """
    if stimuli not in _STIMULUS_KINDS:
        raise unknown_name_error("kind of stimuli", stimuli, _STIMULUS_KINDS)
    return protocol.Model(
        name=name,
        title=title,
        family=family,
        about=about,
        assumes=assumes,
        citation=citation,
        stimuli=stimuli,
        params=params,
        build=partial(StepwiseAdapter, algorithm),
        views=[protocol.ModelView(view.name, view.title, partial(_draw_view, view)) for view in views],
        folder=Path(folder),
    )


def _draw_view(view: View, scene: protocol.Scene[StepwiseAdapter, Arrays]) -> Figure:
    """Draw a plug-in's view, passing it only its own algorithm, and the state, caption and summary from `scene`."""
    return view.draw(
        _PluginScene(scene.algorithm.model, scene.algorithm.latent_state(scene.state), scene.caption, scene.summary)
    )
