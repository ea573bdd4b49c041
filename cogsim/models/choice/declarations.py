"""The models of choice."""

from functools import partial

from cogsim.engine.protocol import Model, Need, View
from cogsim.models.choice import views
from cogsim.models.choice.params import AspectParams, LatentAspectParams
from cogsim.models.choice.samplers import GivenAspects, LatentAspects
from cogsim.models.features.views import count

VIEWS = (
    View("aspects", "Aspects and weights", views.aspects),
    View("fit", "Observed, predicted", views.fit),
    View("episode", "One choice", views.episode),
    View("offer", "Choice from the offer", views.from_the_offer),
    View("probabilities", "Choice probabilities", views.table),
)
TESTS = {
    "test": "sets to choose from: a row for each, with 1 under every option that it offers",
    "held-out": "further paired counts, whose probability is found",
}
of_choice = partial(Model, family="Choice", stimuli="pairs", kernels_of="latent-aspects")

ASPECTS = of_choice(
    name="aspects",
    title="Elimination by aspects",
    about="Fits the weights of given aspects to paired choices, and predicts the choice from any set.",
    assumes="Choices followed elimination by aspects, and each weight had a Gamma(1, 1) prior.",
    citation="Tversky (1972), Psychological Review 79, 281-299",
    params=AspectParams,
    build=GivenAspects,
    views=VIEWS,
    inputs={"aspects": "a row for each option, with 1 under every aspect that it has", **TESTS},
)
LATENT_ASPECTS = of_choice(
    name="latent-aspects",
    title="Latent aspects",
    about="Finds the aspects that options share, however many there are, from paired choices alone.",
    assumes="Choices followed elimination by aspects, with an Indian buffet process prior on the aspects and a "
    "Gamma(1, 1) prior on each weight.",
    citation="Görür, Jäkel & Rasmussen (2006), ICML; Miller, Griffiths & Jordan (2008), UAI",
    params=LatentAspectParams,
    build=LatentAspects,
    views=(
        *VIEWS,
        View("count", "Number of aspects", count),
        View("tree", "Tree", views.tree, Need("a tree", lambda setup: "tree" in setup.inputs)),
    ),
    inputs={"tree": "a Newick tree over the options, with every leaf at depth 1", **TESTS},
)
