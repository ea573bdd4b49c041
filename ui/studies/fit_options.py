"""The controls of a study's form that say how parameters are estimated, and how a fit is checked."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from cogsim.engine.params import as_text
from cogsim.errors import InputError
from cogsim.studies.declaration import Declaration
from cogsim.ui.widgets import DropDown, row, tooltip

METHODS = {"ml": "maximum likelihood", "bayes": "Bayesian, each alone", "hierarchical": "hierarchical Bayesian"}
METHOD_HELP = (
    "Every method gives 95% intervals. 'Bayesian' gives each participant's posterior. 'Hierarchical' also learns how "
    "the parameters vary over the group, and draws each participant towards it."
)
SPREAD_HELP = (
    "The scale of the half-normal prior on how much participants differ. At 1, they may differ about as widely as "
    "each parameter's prior does."
)
RULE_VALUES_HELP = (
    "Hold a parameter of the response rule, as in 'slope = 100', or under a Bayesian method give it a prior, as in "
    "'lapse ~ beta(1, 9)'. Join several with semicolons."
)
CHECK_HELP = "Also draw the predictive check for each value of a column of yours. Join several with semicolons."
RULE_VALUE_PATTERN = re.compile(r"\s*(\w+)\s*([=~])\s*(\S.*?)\s*")


def separated(text: str) -> list[str]:
    """Return the parts of a text that semicolons separate, without any that are empty."""
    return [part.strip() for part in text.split(";") if part.strip()]


class FitOptions:
    """The method of a fit, what is held or assumed of its response rule, and the columns that split its check."""

    def __init__(self) -> None:
        self.method = DropDown("Method")
        self.method.setToolTip(tooltip(METHOD_HELP))
        self.spread = QDoubleSpinBox(prefix="spread ", minimum=0.01, maximum=100, singleStep=0.25)
        self.spread.setAccessibleName("Group's spread")
        self.spread.setToolTip(tooltip(SPREAD_HELP))
        self.method_row = QWidget()
        self.method_row.setAccessibleName("Method")
        layout = row(self.method, self.spread)
        layout.setStretch(0, 1)
        self.method_row.setLayout(layout)
        self.rule_values = QLineEdit(placeholderText="all fitted; or hold one: lapse = 0.02, say, or slope = 1")
        self.rule_values.setAccessibleName("Its values")
        self.rule_values.setToolTip(tooltip(RULE_VALUES_HELP))
        self.check_by = DropDown("Check by")
        self.check_by.setLineEdit(QLineEdit(placeholderText="a column, such as a cue or phase"))
        self.check_by.setToolTip(tooltip(CHECK_HELP))
        self.method.offer(METHODS, "")

    @property
    def samples_posteriors(self) -> bool:
        return bool(self.method.currentData() != "ml")

    @property
    def is_hierarchical(self) -> bool:
        return bool(self.method.currentData() == "hierarchical")

    def show_declared(self, declared: Declaration) -> None:
        """Set the controls as a study declares them."""
        responses = declared.responses
        self.method.offer(METHODS, declared.method)
        self.spread.setValue(declared.group_spread)
        held = [f"{name} = {as_text(value, 15)}" for name, value in responses.hold.items()]
        self.rule_values.setText("; ".join([*held, *(f"{name} ~ {text}" for name, text in responses.priors.items())]))
        self._offer_columns(responses.check_by, responses.check_by)

    def offer_columns(self, headings: Sequence[str]) -> None:
        """List the columns of new responses that could split the check, and drop any chosen that they lack."""
        self._offer_columns(headings, [each for each in self._chosen_columns() if each in headings])

    def _offer_columns(self, headings: Sequence[str], chosen: Sequence[str]) -> None:
        self.check_by.offer({heading: heading for heading in headings}, "")
        self.check_by.setEditText("; ".join(chosen))

    def _chosen_columns(self) -> list[str]:
        """Return the headings in the box. Commas separate them too, except in a heading from the list that has one."""
        parts = separated(self.check_by.currentText())
        return [
            name
            for part in parts
            for name in ([part] if self.check_by.findData(part) >= 0 else separated(part.replace(",", ";")))
        ]

    def study_fields(self) -> dict[str, Any]:
        """Return the keys that these controls give at the top of a study's file."""
        if self.is_hierarchical:
            return {"method": "hierarchical", "group_spread": self.spread.value()}
        return {"method": "bayes"} if self.samples_posteriors else {}

    def response_fields(self, has_check: bool) -> Mapping[str, Any]:
        """Return the keys that these controls give under [responses]. Raises InputError if a value cannot be read."""
        held, priors = {}, {}
        for part in separated(self.rule_values.text()):
            match = RULE_VALUE_PATTERN.fullmatch(part)
            if match and match[2] == "~":
                priors[match[1]] = match[3]
                continue
            try:
                value = float(match[3]) if match else math.nan
            except ValueError:
                value = math.nan
            if not match or not math.isfinite(value):
                raise InputError(f"Write the rule's values like 'slope = 100; noise ~ lognormal(2, 1)', not '{part}'.")
            held[match[1]] = value
        return {"hold": held, "priors": priors, "check_by": self._chosen_columns() if has_check else []}
