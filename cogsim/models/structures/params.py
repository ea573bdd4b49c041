"""The composite models' parameters."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from cogsim.data import lines, relations, tuples
from cogsim.data.corpora import is_documents
from cogsim.data.patches import is_pictured
from cogsim.data.table import Table
from cogsim.engine.params import Auto, Control, Learn, Params, PositiveNumbers, Probability, Weight
from cogsim.models.clusters.params import (
    Centre,
    Concentration,
    LevelWeight,
    TrustInCentre,
    TrustInWidth,
    Width,
    has_categorical,
    has_continuous,
)

WIDE = (0.01, 100)
Proposals = Annotated[int, Field(ge=0, le=1000)]
Tidy = Annotated[
    bool,
    Control(
        "tidy words",
        "Put words in lower case, and drop the punctuation at their ends.",
        live=False,
        when=lambda _, data: lines.text_column(data) is not None,
    ),
]


def has_counts(params: Any, data: Table) -> bool:
    cells = tuples.in_long_form(data).values[:, -1:] if relations.is_list(data) else data.values
    return bool((cells > 1).any())


class RelationalParams(Params):
    alpha: Concentration = 1.0
    beta: Annotated[
        Weight | Learn,
        Control("link weight", "Imagined links, and gaps, in each block. Small values favour clean blocks.", "β", WIDE),
    ] = "learn"
    same_type: Annotated[
        bool | Auto,
        Control(
            "same type",
            "Whether rows and columns are the same things, with one partition. 'auto' is false for a matrix, and "
            "true for a list of tuples whose first two columns share their names.",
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
            "expected count", "Of a cell that counts. 'auto' is its relation's mean.", "", "around", when=has_counts
        ),
    ] = "auto"
    shape: Annotated[
        Weight | Learn,
        Control(
            "shape", "Of the gamma prior on a block's rate. Small values let blocks differ.", "", WIDE, when=has_counts
        ),
    ] = 1.0
    split_merge: Annotated[
        Proposals, Control("split-merge moves", "Proposals a sweep, for each type, to split a cluster or to merge two.")
    ] = 1


class CrossParams(Params):
    alpha_views: Annotated[
        Weight | Learn,
        Control("new views", "How readily a column opens a new view. Learnt under Gamma(1, 1).", "αᵥ", WIDE),
    ] = 1.0
    alpha: Concentration = 1.0
    beta: LevelWeight = 1.0
    sigma0: Width = "auto"
    nu0: TrustInWidth = 4.0
    mu0: Centre = "auto"
    kappa0: TrustInCentre = 0.1
    split_merge: Annotated[
        Proposals,
        Control(
            "split-merge moves", "Proposals a sweep to split or merge clusters in each view, and to do so to views."
        ),
    ] = 1


class NestedParams(Params):
    depth: Annotated[int, Field(ge=2, le=12), Control("depth", "Nodes on a path, the root included.", live=False)] = 3
    gamma: Annotated[
        Weight | Learn,
        Control("branching", "How readily a document begins a new branch. Learnt under Gamma(1, 1).", "γ", WIDE),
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
            "Imagined words at each level of a document.",
            "α",
            WIDE,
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
            "How many words m is worth.",
            "π",
            (0.1, 1000),
            when=lambda params, _: params.levels != "dirichlet",
        ),
    ] = 100.0
    split_merge: Annotated[
        Proposals, Control("split-merge moves", "Proposals a sweep to split a leaf, or to merge two of one parent.")
    ] = 1
    tidy: Tidy = True


def for_items(declared: Any, applies: Any) -> Any:
    """One of the mixture's parameters, which documents have no use for."""
    kind, control = declared.__origin__, declared.__metadata__[-1]
    features = lambda data: data.without_columns([-1 if data.label is None else data.label])  # noqa: E731
    when = lambda params, data: not is_documents(data) and bool(data.columns) and applies(params, features(data))  # noqa: E731
    return Annotated[kind, replace(control, when=when)]


class SharedParams(Params):
    alpha: Annotated[
        Weight | Learn,
        Control("within a group", "How readily a customer opens a table. Learnt under Gamma(1, 1).", "α", WIDE),
    ] = 1.0
    gamma: Annotated[
        Weight | Learn,
        Control("between groups", "How readily a table orders a new dish. Learnt under Gamma(1, 1).", "γ", WIDE),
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
    tidy: Tidy = True
    beta: for_items(LevelWeight, has_categorical) = 1.0  # type: ignore[valid-type]
    sigma0: for_items(Width, has_continuous) = "auto"  # type: ignore[valid-type]
    nu0: for_items(TrustInWidth, has_continuous) = 4.0  # type: ignore[valid-type]
    mu0: for_items(Centre, has_continuous) = "auto"  # type: ignore[valid-type]
    kappa0: for_items(TrustInCentre, has_continuous) = 0.1  # type: ignore[valid-type]


def in_a_tree(params: Any, data: Table) -> bool:
    return bool(params.tree)


def pictured(params: Any, data: Table) -> bool:
    return is_pictured(data)


class HierarchyParams(Params):
    tree: Annotated[
        bool, Control("tree", "Without superclasses, every category hangs from the root: a flat model.", live=False)
    ] = True
    alpha: Annotated[
        Weight | Learn,
        Control(
            "new superclasses",
            "How readily a category starts one. Learnt under Gamma(1, 1).",
            "α",
            WIDE,
            when=in_a_tree,
        ),
    ] = 1.0
    alpha_object: Annotated[
        Weight | Learn,
        Control("of objects", "How closely an object's topics follow its category's.", "α₁", WIDE),
    ] = "learn"
    alpha_category: Annotated[
        Weight | Learn,
        Control("of categories", "How closely a category's topics follow those above it.", "α₂", WIDE),
    ] = "learn"
    alpha_superclass: Annotated[
        Weight | Learn,
        Control("of superclasses", "How closely a superclass's topics follow the root's.", "α₃", WIDE, when=in_a_tree),
    ] = "learn"
    gamma: Annotated[Weight | Learn, Control("new topics", "How readily the root makes a topic.", "γ", WIDE)] = 3.0
    eta: Annotated[
        Weight | Learn,
        Control(
            "part weight",
            "Imagined uses of each part in each topic. Small values give sharper topics.",
            "η",
            (0.001, 10),
        ),
    ] = 0.1
    shapes: Annotated[
        int,
        Field(ge=1, le=500),
        Control("shapes of patch", "How many the images' patches are sorted into.", live=False, when=pictured),
    ] = 24
    regions: Annotated[
        int,
        Field(ge=1, le=8),
        Control("regions a side", "A part is a shape in one region of the image.", live=False, when=pictured),
    ] = 3


class SegmentationParams(Params):
    order: Annotated[
        int,
        Field(ge=1, le=2),
        Control("order", "1: words are independent. 2: each depends on the one before.", live=False),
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
            "Imagined words, half of which end an utterance.",
            "ρ",
            WIDE,
            when=lambda params, _: params.order == 1,
        ),
    ] = 2.0
    anneal: Annotated[
        bool, Control("anneal", "Begin at a temperature of 10, and cool to 1. Only then are sweeps the posterior's.")
    ] = True
    cooling: Annotated[
        int,
        Field(ge=1, le=10**7),
        Control(
            "cooling sweeps",
            "How long the cooling takes, from the first sweep. A large corpus repays more.",
            when=lambda p, _: p.anneal,
        ),
    ] = 400
