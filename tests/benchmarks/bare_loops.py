"""Likelihoods as a researcher would write them in numba, each for one model and one kind of data.

They are the yardsticks for the speed of one likelihood in a fit, and share no code with cogsim. The peers' environment
imports them too.
"""

import numpy as np
from numba import njit


@njit(inline="always")
def expect_and_learn(weights, cues, outcomes, trial, rate):
    """Return the outcome that Rescorla and Wagner's (1972) model expects on one trial, and then update its weights."""
    expected = 0.0
    for cue in range(len(weights)):
        expected += weights[cue] * cues[trial, cue]
    change = rate * (outcomes[trial] - expected)
    for cue in range(len(weights)):
        weights[cue] += change * cues[trial, cue]
    return expected


@njit
def expected_outcomes(cues, outcomes, rate):
    """Return what Rescorla-Wagner expects on each trial. `cues` is trials × cues."""
    weights, expected = np.zeros(cues.shape[1]), np.empty(len(outcomes))
    for trial in range(len(outcomes)):
        expected[trial] = expect_and_learn(weights, cues, outcomes, trial, rate)
    return expected


@njit
def ratings_log_likelihood(cues, outcomes, responses, rate, intercept, slope, noise):
    """Return the log likelihood of ratings that are a line in what Rescorla-Wagner expects, plus Gaussian noise."""
    weights, sum_of_squares = np.zeros(cues.shape[1]), 0.0
    for trial in range(len(outcomes)):
        expected = expect_and_learn(weights, cues, outcomes, trial, rate)
        sum_of_squares += (responses[trial] - intercept - slope * expected) ** 2
    return -0.5 * sum_of_squares / noise**2 - len(outcomes) * np.log(noise * np.sqrt(2 * np.pi))


@njit
def yes_no_log_likelihood(cues, outcomes, responses, rate, slope, bias):
    """Return the log likelihood of responses of 1 and 0 whose log odds are a line in what Rescorla-Wagner expects."""
    weights, log_likelihood = np.zeros(cues.shape[1]), 0.0
    for trial in range(len(outcomes)):
        log_odds = bias + slope * expect_and_learn(weights, cues, outcomes, trial, rate)
        log_likelihood -= np.log(1 + np.exp(-log_odds if responses[trial] else log_odds))
    return log_likelihood


@njit(inline="always")
def log_chance_with_lapse(p_label_1, response, lapse):
    return np.log((1 - lapse) * (p_label_1 if response else 1 - p_label_1) + lapse / 2)


@njit
def local_map_log_likelihood(features, labels, responses, alpha, beta, lapse, p_label):
    """Return the log likelihood under Anderson's (1991) local MAP, and fill `p_label` with each P(label 1).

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
        log_likelihood += log_chance_with_lapse(p_label[trial], responses[trial], lapse)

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


@njit(inline="always")
def similarity(stimuli, first, second, sensitivity):
    distance = 0.0
    for dimension in range(stimuli.shape[1]):
        distance += abs(stimuli[first, dimension] - stimuli[second, dimension])
    return np.exp(-sensitivity * distance)


@njit
def exemplar_log_likelihood(features, labels, responses, sensitivity, lapse):
    """Return the log likelihood under the exemplar model, comparing each trial with every one before it."""
    log_likelihood = 0.0
    for trial in range(len(labels)):
        total, total_of_label_1 = 0.0, 0.0
        for earlier in range(trial):
            own = similarity(features, trial, earlier, sensitivity)
            total += own
            total_of_label_1 += own * labels[earlier]
        log_likelihood += log_chance_with_lapse(total_of_label_1 / total if trial else 0.5, responses[trial], lapse)
    return log_likelihood


@njit
def counted_exemplar_log_likelihood(stimuli, shown, labels, responses, sensitivity, lapse):
    """Return the same for a few `stimuli` that repeat, from a table of their similarities and a count of each.

    `shown` has each trial's row in `stimuli`.
    """
    similarities = np.empty((len(stimuli), len(stimuli)))
    for first in range(len(stimuli)):
        for second in range(len(stimuli)):
            similarities[first, second] = similarity(stimuli, first, second, sensitivity)
    counts, counts_of_label_1, log_likelihood = np.zeros(len(stimuli)), np.zeros(len(stimuli)), 0.0
    for trial in range(len(labels)):
        total, total_of_label_1 = 0.0, 0.0
        for stimulus in range(len(stimuli)):
            total += counts[stimulus] * similarities[shown[trial], stimulus]
            total_of_label_1 += counts_of_label_1[stimulus] * similarities[shown[trial], stimulus]
        log_likelihood += log_chance_with_lapse(total_of_label_1 / total if trial else 0.5, responses[trial], lapse)
        counts[shown[trial]] += 1
        counts_of_label_1[shown[trial]] += labels[trial]
    return log_likelihood
