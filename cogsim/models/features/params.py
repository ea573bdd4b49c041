"""The parameters of the models of latent features, with the control that the window shows for each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from cogsim.data.table import Table
from cogsim.engine.params import (
    Auto,
    Control,
    Learn,
    Params,
    Positive,
    Probability,
    Temperatures,
    Weight,
    runs_markov_chains,
)
from cogsim.errors import unknown_name_error

LIKELIHOOD_NAMES = ("linear-gaussian", "noisy-or")


def has_gaussian_noise(params: "BaseFeatureParams | TransformedParams", data: Table) -> bool:
    """Whether the likelihood has Gaussian noise, so that σx and σy apply."""
    return params.likelihood != "noisy-or"


def uses_noisy_or(params: "BaseFeatureParams | TransformedParams", data: Table) -> bool:
    return params.likelihood == "noisy-or"


def makes_gibbs_moves(params: Params, data: Table) -> bool:
    """Whether a Markov chain is run, as the algorithm or as the short run that learns a particle filter's noise."""
    learnt = [params.specs()[name].control for name, value in params if value == "learn"]
    return runs_markov_chains(params, data) or any(control.when(params, data) for control in learnt)


def scale_control(label: str, help_text: str, symbol: str) -> Control:
    """Return the label, help and slider settings for a standard deviation in the data's own units, such as σx."""
    return Control(
        label, f"{help_text} 'auto' is the data's root mean square.", symbol, "around", when=has_gaussian_noise
    )


Alpha = Annotated[
    Weight | Learn,
    Control(
        "features per item", "How many features it expects an item to have. Learnt under Gamma(1, 1).", "α", (0.05, 20)
    ),
]
BUFFET_HELP = "The second parameter of the Indian buffet process. Above 1, items share fewer of their features."
BUFFET_CONCENTRATION = Control("concentration", BUFFET_HELP, "β", (0.05, 20))
Noise = Annotated[Positive | Auto | Learn, scale_control("pixel noise", "The noise's standard deviation.", "σx")]
Strength = Annotated[
    Positive | Auto | Learn, scale_control("feature strength", "The standard deviation of a feature's pixels.", "σy")
]
Efficacy = Annotated[
    Probability | Learn,
    Control(
        "efficacy", "The chance that a feature turns its pixel on.", "λ", (0.5, 0.995), log=False, when=uses_noisy_or
    ),
]
Leak = Annotated[
    Probability | Learn,
    Control("leak", "The chance that a pixel is on for no reason.", "ε", (0.001, 0.5), when=uses_noisy_or),
]
Density = Annotated[
    Probability | Learn,
    Control(
        "feature density",
        "The share of the pixels that it expects a feature to cover.",
        "φ",
        (0.01, 0.9),
        log=False,
        when=lambda params, data: params.likelihood != "linear-gaussian",
    ),
]
Recombinations = Annotated[
    int,
    Field(ge=0, le=1000),
    Control(
        "recombining moves", "Proposals a sweep to regroup the owners of up to three features.", when=makes_gibbs_moves
    ),
]
MergeMoves = Annotated[
    int,
    Field(ge=0, le=1000),
    Control(
        "merging moves",
        "Proposals a sweep to split a new feature off what others share, or to merge one into others.",
        when=makes_gibbs_moves,
    ),
]


class BaseFeatureParams(Params):
    """The parameters of the IBP and of the two likelihoods, which all the models of untransformed features have."""

    alpha: Alpha = 1.0
    likelihood: Annotated[
        Literal["linear-gaussian", "noisy-or"],
        Control(
            "likelihood", "Features add up ('linear-gaussian'), or turn binary pixels on ('noisy-or').", live=False
        ),
    ] = "linear-gaussian"
    sigma_x: Noise = "learn"
    sigma_y: Strength = "auto"
    efficacy: Efficacy = 0.95
    leak: Leak = "learn"
    phi: Density = 0.25
    split_merge: Recombinations = 15
    merge_moves: MergeMoves = 4
    residual_moves: Annotated[
        float,
        Field(ge=0, le=1),
        Control(
            "moves from residuals",
            "The chance that a sweep proposes to add a feature for what is unexplained, or to delete one. Without such "
            "moves, faint and small parts are missed.",
            when=lambda params, data: has_gaussian_noise(params, data) and runs_markov_chains(params, data),
        ),
    ] = 0.2
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"leak": 0.02, "residual_moves": 0.0, "merge_moves": 0, **saved}, data)


class FeatureParams(BaseFeatureParams):
    """The parameters of the latent feature model, which adds β, an Ising prior, particles and more modalities."""

    beta: Annotated[Weight | Learn, replace(BUFFET_CONCENTRATION, help=f"{BUFFET_HELP} Learnt under Gamma(1, 1).")] = (
        1.0
    )
    proximity: Annotated[
        float,
        Field(ge=0, le=10),
        Control(
            "proximity bias",
            "An Ising prior on feature images: the cost, in log units, of two neighbouring pixels that differ.",
            "J",
            (0, 2),
            log=False,
            when=lambda params, data: uses_noisy_or(params, data) and data.picture_shape is not None,
        ),
    ] = 0.0
    algorithm: Annotated[
        Literal["gibbs", "particle"],
        Control(
            "algorithm",
            "'gibbs' revisits every row. 'particle' takes them once, in order.",
            live=False,
            purpose="chooses algorithm",
        ),
    ] = "gibbs"
    particles: Annotated[
        int,
        Field(ge=1, le=10**6),
        Control(
            "particles",
            "How many guesses at the features the learner keeps at once.",
            when=lambda params, data: not runs_markov_chains(params, data),
            purpose="counts particles",
        ),
    ] = 200
    modality_likelihoods: Annotated[
        str,
        Control(
            "likelihoods of further modalities",
            "One, or a list with one for each. 'auto' is noisy-or for 0s and 1s. File ▸ Further input adds a modality.",
            live=False,
            suggestions=("auto", *LIKELIHOOD_NAMES),
        ),
    ] = "auto"

    @field_validator("modality_likelihoods")
    @classmethod
    def _check_likelihood_names(cls, words: str) -> str:
        known = ("auto", *LIKELIHOOD_NAMES)
        for word in map(str.strip, words.split(",")):
            if word not in known:
                raise unknown_name_error("word in modality_likelihoods", word, known)
        return words


class CategoryPriorParams(Params):
    """The parameters of the prior over categories, their rates of owning features, and their labels."""

    concentration: Annotated[
        Weight, Control("concentration", "How readily an object opens a new category.", "γ", (0.01, 100))
    ] = 1.0
    cohesion: Annotated[
        float,
        Field(ge=1e-3, le=1e4),
        Control(
            "likeness",
            "The higher it is, the more alike the categories are in the features that they own.",
            "c",
            (0.05, 100),
        ),
    ] = 2.0
    beta_label: Annotated[
        Weight,
        Control(
            "label count",
            "Imagined objects with each label. When it is low, a category keeps to one label.",
            "β",
            (0.001, 10),
        ),
    ] = 0.01


class CategoryParams(BaseFeatureParams, CategoryPriorParams):
    """The parameters of the model that learns categories and features together."""


class RulePriorParams(Params):
    """The parameters of the prior over rules, and of how a rule gives the labels."""

    lapse: Annotated[
        Annotated[float, Field(gt=0, le=0.5)] | Learn,
        Control("lapse", "The chance that a label goes against the rule.", "", (0.001, 0.5)),
    ] = 0.02
    literal: Annotated[
        Probability, Control("rule length", "The prior chance that a feature is in a term.", "ρ", (0.005, 0.9))
    ] = 0.1
    terms: Annotated[
        int, Field(ge=1, le=10), Control("terms", "The most terms that 'or' can join in a rule.", live=False)
    ] = 3
    category: Annotated[
        str,
        Control(
            "label that the rule gives",
            "'auto' is 1, yes or true if there is such a label, and otherwise the first.",
            live=False,
            suggestions=("auto",),
        ),
    ] = "auto"


class RuleParams(BaseFeatureParams, RulePriorParams):
    """The parameters of the model that learns features and a rule over them together."""


class TransformedParams(Params):
    """The parameters of the model of features that are shifted, turned and enlarged."""

    alpha: Alpha = 1.0
    likelihood: Annotated[
        Literal["noisy-or", "occlusion"],
        Control("likelihood", "Features turn binary pixels on, or the front one hides the rest.", live=False),
    ] = "noisy-or"
    shifts: Annotated[
        Literal["any", "none"], Control("shifts", "Whether a feature can be anywhere in an image.", live=False)
    ] = "any"
    turns: Annotated[
        Literal["none", "quarter"], Control("turns", "Whether a feature can face any of four ways.", live=False)
    ] = "none"
    sizes: Annotated[
        int, Field(ge=1, le=4), Control("sizes", "A feature is at 1, 2… up to this many times its size.", live=False)
    ] = 1
    sigma_x: Noise = "learn"
    sigma_y: Strength = "learn"
    efficacy: Efficacy = 0.95
    leak: Leak = "learn"
    phi: Density = 0.05
    split_merge: Annotated[
        int,
        Field(ge=0, le=10_000),
        Control("moves on pairs", "Proposals a sweep to add, or delete, a feature of just two images."),
    ] = 200
    merge_moves: Annotated[
        int,
        Field(ge=0, le=1000),
        Control(
            "merging moves",
            "Proposals a sweep that take turns: to grow or delete a feature, to split or merge two, and to replace an "
            "image's own feature by shared ones.",
        ),
    ] = 6
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"leak": 0.02, "merge_moves": 0, **saved}, data)
