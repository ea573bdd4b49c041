"""The editors of stimuli, one for each kind, listed in `EDITORS`.

Points have no editor in that list. They are drawn with the tools in `points.py`, which work on any view of the data.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from cogsim.data.domains.notations import NOTATIONS
from cogsim.engine.setup import Setup
from cogsim.ui.editors.cells import CellEditor
from cogsim.ui.editors.choices import AspectEditor, PairsEditor
from cogsim.ui.editors.graph import GraphEditor
from cogsim.ui.editors.matrix import MatrixEditor
from cogsim.ui.editors.pixels import PixelEditor
from cogsim.ui.editors.stimuli import StimulusDocument
from cogsim.ui.editors.typed import TypedEditor
from cogsim.ui.shell.theme import Theme


class Editor(NamedTuple):
    """An entry in the list of editors: its title and caption, how to make its widget, and which stimuli it suits."""

    title: str
    caption: str
    make: Callable[[StimulusDocument, Theme], QWidget]
    suits: Callable[[Setup], bool]
    place: int = 1  # its place in the order in which views fill the board, for a model of its kind of stimuli


def ignoring_theme(make: Callable[[StimulusDocument], QWidget]) -> Callable[[StimulusDocument, Theme], QWidget]:
    """Return a factory that accepts the theme and ignores it, for an editor that Qt colours by itself."""
    return lambda stimuli, theme: make(stimuli)


def editor_key(kind: str) -> str:
    """Return the key in `EDITORS` for a kind of stimuli. Labelled and unlabelled stimuli share an editor."""
    return f"edit:{kind.removeprefix('labelled ')}"


CELL_EDITOR_KEY = editor_key("cells")
EDITORS = {
    editor_key("images"): Editor(
        PixelEditor.title, PixelEditor.caption, ignoring_theme(PixelEditor), lambda setup: PixelEditor.suits(setup.data)
    ),
    **{
        editor_key(kind): Editor(
            notation.title,
            notation.hint,
            ignoring_theme(partial(TypedEditor, kind)),
            partial(TypedEditor.suits, kind),
            1,
        )
        for kind, notation in NOTATIONS.items()
    },
    editor_key("pairs"): Editor(
        PairsEditor.title,
        PairsEditor.caption,
        ignoring_theme(PairsEditor),
        lambda setup: setup.model.stimuli == "pairs",
        3,
    ),
    editor_key("aspects"): Editor(
        AspectEditor.title,
        AspectEditor.caption,
        ignoring_theme(AspectEditor),
        lambda setup: "aspects" in setup.model.inputs,
    ),
    editor_key("relations"): Editor(
        MatrixEditor.title, MatrixEditor.caption, ignoring_theme(MatrixEditor), MatrixEditor.suits, 1
    ),
    editor_key("graph"): Editor(
        GraphEditor.title, GraphEditor.caption, GraphEditor, lambda setup: "graph" in setup.model.background, 3
    ),
    CELL_EDITOR_KEY: Editor(
        CellEditor.title, CellEditor.caption, ignoring_theme(CellEditor), lambda setup: setup.model.stimuli != "none", 3
    ),
}
