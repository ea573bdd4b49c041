"""Models of people's function learning work on a display, with the ends of each axis at 0 and 1."""

from typing import Annotated, Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.errors import InputError
from cogsim.figures import padded
from cogsim.models.base.one_pass import State
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.functions.points import FromPoints, TrainFrom, TrainTo

ENDS = (("x_low", "x_high"), ("y_low", "y_high"))
CANVAS = {"x_low": 0, "x_high": 10, "y_low": 0, "y_high": 10}


def end(label: str) -> Control:
    return Control(label, f"The {label} on the display. 'auto' is a fifth of the data's range beyond them.")


class DisplayParams(Params):
    blocks: Blocks = 1
    shuffle: Shuffle = 0
    train_from: TrainFrom = "auto"
    train_to: TrainTo = "auto"
    x_low: Annotated[float | Auto, end("lowest x")] = "auto"
    x_high: Annotated[float | Auto, end("highest x")] = "auto"
    y_low: Annotated[float | Auto, end("lowest y")] = "auto"
    y_high: Annotated[float | Auto, end("highest y")] = "auto"


class OnDisplay(FromPoints[State]):
    unit = "trial"

    def __init__(self, data: Table, inputs: Inputs, params: DisplayParams) -> None:
        super().__init__(data, inputs, params)
        self.ends: dict[str, float] = {}
        for names, values in zip(ENDS, (data.values[:, self.inputs[0]], self.y), strict=True):
            for name, automatic in zip(names, padded(values, 0.2), strict=True):
                self.ends[name] = automatic if getattr(params, name) == "auto" else getattr(params, name)
            low, high = (self.ends[name] for name in names)
            if not 0 < high - low < np.inf:
                raise InputError(f"{names[0]} ({low:g}) must be below {names[1]} ({high:g}).", names[0])
        across, up = ((self.ends[low], self.ends[high]) for low, high in ENDS)
        self.spans = padded(np.array(across), 0.02), padded(np.array(up), 0.04)  # so that a point at an end is whole
        self.width, self.height = across[1] - across[0], up[1] - up[0]
        self.unit_x, self.unit_y = self.across(self.x), (self.y - up[0]) / self.height
        if off := int(((np.abs(self.unit_x[:, 0] - 0.5) > 0.5) | (np.abs(self.unit_y - 0.5) > 0.5)).sum()):
            self.notes.append(f"{off:,} of the trials fall outside the display. Set x_low, x_high, y_low and y_high.")

    def across(self, points: np.ndarray) -> np.ndarray:
        return (points - self.ends["x_low"]) / self.width

    def as_y(self, shares: Any) -> Any:
        return self.ends["y_low"] + self.height * shares

    def resolved(self, state: State) -> dict[str, Any]:
        return {name: value for name, value in self.ends.items() if getattr(self.params, name) == "auto"}
