"""The mixture's parameters."""

from typing import Annotated, Any, Literal

from pydantic import Field

from cogsim.engine.params import Auto, Control, Learn, Numbers, Params, Positive, PositiveNumbers, Weight


def sampled(params: Any, data: Any) -> bool:
    return bool(params.algorithm == "gibbs")


def has_continuous(params: Any, data: Any) -> bool:
    return not all(column.discrete for column in data.columns)


def has_categorical(params: Any, data: Any) -> bool:
    return any(column.discrete for column in data.columns)


class MixtureParams(Params):
    alpha: Annotated[
        Weight | Learn,
        Control(
            "concentration",
            "How readily an item opens a new cluster. Learnt under Gamma(1, 1).",
            "α",
            slider=(0.01, 100),
            aside=lambda alpha: f"coupling c = {1 / (1 + alpha):.3g}",
        ),
    ] = 1.0
    beta: Annotated[
        Weight | Learn,
        Control(
            "level weight",
            "Imagined items at each level of a categorical column. Small values favour pure clusters.",
            "β",
            slider=(0.01, 100),
            when=has_categorical,
        ),
    ] = 1.0
    sigma0: Annotated[
        Positive | PositiveNumbers | Auto | Learn,
        Control(
            "cluster width",
            "The expected sd within a cluster. 'auto' is each column's own; lower it for many tight clusters.",
            "σ₀",
            slider="around",
            when=has_continuous,
        ),
    ] = "auto"
    nu0: Annotated[
        Weight | Learn,
        Control("trust in width", "How many items σ₀ is worth.", "ν₀", slider=(0.5, 500), when=has_continuous),
    ] = 4.0
    mu0: Annotated[
        float | Numbers | Auto,
        Control("centre", "Where clusters are expected. 'auto' is each column's mean.", "μ₀", when=has_continuous),
    ] = "auto"
    kappa0: Annotated[
        Weight | Learn,
        Control("trust in centre", "How many items μ₀ is worth.", "κ₀", slider=(0.001, 10), when=has_continuous),
    ] = 0.1
    covariance: Annotated[
        Literal["diagonal", "full"],
        Control("covariance", "'full' lets columns be correlated within a cluster.", live=False, when=has_continuous),
    ] = "diagonal"
    algorithm: Annotated[
        Literal["gibbs", "exact"],
        Control("algorithm", "'gibbs' samples partitions; 'exact' sums over them all, for up to 18 items.", live=False),
    ] = "gibbs"
    split_merge: Annotated[
        int,
        Field(ge=0, le=1000),
        Control("split-merge moves", "Proposals a sweep to split a cluster or to merge two.", when=sampled),
    ] = 1
