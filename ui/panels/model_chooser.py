"""The menu of models and the list of stimuli, which the sidebar and the presenter's toolbar both offer."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from cogsim import models
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model
from cogsim.session.shelf import StimulusSet
from cogsim.session.snapshot import Snapshot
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
    """A drop-down list of the user's own sets of stimuli, followed by the current model's examples."""

    chosen = Signal(Example)
    set_chosen = Signal(object)  # a `StimulusSet`

    def __init__(self, characters: int = 8) -> None:
        super().__init__("Stimuli", characters)
        self._choices: list[StimulusSet | Example | None] = []  # for each entry; None for a separator
        self._shown: object = None
        self.activated.connect(self._activated)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """List the project's stimuli and the model's examples, with those that are open as the current entry."""
        model, source, sets = snapshot.setup.model, snapshot.setup.data.source, list(snapshot.stimulus_sets)
        if (model, source, sets) == self._shown:
            return
        self._shown = model, source, sets
        self._choices = [*sets, *([None] if sets else []), *examples(model).values()]
        self.clear()
        for index, choice in enumerate(self._choices):
            if choice is None:
                self.insertSeparator(index)
                continue
            about = choice.about if isinstance(choice, Example) else choice.title
            self.addItem(choice.title)
            self.setItemData(index, tooltip(about), Qt.ItemDataRole.ToolTipRole)
        current = next((index for index, each in enumerate(sets) if each.is_open), None)
        if current is None and self.findText(source) < 0:  # such as a replication's stimuli
            self.addItem(source)
        self.setCurrentIndex(self.findText(source) if current is None else current)
        self.setToolTip(self.currentData(Qt.ItemDataRole.ToolTipRole) or tooltip(source))

    def _activated(self, index: int) -> None:
        self._shown = None  # the box no longer names the open stimuli, so the next snapshot must refill it
        choice = self._choices[index] if index < len(self._choices) else None
        if isinstance(choice, Example):
            self.chosen.emit(choice)
        elif choice:
            self.set_chosen.emit(choice)
