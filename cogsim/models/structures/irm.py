"""The infinite relational model (IRM), which clusters entities by how they relate to others.

The model assumes that each type of entity, such as people or films, has its own partition z, from a Chinese restaurant
process. A block is one cluster from each axis of a relation R, and all its cells share a probability θ of a link:

    z ~ CRP(α),   θₖₗ ~ Beta(β, β),   Rᵢⱼ ~ Bernoulli(θₖₗ), where k = zᵢ and l = zⱼ

With θ summed out, a block that has n links and m non-links has the likelihood B(n + β, m + β) / B(β, β). In a relation
of counts, the cells of a block share a Poisson rate instead, which has a gamma prior.

Source: Kemp, Tenenbaum, Griffiths, Yamada & Ueda (2006). irm_sampler.py sets up the Markov chain, whose moves are in
compiled/samplers/irm.py. compiled/likelihoods/relation_cells.py has the likelihood of a block. The views are in
views/irm.py and views/irm_graph.py.
"""

from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.drawing.shared_views import diagram_view
from cogsim.models.structures import params
from cogsim.models.structures.family import COASSIGNMENT, FAMILY
from cogsim.models.structures.irm_sampler import IRMSampler, schema_of
from cogsim.models.structures.views import irm, irm_graph
from cogsim.parts.descriptions import Likelihood, PartitionParts

LINKS = Likelihood(
    "Links",
    "",
    (r"\theta_{kl} \sim \mathrm{Beta}(\beta, \beta)", r"R_{ij} \sim \mathrm{Bernoulli}(\theta_{z_i z_j})"),
    "Rᵢⱼ",
    "θₖₗ",
    {"beta": "β"},
    "links",
)
COUNTS = Likelihood(
    "Counts",
    "",
    (r"\lambda_{kl} \sim \mathrm{Gamma}(\mathrm{shape,\ mean})", r"R_{ij} \sim \mathrm{Poisson}(\lambda_{z_i z_j})"),
    "Rᵢⱼ",
    "λₖₗ",
    {"shape": "shape"},
    "counts",
)
PARTS = PartitionParts(
    likelihoods=lambda settings, data: [(COUNTS if params.relation_has_counts(settings, data) else LINKS, ())],
    partitioned="Each type's partition",
    item="thing",
    sharing_prior="types",
)
NEEDS_FURTHER_RELATION = Need("a further relation", lambda setup: bool(setup.inputs))
IRM = Model(
    name="irm",
    title="Relations (IRM)",
    family=FAMILY,
    about="Groups things by how they relate to others: the infinite relational model.",
    assumes="The cells of a block shared a Beta(β, β) probability of a link or, for counts, a Poisson rate under a "
    "gamma prior.",
    citation="Kemp, Tenenbaum, Griffiths, Yamada & Ueda (2006), AAAI",
    stimuli="relations",
    params=params.IRMParams,
    build=IRMSampler,
    schema_of=schema_of,
    views=(
        ModelView("blocks", "Blocks", irm.blocks),
        ModelView("further", "Further relations", irm.further_relations, NEEDS_FURTHER_RELATION),
        ModelView("graph", "Graph of clusters", irm_graph.cluster_graph),
        ModelView("links", "Predicted links", irm.predicted_links),
        COASSIGNMENT,
        *MARKOV_CHAIN_VIEWS,
        diagram_view(PARTS),
    ),
    inputs={"relation": "a further matrix or list of tuples, about some of the same things"},
    repeatable=("relation",),
    parts=PARTS,
)
