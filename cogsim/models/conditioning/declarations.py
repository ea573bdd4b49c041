"""The four models of conditioning."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.domains.trials import Trials
from cogsim.engine.protocol import Model, Need, View
from cogsim.errors import InputError
from cogsim.models.conditioning import associative, causes, params, views
from cogsim.models.conditioning.experiment import Experiment


def has_tests(setup: Any) -> bool:
    try:
        return bool(np.isnan(Trials(setup.data).y).any())
    except InputError:
        return False


def views_with(own: View) -> tuple[View, ...]:
    tests = View("tests", "Tests", views.tests, Need("a trial with no outcome", has_tests))
    return View("responses", "Response by trial", views.responses), own, tests, View("design", "Design", views.design)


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
    views=views_with(View("weights", "Weights", views.weights)),
)
KALMAN = replace(
    RESCORLA_WAGNER,
    name="kalman",
    title="Kalman filter",
    about="Learns which cues predict an outcome, and learns fastest about those that it is least sure of.",
    assumes="Weights had a zero-mean Gaussian prior and a Gaussian random walk, and outcomes had Gaussian noise.",
    citation="Dayan & Kakade (2001), Advances in Neural Information Processing Systems 13",
    params=params.KalmanParams,
    build=partial(Experiment, learner=associative.Kalman),
)
LATENT_CAUSE = replace(
    RESCORLA_WAGNER,
    name="latent-cause",
    title="Latent cause",
    about="Sorts trials by their hidden cause, so that extinction can be new learning and not forgetting.",
    assumes="Causes had a Chinese restaurant process prior, and each cue and the outcome a chance under a Beta(β, β) "
    "prior for each cause.",
    citation="Gershman, Blei & Niv (2010), Psychological Review 117, 197-209",
    params=params.LatentCauseParams,
    build=partial(Experiment, learner=causes.latent_cause, binary=True),
    views=views_with(View("causes", "Causes by trial", views.causes)),
    kernels_of="mixture",
)
MULTIPLE_CAUSES = replace(
    LATENT_CAUSE,
    name="multiple-causes",
    title="Multiple causes",
    about="Explains each trial by several hidden causes at once, each of which brings on some cues or the outcome.",
    assumes="Causes had an Indian buffet process prior, Bernoulli(φ) links to events, and a noisy-OR likelihood.",
    citation="After Courville, Daw & Touretzky (2006), Trends in Cognitive Sciences 10, 294-300",
    params=params.MultipleCauseParams,
    build=partial(Experiment, learner=causes.MultipleCauses, binary=True),
    kernels_of="features",
)
