"""Elimination by aspects, with latent aspects.

The model assumes that choices follow elimination by aspects, but that the aspects must be inferred from the choices.
The matrix z of which option has which aspect has an Indian buffet process prior, and each weight wₖ is Gamma(1, 1).

    P(i is chosen over j) = (1 − ε) aᵢⱼ / (aᵢⱼ + aⱼᵢ) + ε / 2,   aᵢⱼ = Σₖ wₖ zᵢₖ (1 − zⱼₖ)

ε is the lapse rate. If a tree over the options is given, options that are close in it tend to share aspects.

Sources: Görür, Jäkel & Rasmussen (2006) and, for the tree, Miller, Griffiths & Jordan (2008). The equation is in
elimination_by_aspects.py. The inference is `LatentAspectsSampler` in samplers.py, and the views are in views.py.
"""

from cogsim.engine.protocol import ModelView, Need
from cogsim.models.choice import views
from cogsim.models.choice.declarations import CHOICE_VIEWS, TEST_INPUTS, choice_model
from cogsim.models.choice.params import LatentAspectParams
from cogsim.models.choice.samplers import LatentAspectsSampler
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.features.views.ownership import count

LATENT_ASPECTS = choice_model(
    name="latent-aspects",
    title="Latent aspects",
    about="Finds the aspects that options share, however many there are, from paired choices alone.",
    assumes="Choices followed elimination by aspects, with an Indian buffet process prior on the aspects and a "
    "Gamma(1, 1) prior on each weight.",
    citation="Görür, Jäkel & Rasmussen (2006), ICML; Miller, Griffiths & Jordan (2008), UAI",
    params=LatentAspectParams,
    build=LatentAspectsSampler,
    views=(
        *CHOICE_VIEWS,
        ModelView("count", "Number of aspects", count),
        ModelView("tree", "Tree", views.tree_figure, Need("a tree", lambda setup: "tree" in setup.inputs)),
        *MARKOV_CHAIN_VIEWS,
    ),
    inputs={"tree": "a Newick tree over the options, with every leaf at depth 1", **TEST_INPUTS},
)
