"""The keys of a study's file, with their types and defaults. docs/studies.md describes each one."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from cogsim.data.io.formats.inline_tables import InlineSchema
from cogsim.engine.setup import MAX_CHAINS
from cogsim.fitting.learners import MAX_LEARNERS
from cogsim.fitting.settings import DeclaredBounds, FitSettings, Method, Responses

DEFAULT_FOLDS = 5


class ParameterGrid(InlineSchema):
    """Evenly spaced values for a varied parameter, written `{ from, to, steps, log }` in a study's file."""

    first: FiniteFloat = Field(alias="from")
    to: FiniteFloat
    steps: Annotated[int, Field(ge=2, le=1000)]
    log: bool = False

    @model_validator(mode="after")
    def _positive(self) -> "ParameterGrid":
        if self.log and min(self.first, self.to) <= 0:
            raise ValueError("with log, both ends must be above 0")
        return self

    def values(self, whole: bool = False) -> list[float]:
        """Return the grid's distinct values, rounded to integers if `whole` and otherwise to 12 significant digits."""
        spaced = (np.geomspace if self.log else np.linspace)(self.first, self.to, self.steps)
        return list(dict.fromkeys(round(value) if whole else float(f"{value:.12g}") for value in spaced.tolist()))


# For each varied parameter, either a list of its values or the fields of a ParameterGrid.
Varied = dict[str, Annotated[list[Any], Field(min_length=1)] | dict[str, Any]]


class Condition(InlineSchema):
    """One of a study's sets of stimuli, given as data, an example or typed text, with any parameters of its own."""

    data: Any = None  # a file, or a table written out; from Python, whatever `cogsim.start` takes
    read: dict[str, Any] = {}  # the options for reading `data`
    example: str = ""
    text: str = ""  # as typed in the model's editor
    inputs: dict[str, Any] = {}
    params: dict[str, Any] = {}


class Learner(InlineSchema):
    """One of a study's models: its name, its fixed parameters, its varied ones, and the bounds of those to fit."""

    model: str
    params: dict[str, Any] = {}
    vary: Varied = {}
    fit: dict[str, DeclaredBounds] = {}
    priors: dict[str, str] = {}  # of parameters that are fitted, for the Bayesian methods


class Declaration(InlineSchema):
    """Everything that a study's file says. The tables that it names have not yet been read."""

    title: str = "A study"
    kind: Literal["simulate", "fit", "recover", "compare"] = "simulate"
    seed: Annotated[int, Field(ge=1, le=999)] = 1
    learners: Annotated[int, Field(ge=1, le=MAX_LEARNERS)] = 20
    orders: Literal["given", "shuffled", "all"] = "given"
    sweeps: Annotated[int, Field(ge=2)] = 400
    chains: Annotated[int, Field(ge=1, le=MAX_CHAINS)] = 1
    measures: list[str] = []
    block: Annotated[int, Field(ge=1)] = 1
    vary: Varied = {}
    method: Method = "ml"
    draws: Annotated[int, Field(ge=20, le=10**6)] = 1000
    group_spread: Annotated[FiniteFloat, Field(gt=0, le=100)] = 1.0
    selection_prior: Annotated[FiniteFloat, Field(ge=0.001, le=1000)] = 1.0
    starts: Annotated[int, Field(ge=1, le=100)] = 3
    folds: Annotated[int, Field(ge=0, le=1000)] | None = None
    participants: Annotated[int, Field(ge=3, le=10_000)] = 30
    name_participants: bool = False  # whether a fit's figures show participants' names, rather than numbers
    models: Annotated[dict[str, Learner], Field(min_length=1)]
    conditions: dict[str, Condition] = {}
    responses: Responses = Responses.model_construct()

    @property
    def folds_in_force(self) -> int:
        """The number of cross-validation folds. By default, a fit has them only to compare by maximum likelihood."""
        if self.folds is not None:
            return self.folds
        compares_maxima = self.kind == "fit" and self.method == "ml" and len(self.models) > 1
        return DEFAULT_FOLDS if compares_maxima or self.kind == "compare" else 0

    @property
    def fit_settings(self) -> FitSettings:
        """The settings in the study's file that govern how a model is fitted to responses."""
        return FitSettings(
            responses=self.responses,
            learners=self.learners,
            orders=self.orders,
            sweeps=self.sweeps,
            seed=self.seed,
            starts=self.starts,
            condition_count=len(self.conditions),
            folds=self.folds_in_force,
            method=self.method,
            draws=self.draws,
            group_spread=self.group_spread,
        )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, fields: Any) -> Any:
        """Move the keys of a single model or condition, which may stand at the top of the file, into their sections."""
        if not isinstance(fields, Mapping):
            return fields
        fields = dict(fields)
        if "models" not in fields and "model" in fields:
            lone = {key: fields.pop(key) for key in ("model", "params", "fit", "priors") if key in fields}
            fields["models"] = {str(lone["model"]): lone}
        if "conditions" not in fields:
            lone = {key: fields.pop(key) for key in ("data", "read", "example", "text", "inputs") if key in fields}
            fields["conditions"] = {"": lone} if lone else {}
        return fields
