"""Predicting responses through the learners' compiled functions, without building a `Run`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogsim import compiled
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.fitting.search_space import SearchSpace

# Takes each free number's value, or an array of its values in each set, and returns sets × responses × options. A set
# that the model refuses begins with NaN. The next call may overwrite what is returned.
PredictionFunction = Callable[[Sequence[Any]], np.ndarray]


class CompiledSession(NamedTuple):
    """One participant's learner in one condition, and which of its predictions the responses are compared with."""

    learner: TrialPredictor
    shape: tuple[int, int]  # the learner's numbers of trials and of options
    trials: np.ndarray  # the trial of each response
    columns: np.ndarray  # for each column that the response rule is given, the learner's column, or −1 if it has none

    @property
    def is_used_whole(self) -> bool:
        """Whether the learner's predictions are just what the response rule is given, in the same order."""
        trial_count, option_count = self.shape
        return len(self.trials) == trial_count and self.columns.tolist() == list(range(option_count))


def can_vary(learner: TrialPredictor, space: SearchSpace) -> bool:
    """Return whether a learner's compiled function takes all the numbers that are to be fitted."""
    return all(
        each.parameter in learner.parameters
        and not each.is_integer
        and (each.entry or 0) < len(learner.places_of(each.parameter))
        for each in space.free
    )


def places_of_free_numbers(learner: TrialPredictor, space: SearchSpace) -> list[tuple[int, int]]:
    """Return pairs of a place in the learner's row of values and the index of the free number that goes there.

    A parameter that has a number for each column, but is fitted as one number, fills all its places.
    """
    pairs = []
    for index, each in enumerate(space.free):
        places = learner.places_of(each.parameter)
        pairs += [(place, index) for place in (places if each.entry is None else [places[each.entry]])]
    return pairs


def session_function(session: CompiledSession, space: SearchSpace, sets: int) -> PredictionFunction:
    """Return a function that gives one learner's predictions on all its trials, for so many sets of values at once."""
    values = np.tile(session.learner.values, (sets, 1))
    predictions = np.empty((sets, *session.shape))
    by_place, pairs, fill = values.T, places_of_free_numbers(session.learner, space), session.learner.predict

    def predict(numbers: Sequence[Any]) -> np.ndarray:
        for place, index in pairs:
            by_place[place] = numbers[index]
        fill(values, predictions)
        return predictions

    return predict


def compiled_function(sessions: Sequence[CompiledSession], space: SearchSpace, sets: int) -> PredictionFunction:
    """Return a function that predicts every response in these sessions, for so many sets of values at once."""
    answered = [session for session in sessions if len(session.trials)]
    functions = [session_function(session, space, sets) for session in answered]
    if len(answered) == 1 and answered[0].is_used_whole:
        return functions[0]
    *firsts, count = np.cumsum([0, *(len(session.trials) for session in answered)]).tolist()
    gathered = np.zeros((sets, count, len(sessions[0].columns)))
    parts = [
        (function, each.trials, each.columns, first)
        for function, each, first in zip(functions, answered, firsts, strict=True)
    ]
    copy_predictions = compiled.response_rules.copy_predictions

    def predict(numbers: Sequence[Any]) -> np.ndarray:
        for function, trials, columns, first in parts:
            copy_predictions(function(numbers), trials, columns, first, gathered)
        return gathered

    return predict
