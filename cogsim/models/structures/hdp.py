"""The hierarchical Dirichlet process (HDP), by which categories share clusters, or documents share topics.

The model assumes that each group (a category or a document) has a Dirichlet process with concentration α, and that all
of those have as their base one Dirichlet process with concentration γ. In the Chinese restaurant franchise, a group is
a restaurant, its items or word tokens are customers at tables, and each table is served one dish: a cluster or a topic.
The next customer in group j has dish k with probability

    P(k) = (nⱼₖ + α βₖ) / (nⱼ + α),   βₖ = mₖ / (m + γ), or γ / (m + γ) for a new dish

where nⱼₖ of the group's nⱼ customers have dish k, and so do mₖ of the m tables in all the groups.

Sources: Teh, Jordan, Beal & Blei (2006); Griffiths, Canini, Sanborn & Navarro (2007). hdp_sampler.py sets up the Markov
chain, whose moves are in compiled/samplers/hdp.py. The views are in views/hdp.py.
"""

from dataclasses import replace

from cogsim.data.domains.corpora import is_documents
from cogsim.engine.protocol import Model, ModelView, Need, SetupLike
from cogsim.models.clusters.views import categories, category_map
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.structures import hdp_sampler, params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.views import hdp


def has_two_continuous_columns(setup: SetupLike) -> bool:
    """True if the stimuli are items in categories with exactly two continuous columns, so that a map can be drawn."""
    return setup.kind == "categories" and [column.is_categorical for column in setup.data.columns].count(False) == 2


NEEDS_DOCUMENTS = Need("documents", lambda setup: setup.kind == "documents")
NEEDS_ITEMS = Need("items with a category", lambda setup: setup.kind != "documents")
HDP = Model(
    name="hdp",
    title="Shared clusters (HDP)",
    family=FAMILY,
    about="Lets categories share clusters, or documents share topics: the hierarchical Dirichlet process.",
    assumes="Each category or document had a Dirichlet process (α), whose base was one shared Dirichlet process (γ). "
    "A cluster's columns had the conjugate priors of the mixture, and a topic a symmetric Dirichlet(η) prior.",
    citation="Teh, Jordan, Beal & Blei (2006), JASA 101, 1566-1581; Griffiths, Canini, Sanborn & Navarro (2007)",
    stimuli="categories",
    params=params.HDPParams,
    build=hdp_sampler.build_sampler,
    views=(
        ModelView("clusters", "Shared clusters", hdp.clusters, NEEDS_ITEMS),
        ModelView("topics", "Topics", hdp.topics, NEEDS_DOCUMENTS),
        ModelView("franchise", "Franchise", hdp.franchise),
        ModelView(
            "categories",
            "Categories",
            category_map.mixture_categories,
            Need("two continuous columns", has_two_continuous_columns),
        ),
        categories.PREDICTIONS,
        ModelView("sharing", "Sharing", hdp.sharing),
        ModelView("count", "Number of clusters or topics", hdp.number_of_components),
        replace(COASSIGNMENT, needs=NEEDS_ITEMS),
        *MARKOV_CHAIN_VIEWS,
    ),
    inputs={"test": "rows to predict the category of"},
    canvas_params={"sigma0": 1.0},
    other_stimuli={"documents": is_documents},
)
