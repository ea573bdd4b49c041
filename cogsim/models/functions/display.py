"""The display on which people see x and y in a function-learning experiment.

The models of people's learning rescale the display to the unit square, so that each axis runs from 0 to 1.
"""

from typing import Annotated, Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.errors import InputError
from cogsim.figures import padded_limits
from cogsim.models.base.one_pass import State
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.functions.training_points import FunctionLearningAlgorithm, TrainFrom, TrainTo

LIMIT_NAMES = (("x_low", "x_high"), ("y_low", "y_high"))
CANVAS_LIMITS = {"x_low": 0, "x_high": 10, "y_low": 0, "y_high": 10}  # the display when stimuli are drawn by hand


def limit_control(label: str) -> Control:
    """Return the label and help text of a parameter that sets one end of an axis on the participant's display.

    `label` names that end, such as "lowest x".
    """
    return Control(label, f"The {label} on the display. 'auto' is a fifth of the data's range beyond them.")


class DisplayParams(Params):
    """The design of a function-learning experiment: the order of trials, training range and display limits."""

    blocks: Blocks = 1
    shuffle: Shuffle = 0
    train_from: TrainFrom = "auto"
    train_to: TrainTo = "auto"
    x_low: Annotated[float | Auto, limit_control("lowest x")] = "auto"
    x_high: Annotated[float | Auto, limit_control("highest x")] = "auto"
    y_low: Annotated[float | Auto, limit_control("lowest y")] = "auto"
    y_high: Annotated[float | Auto, limit_control("highest y")] = "auto"


class DisplayLearner(FunctionLearningAlgorithm[State]):
    """The base of the learners that rescale x and y, so that each axis of the participant's display runs from 0 to 1.

    `unit_x` and `unit_y` hold the rescaled training points. `width` and `height` are the display's size in the data's
    units.
    """

    unit = "trial"

    def __init__(self, data: Table, inputs: Inputs, params: DisplayParams) -> None:
        super().__init__(data, inputs, params)
        self.limits: dict[str, float] = {}
        for names, values in zip(LIMIT_NAMES, (data.values[:, self.input_columns[0]], self.y), strict=True):
            for name, automatic in zip(names, padded_limits(values, 0.2), strict=True):
                self.limits[name] = automatic if getattr(params, name) == "auto" else getattr(params, name)
            low, high = (self.limits[name] for name in names)
            if not 0 < high - low < np.inf:
                raise InputError(f"{names[0]} ({low:g}) must be below {names[1]} ({high:g}).", names[0])
        x_limits, y_limits = ((self.limits[low], self.limits[high]) for low, high in LIMIT_NAMES)
        # The plotted axes are a little wider than the display, so that a point at its edge is not cut off.
        self.axis_limits = padded_limits(np.array(x_limits), 0.02), padded_limits(np.array(y_limits), 0.04)
        self.width = x_limits[1] - x_limits[0]
        self.height = y_limits[1] - y_limits[0]
        self.unit_x = self.to_unit_x(self.x)
        self.unit_y = (self.y - y_limits[0]) / self.height
        is_outside = (np.abs(self.unit_x[:, 0] - 0.5) > 0.5) | (np.abs(self.unit_y - 0.5) > 0.5)
        if count := int(is_outside.sum()):
            self.notes.append(f"{count:,} of the trials fall outside the display. Set x_low, x_high, y_low and y_high.")

    def to_unit_x(self, points: np.ndarray) -> np.ndarray:
        """Convert x from the data's units to the unit square, on which the display runs from 0 to 1."""
        return (points - self.limits["x_low"]) / self.width

    def from_unit_y(self, unit_y: Any) -> Any:
        """Convert y, or an array of y, to the data's units from a scale of 0 (the display's bottom) to 1 (its top)."""
        return self.limits["y_low"] + self.height * unit_y

    def resolved_params(self, state: State) -> dict[str, Any]:
        return {name: value for name, value in self.limits.items() if getattr(self.params, name) == "auto"}
