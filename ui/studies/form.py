"""The form in which the user declares a study."""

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
from cogsim.session.response_tables import ResponsesOverview
from cogsim.session.study_files import map_tables
from cogsim.studies.declaration import DEFAULT_FOLDS, MAX_LEARNERS, Declaration
from cogsim.studies.study import params_for_model
from cogsim.ui.studies.conditions import ConditionList
from cogsim.ui.studies.fit_options import FitOptions, separated
from cogsim.ui.studies.model_tabs import ModelTabs
from cogsim.ui.studies.parameters import FIT_HINT, VARY_HINT
from cogsim.ui.widgets import STRETCH, DropDown, column, escape_ampersands, label, row, small_button, spin_box, tooltip

QUESTIONS = {
    "simulate": "Does a result hold across parameters and orders?",
    "fit": "Which model fits my participants?",
    "recover": "Could a fit recover the truth?",
    "compare": "Which model predicts the stimuli?",
}
# The numbers that each kind of study asks for, besides the sweeps and the seed.
NUMBERS_BY_KIND = {
    "simulate": ("learners", "block"),
    "fit": ("learners", "starts", "folds", "draws"),
    "recover": ("learners", "participants", "starts", "draws"),
    "compare": ("learners", "folds"),
}
# Each number's limits and tooltip.
NUMBERS = {
    "learners": (
        (1, MAX_LEARNERS),
        "How many to simulate of a model that leaves something to chance. A fit uses their mean.",
    ),
    "block": ((1, 10**6), "Average the measure over this many of its rows, such as trials, at a time."),
    "participants": ((3, 10_000), "How many participants are simulated from each model."),
    "starts": ((1, 100), "How many searches for the best fit, each from another starting point."),
    "folds": ((0, 1000), "How many parts of the data are held out in turn, or 0 for none."),
    "draws": (
        (20, 10**6),
        "How many draws each of four chains keeps from the posterior, and more if they have not mixed.",
    ),
    "sweeps": ((2, 10**7), "How many sweeps a Markov chain makes. The first half is burn-in."),
    "seed": ((1, 999), "Studies with different seeds share no learner."),
}
ORDERS = {"given": "as given", "shuffled": "shuffled for each", "all": "every order"}
RESPONSE_RULES = {
    "": "to suit the responses",
    "matching": "choices: match the probabilities",
    "lapse": "choices: match, with lapses",
    "luce": "choices: probabilities to a power",
    "logistic": "choices: logistic",
    "identity": "numbers: prediction + noise",
    "linear": "numbers: a line + noise",
}
STIMULUS_SOURCES = {"own": "the responses' own rows, trial by trial", "listed": "those listed below"}


class StudyForm(QWidget):
    """A form that can be filled from the fields of a study's file, and that returns such fields.

    Settings from a file that have no control in the form, such as the number of chains, are kept as they are.
    """

    responses_wanted = Signal()
    folder_wanted = Signal()
    columns_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._loaded_fields: dict[
            str, Any
        ] = {}  # the fields that the form was filled from, and any responses chosen since
        self.kind = DropDown("Question", 20)
        self.title = QLineEdit()
        self.measures = DropDown("Measure")
        self.orders, self.rule, self.by, self.source = (DropDown(name) for name in ("Orders", "Rule", "Fit", "Stimuli"))
        self.fit_options = FitOptions()
        self.folder = small_button("Folder…", "A folder with a file for each participant", self.folder_wanted.emit)
        self.columns = small_button(
            "Columns…", "Say what each column is, and which rows to keep", self.columns_wanted.emit
        )
        self.file = small_button("Choose a file…", "A table with a row for each response", self.responses_wanted.emit)
        self.numbers = {name: spin_box(name.capitalize(), limits) for name, (limits, _) in NUMBERS.items()}
        for name, (_, help_text) in NUMBERS.items():
            self.numbers[name].setToolTip(tooltip(help_text))
        self.given = label(role="muted", wrap=True)
        self.conditions = ConditionList()
        self.models = ModelTabs()
        self._hint = label(role="muted", wrap=True)
        self.title.setAccessibleName("Title")
        self.measures.setLineEdit(QLineEdit(placeholderText="the model's usual one"))
        self.measures.setToolTip(
            tooltip("A result or a trace, or one entry: 'predictions: 1010, A'. Join several with semicolons.")
        )
        self._lay_out()
        self.kind.offer(QUESTIONS, "")
        self.kind.currentIndexChanged.connect(self._show_relevant_controls)
        self.source.currentIndexChanged.connect(self._show_relevant_controls)
        self.fit_options.method.currentIndexChanged.connect(self._show_relevant_controls)

    def _lay_out(self) -> None:
        self._form = QFormLayout()
        self._responses_row = QWidget()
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
            self.fit_options.method_row,
            self.by,
            self.rule,
            self.fit_options.rule_values,
            self.fit_options.check_by,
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
        """Whether the chosen kind of study fits parameters, rather than varying them."""
        return self.kind.currentData() in ("fit", "recover")

    @property
    def responses(self) -> dict[str, Any]:
        """A copy of the study's 'responses' fields, which name the file of responses and say how to read it."""
        return dict(self._loaded_fields.get("responses", {}))

    @property
    def _has_responses(self) -> bool:
        """Whether the study uses a file of people's responses: a fit always does, and a recovery study does if given
        one.
        """
        return self.kind.currentData() == "fit" or (self._fitting and "data" in self.responses)

    @property
    def _lists_stimuli(self) -> bool:
        """Whether the stimuli come from the list of conditions, rather than from the rows of the responses."""
        return not self._has_responses or self.source.currentData() == "listed"

    def _show_relevant_controls(self) -> None:
        """Show only the controls that apply to the chosen kind of study."""
        kind = self.kind.currentData()
        has_responses = self._has_responses
        shown: dict[QWidget, bool] = dict.fromkeys((self._responses_row, self.source, self.by), has_responses)
        shown[self.given] = has_responses and bool(self.given.text())
        options = self.fit_options
        shown |= dict.fromkeys((self.rule, options.method_row, options.rule_values), self._fitting)
        shown[self.by] = has_responses and not options.is_hierarchical
        shown[options.check_by] = kind == "fit"
        options.spread.setVisible(options.is_hierarchical)
        shown[self.measures] = shown[self.orders] = kind != "compare" and self._lists_stimuli
        for widget, visible in shown.items():
            self._form.setRowVisible(widget, visible)
        self.conditions.setVisible(self._lists_stimuli)
        has_priors = self._fitting and options.samples_posteriors
        asked_for = {*NUMBERS_BY_KIND[kind], "sweeps", "seed"} - {"folds" if has_priors else "draws"}
        for name, box in self.numbers.items():
            for each in (box, self._labels[name]):
                each.setVisible(name in asked_for)
        self._hint.setText(FIT_HINT if self._fitting else VARY_HINT)
        self.models.set_fitting(self._fitting, has_priors)

    def task(self) -> Task | None:
        """Return the task that the responses should be read for, such as 'categories', or None if it is not yet known.

        It is 'items' if the stimuli are listed apart from the responses. Otherwise it follows from the models, once the
        user has chosen them.
        """
        if self._lists_stimuli and self._has_responses:
            return "items"
        learners = [table.declared for table in self.models.tables.values()]
        return task_of(learners, own_trials=True) if self.models.chosen else None

    def take_responses(self, fields: dict[str, Any], glance: ResponsesOverview, lists_stimuli: bool) -> None:
        """Use a newly read table of responses. In a fit, list the models that suit it, unless the user has chosen one.

        `fields` holds the file and how to read it, including all that was said about its columns. `glance` holds a
        summary of the responses and the models that suit them. `lists_stimuli` is whether the stimuli come from the
        list of conditions.
        """
        dropped = ("data", "read", "stimuli", *NAMED_ROLES)
        self._loaded_fields["responses"] = {
            key: value for key, value in self.responses.items() if key not in dropped
        } | fields
        self.models.suggested_fields = glance.learners
        self.fit_options.offer_columns(glance.split_headings)
        self.source.setCurrentIndex(self.source.findData("listed" if lists_stimuli else "own"))
        present = {table.declared.name for table in self.models.tables.values()}
        is_suited = self.models.chosen and bool(present & glance.learners.keys())
        if self.kind.currentData() == "fit" and glance.learners and not is_suited:
            self.models.show_models(glance.learners)
        self._show_responses(glance)

    def _show_responses(self, glance: ResponsesOverview) -> None:
        """Show the name of the file of responses, and a summary of what it holds."""
        data = self.responses.get("data")
        if isinstance(data, Path):
            name = data.name
        elif data:
            name = "In the study"
        else:
            name = "Choose a file…"
        self.file.setText(escape_ampersands(shortened(name, 22)))
        self.columns.setEnabled(bool(data))
        self.given.setText(glance.summary)
        self._show_relevant_controls()

    def offer_measures(self, names: list[str]) -> None:
        """List these names as the model outputs that the study can record, keeping any text typed in the box."""
        text = self.measures.currentText()
        self.measures.offer({name: name for name in names}, "")
        self.measures.setEditText(text)

    def show_fields(self, fields: Mapping[str, Any], folder: Path) -> None:
        """Fill the form from the fields of a study's file, whose paths are relative to `folder`."""
        declared = validated(Declaration, fields, "the study")
        given = declared.model_dump(exclude_defaults=True)
        with_defaults = declared.model_dump()
        for declared_model in declared.models.values():
            models.find(declared_model.model)
        self._loaded_fields = map_tables(
            given, lambda file: (folder / file).absolute() if isinstance(file, str) else file
        )
        self.kind.offer(QUESTIONS, declared.kind)
        self.title.setText(declared.title)
        self.orders.offer(ORDERS, declared.orders)
        self.rule.offer(RESPONSE_RULES, declared.responses.rule or "")
        self.by.offer({"participant": "each participant", "group": "the group as one"}, declared.responses.by)
        self.fit_options.show_declared(declared)
        self.source.offer(STIMULUS_SOURCES, "listed" if declared.conditions and declared.responses.data else "own")
        self.measures.setEditText(declared.responses.measure if self._fitting else "; ".join(declared.measures))
        for name, box in self.numbers.items():
            box.setValue(DEFAULT_FOLDS if with_defaults[name] is None else with_defaults[name])
        self._show_responses(ResponsesOverview())
        self.conditions.show_conditions(self._loaded_fields.get("conditions", {}))
        self.models.suggested_fields = {}
        self.models.show_models(
            {
                name: learner | {"vary": params_for_model(learner["model"], declared.vary) | learner["vary"]}
                for name, learner in with_defaults["models"].items()
            }
        )

    def fields(self) -> dict[str, Any]:
        """Return the study as the fields of a study's file, with each file as a `Path` and empty fields left out.

        Raises `InputError` if the form is incomplete.
        """
        if not self.models.count():
            raise InputError("Add a model first.")
        kind = self.kind.currentData()
        if kind == "fit" and "data" not in self.responses:
            raise InputError("Choose the file of responses first.")
        measures = separated(self.measures.currentText())
        kept = {}
        if "chains" in self._loaded_fields:
            kept["chains"] = self._loaded_fields["chains"]
        if kind == "fit":
            of_fit = ["name_participants", "selection_prior"] if self.models.count() > 1 else ["name_participants"]
            kept |= {key: self._loaded_fields[key] for key in of_fit if self._loaded_fields.get(key)}
        numbers = {name: box.value() for name, box in self.numbers.items() if not box.isHidden()}
        if numbers.get("folds") == DEFAULT_FOLDS:  # left unstated, so that a fit of a single model holds nothing out
            del numbers["folds"]
        fields: dict[str, Any] = {
            "title": self.title.text(),
            "kind": kind,
            **(self.fit_options.study_fields() if self._fitting else {}),
            **kept,
            **numbers,
            "orders": self.orders.currentData() if not self.orders.isHidden() else "",
            "measures": measures if kind == "simulate" else [],
            "models": {name: table.fields() for name, table in self.models.tables.items()},
            "conditions": self.conditions.fields() if self._lists_stimuli else {},
            "responses": self._response_fields(measures) if self._fitting else {},
        }
        return {key: value for key, value in fields.items() if value or value == 0}

    def _response_fields(self, measures: list[str]) -> dict[str, Any]:
        """Return the 'responses' section of the file for a fit or a recovery study: as loaded, but updated from the
        form.
        """
        responses = self.responses
        if self.kind.currentData() != "recover":
            responses.pop("rule_params", None)
        responses["rule"] = self.rule.currentData()
        responses["by"] = self.by.currentData() if not self.by.isHidden() else ""
        responses |= self.fit_options.response_fields(has_check=self.kind.currentData() == "fit")
        if self._lists_stimuli:
            responses["measure"] = measures[0] if measures else ""
        return {key: value for key, value in responses.items() if value}
