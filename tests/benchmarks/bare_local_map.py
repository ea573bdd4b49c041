"""Anderson's (1991) local MAP as a researcher would write it in numba, for binary features and nothing else.

It is the yardstick for the speed of one likelihood in a fit, and shares no code with cogsim.
"""

import numpy as np
from numba import njit


@njit
def local_map_log_likelihood(features, labels, responses, alpha, beta, p_label):
    """Return the log likelihood of the responses under probability matching, and fill `p_label` with each P(label 1).

    `features` is trials × features. It, `labels` and `responses` hold the integers 0 and 1.
    """
    trials, dimensions = features.shape
    sizes = np.zeros(trials + 1)
    counts = np.zeros((trials + 1, dimensions + 1, 2))  # clusters × the features and then the label × values
    weights = np.empty(trials + 1)
    clusters, log_likelihood = 0, 0.0
    for trial in range(trials):
        total, total_of_label_1 = 0.0, 0.0
        for k in range(clusters + 1):
            weight = sizes[k] if k < clusters else alpha
            denominator = sizes[k] + 2 * beta
            for dimension in range(dimensions):
                weight *= (counts[k, dimension, features[trial, dimension]] + beta) / denominator
            total += weight
            total_of_label_1 += weight * (counts[k, dimensions, 1] + beta) / denominator
            weights[k] = weight * (counts[k, dimensions, labels[trial]] + beta) / denominator
        p_label[trial] = total_of_label_1 / total
        log_likelihood += np.log(p_label[trial] if responses[trial] else 1 - p_label[trial])

        best = 0
        for k in range(1, clusters + 1):
            if weights[k] > weights[best] * (1 + 1e-9):  # the oldest cluster takes a tie
                best = k
        if best == clusters:
            clusters += 1
        sizes[best] += 1
        for dimension in range(dimensions):
            counts[best, dimension, features[trial, dimension]] += 1
        counts[best, dimensions, labels[trial]] += 1
    return log_likelihood


def category_trials(trials=200, dimensions=4, seed=0):
    """Return generated features, labels and responses. The label is the exclusive-or of the first two features."""
    rng = np.random.default_rng(seed)
    features = rng.integers(2, size=(trials, dimensions))
    labels = features[:, 0] ^ features[:, 1]
    return features, labels, labels ^ (rng.random(trials) < 0.2)
