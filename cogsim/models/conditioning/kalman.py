"""The Kalman filter."""

from dataclasses import replace
from functools import partial

from cogsim.models.conditioning import associative, params
from cogsim.models.conditioning.experiment import Experiment
from cogsim.models.conditioning.rescorla_wagner import RESCORLA_WAGNER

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
