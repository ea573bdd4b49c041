"""What the two models of choice share: their figures, their optional tables of test data, and default settings."""

from functools import partial

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.choice import views

CHOICE_VIEWS = (
    ModelView("aspects", "Aspects and weights", views.aspects_figure),
    ModelView("fit", "Observed, predicted", views.fit_figure),
    ModelView("episode", "One choice", views.simulated_choice_figure),
    ModelView("offer", "Choice from the offer", views.offer_figure),
    ModelView("probabilities", "Choice probabilities", views.choice_probabilities_figure),
)
TEST_INPUTS = {
    "test": "sets to choose from: a row for each, with 1 under every option that it offers",
    "held-out": "further paired counts, whose probability is found",
}
choice_model = partial(Model, family="Choice", stimuli="pairs")
