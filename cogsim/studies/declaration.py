"""What a study's file says. docs/studies.md describes each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from cogsim.data.io.formats.inline_tables import Strict
from cogsim.engine.setup import MOST_CHAINS

MOST_LEARNERS = 10**6  # for each of a study's seeds, which thus share none
USUAL_FOLDS = 5
RuleName = Literal["matching", "lapse", "luce", "logistic", "identity", "linear"]


class Grid(Strict):
    first: FiniteFloat = Field(alias="from")
    to: FiniteFloat
    steps: Annotated[int, Field(ge=2, le=1000)]
    log: bool = False

    @model_validator(mode="after")
    def _positive(self) -> "Grid":
        if self.log and min(self.first, self.to) <= 0:
            raise ValueError("with log, both ends must be above 0")
        return self

    def values(self, whole: bool = False) -> list[float]:
        spaced = (np.geomspace if self.log else np.linspace)(self.first, self.to, self.steps)
        return list(dict.fromkeys(round(value) if whole else float(f"{value:.12g}") for value in spaced.tolist()))


Varied = dict[str, Annotated[list[Any], Field(min_length=1)] | dict[str, Any]]  # values, or a Grid


class Condition(Strict):
    data: Any = None  # a file, or a table written out; from Python, whatever `start` takes
    read: dict[str, Any] = {}
    example: str = ""
    text: str = ""  # as typed in the model's editor
    inputs: dict[str, Any] = {}
    params: dict[str, Any] = {}


class Learner(Strict):
    model: str
    params: dict[str, Any] = {}
    vary: Varied = {}
    fit: dict[str, tuple[FiniteFloat, FiniteFloat]] = {}


class Responses(Strict):
    data: Any = None
    read: dict[str, Any] = {}
    response: str = ""  # this and the next six are headings
    participant: str = ""
    condition: str = ""
    item: str = ""
    label: str = ""
    outcome: str = ""
    stimuli: list[str] = []
    measure: str = ""
    level: str = ""
    rule: RuleName | None = None
    rule_params: dict[str, FiniteFloat] = {}  # of simulated participants
    by: Literal["participant", "group"] = "participant"


class Declaration(Strict):
    title: str = "A study"
    kind: Literal["simulate", "fit", "recover", "compare"] = "simulate"
    seed: Annotated[int, Field(ge=1, le=999)] = 1
    learners: Annotated[int, Field(ge=1, le=MOST_LEARNERS)] = 20
    orders: Literal["given", "shuffled", "all"] = "given"
    sweeps: Annotated[int, Field(ge=2)] = 400
    chains: Annotated[int, Field(ge=1, le=MOST_CHAINS)] = 1
    measures: list[str] = []
    block: Annotated[int, Field(ge=1)] = 1
    vary: Varied = {}
    starts: Annotated[int, Field(ge=1, le=100)] = 3
    folds: Annotated[int, Field(ge=0, le=1000)] | None = None
    participants: Annotated[int, Field(ge=3, le=10_000)] = 30
    name_participants: bool = False  # in the figures of a fit
    models: Annotated[dict[str, Learner], Field(min_length=1)]
    conditions: dict[str, Condition] = {}
    responses: Responses = Responses.model_construct()

    @property
    def folds_in_force(self) -> int:
        """Unless folds are asked for, the fit of a lone model has none, as it has nothing to be compared with."""
        if self.folds is not None:
            return self.folds
        return 0 if self.kind == "fit" and len(self.models) == 1 else USUAL_FOLDS

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, fields: Any) -> Any:
        """A lone model or condition may stand at the top."""
        if not isinstance(fields, Mapping):
            return fields
        fields = dict(fields)
        if "models" not in fields and "model" in fields:
            lone = {key: fields.pop(key) for key in ("model", "params", "fit") if key in fields}
            fields["models"] = {str(lone["model"]): lone}
        if "conditions" not in fields:
            lone = {key: fields.pop(key) for key in ("data", "read", "example", "text", "inputs") if key in fields}
            fields["conditions"] = {"": lone} if lone else {}
        return fields
