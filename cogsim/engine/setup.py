"""Everything that a run starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from cogsim.analysis.blas import on_one_thread
from cogsim.data.origin import Origin
from cogsim.data.table import Table
from cogsim.engine.params import Params
from cogsim.engine.protocol import Algorithm, Inputs, Model, Stimuli, View
from cogsim.errors import InputError, unknown

MOST_CHAINS = 64


def whole(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or int(value) < least
        or (most is not None and int(value) > most)
    ):
        bounds = f"from {least} to {most}" if most is not None else f"of {least} or more"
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
        object.__setattr__(self, "data", self.model.stimuli_in(self.data))
        object.__setattr__(self, "seed", whole("seed", self.seed))
        object.__setattr__(self, "chains", whole("chains", self.chains, 1, MOST_CHAINS))
        if self.burn is not None:
            object.__setattr__(self, "burn", whole("burn", self.burn))
        for role in set(map(self.model.role_of, self.inputs)) - self.model.inputs.keys():
            raise unknown(f"further input to {self.model.name}", role, self.model.inputs)

    def __getstate__(self) -> dict[str, Any]:
        """For a study's workers. Views do not pickle."""
        return {name: value for name, value in vars(self).items() if name != "views"}

    def changed(self, changes: Mapping[str, Any]) -> "Setup":
        return replace(self, params=self.params.changed(changes))

    @property
    def tables(self) -> list[Table]:
        return [self.data, *self.inputs.values()]

    @property
    def files(self) -> list[Path]:
        """Those that its tables were read from."""
        return [file for table in self.tables for file in table.origin.files]

    def with_origin(self, origin: Origin) -> "Setup":
        inputs = {role: replace(table, origin=origin) for role, table in self.inputs.items()}
        return replace(self, data=replace(self.data, origin=origin), inputs=inputs)

    def in_force(self) -> dict[str, Any]:
        """The parameters that have an effect, on the stimuli or on further ones of their kind."""
        further = (table for key, table in self.inputs.items() if self.model.role_of(key) in self.model.repeatable)
        tables, specs = [self.data, *further], self.params.specs()
        return {name: v for name, v in self.params if any(specs[name].control.when(self.params, t) for t in tables)}

    @cached_property
    def kind(self) -> Stimuli:
        return self.model.kind_of(self.data)

    @cached_property
    def views(self) -> list[View]:
        """Those of the model that apply."""
        return [view for view in self.model.views if view.needs is None or view.needs.met_by(self)]

    def view(self, name: str) -> View:
        views = {view.name: view for view in self.model.views}
        if name not in views:
            raise unknown(f"view of {self.model.name}", name, views)
        if (needs := views[name].needs) and not needs.met_by(self):
            raise InputError(f"The view '{name}' needs {needs.what}.")
        return views[name]

    @on_one_thread()
    def algorithm(self) -> Algorithm[Any]:
        """Raises InputError where the model cannot take these data with these parameters."""
        if self.model.stimuli == "none":
            if self.data.values.size:
                raise InputError(f"{self.model.name} takes no stimuli: it draws from a prior.")
        elif not self.data.values.size:
            raise InputError("There are no stimuli yet. Put some in, open a file, or choose an example.")
        elif self.data.reading.get("lines") and not self.model.takes_text:
            raise InputError(
                f"{self.data.source} was read as running text, which {self.model.name} does not take. "
                "If it is a table, read it with lines=false."
            )
        return self.model.build(self.data, self.inputs, self.params)
