"""The parameters of the structure models: IRM, CrossCat, the nested CRP, the HDP and word segmentation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from cogsim.data.domains import relations
from cogsim.data.domains.corpora import is_documents
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Learn, Params, PositiveNumbers, Probability, Temperatures, Weight
from cogsim.errors import InputError
from cogsim.models.clusters.params import (
    ClusterCentre,
    ClusterWidth,
    ColumnPriorParams,
    CountMean,
    CountShape,
    LevelWeight,
    TrustInCentre,
    TrustInWidth,
    has_categorical,
    has_continuous,
    has_counts,
)
from cogsim.parts.column_kinds import ColumnKinds
from cogsim.parts.partition_prior_params import ExchangeablePriorParams

WIDE_SLIDER_RANGE = (0.01, 100)  # the range of the slider for a concentration or a prior weight
ProposalCount = Annotated[int, Field(ge=0, le=1000)]  # how many split-merge proposals a sweep makes
TidyWords = Annotated[
    bool,
    Control(
        "tidy words",
        "Put words in lower case, and drop the punctuation at their ends.",
        live=False,
        when=lambda _, data: running_text.text_column(data) is not None,
    ),
]


def when_relation_is(wanted: Callable[[relations.Relation], bool]) -> Callable[["IRMParams", Table], bool]:
    """Return a condition for showing a parameter, which holds if the stimuli are a relation that passes `wanted`."""

    def when(params: "IRMParams", data: Table) -> bool:
        try:
            return wanted(relations.schema_of((data,), params.same_type, params.absent).relations[0])
        except InputError:
            return False

    return when


relation_has_counts = when_relation_is(lambda relation: not relation.binary)
has_slices = when_relation_is(lambda relation: relation.cells.ndim > 2)


class IRMParams(ExchangeablePriorParams):
    """The parameters of the infinite relational model (irm.py)."""

    beta: Annotated[
        Weight | Learn,
        Control(
            "link weight",
            "How many links, and as many gaps, each block is imagined to have. Small values favour clean blocks.",
            "β",
            WIDE_SLIDER_RANGE,
        ),
    ] = "learn"
    same_type: Annotated[
        bool | Auto,
        Control(
            "same type",
            "Whether rows and columns are the same things, with one partition. 'auto' is true if they have the same "
            "names, in a matrix or in the first two columns of a list of tuples.",
            live=False,
        ),
    ] = "auto"
    absent: Annotated[
        Literal["auto", "zero", "missing"],
        Control(
            "unlisted tuples",
            "What a list means by leaving a tuple out. 'auto' is zero, unless it lists any zeros.",
            live=False,
            when=lambda _, data: relations.is_list(data),
        ),
    ] = "auto"
    mean: Annotated[
        Weight | Auto,
        Control(
            "expected count",
            "The prior mean of a cell, in a relation of counts. 'auto' is that relation's own mean.",
            "",
            "around",
            when=relation_has_counts,
        ),
    ] = "auto"
    shape: Annotated[
        Weight | Learn,
        Control(
            "shape of rates",
            "The shape of the gamma prior on a block's rate. Small values let blocks differ.",
            "",
            WIDE_SLIDER_RANGE,
            when=relation_has_counts,
        ),
    ] = 1.0
    split_merge: Annotated[
        ProposalCount,
        Control("split-merge moves", "How many times a sweep each type proposes to split a cluster, or to merge two."),
    ] = 1
    temperatures: Temperatures = "auto"
    slices: Annotated[
        str,
        Control(
            "slices on show",
            "With a third axis, the things on it whose matrices are drawn, such as 'aunt, uncle'. Left blank, up to "
            "eight are drawn, from as many clusters as possible.",
            sampled_under=False,
            when=has_slices,
        ),
    ] = ""

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        """In cogsim 0.1.0, 'auto' gave a matrix's rows and columns a partition each, whatever their names."""
        if saved.get("same_type", "auto") == "auto" and relations.is_network_matrix(data):
            saved = {**saved, "same_type": False}
        return super().as_in_first_release(saved, data)


class CrossCatParams(ColumnPriorParams, ExchangeablePriorParams):
    """The parameters of CrossCat (crosscat.py). `prior` is that of each view's rows. Columns are as in the mixture."""

    alpha_views: Annotated[
        Weight | Learn,
        Control(
            "new views",
            "How readily a column opens a new view. If learnt, its prior is Gamma(1, 1).",
            "αᵥ",
            WIDE_SLIDER_RANGE,
        ),
    ] = 1.0
    column_kinds: ColumnKinds = ""
    beta: LevelWeight = 1.0
    count_shape: CountShape = 1.0
    count_mean: CountMean = "auto"
    sigma0: ClusterWidth = "estimate"
    nu0: TrustInWidth = "auto"
    mu0: ClusterCentre = "auto"
    kappa0: TrustInCentre = "auto"
    split_merge: Annotated[
        ProposalCount,
        Control("split-merge moves", "How many times a sweep it proposes to split or merge each view's clusters."),
    ] = 1
    view_moves: Annotated[
        ProposalCount | Auto,
        Control(
            "moves on views",
            "Proposals to split a view or to merge two, for each split-merge move. 'auto' is one per eight columns.",
        ),
    ] = "auto"
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"view_moves": 1, **saved}, data)


class NestedCRPParams(Params):
    """The parameters of the nested Chinese restaurant process (nested_crp.py)."""

    depth: Annotated[
        int, Field(ge=2, le=12), Control("depth", "How many nodes a path has, the root included.", live=False)
    ] = 3
    gamma: Annotated[
        Weight | Learn,
        Control(
            "branching",
            "How readily a document begins a new branch. If learnt, its prior is Gamma(1, 1).",
            "γ",
            WIDE_SLIDER_RANGE,
        ),
    ] = 1.0
    eta: Annotated[
        Weight | PositiveNumbers | Learn,
        Control(
            "word weight",
            "Imagined uses of each word in each topic. Small values give more, and sharper, topics. A list has one for "
            "each level, from the root.",
            "η",
            (0.001, 10),
        ),
    ] = 0.1
    levels: Annotated[
        Literal["dirichlet", "stick-breaking"],
        Control("levels", "How a document shares its words among the levels.", live=False),
    ] = "dirichlet"
    alpha: Annotated[
        Weight | Learn,
        Control(
            "level weight",
            "How many words a document is imagined to have at each level. Large values even the levels out.",
            "α",
            WIDE_SLIDER_RANGE,
            when=lambda params, _: params.levels == "dirichlet",
        ),
    ] = 10.0
    share: Annotated[
        Probability,
        Control(
            "share",
            "Of the words that reach a level, how many are expected to stop there.",
            "m",
            (0.05, 0.95),
            log=False,
            when=lambda params, _: params.levels != "dirichlet",
        ),
    ] = 0.5
    stiffness: Annotated[
        Weight | Learn,
        Control(
            "trust in share",
            "How many words the expected share is worth. Small values let documents differ.",
            "π",
            (0.1, 1000),
            when=lambda params, _: params.levels != "dirichlet",
        ),
    ] = 100.0
    split_merge: Annotated[
        ProposalCount,
        Control(
            "split-merge moves", "How many times a sweep it proposes to split a leaf, or to merge two of one parent."
        ),
    ] = 1
    temperatures: Temperatures = "auto"
    tidy: TidyWords = True


def shown_only_for_items(declared: Any, applies: Callable[[Params, Table], bool]) -> Any:
    """Return a copy of a mixture parameter's annotation, for an HDP parameter that documents have no use for.

    The parameter is shown only if the stimuli are items in categories, and `applies` holds for their columns other than
    the category.
    """
    value_type = declared.__origin__
    control = declared.__metadata__[-1]

    def when(params: Params, data: Table) -> bool:
        if is_documents(data) or not data.columns:
            return False
        category_column = -1 if data.label is None else data.label
        return bool(applies(params, data.without_columns([category_column])))

    return Annotated[value_type, replace(control, when=when)]


class HDPParams(ColumnPriorParams):
    """The parameters of the hierarchical Dirichlet process (hdp.py), for documents and for items in categories."""

    alpha: Annotated[
        Weight | Learn,
        Control(
            "new tables",
            "How readily an item or a word opens a new table in its own category or document. "
            "If learnt, its prior is Gamma(1, 1).",
            "α",
            WIDE_SLIDER_RANGE,
        ),
    ] = 1.0
    gamma: Annotated[
        Weight | Learn,
        Control(
            "new dishes",
            "How readily a table starts a new cluster or topic, rather than share one. "
            "If learnt, its prior is Gamma(1, 1).",
            "γ",
            WIDE_SLIDER_RANGE,
        ),
    ] = 1.0
    eta: Annotated[
        Weight | Learn,
        Control(
            "word weight",
            "Imagined uses of each word in each topic. Small values give more, and sharper, topics.",
            "η",
            (0.001, 10),
            when=lambda _, data: is_documents(data),
        ),
    ] = 0.1
    tidy: TidyWords = True
    beta: shown_only_for_items(LevelWeight, has_categorical) = 1.0  # type: ignore[valid-type]
    count_shape: shown_only_for_items(CountShape, has_counts) = 1.0  # type: ignore[valid-type]
    count_mean: shown_only_for_items(CountMean, has_counts) = "auto"  # type: ignore[valid-type]
    sigma0: shown_only_for_items(ClusterWidth, has_continuous) = "estimate"  # type: ignore[valid-type]
    nu0: shown_only_for_items(TrustInWidth, has_continuous) = "auto"  # type: ignore[valid-type]
    mu0: shown_only_for_items(ClusterCentre, has_continuous) = "auto"  # type: ignore[valid-type]
    kappa0: shown_only_for_items(TrustInCentre, has_continuous) = "auto"  # type: ignore[valid-type]
    temperatures: Temperatures = "auto"


class SegmentationParams(Params):
    """The parameters of the unigram and bigram models of word segmentation (segmentation.py)."""

    order: Annotated[
        int,
        Field(ge=1, le=2),
        Control("order", "With 1, words are independent. With 2, each depends on the one before.", live=False),
    ] = 1
    alpha: Annotated[
        Weight | Auto,
        Control(
            "new words", "How readily a word is coined. 'auto' is 20 for order 1, and 3,000 for 2.", "α", (0.1, 1e5)
        ),
    ] = "auto"
    alpha_context: Annotated[
        Weight,
        Control(
            "new pairs",
            "How readily a word is followed by one that has not yet followed it.",
            "α₁",
            (0.1, 1e4),
            when=lambda params, _: params.order == 2,
        ),
    ] = 100.0
    stop: Annotated[
        Probability | Auto,
        Control(
            "word stop",
            "The chance that a new word ends after each symbol. 'auto' is .5 for order 1, and .2 for 2.",
            "p#",
            (0.05, 0.95),
            log=False,
        ),
    ] = "auto"
    rho: Annotated[
        Weight,
        Control(
            "ending weight",
            "How many words are imagined beforehand, half of which end an utterance.",
            "ρ",
            WIDE_SLIDER_RANGE,
            when=lambda params, _: params.order == 1,
        ),
    ] = 2.0
    anneal: Annotated[
        bool,
        Control(
            "anneal", "Begin at a temperature of 10 and cool to 1, which helps to find words. Only later sweeps count."
        ),
    ] = True
    cooling: Annotated[
        int,
        Field(ge=1, le=10**7),
        Control(
            "cooling sweeps",
            "How many sweeps the cooling takes. A large corpus does better with more.",
            when=lambda params, _: params.anneal,
        ),
    ] = 400
    type_moves: Annotated[
        bool,
        Control(
            "type moves",
            "Also propose to cut a word, or to join two, in all the places where it occurs. Without such moves, a "
            "word that is used often can hardly change.",
        ),
    ] = True
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"type_moves": False, **saved}, data)
