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
from cogsim.errors import InputError, validated
from cogsim.figures.figure import shortened
from cogsim.studies.declaration import MOST_LEARNERS, Declaration
from cogsim.studies.study import for_model
from cogsim.ui.studies.conditions import Conditions
from cogsim.ui.studies.files import with_paths
from cogsim.ui.studies.learners import ModelTabs
from cogsim.ui.studies.parameters import HINTS
from cogsim.ui.studies.responses import Glance
from cogsim.ui.widgets import (
    Choice,
    OneLine,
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
HEADINGS = ("response", "participant", "label", "item", "condition")


class StudyForm(QWidget):
    """What a file says that has no control here is kept as it is."""

    responses_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._base: dict[str, Any] = {}
        self.kind, self.title, self.measures = Choice("Question", 20), QLineEdit(), Choice("Measure")
        self.orders, self.rule, self.by, self.source = (Choice(name) for name in ("Orders", "Rule", "Fit", "Stimuli"))
        self.headings = {role: Choice(f"{role.capitalize()} column") for role in HEADINGS}
        self.file = chip("Choose a file…", "A table with a row for each response", self.responses_wanted.emit)
        self.numbers = {name: number(name.capitalize(), limits) for name, (limits, _) in NUMBERS.items()}
        for name, (_, help_text) in NUMBERS.items():
            self.numbers[name].setToolTip(tip(help_text))
        self._size = OneLine("muted")
        self.conditions, self.models, self._hint = Conditions(), ModelTabs(), label(role="muted", wrap=True)
        self.title.setAccessibleName("Title")
        self.columns = QLineEdit()
        self.columns.setAccessibleName("Stimulus columns")
        self.columns.setToolTip(tip("The headings that the models are shown, with commas between."))
        self.headings["label"].setToolTip(tip("The category that was given as feedback, if any."))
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
        self._responses_row.setLayout(row(self.file, self._size))
        for each in (self._responses_row, self.file):
            each.setAccessibleName("Responses")
        self._form.setVerticalSpacing(3)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for each in (
            self.title,
            self._responses_row,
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
        layout = column(self.kind, self._form, self.conditions, self.models.header, self.models, self._hint, counts)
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
            (self._responses_row, self.source, self.by, *self.headings.values()), responses
        )
        shown |= dict.fromkeys((self.headings["label"], self.columns), not self._lists_stimuli)
        shown |= {self.headings[role]: responses and self._lists_stimuli for role in ("item", "condition")}
        shown |= {self.rule: self._fitting, self.measures: kind != "compare" and self._lists_stimuli}
        for widget, visible in (shown | {self.orders: kind != "compare" and self._lists_stimuli}).items():
            self._form.setRowVisible(widget, visible)
        self.conditions.setVisible(self._lists_stimuli)
        for name, box in self.numbers.items():
            for each in (box, self._labels[name]):
                each.setVisible(name in (*COUNTS[kind], "sweeps", "seed"))
        self._hint.setText(HINTS[self._fitting])
        self.models.set_fitting(self._fitting)

    def take_responses(self, fields: dict[str, Any], glance: Glance) -> None:
        """`fields` has the file and how to read it."""
        dropped = ("data", "read", "stimuli", *HEADINGS)
        self._base["responses"] = {key: value for key, value in self._responses.items() if key not in dropped} | fields
        self.models.usual = glance.learners
        if self.kind.currentData() == "fit" and not self._lists_stimuli and glance.learners and not self.models.chosen:
            self.models.show_models(glance.learners)
        self._show_responses(glance)

    def _show_responses(self, glance: Glance) -> None:
        responses = self._responses
        data = responses.get("data")
        name = data.name if isinstance(data, Path) else "In the study" if data else "Choose a file…"
        self.file.setText(plain_entry(shortened(name)))
        self._size.setText(glance.size)
        self.columns.setText(", ".join(responses.get("stimuli", ())))
        self.columns.setPlaceholderText(glance.found.get("stimuli") or "the rest, less trial, block and rt")
        for role, choice in self.headings.items():
            known = dict.fromkeys([*filter(None, [responses.get(role)]), *glance.headings])
            usual = f"{glance.found.get(role, 'none')} (by its heading)" if glance.found else "found by its heading"
            choice.offer({"": usual} | {name: name for name in known}, responses.get(role, ""))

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
            box.setValue(usual[name])
        self._show_responses(Glance([]))
        self._show_rows()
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
        if (kind := self.kind.currentData()) == "fit" and "data" not in self._responses:
            raise InputError("Choose the file of responses first.")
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
            "models": {name: table.fields() for name, table in self.models.tables.items()},
            "conditions": self.conditions.fields() if self._lists_stimuli else {},
            "responses": {key: value for key, value in (self._responses | chosen).items() if value and self._fitting},
        }
        return {key: value for key, value in fields.items() if value or value == 0}
