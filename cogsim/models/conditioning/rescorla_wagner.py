"""The Rescorla-Wagner model.

The model assumes that each cue has an associative weight, which usually starts at 0. Given the cues x, the learner
expects the outcome w · x. After the outcome y, the weights of the cues that were present move in proportion to the
error:

    w ← w + η x (y − w · x)

η is the learning rate, which may differ when the error is negative. The cues share one error, so they compete to
predict the outcome.

Source: Rescorla & Wagner (1972). The equation is `rescorla_wagner_update` in compiled/learners/associative.py.
experiment.py gives each group its own learner, and the views are in views.py.
"""

from functools import partial

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.conditioning import associative, params, views
from cogsim.models.conditioning.declarations import conditioning_views
from cogsim.models.conditioning.experiment import ConditioningExperiment

RESCORLA_WAGNER = Model(
    name="rescorla-wagner",
    title="Rescorla-Wagner",
    family="Conditioning",
    about="Learns which cues predict an outcome, by moving their weights in proportion to each surprise.",
    assumes="Weights moved on each trial by the learning rate times the prediction error.",
    citation="Rescorla & Wagner (1972), in Classical Conditioning II, 64-99",
    stimuli="trials",
    params=params.RescorlaWagnerParams,
    build=partial(ConditioningExperiment, learner=associative.RescorlaWagner),
    views=conditioning_views(ModelView("weights", "Weights", views.weights_figure)),
)
