"""Everything that a run starts from."""

import math
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from cogsim.data.table import Table
from cogsim.engine.params import Params
from cogsim.engine.protocol import Algorithm, Inputs, Model
from cogsim.errors import InputError, unknown

MOST_CHAINS = 64


def whole(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= (most or math.inf):
        bounds = f"from {least} to {most}" if most else f"of {least} or more"
        raise InputError(f"{name} must be a whole number {bounds}, not '{value}'.", name)
    return int(value)


@dataclass(frozen=True, eq=False)
class Setup:
    model: Model
    data: Table
    params: Params
    inputs: Inputs = field(default_factory=dict)
    seed: int = 1
    chains: int = 4
    burn: int | None = None  # sweeps that summaries leave out; None for the first half

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole("seed", self.seed))
        object.__setattr__(self, "chains", whole("chains", self.chains, 1, MOST_CHAINS))
        if self.burn is not None:
            object.__setattr__(self, "burn", whole("burn", self.burn))
        for role in self.inputs.keys() - self.model.inputs.keys():
            raise unknown(f"further input to {self.model.name}", role, self.model.inputs)

    def algorithm(self) -> Algorithm[Any]:
        """Raises InputError where the model cannot take these data with these parameters."""
        if not self.data.values.size:
            raise InputError("There are no stimuli yet. Draw some, open a file, or choose an example.")
        return self.model.build(self.data, self.inputs, self.params)
