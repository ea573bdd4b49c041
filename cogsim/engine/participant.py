"""A participant whose trials a run repeats: their responses, and the models that were fitted to them, as plain data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import unknown_name_error


@dataclass(frozen=True, eq=False)
class ModelFit:
    """One model as it was fitted to a participant, with all that is needed to turn its predictions into responses."""

    name: str  # the study's name for the model
    model: str  # cogsim's name for it
    params: Mapping[str, Any]  # all the model's parameters, whether fitted or held
    rule: str  # the name of the response rule
    rule_params: Mapping[str, float]
    options: Sequence[str]  # the columns of the model's prediction, such as the categories
    level: int  # the index of the option that a rating is of, or whose share of the choices is shown first
    # For choices, each response's text, with the column of the rule's probabilities that is its own. Ratings have none.
    codes: Sequence[tuple[str, int]]
    # What the fit predicted for each response that was given, if the run's own trial-by-trial predictions are not
    # those. That is so of responses after training, and of predictions that were averaged over orders of the trials.
    predictions: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Participant:
    """One participant's responses in one condition, and every model of a study at the values that were fitted to them.

    `responses` has a column with the role "response", and may have an "item" and a "condition". It never has the
    participant's name, and is as private as the table that it was taken from.
    """

    label: str  # what figures call them, such as "Participant 3". It has their name only if the study allows that
    responses: Table
    fits: Sequence[ModelFit]
    own_fit: str  # the name of the fit that the run is of
    # What a saved figure has in place of the table of everyone's responses, by which that can be found again.
    taken_from: Mapping[str, Any]
    stimuli_digest: str = ""  # of the stimuli that they responded to; `Setup.with_participant` sets it

    def fit_named(self, name: str) -> ModelFit:
        by_name = {fit.name: fit for fit in self.fits}
        if name not in by_name:
            raise unknown_name_error("fitted model", name, by_name)
        return by_name[name]

    def to_json(self, write_table: Callable[[Table], dict[str, Any]]) -> dict[str, Any]:
        return {
            "label": self.label,
            "responses": write_table(self.responses),
            "fits": [dict(vars(fit)) for fit in self.fits],
            "own_fit": self.own_fit,
            "taken_from": self.taken_from,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], read_table: Callable[[dict[str, Any]], Table]) -> Self:
        """Return the participant that the JSON describes. Raises an error, such as ValueError, if it is damaged."""
        fits = [ModelFit(**each) for each in saved["fits"]]
        fits = [replace(fit, codes=[(str(text), int(code)) for text, code in fit.codes]) for fit in fits]
        responses = read_table(saved["responses"])
        if len(responses.columns_with("response")) != 1 or saved["own_fit"] not in [fit.name for fit in fits]:
            raise ValueError("there is a fault in its participant")
        return cls(str(saved["label"]), responses, fits, saved["own_fit"], dict(saved["taken_from"]))
