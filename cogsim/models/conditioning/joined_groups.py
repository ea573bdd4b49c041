"""Joins what each group's learner gives to a fit, so that it covers the whole experiment in the order of its data."""

from collections.abc import Mapping, Sequence

import numpy as np

from cogsim.engine.trial_predictor import TrialPredictor


def joined_predictor(
    by_group: Sequence[TrialPredictor | None], rows_by_group: Sequence[np.ndarray]
) -> TrialPredictor | None:
    """Return the experiment's predictor, or None if the groups have none. They must share their parameters."""
    predictors = [predictor for predictor in by_group if predictor]
    if len(predictors) < len(by_group):
        return None
    if len(predictors) == 1:
        return predictors[0]

    def predict(values: np.ndarray, predictions: np.ndarray) -> None:
        for predictor, rows in zip(predictors, rows_by_group, strict=True):
            of_group = np.empty((len(values), len(rows), 1))
            predictor.predict(values, of_group)
            predictions[:, rows] = of_group

    return TrialPredictor(predictors[0].parameters, predict)


def joined_values(
    by_group: Sequence[Mapping[str, np.ndarray]], rows_by_group: Sequence[np.ndarray]
) -> dict[str, np.ndarray]:
    """Return each of the finished learners' latent values on every trial of the experiment."""
    order = np.argsort(np.concatenate(rows_by_group))
    return {name: np.concatenate([values[name] for values in by_group])[order] for name in by_group[0]}
