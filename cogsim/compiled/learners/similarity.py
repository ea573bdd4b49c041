"""The arithmetic of the exemplar and prototype models.

    s(x, y) = exp(−(Σⱼ |cⱼ dⱼ|ʳ)^(p/r))                      `log_similarity`
    S(x, A) = Σ exp(−f × lag) s(x, y), over A's exemplars y  `classify_by_exemplars`
    S(x, A) = s(x, the mean of A's members)                  `classify_by_prototypes`
    P(A | x) ∝ (b + S(x, A))^γ

dⱼ is the difference between x and y on feature j, and cⱼ is that feature's sensitivity. r is 1 for city-block distance
and 2 for Euclidean, p is 1 for an exponential gradient and 2 for a Gaussian one, and γ is the determinism. Only the
exemplar model has forgetting f and background noise b. An exemplar's lag is the number of trials that have intervened.

categorising.py describes the arguments that both entry points have. If `predictions` has fewer trials than `shown`,
they are the last ones.
"""

import math
from typing import NamedTuple

import numpy as np

from cogsim.compiled.learners.categorising import MAX_DIFFERENCE, are_in_range, choose_by_softmax, fill
from cogsim.compiled.runtime.elementary import exp, log, log1p, sqrt, square
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine

SMALLEST_PLAIN_SUM = 1e-250  # a smaller sum of similarities may have lost terms to underflow, so it is redone in logs

# A prototype, or all the exemplars that have the same stimulus and category.
MEMORY = np.dtype(
    [
        ("point", np.int64),  # its row in the array of points
        ("category", np.int64),
        ("count", np.float64),  # how many exemplars it stands for; a prototype counts as 1, or 0 until it has a member
        ("last_stored", np.int64),  # the trial on which the latest of those exemplars was stored
        ("strength", np.float64),  # their count just after that trial, with each discounted by forgetting
    ]
)


class Metric(NamedTuple):
    """How the differences between two points become a similarity."""

    sensitivity: np.ndarray  # of each feature
    is_euclidean: bool
    is_gaussian: bool
    assumed: np.ndarray  # for each feature, the value of cⱼ dⱼ to assume where a cell is missing


@inlined
def log_similarity(probe: np.ndarray, axes: np.ndarray, stored: np.ndarray, metric: Metric) -> float:
    """Return log s(x, y) for the point x that is being classified, whose own axes are `axes`, and a stored point y."""
    total = 0.0
    for feature in range(len(axes)):
        difference = metric.sensitivity[feature] * abs(probe[axes[feature]] - stored[axes[feature]])
        if not difference <= MAX_DIFFERENCE:
            difference = metric.assumed[feature] if math.isnan(difference) else MAX_DIFFERENCE
        total += square(difference) if metric.is_euclidean else difference
    if metric.is_euclidean:
        return -total if metric.is_gaussian else -sqrt(total)
    return -square(total) if metric.is_gaussian else -total


@subroutine
def log_of_sum(first: float, second: float) -> float:
    """Return log(exp(first) + exp(second)), without underflow."""
    larger, smaller = max(first, second), min(first, second)
    return larger if smaller == -math.inf else larger + log1p(exp(smaller - larger))


@subroutine
def assume_missing_cells(
    probe: np.ndarray, axes: np.ndarray, points: np.ndarray, memories: np.ndarray, metric: Metric
) -> None:
    """Set `metric.assumed` for comparing this probe with these memories, whose rows are in `points`.

    For each feature it is the difference whose similarity is the mean of those that are known. If none is known, as
    when the probe itself lacks the cell, it is 0, which leaves the feature out.
    """
    for feature in range(len(axes)):
        known = 0.0
        log_total = -math.inf
        for index in range(len(memories)):
            memory = memories[index]
            difference = abs(probe[axes[feature]] - points[memory["point"], axes[feature]])
            if memory["count"] > 0 and not math.isnan(difference):
                difference = min(metric.sensitivity[feature] * difference, MAX_DIFFERENCE)
                distance = square(difference) if metric.is_gaussian else difference
                log_total = log_of_sum(log_total, log(memory["count"]) - distance)
                known += memory["count"]
        distance = max(log(known) - log_total, 0.0) if known > 0 else 0.0
        metric.assumed[feature] = sqrt(distance) if metric.is_gaussian else distance


@entry_point
def classify_by_exemplars(
    points: np.ndarray,
    own_axes: np.ndarray,
    shown: np.ndarray,
    stored_as: np.ndarray,
    is_euclidean: bool,
    is_gaussian: bool,
    has_missing_cells: bool,
    exemplars: np.ndarray,
    assumed: np.ndarray,
    retention: np.ndarray,
    compared: np.ndarray,
    similarities: np.ndarray,
    log_sums: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Classify each trial by the exemplars before it, and write log(b + S) to `log_sums`, as trials × categories.

    A row of `values` is each feature's sensitivity, and then γ, f and b. `stored_as` takes the place of `categories`:
    it has each trial's index in `exemplars`, or -1, and those are in the order in which they are first stored.

    The rest is scratch. `retention[lag]` is exp(−f × lag). If `similarities` has a row for each stimulus, a similarity
    is computed only once, and `compared` counts the exemplars that each row has so far. Otherwise it has one row.
    """
    features = own_axes.shape[1]
    first = len(shown) - predictions.shape[1]
    keeps_similarities = len(similarities) == len(points) and not has_missing_cells
    for index in range(len(values)):
        if not are_in_range(values[index], features + 1):
            fill(predictions[index], math.nan)
            continue
        metric = Metric(values[index, :features], is_euclidean, is_gaussian, assumed)
        determinism = values[index, features]
        forgetting = values[index, features + 1]
        background_noise = values[index, features + 2]
        for lag in range(len(retention)):
            retention[lag] = exp(-forgetting * lag) if forgetting > 0 else 1.0
        fill(compared, 0)
        stored = 0  # how many of `exemplars` are in memory
        for trial in range(len(shown)):
            if trial >= first:
                probe, axes, in_memory = points[shown[trial]], own_axes[shown[trial]], exemplars[:stored]
                if has_missing_cells:
                    assume_missing_cells(probe, axes, points, in_memory, metric)
                row = shown[trial] if keeps_similarities else 0
                for new in range(compared[row] if keeps_similarities else 0, stored):
                    similarities[row, new] = exp(log_similarity(probe, axes, points[exemplars[new]["point"]], metric))
                compared[row] = stored

                sums = log_sums[trial - first]
                latest = min(trial, len(stored_as)) - 1  # the trial whose exemplar has a lag of 0
                sum_similarities(in_memory, similarities[row], retention, latest, background_noise, sums)
                for k in range(len(sums)):
                    if sums[k] >= SMALLEST_PLAIN_SUM:
                        sums[k] = log(sums[k])
                    else:
                        log_sum = sum_in_logs(probe, axes, points, in_memory, metric, k, forgetting, latest)
                        sums[k] = log_of_sum(log_sum, log(background_noise))
                choose_by_softmax(sums, determinism, predictions[index, trial - first])
            if trial < len(stored_as) and stored_as[trial] >= 0:
                store_exemplar(exemplars, stored_as[trial], stored_as[trial] == stored, trial, retention)
                stored = max(stored, stored_as[trial] + 1)


@inlined
def store_exemplar(exemplars: np.ndarray, index: int, is_new: bool, trial: int, retention: np.ndarray) -> None:
    """Add this trial's item to the entry of `exemplars` that has its stimulus and category."""
    exemplar = exemplars[index]
    if is_new:
        exemplar["count"] = 1.0
        exemplar["strength"] = 1.0
    else:
        exemplar["count"] += 1.0
        exemplar["strength"] = 1.0 + exemplar["strength"] * retention[trial - exemplar["last_stored"]]
    exemplar["last_stored"] = trial


@inlined
def sum_similarities(
    exemplars: np.ndarray,
    similarities: np.ndarray,
    retention: np.ndarray,
    latest: int,
    background_noise: float,
    sums: np.ndarray,
) -> None:
    """Fill `sums` with b + S(x, A) for each category A, given x's similarity to each exemplar."""
    for k in range(len(sums)):
        sums[k] = background_noise
    for index in range(len(exemplars)):
        exemplar = exemplars[index]
        strength = exemplar["strength"] * retention[latest - exemplar["last_stored"]]
        sums[exemplar["category"]] += strength * similarities[index]


@subroutine
def sum_in_logs(
    probe: np.ndarray,
    axes: np.ndarray,
    points: np.ndarray,
    exemplars: np.ndarray,
    metric: Metric,
    category: int,
    forgetting: float,
    latest: int,
) -> float:
    """Return log S(x, A) for one category. It is slower than `sum_similarities`, but cannot underflow."""
    log_sum = -math.inf
    for index in range(len(exemplars)):
        exemplar = exemplars[index]
        if exemplar["category"] == category:
            log_strength = log(exemplar["strength"]) - forgetting * (latest - exemplar["last_stored"])
            log_sum = log_of_sum(log_sum, log_strength + log_similarity(probe, axes, points[exemplar["point"]], metric))
    return log_sum


@entry_point
def classify_by_prototypes(
    points: np.ndarray,
    own_axes: np.ndarray,
    shown: np.ndarray,
    categories: np.ndarray,
    is_euclidean: bool,
    is_gaussian: bool,
    has_missing_cells: bool,
    prototypes: np.ndarray,
    assumed: np.ndarray,
    means: np.ndarray,
    cell_counts: np.ndarray,
    log_sums: np.ndarray,
    values: np.ndarray,
    predictions: np.ndarray,
) -> None:
    """Classify each trial by the means of the members before it, and write log S to `log_sums`, as trials × categories.

    A row of `values` is each feature's sensitivity, and then γ. The rest is scratch. `prototypes` has a `MEMORY` for
    each category, whose point is in `means`. `cell_counts` says how many cells each of those means is over.
    """
    features = own_axes.shape[1]
    first = len(shown) - predictions.shape[1]
    for index in range(len(values)):
        if not are_in_range(values[index], features + 1):
            fill(predictions[index], math.nan)
            continue
        metric = Metric(values[index, :features], is_euclidean, is_gaussian, assumed)
        fill(means, math.nan)
        fill(cell_counts, 0.0)
        for k in range(len(prototypes)):
            prototypes[k]["count"] = 0.0
        for trial in range(len(shown)):
            probe, axes = points[shown[trial]], own_axes[shown[trial]]
            if trial >= first:
                if has_missing_cells:
                    assume_missing_cells(probe, axes, means, prototypes, metric)
                sums = log_sums[trial - first]
                for k in range(len(prototypes)):
                    sums[k] = log_similarity(probe, axes, means[k], metric) if prototypes[k]["count"] else -math.inf
                choose_by_softmax(sums, values[index, features], predictions[index, trial - first])
            if trial < len(categories) and categories[trial] >= 0:
                prototypes[categories[trial]]["count"] = 1.0
                average_in(probe, means[categories[trial]], cell_counts[categories[trial]])


@inlined
def average_in(member: np.ndarray, mean: np.ndarray, cell_counts: np.ndarray) -> None:
    """Update a category's mean with a new member, leaving out any cell that the member lacks."""
    for axis in range(len(member)):
        if not math.isnan(member[axis]):
            cell_counts[axis] += 1.0
            if cell_counts[axis] == 1.0:
                mean[axis] = member[axis]
            else:
                mean[axis] += (member[axis] - mean[axis]) / cell_counts[axis]
