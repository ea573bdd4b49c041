"""The form that declares a study. It gives, and can be filled from, the fields of a study's file."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QSizePolicy,
    QTabWidget,
    QWidget,
)

from cogsim import models
from cogsim.data import reading
from cogsim.errors import InputError, validated
from cogsim.studies.declaration import MOST_LEARNERS, Declaration
from cogsim.studies.study import for_model
from cogsim.ui.files import ask_what_to_open
from cogsim.ui.studies.files import with_paths
from cogsim.ui.studies.parameters import HINTS, ParameterTable
from cogsim.ui.widgets import STRETCH, Choice, add_action, chip, column, label, menu_chip, number, row, tip

QUESTIONS = {
    "simulate": "Does it hold across parameters and orders?",
    "fit": "Which model fits my participants?",
    "recover": "Could a fit recover the truth?",
    "compare": "Which model predicts the stimuli?",
}
COUNTS = {
    "simulate": ("learners", "block"),
    "fit": ("learners", "starts", "folds"),
    "recover": ("learners", "participants", "starts"),
    "compare": ("learners", "folds"),
}
ORDERS = {"given": "as given", "shuffled": "shuffled for each", "all": "every order"}
RULES = {
    "": "to suit the responses",
    "matching": "choices: match the probabilities",
    "lapse": "choices: match, with lapses",
    "luce": "choices: probabilities to a power",
    "logistic": "choices: logistic",
    "identity": "numbers: prediction + noise",
    "linear": "numbers: a line + noise",
}
SOURCES = {"own": "the responses' own rows, trial by trial", "listed": "those listed below"}
HEADINGS = ("response", "participant", "label", "item", "condition")
NAME, FIELDS = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.UserRole


class StudyForm(QWidget):
    """What a file says that has no control here is kept as it is."""

    stimuli_wanted = Signal()
    responses_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._base: dict[str, Any] = {}
        self._conditions: list[dict[str, Any]] = []  # by the numbers that the list's entries hold
        self.kind, self.title, self.measures = Choice("Question", 20), QLineEdit(), Choice("Measure")
        self.orders, self.rule, self.by, self.source = (Choice(name) for name in ("Orders", "Rule", "Fit", "Stimuli"))
        self.headings = {role: Choice(f"{role.capitalize()} column") for role in HEADINGS}
        self.file = chip("Choose a file…", "A table with a row for each response", self.responses_wanted.emit)
        self.numbers = {
            "learners": number("Learners", (1, MOST_LEARNERS)),
            "block": number("Block", (1, 10**6)),
            "participants": number("Participants", (3, 10_000)),
            "starts": number("Starts", (1, 100)),
            "folds": number("Folds", (0, 1000)),
            "sweeps": number("Sweeps", (2, 10**7)),
            "seed": number("Seed", (1, 999)),
        }
        self.conditions, self.models, self._hint = QListWidget(), QTabWidget(), label(role="muted", wrap=True)
        self.title.setAccessibleName("Title")
        self.columns = QLineEdit(placeholderText="the rest, less trial, block and rt")
        self.columns.setAccessibleName("Stimulus columns")
        self.columns.setToolTip(tip("The headings that the models are shown, with commas between."))
        self.headings["label"].setToolTip(tip("The category that was given as feedback, if any."))
        self.conditions.setAccessibleName("Conditions")
        self.conditions.setFixedHeight(3 * self.fontMetrics().height() + 10)
        self.conditions.setToolTip(tip("Each is a condition. Double-click to rename it."))
        self.measures.setEditable(True)
        self.measures.setToolTip(
            tip("A result or a trace, or one entry: 'predictions: 1010, A'. Join several with semicolons.")
        )
        self.numbers["learners"].setToolTip(
            tip("Seeds and orders in each cell. In a fit or comparison, those that a random model is averaged over.")
        )
        self.numbers["block"].setToolTip(
            tip("Average the measure over this many of its rows, such as trials, at a time.")
        )
        self.numbers["participants"].setToolTip(tip("How many are simulated from each model."))
        self.numbers["starts"].setToolTip(tip("Searches for the best fit, each from another point."))
        self.numbers["folds"].setToolTip(tip("Parts that are held out in turn, or 0 for none."))
        self.numbers["sweeps"].setToolTip(tip("Of a Markov chain. The first half is burn-in."))
        self.models.setTabsClosable(True)
        self.models.setMinimumHeight(120)
        self._lay_out()
        self.kind.offer(QUESTIONS, "")
        self.kind.currentIndexChanged.connect(self._show_rows)
        self.source.currentIndexChanged.connect(self._show_rows)
        self.models.tabCloseRequested.connect(self.models.removeTab)

    def _lay_out(self) -> None:
        menu, families = QMenu(self), dict[str, QMenu]()
        for model in models.REGISTRY.values():
            family = families[model.family] = families.get(model.family) or menu.addMenu(model.family)
            add_action(family, model.title, partial(self.add_model, model.name, {"model": model.name}))
        self.add_menu, self._stimuli, self._form = menu, QWidget(), QFormLayout()
        buttons = (
            chip("Add the workbench's", "Its present stimuli, as one more condition", self.stimuli_wanted.emit),
            chip("Add files…", "Each file is a condition", self._add_files),
            chip("Remove", "", lambda: self.conditions.takeItem(max(self.conditions.currentRow(), 0))),
        )
        self._stimuli.setLayout(column(row(label("STIMULI", "heading"), STRETCH, *buttons), self.conditions, spacing=2))
        self.file.setAccessibleName("Responses")
        self._form.setVerticalSpacing(3)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for each in (
            self.title,
            self.file,
            self.source,
            *self.headings.values(),
            self.columns,
            self.rule,
            self.by,
            self.measures,
            self.orders,
        ):
            self._form.addRow(each.accessibleName(), each)
        self._labels = {name: label(box.accessibleName()) for name, box in self.numbers.items()}
        counts = row(*(column(self._labels[name], box, spacing=0) for name, box in self.numbers.items()))
        for box in self.numbers.values():
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        heading = row(label("MODELS", "heading"), STRETCH, menu_chip("Add a model", "", menu))
        layout = column(self.kind, self._form, self._stimuli, heading, self.models, self._hint, counts, spacing=4)
        layout.setStretchFactor(self.models, 1)
        self.setLayout(layout)

    @property
    def _fitting(self) -> bool:
        return self.kind.currentData() in ("fit", "recover")

    @property
    def _responses(self) -> dict[str, Any]:
        return dict(self._base.get("responses", {}))

    @property
    def _has_responses(self) -> bool:
        return self.kind.currentData() == "fit" or (self._fitting and "data" in self._responses)

    @property
    def _lists_stimuli(self) -> bool:
        return not self._has_responses or self.source.currentData() == "listed"

    def _show_rows(self) -> None:
        kind, responses = self.kind.currentData(), self._has_responses
        shown: dict[QWidget, bool] = dict.fromkeys(
            (self.file, self.source, self.by, *self.headings.values()), responses
        )
        shown |= dict.fromkeys((self.headings["label"], self.columns), not self._lists_stimuli)
        shown |= {self.headings[role]: responses and self._lists_stimuli for role in ("item", "condition")}
        shown |= {self.rule: self._fitting, self.measures: kind != "compare" and self._lists_stimuli}
        for widget, visible in (shown | {self.orders: kind != "compare" and self._lists_stimuli}).items():
            self._form.setRowVisible(widget, visible)
        self._stimuli.setVisible(self._lists_stimuli)
        for name, box in self.numbers.items():
            for each in (box, self._labels[name]):
                each.setVisible(name in (*COUNTS[kind], "sweeps", "seed"))
        self._hint.setText(HINTS[self._fitting])
        for table in self._tables().values():
            table.set_fitting(self._fitting)

    def _tables(self) -> dict[str, ParameterTable]:
        tabs = {self.models.tabBar().tabData(index): self.models.widget(index) for index in range(self.models.count())}
        return {name: table for name, table in tabs.items() if isinstance(table, ParameterTable)}

    def add_model(self, name: str, fields: dict[str, Any]) -> None:
        name = unused(name, list(self._tables()))
        index = self.models.addTab(ParameterTable(fields, self._fitting), name.replace("&", "&&"))
        self.models.tabBar().setTabData(index, name)
        self.models.setCurrentIndex(index)

    def add_condition(self, name: str, fields: dict[str, Any]) -> None:
        names = [self.conditions.item(index).text() for index in range(self.conditions.count())]
        item = QListWidgetItem(unused(name or "the stimuli", names), self.conditions)
        item.setData(FIELDS, len(self._conditions))
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        self._conditions.append(fields)

    def _add_files(self) -> None:
        for path in ask_what_to_open(self, "Add stimuli", reading.SUFFIXES):
            self.add_condition(path.stem, {"data": path})

    def take_responses(self, fields: dict[str, Any], headings: list[str]) -> None:
        """`fields` has the file and how to read it."""
        kept = {
            key: value for key, value in self._responses.items() if key not in ("data", "read", "stimuli", *HEADINGS)
        }
        self._base["responses"] = kept | fields
        self._show_responses(headings)

    def _show_responses(self, headings: list[str]) -> None:
        responses = self._responses
        data = responses.get("data")
        self.file.setText(
            data.name.replace("&", "&&") if isinstance(data, Path) else "In the study" if data else "Choose a file…"
        )
        self.columns.setText(", ".join(responses.get("stimuli", ())))
        for role, choice in self.headings.items():
            known = dict.fromkeys([*filter(None, [responses.get(role)]), *headings])
            choice.offer({"": "found by its heading"} | {name: name for name in known}, responses.get(role, ""))

    def offer_measures(self, names: list[str]) -> None:
        text = self.measures.currentText()
        self.measures.offer({name: name for name in names}, "")
        self.measures.setEditText(text)
        if edit := self.measures.lineEdit():
            edit.setPlaceholderText("the model's usual one")

    def show_fields(self, fields: Mapping[str, Any], folder: Path) -> None:
        declared = validated(Declaration, fields, "the study")
        given, usual = declared.model_dump(exclude_defaults=True), declared.model_dump()
        for each in declared.models.values():
            models.find(each.model)
        self._base = with_paths(given, lambda file: (folder / file).absolute() if isinstance(file, str) else file)
        self.models.clear()
        self.conditions.clear()
        self.kind.offer(QUESTIONS, declared.kind)
        self.title.setText(declared.title)
        self.orders.offer(ORDERS, declared.orders)
        self.rule.offer(RULES, declared.responses.rule or "")
        self.by.offer({"participant": "each participant", "group": "the group as one"}, declared.responses.by)
        self.source.offer(SOURCES, "listed" if declared.conditions and declared.responses.data else "own")
        self.measures.setEditText(declared.responses.measure if self._fitting else "; ".join(declared.measures))
        for name, box in self.numbers.items():
            box.setValue(usual[name])
        for name, learner in usual["models"].items():
            self.add_model(name, learner | {"vary": for_model(learner["model"], declared.vary) | learner["vary"]})
        self.models.setCurrentIndex(0)
        for name, condition in self._base.get("conditions", {}).items():
            self.add_condition(name, condition)
        self._show_responses([])
        self._show_rows()

    def fields(self) -> dict[str, Any]:
        """With each file as a Path."""
        if not self.models.count():
            raise InputError("Add a model first.")
        kind, items = self.kind.currentData(), [self.conditions.item(index) for index in range(self.conditions.count())]
        if len({item.text() for item in items}) < len(items):
            raise InputError("Two conditions have the same name. Double-click one to rename it.")
        measures = [each.strip() for each in self.measures.currentText().split(";") if each.strip()]
        kept = {key: self._base[key] for key in self._base.keys() & {"chains"}}
        chosen = {role: choice.currentData() for role, choice in self.headings.items()}
        chosen |= {"rule": self.rule.currentData(), "by": self.by.currentData()}
        chosen |= {"stimuli": [each.strip() for each in self.columns.text().split(",") if each.strip()]}
        chosen |= {"measure": "".join(measures[:1])} if self._lists_stimuli else {}
        fields: dict[str, Any] = {
            "title": self.title.text(),
            "kind": kind,
            **kept,
            **{name: box.value() for name, box in self.numbers.items() if not box.isHidden()},
            "orders": self.orders.currentData() if not self.orders.isHidden() else "",
            "measures": measures * (kind == "simulate"),
            "models": {name: table.fields() for name, table in self._tables().items()},
            "conditions": {item.text(): self._conditions[item.data(FIELDS)] for item in items if self._lists_stimuli},
            "responses": {key: value for key, value in (self._responses | chosen).items() if value and self._fitting},
        }
        return {key: value for key, value in fields.items() if value or value == 0}


def unused(name: str, names: list[str]) -> str:
    return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(names) + 2))) if each not in names)
