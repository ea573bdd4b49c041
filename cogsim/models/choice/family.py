"""What the declarations of the two models of choice share."""

from functools import partial

from cogsim.engine.protocol import Model, View
from cogsim.models.choice import views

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
