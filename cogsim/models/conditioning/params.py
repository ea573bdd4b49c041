"""The parameters of the models of conditioning."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim.data.domains.trials.conditioning import Trials
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Learn, Params, Positive, Probability, Weight
from cogsim.models.clusters.params import AlgorithmParams, MixtureAlgorithmName, MixtureParams, ParticleCount
from cogsim.parts.partition_prior_params import (
    ABOUT_EXCHANGEABLE,
    ABOUT_ORDERED,
    STICKINESS,
    AnyPriorParams,
    Decay,
    Stickiness,
    UsuallyFittedAlpha,
    prior_control,
)


def range_of_outcomes_without_cues(data: Table) -> tuple[float, float] | None:
    """Return round bounds about the outcomes of trials that have no cue, where nobody need start from 0."""
    trials = Trials(data)
    if not trials.has_only_constant_cue or not (span := np.nanmax(trials.y) - np.nanmin(trials.y)) > 0:
        return None
    unit = 10.0 ** math.floor(math.log10(span) + 0.5)
    return math.floor(np.nanmin(trials.y) / unit) * unit, math.ceil(np.nanmax(trials.y) / unit) * unit


def range_of_error_scales(data: Table) -> tuple[float, float] | None:
    """Return bounds for the size of a large error if the outcomes are graded, when no scale is the natural one."""
    outcomes = np.unique(Trials(data).y)
    outcomes = outcomes[np.isfinite(outcomes)]
    if len(outcomes) <= 2:
        return None
    span = float(f"{np.ptp(outcomes):.1g}")
    return span / 50, span * 2


LearningRate = Annotated[float, Field(ge=0, le=2)]
InitialWeight = Annotated[
    float,
    Control(
        "initial weight",
        "The weight that every cue has before the first trial.",
        "w₀",
        (0, 1),
        usual_bounds=range_of_outcomes_without_cues,
    ),
]


class RescorlaWagnerParams(Params):
    """The parameters of the Rescorla-Wagner model: its learning rates, and the weight that it starts from."""

    rate: Annotated[
        LearningRate,
        Control("learning rate", "The share of the error that each cue takes up.", "η", (0.01, 1), usually_fitted=True),
    ] = 0.2
    extinction_rate: Annotated[
        LearningRate | Literal["same"],
        Control(
            "extinction rate",
            "The learning rate when the outcome is less than was expected. 'same' is the same as the learning rate.",
            slider=(0.01, 1),
        ),
    ] = "same"
    initial_weight: InitialWeight = 0.0


class KalmanParams(Params):
    """The parameters of the Kalman filter: the prior, and the variances of the outcome's noise and of the drift.

    Its predictions depend only on the ratios of the three variances, so a fit usually holds the noise variance.
    """

    prior_variance: Annotated[
        Positive,
        Control(
            "prior variance",
            "How unsure it is of each weight before the first trial.",
            slider=(0.01, 100),
            usually_fitted=True,
        ),
    ] = 1.0
    noise_variance: Annotated[
        Positive,
        Control("noise variance", "How far an outcome strays from the sum of its cues' weights.", "", (0.01, 10)),
    ] = 1.0
    diffusion: Annotated[
        float,
        Field(ge=0),
        Control(
            "diffusion", "The variance that each weight gains after a trial.", slider=(0.0001, 100), usually_fitted=True
        ),
    ] = 0.01
    initial_weight: InitialWeight = 0.0


ASSOCIABILITY = Control("initial associability", "The attention that each cue has at first.", "α₀", (0.1, 1), False)
RATE_AT_FULL_ATTENTION = Control(
    "learning rate",
    "The share of the error that a cue takes up when its associability is 1.",
    "η",
    (0.01, 1),
    usually_fitted=True,
)
OUTCOME_SCALE = Control(
    "outcome scale",
    "Errors are divided by this before they change an associability. 'auto' is the range of the outcomes, with 0 "
    "included, and at least 1.",
    slider="around",
)


class AttentionParams(Params):
    """The parameters of a model in which each cue has an associability. The defaults are those of `pearce-hall`."""

    rate: Annotated[LearningRate, RATE_AT_FULL_ATTENTION] = 0.3
    attention_rate: Annotated[
        float,
        Field(ge=0, le=1),
        Control(
            "attention rate", "How fast associability changes. At 0 it is fixed.", "θ", (0, 1), usually_fitted=True
        ),
    ] = 0.3
    associability: Annotated[float, Field(ge=0, le=1), ASSOCIABILITY] = 1.0
    initial_weight: InitialWeight = 0.0
    outcome_scale: Annotated[Positive | Auto, replace(OUTCOME_SCALE, usual_bounds=range_of_error_scales)] = "auto"


class MackintoshParams(AttentionParams):
    """The parameters of Mackintosh's model, whose associabilities stay from 0.1 to 1, and start with room to rise."""

    # With an associability of a half, it takes a rate of 2 to learn in one trial, as the other models can.
    rate: Annotated[LearningRate, replace(RATE_AT_FULL_ATTENTION, slider=(0.01, 2))] = 0.3
    associability: Annotated[float, Field(ge=0.1, le=1), ASSOCIABILITY] = 0.5
    outcome_scale: Annotated[Positive | Auto, OUTCOME_SCALE] = "auto"  # only its ratio to the attention rate matters


def samples_control(when: Callable[[Any, Table], bool] = lambda params, data: True) -> Control:
    """Return the label and help for the setting of samples per trial. `when` says whether the setting applies."""
    return Control("samples a trial", "How many sweeps of Gibbs sampling each trial's prediction rests on.", when=when)


class LatentCauseParams(AnyPriorParams, AlgorithmParams):
    """The parameters of the latent-cause model: its algorithm, and its priors on causes and on what they produce."""

    algorithm: MixtureAlgorithmName = "particle"
    particles: ParticleCount = 1000
    samples: Annotated[int, Field(ge=1, le=10**6), samples_control(lambda params, _: params.algorithm == "gibbs")] = 400
    prior: Annotated[
        Literal["crp", "pitman-yor", "finite", "sticky", "temporal"],
        prior_control(f"{ABOUT_EXCHANGEABLE} {ABOUT_ORDERED} With no stickiness, 'sticky' is the CRP."),
    ] = "sticky"  # type: ignore[assignment]
    alpha: UsuallyFittedAlpha = 1.0
    beta: Annotated[
        Weight, Control("prior count", "Imagined trials with, and without, each cue and the outcome.", "β", (0.01, 100))
    ] = 1.0
    stickiness: Annotated[
        Stickiness | Learn,
        replace(STICKINESS, help="How much the last trial's cause is favoured, in imagined trials.", slider=(0, 10)),
    ] = 0.0

    def as_mixture(self) -> MixtureParams:
        """Return the parameters of the equivalent mixture model."""
        return MixtureParams(split_merge=1, **{name: value for name, value in self if name != "samples"})


class MemoryModificationParams(Params):
    """The parameters of the memory-modification model. The defaults are those of the paper's simulations."""

    alpha: Annotated[Weight, Control("concentration", "How readily a new cause is invoked.", "α", (0.01, 10))] = 0.1
    decay: Annotated[Decay, Control("decay", "An earlier trial counts for (the time since it)^−g.", "g", (0, 4))] = 1.0
    rate: Annotated[
        float,
        Field(ge=0, le=2),
        Control("learning rate", "The share of the error that a sure cause takes up at each update.", "η", (0.01, 1)),
    ] = 0.3
    iterations: Annotated[
        int,
        Field(ge=1, le=1000),
        Control("most updates", "After a trial there is one update for each unit of time, up to this many."),
    ] = 3
    outcome_variance: Annotated[
        Weight, Control("outcome variance", "How far an outcome strays from its cause's prediction.", "", (0.01, 10))
    ] = 0.4
    cue_variance: Annotated[
        Weight, Control("cue variance", "How far a cue strays from its cause's mean.", "", (0.01, 10))
    ] = 1.0
    threshold: Annotated[
        float,
        Field(ge=0),
        Control("threshold", "The expected outcome at which the response is one half.", "θ", (0, 0.5)),
    ] = 0.02
    threshold_sd: Annotated[
        Weight, Control("threshold's sd", "How gradually the response rises about the threshold.", "λ", (0.001, 1))
    ] = 0.01
    causes: Annotated[
        int, Field(ge=1, le=1000), Control("most causes", "Once there are this many, no new one is invoked.")
    ] = 15


class MultipleCauseParams(Params):
    """The parameters of the multiple-causes model: its number of samples, its priors and its noisy-OR likelihood."""

    samples: Annotated[int, Field(ge=1, le=10**6), samples_control()] = 400
    alpha: Annotated[
        Weight, Control("causes a trial", "How many causes it expects to act on a trial.", "α", (0.05, 10))
    ] = 1.0
    efficacy: Annotated[
        Probability, Control("efficacy", "The chance that a cause brings on its events.", "λ", (0.3, 0.995), False)
    ] = 0.7
    leak: Annotated[Probability, Control("leak", "The chance of an event with no cause.", "ε", (0.001, 0.5))] = 0.01
    phi: Annotated[
        Probability, Control("reach", "The chance that a cause is linked to an event.", "φ", (0.01, 0.9), False)
    ] = 0.3
