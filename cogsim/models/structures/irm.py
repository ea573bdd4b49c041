"""The infinite relational model."""

from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.structures import params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.irm_sampler import InfiniteRelational, schema_of
from cogsim.models.structures.views import irm, irm_graph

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
    schema_of=schema_of,
    views=(
        ModelView("blocks", "Blocks", irm.blocks),
        ModelView("further", "Further relations", irm.further, Need("a further relation", lambda s: bool(s.inputs))),
        ModelView("graph", "Graph of clusters", irm_graph.graph),
        ModelView("links", "Predicted links", irm.links),
        COASSIGNMENT,
    ),
    inputs={"relation": "a further matrix or list of tuples, about some of the same things"},
    repeatable=("relation",),
    compiled_with="irm",
)
