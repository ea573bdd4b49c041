"""Finding the parameters that the data cannot tell apart, because a change in one can be undone by the others."""

import numpy as np

from cogsim.engine.response_rules import RuleValues
from cogsim.fitting.likelihood import ResponseLikelihood

STEP = 1e-5  # for derivatives, as a fraction of a model parameter's range or of the size of a rule's parameter
# Parameters trade off if, with each one's effect on the responses scaled to 1, some combination has less effect than
# this. That is a collinearity index above 20 (Brun, Reichert & Künsch 2001).
MAX_JOINT_EFFECT = 0.05
MIN_LOOSENESS = 0.5  # and if one standard error along that combination is this much of some model parameter's range
MIN_PART = 0.02  # a parameter takes part in the combination if its scaled change is this large, out of 1


def parameters_that_trade_off(
    likelihood: ResponseLikelihood, numbers: list[float], rule_values: RuleValues
) -> list[list[int]]:
    """Return each set of parameters that can change together, near these values, and hardly alter the responses.

    Parameters are given by their indices among the model's free numbers followed by the rule's.
    """
    effects = effects_on_responses(likelihood, numbers, rule_values)
    sizes = np.linalg.norm(effects, axis=1)
    # A parameter that has no effect at all trades off with none, and its interval shows that it is unknown.
    (effective,) = np.nonzero(sizes > 1e-6)
    if len(effective) < 2:
        return []
    scaled = effects[effective] / sizes[effective, None]
    squared_effects, combinations = np.linalg.eigh(scaled @ scaled.T)
    is_of_model = effective < len(numbers)
    sets: list[set[int]] = []
    for effect, combination in zip(np.sqrt(np.abs(squared_effects)), np.abs(combinations.T), strict=True):
        changes = (combination / sizes[effective])[is_of_model]
        if effect < MAX_JOINT_EFFECT and changes.max(initial=0) > MIN_LOOSENESS * effect:
            taking_part = set(effective[combination > max(MIN_PART, 4 * effect)].tolist())
            overlapping = [each for each in sets if each & taking_part]
            sets = [each for each in sets if each not in overlapping] + [taking_part.union(*overlapping)]
    return [sorted(each) for each in sets if len(each) > 1]


def effects_on_responses(likelihood: ResponseLikelihood, numbers: list[float], rule_values: RuleValues) -> np.ndarray:
    """Return the derivative of each expected response, in its standard errors, by each free parameter.

    The result is parameters × responses. A model's parameter is measured as a fraction of its range. The noise of a
    rating moves no expected response, and gets zeros, as does a step that the model refuses.
    """
    rule = likelihood.rule
    predictions = likelihood.predictions_at(numbers)
    at_estimate = rule.in_standard_errors(predictions, rule_values)
    effects = np.zeros((len(numbers) + len(rule.free), len(at_estimate)))
    for index, free in enumerate(likelihood.space.free):
        fraction = free.fraction_at(numbers[index])
        step = STEP if fraction < 0.5 else -STEP
        moved = likelihood.predictions_at([*numbers[:index], free.value_at(fraction + step), *numbers[index + 1 :]])
        if not np.isnan(moved[0, 0]):
            effects[index] = (rule.in_standard_errors(moved, rule_values) - at_estimate) / step
    for index, (name, (_, high)) in enumerate(rule.free.items(), len(numbers)):
        if name != "noise":
            step = STEP * max(abs(rule_values[name]), 1) * (-1 if rule_values[name] == high else 1)
            moved = rule.in_standard_errors(predictions, {**rule_values, name: rule_values[name] + step})
            effects[index] = (moved - at_estimate) / step
    return effects
