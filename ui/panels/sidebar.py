"""The left of the window: which model, which stimuli, which parameters."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs, Model
from cogsim.errors import plural
from cogsim.session.snapshot import Snapshot
from cogsim.ui.panels.model_chooser import ExampleChoice
from cogsim.ui.panels.parameter_form import Form
from cogsim.ui.widgets import STRETCH, OneLine, chip, column, label, plain_entry, row, tip


class Sidebar(QWidget):
    def __init__(self, model_menu: QMenu, start_page: QAction) -> None:
        super().__init__()
        self.model, self.examples, self.form = QPushButton(), ExampleChoice(), Form()
        self.draw, self.open = QPushButton("New drawing"), QPushButton("Open…")
        self.offer = QPushButton("Use the last model's stimuli")
        self.onward, self.browse = QPushButton(), chip("Browse all…", start_page.toolTip(), start_page.trigger)
        self.compare = QPushButton("Compare models on these…")
        self._size, self._about = OneLine("muted"), label(role="muted", wrap=True)
        self._shown: tuple[Model, Table, Inputs] | None = None
        self.model.setMenu(model_menu)
        self.model.setAccessibleName("Model")
        self.model.setStyleSheet("QPushButton { font-weight: bold; text-align: left; padding: 5px 6px; }")
        self.model.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for button in (self.model, self.draw, self.open, self.offer, self.onward, self.compare):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.draw.setToolTip(tip("Start from a blank canvas. Undo brings these stimuli back."))
        self.open.setToolTip(tip("Open a table, a workbook, arrays, images or a project. You can also drop them here."))
        self.compare.setToolTip(tip("Run this model and the others of its family on these stimuli, in Studies."))
        self.offer.hide()
        self.onward.hide()
        model = column(row(label("MODEL", "heading"), STRETCH, self.browse), self.model, self._about)
        buttons = row(self.draw, self.open), self.offer, self.onward, self.compare
        self._upper = QWidget()
        self._upper.setLayout(
            column(model, column(label("STIMULI", "heading"), self.examples, self._size, *buttons), spacing=12)
        )
        layout = column(self._upper, column(label("PARAMETERS", "heading"), self.form), spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumWidth(215)

    def show_only_parameters(self, only: bool) -> None:
        self._upper.setVisible(not only)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        setup, offer = snapshot.setup, snapshot.offer
        self.form.show_setup(setup, snapshot.run.resolved if snapshot.run else {})
        self.offer.setVisible(offer is not None)
        if offer is not None:
            self.offer.setToolTip(tip(f"Bring {offer.data.source} over from {offer.model.title}."))
        handover = setup.model.handover
        self.onward.setVisible(bool(handover and (not handover.needs or handover.needs.met_by(setup))))
        self.onward.setText(handover.title if handover else "")
        self.onward.setToolTip(tip(handover.help) if handover else "")
        self.onward.setEnabled(bool(snapshot.run and not snapshot.run.at_start))
        self.examples.show_setup(setup)
        if (setup.model, setup.data, setup.inputs) != self._shown:
            self._show_stimuli(setup.model, setup.kind, setup.data, setup.inputs)

    def _show_stimuli(self, model: Model, kind: str, data: Table, inputs: Inputs) -> None:
        self.model.setText(plain_entry(model.title))
        self._about.setText(model.about)
        self._shown = model, data, inputs
        self.draw.setText(
            "Start blank" if kind in (*NOTATIONS, "pairs", "relations", "cells", "bags", "objects") else "New drawing"
        )
        for widget in (self._size, self.draw, self.open, self.compare):
            widget.setVisible(model.stimuli != "none")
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
            discrete = sum(each.is_categorical for each in data.columns)
            kinds = further or (f" ({discrete} categorical)" if discrete else "")
            self._size.setText(f"{plural(len(data), 'row')}, {plural(len(data.columns), 'column')}{kinds}")
