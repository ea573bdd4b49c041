"""What the compiled learners of categories share: how their trials are given, and how they choose a category.

Each learner's entry point begins with the arrays of `Trials` (in models/clusters/supervised_learner.py):

- `points`, stimuli × axes, has each distinct stimulus as a point.
- `own_axes`, stimuli × features, has the axis on which a stimulus's difference from any other point is measured, for
  each feature (see models/clusters/feature_coding.py).
- `shown` has the stimulus of each trial.
- `categories` has the category of each trial, or -1 if it has no label. It may be shorter than `shown`. The further
  stimuli are then all classified by the learner as it stands, and change nothing.

It ends with `values`, which has a row of parameters for each set, and `predictions`, which it fills with sets × trials
× categories. A set that the model refuses gets NaN. Any other array that it writes is left as the last set made it.
They are all separate arrays, since a tuple of them would take longer to pass than a short experiment takes to run.
"""

import math

import numpy as np

from cogsim.compiled.runtime.elementary import exp
from cogsim.compiled.runtime.jit import inlined, subroutine

MAX_DIFFERENCE = 1e100  # differences are capped at this, so that their squares cannot overflow


@inlined
def choose_by_softmax(evidence: np.ndarray, determinism: float, probabilities: np.ndarray) -> None:
    """Fill `probabilities` with P(k) ∝ exp(determinism × evidence[k]). If all the evidence is −∞, they are equal."""
    greatest = -math.inf
    for k in range(len(evidence)):
        greatest = max(greatest, evidence[k])
    total = 0.0
    for k in range(len(evidence)):
        probabilities[k] = 1.0 if evidence[k] == greatest else exp(determinism * (evidence[k] - greatest))
        total += probabilities[k]
    for k in range(len(evidence)):
        probabilities[k] /= total


@inlined
def humble_teacher_error(output: float, is_true_category: bool, wrong_target: float) -> float:
    """Return the target less the output. The true category's target is 1, and to go beyond a target is no error."""
    return max(1.0 - output, 0.0) if is_true_category else min(wrong_target - output, 0.0)


@subroutine
def are_in_range(values: np.ndarray, positive: int) -> bool:
    """Return whether all these parameters are finite, the first `positive` of them above 0, and the rest at least 0."""
    for index in range(len(values)):
        if not 0 <= values[index] < math.inf or (index < positive and values[index] == 0):
            return False
    return True


@subroutine
def fill(array: np.ndarray, value: float) -> None:
    """Set every entry of an array to this value."""
    for index in range(array.size):
        array.flat[index] = value
