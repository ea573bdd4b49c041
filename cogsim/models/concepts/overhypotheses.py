"""Overhypotheses."""

from cogsim.engine.protocol import Model, View
from cogsim.models.concepts.overhypotheses_posterior import BagParams, Overhypotheses
from cogsim.models.concepts.overhypotheses_views import bags, new_bag, uniformity

OVERHYPOTHESES = Model(
    name="overhypotheses",
    title="Overhypotheses",
    family="Concepts",
    about="Learns from some bags of marbles how much one marble tells of a new bag.",
    assumes="Each bag's shares of the colours were Dirichlet(a·b), with an exponential prior on a and a symmetric "
    "Dirichlet prior on b.",
    citation="Kemp, Perfors & Tenenbaum (2007), Developmental Science 10, 307-321",
    stimuli="bags",
    params=BagParams,
    build=Overhypotheses,
    views=(View("bags", "Bags", bags), View("new", "A new bag", new_bag), View("a", "What bags are like", uniformity)),
)
