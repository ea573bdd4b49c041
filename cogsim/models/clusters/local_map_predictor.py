"""Local MAP's predictions of the labels as a function of its parameters, for a fit.

The arithmetic is in cogsim/compiled/samplers/local_map_predictions.py.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.encoded_stimuli import EncodedStimuli
from cogsim.models.clusters.params import MixtureParams
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues
from cogsim.parts.partition_prior_params import MIN_ALPHA
from cogsim.parts.partition_priors import BY_NAME, DeclaredPrior, PitmanYorProcess, prior_of_kind

if TYPE_CHECKING:
    from cogsim.compiled.samplers.mixture_particles import Particles

FIRST_SLOTS = 32  # for clusters. They are doubled whenever they run out


class LocalMAPLearner(Protocol):
    """What the predictor needs of `SequentialMixture`, in sequential.py."""

    params: MixtureParams
    data: Table
    task: CategoryTask
    stimuli: EncodedStimuli

    def empty_particles(self, prior: DeclaredPrior, values: HyperparameterValues, slots: int) -> "Particles": ...


class VariableParameter(NamedTuple):
    """A parameter that a fit can vary, and the hyperparameter that is in proportion to it."""

    value: float
    hyperparameter: Hyperparameter
    scale: float = 1.0  # the hyperparameter divided by the parameter


def local_map_predictor(learner: LocalMAPLearner, first_level: int = 0) -> TrialPredictor:
    """Return the predictor of a local MAP learner's responses, for the label's levels from `first_level` on.

    It varies every parameter that is one number and that has an effect, apart from `mu0` and `count_mean`.
    """
    params, stimuli = learner.params, learner.stimuli
    prior = prior_of_kind(BY_NAME[params.prior], params, learner.data)  # sticky even if its stickiness is now 0
    hyperparameters = [*stimuli.likelihood.hyperparameters, *prior.hyperparameters]
    label_prior_counts = np.empty(0)
    if isinstance(params.beta_label, float):
        hyperparameters.append(Hyperparameter("beta_label", "β", params.beta_label, 1.0))
        label_prior_counts = stimuli.label_prior_counts()
    hyperparameter_values = HyperparameterValues(hyperparameters)
    variable = variable_parameters(learner, hyperparameters)

    module = compiled.samplers.local_map_predictions
    descriptions = [
        (hyperparameter_values.index_of(each.hyperparameter), each.scale, *allowed_range(learner, name))
        for name, each in variable.items()
    ]
    varied = module.VariedParameters(
        np.array(descriptions, module.VARIED_PARAMETER), hyperparameter_values.array, label_prior_counts
    )

    def compiled_call(slots: int) -> Callable[[np.ndarray, np.ndarray], bool]:
        """Return `predict_labels` for a particle with this many slots, and prior counts that it is free to change."""
        particles = learner.empty_particles(prior, hyperparameter_values, slots)
        categorical = particles.clusters.categorical
        categorical = categorical._replace(prior_counts=categorical.prior_counts.copy())
        particles = particles._replace(clusters=particles.clusters._replace(categorical=categorical))
        return compiled.runtime.dispatcher.with_leading_arguments(module.predict_labels, particles, varied, first_level)

    slots = FIRST_SLOTS
    predict_labels = compiled_call(slots)
    trial_count, option_count = len(learner.data), len(learner.task.levels) - first_level

    def predict(values: np.ndarray, predictions: np.ndarray) -> None:
        nonlocal slots, predict_labels
        set_count, number_count = values.shape
        if number_count != len(variable) or predictions.shape != (set_count, trial_count, option_count):
            raise ValueError(f"values of shape {values.shape} cannot give predictions of shape {predictions.shape}")
        while not predict_labels(values, predictions):
            slots *= 2
            predict_labels = compiled_call(slots)

    return TrialPredictor({name: each.value for name, each in variable.items()}, predict)


def variable_parameters(
    learner: LocalMAPLearner, hyperparameters: list[Hyperparameter]
) -> dict[str, VariableParameter]:
    """Return, by name, the learner's parameters that have an effect, and have it only through one hyperparameter."""
    params, gaussian = learner.params, learner.stimuli.likelihood.gaussian
    specs = params.specs()
    variable = {
        each.name: VariableParameter(each.first_value, each)
        for each in hyperparameters
        if each.name in specs and specs[each.name].kind == "number"
    }
    if isinstance(params.sigma0, float):  # it is in the data's units, and the hyperparameter is in standardised ones
        factor = gaussian.sigma0_factor
        variable["sigma0"] = VariableParameter(params.sigma0, factor, factor.first_value / params.sigma0)
    return {
        name: variable[name] for name in specs if name in variable and specs[name].control.when(params, learner.data)
    }


def allowed_range(learner: LocalMAPLearner, name: str) -> tuple[float, float]:
    """Return the lowest and highest values that the learner's parameter may have under its prior."""
    lowest, highest = learner.params.specs()[name].extremes
    if name == "alpha" and learner.params.prior != PitmanYorProcess.name:
        return MIN_ALPHA, highest
    return lowest, highest
