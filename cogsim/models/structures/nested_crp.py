"""The nested Chinese restaurant process (nested CRP), which arranges documents and topics in a tree.

The model assumes that each document takes a path from the root to a leaf, and that each of its words comes from the
topic of one node on that path. At a node that m earlier documents have passed through, of which m_c went on to child c,

    P(child c) = m_c / (m + γ),   P(a new child) = γ / (m + γ)

Each document has its own distribution over the levels, with a Dirichlet or a stick-breaking prior. A node's topic has a
Dirichlet(η) prior over the V words that occur. If the node has n tokens, of which n_w are the word w, then

    P(w | node) = (n_w + η) / (n + V η)

Source: Blei, Griffiths & Jordan (2010). nested_crp_sampler.py sets up the Markov chain, whose moves are in
compiled/samplers/nested_crp.py. The views are in views/nested_crp.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.structures import params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.nested_crp_sampler import NestedCRPSampler
from cogsim.models.structures.views import nested_crp

NESTED_CRP = Model(
    name="nested-crp",
    title="Hierarchy (nested CRP)",
    family=FAMILY,
    about="Grows a tree over documents or objects, with general words or features near its root.",
    assumes="Each document took a path by the nested Chinese restaurant process, and each of its words a level on that "
    "path. A node's topic had a symmetric Dirichlet(η) prior over the words that occur.",
    citation="Blei, Griffiths & Jordan (2010), Journal of the ACM 57(2)",
    stimuli="documents",
    params=params.NestedCRPParams,
    build=NestedCRPSampler,
    views=(
        ModelView("tree", "Tree", nested_crp.tree),
        ModelView("nodes", "Top words or features", nested_crp.words_by_node),
        ModelView("path", "One item's path", nested_crp.item_path),
        COASSIGNMENT,
        ModelView("count", "Number of leaves", nested_crp.number_of_leaves),
        *MARKOV_CHAIN_VIEWS,
    ),
)
