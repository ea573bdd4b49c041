"""The sidebar at the left of the window."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs, Model
from cogsim.errors import plural
from cogsim.session.snapshot import Snapshot
from cogsim.ui.composer.composer import Composer
from cogsim.ui.panels.model_chooser import ExampleChoice
from cogsim.ui.panels.parameter_form import ParameterForm
from cogsim.ui.widgets import (
    STRETCH,
    ElidedLabel,
    column,
    escape_ampersands,
    label,
    menu_button,
    row,
    small_button,
    tooltip,
)

FOOT_HEIGHT = 200  # pixels
# The kinds of stimuli that are typed or entered in a table, rather than drawn.
KINDS_NOT_DRAWN = (*NOTATIONS, "pairs", "relations", "cells", "bags", "objects")


class Sidebar(QWidget):
    """The panel in which the user chooses the model, its stimuli and its parameters.

    `submenus` and `actions` are the window's, by their names in the table of actions. Several buttons here use them.
    """

    def __init__(
        self, model_menu: QMenu, composer: Composer, submenus: Mapping[str, QMenu], actions: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        start_page, stimuli_menu = actions["start page"], submenus["these stimuli"]
        self.model = QPushButton()
        self.examples = ExampleChoice()
        self.stimuli_actions = menu_button("", stimuli_menu.menuAction().toolTip(), stimuli_menu)
        self.stimuli_actions.setText("⋯")
        self.form = ParameterForm()
        self.composer = composer
        self.compose = small_button("Compose", actions["compose"].toolTip())
        self.compose.setCheckable(True)
        self.compose.toggled.connect(self._show_composer)
        composer.across_wanted.connect(lambda: self.compose.setChecked(False))  # the runs need the room
        self._lower_heading = label("PARAMETERS", "heading")
        self.draw = QPushButton("New drawing")
        self.open = QPushButton("Open…")
        self.offer = QPushButton("Use the last model's stimuli")
        self.handover_button = QPushButton()  # passes this model's result to another model, as its input
        self.browse = small_button("All models", start_page.toolTip(), start_page.trigger)
        self.notes = small_button(
            "Notes", "Read about this model, and find things to try (F1)", actions["notes"].trigger
        )
        self.lessons = menu_button("Lessons", submenus["lessons"].menuAction().toolTip(), submenus["lessons"])
        self.compare = QPushButton("Compare models on these…")
        self._size = ElidedLabel("muted")
        self._about = label(role="muted", wrap=True)
        self._shown: tuple[Model, Table, Inputs] | None = None
        self.model.setMenu(model_menu)
        self.model.setAccessibleName("Model")
        self.model.setStyleSheet("QPushButton { font-weight: bold; text-align: left; padding: 5px 6px; }")
        self.model.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for button in (self.model, self.draw, self.open, self.offer, self.handover_button, self.compare):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for button, name in ((self.draw, "new drawing"), (self.open, "open"), (self.compare, "compare models")):
            button.setToolTip(tooltip(actions[name].toolTip()))
            button.clicked.connect(actions[name].trigger)
        self.offer.hide()
        self.handover_button.hide()
        model = column(row(self.lessons, self.notes, STRETCH, self.browse, spacing=2), self.model, self._about)
        buttons = row(self.draw, self.open), self.offer, self.handover_button, self.compare
        self._upper = QWidget()
        self._stimuli = QWidget()
        self._stimuli.setLayout(
            column(
                label("STIMULI", "heading"), row(self.examples, self.stimuli_actions, spacing=2), self._size, *buttons
            )
        )
        self._upper.setLayout(column(model, self._stimuli, spacing=12))
        composer.hide()
        lower = column(row(self._lower_heading, STRETCH, self.compose), self.form, composer)
        layout = self._layout = column(self._upper, lower, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumWidth(215)

    def add_at_foot(self, widget: QWidget) -> None:
        """Put a widget under the parameters, which make room for it while it is visible."""
        widget.setFixedHeight(FOOT_HEIGHT)
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._layout.addWidget(widget)

    def show_only_parameters(self, only: bool) -> None:
        self._upper.setVisible(not only)
        if only:
            self.compose.setChecked(False)

    def _show_composer(self, is_composing: bool) -> None:
        """Show the choice of the model's parts in place of its stimuli and parameters, or go back to those."""
        self._stimuli.setVisible(not is_composing)
        self.form.setVisible(not is_composing)
        self.composer.setVisible(is_composing)
        self._lower_heading.setText("PARTS" if is_composing else "PARAMETERS")

    def refuse(self, name: str, message: str) -> None:
        """Say why a parameter's new value was refused, in whichever of the composer and the form is on show."""
        if self.compose.isChecked():
            self.composer.refuse(message)
        else:
            self.form.refuse(name, message)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        setup = snapshot.setup
        offer = snapshot.offered_setup
        self.form.show_setup(setup, snapshot.run.resolved if snapshot.run else {})
        self.compose.setVisible(setup.model.parts is not None)
        if setup.model.parts is None:
            self.compose.setChecked(False)
        self.composer.show_snapshot(snapshot)
        self.offer.setVisible(offer is not None)
        if offer is not None:
            self.offer.setToolTip(tooltip(f"Bring {offer.data.source} over from {offer.model.title}."))
        handover = setup.model.handover
        self.handover_button.setVisible(bool(handover and (not handover.needs or handover.needs.met_by(setup))))
        self.handover_button.setText(handover.title if handover else "")
        self.handover_button.setToolTip(tooltip(handover.help) if handover else "")
        self.handover_button.setEnabled(bool(snapshot.run and not snapshot.run.at_start))
        self.examples.show_snapshot(snapshot)
        if (setup.model, setup.data, setup.inputs) != self._shown:
            self._show_stimuli(setup.model, setup.kind, setup.data, setup.inputs)

    def _show_stimuli(self, model: Model, kind: str, data: Table, inputs: Inputs) -> None:
        """Show the model's title and description, the size of its stimuli, and the buttons that apply to them."""
        self.model.setText(escape_ampersands(model.title))
        self._about.setText(model.about)
        self._shown = model, data, inputs
        self.draw.setText("Start blank" if kind in KINDS_NOT_DRAWN else "New drawing")
        for widget in (self._size, self.draw, self.open, self.compare):
            widget.setVisible(model.stimuli != "none")
        self._size.setText(describe_size(model, kind, data, inputs))


def describe_size(model: Model, kind: str, data: Table, inputs: Inputs) -> str:
    """Return a short description of the stimuli and other input tables, such as "40 rows, 2 columns; 12 test rows"."""
    further = "".join(f"; {len(table):,} test rows" if key == "test" else f"; {key}" for key, table in inputs.items())
    if data.reading.get("lines"):
        return f"{plural(len(data), 'line')} of text"
    if (shape := data.picture_shape) and kind != "relations":
        return f"{plural(len(data), 'image')} of {shape[1]} × {shape[0]}{further}"
    if model.stimuli == "pairs":
        return f"{plural(len(data), 'option')}{further}"
    size = f"{plural(len(data), 'row')}, {plural(len(data.columns), 'column')}"
    categorical = sum(each.modelled_as == "categorical" for each in data.columns)
    if categorical and not further:
        return f"{size} ({categorical} categorical)"
    return f"{size}{further}"
