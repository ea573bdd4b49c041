"""The settings of a fit: which responses it is to, and how the predictions are made and the likelihood maximised."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, FiniteFloat

from cogsim.data.io.formats.inline_tables import InlineSchema

RuleName = Literal["matching", "lapse", "luce", "logistic", "identity", "linear"]


class Responses(InlineSchema):
    """The [responses] section of a study's file: a table of people's responses, and how a model predicts them.

    docs/studies.md describes each key.
    """

    data: Any = None
    read: dict[str, Any] = Field(default={})  # the options for reading `data`
    response: str = ""  # this field and the next six give the headings of the columns that have those roles
    participant: str = ""
    condition: str = ""
    item: str = ""
    label: str = ""
    outcome: str = ""
    stimuli: list[str] = Field(default=[])
    measure: str = ""  # the model's result that predicts the responses
    level: str = ""  # the category that a rating is of, or the response whose probability a single prediction gives
    rule: RuleName | None = None
    rule_params: dict[str, FiniteFloat] = Field(default={})  # the response rule's values, for simulated participants
    by: Literal["participant", "group"] = "participant"


@dataclass(frozen=True)
class FitSettings:
    """What a fit needs to know besides the model, its stimuli and the responses themselves."""

    responses: Responses
    learners: int  # how many simulated learners a prediction is averaged over, where they differ
    orders: str  # "given", "shuffled" or "all": the order in which each learner meets the stimuli
    sweeps: int  # of each Markov chain
    seed: int
    starts: int  # how many points the likelihood is maximised from
    condition_count: int  # 0 if the table of responses holds each participant's own trials
