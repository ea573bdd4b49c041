"""Grouping a study's responses by who is fitted, and setting up each model to predict them, for fits and recovery."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.params import Purpose
from cogsim.engine.protocol import Model
from cogsim.engine.response_rules import ChoiceRule
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.response_coding import check_categories, check_responses
from cogsim.fitting.response_columns import ResponseColumns
from cogsim.fitting.responses import Session, sessions_in
from cogsim.fitting.search_space import SearchSpace
from cogsim.studies.declaration import Condition
from cogsim.studies.study import Study
from cogsim.studies.workers import Failure

WHOLE_GROUP = "all"  # stands in place of a participant's name when everyone is fitted together
# The values, by the purpose of their parameter, that show a model the trials once and in the order recorded.
AS_RECORDED: dict[Purpose, int] = {"counts blocks": 1, "seeds order": 0}


def response_columns_of(study: Study) -> ResponseColumns:
    """Return a study's table of responses, with access to its columns by what they hold (stimulus, response, …)."""
    return ResponseColumns(study.tables[study.declared.responses.data])


def subjects_in(study: Study) -> tuple[dict[str, list[Session]], list[str]]:
    """Return the responses of each subject, and notes on how the table of responses was read.

    A subject is what gets one set of fitted parameters: each participant, or else the whole group. Its responses are a
    list of sessions, each from one participant in one condition.
    """
    responses = study.declared.responses
    sessions, notes = shared_sessions(
        study.tables[responses.data], tuple(study.declared.conditions), tuple(responses.check_by)
    )
    is_separate = responses.by == "participant"
    subjects = defaultdict(list)
    for session in sessions:
        subjects[session.participant if is_separate and session.participant else WHOLE_GROUP].append(session)
    return dict(subjects), notes


@lru_cache(maxsize=1)  # a study's plan and its methods paragraph both ask
def shared_sessions(
    table: Table, conditions: Sequence[str], check_by: Sequence[str]
) -> tuple[list[Session], list[str]]:
    return sessions_in(ResponseColumns(table), conditions, check_by)


def check_before_fitting(study: Study, first: Sequence[Session]) -> None:
    """Raise InputError for a mistake in the study or in the coding of its responses.

    The models are tried on `first`, the data of the first participant or group to be fitted. Such a mistake would spoil
    every fit, so it is raised at once rather than listed as each participant's failure.
    """
    responses = study.declared.responses
    answers = first[0].answers
    if study.declared.kind == "fit" and answers is not None:
        for _, options in predictors_with_options(study, first):
            check_responses(answers.columns[0], first[0].distinct_responses, options, responses.rule)
        check_categories(response_columns_of(study).table)
    if not level_has_effect(study, first):
        raise InputError(
            "In the study, responses.level would have no effect. It names the category that a rating is of, or the "
            "choice that a lone prediction is of."
        )


def categories_in(study: Study) -> list[str]:
    """Return the category labels in a study's table of responses, or nothing if it has no column of labels."""
    return feedback_in(study.tables.get(study.declared.responses.data))[0]


@lru_cache(maxsize=4)  # every participant's fit asks
def feedback_in(table: Table | None) -> tuple[list[str], float]:
    """Return the labels in a table of responses, in order, and the size of its largest outcome, or 1 if it has none."""
    if table is None:
        return [], 1.0
    labels = [] if table.label is None else list(map(table.columns[table.label].text, table.levels(table.label)))
    outcomes = table.values[:, [index for index in table.columns_with("outcome") if not table.columns[index].levels]]
    return labels, float(np.nanmax(np.abs(outcomes), initial=0)) or 1.0


def predictors_with_options(study: Study, first: Sequence[Session]) -> Iterator[tuple[Predictor, list[str]]]:
    """Yield each model, set up to predict responses quickly, with the response options that it may choose among.

    `first` holds the data of the first participant or group to be fitted. A model that cannot run on these trials is
    skipped, as its own fit will report the failure.
    """
    # One learner in each condition is enough to show the options, however many the fit will average over.
    quick = replace(study, declared=study.declared.model_copy(update={"learners": 1, "orders": "given"}))
    one_per_condition = list({session.condition: session for session in first}.values())
    for model in study.declared.models:
        predictor = predictor_of(quick, model, one_per_condition)
        try:
            options = predictor.options
        except InputError:
            continue
        yield predictor, options


def level_has_effect(study: Study, first: Sequence[Session]) -> bool:
    """Return False if the study gives `responses.level` although none of its models would use it.

    The level names the choice that a single prediction is of, or the category that a rating is of. For choices among
    several options with no labels, it names the option whose share the predictive check shows.
    """
    if not study.declared.responses.level:
        return True
    effects = []
    for predictor, options in predictors_with_options(study, first):
        is_choice = isinstance(predictor.rule, ChoiceRule)
        effects.append(is_choice if len(options) == 1 else not (is_choice and categories_in(study)))
    return not effects or any(effects)


def predictor_of(study: Study, name: str, sessions: Sequence[Session]) -> Predictor:
    """Set up the model that the study calls `name` to predict these sessions (each one participant in one condition).

    Raise InputError if a parameter that is to be fitted has no effect on them.
    """
    declared = study.declared
    declared_model = declared.models[name]
    by_condition = {}
    for condition in {session.condition for session in sessions}:
        setup = study.setup(name, declared.conditions.get(condition, Condition()))
        if sessions[0].items and "test" in setup.model.inputs and setup.model.stimuli != "pairs":
            # If the condition has no test rows of its own, the model is tested on the rows that it learnt.
            setup = replace(setup, inputs={"test": setup.data, **setup.inputs})
        by_condition[condition] = setup
    designs = []
    for session in sessions:
        setup = by_condition[session.condition]
        designs.append(setup if session.stimuli is None else with_own_trials(setup, session.stimuli))
    space = SearchSpace.of(declared_model.fit, designs[0], declared_model.params)
    middle = space.values([0.5] * len(space.free))
    effective = {parameter for design in set(designs) for parameter in design.changed(middle).params_in_effect()}
    if ineffective := declared_model.fit.keys() - effective:
        parameter = next(iter(ineffective))
        raise InputError(
            f"In {name}, {parameter} has no effect with these stimuli and settings, so it cannot be fitted."
        )
    return Predictor(
        declared.fit_settings, designs, sessions, space, *feedback_in(study.tables.get(declared.responses.data))
    )


def with_own_trials(design: Setup, trials: Table) -> Setup:
    """Return the set-up with a participant's own trials as its stimuli, to be shown once and in the order recorded."""
    changes = {spec.name: value for purpose, value in AS_RECORDED.items() if (spec := design.params.spec_for(purpose))}
    return replace(design, data=trials).changed(changes)


def may_classify(model: Model) -> bool:
    """Return whether a model takes the kind of stimuli that a categorisation experiment has."""
    return model.stimuli in ("categories", "points") and not model.training_range


def fitted_setup(predictor: Predictor, fit: dict[str, Any] | Failure, learner: int, session: int = 0) -> Setup:
    """Return one simulated learner's set-up at the fitted parameters, for the fit's session with this index.

    If the fit failed, the parameters keep the values that they had before it.
    """
    design = predictor.designs[session].changed({} if isinstance(fit, Failure) else fit["params"])
    return predictor.simulator.setup(design, learner)[0]
