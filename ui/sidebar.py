"""The left of the window: which model, which stimuli, which parameters."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from cogsim.data.notations import NOTATIONS
from cogsim.data.table import Table
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Inputs, Model
from cogsim.errors import plural
from cogsim.ui.form import Form
from cogsim.ui.snapshot import Snapshot
from cogsim.ui.widgets import Choice, OneLine, column, label, row, silently, tip


class Sidebar(QWidget):
    model_chosen = Signal(Model)
    example_chosen = Signal(Example)

    def __init__(self, models: Sequence[Model]) -> None:
        super().__init__()
        self.models, self.examples, self.form = QTreeWidget(), Choice("Example"), Form()
        self.draw, self.open, self.offer = QPushButton("New drawing"), QPushButton("Open…"), QPushButton()
        self.onward = QPushButton()
        self.entries: dict[Model, QTreeWidgetItem] = {}
        self._size, self._examples = OneLine("muted"), list[Example]()
        self._shown: tuple[Model, Table, Inputs] | None = None
        self._list_models(models)
        for button in (self.draw, self.open, self.offer, self.onward):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.draw.setToolTip(tip("Start from a blank canvas. Undo brings these stimuli back."))
        self.open.setToolTip(tip("Open a table, a workbook, arrays, images or a project. You can also drop them here."))
        self.offer.hide()
        self.onward.hide()
        models_part = column(label("MODEL", "heading"), self.models)
        buttons = row(self.draw, self.open), self.offer, self.onward
        stimuli = column(label("STIMULI", "heading"), self.examples, self._size, *buttons)
        layout = column(models_part, stimuli, column(label("PARAMETERS", "heading"), self.form), spacing=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setMinimumWidth(215)
        self.examples.activated.connect(self._example_activated)

    def _list_models(self, models: Sequence[Model]) -> None:
        families: dict[str, QTreeWidgetItem] = {}
        for model in models:
            if model.family not in families:
                families[model.family] = QTreeWidgetItem(self.models, [model.family])
                families[model.family].setFlags(Qt.ItemFlag.NoItemFlags | Qt.ItemFlag.ItemIsEnabled)
            self.entries[model] = QTreeWidgetItem(families[model.family], [model.title])
            self.entries[model].setToolTip(0, tip(model.about))
        self.models.setAccessibleName("Models")
        self.models.setHeaderHidden(True)
        self.models.setIndentation(14)
        self.models.setExpandsOnDoubleClick(False)
        rows = len(families) + max(family.childCount() for family in families.values())
        self.models.setFixedHeight(rows * self.models.sizeHintForRow(0) + 6)
        self.models.itemSelectionChanged.connect(self._model_selected)
        self.models.itemClicked.connect(self._unfold)
        self.models.itemExpanded.connect(self._unfold)
        self._families = list(families.values())

    def _unfold(self, entry: QTreeWidgetItem) -> None:
        """One family at a time, which leaves room for the parameters."""
        for family in self._families:
            family.setExpanded(family in (entry, entry.parent()))

    def _model_selected(self) -> None:
        for model in (model for model, entry in self.entries.items() if entry.isSelected()):
            self.model_chosen.emit(model)

    def _example_activated(self, index: int) -> None:
        if index < len(self._examples):
            self.example_chosen.emit(self._examples[index])

    def show_snapshot(self, snapshot: Snapshot) -> None:
        setup, offer = snapshot.setup, snapshot.offer
        self.form.show_setup(setup, snapshot.run.resolved if snapshot.run else {})
        self.offer.setVisible(offer is not None)
        if offer is not None:
            self.offer.setText("Use the last model's stimuli")
            self.offer.setToolTip(tip(f"Bring {offer.data.source} over from {offer.model.title}."))
        handover = setup.model.handover
        self.onward.setVisible(bool(handover and (not handover.needs or handover.needs.met_by(setup))))
        self.onward.setText(handover.title if handover else "")
        self.onward.setToolTip(tip(handover.help) if handover else "")
        self.onward.setEnabled(bool(snapshot.run and not snapshot.run.at_start))
        if not self.entries[setup.model].isSelected():
            with silently(self.models):
                self.models.setCurrentItem(self.entries[setup.model])
                self._unfold(self.entries[setup.model])
        if (setup.model, setup.data, setup.inputs) != self._shown:
            self._show_stimuli(setup.model, setup.kind, setup.data, setup.inputs)

    def _show_stimuli(self, model: Model, kind: str, data: Table, inputs: Inputs) -> None:
        if self._shown is None or self._shown[0] is not model:
            self._examples = list(examples(model).values())
        self._shown = model, data, inputs
        self.draw.setText(
            "Start blank" if kind in (*NOTATIONS, "pairs", "relations", "cells", "bags", "objects") else "New drawing"
        )
        for widget in (self._size, self.draw, self.open):
            widget.setVisible(model.stimuli != "none")
        titles = [example.title for example in self._examples]
        self.examples.clear()
        self.examples.addItems(titles if data.source in titles else [*titles, data.source])
        for index, example in enumerate(self._examples):
            self.examples.setItemData(index, tip(example.about), Qt.ItemDataRole.ToolTipRole)
        self.examples.setCurrentText(data.source)
        self.examples.setToolTip(self.examples.currentData(Qt.ItemDataRole.ToolTipRole) or tip(data.source))
        further = "".join(
            f"; {len(table):,} test rows" if key == "test" else f"; {key}" for key, table in inputs.items()
        )
        if data.reading.get("lines"):
            self._size.setText(f"{plural(len(data), 'line')} of text")
        elif (shape := data.picture_shape) and kind != "relations":
            self._size.setText(f"{plural(len(data), 'image')} of {shape[1]} × {shape[0]}{further}")
        elif model.stimuli == "pairs":
            self._size.setText(f"{plural(len(data), 'option')}{further}")
        else:
            discrete = sum(each.discrete for each in data.columns)
            kinds = further or (f" ({discrete} categorical)" if discrete else "")
            self._size.setText(f"{plural(len(data), 'row')}, {plural(len(data.columns), 'column')}{kinds}")
