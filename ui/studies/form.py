"""The form that declares a study. It gives, and can be filled from, the fields of a study's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QSizePolicy,
    QWidget,
)

from cogsim import models
from cogsim.data.domains.trials.columns import Task
from cogsim.errors import InputError, validated
from cogsim.figures.short_names import shortened
from cogsim.fitting.response_columns import NAMED_ROLES, task_of
from cogsim.session.response_tables import Glance
from cogsim.session.study_files import with_paths
from cogsim.studies.declaration import MOST_LEARNERS, USUAL_FOLDS, Declaration
from cogsim.studies.study import for_model
from cogsim.ui.studies.conditions import Conditions
from cogsim.ui.studies.learners import ModelTabs
from cogsim.ui.studies.parameters import HINTS
from cogsim.ui.widgets import (
    STRETCH,
    Choice,
    chip,
    column,
    label,
    number,
    plain_entry,
    row,
    tip,
)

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
NUMBERS = {
    "learners": ((1, MOST_LEARNERS), "Seeds and orders in each cell. In a fit, a random model is their mean."),
    "block": ((1, 10**6), "Average the measure over this many of its rows, such as trials, at a time."),
    "participants": ((3, 10_000), "How many are simulated from each model."),
    "starts": ((1, 100), "Searches for the best fit, each from another point."),
    "folds": ((0, 1000), "Parts that are held out in turn, or 0 for none."),
    "sweeps": ((2, 10**7), "Of a Markov chain. The first half is burn-in."),
    "seed": ((1, 999), "Studies with different seeds share no learner."),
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


class StudyForm(QWidget):
    """What a file says that has no control here is kept as it is."""

    responses_wanted = Signal()
    folder_wanted = Signal()
    columns_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._base: dict[str, Any] = {}
        self.kind, self.title, self.measures = Choice("Question", 20), QLineEdit(), Choice("Measure")
        self.orders, self.rule, self.by, self.source = (Choice(name) for name in ("Orders", "Rule", "Fit", "Stimuli"))
        self.folder = chip("Folder…", "A folder with a file for each participant", self.folder_wanted.emit)
        self.columns = chip("Columns…", "Say what each column is, and which rows to keep", self.columns_wanted.emit)
        self.file = chip("Choose a file…", "A table with a row for each response", self.responses_wanted.emit)
        self.numbers = {name: number(name.capitalize(), limits) for name, (limits, _) in NUMBERS.items()}
        for name, (_, help_text) in NUMBERS.items():
            self.numbers[name].setToolTip(tip(help_text))
        self.given = label(role="muted", wrap=True)
        self.conditions, self.models, self._hint = Conditions(), ModelTabs(), label(role="muted", wrap=True)
        self.title.setAccessibleName("Title")
        self.measures.setLineEdit(QLineEdit(placeholderText="the model's usual one"))
        self.measures.setToolTip(
            tip("A result or a trace, or one entry: 'predictions: 1010, A'. Join several with semicolons.")
        )
        self._lay_out()
        self.kind.offer(QUESTIONS, "")
        self.kind.currentIndexChanged.connect(self._show_rows)
        self.source.currentIndexChanged.connect(self._show_rows)

    def _lay_out(self) -> None:
        self._form, self._responses_row = QFormLayout(), QWidget()
        self._responses_row.setLayout(row(self.file, self.folder, self.columns, STRETCH))
        for each in (self._responses_row, self.file):
            each.setAccessibleName("Responses")
        self._form.setVerticalSpacing(3)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for each in (
            self.title,
            self._responses_row,
            self.given,
            self.source,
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
        layout = column(self.kind, self._form, self.conditions, self.models.header, self.models, self._hint, counts)
        layout.setStretchFactor(self.models, 1)
        self.setLayout(layout)

    @property
    def _fitting(self) -> bool:
        return self.kind.currentData() in ("fit", "recover")

    @property
    def responses(self) -> dict[str, Any]:
        return dict(self._base.get("responses", {}))

    @property
    def _has_responses(self) -> bool:
        return self.kind.currentData() == "fit" or (self._fitting and "data" in self.responses)

    @property
    def _lists_stimuli(self) -> bool:
        return not self._has_responses or self.source.currentData() == "listed"

    def _show_rows(self) -> None:
        kind, responses = self.kind.currentData(), self._has_responses
        shown: dict[QWidget, bool] = dict.fromkeys((self._responses_row, self.source, self.by), responses)
        shown[self.given] = responses and bool(self.given.text())
        shown |= {self.rule: self._fitting, self.measures: kind != "compare" and self._lists_stimuli}
        for widget, visible in (shown | {self.orders: kind != "compare" and self._lists_stimuli}).items():
            self._form.setRowVisible(widget, visible)
        self.conditions.setVisible(self._lists_stimuli)
        for name, box in self.numbers.items():
            for each in (box, self._labels[name]):
                each.setVisible(name in (*COUNTS[kind], "sweeps", "seed"))
        self._hint.setText(HINTS[self._fitting])
        self.models.set_fitting(self._fitting)

    def task(self) -> Task | None:
        """That of the models, once the user has chosen them."""
        if self._lists_stimuli and self._has_responses:
            return "items"
        learners = [table.declared for table in self.models.tables.values()]
        return task_of(learners, own_trials=True) if self.models.chosen else None

    def take_responses(self, fields: dict[str, Any], glance: Glance, lists_stimuli: bool) -> None:
        """`fields` has the file and how to read it, which includes all that is said of its columns."""
        dropped = ("data", "read", "stimuli", *NAMED_ROLES)
        self._base["responses"] = {key: value for key, value in self.responses.items() if key not in dropped} | fields
        self.models.usual = glance.learners
        self.source.setCurrentIndex(self.source.findData("listed" if lists_stimuli else "own"))
        present = {table.declared.name for table in self.models.tables.values()}
        is_suited = self.models.chosen and bool(present & glance.learners.keys())
        if self.kind.currentData() == "fit" and glance.learners and not is_suited:
            self.models.show_models(glance.learners)
        self._show_responses(glance)

    def _show_responses(self, glance: Glance) -> None:
        data = self.responses.get("data")
        name = data.name if isinstance(data, Path) else "In the study" if data else "Choose a file…"
        self.file.setText(plain_entry(shortened(name, 22)))
        self.columns.setEnabled(bool(data))
        self.given.setText(glance.summary)
        self._show_rows()

    def offer_measures(self, names: list[str]) -> None:
        text = self.measures.currentText()
        self.measures.offer({name: name for name in names}, "")
        self.measures.setEditText(text)

    def show_fields(self, fields: Mapping[str, Any], folder: Path) -> None:
        declared = validated(Declaration, fields, "the study")
        given, usual = declared.model_dump(exclude_defaults=True), declared.model_dump()
        for each in declared.models.values():
            models.find(each.model)
        self._base = with_paths(given, lambda file: (folder / file).absolute() if isinstance(file, str) else file)
        self.kind.offer(QUESTIONS, declared.kind)
        self.title.setText(declared.title)
        self.orders.offer(ORDERS, declared.orders)
        self.rule.offer(RULES, declared.responses.rule or "")
        self.by.offer({"participant": "each participant", "group": "the group as one"}, declared.responses.by)
        self.source.offer(SOURCES, "listed" if declared.conditions and declared.responses.data else "own")
        self.measures.setEditText(declared.responses.measure if self._fitting else "; ".join(declared.measures))
        for name, box in self.numbers.items():
            box.setValue(USUAL_FOLDS if usual[name] is None else usual[name])
        self._show_responses(Glance())
        self.conditions.show_conditions(self._base.get("conditions", {}))
        self.models.usual = {}
        self.models.show_models(
            {
                name: learner | {"vary": for_model(learner["model"], declared.vary) | learner["vary"]}
                for name, learner in usual["models"].items()
            }
        )

    def fields(self) -> dict[str, Any]:
        """With each file as a Path."""
        if not self.models.count():
            raise InputError("Add a model first.")
        if (kind := self.kind.currentData()) == "fit" and "data" not in self.responses:
            raise InputError("Choose the file of responses first.")
        measures = [each.strip() for each in self.measures.currentText().split(";") if each.strip()]
        kept = {key: self._base[key] for key in self._base.keys() & {"chains"}}
        if kind == "fit" and self._base.get("name_participants"):
            kept["name_participants"] = True
        chosen = {"rule": self.rule.currentData(), "by": self.by.currentData() if self._has_responses else ""}
        chosen |= {"measure": "".join(measures[:1])} if self._lists_stimuli else {}
        kept_responses = {
            key: each for key, each in self.responses.items() if key != "rule_params" or kind == "recover"
        }
        numbers = {name: box.value() for name, box in self.numbers.items() if not box.isHidden()}
        if numbers.get("folds") == USUAL_FOLDS:  # which a lone model's fit then goes without
            del numbers["folds"]
        fields: dict[str, Any] = {
            "title": self.title.text(),
            "kind": kind,
            **kept,
            **numbers,
            "orders": self.orders.currentData() if not self.orders.isHidden() else "",
            "measures": measures * (kind == "simulate"),
            "models": {name: table.fields() for name, table in self.models.tables.items()},
            "conditions": self.conditions.fields() if self._lists_stimuli else {},
            "responses": {key: value for key, value in (kept_responses | chosen).items() if value and self._fitting},
        }
        return {key: value for key, value in fields.items() if value or value == 0}
