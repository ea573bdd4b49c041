"""POLE."""

from cogsim.engine.protocol import View
from cogsim.models.functions.family import CHANCES, RESPONSE, of_functions
from cogsim.models.functions.frame import CANVAS
from cogsim.models.functions.pole_network import ExpertParams, Experts
from cogsim.models.functions.views import human_learning

POLE = of_functions(
    name="pole",
    title="POLE (linear experts)",
    about="Pieces a function together from straight lines, by learning which to trust at each x.",
    assumes="A gate of Gaussian input units chose among 961 fixed lines, and began with a bias to y = x.",
    citation="Kalish, Lewandowsky & Kruschke (2004), Psychological Review 111, 1072-1099",
    params=ExpertParams,
    build=Experts,
    views=(RESPONSE, View("gate", "Chief lines", human_learning.gate), CHANCES),
    drawing={**CANVAS, "blocks": 10},
)
