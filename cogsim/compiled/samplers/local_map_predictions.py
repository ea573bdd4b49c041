"""Local MAP's prediction of every trial's label, for many values of its parameters in one call, as a fit needs.

Each trial is made by the functions of mixture_particles.py that stepping uses. Nothing is recorded for explanations.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.runtime.jit import entry_point, inlined
from cogsim.compiled.samplers.mixture_particles import (
    Particles,
    assign_item,
    forget_items,
    most_probable_cluster,
    needs_more_slots,
    weigh_clusters_by_features,
    weigh_labels,
)

# One of the parameters that are varied. Its value, which must be from `lowest` to `highest`, is multiplied by `scale`
# to give the hyperparameter whose index is `place`.
VARIED_PARAMETER = np.dtype(
    (np.record, [("place", np.int64), ("scale", float), ("lowest", float), ("highest", float)]), align=True
)


class VariedParameters(NamedTuple):
    """How a row of the parameters' values reaches the prior and the likelihoods."""

    parameters: np.ndarray  # of type VARIED_PARAMETER, with an entry for each number in a row
    hyperparameters: np.ndarray  # the array that the prior and the likelihoods read
    # If labels have a β of their own, it is the last hyperparameter, and this has each categorical code's prior count
    # in units of it, or 0 if the code is not a label's. Otherwise this is empty.
    label_prior_counts: np.ndarray


@entry_point
def predict_labels(
    particles: Particles, varied: VariedParameters, first_level: int, values: np.ndarray, predictions: np.ndarray
) -> bool:
    """Run local MAP through the items with each row of `values`, and fill `predictions`: rows × items × levels.

    They are P(label | the item's features, the earlier items), for the levels from `first_level` on. A row of values
    that the model would refuse gets NaN. Returns False, with the work unfinished, if the particle needs more slots.
    """
    for row in range(len(values)):
        is_valid = set_hyperparameters(particles, varied, values[row])
        if is_valid:
            particles.clusters.forget_cached_terms()
            forget_items(particles, 0)
            for item in range(len(particles.item_labels)):
                if needs_more_slots(particles):
                    return False
                weigh_clusters_by_features(particles, item)
                weigh_labels(particles, item)
                total = 0.0
                for weight in particles.label_weights:
                    total += weight
                if not 0 < total < math.inf:
                    is_valid = False
                    break
                for level in range(first_level, len(particles.label_weights)):
                    predictions[row, item, level - first_level] = particles.label_weights[level] / total
                assign_item(particles, 0, item, most_probable_cluster(particles, 0))
        if not is_valid:
            for item in range(predictions.shape[1]):
                for option in range(predictions.shape[2]):
                    predictions[row, item, option] = math.nan
    return True


@inlined
def set_hyperparameters(particles: Particles, varied: VariedParameters, values: np.ndarray) -> bool:
    """Give the prior and the likelihoods these values of the parameters, and return whether they are allowed."""
    for index in range(len(varied.parameters)):
        parameter = varied.parameters[index]
        if not parameter.lowest <= values[index] <= parameter.highest:
            return False
        varied.hyperparameters[parameter.place] = values[index] * parameter.scale
    categorical = particles.clusters.categorical
    for code, prior_count in enumerate(varied.label_prior_counts):
        if prior_count:
            label_beta = varied.hyperparameters[len(varied.hyperparameters) - 1]
            categorical.prior_counts[code] = prior_count * (label_beta / categorical.hyperparameters[0].beta)
    return particles.prior.weight_of_new_cluster(1, 1) > 0  # under Pitman-Yor, α must be above −d
