"""The models that are composed of Chinese restaurants."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.domains.corpora import is_documents
from cogsim.data.domains.patches import is_pictured
from cogsim.data.io.lines import text_column
from cogsim.data.table import Table
from cogsim.engine.protocol import Model, Need, View
from cogsim.models.clusters import category_map, category_views
from cogsim.models.clusters import views as cluster_views
from cogsim.models.structures import (
    crosscat_views,
    franchise_views,
    hdp,
    hierarchy_views,
    params,
    relation_graph,
    relation_views,
    tree_views,
    word_views,
)
from cogsim.models.structures.crosscat import CrossCat
from cogsim.models.structures.gaps import partly_missing
from cogsim.models.structures.hierarchy import CategoryHierarchy
from cogsim.models.structures.nested import NestedTopics
from cogsim.models.structures.relational import InfiniteRelational
from cogsim.models.structures.segmentation import Segmentation

FAMILY = "Structures"
COASSIGNMENT = View("coassignment", "Co-assignment", cluster_views.coassignment)


def has_gaps(setup: Any) -> bool:
    return bool(partly_missing(setup.data))


def lacks_a_label(data: Table) -> bool:
    return data.label is not None and bool(np.isnan(data.values[:, data.label]).any())


def is_spaced(setup: Any) -> bool:
    return any(" " in text for text in text_column(setup.data) or ())


def in_a_plane(setup: Any) -> bool:
    return setup.kind == "categories" and [column.is_categorical for column in setup.data.columns].count(False) == 2


DOCUMENTS = Need("documents", lambda setup: setup.kind == "documents")
ITEMS = Need("items with a category", lambda setup: setup.kind != "documents")

IRM = Model(
    name="irm",
    title="Relations (IRM)",
    family=FAMILY,
    about="Groups things by how they relate to others: the infinite relational model.",
    assumes="Each type had a Chinese restaurant process prior on its partition. The cells of a block shared a "
    "Beta(β, β) probability of a link or, for counts, a Poisson rate under a gamma prior.",
    citation="Kemp, Tenenbaum, Griffiths, Yamada & Ueda (2006), AAAI",
    stimuli="relations",
    params=params.RelationalParams,
    build=InfiniteRelational,
    views=(
        View("blocks", "Blocks", relation_views.blocks),
        View(
            "further", "Further relations", relation_views.further, Need("a further relation", lambda s: bool(s.inputs))
        ),
        View("graph", "Graph of clusters", relation_graph.graph),
        View("links", "Predicted links", relation_views.links),
        COASSIGNMENT,
    ),
    inputs={"relation": "a further matrix or list of tuples, about some of the same things"},
    repeatable=("relation",),
    kernels_of="irm",
)
CROSSCAT = Model(
    name="crosscat",
    title="Cross-cutting (CrossCat)",
    family=FAMILY,
    about="Finds several systems of categories for the same items, each accounting for some of the columns.",
    assumes="A Chinese restaurant process grouped the columns into views, and another the rows within each view. "
    "Categorical columns had a symmetric Dirichlet(β) prior, and continuous ones a normal-inverse-χ² prior.",
    citation="Shafto, Kemp, Mansinghka & Tenenbaum (2011), Cognition 120, 1-25",
    stimuli="cells",
    params=params.CrossParams,
    build=CrossCat,
    views=(
        View("views", "The table, by view", crosscat_views.split_table),
        View("dependence", "Dependence", crosscat_views.dependence),
        View("missing", "Missing cells", crosscat_views.missing_cells, Need("a missing cell", has_gaps)),
        category_views.PREDICTIONS,
        View("count", "Number of views", crosscat_views.count),
    ),
    inputs={"test": "rows to predict the label of or, without a label column, the density of"},
    kernels_of="crosscat",
)
NESTED_CRP = Model(
    name="nested-crp",
    title="Hierarchy (nested CRP)",
    family=FAMILY,
    about="Grows a tree over documents or objects, with general words or features near its root.",
    assumes="Each document took a path by the nested Chinese restaurant process, and each of its words a level on that "
    "path. A node's topic had a symmetric Dirichlet(η) prior over the words that occur.",
    citation="Blei, Griffiths & Jordan (2010), Journal of the ACM 57(2)",
    stimuli="documents",
    params=params.NestedParams,
    build=NestedTopics,
    views=(
        View("tree", "Tree", tree_views.tree),
        View("nodes", "Top words or features", tree_views.nodes),
        View("path", "One item's path", tree_views.path),
        COASSIGNMENT,
        View("count", "Number of leaves", tree_views.count),
    ),
    kernels_of="nested-crp",
)
HDP = Model(
    name="hdp",
    title="Shared clusters (HDP)",
    family=FAMILY,
    about="Lets categories share clusters, or documents share topics: the hierarchical Dirichlet process.",
    assumes="Each category or document had a Dirichlet process (α), whose base was one shared Dirichlet process (γ). "
    "A cluster's columns had the conjugate priors of the mixture, and a topic a symmetric Dirichlet(η) prior.",
    citation="Teh, Jordan, Beal & Blei (2006), JASA 101, 1566-1581; Griffiths, Canini, Sanborn & Navarro (2007)",
    stimuli="categories",
    params=params.SharedParams,
    build=hdp.build,
    views=(
        View("clusters", "Shared clusters", franchise_views.clusters, ITEMS),
        View("topics", "Topics", franchise_views.topics, DOCUMENTS),
        View("franchise", "Franchise", franchise_views.restaurants),
        View("categories", "Categories", category_map.of_a_mixture, Need("two continuous columns", in_a_plane)),
        category_views.PREDICTIONS,
        View("sharing", "Sharing", franchise_views.sharing),
        View("count", "Number of clusters or topics", franchise_views.count),
        replace(COASSIGNMENT, needs=ITEMS),
    ),
    inputs={"test": "rows to predict the category of"},
    drawing={"sigma0": 1.0},
    kernels_of="hdp",
    other_stimuli={"documents": is_documents},
)
TESTED = Need("test rows", lambda setup: "test" in setup.inputs or lacks_a_label(setup.data.labelled()))
MARKED = Need("test rows with labels", lambda setup: "test" in setup.inputs)
BRANCHED = Need("tree=true", lambda setup: setup.params.tree)
CATEGORY_HIERARCHY = Model(
    name="category-hierarchy",
    title="Category hierarchy",
    family="Discovering structure",
    about="Groups categories into superclasses, so that a new one can be learnt from a single example.",
    assumes="An object was a bag of parts. Its topics followed a hierarchical Dirichlet process through its category "
    "and any superclass, which came from a Chinese restaurant process. A topic had a Dirichlet(η) prior over parts.",
    citation="Salakhutdinov, Tenenbaum & Torralba (2012), Advances in Neural Information Processing Systems 24",
    stimuli="objects",
    params=params.HierarchyParams,
    build=CategoryHierarchy,
    views=(
        View("tree", "Categories in their tree", hierarchy_views.tree),
        View("topics", "Topics", hierarchy_views.topics),
        View("together", "Sharing a superclass", hierarchy_views.together, BRANCHED),
        View("accuracy", "Accuracy", hierarchy_views.accuracy, MARKED),
        View("predictions", "Test rows", hierarchy_views.predictions, TESTED),
        View("count", "Number of superclasses", hierarchy_views.count, BRANCHED),
    ),
    inputs={"test": "objects to predict the category of; with their labels, the accuracy is found"},
    kernels_of="category-hierarchy",
    other_stimuli={"labelled images": is_pictured},
)
SEGMENTATION = Model(
    name="segmentation",
    title="Word segmentation",
    family=FAMILY,
    about="Finds the words in utterances that have lost their spaces.",
    assumes="Words came from a Dirichlet process or, for order 2, from one for each preceding word with a shared base. "
    "A new word had a geometric length and uniform symbols.",
    citation="Goldwater, Griffiths & Johnson (2009), Cognition 112, 21-54",
    stimuli="utterances",
    params=params.SegmentationParams,
    build=Segmentation,
    views=(
        View("text", "Boundaries", word_views.text),
        View("lexicon", "Lexicon", word_views.lexicon),
        View("scores", "Scores", word_views.scores, Need("spaces between the true words", is_spaced)),
        View("boundaries", "Chance of a boundary", word_views.posterior),
    ),
    kernels_of="segmentation",
)
