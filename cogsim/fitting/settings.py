"""The settings of a fit: which responses it is to, how the predictions are made, and how parameters are estimated."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat

from cogsim.data.io.formats.inline_tables import InlineSchema

RuleName = Literal["matching", "lapse", "luce", "logistic", "identity", "linear"]
Method = Literal["ml", "bayes", "hierarchical"]
Bounds = tuple[FiniteFloat, FiniteFloat]


class BoundsForEach(InlineSchema):
    """The same bounds for every entry of a parameter that is a list, written `{ each = [0.1, 10] }` in a study."""

    each: Bounds


# A free parameter's bounds or, if it is fitted as a list, those of its entries.
DeclaredBounds = Bounds | Annotated[list[Bounds], Field(min_length=1)] | BoundsForEach


class Responses(InlineSchema):
    """The [responses] section of a study's file: a table of people's responses, and how a model predicts them.

    docs/fitting.md describes each key.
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
    hold: dict[str, FiniteFloat] = Field(default={})  # those of the response rule's parameters that are not fitted
    priors: dict[str, str] = Field(default={})  # of the response rule's parameters
    rule_params: dict[str, FiniteFloat] = Field(default={})  # the response rule's values, for simulated participants
    by: Literal["participant", "group"] = "participant"
    check_by: list[str] = Field(default=[])  # the headings of the columns that the predictive check is split by


@dataclass(frozen=True)
class FitSettings:
    """What a fit needs to know besides the model, its stimuli and the responses themselves."""

    responses: Responses
    learners: int  # how many simulated learners a prediction is averaged over, where they differ
    orders: str  # "given", "shuffled" or "all": the order in which each learner meets the stimuli
    sweeps: int  # of each Markov chain within a model
    seed: int
    starts: int  # how many points the likelihood is maximised from
    condition_count: int  # 0 if the table of responses holds each participant's own trials
    folds: int  # of cross-validation, or 0 for none
    method: Method
    draws: int  # how many each chain keeps from the posterior of the parameters
    group_spread: float  # the scale of the half-normal prior on each of a group's standard deviations
