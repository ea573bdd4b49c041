"""The learners of Mackintosh and of Pearce and Hall, in which each cue has an associability that is learnt.

The equations are in compiled/learners/attention.py. The classes here call that code, and explain what it did.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cogsim import compiled
from cogsim.data.domains.trials.conditioning import Trials, shared_trials
from cogsim.data.table import Table
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.conditioning.associative import AssociativeLearner, starting_from
from cogsim.models.conditioning.experiment import ConditioningExperiment
from cogsim.models.conditioning.params import AttentionParams

MAX_CUES_IN_EQUATION = 4  # a decision writes out the errors of this many cues


class AttentionLearner(AssociativeLearner):
    """A learner whose gain for a cue is the learning rate × the cue's associability × its strength.

    Errors are divided by `outcome_scale` before they change an associability. It is the same for all the groups.
    """

    reported_time_courses = ("weights", "associability")
    method = "The weights and associabilities were updated after each trial."
    parameter_to_lower = "rate"

    def __init__(self, data: Table, params: AttentionParams, outcome_scale: float) -> None:
        super().__init__(data, params, params.initial_weight)
        self.params = params
        self.outcome_scale = outcome_scale

    @property
    def parameters(self) -> dict[str, float]:
        return {
            "rate": self.params.rate,
            "attention_rate": self.params.attention_rate,
            "associability": self.params.associability,
            "initial_weight": self.initial_weight,
            "outcome_scale": self.outcome_scale,
        }

    @property
    def values_in_force(self) -> dict[str, float]:
        return {"outcome_scale": self.outcome_scale} if self.params.outcome_scale == "auto" else {}

    def divergence_error(self, trials: Trials) -> InputError | None:
        if not self.diverges_on(trials):
            return None
        advice = "Lower the rate, or scale the cues so that their strengths are at most 1."
        if self.outcome_scale < range_of_outcomes(trials.y):
            advice = f"Lower the rate, or raise outcome_scale to {range_of_outcomes(trials.y):g}, the outcomes' range."
        return InputError(
            f"rate = {self.params.rate:g} cannot be used: learning would overshoot, and the predictions grow far "
            f"larger than any outcome. {advice}",
            "rate",
        )

    def own_time_courses(self, recorded: np.ndarray) -> Arrays:
        after_each_trial = recorded[:, compiled.learners.attention.ASSOCIABILITIES]
        return {"associability": starting_from(self.params.associability, after_each_trial)}

    def own_latent_values(self) -> Arrays:
        return {"associability": self.time_courses["associability"][:-1]}

    def columns_of_decision(self, row: int) -> Arrays:
        before, after = self.time_courses["associability"][row : row + 2]
        return super().columns_of_decision(row) | {"α": before, "next α": after}

    @property
    def division_by_scale(self) -> str:
        """The end of an equation that divides an error by the outcomes' scale, or "" if that is 1."""
        return "" if self.outcome_scale == 1 else f" ÷ {self.outcome_scale:g}"


class Mackintosh(AttentionLearner):
    """A cue learns from its own error, and gains associability if it predicted better than the other cues together."""

    gain_legend = (
        "The error is the cue's own, and the gain is the rate × its associability α × the cue. α rises if the cue "
        "predicted better than the others together, falls if it did worse, and stays from 0.1 to 1."
    )

    def compiled_learner(self, x: np.ndarray, y: np.ndarray) -> Callable[..., None]:
        return compiled.learners.attention.mackintosh

    def describe_outcome(self, row: int) -> str:
        before, after = self.time_courses["associability"][row : row + 2]
        cues = np.array(self.data.column_names[:-1])
        changes = [
            f"{verb} for {', '.join(cues[changed])}"
            for verb, changed in (("rose", after > before), ("fell", after < before))
            if changed.any()
        ]
        return f"It was {self.y[row]:g}. Associability {', and '.join(changes) or 'did not change'}."

    def equation(self, row: int) -> str:
        y, expected = self.y[row], self.time_courses["predictions"][row]
        own_predictions = self.time_courses["weights"][row] * self.x[row]
        lines = [
            "after = weight + gain × own error",
            f"next α = α + {self.params.attention_rate:g} × (|others' error| − |own|){self.division_by_scale}",
        ]
        for cue in np.flatnonzero(self.x[row])[:MAX_CUES_IN_EQUATION]:
            own_error, error_of_others = y - own_predictions[cue], y - (expected - own_predictions[cue])
            lines.append(f"{self.data.column_names[cue]}:  own error {own_error:.3g}, others' {error_of_others:.3g}")
        return "\n".join(lines)


class PearceHall(AttentionLearner):
    """The cues share one error, and the associability of each is a running mean of the size of that error."""

    gain_legend = (
        "The gain is the rate × the cue's associability α × the cue. α moves towards the size of the error, so it "
        "falls when the outcome is no surprise."
    )

    def compiled_learner(self, x: np.ndarray, y: np.ndarray) -> Callable[..., None]:
        return compiled.learners.attention.pearce_hall

    def equation(self, row: int) -> str:
        rate = self.params.attention_rate
        return f"{super().equation(row)}\nnext α = {1 - rate:g} × α + {rate:g} × |error|{self.division_by_scale}"


def range_of_outcomes(y: np.ndarray) -> float:
    """Return the length of the shortest interval that holds 0 and all the outcomes. Test trials are left out."""
    return float(np.ptp(np.append(y[~np.isnan(y)], 0)))


def attention_experiment(
    data: Table, inputs: Inputs, params: AttentionParams, *, learner: type[AttentionLearner]
) -> ConditioningExperiment[AttentionLearner]:
    """Build an experiment with a learner of this class for each group, and one scale of the outcomes for them all."""
    scale = (
        max(1.0, range_of_outcomes(shared_trials(data).y)) if params.outcome_scale == "auto" else params.outcome_scale
    )
    experiment = ConditioningExperiment(data, inputs, params, learner=partial(learner, outcome_scale=scale))
    if params.outcome_scale == "auto" and scale != 1:
        experiment.notes.append(f"The outcomes span {scale:g}, so errors are divided by that to change associability.")
    return experiment
