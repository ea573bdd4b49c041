"""The parameters of the models of choice."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from cogsim.data.table import Table
from cogsim.engine.params import Control, Learn, Params, Temperatures, Weight

LAPSE_HELP = "The chance of choosing at random."
Offer = Annotated[
    str,
    Control(
        "options on offer",
        "What the views of a choice offer: 'all', or names parted by commas or semicolons.",
        sampled_under=False,
        suggestions=("all",),
    ),
]
Episode = Annotated[
    int,
    Field(ge=1, le=10**9),
    Control("choice on show", "Which simulated choice to show. Each number gives another.", sampled_under=False),
]


class AspectParams(Params):
    """The parameters of elimination by given aspects: the lapse rate, and which choice the views show."""

    lapse: Annotated[float, Field(ge=0, lt=1), Control("lapse", LAPSE_HELP, "ε", (0, 0.5), log=False)] = 0.0
    temperatures: Temperatures = "auto"
    offer: Offer = "all"
    episode: Episode = 1


class LatentAspectParams(Params):
    """The parameters of the latent-aspects model: its prior, lapse rate and sampler, and the choice on show."""

    alpha: Annotated[
        Weight | Learn,
        Control(
            "aspects per option",
            "How many aspects it expects an option to have. Learnt under Gamma(1, 1).",
            "α",
            (0.05, 20),
        ),
    ] = "learn"
    lapse: Annotated[
        Annotated[float, Field(ge=1e-9, lt=1)] | Learn, Control("lapse", LAPSE_HELP, "ε", (0.001, 0.5))
    ] = 0.01
    split_merge: Annotated[
        int,
        Field(ge=0, le=1000),
        Control("recombining moves", "Proposals a sweep to regroup the owners of up to three aspects."),
    ] = 200
    merge_moves: Annotated[
        int,
        Field(ge=0, le=1000),
        Control("merging moves", "Proposals a sweep to move weight from some aspects to a new one, or back again."),
    ] = 100
    temperatures: Temperatures = "auto"
    offer: Offer = "all"
    episode: Episode = 1

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"split_merge": 50, "merge_moves": 0, **saved}, data)
