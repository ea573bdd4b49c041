"""The arithmetic of the response rules, which turn a model's predictions p into the likelihood of the responses.

    LAPSE      P(j) = (1 − lapse) pⱼ + lapse / n, for n options
    LUCE       P(j) ∝ pⱼ ^ exponent
    LOGISTIC   P(j) ∝ exp(slope · pⱼ), times exp(bias) for the last option
    LINEAR     response ~ Normal(intercept + slope · p, noise²)

A rule's `values` are three numbers, in the order in which they appear above, of which a rule for choices uses the first
one or two. `predictions` is responses × options. For a choice, a single column stands for two options, and predicts the
second. An answer is the index of the option chosen, or a rating. An answer of NaN is not counted.

engine/response_rules.py declares the rules as users meet them.
"""

import math

import numpy as np

from cogsim.compiled.runtime.elementary import exp, log, sqrt, square
from cogsim.compiled.runtime.fast_logs import multiply_product, quick_exp, quick_log
from cogsim.compiled.runtime.jit import entry_point, inlined, subroutine

FORMS = ("lapse", "luce", "logistic", "linear")
LAPSE, LUCE, LOGISTIC, LINEAR = range(4)
INTERCEPT, SLOPE, NOISE = range(3)  # the places of the linear rule's values
MIN_PROBABILITY = 1e-9  # the lowest probability of any choice, so that one slip cannot rule a model out
LOG_MIN_PROBABILITY = math.log(MIN_PROBABILITY)
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
SMALLEST_LAPSE_TO_START_FROM = 1e-3  # nearer to 0 the likelihood can be so steep that Newton's method hardly moves
MAX_NEWTON_STEPS = 100
MAX_HALVINGS = 50
NEGLIGIBLE_GAIN = 1e-11  # in log likelihood

# A log likelihood, its slopes in a choice rule's two values, and minus its second derivatives (first, mixed, second).
Terms = tuple[float, float, float, float, float, float]


@inlined
def predicted_probability(predictions: np.ndarray, response: int, option: int) -> float:
    """Return pⱼ for this option, clipped to lie between 0 and 1."""
    if predictions.shape[1] > 1:
        return float(min(max(predictions[response, option], 0.0), 1.0))
    p = float(min(max(predictions[response, 0], 0.0), 1.0))
    return p if option else 1 - p


@inlined
def evidence_for(form: int, predictions: np.ndarray, response: int, option: int) -> float:
    """Return what the exponent of Luce's rule, or the slope of the logistic rule, multiplies: log pⱼ, or pⱼ."""
    if form == LUCE:
        return quick_log(max(predicted_probability(predictions, response, option), MIN_PROBABILITY))
    if predictions.shape[1] > 1:
        return float(predictions[response, option])
    return float(predictions[response, 0]) if option else 0.0


@inlined
def terms_of_choice(
    form: int, predictions: np.ndarray, response: int, chosen: int, first: float, second: float
) -> tuple[float, Terms]:
    """Return the probability of one choice and the derivatives of its log, at the rule's values `first` and `second`.

    The probability is the first number returned times the exponential of the first of the terms. It is kept in two
    parts so that it cannot underflow, and so that many can be multiplied before a logarithm is taken.
    """
    options = max(predictions.shape[1], 2)
    if form == LAPSE:
        p = predicted_probability(predictions, response, chosen)
        probability = max((1 - first) * p + first / options, 1e-100)
        slope = (1 / options - p) / probability
        return probability, (0.0, slope, 0.0, slope * slope, 0.0, 0.0)
    last = options - 1
    highest = -math.inf
    for option in range(options):
        highest = max(highest, first * evidence_for(form, predictions, response, option) + second * (option == last))
    total = weighted = weighted_square = weight = evidence = 0.0
    for option in range(options):
        evidence = evidence_for(form, predictions, response, option)
        below_highest = first * evidence + second * (option == last) - highest
        weight = quick_exp(max(below_highest, -700.0)) if below_highest < 0 else 1.0
        total += weight
        weighted += weight * evidence
        weighted_square += weight * evidence * evidence
    share = 1 / total
    mean, share_of_last = weighted * share, weight * share  # the loop ended on the last option
    own_evidence = evidence_for(form, predictions, response, chosen)
    return share, (
        first * own_evidence + second * (chosen == last) - highest,
        own_evidence - mean,
        (chosen == last) - share_of_last,
        weighted_square * share - mean * mean,
        share_of_last * (evidence - mean),
        share_of_last * (1 - share_of_last),
    )


@inlined
def terms_of_choices(
    form: int, predictions: np.ndarray, answers: np.ndarray, first: float, second: float, has_floor: bool
) -> tuple[Terms, int]:
    """Return the terms of all the choices added up, and how many of the choices are less probable than the floor.

    If the likelihood `has_floor`, each of those counts as MIN_PROBABILITY.
    """
    logs, product, below_floor = 0.0, 1.0, 0
    slope_1 = slope_2 = curvature_1 = curvature_12 = curvature_2 = 0.0
    for response in range(len(answers)):
        if math.isnan(answers[response]):
            continue
        factor, terms = terms_of_choice(form, predictions, response, int(answers[response]), first, second)
        if (factor < 1e-4 or terms[0] < -11) and terms[0] + log(factor) < LOG_MIN_PROBABILITY:
            below_floor += 1
            if has_floor:
                logs += LOG_MIN_PROBABILITY
                continue
        logs, product = multiply_product(logs + terms[0], product, factor)
        slope_1 += terms[1]
        slope_2 += terms[2]
        curvature_1 += terms[3]
        curvature_12 += terms[4]
        curvature_2 += terms[5]
    return (logs + log(product), slope_1, slope_2, curvature_1, curvature_12, curvature_2), below_floor


@inlined
def squared_errors(predictions: np.ndarray, answers: np.ndarray, intercept: float, slope: float) -> tuple[float, int]:
    """Return the sum of the squared differences between the ratings and a line, and the number of ratings."""
    total, count = 0.0, 0
    for response in range(len(answers)):
        if not math.isnan(answers[response]):
            total += square(answers[response] - intercept - slope * predictions[response, 0])
            count += 1
    return total, count


@inlined
def gaussian_log_likelihood(sum_of_squares: float, count: int, noise: float) -> float:
    return -0.5 * sum_of_squares / square(noise) - count * (log(noise) + LOG_ROOT_TWO_PI)


@inlined
def was_refused(predictions: np.ndarray) -> bool:
    """Return whether the model refused its parameters, in which case all its predictions are NaN."""
    return math.isnan(predictions[0, 0])


@entry_point
def sum_log_likelihoods(
    form: int, predictions: np.ndarray, answers: np.ndarray, values: np.ndarray, totals: np.ndarray
) -> None:
    """Fill `totals` with the log likelihood of the answers under each set of `predictions` and row of `values`."""
    for index in range(len(totals)):
        own = predictions[index]
        if was_refused(own):
            totals[index] = -math.inf
        elif form == LINEAR:
            sum_of_squares, count = squared_errors(own, answers, values[index, INTERCEPT], values[index, SLOPE])
            totals[index] = gaussian_log_likelihood(sum_of_squares, count, values[index, NOISE])
        else:
            totals[index] = terms_of_choices(form, own, answers, values[index, 0], values[index, 1], True)[0][0]


@entry_point
def choice_probabilities(form: int, predictions: np.ndarray, values: np.ndarray, probabilities: np.ndarray) -> None:
    """Fill `probabilities`, which is responses × options, with the probability of choosing each option."""
    for response in range(len(predictions)):
        for option in range(probabilities.shape[1]):
            factor, terms = terms_of_choice(form, predictions, response, option, values[0], values[1])
            probabilities[response, option] = factor * exp(terms[0])


@entry_point
def fit_rule(form: int, predictions: np.ndarray, answers: np.ndarray, values: np.ndarray, bounds: np.ndarray) -> float:
    """Move `values` to where the answers are likeliest, and return the log likelihood there.

    `predictions` holds one set, as 1 × responses × options. `bounds` has a row for each value, with its lowest and
    highest. A value is held by making those equal.

    A choice rule's log likelihood has a single peak, but the floor under the probabilities adds plateaus on which a
    search would stop. So the peak is first found without the floor, and then again with it if any choice lies below.
    """
    own = predictions[0]
    if was_refused(own):
        return -math.inf
    for index in range(len(values)):
        values[index] = min(max(values[index], bounds[index, 0]), bounds[index, 1])
    if form == LINEAR:
        return fit_line(own, answers, values, bounds)
    if form == LAPSE:
        values[0] = min(max(values[0], SMALLEST_LAPSE_TO_START_FROM), bounds[0, 1])
    log_likelihood, below_floor = climb(form, own, answers, values, bounds, False)
    return climb(form, own, answers, values, bounds, True)[0] if below_floor else log_likelihood


@subroutine
def fit_line(predictions: np.ndarray, answers: np.ndarray, values: np.ndarray, bounds: np.ndarray) -> float:
    """Set whichever of the intercept, slope and noise are not held by least squares, and return the log likelihood."""
    has_intercept = bounds[INTERCEPT, 0] < bounds[INTERCEPT, 1]
    # The line passes through the means of the predictions and the ratings or, failing that, through its intercept.
    pivot_p, pivot_answer, count = 0.0, values[INTERCEPT], 0
    if has_intercept:
        pivot_answer = 0.0
        for response in range(len(answers)):
            if not math.isnan(answers[response]):
                pivot_p += predictions[response, 0]
                pivot_answer += answers[response]
                count += 1
        pivot_p /= count
        pivot_answer /= count
    if bounds[SLOPE, 0] < bounds[SLOPE, 1]:
        spread = covariation = 0.0
        for response in range(len(answers)):
            if not math.isnan(answers[response]):
                spread += square(predictions[response, 0] - pivot_p)
                covariation += (predictions[response, 0] - pivot_p) * (answers[response] - pivot_answer)
        is_flat = spread <= 1e-24 * count * square(pivot_p)  # the predictions differ only by rounding
        values[SLOPE] = 0.0 if is_flat else covariation / spread
    values[INTERCEPT] = pivot_answer - values[SLOPE] * pivot_p
    sum_of_squares, count = squared_errors(predictions, answers, values[INTERCEPT], values[SLOPE])
    values[NOISE] = min(max(sqrt(sum_of_squares / count), bounds[NOISE, 0]), bounds[NOISE, 1])
    return gaussian_log_likelihood(sum_of_squares, count, values[NOISE])


@inlined
def is_free_to_move(values: np.ndarray, bounds: np.ndarray, index: int, direction: float) -> bool:
    return bool(values[index] < bounds[index, 1] if direction > 0 else values[index] > bounds[index, 0])


@inlined
def newton_step(terms: Terms, values: np.ndarray, bounds: np.ndarray) -> tuple[float, float]:
    """Return Newton's step in a choice rule's two values. A value stays where it is if a bound is in its way."""
    _, slope_1, slope_2, curvature_1, curvature_12, curvature_2 = terms
    # A little is added to the curvatures, which vanish or cancel where the data cannot tell the values apart.
    curvature_1 = abs(curvature_1) * (1 + 1e-9) + 1e-12
    curvature_2 = abs(curvature_2) * (1 + 1e-9) + 1e-12
    determinant = curvature_1 * curvature_2 - square(curvature_12)
    if determinant > 0:
        step_1 = (curvature_2 * slope_1 - curvature_12 * slope_2) / determinant
        step_2 = (curvature_1 * slope_2 - curvature_12 * slope_1) / determinant
        if is_free_to_move(values, bounds, 0, step_1) and is_free_to_move(values, bounds, 1, step_2):
            return step_1, step_2
    step_1 = slope_1 / curvature_1 if is_free_to_move(values, bounds, 0, slope_1) else 0.0
    step_2 = slope_2 / curvature_2 if is_free_to_move(values, bounds, 1, slope_2) else 0.0
    return (step_1, 0.0) if step_1 * slope_1 >= step_2 * slope_2 else (0.0, step_2)


@inlined
def share_within_bounds(values: np.ndarray, bounds: np.ndarray, index: int, step: float) -> float:
    """Return how much of a step in one value can be taken before it meets a bound, from 0 to 1."""
    room = bounds[index, 1 if step > 0 else 0] - values[index]
    return float(room / step) * (1 + 1e-12) if abs(step) > abs(room) else 1.0  # a little more, to end on the bound


@subroutine
def climb(
    form: int, predictions: np.ndarray, answers: np.ndarray, values: np.ndarray, bounds: np.ndarray, has_floor: bool
) -> tuple[float, int]:
    """Move a choice rule's values uphill by Newton's method, halving any step that does not raise the likelihood.

    Return the log likelihood at the end, and how many choices are then less probable than the floor.
    """
    terms, below_floor = terms_of_choices(form, predictions, answers, values[0], values[1], has_floor)
    for _ in range(MAX_NEWTON_STEPS):
        step_1, step_2 = newton_step(terms, values, bounds)
        if not step_1 * terms[1] + step_2 * terms[2] > NEGLIGIBLE_GAIN:
            break
        share = min(share_within_bounds(values, bounds, 0, step_1), share_within_bounds(values, bounds, 1, step_2))
        for _ in range(MAX_HALVINGS):
            first = min(max(values[0] + share * step_1, bounds[0, 0]), bounds[0, 1])
            second = min(max(values[1] + share * step_2, bounds[1, 0]), bounds[1, 1])
            new_terms, new_below_floor = terms_of_choices(form, predictions, answers, first, second, has_floor)
            if new_terms[0] >= terms[0]:
                break
            share /= 2
        if not new_terms[0] >= terms[0] or (first == values[0] and second == values[1]):
            break
        values[0], values[1], terms, below_floor = first, second, new_terms, new_below_floor
    return terms[0], below_floor


@entry_point
def copy_predictions(
    predictions: np.ndarray, trials: np.ndarray, columns: np.ndarray, first_response: int, gathered: np.ndarray
) -> None:
    """Copy one session's predictions of the `trials` that have a response into `gathered`, from `first_response` on.

    Both are sets × rows × options. `columns` gives the session's column for each of `gathered`, or −1 if it has none. A
    set that the model refused is marked by a NaN at the very start of `gathered`, where `was_refused` looks.
    """
    for index in range(len(predictions)):
        for option in range(len(columns)):
            if columns[option] >= 0:
                for response in range(len(trials)):
                    prediction = predictions[index, trials[response], columns[option]]
                    gathered[index, first_response + response, option] = prediction
            elif first_response == 0:
                gathered[index, 0, option] = 0.0  # this clears the mark of an earlier refusal
        if was_refused(predictions[index]):
            gathered[index, 0, 0] = math.nan
