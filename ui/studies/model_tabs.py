"""The tabs of a study's models."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTabWidget

from cogsim import models
from cogsim.session.shelf import unused_name
from cogsim.ui.studies.parameters import ParameterTable
from cogsim.ui.widgets import STRETCH, add_action, empty_menu, escape_ampersands, label, menu_button, row, small_button


class ModelTabs(QTabWidget):
    """A tab for each model in a study, holding its table of parameters, with buttons to add and remove models."""

    def __init__(self) -> None:
        super().__init__()
        self._fitting = False
        self._has_priors = False
        # By model name, the suggested fields for fitting the current responses.
        self.suggested_fields: Mapping[str, dict[str, Any]] = {}
        self.compositions: Mapping[str, dict[str, Any]] = {}  # the fields of those that the user has named
        self.setAccessibleName("Models")
        self.tabBar().setAccessibleName("Models")
        self.setMinimumHeight(120)
        self.setElideMode(Qt.TextElideMode.ElideNone)  # many tabs scroll, since their first letters say too little
        self.menu = QMenu(self)
        families = dict[str, QMenu]()
        self.rest = add_action(self.menu, "The rest of this family", self.add_family)
        self.named = self.menu.addMenu("Your compositions")
        self.menu.addSeparator()
        for model in models.REGISTRY.values():
            if model.family not in families:
                families[model.family] = self.menu.addMenu(escape_ampersands(model.family))
            add_action(
                families[model.family], escape_ampersands(model.title), partial(self._add_with_defaults, model.name)
            )
        self.menu.aboutToShow.connect(self._offer_family)
        self.menu.aboutToShow.connect(self._offer_compositions)
        self.add = menu_button("Add a model", "", self.menu)
        self.remove = small_button("Remove", "Take the model on show out of the study", self._remove)
        self.remove.setAccessibleName("Remove this model")
        self.header = row(label("MODELS", "heading"), STRETCH, self.add, self.remove)

    @property
    def tables(self) -> dict[str, ParameterTable]:
        """Each model's table of parameters, by the name that the model has in the study."""
        tabs = {self.tabBar().tabData(index): self.widget(index) for index in range(self.count())}
        return {name: table for name, table in tabs.items() if isinstance(table, ParameterTable)}

    @property
    def chosen(self) -> bool:
        """Whether the user has begun to set up the models, by adding a second one or ticking a parameter."""
        return self.count() > 1 or any(table.ticked for table in self.tables.values())

    def set_fitting(self, fitting: bool, has_priors: bool) -> None:
        self._fitting, self._has_priors = fitting, has_priors
        for table in self.tables.values():
            table.set_fitting(fitting)
            table.show_priors(has_priors)

    def show_models(self, learners: Mapping[str, dict[str, Any]]) -> None:
        """Replace all the tabs with one for each model in `learners`, which maps names to entries of a study's file."""
        while self.count():
            self._remove()
        for name, fields in learners.items():
            self.add_model(name, fields)
        self.setCurrentIndex(0)

    def add_model(self, name: str, fields: dict[str, Any]) -> None:
        name = unused_name(name, list(self.tables))
        table = ParameterTable(fields, self._fitting)
        table.show_priors(self._has_priors)
        index = self.addTab(table, escape_ampersands(name))
        self.setTabOrder(self.tabBar(), table)  # otherwise Tab would reach the table last in the whole window
        self.tabBar().setTabData(index, name)
        self.setTabToolTip(index, name)
        self.setCurrentIndex(index)

    def add_family(self) -> None:
        """Add every model of the first model's family that the study lacks."""
        for name in self._rest_of_family():
            self._add_with_defaults(name)

    def _add_with_defaults(self, name: str) -> None:
        """Add a model with its default settings or, in a fit, with any that are suggested for the responses."""
        self.add_model(name, (self._fitting and self.suggested_fields.get(name)) or {"model": name})

    def _remove(self) -> None:
        if table := self.currentWidget():
            self.removeTab(self.currentIndex())
            table.deleteLater()

    def _rest_of_family(self) -> list[str]:
        """Return the names of the models in the first model's family that the study lacks."""
        present = [table.declared for table in self.tables.values()]
        others = [model for model in models.REGISTRY.values() if model not in present]
        return [model.name for model in others if present and model.family == present[0].family]

    def _offer_compositions(self) -> None:
        empty_menu(self.named)
        self.named.menuAction().setVisible(bool(self.compositions))
        for name, fields in self.compositions.items():
            add_action(self.named, escape_ampersands(name), partial(self.add_model, name, fields))

    def _offer_family(self) -> None:
        """Update the menu entry that adds the rest of the family, and hide it if there are none to add."""
        self.rest.setVisible(bool(names := self._rest_of_family()))
        if names:
            self.rest.setText(escape_ampersands(f"The rest of {models.find(names[0]).family}"))
