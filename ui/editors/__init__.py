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
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.editors.typed import TypedEditor
from cogsim.ui.shell.theme import Theme


class Editor(NamedTuple):
    """An entry in the list of editors: its title and caption, how to make its widget, and which setups it suits."""

    title: str
    caption: str
    make: Callable[[Stimuli, Theme], QWidget]
    suits: Callable[[Setup], bool]
    place: int = 0  # the index of the pane that it opens in, for a model of its kind of stimuli


def plain(make: Callable[[Stimuli], QWidget]) -> Callable[[Stimuli, Theme], QWidget]:
    """Return a factory that accepts the theme and ignores it, for an editor that Qt colours by itself."""
    return lambda stimuli, theme: make(stimuli)


def key_for(kind: str) -> str:
    """Return the key in `EDITORS` for a kind of stimuli. Labelled and unlabelled stimuli share an editor."""
    return f"edit:{kind.removeprefix('labelled ')}"


CELLS = key_for("cells")
EDITORS = {
    key_for("images"): Editor(
        PixelEditor.title, PixelEditor.caption, plain(PixelEditor), lambda setup: PixelEditor.suits(setup.data)
    ),
    **{
        key_for(kind): Editor(
            notation.title, notation.hint, plain(partial(TypedEditor, kind)), partial(TypedEditor.suits, kind), 1
        )
        for kind, notation in NOTATIONS.items()
    },
    key_for("pairs"): Editor(
        PairsEditor.title, PairsEditor.caption, plain(PairsEditor), lambda setup: setup.model.stimuli == "pairs", 3
    ),
    key_for("aspects"): Editor(
        AspectEditor.title, AspectEditor.caption, plain(AspectEditor), lambda setup: "aspects" in setup.model.inputs
    ),
    key_for("relations"): Editor(MatrixEditor.title, MatrixEditor.caption, plain(MatrixEditor), MatrixEditor.suits, 1),
    key_for("graph"): Editor(
        GraphEditor.title, GraphEditor.caption, GraphEditor, lambda setup: "graph" in setup.model.background, 3
    ),
    CELLS: Editor(
        CellEditor.title, CellEditor.caption, plain(CellEditor), lambda setup: setup.model.stimuli != "none", 3
    ),
}
