"""The models worth putting in a study, for a table of responses or for some stimuli."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from cogsim import models, progress
from cogsim.data.domains.trials.columns import Task
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.fitting.learners import Schooling
from cogsim.fitting.optimiser import usual_bounds
from cogsim.fitting.response_columns import ResponseColumns, task_of
from cogsim.fitting.responses import sittings_in
from cogsim.studies.fits.participants import may_classify, shown
from cogsim.studies.holding_out import of_labels, scoring_of


def rivals_of(setup: Setup) -> list[str]:
    """The other models of its family that predict the same thing from these stimuli."""
    found, wanted = [], predicted_by(setup)
    for model in models.REGISTRY.values():
        if wanted and model.family == setup.model.family and model is not setup.model:
            inputs = {role: table for role, table in setup.inputs.items() if model.role_of(role) in model.inputs}
            found += [model.name] * (predicted_by(Setup(model, setup.data, model.params(), inputs)) == wanted)
    return found


def predicted_by(setup: Setup) -> str:
    """Nothing, if it cannot take the stimuli, or only searches for their structure."""
    with suppress(InputError):
        if setup.algorithm().length is not None:
            scoring = scoring_of(setup)
            return scoring.score if scoring.scores is of_labels else f"{scoring.score}, of {setup.kind}"
    return ""


def responders(columns: ResponseColumns, task: Task) -> dict[str, dict[str, Any]]:
    """As a study's `models`. Each responds trial by trial, and leaves nothing to chance, so that its fit is quick."""
    if not columns.shown:
        return {}
    found, longest = {}, max((each.stimuli for each in sittings_in(columns, ())[0] if each.stimuli), key=len)
    for model in models.REGISTRY.values():
        progress.report()
        if task_of([model], own_trials=True) == task and (task != "categories" or may_classify(model)):
            with suppress(InputError, StopIteration):
                found[model.name] = next(ways_to_fit(shown(Setup(model, longest, model.params()), longest)))
    return found


def ways_to_fit(usual: Setup) -> Iterator[dict[str, Any]]:
    """With each algorithm that will do. The first parameter that has a slider and an effect is free."""
    specs = usual.params.specs()
    for params in [{}, *({"algorithm": word} for word in (specs["algorithm"].words if "algorithm" in specs else ()))]:
        with suppress(InputError):
            algorithm = (setup := usual.changed(params)).algorithm()
            if algorithm.one_pass and not algorithm.random and (learnt := Schooling().taught(setup, 1)).foreseen:
                values = setup.in_force() | learnt.run.algorithm.resolved(learnt.run.chain.live.state)
                free = [name for name in setup.in_force() if specs[name].control.slider][:1]
                fit = {name: list(usual_bounds(specs[name], typical(values[name]))) for name in free}
                yield {"model": usual.model.name, "params": params, "fit": fit}


def typical(value: Any) -> float:
    return 1.0 if isinstance(value, str) else float(np.median(value))
