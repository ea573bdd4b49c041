"""The menu of models and the list of examples, which the sidebar and the presenter's toolbar both offer."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from cogsim import models
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.ui.widgets import DropDown, add_action, escape_ampersands, tooltip


class ModelMenu(QMenu):
    """A menu of all the models, with a submenu for each family. It emits `chosen` with the model that is picked."""

    chosen = Signal(Model)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.families: dict[str, QMenu] = {}
        self.entries = {}
        for model in models.REGISTRY.values():
            if model.family not in self.families:
                self.families[model.family] = self.addMenu(escape_ampersands(model.family))
                self.families[model.family].setToolTipsVisible(True)
            entry = add_action(
                self.families[model.family], escape_ampersands(model.title), partial(self.chosen.emit, model)
            )
            entry.setToolTip(tooltip(model.about))
            self.entries[model] = entry


class ExampleChoice(DropDown):
    """A drop-down list of the current model's examples. If the user's own stimuli are open, it shows their name."""

    chosen = Signal(Example)

    def __init__(self, characters: int = 8) -> None:
        super().__init__("Example", characters)
        self._examples: list[Example] = []
        self._shown: tuple[Model, str] | None = None
        self.activated.connect(self._activated)

    def show_setup(self, setup: Setup) -> None:
        """List the examples of the setup's model, and show the name of its stimuli as the current entry."""
        model = setup.model
        source = setup.data.source
        if (model, source) != self._shown:
            self._shown = (model, source)
            self._examples = list(examples(model).values())
            titles = [example.title for example in self._examples]
            self.clear()
            self.addItems(titles if source in titles else [*titles, source])
            for index, example in enumerate(self._examples):
                self.setItemData(index, tooltip(example.about), Qt.ItemDataRole.ToolTipRole)
            self.setCurrentText(source)
            self.setToolTip(self.currentData(Qt.ItemDataRole.ToolTipRole) or tooltip(source))

    def _activated(self, index: int) -> None:
        self._shown = None  # the box no longer names the open stimuli, so the next snapshot must refill it
        if index < len(self._examples):
            self.chosen.emit(self._examples[index])
