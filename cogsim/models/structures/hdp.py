"""The hierarchical Dirichlet process."""

from dataclasses import replace
from typing import Any

from cogsim.data.domains.corpora import is_documents
from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.clusters.views import categories, category_map
from cogsim.models.structures import hdp_sampler, params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.views import hdp


def in_a_plane(setup: Any) -> bool:
    return setup.kind == "categories" and [column.is_categorical for column in setup.data.columns].count(False) == 2


DOCUMENTS = Need("documents", lambda setup: setup.kind == "documents")
ITEMS = Need("items with a category", lambda setup: setup.kind != "documents")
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
    build=hdp_sampler.build,
    views=(
        ModelView("clusters", "Shared clusters", hdp.clusters, ITEMS),
        ModelView("topics", "Topics", hdp.topics, DOCUMENTS),
        ModelView("franchise", "Franchise", hdp.restaurants),
        ModelView("categories", "Categories", category_map.of_a_mixture, Need("two continuous columns", in_a_plane)),
        categories.PREDICTIONS,
        ModelView("sharing", "Sharing", hdp.sharing),
        ModelView("count", "Number of clusters or topics", hdp.count),
        replace(COASSIGNMENT, needs=ITEMS),
    ),
    inputs={"test": "rows to predict the category of"},
    canvas_params={"sigma0": 1.0},
    compiled_with="hdp",
    other_stimuli={"documents": is_documents},
)
