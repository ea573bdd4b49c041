"""The feature model's parameters."""

from typing import Annotated, Any, Literal

from pydantic import Field

from cogsim.engine.params import Auto, Control, Learn, Params, Positive, Probability, Weight


def gaussian(params: Any, data: Any) -> bool:
    return bool(params.likelihood == "linear-gaussian")


def binary(params: Any, data: Any) -> bool:
    return bool(params.likelihood == "noisy-or")


class FeatureParams(Params):
    alpha: Annotated[
        Weight | Learn,
        Control("features per item", "How many an item has, a priori. Learnt under Gamma(1, 1).", "α", (0.05, 20)),
    ] = 1.0
    likelihood: Annotated[
        Literal["linear-gaussian", "noisy-or"],
        Control(
            "likelihood", "Features add up ('linear-gaussian'), or turn binary pixels on ('noisy-or').", live=False
        ),
    ] = "linear-gaussian"
    sigma_x: Annotated[
        Positive | Auto | Learn,
        Control(
            "pixel noise",
            "The noise's standard deviation. 'auto' is the data's root mean square.",
            "σx",
            "around",
            when=gaussian,
        ),
    ] = "learn"
    sigma_y: Annotated[
        Positive | Auto | Learn,
        Control(
            "feature strength",
            "The standard deviation of a feature's pixels. 'auto' is the data's root mean square.",
            "σy",
            "around",
            when=gaussian,
        ),
    ] = "auto"
    efficacy: Annotated[
        Probability | Learn,
        Control("efficacy", "The chance that a feature turns its pixel on.", "λ", (0.5, 0.995), log=False, when=binary),
    ] = 0.95
    leak: Annotated[
        Probability | Learn,
        Control("leak", "The chance that a pixel is on for no reason.", "ε", (0.001, 0.5), when=binary),
    ] = 0.02
    phi: Annotated[
        Probability | Learn,
        Control("feature density", "The share of pixels in a feature.", "φ", (0.01, 0.9), log=False, when=binary),
    ] = 0.25
    algorithm: Annotated[Literal["gibbs"], Control("algorithm", "Gibbs sampling.", live=False)] = "gibbs"
    split_merge: Annotated[
        int,
        Field(ge=0, le=1000),
        Control("recombining moves", "Proposals a sweep to extract, dissolve or exchange whole features."),
    ] = 10
