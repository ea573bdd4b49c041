"""Elimination by aspects, with given aspects."""

from cogsim.models.choice.family import TESTS, VIEWS, of_choice
from cogsim.models.choice.params import AspectParams
from cogsim.models.choice.samplers import GivenAspects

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
