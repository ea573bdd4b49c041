"""Elimination by aspects, with given aspects.

The model assumes that a person chooses by drawing an aspect in proportion to its weight, dropping the options that lack
it, and repeating until one is left. For a pair of options this gives

    P(i is chosen over j) = (1 − ε) aᵢⱼ / (aᵢⱼ + aⱼᵢ) + ε / 2,   aᵢⱼ = Σₖ wₖ zᵢₖ (1 − zⱼₖ)

zᵢₖ is 1 if option i has aspect k, and ε is the lapse rate. Each weight wₖ has a Gamma(1, 1) prior. If no aspects are
given, each option has one of its own, which is the Bradley-Terry-Luce model.

Source: Tversky (1972). The equations for pairs and for larger sets are in elimination_by_aspects.py. The inference is
`GivenAspectsSampler` in samplers.py, and the views are in views.py.
"""

from cogsim.models.choice.declarations import CHOICE_VIEWS, TEST_INPUTS, choice_model
from cogsim.models.choice.params import AspectParams
from cogsim.models.choice.samplers import GivenAspectsSampler
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS

ASPECTS = choice_model(
    name="aspects",
    title="Elimination by aspects",
    about="Fits the weights of given aspects to paired choices, and predicts the choice from any set.",
    assumes="Choices followed elimination by aspects, and each weight had a Gamma(1, 1) prior.",
    citation="Tversky (1972), Psychological Review 79, 281-299",
    params=AspectParams,
    build=GivenAspectsSampler,
    views=(*CHOICE_VIEWS, *MARKOV_CHAIN_VIEWS),
    inputs={"aspects": "a row for each option, with 1 under every aspect that it has", **TEST_INPUTS},
)
