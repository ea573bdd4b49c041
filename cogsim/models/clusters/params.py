"""The mixture's parameters. Other models that cluster rows reuse some of their types."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from cogsim.data.table import Table
from cogsim.engine.params import (
    Auto,
    Control,
    Estimate,
    Learn,
    Numbers,
    Params,
    Positive,
    PositiveNumbers,
    Temperatures,
    Weight,
    Weights,
    runs_markov_chains,
)
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.parts.column_kinds import ColumnKinds, modelled_kinds
from cogsim.parts.partition_prior_params import AnyPriorParams, UsuallyFittedAlpha


# The next five functions each say whether a parameter has any effect, and so whether the window shows it.
def uses_particles(params: "MixtureParams", data: Table) -> bool:
    return params.algorithm == "particle"


def has_continuous(params: Params, data: Table) -> bool:
    return "continuous" in modelled_kinds(data, params)


def has_counts(params: Params, data: Table) -> bool:
    return "count" in modelled_kinds(data, params)


def has_categorical(params: Params, data: Table) -> bool:
    return "categorical" in modelled_kinds(data, params)


def has_label_column(params: Params, data: Table) -> bool:
    return data.label is not None


ClusterWidth = Annotated[
    Positive | PositiveNumbers | Estimate | Auto | Learn,
    Control(
        "cluster width",
        "The expected sd within a cluster. 'estimate' takes it from a quick clustering. 'auto' is each whole column's "
        "sd, and 'learn' samples one multiple of that.",
        "σ₀",
        slider="around",
        when=has_continuous,
    ),
]
LevelWeight = Annotated[
    Weight | Learn,
    Control(
        "level weight",
        "Imagined items at each level of a categorical column. Small values favour pure clusters.",
        "β",
        slider=(0.01, 100),
        when=has_categorical,
        usually_fitted=True,
    ),
]
TrustInWidth = Annotated[
    Weight | Auto | Learn,
    Control(
        "trust in width",
        "How many items' evidence σ₀ counts as. 'auto' is estimated if σ₀ is, and is otherwise 4.",
        "ν₀",
        slider=(0.5, 500),
        when=has_continuous,
    ),
]
ClusterCentre = Annotated[
    float | Numbers | Auto,
    Control("centre", "Where clusters are expected. 'auto' is each column's mean.", "μ₀", when=has_continuous),
]
TrustInCentre = Annotated[
    Weight | Auto | Learn,
    Control(
        "trust in centre",
        "How many items' evidence μ₀ counts as. 'auto' is estimated if σ₀ is, and is otherwise 0.1.",
        "κ₀",
        slider=(0.001, 10),
        when=has_continuous,
    ),
]
CountShape = Annotated[
    Annotated[float, Field(ge=1e-6, le=1e6)] | Learn,
    Control(
        "shape of rates",
        "The shape of the Gamma prior on a cluster's rate, in a column of counts. Small values let clusters differ.",
        "a",
        slider=(0.05, 50),
        when=has_counts,
    ),
]
CountMean = Annotated[
    Weight | Weights | Auto,
    Control(
        "expected count",
        "The mean of that prior. 'auto' is each column's own mean.",
        "m",
        slider="around",
        when=has_counts,
    ),
]
MixtureAlgorithmName = Annotated[
    Literal["gibbs", "exact", "local-map", "particle"],
    Control(
        "algorithm",
        "'gibbs' samples partitions; 'exact' sums over them all, for up to 18 rows. The others take the rows in "
        "order: 'local-map' puts each in its best cluster, and 'particle' carries several partitions along.",
        live=False,
        purpose="chooses algorithm",
    ),
]
ParticleCount = Annotated[
    int,
    Field(ge=1, le=10**6),
    Control(
        "particles",
        "How many guesses at the clusters the learner keeps at once.",
        when=uses_particles,
        purpose="counts particles",
    ),
]


class ColumnPriorParams(Params):
    """The base of the parameters of every model that has the mixture's priors on continuous columns."""

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        held = {"sigma0": "auto", "covariance": "diagonal"}
        held = {name: value for name, value in held.items() if name in cls.model_fields}
        return super().as_in_first_release(held | dict(saved), data)


class AlgorithmParams(Params):
    """The choice of the mixture's algorithm. As the last base of a class, its fields come first."""

    algorithm: MixtureAlgorithmName = "gibbs"
    particles: ParticleCount = 100


class MixtureParams(ColumnPriorParams, AnyPriorParams, AlgorithmParams):
    """The mixture's parameters: its algorithm, its prior over partitions, its columns, and how the rows are shown."""

    alpha: UsuallyFittedAlpha = 1.0
    column_kinds: ColumnKinds = ""
    beta: LevelWeight = 1.0
    beta_label: Annotated[
        Weight | Auto,
        Control(
            "label weight",
            "Imagined items with each label. 'auto' uses the other columns' β.",
            "β",
            (0.01, 100),
            when=has_label_column,
        ),
    ] = "auto"
    count_shape: CountShape = 1.0
    count_mean: CountMean = "auto"
    sigma0: ClusterWidth = "estimate"
    nu0: TrustInWidth = "auto"
    mu0: ClusterCentre = "auto"
    kappa0: TrustInCentre = "auto"
    covariance: Annotated[
        Literal["estimate", "diagonal", "full", "similar"],
        Control(
            "covariance",
            "'full' lets columns be correlated within a cluster, and 'similar' also expects all clusters to have much "
            "the same correlations. 'estimate' takes whichever suits a quick clustering best.",
            live=False,
            when=has_continuous,
        ),
    ] = "estimate"
    blocks: Blocks = 1
    shuffle: Shuffle = 0
    split_merge: Annotated[
        Annotated[int, Field(ge=0, le=1000)] | Auto,
        Control(
            "split-merge moves",
            "Proposals a sweep to split a cluster or to merge two. 'auto' is one per hundred items, from 1 to 30.",
            when=runs_markov_chains,
        ),
    ] = "auto"
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"split_merge": 1, **saved}, data)
