"""Choosing which models to suggest for a study, given some stimuli or a table of responses."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from cogsim import models, progress
from cogsim.data.domains.trials.columns import Task
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.fitting.learners import LearnerSimulator
from cogsim.fitting.response_columns import ResponseColumns, task_of
from cogsim.fitting.responses import sessions_in
from cogsim.fitting.search_space import default_bounds
from cogsim.studies.cross_validation import score_labels, scoring_of
from cogsim.studies.fits.participants import may_classify, with_own_trials


def rivals_of(setup: Setup) -> list[str]:
    """Return the names of the other models in this model's family that predict the same thing from these stimuli.

    A family is a heading in the list of models.
    """
    target = prediction_target(setup)
    if not target:
        return []
    rivals = []
    for model in models.REGISTRY.values():
        if model.family == setup.model.family and model is not setup.model:
            inputs = {role: table for role, table in setup.inputs.items() if model.role_of(role) in model.inputs}
            if prediction_target(Setup(model, setup.data, model.params(), inputs)) == target:
                rivals.append(model.name)
    return rivals


def prediction_target(setup: Setup) -> str:
    """Return a description of what a model is scored on in a comparison, which is equal for comparable models.

    It is "" if the model cannot take the stimuli, or only searches for their structure.
    """
    with suppress(InputError):
        if setup.algorithm().length is not None:
            scoring = scoring_of(setup)
            return scoring.score if scoring.scores is score_labels else f"{scoring.score}, of {setup.kind}"
    return ""


def models_for_responses(columns: ResponseColumns, task: Task) -> dict[str, dict[str, Any]]:
    """Return the models to suggest for fitting participants' own trials, as the `models` section of a study.

    Each of them responds trial by trial and is deterministic, so that its fit is quick. If any of them has a
    compiled function for its predictions, those that have none are left out, since they take a hundred times as long.
    """
    if not columns.shown:
        return {}
    sessions, _ = sessions_in(columns, ())
    longest = max((session.stimuli for session in sessions if session.stimuli), key=len)
    suggestions, compiled = {}, {}
    for model in models.REGISTRY.values():
        progress.report()
        if task_of([model], own_trials=True) == task and (task != "categories" or may_classify(model)):
            with suppress(InputError, StopIteration):
                default = with_own_trials(Setup(model, longest, model.params()), longest)
                entry = suggestions[model.name] = next(ways_to_fit(default))
                if default.changed(entry["params"]).algorithm().trial_predictor():
                    compiled[model.name] = entry
    return compiled or suggestions


def ways_to_fit(default: Setup) -> Iterator[dict[str, Any]]:
    """Yield a study's entry for a model, for each of its algorithms that is deterministic and responds trial by trial.

    In each entry, the parameters that are usually fitted are left free or, if the model names none, the first that has
    a slider and an effect.
    """
    specs = default.params.specs()
    candidates: list[dict[str, Any]] = [{}]  # the model's default algorithm comes first
    if choice := default.params.spec_for("chooses algorithm"):
        candidates += [{choice.name: word} for word in choice.words]
    for params in candidates:
        with suppress(InputError):
            setup = default.changed(params)
            algorithm = setup.algorithm()
            if not algorithm.one_pass or algorithm.random:
                continue
            learner = LearnerSimulator().simulate_learner(setup, 1)
            if not learner.trial_prediction_name:
                continue
            values = setup.params_in_effect() | learner.run.algorithm.resolved_params(learner.run.chain.current.state)
            adjustable = [name for name in setup.params_in_effect() if specs[name].control.slider]
            free = [name for name in adjustable if specs[name].control.usually_fitted] or adjustable[:1]
            fit = {name: list(default_bounds(specs[name], typical_value(values[name]))) for name in free}
            fit |= {
                name: list(bounds) for name in adjustable if (bounds := specs[name].control.usual_bounds(setup.data))
            }
            yield {"model": default.model.name, "params": params, "fit": fit}


def typical_value(value: Any) -> float:
    """Return one number for a parameter's value: the median of a list, or 1 for a word such as 'auto'."""
    return 1.0 if isinstance(value, str) else float(np.median(value))
