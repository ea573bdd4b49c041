"""Overhypotheses: learning from some bags of marbles what bags in general are like.

The model assumes that the proportions of colours θᵢ in each bag come from one Dirichlet distribution, which is itself
learnt. Its concentration a says how mixed a bag is, and its mean b says which colours are common:

    θᵢ ~ Dirichlet(a · b),   a ~ Exponential,   b ~ Dirichlet(c)
    P(the next marble has colour k) = E[(nₖ + a bₖ) / (n + a)],   after n marbles from the bag, nₖ of that colour

Source: Kemp, Perfors & Tenenbaum (2007). The posterior is computed in overhypotheses_integration.py, and
overhypotheses_posterior.py updates it one bag at a time. The views are in overhypotheses_views.py.
"""

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.concepts.overhypotheses_posterior import OverhypothesesLearner, OverhypothesesParams
from cogsim.models.concepts.overhypotheses_views import bags_figure, concentration_figure, new_bag_figure

OVERHYPOTHESES = Model(
    name="overhypotheses",
    title="Overhypotheses",
    family="Concepts",
    about="Learns from some bags of marbles how much one marble tells of a new bag.",
    assumes="Each bag's shares of the colours were Dirichlet(a·b), with an exponential prior on a and a symmetric "
    "Dirichlet prior on b.",
    citation="Kemp, Perfors & Tenenbaum (2007), Developmental Science 10, 307-321",
    stimuli="bags",
    params=OverhypothesesParams,
    build=OverhypothesesLearner,
    views=(
        ModelView("bags", "Bags", bags_figure),
        ModelView("new", "A new bag", new_bag_figure),
        ModelView("a", "What bags are like", concentration_figure),
    ),
)
