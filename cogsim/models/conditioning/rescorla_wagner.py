"""The Rescorla-Wagner model."""

from functools import partial

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.conditioning import associative, params, views
from cogsim.models.conditioning.experiment import Experiment
from cogsim.models.conditioning.family import views_with

RESCORLA_WAGNER = Model(
    name="rescorla-wagner",
    title="Rescorla-Wagner",
    family="Conditioning",
    about="Learns which cues predict an outcome, by moving their weights in proportion to each surprise.",
    assumes="Weights began at 0, and moved on each trial by the learning rate times the prediction error.",
    citation="Rescorla & Wagner (1972), in Classical Conditioning II, 64-99",
    stimuli="trials",
    params=params.DeltaParams,
    build=partial(Experiment, learner=associative.RescorlaWagner),
    views=views_with(ModelView("weights", "Weights", views.weights)),
)
