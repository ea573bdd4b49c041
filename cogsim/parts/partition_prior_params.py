"""The parameters by which a user chooses a prior over partitions, which every model that offers the choice inherits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cogsim.data.table import Table
from cogsim.engine.params import Control, Learn, Params
from cogsim.errors import InputError
from cogsim.parts.partition_priors import BY_NAME

MIN_ALPHA, MAX_WEIGHT = 1e-12, 1e9  # lgamma fails beyond these
NEEDS_ORDER = "depends on the items' order, and this model takes them in none."


def coupling_probability(alpha: float) -> float:
    """Return Anderson's (1991) coupling probability, c = 1 / (1 + α), for the CRP with concentration α.

    It is the prior probability that any two items are in the same cluster. In its terms, after n items the next one
    joins a cluster of size nₖ with probability c nₖ / (1 − c + c n), or a new one with (1 − c) / (1 − c + c n).
    """
    return 1 / (1 + alpha)


def alpha_as_coupling(alpha: float, params: Any) -> str:
    return f"coupling c = {coupling_probability(alpha):.3g}" if params.prior == "crp" else ""


def prior_has(parameter: str) -> Callable[[Any, Table], bool]:
    """Return a test of whether the chosen prior has this parameter, and so whether the window shows it."""
    return lambda params, data: parameter in BY_NAME[params.prior].parameters


def prior_control(help_text: str) -> Control:
    return Control("prior", f"The prior over partitions. {help_text}", purpose="chooses prior")


ABOUT_EXCHANGEABLE = (
    "Under 'crp' new clusters keep coming, under 'pitman-yor' they come faster, and under 'finite' they run out."
)
ABOUT_ORDERED = "'sticky' favours the last item's cluster, and 'temporal' those of recent items."
ABOUT_LEARNING = "'learn' infers which of the first three made the data."

# The numbers that each parameter may be, and its control.
Alpha = Annotated[float, Field(gt=-1, le=MAX_WEIGHT)]
ALPHA = Control(
    "concentration",
    "How readily an item opens a new cluster. It is above 0 or, under 'pitman-yor', above −d. If learnt, its prior is "
    "Gamma(1, 1).",
    "α",
    slider=(0.01, 100),
    when=prior_has("alpha"),
    in_other_terms=alpha_as_coupling,
)
UsuallyFittedAlpha = Annotated[Alpha | Learn, replace(ALPHA, usually_fitted=True)]  # for a model of people's responses
Discount = Annotated[float, Field(ge=0, lt=1)]
DISCOUNT = Control(
    "discount",
    "What each cluster gives up to new ones. Large values give many small clusters, and 0 gives the CRP.",
    "d",
    slider=(0, 0.95),
    when=prior_has("discount"),
)
Components = Annotated[float, Field(gt=1, le=1024)]
COMPONENTS = Control(
    "components",
    "The mean of the geometric prior on the number of components, some of which may have no item yet.",
    "μ",
    slider=(1.1, 100),
    when=prior_has("components"),
)
Evenness = Annotated[float, Field(ge=1e-3, le=1e3)]
EVENNESS = Control(
    "evenness",
    "Imagined items in each component. Large values give clusters of like size.",
    "γ",
    slider=(0.01, 100),
    when=prior_has("gamma"),
)
Stickiness = Annotated[float, Field(ge=0, le=MAX_WEIGHT)]
STICKINESS = Control(
    "stickiness",
    "How much the last item's cluster is favoured, in imagined items.",
    "s",
    slider=(0.1, 1000),
    when=prior_has("stickiness"),
)
Decay = Annotated[float, Field(ge=0, le=10)]
DECAY = Control(
    "decay",
    "An earlier item counts for (the time since it)^−g. Time is the column declared 'time', or else the row's number.",
    "g",
    slider=(0, 4),
    when=prior_has("decay"),
)


class ExchangeablePriorParams(Params):
    """The choice among the exchangeable priors over partitions, and their parameters."""

    prior: Annotated[
        Literal["crp", "pitman-yor", "finite", "learn"], prior_control(f"{ABOUT_EXCHANGEABLE} {ABOUT_LEARNING}")
    ] = "crp"
    alpha: Annotated[Alpha | Learn, ALPHA] = 1.0
    discount: Annotated[Discount | Learn, DISCOUNT] = 0.5
    components: Annotated[Components | Learn, COMPONENTS] = 10.0
    gamma: Annotated[Evenness | Learn, EVENNESS] = 1.0

    @field_validator("prior", mode="before")
    @classmethod
    def _refuse_order_if_there_is_none(cls, name: Any) -> Any:
        kind = BY_NAME.get(name) if isinstance(name, str) else None
        if kind and not kind.exchangeable and not issubclass(cls, AnyPriorParams):
            raise InputError(f"prior={name} {NEEDS_ORDER}", "prior")
        return name

    @model_validator(mode="after")
    def _check_alpha(self) -> Self:
        if isinstance(self.alpha, str) or self.alpha >= MIN_ALPHA or self.prior == "finite":
            return self
        if self.prior != "pitman-yor" or self.discount == "learn":
            raise InputError(
                f"alpha must be above 0, not '{self.alpha:g}'. Only pitman-yor with a fixed discount can go lower.",
                "alpha",
            )
        if self.alpha + self.discount < MIN_ALPHA:
            raise InputError(f"alpha must be above −discount, which is {0 - self.discount:g}.", "alpha")
        return self


class AnyPriorParams(ExchangeablePriorParams):
    """The choice among all the priors over partitions, for a model whose items come in an order."""

    prior: Annotated[
        Literal["crp", "pitman-yor", "finite", "sticky", "temporal", "learn"],
        prior_control(f"{ABOUT_EXCHANGEABLE} {ABOUT_ORDERED} {ABOUT_LEARNING}"),
    ] = "crp"  # type: ignore[assignment]
    stickiness: Annotated[Stickiness | Learn, STICKINESS] = 10.0
    decay: Annotated[Decay | Learn, DECAY] = 1.0
