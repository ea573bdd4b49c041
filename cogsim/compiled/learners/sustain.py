"""The arithmetic of SUSTAIN (Love, Medin & Gureckis, 2004), as in its authors' own program.

    Aⱼ = Σᵢ λᵢʳ exp(−λᵢ μᵢⱼ) / Σᵢ λᵢʳ          `activate`
    H = A_winner^(β + 1) / Σⱼ Aⱼ^β             `compete`
    Oₖ = w_winner,k H,   P(k) ∝ exp(d Oₖ)
    Δwₖ = η (tₖ − Oₖ) H                        `learn_weights`
    Δλᵢ = η exp(−λᵢ μᵢ) (1 − λᵢ μᵢ)            `tune`
    Δposition = η (x − position)               `move`

μᵢⱼ is the difference between the stimulus x and cluster j on feature i, λᵢ is that feature's tuning, and tₖ is category
k's target. Only the most active cluster, the winner, responds and learns.
"""

import math

import numpy as np

from cogsim.compiled.learners.categorising import are_in_range, choose_by_softmax, fill, humble_teacher_error
from cogsim.compiled.runtime.elementary import exp, raised
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine

TIE_TOLERANCE = 1e-12  # clusters whose activations are this close are tied, and the oldest of them wins

# What happened on one trial. A cluster is given by its index, which is -1 if there is none.
TRIAL = np.dtype(
    [
        ("clusters", np.int64),  # how many there were before the trial
        ("winner", np.int64),  # the cluster that gave the response
        ("activation", np.float64),  # its A
        ("output", np.float64),  # its H
        ("recruited", np.int64),  # 1 if the trial added a cluster, and otherwise 0
        ("learner", np.int64),  # the cluster that learnt, which is the winner once any new cluster has competed too
    ]
)


@entry_point
def run_sustain(
    points: np.ndarray,
    own_axes: np.ndarray,
    shown: np.ndarray,
    categories: np.ndarray,
    learns_without_labels: bool,
    positions: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    shares: np.ndarray,
    activations: np.ndarray,
    tunings: np.ndarray,
    outputs: np.ndarray,
    events: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Respond to each trial, and then learn from it. categorising.py describes the first and last arguments.

    A row of `values` is d, r, β, η and τ. It writes each cluster's point to `positions`, its category or -1 to
    `labels`, and its `weights`. These have room for a cluster a trial. It also writes the `outputs` and `events` of
    each trial, and the `tunings` before each trial and after the last. `shares` and `activations` are scratch.
    """
    for index in range(len(values)):
        determinism, focus, competition = values[index, 0], values[index, 1], values[index, 2]
        learning_rate, threshold = values[index, 3], values[index, 4]
        if not are_in_range(values[index], 1) or learning_rate > 1 or threshold > 1:
            fill(predictions[index], math.nan)
            continue
        fill(tunings[0], 1.0)
        clusters = 0
        for trial in range(len(shown)):
            probe, axes, event = points[shown[trial]], own_axes[shown[trial]], events[trial]
            tuning = tunings[trial + 1]  # it starts as it was before the trial, and learning then changes it
            for feature in range(len(tuning)):
                tuning[feature] = tunings[trial, feature]
            share_attention(tuning, focus, shares)
            for cluster in range(clusters):
                activations[cluster] = activate(probe, axes, positions[cluster], tuning, shares)
            winner, output = compete(activations[:clusters], competition)
            for k in range(outputs.shape[1]):
                outputs[trial, k] = weights[winner, k] * output if winner >= 0 else 0.0
            choose_by_softmax(outputs[trial], determinism, predictions[index, trial])
            event["clusters"] = clusters
            event["winner"] = winner
            event["activation"] = activations[winner] if winner >= 0 else 0.0
            event["output"] = output
            event["recruited"] = 0
            event["learner"] = -1

            if trial >= len(categories) or is_blank(probe) or (categories[trial] < 0 and not learns_without_labels):
                continue
            category = categories[trial]
            if winner < 0 or is_surprising(labels[winner], category, activations[winner], threshold):
                for axis in range(len(probe)):
                    positions[clusters, axis] = probe[axis]
                fill(weights[clusters], 0.0)
                labels[clusters] = category
                activations[clusters] = 1.0  # since it lies at the stimulus
                clusters += 1
                event["recruited"] = 1
                winner, output = compete(activations[:clusters], competition)
            event["learner"] = winner
            if category >= 0:
                learn_weights(weights[winner], output, category, learning_rate)
                if labels[winner] < 0:
                    labels[winner] = category
            tune(tuning, probe, axes, positions[winner], learning_rate)
            move(positions[winner], probe, learning_rate)


@inlined
def share_attention(tuning: np.ndarray, focus: float, shares: np.ndarray) -> None:
    """Fill `shares` with λᵢʳ, as a fraction of the largest so that it cannot overflow."""
    sharpest = 0.0
    for feature in range(len(tuning)):
        sharpest = max(sharpest, tuning[feature])
    for feature in range(len(tuning)):
        shares[feature] = 1.0 if tuning[feature] == sharpest else raised(tuning[feature] / sharpest, focus)


@inlined
def activate(
    probe: np.ndarray, axes: np.ndarray, position: np.ndarray, tuning: np.ndarray, shares: np.ndarray
) -> float:
    """Return a cluster's activation A, over the features that both it and the stimulus have. With none, it is 0."""
    total, total_share = 0.0, 0.0
    for feature in range(len(axes)):
        difference = abs(probe[axes[feature]] - position[axes[feature]])
        if not math.isnan(difference):
            total += shares[feature] * (exp(-tuning[feature] * difference) if difference > 0 else 1.0)
            total_share += shares[feature]
    return total / total_share if total_share > 0 else 0.0


@subroutine
def compete(activations: np.ndarray, competition: float) -> tuple[int, float]:
    """Return the winning cluster and its output H. If no cluster is active at all, they are -1 and 0."""
    greatest = 0.0
    for cluster in range(len(activations)):
        greatest = max(greatest, activations[cluster])
    if greatest == 0:
        return -1, 0.0
    winner = 0
    while activations[winner] < greatest - TIE_TOLERANCE * greatest:
        winner += 1
    inhibition = 0.0
    for cluster in range(len(activations)):
        inhibition += 1.0 if cluster == winner else raised(activations[cluster] / activations[winner], competition)
    return winner, activations[winner] / inhibition


@inlined
def is_blank(probe: np.ndarray) -> bool:
    """Return whether every one of a stimulus's cells is missing."""
    missing = 0
    while missing < len(probe) and math.isnan(probe[missing]):
        missing += 1
    return missing == len(probe)


@inlined
def is_surprising(label: int, category: int, activation: float, threshold: float) -> bool:
    """Return whether a trial calls for a new cluster, given the winner's label and activation.

    A labelled trial does if the winner stands for another category, and any other if the activation is below τ.
    """
    if category >= 0:
        return label >= 0 and label != category
    return activation < threshold


@inlined
def learn_weights(weights: np.ndarray, output: float, category: int, learning_rate: float) -> None:
    for k in range(len(weights)):
        weights[k] += learning_rate * humble_teacher_error(weights[k] * output, k == category, 0.0) * output


@inlined
def tune(tuning: np.ndarray, probe: np.ndarray, axes: np.ndarray, position: np.ndarray, learning_rate: float) -> None:
    """Sharpen the tuning of each feature on which the winner is near the stimulus, and broaden it where it is far."""
    for feature in range(len(axes)):
        distance = tuning[feature] * abs(probe[axes[feature]] - position[axes[feature]])
        if not math.isnan(distance):
            tuning[feature] += learning_rate * exp(-distance) * (1 - distance)


@inlined
def move(position: np.ndarray, probe: np.ndarray, learning_rate: float) -> None:
    """Move the winner towards the stimulus. Where it lacks a cell, it takes the stimulus's."""
    for axis in range(len(probe)):
        if math.isnan(position[axis]):
            position[axis] = probe[axis]
        elif not math.isnan(probe[axis]):
            position[axis] += learning_rate * (probe[axis] - position[axis])
