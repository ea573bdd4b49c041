"""The views, further inputs and default arguments that the declarations of the two models of choice share."""

from functools import partial

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.choice import views

VIEWS = (
    ModelView("aspects", "Aspects and weights", views.aspects),
    ModelView("fit", "Observed, predicted", views.fit),
    ModelView("episode", "One choice", views.episode),
    ModelView("offer", "Choice from the offer", views.from_the_offer),
    ModelView("probabilities", "Choice probabilities", views.table),
)
TESTS = {
    "test": "sets to choose from: a row for each, with 1 under every option that it offers",
    "held-out": "further paired counts, whose probability is found",
}
of_choice = partial(Model, family="Choice", stimuli="pairs", compiled_with="latent-aspects")
