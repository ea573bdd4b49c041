"""The set-up of a run: its model, data, parameters, seed and number of chains."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any

from cogsim.analysis.blas import on_one_thread
from cogsim.data.matching import is_same_table
from cogsim.data.origin import Origin
from cogsim.data.table import Table
from cogsim.engine.params import Params
from cogsim.engine.participant import Participant
from cogsim.engine.participant_view import view_of
from cogsim.engine.protocol import Algorithm, Inputs, Model, ModelView, Stimuli
from cogsim.errors import InputError, unknown_name_error

MAX_CHAINS = 64


def checked_integer(name: str, value: Any, minimum: int = 0, maximum: int | None = None) -> int:
    """Return the value as an int. Raises InputError, calling it `name`, unless it is a whole number within bounds."""
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or int(value) < minimum or (maximum is not None and int(value) > maximum):
        bounds = f"from {minimum} to {maximum}" if maximum is not None else f"of {minimum} or more"
        raise InputError(f"{name} must be a whole number {bounds}, not '{value}'.", name)
    return int(value)


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything that a run starts from: a model, its stimuli, parameters, seed and any other input tables."""

    model: Model
    data: Table
    params: Params
    inputs: Inputs = field(default_factory=dict)
    seed: int = 1
    chains: int = 4
    burn: int | None = None  # how many sweeps summaries leave out; None for the first half
    # Earlier stimuli, if what was estimated from them is being kept through an edit, as it is while a point is dragged.
    estimated_from: Table | None = None
    # Whose trials these are, if the run is one of a fit's. It is dropped if the stimuli become any others.
    participant: Participant | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", self.model.stimuli_in(self.data))
        if self.participant and self.participant.stimuli_digest != self.data.digest:
            object.__setattr__(self, "participant", None)
        object.__setattr__(self, "seed", checked_integer("seed", self.seed))
        object.__setattr__(self, "chains", checked_integer("chains", self.chains, 1, MAX_CHAINS))
        if self.burn is not None:
            object.__setattr__(self, "burn", checked_integer("burn", self.burn))
        if unknown_roles := set(map(self.model.role_of, self.inputs)) - self.model.inputs.keys():
            raise unknown_name_error(f"further input to {self.model.name}", unknown_roles.pop(), self.model.inputs)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the cached list of the model's figures, which cannot be pickled, when the set-up is sent to a worker."""
        return {name: value for name, value in vars(self).items() if name != "views"}

    def changed(self, changes: Mapping[str, Any]) -> "Setup":
        """Return a copy with these parameters changed."""
        return replace(self, params=self.params.changed(changes))

    def with_participant(self, participant: Participant | None) -> "Setup":
        """Return a copy that has the responses which this participant gave to its stimuli."""
        return replace(self, participant=participant and replace(participant, stimuli_digest=self.data.digest))

    @property
    def tables(self) -> list[Table]:
        """The table of stimuli, followed by any other input tables, such as test items, and any responses."""
        return [self.data, *self.inputs.values(), *([self.participant.responses] if self.participant else [])]

    @property
    def files(self) -> list[Path]:
        """The files that the stimuli and any other input tables were read from."""
        return [file for table in self.tables for file in table.origin.files]

    def with_origin(self, origin: Origin) -> "Setup":
        """Return a copy whose tables are all recorded as coming from `origin`, such as a file or a bundled example.

        The origin decides whether a table is private, and so is by default withheld from saved figures.
        """
        inputs = {role: replace(table, origin=origin) for role, table in self.inputs.items()}
        return replace(self, data=replace(self.data, origin=origin), inputs=inputs)

    def params_of_other_algorithms(self) -> dict[str, list[str]]:
        """Return the parameters that only other algorithms use, each with the names of those algorithms."""
        spec, in_effect = self.params.spec_for("chooses algorithm"), self.params_in_effect()
        found: dict[str, list[str]] = {}
        if spec is None:
            return found
        for algorithm in spec.words:
            other = replace(self, params=self.params.model_copy(update={spec.name: algorithm}))
            for name in other.params_in_effect().keys() - in_effect.keys():
                found.setdefault(name, []).append(algorithm)
        return found

    def params_in_effect(self) -> dict[str, Any]:
        """Return the parameters that have an effect, given the stimuli and any tables of further modalities."""
        further = [table for key, table in self.inputs.items() if self.model.role_of(key) in self.model.repeatable]
        specs = self.params.specs()
        return {
            name: value
            for name, value in self.params
            if any(specs[name].control.when(self.params, table) for table in (self.data, *further))
        }

    def has_same_posterior_as(self, other: "Setup") -> bool:
        """Return whether the model, its stimuli and the parameters that the draws depend on are the same in both."""
        if self.model is not other.model or self.inputs.keys() != other.inputs.keys():
            return False
        specs = self.params.specs()
        if any(specs[name].control.sampled_under for name in self.params.differences(other.params)):
            return False
        if (self.estimated_from is None) != (other.estimated_from is None):
            return False
        pairs = [(self.data, other.data), *((table, other.inputs[role]) for role, table in self.inputs.items())]
        return all(is_same_table(ours, theirs) for ours, theirs in pairs)

    @cached_property
    def kind(self) -> Stimuli:
        """The kind of stimuli that `data` holds, such as "points", "trials" or "documents"."""
        return self.model.kind_of(self.data)

    @property
    def all_views(self) -> list[ModelView]:
        """The model's figures, and that of any participant's responses, whether or not they suit this set-up."""
        return [*self.model.views, *([view_of(self.participant, self.params)] if self.participant else [])]

    @cached_property
    def views(self) -> list[ModelView]:
        """The model's figures that can be drawn with this set-up. Some need test rows, for example."""
        return [view for view in self.all_views if view.needs is None or view.needs.met_by(self)]

    def view(self, name: str) -> ModelView:
        """Return the model's figure with this name. Raises InputError if there is none that suits this set-up."""
        views = {view.name: view for view in self.all_views}
        if name not in views:
            raise unknown_name_error(f"view of {self.model.name}", name, views)
        if (needs := views[name].needs) and not needs.met_by(self):
            raise InputError(f"The view '{name}' needs {needs.what}.")
        return views[name]

    @on_one_thread()
    def algorithm(self) -> Algorithm[Any]:
        """Build the model's algorithm. Raises InputError if the model cannot take these data with these parameters."""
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
        if self.estimated_from is not None and self.estimated_from.column_names == self.data.column_names:
            with suppress(InputError):  # the earlier stimuli need not fit the present inputs
                earlier = built_once(self.model, self.estimated_from, tuple(self.inputs.items()), self.params)
                if kept := earlier.with_same_estimates(self.data, self.inputs):
                    return kept
        return self.model.build(self.data, self.inputs, self.params)


@lru_cache(maxsize=16)  # each movement of a drag asks for it, and so does each other run on the board
def built_once(model: Model, data: Table, inputs: tuple[tuple[str, Table], ...], params: Params) -> Algorithm[Any]:
    return model.build(data, dict(inputs), params)
