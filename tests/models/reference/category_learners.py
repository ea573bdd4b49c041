"""The exemplar model, ALCOVE and SUSTAIN, written plainly from their equations. `x` is trials × features."""

import numpy as np
from scipy.special import logsumexp, softmax


def exemplar(x, labels, sensitivity, determinism, forgetting, background_noise):
    """Return P(category) on each trial, for two categories. A label of -1 is none."""
    responses = []
    for trial in range(len(x)):
        lags = trial - 1 - np.arange(trial)
        logs = -np.abs(x[:trial] - x[trial]) @ sensitivity - forgetting * lags
        sums = [logsumexp([*logs[labels[:trial] == k], np.log(background_noise)]) for k in (0, 1)]
        responses.append(softmax(determinism * np.array(sums)))
    return np.array(responses)


def alcove_variant(x, labels, c, b, attention_rate, weight_rate, first_attention):
    """Return P(category) on each trial and the final attention, under Nosofsky et al.'s (1994) rules."""
    nodes = np.unique(x, axis=0)
    attention, weights = np.full(x.shape[1], first_attention), np.zeros((len(nodes), labels.max() + 1))
    responses = []
    for item, label in zip(x, labels, strict=True):
        hidden = np.exp(-c * np.abs(nodes - item) @ attention)
        outputs = hidden @ weights
        responses.append((outputs.clip(0) + b) / (outputs.clip(0) + b).sum())
        errors = np.where(np.arange(len(outputs)) == label, outputs.clip(1), outputs.clip(None, 0)) - outputs
        change = -attention_rate * c * (weights @ errors * hidden) @ np.abs(nodes - item)
        weights += weight_rate * np.outer(hidden, errors)
        attention = (attention + change - change.mean()).clip(0)
        attention /= attention.sum()
    return np.array(responses), attention


def sustain(codes, labels, r, beta, d, eta):
    """Return P(category) on each trial, and the final tunings and number of clusters, for categorical features."""
    stimuli = np.eye(codes.max() + 1)[codes]  # trials × features × levels
    tunings, categories = np.ones(codes.shape[1]), np.arange(labels.max() + 1)
    positions, weights, cluster_labels, responses = [], [], [], []

    def compete(item):
        distances = np.abs(np.array(positions) - item).sum(2) / 2
        activations = np.exp(-tunings * distances) @ tunings**r / (tunings**r).sum()
        winner = np.flatnonzero(activations > activations.max() - 1e-12)[0]
        return winner, activations[winner] ** (beta + 1) / (activations**beta).sum(), distances[winner]

    for item, label in zip(stimuli, labels, strict=True):
        winner, output, _ = compete(item) if positions else (None, 0, None)
        responses.append(softmax(d * output * (weights[winner] if positions else 0 * categories)))
        if not positions or cluster_labels[winner] != label:
            positions.append(item.copy())
            weights.append(np.zeros(len(categories)))
            cluster_labels.append(label)
        winner, output, distances = compete(item)
        outputs = weights[winner] * output
        targets = np.where(categories == label, outputs.clip(1), outputs.clip(None, 0))
        weights[winner] += eta * (targets - outputs) * output
        tunings += eta * np.exp(-tunings * distances) * (1 - tunings * distances)
        positions[winner] += eta * (item - positions[winner])
    return np.array(responses), tunings, len(positions)
