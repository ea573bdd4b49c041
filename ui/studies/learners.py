"""A study's models, on a tab each."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTabWidget

from cogsim import models
from cogsim.session.study_files import unused
from cogsim.ui.studies.parameters import ParameterTable
from cogsim.ui.widgets import STRETCH, add_action, chip, label, menu_chip, plain_entry, row


class ModelTabs(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self._fitting = False
        self.usual: Mapping[str, dict[str, Any]] = {}  # how some models are best set up for the present responses
        self.setAccessibleName("Models")
        self.tabBar().setAccessibleName("Models")
        self.setMinimumHeight(120)
        self.setElideMode(Qt.TextElideMode.ElideRight)
        self.menu, families = QMenu(self), dict[str, QMenu]()
        self.rest = add_action(self.menu, "The rest of this family", self.add_family)
        self.menu.addSeparator()
        for model in models.REGISTRY.values():
            if model.family not in families:
                families[model.family] = self.menu.addMenu(plain_entry(model.family))
            add_action(families[model.family], plain_entry(model.title), partial(self._add_usual, model.name))
        self.menu.aboutToShow.connect(self._offer_family)
        self.add = menu_chip("Add a model", "", self.menu)
        self.remove = chip("Remove", "Take the model on show out of the study", self._remove)
        self.remove.setAccessibleName("Remove this model")
        self.header = row(label("MODELS", "heading"), STRETCH, self.add, self.remove)

    @property
    def tables(self) -> dict[str, ParameterTable]:
        tabs = {self.tabBar().tabData(index): self.widget(index) for index in range(self.count())}
        return {name: table for name, table in tabs.items() if isinstance(table, ParameterTable)}

    @property
    def chosen(self) -> bool:
        """Whether the user has begun on a fit, with several models or a free parameter."""
        return self.count() > 1 or any(table.ticked for table in self.tables.values())

    def set_fitting(self, fitting: bool) -> None:
        self._fitting = fitting
        for table in self.tables.values():
            table.set_fitting(fitting)

    def show_models(self, learners: Mapping[str, dict[str, Any]]) -> None:
        while self.count():
            self._remove()
        for name, fields in learners.items():
            self.add_model(name, fields)
        self.setCurrentIndex(0)

    def add_model(self, name: str, fields: dict[str, Any]) -> None:
        name = unused(name, list(self.tables))
        index = self.addTab(table := ParameterTable(fields, self._fitting), plain_entry(name))
        self.setTabOrder(self.tabBar(), table)  # or it would come last in the whole window
        self.tabBar().setTabData(index, name)
        self.setTabToolTip(index, name)
        self.setCurrentIndex(index)

    def add_family(self) -> None:
        for name in self._relatives():
            self._add_usual(name)

    def _add_usual(self, name: str) -> None:
        self.add_model(name, (self._fitting and self.usual.get(name)) or {"model": name})

    def _remove(self) -> None:
        if table := self.currentWidget():
            self.removeTab(self.currentIndex())
            table.deleteLater()

    def _relatives(self) -> list[str]:
        """Those of the first model's family that the study lacks."""
        present = [table.declared for table in self.tables.values()]
        others = [model for model in models.REGISTRY.values() if model not in present]
        return [model.name for model in others if present and model.family == present[0].family]

    def _offer_family(self) -> None:
        self.rest.setVisible(bool(names := self._relatives()))
        if names:
            self.rest.setText(plain_entry(f"The rest of {models.find(names[0]).family}"))
