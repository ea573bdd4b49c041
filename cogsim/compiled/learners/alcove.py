"""The arithmetic of ALCOVE (Kruschke, 1992), and of the variant by Nosofsky et al. (1994).

    Hⱼ = exp(−c Σᵢ αᵢ |hⱼᵢ − xᵢ|)                   `activate`
    Oₖ = Σⱼ wⱼₖ Hⱼ                                  `activate`
    P(k) ∝ exp(φ Oₖ)
    Δwⱼₖ = λw (tₖ − Oₖ) Hⱼ                          `learn`
    Δαᵢ = −λα c Σⱼ Σₖ (tₖ − Oₖ) wⱼₖ Hⱼ |hⱼᵢ − xᵢ|   `learn`

x is the stimulus, hⱼ is the position of hidden node j, αᵢ is the attention to feature i, and tₖ is category k's target.
In the variant, P(k) ∝ max(Oₖ, 0) + b, a wrong category's target is 0 and not −1, and attention always sums to 1.
"""

import math

import numpy as np

from cogsim.compiled.learners.categorising import (
    MAX_DIFFERENCE,
    are_in_range,
    choose_by_softmax,
    fill,
    humble_teacher_error,
)
from cogsim.compiled.runtime.elementary import exp
from cogsim.compiled.runtime.jit import entry_point, inlined

# The targets are within ±1, so an output that misses its target by more than this was put there by overshooting.
MAX_ERROR = 5.0


@entry_point
def run_alcove(
    points: np.ndarray,
    own_axes: np.ndarray,
    shown: np.ndarray,
    categories: np.ndarray,
    is_variant: bool,
    nodes: np.ndarray,
    weights: np.ndarray,
    differences: np.ndarray,
    activations: np.ndarray,
    errors: np.ndarray,
    attention: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Respond to each trial, and then learn from its label. categorising.py describes the first and last arguments.

    A row of `values` is c, φ, b, λα and λw. `nodes` has the point of each hidden node. It writes `weights` (nodes ×
    categories), the `outputs` on each trial, and the `attention` before each trial and after the last. `differences`
    (nodes × features), `activations` and `errors` are scratch.
    """
    features = own_axes.shape[1]
    for index in range(len(values)):
        sensitivity, determinism, background_noise = values[index, 0], values[index, 1], values[index, 2]
        attention_rate, weight_rate = values[index, 3], values[index, 4]
        if not are_in_range(values[index], 3):
            fill(predictions[index], math.nan)
            continue
        fill(weights, 0.0)
        fill(attention[0], 1 / features)
        for trial in range(len(shown)):
            before, after, output = attention[trial], attention[trial + 1], outputs[trial]
            measure_differences(points[shown[trial]], own_axes[shown[trial]], nodes, differences)
            activate(differences, before, sensitivity, weights, activations, output)
            if is_variant:
                choose_by_ratio(output, background_noise, predictions[index, trial])
            else:
                choose_by_softmax(output, determinism, predictions[index, trial])

            if trial < len(categories) and categories[trial] >= 0:
                for k in range(len(errors)):
                    errors[k] = humble_teacher_error(output[k], k == categories[trial], 0.0 if is_variant else -1.0)
                if is_unstable(errors):
                    fill(predictions[index], math.nan)
                    break
                learn(differences, activations, errors, attention_rate * sensitivity, weight_rate, weights, after)
                shift_attention(before, after, is_variant)
            else:
                for feature in range(features):
                    after[feature] = before[feature]


@inlined
def measure_differences(probe: np.ndarray, axes: np.ndarray, nodes: np.ndarray, differences: np.ndarray) -> None:
    """Fill `differences` with |hⱼᵢ − xᵢ|, which is taken as 0 if the node or the stimulus lacks the cell."""
    for node in range(len(nodes)):
        for feature in range(len(axes)):
            difference = abs(nodes[node, axes[feature]] - probe[axes[feature]])
            differences[node, feature] = 0.0 if math.isnan(difference) else min(difference, MAX_DIFFERENCE)


@inlined
def activate(
    differences: np.ndarray,
    attention: np.ndarray,
    sensitivity: float,
    weights: np.ndarray,
    activations: np.ndarray,
    output: np.ndarray,
) -> None:
    """Fill `activations` with each hidden node's Hⱼ, and `output` with each category's Oₖ."""
    for node in range(len(activations)):
        distance = 0.0
        for feature in range(len(attention)):
            distance += attention[feature] * differences[node, feature]
        activations[node] = exp(-sensitivity * distance)
    for k in range(len(output)):
        total = 0.0
        for node in range(len(activations)):
            total += weights[node, k] * activations[node]
        output[k] = total


@inlined
def is_unstable(errors: np.ndarray) -> bool:
    too_large = 0
    for k in range(len(errors)):
        too_large += not abs(errors[k]) <= MAX_ERROR  # which is also true of NaN
    return too_large > 0


@inlined
def choose_by_ratio(output: np.ndarray, background_noise: float, probabilities: np.ndarray) -> None:
    """Fill `probabilities` with P(k) ∝ max(Oₖ, 0) + b."""
    total = 0.0
    for k in range(len(output)):
        probabilities[k] = max(output[k], 0.0) + background_noise
        total += probabilities[k]
    for k in range(len(output)):
        probabilities[k] /= total


@inlined
def learn(
    differences: np.ndarray,
    activations: np.ndarray,
    errors: np.ndarray,
    attention_step: float,
    weight_rate: float,
    weights: np.ndarray,
    attention_changes: np.ndarray,
) -> None:
    """Update the weights, and fill `attention_changes` with Δα, which uses the weights from before the update.

    `attention_step` is λα c.
    """
    for feature in range(len(attention_changes)):
        attention_changes[feature] = 0.0
    for node in range(len(activations)):
        node_error = 0.0
        for k in range(len(errors)):
            node_error += errors[k] * weights[node, k]
            weights[node, k] += weight_rate * errors[k] * activations[node]
        step = attention_step * node_error * activations[node]
        for feature in range(len(attention_changes)):
            attention_changes[feature] -= step * differences[node, feature]


@inlined
def shift_attention(before: np.ndarray, after: np.ndarray, keeps_total: bool) -> None:
    """Replace the changes in `after` with the attention that they lead to, which is never below 0.

    With `keeps_total`, the changes have their mean removed, and the result is rescaled to sum to 1.
    """
    mean_change = 0.0
    if keeps_total:
        for feature in range(len(after)):
            mean_change += after[feature] / len(after)
    total = 0.0
    for feature in range(len(after)):
        after[feature] = max(before[feature] + (after[feature] - mean_change), 0.0)
        total += after[feature]
    if keeps_total:
        for feature in range(len(after)):
            after[feature] /= total
