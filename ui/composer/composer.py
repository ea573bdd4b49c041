"""The composer's place in the sidebar: the choice of parts, and what can be done with the named compositions."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QInputDialog, QPushButton, QWidget

from cogsim.engine.named_models import NamedModel
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.session.composing import Offer, offer_for
from cogsim.session.shelf import unused_name
from cogsim.session.snapshot import Snapshot
from cogsim.ui.composer.choices import PartChoices
from cogsim.ui.composer.description import ModelDescription
from cogsim.ui.shell.theme import Theme
from cogsim.ui.shell.worker import Worker
from cogsim.ui.widgets import DropDown, column, label, row, set_text_or_hide, small_button, tooltip

QUIET_MILLISECONDS = 120  # the options are tried again only after the set-up has been still for so long
UNNAMED = "Not named yet"


class Composer(QWidget):
    """Lets the user choose a model's parts, and name the result. `description` is on show whenever this is."""

    parameters_changed = Signal(object)  # the new values, by name
    across_wanted = Signal()  # the main panel is to be shown across the named compositions
    study_wanted = Signal()
    changed = Signal()  # there is work to save

    def __init__(self, worker: Worker, theme: Theme) -> None:
        super().__init__()
        self._worker = worker
        self._snapshot: Snapshot | None = None
        self._offered_for: Setup | None = None
        self.description = ModelDescription(theme)
        self.choices = PartChoices()
        self.problem = label(role="problem", wrap=True)
        self.named = DropDown("Compositions")
        self.forget = small_button("×", "Remove this composition from the project", self._forget)
        self.save = QPushButton("Name and keep this one…")
        self.across = QPushButton("Show across")
        self.study = QPushButton("Study…")
        self.forget.setAccessibleName("Remove this composition")
        for widget, help_text in (
            (self.named, "The compositions of this model that are saved with the project. Choose one to use it."),
            (self.save, "Keep these parts and parameters under a name, in the project"),
            (self.across, "Show the main panel under each named composition, side by side. It needs two."),
            (self.study, "Put the named compositions in a study of these stimuli. A fit has them under 'Add a model'."),
        ):
            widget.setToolTip(tooltip(help_text))
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MILLISECONDS)
        self._timer.timeout.connect(self._try_the_options)
        self.choices.chosen.connect(self._change)
        self.named.activated.connect(self._use_named)
        self.save.clicked.connect(self._ask_for_name)
        self.across.clicked.connect(self.across_wanted)
        self.study.clicked.connect(self.study_wanted)
        names = row(self.named, self.forget, spacing=2)
        names.setStretch(0, 1)
        kept = column(label("COMPOSITIONS", "heading"), names, self.save, row(self.across, self.study))
        layout = column(self.choices, self.problem, kept, spacing=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.problem.hide()
        self.description.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self.description.show()
        self._try_the_options()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.description.hide()

    def show_snapshot(self, snapshot: Snapshot) -> None:
        before, self._snapshot = self._snapshot, snapshot
        if before and (before.setup, before.named_models) == (snapshot.setup, snapshot.named_models):
            return
        settings = NamedModel.of(UNNAMED, snapshot.setup.params).settings
        present = next((each.name for each in snapshot.named_models if each.settings == settings), "")
        entries = {each.name: each.name for each in snapshot.named_models}
        self.named.offer(entries if present else {"": UNNAMED} | entries, present)
        self.named.setEnabled(bool(entries))
        self.forget.setEnabled(bool(present))
        self.across.setEnabled(len(entries) > 1)
        self.study.setEnabled(bool(entries))
        if self.isVisible():
            self._timer.start()

    def refuse(self, message: str) -> None:
        """Say why a choice could not be made, and show the parts that the model still has."""
        set_text_or_hide(self.problem, message)
        self._offered_for = None
        self._try_the_options()

    def _try_the_options(self) -> None:
        setup = self._snapshot.setup if self._snapshot else None
        if setup and setup.model.parts and setup is not self._offered_for and self.isVisible():
            self._offered_for = setup
            self.description.show_setup(setup)
            self._worker.submit(lambda work: offer_for(setup), done=partial(self._show_offer, setup), quiet=True)

    def _show_offer(self, setup: Setup, offer: Offer) -> None:
        if setup is self._offered_for:
            self.choices.show_offer(offer)

    def _change(self, changes: dict[str, Any]) -> None:
        self.problem.hide()
        if changes:
            self.parameters_changed.emit(changes)

    def _use_named(self) -> None:
        assert self._snapshot is not None
        self.named.clearFocus()
        for each in self._snapshot.named_models:
            if each.name == self.named.currentData():
                self._change(each.changes_from(self._snapshot.setup.params))

    def _ask_for_name(self) -> None:
        assert self._snapshot is not None
        taken = [each.name for each in self._snapshot.named_models]
        suggestion = self.named.currentData() or unused_name(self.choices.prior.options.currentText(), taken)
        words = "A name for it. If you use a name again, the older composition is replaced."
        typed, accepted = QInputDialog.getText(self, "Name this composition", words, text=suggestion)
        if accepted:
            self.problem.hide()
            self._worker.submit(lambda work: work.name_composition(typed), failed=self._refuse_name)
            self.changed.emit()

    def _refuse_name(self, error: InputError) -> None:
        set_text_or_hide(self.problem, str(error))

    def _forget(self) -> None:
        name = self.named.currentData()
        self._worker.submit(lambda work: work.forget_composition(name))
        self.changed.emit()
