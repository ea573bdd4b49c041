"""What a fitted model predicted, how wrong it was and what it held on every trial, for use as regressors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogsim.data.domains.trials.conditioning import shared_trials
from cogsim.engine.response_rules import ChoiceRule, RuleValues
from cogsim.engine.series import join_blocks
from cogsim.fitting.learners import SimulatedLearner
from cogsim.fitting.measures import Measurement
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.responses import Session

Columns = dict[str, list[Any]]


def trial_tables(
    predictor: Predictor, learners: Sequence[SimulatedLearner], params: Mapping[str, Any], rule_values: RuleValues
) -> list[Columns]:
    """Return the columns of the table "trials" for each session, whose `learners` were run at the fitted `params`.

    Where the responses are to items, there is a row for each response. Otherwise there is one for every trial, whether
    or not it has a response.
    """
    measurements = predictor.mean_measurements(params, learners)
    tables = []
    for session, learner, measurement, answered in zip(
        predictor.sessions, learners, measurements, predictor.rows, strict=True
    ):
        is_by_item = session.items is not None
        rows = answered if is_by_item else np.arange(len(measurement.rows))
        table: Columns = {
            "participant": [session.participant] * len(rows),
            "condition": [session.condition] * len(rows),
        }
        table["trial"] = ((session.answered_rows if is_by_item else rows) + 1).tolist()
        if is_by_item:
            table["item"] = [str(measurement.rows[row]) for row in rows.tolist()]
        for heading, texts in session.splits.items():
            table.setdefault(heading, [texts[row] for row in session.answered_rows] if is_by_item else list(texts))
        predictions = predictor.by_option(measurement)[rows]
        table |= prediction_columns(predictor, predictions)
        if predictor.follows_the_trials:
            table |= feedback_columns(learner, measurement)
        with_response = np.arange(len(rows)) if is_by_item else answered
        table |= response_columns(predictor, session, predictions, with_response, rule_values)
        if predictor.follows_the_trials:
            table |= latent_columns(learner, len(rows))
        tables.append(table)
    return tables


def prediction_columns(predictor: Predictor, predictions: np.ndarray) -> Columns:
    """Return the model's prediction. Among several options it is of the study's `level`, and each has a column."""
    if predictions.shape[1] == 1:
        return {"prediction": predictions[:, 0].tolist()}
    by_option = {
        f"prediction: {option}": own for option, own in zip(predictor.options, predictions.T.tolist(), strict=True)
    }
    return {"prediction": predictions[:, predictor.level].tolist(), **by_option}


def feedback_columns(learner: SimulatedLearner, measurement: Measurement) -> Columns:
    """Return each trial's feedback, and the prediction error: the outcome less the prediction, or 1 − P(the label)."""
    data = learner.run.algorithm.data
    if len(data) != len(measurement.rows):
        return {}
    if learner.run.setup.kind == "trials":
        outcomes = shared_trials(learner.run.setup.data).y
    elif len(measurement.columns) == 1 and (numeric := data.columns_with("outcome")):
        outcomes = data.values[:, numeric[0]]
    elif data.label is not None:
        options = [str(column) for column in measurement.columns]
        labels = data.texts(data.label)
        errors = [
            1 - predicted[options.index(label)] if label in options else np.nan
            for label, predicted in zip(labels, measurement.values.tolist(), strict=True)
        ]
        return {"label": labels, "error": errors}
    else:
        return {}
    return {"outcome": outcomes.tolist(), "error": (outcomes - measurement.values[:, 0]).tolist()}


def latent_columns(learner: SimulatedLearner, trial_count: int) -> Columns:
    """Return the model's latent values on each trial. One that declares none gives its traces instead."""
    run = learner.run
    values = run.algorithm.latent_values(run.chain.current.state)
    if not values:
        traces = join_blocks(run.chain.history.traces.blocks).arrays
        names = [name for name in run.algorithm.traces if name not in ("prediction", "error")]  # those have columns
        values = {f"{name}_after_feedback": traces[name] for name in names if traces[name].shape == (trial_count,)}
    return {name: np.asarray(each, float).tolist() for name, each in values.items()}


def response_columns(
    predictor: Predictor, session: Session, predictions: np.ndarray, with_response: np.ndarray, rule_values: RuleValues
) -> Columns:
    """Return the participant's response, what the response rule expected, the residual and the log likelihood.

    For a choice, what is expected is the probability of the option that the prediction is of. `with_response` gives the
    rows of `predictions` that have a response.
    """
    assert session.answers is not None
    rule, answers = predictor.rule, predictor.observed_in(session)
    expected = rule.expected(predictions, rule_values)[:, predictor.level if predictions.shape[1] > 1 else -1]
    log_likelihoods = np.full(len(predictions), np.nan)
    log_likelihoods[with_response] = rule.log_likelihoods(predictions[with_response], answers, rule_values)
    responses = np.full(len(predictions), None)
    responses[with_response] = session.response_texts if isinstance(rule, ChoiceRule) else answers
    residuals = np.full(len(predictions), np.nan)
    observed = answers == predictor.level if predictions.shape[1] > 1 else answers
    residuals[with_response] = observed - expected[with_response]
    return {
        "response": responses.tolist(),
        "expected_response": expected.tolist(),
        "residual": residuals.tolist(),
        "log_likelihood": log_likelihoods.tolist(),
    }
