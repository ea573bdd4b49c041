"""The Kalman filter, as a model of conditioning.

The model assumes that the outcome y is w · x plus Gaussian noise of variance r, where x holds the cues. The weights
have a Gaussian prior, usually with mean 0, and drift by a Gaussian step of variance q after each trial. Their posterior
is then Gaussian, and its mean w and covariance Σ are updated on each trial:

    k = Σx / (xᵀΣx + r),   w ← w + k (y − w · x),   Σ ← Σ − k xᵀΣ + q I

This is the Rescorla-Wagner rule, with the Kalman gain k in place of a fixed learning rate.

Source: Dayan & Kakade (2001). The equations are in compiled/learners/associative.py: see `kalman_gain` and
`kalman_covariance_update`. experiment.py gives each group its own learner, and the views are in views.py.
"""

from dataclasses import replace
from functools import partial

from cogsim.models.conditioning import associative, params
from cogsim.models.conditioning.experiment import ConditioningExperiment
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER

KALMAN = replace(
    RESCORLA_WAGNER,
    name="kalman",
    title="Kalman filter",
    about="Learns which cues predict an outcome, and learns fastest about those that it is least sure of.",
    assumes="Weights had a Gaussian prior and a Gaussian random walk, and outcomes had Gaussian noise.",
    citation="Dayan & Kakade (2001), Advances in Neural Information Processing Systems 13",
    params=params.KalmanParams,
    build=partial(ConditioningExperiment, learner=associative.KalmanFilter),
)
