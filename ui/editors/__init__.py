"""One editor for each kind of stimuli. Points have tools instead, which work on any view."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from cogsim.data.notations import NOTATIONS
from cogsim.engine.setup import Setup
from cogsim.ui.editors.cells import CellEditor
from cogsim.ui.editors.choices import AspectEditor, PairsEditor
from cogsim.ui.editors.matrix import MatrixEditor
from cogsim.ui.editors.pixels import PixelEditor
from cogsim.ui.editors.stimuli import Stimuli
from cogsim.ui.editors.typed import TypedEditor


class Editor(NamedTuple):
    title: str
    caption: str
    make: Callable[[Stimuli], QWidget]
    suits: Callable[[Setup], bool]
    place: int = 0  # the pane that it opens in, for a model of its kind of stimuli


def key_for(kind: str) -> str:
    return f"edit:{kind.removeprefix('labelled ')}"


CELLS = key_for("cells")
EDITORS = {
    key_for("images"): Editor(
        PixelEditor.title, PixelEditor.caption, PixelEditor, lambda setup: PixelEditor.suits(setup.data)
    ),
    **{
        key_for(kind): Editor(each.title, each.hint, partial(TypedEditor, kind), partial(TypedEditor.suits, kind), 1)
        for kind, each in NOTATIONS.items()
    },
    key_for("pairs"): Editor(
        PairsEditor.title, PairsEditor.caption, PairsEditor, lambda setup: setup.model.stimuli == "pairs", 3
    ),
    key_for("aspects"): Editor(
        AspectEditor.title, AspectEditor.caption, AspectEditor, lambda setup: "aspects" in setup.model.inputs
    ),
    key_for("relations"): Editor(MatrixEditor.title, MatrixEditor.caption, MatrixEditor, MatrixEditor.suits, 1),
    CELLS: Editor(CellEditor.title, CellEditor.caption, CellEditor, lambda setup: setup.model.stimuli != "none", 3),
}
