"""The nested CRP."""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.structures import params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.nested_crp_sampler import NestedTopics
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
    params=params.NestedParams,
    build=NestedTopics,
    views=(
        ModelView("tree", "Tree", nested_crp.tree),
        ModelView("nodes", "Top words or features", nested_crp.nodes),
        ModelView("path", "One item's path", nested_crp.path),
        COASSIGNMENT,
        ModelView("count", "Number of leaves", nested_crp.count),
    ),
    compiled_with="nested-crp",
)
